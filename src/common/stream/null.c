/* The null-stream rule (R3) for a backend whose streams are all independent. It costs what the
 * program uses: the null stream waits only for blocking streams that have new work. */
#include "common/stream/private.h"

/* Makes the null stream wait for the blocking streams' work so far. Their later work does not wait
 * for this, so a sync or query of the null stream orders nothing. */
static weir_status join_blocking_streams(wr_device *device)
{
    wr_device_streams *streams = device->streams;
    weir_status status = WEIR_OK;

    pthread_mutex_lock(&streams->null_lock);
    WR_LIST_EACH (node, &streams->unjoined) {
        wr_stream *stream = WR_CONTAINER(node, wr_stream, in_unjoined);

        /* Cleared first: work that misses the record then finds it clear, and lists itself. */
        atomic_store(&stream->unjoined, false);
        status = wr_enqueue_follow(wr_target_of(device->null_stream), stream);
        if (status != WEIR_OK)
            break;
        wr_list_remove(node);
    }
    pthread_mutex_unlock(&streams->null_lock);
    return status;
}

static weir_status follow_null_stream(wr_stream *stream)
{
    wr_device_streams *streams = stream->device->streams;
    uint64_t null_work = atomic_load(&streams->null_work);

    if (atomic_load(&stream->null_work_seen) == null_work)
        return WEIR_OK;
    WR_TRY(wr_enqueue_wait(wr_target_of(stream), streams->null_event));
    atomic_store(&stream->null_work_seen, null_work);
    return WEIR_OK;
}

weir_status wr_null_order(wr_stream *stream)
{
    if (wr_order_follows(stream->order, WR_ORDER_BLOCKING))
        return join_blocking_streams(stream->device);
    return wr_order_follows(stream->order, WR_ORDER_NULL) ? follow_null_stream(stream) : WEIR_OK;
}

weir_status wr_null_note_work(wr_stream *stream)
{
    wr_device_streams *streams = stream->device->streams;

    if (stream->order == WR_ORDER_NULL) {
        WR_TRY(wr_enqueue_record(wr_target_of(stream), streams->null_event));
        atomic_fetch_add(&streams->null_work, 1);
    } else if (wr_order_follows(WR_ORDER_NULL, stream->order) && !atomic_load(&stream->unjoined)) {
        pthread_mutex_lock(&streams->null_lock);
        if (wr_list_empty(&stream->in_unjoined))
            wr_list_append(&streams->unjoined, &stream->in_unjoined);
        atomic_store(&stream->unjoined, true);
        pthread_mutex_unlock(&streams->null_lock);
    }
    return WEIR_OK;
}

void wr_null_forget(wr_stream *stream)
{
    pthread_mutex_lock(&stream->device->streams->null_lock);
    wr_list_remove(&stream->in_unjoined);
    pthread_mutex_unlock(&stream->device->streams->null_lock);
}

weir_status wr_stream_is_idle(wr_stream *stream, bool *idle)
{
    *idle = false;
    if (wr_stream_is_captured(stream))
        return WEIR_OK;
    WR_TRY(wr_null_cover(stream));
    return wr_active->stream_query(stream->device->index, stream->native, idle);
}
