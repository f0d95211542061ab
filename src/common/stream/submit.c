/* The path that all enqueued work takes, and the two operations that need nothing but a stream. */
#include "common/base/env.h"
#include "common/runtime/call.h"
#include "common/stream/private.h"
#include "common/stream/progress.h"
#include "common/stream/watcher.h"

const wr_watcher *wr_watching;
bool wr_submit_has_more_to_do;

static bool launch_blocking;

weir_status wr_submit_configure(void)
{
    launch_blocking = false;
    return wr_env_switch("WEIR_LAUNCH_BLOCKING", &launch_blocking);
}

void wr_submit_prepare(void)
{
    wr_submit_has_more_to_do =
        wr_watching != NULL || launch_blocking || !wr_active->orders_null_stream;
}

static weir_status submit_fully(wr_stream *stream, wr_op *op)
{
    bool is_work = wr_op_is_work(op->kind);

    if (WR_UNLIKELY(stream->state & WR_STATE_RECORDING)) {
        bool taken = false;

        WR_TRY((wr_watching != NULL ? wr_watching->record : wr_recording_by->submit)(stream, op,
                                                                                     &taken));
        if (taken) {
            wr_owner_note_work(stream);
            return WEIR_OK;
        }
    }
    /* It only tells the checker of other code's work, which no rule of weir's applies to. */
    if (op->kind == WR_OP_ACCESS)
        return wr_stream_is_captured(stream) ? WEIR_OK : wr_watching->submit(stream, op);
    if (WR_UNLIKELY(wr_device_is_lost(stream->device->index)))
        return wr_fail(WEIR_ERR_DEVICE_FAULT,
                       "the device was lost earlier, and takes no more work");
    /* The watcher's events and a blocking launch's wait would spoil a capture. A fence stays owed.
     */
    if (op->capturable && wr_stream_is_captured(stream))
        return op->run(op, stream);
    if (is_work) {
        WR_TRY(wr_progress_settle(stream));
        WR_TRY(wr_null_before(stream));
    }
    WR_TRY(WR_UNLIKELY(wr_watching != NULL) ? wr_watching->submit(stream, op)
                                            : op->run(op, stream));
    wr_owner_note_work(stream);
    if (!is_work)
        return WEIR_OK;
    WR_TRY(wr_null_after(stream));
    return WR_UNLIKELY(launch_blocking) ? wr_final(wr_stream_drain(stream)) : WEIR_OK;
}

weir_status wr_submit_fully(wr_stream *stream, wr_op *op)
{
    return WR_UNCANCELLED(submit_fully(stream, op));
}

static weir_status run_wait(wr_op *op, wr_stream *stream)
{
    if (wr_stream_is_captured(op->other))
        return wr_refuse_in_capture();
    WR_TRY(wr_null_before(op->other));
    return wr_enqueue_follow(wr_target_of(stream), op->other);
}

weir_status wr_stream_wait_for(wr_stream *stream, wr_stream *other)
{
    wr_op op = {.kind = WR_OP_WAIT_STREAM, .run = run_wait, .other = other};

    if (stream->device != other->device || stream->own_native != other->own_native)
        return wr_submit(stream, &op);
    wr_owner_note_work(stream);
    return WEIR_OK;
}

static weir_status wait_stream(weir_stream handle, weir_stream other_handle)
{
    wr_stream *stream = NULL;
    wr_stream *other = NULL;

    WR_TRY(wr_stream_find_for_work(handle, &stream));
    WR_TRY(wr_stream_find_retained(other_handle, &other));

    weir_status status = WEIR_OK;
    bool joined = false;
    if (WR_UNLIKELY(other->state & WR_STATE_RECORDING))
        status = wr_recording_by->submit(
            stream, &(wr_op){.kind = WR_OP_WAIT_STREAM, .other = other}, &joined);
    else if (other->order == WR_ORDER_NULL)
        status = wr_stream_check_wait(other);
    if (status == WEIR_OK && !joined)
        status = wr_stream_wait_for(stream, other);
    wr_stream_release(other);
    return status;
}

weir_status weir_stream_wait_stream(weir_stream stream, weir_stream other)
{
    WR_RETURN(wait_stream(stream, other), "%p, %p", (void *)stream, (void *)other);
}

/* In a slot, not on the heap: after a fault the vendors do not say whether a call still comes. */
typedef struct callback {
    wr_slot slot;
    wr_host_call call;
    weir_callback fn;
    void *data;
} callback;

static wr_handles callbacks = {.type = WR_HANDLE_CALLBACK, .object_size = sizeof(callback)};

static void call_back(wr_host_call *call, bool skip)
{
    callback *own = WR_CONTAINER(call, callback, call);

    if (!skip)
        wr_call_back(own->fn, own->data);
    wr_handles_recycle(&callbacks, &own->slot);
}

static weir_status run_callback(wr_op *op, wr_stream *stream)
{
    void *object = NULL;

    WR_TRY(wr_handles_take(&callbacks, &object));

    callback *kept = object;
    kept->call.run = call_back;
    kept->fn = op->function.fn;
    kept->data = op->function.data;

    weir_status status =
        wr_enqueue(wr_target_of(stream), (wr_command){WR_COMMAND_CALL, .call = &kept->call});
    if (status != WEIR_OK)
        wr_handles_recycle(&callbacks, &kept->slot);
    return status;
}

static weir_status add_callback(weir_stream handle, weir_callback fn, void *data)
{
    wr_op op = {.kind = WR_OP_CALLBACK, .run = run_callback, .function = {fn, data, NULL}};
    wr_stream *stream = NULL;

    WR_TRY(wr_stream_find_for_work(handle, &stream));
    WR_REQUIRE(fn);
    return wr_submit(stream, &op);
}

weir_status weir_stream_callback(weir_stream stream, weir_callback fn, void *data)
{
    WR_RETURN(add_callback(stream, fn, data), "%p, %#zx, %p", (void *)stream, (size_t)fn, data);
}
