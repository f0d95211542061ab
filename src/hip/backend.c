/* The HIP backend's table, with its streams and events. */
#include "common/base/error.h"
#include "common/base/thread.h"
#include "hip/calls.h"

enum { NAP_NS = 100000 };

static weir_status current_get(int *device)
{
    return WR_HIP_ON(WEIR_HOST, WR_HIP(hipGetDevice, device));
}

static weir_status current_set(int device)
{
    return WR_HIP_ON(WEIR_HOST, WR_HIP(hipSetDevice, device));
}

static weir_status device_sync(int device)
{
#ifndef WEIR_HIP_NVIDIA
    WR_TRY(WR_HIP_ON(device, wr_hip_await_stream(device, NULL)));
#endif
    return WR_HIP_ON(device, wr_hip_status(wr_hip.hipDeviceSynchronize(), "hipDeviceSynchronize"));
}

static weir_status device_memory(int device, size_t *free_bytes, size_t *total_bytes)
{
    return WR_HIP_ON(device, WR_HIP(hipMemGetInfo, free_bytes, total_bytes));
}

/* The default priority is 0; AMD's "least" is below that. */
static weir_status create_stream(unsigned flags, void **stream)
{
    hipStream_t made = NULL;
    int least = 0;
    int priority = 0;

    if (flags & WEIR_STREAM_HIGH_PRIORITY)
        WR_TRY(WR_HIP(hipDeviceGetStreamPriorityRange, &least, &priority));
    WR_TRY(WR_HIP(hipStreamCreateWithPriority, &made,
                  flags & WEIR_STREAM_NONBLOCKING ? hipStreamNonBlocking : hipStreamDefault,
                  priority));
    *stream = made;
    return WEIR_OK;
}

static weir_status stream_create(int device, unsigned flags, void **stream)
{
    return WR_HIP_ON(device, create_stream(flags, stream));
}

static weir_status stream_destroy(int device, void *stream)
{
    return WR_HIP_ON(device, WR_HIP(hipStreamDestroy, stream));
}

/* Before 5.6 the caller's word for the device has to do. */
static weir_status inspect_stream(int device, hipStream_t stream, bool *nonblocking)
{
    unsigned flags = 0;
    int owner = device;

    WR_TRY(WR_HIP(hipStreamGetFlags, stream, &flags));
    if (wr_hip.stream_get_device != NULL)
        WR_TRY(wr_hip_status(wr_hip.stream_get_device(stream, &owner), "hipStreamGetDevice"));
    if (owner != device)
        return wr_fail(WEIR_ERR_INVALID_DEVICE, "native stream %p is of device %d, not %d",
                       (void *)stream, owner, device);
    *nonblocking = (flags & hipStreamNonBlocking) != 0;
    return WEIR_OK;
}

static weir_status stream_inspect(int device, void *stream, bool *nonblocking)
{
    return WR_HIP_ON(device, inspect_stream(device, stream, nonblocking));
}

WR_HOT static weir_status stream_sync(int device, void *stream)
{
    return WR_HIP_BRIEFLY_ON(device, WR_HIP_RELAXED(wr_hip_await_stream(device, stream)));
}

static weir_status answer(hipError_t error, const char *function, bool *done)
{
    *done = error == hipSuccess;
    if (error != hipErrorNotReady)
        return wr_hip_status(error, function);
#ifndef WEIR_HIP_NVIDIA
    /* Before ROCm 7 this answer takes the last-error slot, as a failure does. */
    if (wr_hip.hipPeekAtLastError() == hipErrorNotReady)
        (void)wr_hip.hipGetLastError();
#endif
    return WEIR_OK;
}

static weir_status stream_query(int device, void *stream, bool *done)
{
    return WR_HIP_BRIEFLY_ON(
        device, WR_HIP_RELAXED(answer(wr_hip.hipStreamQuery(stream), "hipStreamQuery", done)));
}

static weir_status stream_wait(int device, void *stream, void *event)
{
    return WR_HIP_BRIEFLY_ON(device, WR_HIP(hipStreamWaitEvent, stream, event, 0));
}

static void make_call(hipStream_t stream, hipError_t error, void *data)
{
    wr_host_call *call = data;

    (void)stream;
    call->run(call, error != hipSuccess);
}

/* Not hipLaunchHostFunc, which HIP 5.2 declares but does not export. */
static weir_status stream_call(int device, void *stream, wr_host_call *call)
{
    return WR_HIP_ON(device, WR_HIP(hipStreamAddCallback, stream, make_call, call, 0));
}

/* With system scope, the host sees what the device wrote once the event is complete. */
static weir_status event_create(int device, unsigned flags, void **event)
{
    unsigned timing = flags & WEIR_EVENT_TIMING ? 0U : hipEventDisableTiming;
    hipEvent_t made = NULL;

    WR_TRY(WR_HIP_ON(device,
                     WR_HIP(hipEventCreateWithFlags, &made, timing | hipEventReleaseToSystem)));
    *event = made;
    return WEIR_OK;
}

static weir_status event_destroy(int device, void *event)
{
    return WR_HIP_ON(device, WR_HIP(hipEventDestroy, event));
}

WR_HOT static weir_status event_record(int device, void *event, void *stream)
{
    return WR_HIP_BRIEFLY_ON(device, WR_HIP(hipEventRecord, event, stream));
}

WR_HOT static weir_status event_query(int device, void *event, bool *done)
{
    return WR_HIP_BRIEFLY_ON(
        device, WR_HIP_RELAXED(answer(wr_hip.hipEventQuery(event), "hipEventQuery", done)));
}

/* It polls. hipEventSynchronize holds the event's lock, so other threads' queries and waits would
 * block, and it ignores the request to sleep when the event has any other flag. */
static weir_status event_sync(int device, void *event, bool sleep)
{
    for (unsigned round = 0;;) {
        bool done = false;

        WR_TRY(event_query(device, event, &done));
        if (done)
            return WEIR_OK;
        if (sleep)
            wr_sleep_ns(NAP_NS);
        else
            wr_backoff(&round);
    }
}

static weir_status event_elapsed(int device, void *start, void *stop, double *milliseconds)
{
    float found = 0;

    WR_TRY(WR_HIP_ON(device, WR_HIP(hipEventElapsedTime, &found, start, stop)));
    *milliseconds = found;
    return WEIR_OK;
}

/* There is no `copy3d`: HIP's 3D calls have 32-bit fields or write to their arguments, by version.
 */
const wr_backend wr_hip_backend = {
    .name = "hip",
    .is_gpu = true,
#ifndef WEIR_HIP_NVIDIA
    .is_amd = true,
#endif
    .orders_null_stream = true,
    .start = wr_hip_start,
    .describe = wr_hip_describe,
    .device_attr = wr_hip_device_attr,
    .device_text = wr_hip_device_text,
    .peer_query = wr_hip_peer_query,
    .current_get = current_get,
    .device_open = wr_hip_device_open,
    .device_close = wr_hip_device_close,
    .current_set = current_set,
    .device_sync = device_sync,
    .device_memory = device_memory,
    .limit_get = wr_hip_limit_get,
    .limit_set = wr_hip_limit_set,
    .peer_enable = wr_hip_peer_enable,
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
    .memory_alloc = wr_hip_alloc,
    .memory_free = wr_hip_free,
    .host_register = wr_hip_register,
    .host_unregister = wr_hip_unregister,
    .prefetch = wr_hip_prefetch,
    .pointer_query = wr_hip_pointer_query,
    .memory_export = wr_hip_export,
    .memory_import = wr_hip_import,
    .memory_close = wr_hip_close_import,
    .memory_id = wr_hip_memory_id,
    .copy = wr_hip_copy,
    .copy2d = wr_hip_copy2d,
    .memset = wr_hip_memset,
    .memset2d = wr_hip_memset2d,
    .kernels = &wr_hip_kernels,
    .graphs = &wr_hip_graphs,
};
