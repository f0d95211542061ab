/* The double of libcuda: streams and events. */
#include "tests/doubles/core/graph.h"

#include <cuda.h>

/* The name that a CUDA 12.0 driver has. */
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd);

typedef struct host_op {
    sim_op op;
    CUhostFn fn;
    void *data;
} host_op;

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags)
{
    return SIM_SERVE(SIM_WORKS, sim_stream_create(phStream, Flags));
}

CUresult cuStreamCreateWithPriority(CUstream *phStream, unsigned flags, int priority)
{
    (void)priority;
    return SIM_SERVE(SIM_WORKS, sim_stream_create(phStream, flags));
}

CUresult cuStreamDestroy(CUstream hStream)
{
    return SIM_SERVE(SIM_RELEASES, sim_stream_destroy(hStream));
}

CUresult cuStreamGetFlags(CUstream hStream, unsigned *flags)
{
    return SIM_SERVE(SIM_ASKS, sim_stream_flags(hStream, flags));
}

static int stream_context(CUstream handle, CUcontext *context)
{
    sim_stream *stream;

    SIM_TRY(sim_stream_find(handle, &stream));
    return SIM_ANSWER(context, (CUcontext)stream->object.context);
}

CUresult cuStreamGetCtx(CUstream hStream, CUcontext *pctx)
{
    return SIM_SERVE(SIM_ASKS, stream_context(hStream, pctx));
}

CUresult cuStreamSynchronize(CUstream hStream)
{
    return SIM_SERVE(SIM_WORKS, sim_stream_sync(hStream));
}

CUresult cuStreamQuery(CUstream hStream)
{
    return SIM_SERVE(SIM_WORKS, sim_stream_query(hStream));
}

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned Flags)
{
    return SIM_SERVE(SIM_WORKS, Flags == 0 ? sim_stream_wait(hStream, hEvent) : SIM_INVALID_VALUE);
}

static void call_host(sim_op *op)
{
    const host_op *call = (host_op *)op;

    call->fn(call->data);
}

static int add_host_function(CUstream handle, CUhostFn fn, void *data)
{
    sim_stream *stream;

    SIM_TRY(sim_stream_for_work(handle, &stream));
    if (stream->capture)
        return sim_capture_add(stream, (sim_work){SIM_HOST_CALL, .fn = fn, .data = data});

    host_op *call = sim_new(sizeof(*call));
    *call = (host_op){{.is_callback = true, .run = call_host}, fn, data};
    sim_submit(stream, &call->op);
    return SIM_OK;
}

CUresult cuLaunchHostFunc(CUstream hStream, CUhostFn fn, void *userData)
{
    return SIM_SERVE(SIM_WORKS, add_host_function(hStream, fn, userData));
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags)
{
    bool known = (Flags & ~(unsigned)(CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING)) == 0;

    return SIM_SERVE(SIM_WORKS, known
                                    ? sim_event_create(phEvent, !(Flags & CU_EVENT_DISABLE_TIMING))
                                    : SIM_INVALID_VALUE);
}

CUresult cuEventDestroy(CUevent hEvent)
{
    return SIM_SERVE(SIM_RELEASES, sim_event_destroy(hEvent));
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream)
{
    return SIM_SERVE(SIM_ASKS, sim_event_record(hEvent, hStream));
}

#if CUDA_VERSION >= 12050
CUresult cuCtxRecordEvent(CUcontext hCtx, CUevent hEvent)
{
    return SIM_SERVE(SIM_ASKS, sim_event_record_all(hEvent, (sim_context *)hCtx));
}
#endif

CUresult cuEventQuery(CUevent hEvent)
{
    return SIM_SERVE(SIM_ASKS, sim_event_query(hEvent));
}

CUresult cuEventSynchronize(CUevent hEvent)
{
    return SIM_SERVE(SIM_WORKS, sim_event_sync(hEvent));
}

CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd)
{
    return SIM_SERVE(SIM_WORKS, sim_event_elapsed(pMilliseconds, hStart, hEnd));
}
