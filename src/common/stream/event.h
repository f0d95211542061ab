#ifndef WR_STREAM_EVENT_H
#define WR_STREAM_EVENT_H

#include "common/base/handle.h"
#include "common/stream/capture.h"

/* Native events belong to a device and weir's do not, so an event keeps one for each device that
 * it has been recorded on. They stay its own until it is destroyed, which lets calls that race on
 * one event go without a lock. */
typedef struct wr_event {
    _Alignas(WR_CACHE_LINE) wr_slot slot;
    unsigned flags;
    _Atomic(wr_native_event *) latest; /* NULL if never recorded */
    _Atomic(wr_native_event *) natives;
    _Atomic(struct wr_recording *) recording; /* under way, that holds its latest record; or NULL */
    _Atomic(uint64_t) recording_thread;
    void *watch; /* the watcher's own; NULL at first */
} wr_event;

extern wr_handles wr_event_handles;

/* For a weir_event's record. HIP must not be asked about one whose native stream may be gone, or
 * is being captured; weir has waited for the stream by then. */
static inline bool wr_native_event_is_settled(const wr_native_event *own)
{
    wr_stream *stream = atomic_load_explicit(&own->recorded_in, memory_order_relaxed);

    return atomic_load_explicit(&stream->settled_at, memory_order_relaxed) >
           atomic_load_explicit(&own->recorded_at, memory_order_relaxed);
}

/* Nor about one whose stream the program has since begun to capture. `own` may be NULL. */
static inline bool wr_native_event_is_hidden(const wr_native_event *own)
{
    wr_stream *stream = own != NULL && wr_active->is_amd ? own->recorded_in : NULL;

    return stream != NULL && stream->order != WR_ORDER_NULL && wr_stream_is_captured(stream);
}

/* The public calls of these names, for events of weir's own. */
weir_status wr_event_create(unsigned flags, weir_event *event);
weir_status wr_event_destroy(weir_event handle);
weir_status wr_event_record(weir_event handle, wr_stream *stream);
weir_status wr_stream_wait_event(wr_stream *stream, weir_event handle);
/* The latest record, retained; NULL if it is known to be complete. */
wr_native_event *wr_event_hold_latest(weir_event handle);

void wr_events_destroy_all(void);

#endif
