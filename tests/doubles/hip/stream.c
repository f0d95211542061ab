/* The double of libamdhip64: streams and events. */
#include "tests/doubles/core/graph.h"

#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>

#define NO_SYSTEM_FENCE 0x20000000U /* hipEventDisableSystemFence, from 5.6 */

typedef struct host_op {
    sim_op op;
    hipStream_t stream;
    hipStreamCallback_t callback;
    hipHostFn_t fn;
    void *data;
} host_op;

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags)
{
    return SIM_SERVE(SIM_WORKS, sim_stream_create(stream, flags));
}

hipError_t hipStreamCreateWithPriority(hipStream_t *stream, unsigned flags, int priority)
{
    if (priority > 0)
        sim_trap("HIP's least priority is below the default");
    return SIM_SERVE(SIM_WORKS, sim_stream_create(stream, flags));
}

hipError_t hipStreamDestroy(hipStream_t stream)
{
    return SIM_SERVE(SIM_RELEASES, sim_stream_destroy(stream));
}

hipError_t hipStreamGetFlags(hipStream_t stream, unsigned *flags)
{
    return SIM_SERVE(SIM_ASKS, sim_stream_flags(stream, flags));
}

#if HIP_VERSION >= 50600000
static int stream_device(hipStream_t handle, hipDevice_t *device)
{
    sim_stream *stream;

    SIM_TRY(sim_stream_find(handle, &stream));
    return SIM_ANSWER(device, stream->object.context->device);
}

hipError_t hipStreamGetDevice(hipStream_t stream, hipDevice_t *device)
{
    return SIM_SERVE(SIM_ASKS, stream_device(stream, device));
}
#endif

hipError_t hipStreamSynchronize(hipStream_t stream)
{
    return SIM_SERVE(SIM_WORKS, sim_stream_sync(stream));
}

hipError_t hipStreamQuery(hipStream_t stream)
{
    return SIM_SERVE(SIM_WORKS, sim_stream_query(stream));
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags)
{
    return SIM_SERVE(SIM_WORKS, flags == 0 ? sim_stream_wait(stream, event) : SIM_INVALID_VALUE);
}

static void call_host(sim_op *op)
{
    const host_op *call = (host_op *)op;

    if (call->fn)
        call->fn(call->data);
    else
        call->callback(call->stream, hipSuccess, call->data);
}

static int add_call(host_op description)
{
    sim_stream *stream;

    SIM_TRY(sim_stream_for_work(description.stream, &stream));
    if (stream->capture && description.fn)
        return sim_capture_add(
            stream, (sim_work){SIM_HOST_CALL, .fn = description.fn, .data = description.data});
    /* Before ROCm 7 the older kind of callback escapes a capture. */
    if (sim.rocm >= 700)
        SIM_TRY(sim_capture_allow_sync(stream));

    host_op *call = sim_new(sizeof(*call));
    *call = description;
    call->op = (sim_op){.is_callback = true, .run = call_host};
    sim_submit(stream, &call->op);
    return SIM_OK;
}

hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void *userData,
                                unsigned flags)
{
    host_op call = {.stream = stream, .callback = callback, .data = userData};

    return SIM_SERVE(SIM_WORKS, flags == 0 ? add_call(call) : SIM_INVALID_VALUE);
}

/* ROCm 5.2 declares it, but its library lacks it. */
#if HIP_VERSION >= 50300000
hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t fn, void *userData)
{
    return SIM_SERVE(SIM_WORKS, add_call((host_op){.stream = stream, .fn = fn, .data = userData}));
}
#endif

static int create_event(hipEvent_t *event, unsigned flags)
{
    if (flags & NO_SYSTEM_FENCE)
        sim_trap("without a system fence the host may not see what the device wrote");
    if ((flags & hipEventReleaseToDevice) && (flags & hipEventReleaseToSystem))
        return SIM_INVALID_VALUE;
    return sim_event_create(event, !(flags & hipEventDisableTiming));
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags)
{
    return SIM_SERVE(SIM_WORKS, create_event(event, flags));
}

hipError_t hipEventDestroy(hipEvent_t event)
{
    return SIM_SERVE(SIM_RELEASES, sim_event_destroy(event));
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream)
{
    return SIM_SERVE(SIM_WORKS, sim_event_record(event, stream));
}

hipError_t hipEventQuery(hipEvent_t event)
{
    return SIM_SERVE(SIM_WORKS, sim_event_query(event));
}

hipError_t hipEventSynchronize(hipEvent_t event)
{
    return SIM_SERVE(SIM_WORKS, sim_event_sync(event));
}

hipError_t hipEventElapsedTime(float *ms, hipEvent_t start, hipEvent_t stop)
{
    return SIM_SERVE(SIM_WORKS, sim_event_elapsed(ms, start, stop));
}
