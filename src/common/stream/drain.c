/* Waits and queries that weir makes for itself, which the watcher does not see. */
#include "common/stream/private.h"

#include <stdlib.h>

/* A wrapper is listed by its handle and retained only for its own visit. Destroying it waits for
 * all who retain it, and must not wait for their visits to other streams. */
typedef struct listed_stream {
    wr_stream *retained;
    weir_stream wrapper;
} listed_stream;

static bool list_stream(wr_stream *stream, listed_stream *entry)
{
    if (stream->role == WR_ROLE_WRAPPED) {
        *entry = (listed_stream){.wrapper = wr_stream_handle(stream)};
        return entry->wrapper != NULL;
    }
    *entry = (listed_stream){.retained = stream};
    return wr_stream_try_retain(stream);
}

/* NULL for a wrapper that has been destroyed since, which waited for its work. */
static wr_stream *retain_listed(listed_stream entry)
{
    wr_stream *stream = NULL;

    if (entry.wrapper == NULL)
        return entry.retained;
    wr_error_mute();
    weir_status status = wr_stream_find_retained(entry.wrapper, &stream);
    wr_error_unmute();
    return status == WEIR_OK ? stream : NULL;
}

weir_status wr_streams_visit(wr_device *device, wr_cover cover, wr_stream_visitor *visit,
                             void *context)
{
    wr_device_streams *streams = device->streams;
    weir_status status = WEIR_OK;
    size_t count = 0;

    /* A copy of the list, since a visit may wait. */
    pthread_mutex_lock(&streams->lock);
    listed_stream *covered = malloc(streams->count * sizeof(*covered));
    WR_LIST_EACH (node, &streams->all) {
        wr_stream *stream = WR_CONTAINER(node, wr_stream, in_device);

        if (covered != NULL && wr_owner_covers(cover, stream) &&
            list_stream(stream, &covered[count]))
            count++;
    }
    pthread_mutex_unlock(&streams->lock);
    if (covered == NULL)
        return wr_fail_memory("a list of streams");

    for (size_t i = 0; i < count; i++) {
        wr_stream *stream = retain_listed(covered[i]);

        if (stream == NULL)
            continue;
        if (status == WEIR_OK)
            status = visit(stream, context);
        wr_stream_release(stream);
    }
    free(covered);
    return status;
}

static weir_status ask_while_idle(wr_stream *stream, void *idle)
{
    return *(bool *)idle ? wr_stream_is_idle(stream, idle) : WEIR_OK;
}

weir_status wr_device_is_idle(wr_device *device, bool *idle)
{
    *idle = true;
    return wr_streams_visit(device, WR_COVER_DEVICE, ask_while_idle, idle);
}

static weir_status ask_if_captured(wr_stream *stream, void *captured)
{
    *(bool *)captured |= wr_stream_is_captured(stream);
    return WEIR_OK;
}

bool wr_device_is_captured(wr_device *device)
{
    bool captured = false;

    return wr_active->graphs != NULL &&
           wr_streams_visit(device, WR_COVER_DEVICE, ask_if_captured, &captured) == WEIR_OK &&
           captured;
}

static weir_status await_covered(wr_stream *stream, void *whole_device)
{
    bool covered = *(bool *)whole_device || stream->order == WR_ORDER_BLOCKING;

    return covered && stream->order != WR_ORDER_NULL
               ? wr_active->stream_sync(stream->device->index, stream->native)
               : WEIR_OK;
}

/* AMD's wait for a whole device holds each stream's lock meanwhile, and its wait for the null
 * stream holds back the blocking streams' later work. So they should find little left to wait for.
 */
static weir_status await_one_by_one(wr_device *device, bool whole_device)
{
    return wr_streams_visit(device, WR_COVER_DEVICE, await_covered, &whole_device);
}

weir_status wr_device_drain(wr_device *device)
{
    for (int i = 0; i < wr_device_count; i++) {
        wr_device *spoiled = wr_active->is_amd || i == device->index ? wr_device_if_open(i) : NULL;

        if (spoiled != NULL && wr_device_is_captured(spoiled))
            return wr_refuse_in_capture();
    }
    if (wr_active->is_amd)
        WR_TRY(await_one_by_one(device, true));
    if (!wr_whole_device_begin()) {
        WR_TRY(await_one_by_one(device, true));
        return wr_active->stream_sync(device->index, NULL);
    }

    weir_status status = wr_active->device_sync(device->index);
    wr_whole_device_end();
    return status;
}

weir_status wr_stream_drain(wr_stream *stream)
{
    if (WR_UNLIKELY(stream->order == WR_ORDER_NULL) && wr_active->is_amd)
        WR_TRY(await_one_by_one(stream->device, false));
    if (wr_progress_owes_fence(&stream->progress))
        return wr_progress_await(stream);
    WR_TRY(wr_null_cover(stream));
    return wr_active->stream_sync(stream->device->index, stream->native);
}

weir_status wr_has_turn(wr_stream *stream, bool *idle)
{
    WR_TRY(wr_active->stream_query(stream->device->index, stream->native, idle));
    if (*idle && stream->order == WR_ORDER_BLOCKING && wr_active->orders_null_stream)
        return wr_stream_is_idle(stream->device->null_stream, idle);
    return WEIR_OK;
}

weir_status wr_await_turn(wr_stream *stream)
{
    wr_native_event *turn = NULL;

    if (stream->order == WR_ORDER_NONBLOCKING)
        return wr_stream_drain(stream);
    WR_TRY(wr_native_event_take(stream->device, 0, &turn));
    weir_status status = wr_enqueue_record(wr_target_of(stream), turn);
    if (status == WEIR_OK)
        status = wr_native_event_await(turn);
    wr_native_event_release(turn);
    return status;
}
