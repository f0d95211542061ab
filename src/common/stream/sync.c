/* Waits and queries by the host: for a stream, for a thread's streams and for a device. The backend
 * is asked every time, since other code may have put work on a native stream. */
#include "common/runtime/call.h"
#include "common/runtime/layer.h"
#include "common/stream/private.h"
#include "common/stream/progress.h"
#include "common/stream/watcher.h"

/* A wait if `blocks`, and otherwise a query. */
static weir_status observe(wr_stream *stream, bool blocks, bool *done)
{
    wr_wait wait = {.stream = stream, .blocks = blocks};

    WR_TRY(wr_stream_check_wait(stream));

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

    WR_TRY(wr_device_check_wait(device));

    void *token = wr_watch_wait_begin(&wait);
    weir_status status = wr_device_drain(device);

    wr_watch_wait_end(&wait, token, status == WEIR_OK);
    return status;
}

weir_status wr_device_sync(wr_device *device)
{
    WR_TRY(wr_device_finish(device));
    wr_streams_reap(device, WR_MAX_HANDLES);
    for (size_t i = 0; i < wr_layer_count; i++)
        if (wr_layers[i]->device_synced != NULL)
            wr_layers[i]->device_synced(device);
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
        WR_TRY(wr_streams_visit(device, WR_COVER_THREAD, observe_one, &wait));
        if (wr_watching != NULL && wait.all_done)
            wr_watching->thread_covered(device, NULL);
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
    WR_TRY(wr_device_check_wait(stream->device));
    WR_TRY(wr_streams_visit(stream->device, WR_COVER_THREAD, wait_for_one, stream));
    if (wr_watching != NULL)
        wr_watching->thread_covered(stream->device, stream);
    wr_owner_note_work(stream);
    return WEIR_OK;
}

weir_status weir_stream_wait_thread(weir_stream stream)
{
    WR_RETURN(wait_thread(stream), "%p", (void *)stream);
}
