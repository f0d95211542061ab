/* The one context that weir uses on each device, and making it current for a call. */
#include "common/base/error.h"
#include "cuda/calls.h"

wr_cuda_own_context wr_cuda_contexts[WR_MAX_DEVICES];

CUcontext wr_cuda_context(int device)
{
    return atomic_load_explicit(&wr_cuda_contexts[device].handle, memory_order_relaxed);
}

/* After a reset, weir's streams, events and modules point to freed memory in the driver. */
static weir_status check_not_reset(int device)
{
    unsigned long long id = 0;
    CUresult result = wr_cuda.cuCtxGetId(wr_cuda_context(device), &id);

    if ((result == CUDA_SUCCESS && id != wr_cuda_contexts[device].id) ||
        result == CUDA_ERROR_CONTEXT_IS_DESTROYED || result == CUDA_ERROR_INVALID_CONTEXT)
        return wr_fail_native(
            WEIR_ERR_DEVICE_FAULT, (int)result,
            "other code has reset device %d or destroyed its context, and with it "
            "all that weir had there; weir_shutdown starts afresh",
            device);
    return wr_cuda_status(result, "cuCtxGetId");
}

weir_status wr_cuda_check_alive_slowly(int device)
{
    uint64_t tick = wr_clock_tick();

    WR_TRY(wr_note_fault(device, check_not_reset(device)));
    atomic_store(&wr_cuda_contexts[device].alive_at, tick);
    return WEIR_OK;
}

weir_status wr_cuda_switch(int device, bool *switched)
{
    WR_TRY(WR_CUDA(cuCtxPushCurrent, wr_cuda_context(device)));
    *switched = true;
    return WEIR_OK;
}

void wr_cuda_restore(void)
{
    CUcontext popped = NULL;

    (void)wr_cuda.cuCtxPopCurrent(&popped);
}

/* A call that names another device's event or memory may report that device's fault. A lost
 * context repeats its own in every call. */
void wr_cuda_find_out_if_lost(int device)
{
    bool switched = false;

    wr_error_mute();
    if (!wr_device_is_lost(device) && wr_cuda_enter(device, &switched) == WEIR_OK) {
        (void)wr_note_fault(device, WR_CUDA(cuStreamQuery, NULL));
        wr_cuda_leave(switched);
    }
    wr_error_unmute();
}

/* The current context if it is alive and on `device`, and otherwise NULL. */
static weir_status current_context_on(int device, CUcontext *current)
{
    unsigned long long id = 0;
    CUdevice owner = 0;

    WR_TRY(WR_CUDA(cuCtxGetCurrent, current));
    if (*current == NULL || wr_cuda.cuCtxGetId(*current, &id) != CUDA_SUCCESS) {
        *current = NULL;
        return WEIR_OK;
    }
    WR_TRY(WR_CUDA(cuCtxGetDevice, &owner));
    if (owner != wr_cuda_device(device))
        *current = NULL;
    return WEIR_OK;
}

static weir_status primary_is_active(int device, int *active)
{
    unsigned flags = 0;

    return WR_CUDA(cuDevicePrimaryCtxGetState, wr_cuda_device(device), &flags, active);
}

weir_status wr_cuda_device_open(int device)
{
    wr_cuda_own_context *own = &wr_cuda_contexts[device];
    CUcontext callers = NULL;
    CUcontext primary = NULL;
    int active = 0;

    WR_TRY(current_context_on(device, &callers));
    WR_TRY(primary_is_active(device, &active));
    /* Retaining is the only way to learn the primary context, but would create an inactive one. */
    if (callers == NULL || active)
        WR_TRY(WR_CUDA(cuDevicePrimaryCtxRetain, &primary, wr_cuda_device(device)));
    own->retained = callers == NULL || callers == primary;
    if (!own->retained && primary != NULL)
        (void)wr_cuda.cuDevicePrimaryCtxRelease(wr_cuda_device(device));
    atomic_store(&own->handle, own->retained ? primary : callers);

    weir_status status = WR_CUDA(cuCtxGetId, wr_cuda_context(device), &own->id);
    if (status == WEIR_OK)
        status =
            WR_CUDA_ON(device, WR_CUDA(cuCtxGetStreamPriorityRange, &(int){0}, &own->top_priority));
    if (status != WEIR_OK)
        wr_cuda_device_close(device);
    return status;
}

void wr_cuda_device_close(int device)
{
    CUcontext closed = atomic_exchange(&wr_cuda_contexts[device].handle, NULL);
    CUcontext current = NULL;
    int active = 1;

    if (!wr_cuda_contexts[device].retained)
        return;
    (void)wr_cuda.cuDevicePrimaryCtxRelease(wr_cuda_device(device));
    /* If that was the last reference, do not leave a dead context current. */
    wr_error_mute();
    if (wr_cuda.cuCtxGetCurrent(&current) == CUDA_SUCCESS && current == closed &&
        primary_is_active(device, &active) == WEIR_OK && !active)
        (void)wr_cuda.cuCtxSetCurrent(NULL);
    wr_error_unmute();
}

weir_status wr_cuda_current_get(int *device)
{
    CUdevice handle = 0;
    CUresult result = wr_cuda.cuCtxGetDevice(&handle);

    *device = 0;
    if (result == CUDA_ERROR_INVALID_CONTEXT || result == CUDA_ERROR_CONTEXT_IS_DESTROYED)
        return WEIR_OK;
    WR_TRY(wr_cuda_status(result, "cuCtxGetDevice"));
    *device = wr_cuda_device_index(handle);
    return WEIR_OK;
}

weir_status wr_cuda_current_set(int device)
{
    WR_TRY(wr_note_fault(device, check_not_reset(device)));
    return WR_CUDA(cuCtxSetCurrent, wr_cuda_context(device));
}

static weir_status enable_peer(int peer)
{
    CUresult result = wr_cuda.cuCtxEnablePeerAccess(wr_cuda_context(peer), 0);

    return result == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED
               ? WEIR_OK
               : wr_cuda_status(result, "cuCtxEnablePeerAccess");
}

weir_status wr_cuda_peer_enable(int device, int peer)
{
    return WR_CUDA_ON(device, enable_peer(peer));
}
