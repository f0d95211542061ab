/* Keeps other threads' calls out of a native stream while weir captures other code's work in it. */
#include "common/stream/private.h"

/* AMD refuses to be asked about a capturing stream's earlier events, so there must be no need. */
static weir_status settle_events(wr_stream *stream)
{
    WR_TRY(wr_stream_drain(stream));
    WR_TRY(wr_progress_poll(stream));
    wr_stream_mark_settled(stream);
    return WEIR_OK;
}

weir_status wr_stream_divert(wr_stream *stream)
{
    void *stand_in = NULL;

    WR_TRY(wr_stream_stand_in(stream, &stand_in));
    WR_TRY(wr_active->is_amd
               ? settle_events(stream)
               : wr_enqueue_follow((wr_target){stream->device, stand_in, NULL}, stream));
    atomic_store(&stream->native, stand_in);
    wr_own_capture_begin(stream);
    return WEIR_OK;
}

void wr_stream_restore(wr_stream *stream)
{
    atomic_store(&stream->native, stream->own_native);
    wr_own_capture_end();
}
