/* Streams whose work does not run now: those that record a graph, and those that the program has
 * put into the vendor's own capture (R13). */
#ifndef WR_STREAM_CAPTURE_H
#define WR_STREAM_CAPTURE_H

#include "common/graph_ops.h"
#include "common/stream/stream.h"

struct wr_op;

/* How streams reach the graph layer, which sets it when weir starts. */
typedef struct wr_recorder {
    /* Takes work for a recording stream, or a wait for one or its event. If that recording has
     * ended meanwhile, `*taken` stays false. */
    weir_status (*submit)(wr_stream *stream, struct wr_op *op, bool *taken);
    /* Other code is about to get the native stream of one that records. */
    weir_status (*give_out)(wr_stream *stream);
    void (*discard_all)(void);
} wr_recorder;

extern const wr_recorder *wr_recording_by;

WR_COLD void wr_stream_note_capture(wr_stream *stream, bool captured);

/* Whether the program's own capture holds the stream. A query, a wait or an event would spoil it.
 */
static inline bool wr_stream_is_captured(wr_stream *stream)
{
    unsigned state = atomic_load_explicit(&stream->state, memory_order_relaxed);

    if (!(state & WR_STATE_CAPTURABLE))
        return false;

    bool captured = wr_active->graphs->is_captured(stream->device->index, stream->native);
    if (WR_UNLIKELY(captured || (state & WR_STATE_WAS_CAPTURED)))
        wr_stream_note_capture(stream, captured);
    return captured;
}

WR_COLD weir_status wr_refuse_in_capture(void);

/* Refuses a wait or a query by the host that a recording or a capture rules out, and any use of
 * the null stream that one does. */
weir_status wr_stream_check_wait(wr_stream *stream);
/* The same for a wait that covers all of a device's streams, or this thread's. */
weir_status wr_device_check_wait(wr_device *device);

/* Whether the program has ever been seen to capture a stream. */
bool wr_captures_seen(void);

/* A vendor's call that covers a whole device spoils weir's own captures. If this gives true, none
 * is under way or will begin before wr_whole_device_end. */
bool wr_whole_device_begin(void);
void wr_whole_device_end(void);
/* Around each such capture. `stream` is left to the caller's reference and its own. */
void wr_own_capture_begin(wr_stream *stream);
void wr_own_capture_end(void);

/* Frees a non-blocking stream's `own_native` for a capture of weir's. Meanwhile waits, queries and
 * fences go to a stand-in that follows the stream's earlier work. */
weir_status wr_stream_divert(wr_stream *stream);
void wr_stream_restore(wr_stream *stream);

#endif
