/* From a handle to its stream. */
#include "common/base/thread.h"
#include "common/stream/private.h"

wr_handles wr_stream_handles = {.type = WR_HANDLE_STREAM, .object_size = sizeof(wr_stream)};

weir_status wr_owner_refuse(wr_stream *stream)
{
    void *handle = wr_stream_handle(stream);

    if (atomic_load(&stream->owner) == WR_SHARED)
        return wr_fail(WEIR_ERR_WRONG_THREAD,
                       "stream %p is exclusive and has no owner; call weir_stream_claim first",
                       handle);
    return wr_fail(WEIR_ERR_WRONG_THREAD, "stream %p belongs to another thread", handle);
}

weir_status wr_stream_find(weir_stream handle, wr_stream **stream)
{
    if (handle == NULL) {
        wr_device *device = NULL;

        WR_TRY(wr_device_open_current(&device));
        *stream = device->null_stream;
        return WEIR_OK;
    }
    *stream = wr_handles_find(&wr_stream_handles, handle);
    return WR_LIKELY(*stream != NULL) ? WEIR_OK : wr_handles_refuse(&wr_stream_handles, handle);
}

weir_status wr_stream_find_for_work_slowly(weir_stream handle, wr_stream **stream)
{
    WR_TRY(wr_stream_find(handle, stream));
    if (WR_UNLIKELY((*stream)->flags & WEIR_STREAM_EXCLUSIVE) &&
        atomic_load(&(*stream)->owner) != wr_thread_id())
        return wr_owner_refuse(*stream);
    return WEIR_OK;
}
