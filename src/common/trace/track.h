/* A stream's track, and the slices on it that wait for their device times. Under the timeline's
 * lock; failures are muted by the caller. */
#ifndef WR_TRACE_TRACK_H
#define WR_TRACE_TRACK_H

#include "common/base/array.h"
#include "common/stream/watched.h"
#include "common/trace/file.h"

typedef struct wr_slice {
    wr_trace_slice shown;         /* starts out with the time of the call */
    wr_native_event *begin, *end; /* `begin` is NULL for a slice that is only a point */
    uint64_t arrow_in;            /* or 0 */
    struct wr_slice *awaited;     /* a reference to where that arrow starts, or NULL */
    struct wr_track *track;       /* valid until the slice is written */
    WR_ARRAY(uint64_t) arrows_out;
    bool written;
    size_t references;
    struct wr_slice *next;
    char name[];
} wr_slice;

typedef struct wr_track {
    uint64_t number;
    wr_label label;
    wr_device *device;
    wr_stream *stream;         /* valid while there are slices to write */
    wr_slice *oldest, *newest; /* not yet written */
    wr_slice *latest;          /* written or not */
    uint64_t free_from;        /* slices on one track must not overlap */
    bool collecting;
    wr_list in_busy;
} wr_track;

typedef enum wr_patience {
    WR_POLL,   /* write the slices that are complete */
    WR_SETTLE, /* the stream is idle, so wait for its last timestamps */
    WR_ABANDON /* write the rest without device times */
} wr_patience;

/* These return NULL if there is no memory. The caller holds one reference to a new slice. */
wr_track *wr_track_new(wr_stream *stream, const wr_label *label);
wr_slice *wr_slice_new(const wr_trace_slice *shown);

/* For a track that has nothing left to write. */
void wr_track_free(wr_track *track);
void wr_slice_release(wr_slice *slice);

/* Whether more slices may hold timestamps: their number is bounded, and with it the trace's memory.
 */
bool wr_tracks_have_room(void);
/* Takes over the caller's reference, and the slice's timestamps. */
void wr_track_append(wr_track *track, wr_slice *slice);
/* Starts an arrow at `from`, which may be NULL. Returns its number for the head, or 0. */
uint64_t wr_slice_start_arrow(wr_slice *from);

void wr_track_collect(wr_track *track, wr_patience patience);
/* Polls one track after another, so that a stream which has gone quiet is written too. */
void wr_tracks_poll_next(void);
/* NULL stands for every device. */
void wr_tracks_collect(const wr_device *device, wr_patience patience);

#endif
