/* The CUDA backend's table, with its streams and events. */
#include "common/base/error.h"
#include "cuda/calls.h"

static weir_status device_sync(int device)
{
    return WR_CUDA_ON(device, wr_cuda_status(wr_cuda.cuCtxSynchronize(), "cuCtxSynchronize"));
}

static weir_status record_context(int device, CUevent event, bool *recorded)
{
    /* The call ends a capture in a stream that weir has never seen, which must not happen twice. */
    static atomic_bool met_capture;

    *recorded = false;
    if (wr_cuda.cuCtxRecordEvent == NULL || atomic_load(&met_capture))
        return WEIR_OK;

    CUresult result = wr_cuda.cuCtxRecordEvent(wr_cuda_context(device), event);
    *recorded = result == CUDA_SUCCESS;
    if (result != CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
        return wr_cuda_status(result, "cuCtxRecordEvent");
    atomic_store(&met_capture, true);
    return WEIR_OK;
}

static weir_status device_record(int device, void *event, bool *recorded)
{
    return WR_CUDA_ON(device, record_context(device, event, recorded));
}

static weir_status device_memory(int device, size_t *free_bytes, size_t *total_bytes)
{
    return WR_CUDA_ON(device, WR_CUDA(cuMemGetInfo, free_bytes, total_bytes));
}

static CUlimit limit_of(weir_limit limit)
{
    return limit == WEIR_LIMIT_STACK_BYTES ? CU_LIMIT_STACK_SIZE : CU_LIMIT_MALLOC_HEAP_SIZE;
}

static weir_status limit_get(int device, weir_limit limit, size_t *value)
{
    return WR_CUDA_ON(device, WR_CUDA(cuCtxGetLimit, value, limit_of(limit)));
}

static weir_status limit_set(int device, weir_limit limit, size_t value)
{
    return WR_CUDA_ON(device, WR_CUDA(cuCtxSetLimit, limit_of(limit), value));
}

static weir_status create_stream(int device, unsigned flags, void **stream)
{
    int priority = flags & WEIR_STREAM_HIGH_PRIORITY ? wr_cuda_contexts[device].top_priority : 0;
    CUstream made = NULL;

    WR_TRY(WR_CUDA(cuStreamCreateWithPriority, &made,
                   flags & WEIR_STREAM_NONBLOCKING ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT,
                   priority));
    *stream = made;
    return WEIR_OK;
}

static weir_status stream_create(int device, unsigned flags, void **stream)
{
    return WR_CUDA_ON(device, create_stream(device, flags, stream));
}

static weir_status stream_destroy(int device, void *stream)
{
    return WR_CUDA_ON(device, WR_CUDA(cuStreamDestroy, stream));
}

static weir_status inspect_stream(int device, CUstream stream, bool *nonblocking)
{
    CUcontext owner = NULL;
    unsigned flags = 0;

    WR_TRY(WR_CUDA(cuStreamGetCtx, stream, &owner));
    if (owner != wr_cuda_context(device))
        return wr_fail(WEIR_ERR_INVALID_DEVICE,
                       "native stream %p is not of the context that weir uses on device %d",
                       (void *)stream, device);
    WR_TRY(WR_CUDA(cuStreamGetFlags, stream, &flags));
    *nonblocking = (flags & CU_STREAM_NON_BLOCKING) != 0;
    return WEIR_OK;
}

static weir_status stream_inspect(int device, void *stream, bool *nonblocking)
{
    return WR_CUDA_ON(device, inspect_stream(device, stream, nonblocking));
}

WR_HOT static weir_status stream_sync(int device, void *stream)
{
    return WR_CUDA_ON(device, WR_CUDA(cuStreamSynchronize, stream));
}

static weir_status answer(CUresult result, const char *function, bool *done)
{
    *done = result == CUDA_SUCCESS;
    return result == CUDA_ERROR_NOT_READY ? WEIR_OK : wr_cuda_status(result, function);
}

static weir_status stream_query(int device, void *stream, bool *done)
{
    return WR_CUDA_ON(device, answer(wr_cuda.cuStreamQuery(stream), "cuStreamQuery", done));
}

static weir_status stream_wait(int device, void *stream, void *event)
{
    return WR_CUDA_BRIEFLY_ON(device, WR_CUDA(cuStreamWaitEvent, stream, event, 0));
}

static weir_status stream_call(int device, void *stream, wr_host_call *call)
{
    return WR_CUDA_ON(device, WR_CUDA(cuLaunchHostFunc, stream, wr_cuda_make_call, call));
}

static weir_status event_create(int device, unsigned flags, void **event)
{
    unsigned native_flags = (flags & WEIR_EVENT_TIMING ? 0U : CU_EVENT_DISABLE_TIMING) |
                            (flags & WEIR_EVENT_SLEEP ? CU_EVENT_BLOCKING_SYNC : 0U);
    CUevent made = NULL;

    WR_TRY(WR_CUDA_ON(device, WR_CUDA(cuEventCreate, &made, native_flags)));
    *event = made;
    return WEIR_OK;
}

static weir_status event_destroy(int device, void *event)
{
    return WR_CUDA_ON(device, WR_CUDA(cuEventDestroy, event));
}

static WR_NOINLINE weir_status record_in_context(int device, void *event, void *stream)
{
    return WR_CUDA_BRIEFLY_ON(device, WR_CUDA(cuEventRecord, event, stream));
}

/* An event and a created stream know their context, so only the special handles need it current. */
WR_HOT static weir_status event_record(int device, void *event, void *stream)
{
    if ((uintptr_t)stream <= (uintptr_t)CU_STREAM_PER_THREAD)
        return record_in_context(device, event, stream);
    WR_TRY(wr_cuda_check_alive(device));
    return wr_cuda_note_fault(device, WR_CUDA(cuEventRecord, event, stream));
}

static weir_status event_sync(int device, void *event, bool sleep)
{
    (void)sleep; /* the event was created to sleep or to spin */
    return WR_CUDA_ON(device, WR_CUDA(cuEventSynchronize, event));
}

WR_HOT static weir_status event_query(int device, void *event, bool *done)
{
    WR_TRY(wr_cuda_check_alive(device));
    return wr_cuda_note_fault(
        device, WR_CUDA_RELAXED(answer(wr_cuda.cuEventQuery(event), "cuEventQuery", done)));
}

static weir_status event_elapsed(int device, void *start, void *stop, double *milliseconds)
{
    float found = 0;

    WR_TRY(WR_CUDA_ON(device, WR_CUDA(cuEventElapsedTime, &found, start, stop)));
    *milliseconds = found;
    return WEIR_OK;
}

const wr_backend wr_cuda_backend = {
    .name = "cuda",
    .is_gpu = true,
    .orders_null_stream = true,
    .start = wr_cuda_start,
    .describe = wr_cuda_describe,
    .device_attr = wr_cuda_device_attr,
    .device_text = wr_cuda_device_text,
    .peer_query = wr_cuda_peer_query,
    .current_get = wr_cuda_current_get,
    .device_open = wr_cuda_device_open,
    .device_close = wr_cuda_device_close,
    .current_set = wr_cuda_current_set,
    .device_sync = device_sync,
    .device_record = device_record,
    .device_memory = device_memory,
    .limit_get = limit_get,
    .limit_set = limit_set,
    .peer_enable = wr_cuda_peer_enable,
    .stream_create = stream_create,
    .stream_destroy = stream_destroy,
    .stream_inspect = stream_inspect,
    .stream_sync = stream_sync,
    .stream_query = stream_query,
    .stream_wait = stream_wait,
    .stream_call = stream_call,
    .event_create = event_create,
    .event_destroy = event_destroy,
    .event_record = event_record,
    .event_sync = event_sync,
    .event_query = event_query,
    .event_elapsed = event_elapsed,
    .memory_alloc = wr_cuda_alloc,
    .memory_free = wr_cuda_free,
    .host_register = wr_cuda_register,
    .host_unregister = wr_cuda_unregister,
    .prefetch = wr_cuda_prefetch,
    .pointer_query = wr_cuda_pointer_query,
    .memory_export = wr_cuda_export,
    .memory_import = wr_cuda_import,
    .memory_close = wr_cuda_close_import,
    .memory_id = wr_cuda_memory_id,
    .copy = wr_cuda_copy,
    .copy2d = wr_cuda_copy2d,
    .copy3d = wr_cuda_copy3d,
    .memset = wr_cuda_memset,
    .memset2d = wr_cuda_memset2d,
    .prompt_upload_bytes = wr_cuda_prompt_upload_bytes,
    .kernels = &wr_cuda_kernels,
    .graphs = &wr_cuda_graphs,
};
