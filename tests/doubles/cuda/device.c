/* The double of libcuda: start-up, devices and contexts. */
#include "tests/doubles/core/sim.h"

#include <cuda.h>
#include <stdio.h>

enum { MAX_PUSHED = 16 };

static SIM_THREAD_LOCAL sim_context *stack[MAX_PUSHED];

/* The names that programs built for CUDA 12 bind. */
CUresult cuCtxCreate_v2(CUcontext *pctx, unsigned flags, CUdevice dev);

void sim_identify(void)
{
    sim.version = CUDA_VERSION;
}

CUresult cuInit(unsigned Flags)
{
    return SIM_SERVE(SIM_STARTS, Flags == 0 ? SIM_OK : SIM_INVALID_VALUE);
}

CUresult cuDriverGetVersion(int *driverVersion)
{
    return SIM_SERVE(SIM_BEFORE_START, SIM_ANSWER(driverVersion, sim.version));
}

CUresult cuGetErrorName(CUresult error, const char **pStr)
{
    *pStr = sim.is_stub ? NULL : sim_error_name(error);
    return sim.is_stub ? CUDA_ERROR_STUB_LIBRARY : CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **pStr)
{
    return cuGetErrorName(error, pStr);
}

CUresult cuDeviceGetCount(int *count)
{
    return SIM_SERVE(SIM_ASKS, SIM_ANSWER(count, sim.devices));
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    return SIM_SERVE(SIM_ASKS, (*device = ordinal, sim_check_device(ordinal)));
}

static int attribute(int *value, CUdevice_attribute which, CUdevice device)
{
    static const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
        [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = SIM_CUDA_UNITS,
        [CU_DEVICE_ATTRIBUTE_WARP_SIZE] = 32,
        [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = SIM_BLOCK_THREADS,
        [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK] = 48 << 10,
        [CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT] = 3,
        [CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS] = 1,
        [CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY] = 1,
        [CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY] = 1,
        [CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS] = 1,
        [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR] = SIM_UNIT_THREADS,
        [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X] = 1024,
        [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y] = 1024,
        [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z] = 64,
        [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X] = INT32_MAX,
        [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y] = 65535,
        [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z] = 65535,
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = 9};

    SIM_TRY(sim_check_device(device));
    if (which == 0 || which >= CU_DEVICE_ATTRIBUTE_MAX)
        return SIM_INVALID_VALUE;
    if (which == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)
        return SIM_ANSWER(value, (int)sim_shared_limit());
    if (which == CU_DEVICE_ATTRIBUTE_COMPUTE_MODE)
        return SIM_ANSWER(value, sim.compute_mode);
    return SIM_ANSWER(value, values[which]);
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    return SIM_SERVE(SIM_ASKS, attribute(pi, attrib, dev));
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    (void)snprintf(name, (size_t)len, "CUDA test double %d", dev);
    return SIM_SERVE(SIM_ASKS, sim_check_device(dev));
}

CUresult cuDeviceGetPCIBusId(char *pciBusId, int len, CUdevice dev)
{
    return SIM_SERVE(SIM_ASKS, sim_bus_id(dev, pciBusId, len));
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice dev)
{
    return SIM_SERVE(SIM_ASKS, sim_uuid(dev, uuid->bytes));
}

CUresult cuDeviceCanAccessPeer(int *canAccessPeer, CUdevice dev, CUdevice peerDev)
{
    return SIM_SERVE(SIM_ASKS, sim_can_reach(dev, peerDev, canAccessPeer));
}

static int retain(CUcontext *handle, CUdevice device)
{
    SIM_TRY(sim_check_device(device));
    sim_context_start(sim_primary(device));
    sim_primary(device)->retains++;
    sim.live_objects++;
    return SIM_ANSWER(handle, (CUcontext)sim_primary(device));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    return SIM_SERVE(SIM_WORKS, retain(pctx, dev));
}

static int release(CUdevice device)
{
    SIM_TRY(sim_check_device(device));
    if (sim_primary(device)->retains == 0)
        sim_trap("the primary context was released more often than retained");
    sim.live_objects--;
    if (--sim_primary(device)->retains == 0)
        sim_context_end(sim_primary(device), false);
    return SIM_OK;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev)
{
    return SIM_SERVE(SIM_RELEASES, release(dev));
}

static int reset(CUdevice device)
{
    SIM_TRY(sim_check_device(device));
    sim_context_end(sim_primary(device), true);
    return SIM_OK;
}

CUresult cuDevicePrimaryCtxReset(CUdevice dev)
{
    return SIM_SERVE(SIM_ASKS, reset(dev));
}

static int primary_state(CUdevice device, unsigned *flags, int *active)
{
    SIM_TRY(sim_check_device(device));
    *flags = 0;
    return SIM_ANSWER(active, sim_primary(device)->id != 0);
}

CUresult cuDevicePrimaryCtxGetState(CUdevice dev, unsigned *flags, int *active)
{
    return SIM_SERVE(SIM_ASKS, primary_state(dev, flags, active));
}

static int push(sim_context *context)
{
    if (!context)
        return SIM_INVALID_VALUE;
    if (sim_pushed == MAX_PUSHED)
        sim_trap("contexts are pushed and never popped");
    stack[sim_pushed++] = sim_current;
    return SIM_ANSWER(&sim_current, context);
}

static int pop(CUcontext *popped)
{
    if (!sim_current)
        return SIM_INVALID_CONTEXT;
    if (popped)
        *popped = (CUcontext)sim_current;
    return SIM_ANSWER(&sim_current, sim_pushed > 0 ? stack[--sim_pushed] : NULL);
}

CUresult cuCtxPushCurrent(CUcontext ctx)
{
    return SIM_SERVE(SIM_ASKS, push((sim_context *)ctx));
}

CUresult cuCtxPopCurrent(CUcontext *pctx)
{
    return SIM_SERVE(SIM_ASKS, pop(pctx));
}

CUresult cuCtxSetCurrent(CUcontext ctx)
{
    return SIM_SERVE(SIM_ASKS, ctx || !sim_current ? SIM_ANSWER(&sim_current, (sim_context *)ctx)
                                                   : pop(NULL));
}

CUresult cuCtxGetCurrent(CUcontext *pctx)
{
    return SIM_SERVE(SIM_ASKS, SIM_ANSWER(pctx, (CUcontext)sim_current));
}

static int create(CUcontext *handle, unsigned flags, CUdevice device)
{
    (void)flags;
    SIM_TRY(sim_check_device(device));
    SIM_TRY(push(sim_context_new(device)));
    return SIM_ANSWER(handle, (CUcontext)sim_current);
}

CUresult cuCtxCreate_v2(CUcontext *pctx, unsigned flags, CUdevice dev)
{
    return SIM_SERVE(SIM_WORKS, create(pctx, flags, dev));
}

static int destroy(sim_context *context)
{
    if (!context || context->id == 0 || context == sim_primary(context->device))
        return SIM_INVALID_CONTEXT;
    sim_context_end(context, true);
    return context == sim_current ? pop(NULL) : SIM_OK;
}

CUresult cuCtxDestroy(CUcontext ctx)
{
    return SIM_SERVE(SIM_ASKS, destroy((sim_context *)ctx));
}

static int context_id(sim_context *context, unsigned long long *id)
{
    if (!context)
        SIM_TRY(sim_context_get(&context));
    return context->id != 0 ? SIM_ANSWER(id, context->id) : SIM_CONTEXT_DESTROYED;
}

CUresult cuCtxGetId(CUcontext ctx, unsigned long long *ctxId)
{
    return SIM_SERVE(SIM_ASKS, context_id((sim_context *)ctx, ctxId));
}

static int context_device(CUdevice *device)
{
    sim_context *context;

    SIM_TRY(sim_context_get(&context));
    return SIM_ANSWER(device, context->device);
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    return SIM_SERVE(SIM_ASKS, context_device(device));
}

CUresult cuCtxSynchronize(void)
{
    return SIM_SERVE(SIM_WORKS, sim_device_sync());
}

CUresult cuCtxGetLimit(size_t *pvalue, CUlimit limit)
{
    return SIM_SERVE(SIM_WORKS, sim_limit_get(limit, pvalue));
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value)
{
    return SIM_SERVE(SIM_WORKS, sim_limit_set(limit, value));
}

CUresult cuCtxGetStreamPriorityRange(int *leastPriority, int *greatestPriority)
{
    sim_context *context;

    *leastPriority = 0;
    *greatestPriority = -5;
    return SIM_SERVE(SIM_WORKS, sim_context_get(&context));
}

static int enable_peer(const sim_context *peer, unsigned flags)
{
    if (!peer || peer->id == 0)
        return SIM_INVALID_CONTEXT;
    return flags == 0 ? sim_enable_peer(peer->device) : SIM_INVALID_VALUE;
}

CUresult cuCtxEnablePeerAccess(CUcontext peerContext, unsigned Flags)
{
    return SIM_SERVE(SIM_WORKS, enable_peer((sim_context *)peerContext, Flags));
}
