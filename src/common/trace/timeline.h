/* The trace, as the watcher sees it: calls on their threads' tracks, and work on its stream's. */
#ifndef WR_TRACE_TIMELINE_H
#define WR_TRACE_TIMELINE_H

#include "common/memory/extent.h"
#include "common/stream/watched.h"

void wr_trace_device_opened(wr_device *device);
void wr_trace_device_closing(wr_device *device);
/* Writes everything; work that is still running gets no times. */
void wr_trace_exiting(void);

void wr_trace_stream_began(wr_watched_stream *watched, const wr_label *label);
void wr_trace_stream_named(wr_watched_stream *watched, const char *name);
void wr_trace_stream_ended(wr_watched_stream *watched);
void wr_trace_event_ended(wr_watched_event *watched);

weir_status wr_trace_submit(const wr_work *work);
void wr_trace_wait_begin(void);
void wr_trace_wait_end(const wr_wait *wait, const wr_subjects *watched);
void wr_trace_memory(const wr_extent *extent);

#endif
