/* Waits and queries by the host: for a stream, for a thread's streams and for a device. The backend
 * is asked every time, since other code may have put work on a native stream. */
#include "common/runtime/call.h"
#include "common/runtime/part.h"
#include "common/stream/private.h"
#include "common/stream/progress.h"
#include "common/watch.h"

#include <stdlib.h>

typedef weir_status stream_visitor(wr_stream *stream, void *context);

static weir_status visit_streams(wr_device *device, wr_cover cover, stream_visitor *visit,
                                 void *context);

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
    return wr_active->is_amd ? visit_streams(device, WR_COVER_DEVICE, await_covered, &whole_device)
                             : WEIR_OK;
}

weir_status wr_device_drain(wr_device *device)
{
    WR_TRY(await_one_by_one(device, true));
    return wr_active->device_sync(device->index);
}

weir_status wr_stream_drain(wr_stream *stream)
{
    if (WR_UNLIKELY(stream->order == WR_ORDER_NULL))
        WR_TRY(await_one_by_one(stream->device, false));
    if (wr_progress_owes_fence(&stream->progress))
        return wr_progress_await(stream);
    WR_TRY(wr_null_cover(stream));
    return wr_active->stream_sync(stream->device->index, stream->native);
}

weir_status wr_stream_is_idle(wr_stream *stream, bool *idle)
{
    WR_TRY(wr_null_cover(stream));
    return wr_active->stream_query(stream->device->index, stream->native, idle);
}

/* A wait if `blocks`, and otherwise a query. */
static weir_status observe(wr_stream *stream, bool blocks, bool *done)
{
    wr_wait wait = {.stream = stream, .blocks = blocks};
    void *token = wr_watch_wait_begin(&wait);

    *done = true;
    weir_status status = blocks ? wr_stream_drain(stream) : wr_stream_is_idle(stream, done);
    wr_watch_wait_end(&wait, token, status == WEIR_OK && *done);
    return status;
}

weir_status wr_stream_finish(wr_stream *stream)
{
    bool done = false;

    return observe(stream, true, &done);
}

static weir_status observe_stream(weir_stream handle, bool blocks, bool *done)
{
    wr_stream *stream = NULL;
    bool finished = false;
    wr_list due;

    WR_TRY(wr_stream_find_retained(handle, &stream));
    wr_list_init(&due);
    weir_status status = done != NULL ? observe(stream, blocks, &finished)
                                      : wr_fail(WEIR_ERR_INVALID_VALUE, "`done` is NULL");
    if (status == WEIR_OK)
        status = wr_deferred_collect(stream, &due);
    wr_stream_release(stream);
    wr_deferred_run(&due);
    if (status == WEIR_OK)
        *done = finished;
    return status;
}

weir_status wr_stream_sync(weir_stream handle)
{
    bool done = false;

    return observe_stream(handle, true, &done);
}

weir_status weir_stream_sync(weir_stream stream)
{
    WR_RETURN(wr_stream_sync(stream), "%p", (void *)stream);
}

weir_status weir_stream_query(weir_stream stream, bool *done)
{
    WR_RETURN(observe_stream(stream, false, done), "%p, %p", (void *)stream, (void *)done);
}

static weir_status run_covered_deferred(wr_device *device, wr_cover cover)
{
    wr_list due;

    wr_list_init(&due);
    weir_status status = wr_deferred_collect_all(device, cover, &due);
    wr_deferred_run(&due);
    return status;
}

weir_status wr_device_finish(wr_device *device)
{
    wr_wait wait = {.device = device, .blocks = true};
    void *token = wr_watch_wait_begin(&wait);
    weir_status status = wr_device_drain(device);

    wr_watch_wait_end(&wait, token, status == WEIR_OK);
    return status;
}

weir_status wr_device_sync(wr_device *device)
{
    WR_TRY(wr_device_finish(device));
    wr_streams_reap(device, WR_MAX_HANDLES);
    for (size_t i = 0; i < wr_part_count; i++)
        if (wr_parts[i]->device_synced != NULL)
            wr_parts[i]->device_synced(device);
    return run_covered_deferred(device, WR_COVER_DEVICE);
}

static weir_status device_sync(int index)
{
    wr_device *device = NULL;

    WR_TRY(wr_device_open(index, &device));
    return wr_device_sync(device);
}

weir_status weir_device_sync(int device)
{
    WR_RETURN(device_sync(device), "%d", device);
}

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

static weir_status visit_streams(wr_device *device, wr_cover cover, stream_visitor *visit,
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
    return visit_streams(device, WR_COVER_DEVICE, ask_while_idle, idle);
}

typedef struct thread_wait {
    bool blocks, all_done;
} thread_wait;

static weir_status observe_one(wr_stream *stream, void *context)
{
    thread_wait *wait = context;
    bool done = false;

    WR_TRY(observe(stream, wait->blocks, &done));
    wait->all_done &= done;
    return WEIR_OK;
}

static weir_status observe_thread(int index, bool blocks, bool *done)
{
    thread_wait wait = {.blocks = blocks, .all_done = true};
    wr_device *device = NULL;

    WR_REQUIRE(done);
    WR_TRY(wr_device_find(index, &device));
    /* An unused device has no streams, and should not get a context for being asked. */
    if (wr_device_if_open(index) != NULL) {
        WR_TRY(visit_streams(device, WR_COVER_THREAD, observe_one, &wait));
        WR_TRY(run_covered_deferred(device, WR_COVER_THREAD));
    }
    *done = wait.all_done;
    return WEIR_OK;
}

weir_status weir_thread_sync(int device)
{
    bool done = false;

    WR_RETURN(observe_thread(device, true, &done), "%d", device);
}

weir_status weir_thread_query(int device, bool *done)
{
    WR_RETURN(observe_thread(device, false, done), "%d, %p", device, (void *)done);
}

static weir_status wait_for_one(wr_stream *other, void *stream)
{
    return wr_stream_wait_for(stream, other);
}

static weir_status wait_thread(weir_stream handle)
{
    wr_stream *stream = NULL;

    WR_TRY(wr_stream_find_for_work(handle, &stream));
    WR_TRY(visit_streams(stream->device, WR_COVER_THREAD, wait_for_one, stream));
    wr_owner_note_work(stream);
    return WEIR_OK;
}

weir_status weir_stream_wait_thread(weir_stream stream)
{
    WR_RETURN(wait_thread(stream), "%p", (void *)stream);
}
