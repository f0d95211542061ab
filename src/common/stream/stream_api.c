/* The public calls that make, describe and destroy streams. */
#include "common/runtime/call.h"
#include "common/stream/private.h"
#include "common/stream/watcher.h"

/* The special handles that both vendors define. */
#define NATIVE_LEGACY ((void *)1)
#define NATIVE_PER_THREAD ((void *)2)

static weir_status check_flags(unsigned flags)
{
    if (flags & ~(unsigned)WR_STREAM_FLAGS)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "flags %#x are not all WEIR_STREAM_ flags", flags);
    return WEIR_OK;
}

static weir_status create(int index, unsigned flags, weir_stream *stream)
{
    wr_device *device = NULL;
    wr_stream *made = NULL;

    WR_REQUIRE(stream);
    WR_TRY(check_flags(flags));
    WR_TRY(wr_device_open(index, &device));
    WR_TRY(wr_stream_make(device, WR_ROLE_CREATED, flags, &made));
    *stream = wr_stream_handle(made);
    return WEIR_OK;
}

weir_status weir_stream_create(int device, unsigned flags, weir_stream *stream)
{
    WR_RETURN(create(device, flags, stream), "%d, %#x, %p", device, flags, (void *)stream);
}

static weir_status wrap(int index, void *native, unsigned flags, weir_stream *stream)
{
    wr_order order = WR_ORDER_NULL;
    wr_device *device = NULL;
    wr_stream *made = NULL;

    WR_REQUIRE(stream);
    WR_TRY(check_flags(flags));
    if (native == NATIVE_PER_THREAD)
        return wr_fail(WEIR_ERR_INVALID_VALUE,
                       "the vendor's per-thread handle means another stream on every thread, so it "
                       "cannot be wrapped; use weir_stream_per_thread");
    if (native == NATIVE_LEGACY)
        native = NULL;
    if (native == NULL && (flags & WEIR_STREAM_EXCLUSIVE))
        return wr_fail(WEIR_ERR_INVALID_VALUE,
                       "the null stream is shared, and cannot be exclusive");
    if (wr_handles_find(&wr_stream_handles, native) != NULL)
        return wr_fail(WEIR_ERR_INVALID_HANDLE,
                       "%p is a weir_stream; weir_stream_native gives its native stream", native);
    WR_TRY(wr_device_open(index, &device));
    if (native != NULL) {
        bool nonblocking = false;

        WR_TRY(wr_active->stream_inspect(index, native, &nonblocking));
        order = nonblocking ? WR_ORDER_NONBLOCKING : WR_ORDER_BLOCKING;
    }
    WR_TRY(wr_stream_borrow(device, native, order, flags & WEIR_STREAM_EXCLUSIVE, &made));
    *stream = wr_stream_handle(made);
    return WEIR_OK;
}

weir_status weir_stream_wrap(int device, void *native, unsigned flags, weir_stream *stream)
{
    WR_RETURN(wrap(device, native, flags, stream), "%d, %p, %#x, %p", device, native, flags,
              (void *)stream);
}

static weir_status find_destroyable(weir_stream handle, wr_stream **stream)
{
    static const char *const weirs_own[] = {[WR_ROLE_NULL] = "null",
                                            [WR_ROLE_PER_THREAD] = "per-thread",
                                            [WR_ROLE_TRANSFER] = "transfer",
                                            [WR_ROLE_QUEUE] = "queue's",
                                            [WR_ROLE_GRAPH] = "graph's"};

    if (handle == NULL)
        return wr_fail(WEIR_ERR_INVALID_VALUE,
                       "the null stream is weir's, and cannot be destroyed");
    WR_TRY(wr_stream_find(handle, stream));
    if (weirs_own[(*stream)->role] != NULL)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "%p is a %s stream, which is weir's to destroy",
                       (void *)handle, weirs_own[(*stream)->role]);

    if ((*stream)->state & WR_STATE_RECORDING)
        return wr_fail(WEIR_ERR_NOT_PERMITTED, "stream %p is recording; call weir_graph_end first",
                       (void *)handle);
    if (wr_stream_is_captured(*stream))
        return wr_refuse_in_capture();

    uint64_t owner = atomic_load(&(*stream)->owner);
    if (((*stream)->flags & WEIR_STREAM_EXCLUSIVE) && owner != WR_SHARED && owner != wr_thread_id())
        return wr_owner_refuse(*stream);
    return WEIR_OK;
}

/* Ends the handle, and runs the deferred functions that are due once the stream is let go. */
static weir_status end_stream(weir_stream handle, wr_stream *stream, bool idle)
{
    wr_list due;

    if (!wr_handles_revoke(&stream->slot, handle))
        return wr_handles_refuse(&wr_stream_handles, handle);
    wr_queues_forget(stream);
    wr_list_init(&due);
    wr_error_mute(); /* functions that cannot be collected now wait for a later call */
    (void)wr_deferred_collect(stream, &due);
    wr_error_unmute();
    if (idle)
        wr_stream_retire(stream);
    else
        wr_stream_retire_later(stream);
    wr_deferred_run(&due);
    return WEIR_OK;
}

static weir_status destroy(weir_stream handle)
{
    wr_stream *stream = NULL;

    WR_TRY(find_destroyable(handle, &stream));
    /* Deferred functions run while the handle is good, and may enqueue: hence the second wait. */
    weir_status status = wr_stream_sync(handle);
    if (status == WEIR_OK)
        status = wr_stream_find_retained(handle, &stream);
    if (status == WEIR_OK) {
        status = wr_stream_finish(stream);
        wr_stream_release(stream);
    }
    /* A lost device runs nothing more, so its streams can go. */
    if (status == WEIR_OK || status == WEIR_ERR_DEVICE_FAULT)
        WR_TRY(end_stream(handle, stream, true));
    return status;
}

weir_status weir_stream_destroy(weir_stream stream)
{
    WR_RETURN_RELEASE(destroy(stream), "%p", (void *)stream);
}

static weir_status destroy_async(weir_stream handle)
{
    wr_stream *stream = NULL;

    WR_TRY(find_destroyable(handle, &stream));
    if (stream->role == WR_ROLE_WRAPPED)
        return wr_fail(WEIR_ERR_INVALID_VALUE,
                       "stream %p is wrapped, and its native stream might go before its work is "
                       "done; use weir_stream_destroy",
                       (void *)handle);
    return end_stream(handle, stream, false);
}

weir_status weir_stream_destroy_async(weir_stream stream)
{
    if (wr_is_exiting())
        return WEIR_OK;
    WR_RETURN(destroy_async(stream), "%p", (void *)stream);
}

static weir_status stream_device(weir_stream handle, int *device)
{
    wr_stream *stream = NULL;
    int index = 0;

    if (handle == NULL) {
        WR_TRY(wr_device_current(&index));
    } else {
        WR_TRY(wr_stream_find(handle, &stream));
        index = stream->device->index;
    }
    WR_REQUIRE(device);
    *device = index;
    return WEIR_OK;
}

weir_status weir_stream_device(weir_stream stream, int *device)
{
    WR_RETURN(stream_device(stream, device), "%p, %p", (void *)stream, (void *)device);
}

static weir_status set_name(weir_stream handle, const char *name)
{
    wr_stream *stream = NULL;

    WR_TRY(wr_stream_find(handle, &stream));
    WR_REQUIRE(name);
    if (wr_watching != NULL)
        wr_watching->stream_named(stream, name);
    return WEIR_OK;
}

weir_status weir_stream_set_name(weir_stream stream, const char *name)
{
    WR_RETURN(set_name(stream, name), "%p, \"%s\"", (void *)stream, name != NULL ? name : "");
}

static weir_status stream_native(weir_stream handle, void **native)
{
    wr_stream *stream = NULL;

    WR_TRY(wr_stream_find(handle, &stream));
    WR_REQUIRE(native);
    if (stream->state & WR_STATE_RECORDING)
        WR_TRY(wr_recording_by->give_out(stream));
    atomic_fetch_or(&stream->state, wr_state_given_out());
    *native = stream->own_native;
    return WEIR_OK;
}

weir_status weir_stream_native(weir_stream stream, void **native)
{
    WR_RETURN(stream_native(stream, native), "%p, %p", (void *)stream, (void *)native);
}

static weir_status null_stream(int index, weir_stream *stream)
{
    wr_device *device = NULL;

    WR_REQUIRE(stream);
    WR_TRY(wr_device_open(index, &device));
    *stream = wr_stream_handle(device->null_stream);
    return WEIR_OK;
}

weir_status weir_stream_null(int device, weir_stream *stream)
{
    WR_RETURN(null_stream(device, stream), "%d, %p", device, (void *)stream);
}

static wr_stream *adopt_parked(wr_device_streams *streams)
{
    pthread_mutex_lock(&streams->lock);
    wr_stream *stream = streams->parked;
    if (stream != NULL) {
        streams->parked = stream->next_parked;
        atomic_store(&stream->owner, wr_thread_id());
    }
    pthread_mutex_unlock(&streams->lock);
    return stream;
}

static weir_status per_thread(int index, weir_stream *stream)
{
    wr_device *device = NULL;

    WR_REQUIRE(stream);
    WR_TRY(wr_device_open(index, &device));
    WR_TRY(wr_owner_enlist());

    weir_stream *own = wr_owner_per_thread(index);
    if (wr_handles_find(&wr_stream_handles, *own) == NULL) {
        wr_stream *taken = adopt_parked(device->streams);
        if (taken == NULL)
            WR_TRY(wr_stream_make(device, WR_ROLE_PER_THREAD, 0, &taken));
        *own = wr_stream_handle(taken);
    }
    *stream = *own;
    return WEIR_OK;
}

weir_status weir_stream_per_thread(int device, weir_stream *stream)
{
    WR_RETURN(per_thread(device, stream), "%d, %p", device, (void *)stream);
}

static weir_status transfer_stream(int from, int to, weir_stream *stream)
{
    wr_device *device = NULL;

    WR_REQUIRE(stream);
    if (from != WEIR_HOST)
        WR_TRY(wr_device_find(from, &device));
    if (from == to)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "a transfer needs two ends, and both are %d", from);
    WR_TRY(wr_device_open(to == WEIR_HOST ? from : to, &device));

    int direction = from == WEIR_HOST ? WR_TRANSFER_IN : from;
    _Atomic(weir_stream) *kept =
        &device->streams->transfers[to == WEIR_HOST ? WR_TRANSFER_OUT : direction];
    if (atomic_load(kept) == NULL) {
        weir_stream absent = NULL;
        wr_stream *made = NULL;

        WR_TRY(wr_stream_make(device, WR_ROLE_TRANSFER, WEIR_STREAM_NONBLOCKING, &made));
        if (!atomic_compare_exchange_strong(kept, &absent, wr_stream_handle(made)))
            wr_stream_discard(made);
    }
    *stream = atomic_load(kept);
    return WEIR_OK;
}

weir_status weir_stream_transfer(int from_device, int to_device, weir_stream *stream)
{
    WR_RETURN(transfer_stream(from_device, to_device, stream), "%d, %d, %p", from_device, to_device,
              (void *)stream);
}
