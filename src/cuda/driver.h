/* The CUDA driver's entry points, and the one way to call them. */
#ifndef WR_CUDA_DRIVER_H
#define WR_CUDA_DRIVER_H

#include "common/backend.h"
#include "common/base/error.h"
#include "common/base/loader.h"
#include "common/base/thread.h"

#include <cuda.h>
#include <stdatomic.h>

/* Newer headers bind these two names to symbols that a CUDA 12.0 driver lacks. */
#undef cuEventElapsedTime
#undef cuMemPrefetchAsync
typedef CUresult wr_cuda_elapsed_call(float *milliseconds, CUevent start, CUevent stop);
typedef CUresult wr_cuda_prefetch_call(CUdeviceptr ptr, size_t size, CUdevice to, CUstream stream);

/* clang-format off */
#define WR_CUDA_SYMBOLS(X)                                                                         \
    X(cuInit) X(cuDriverGetVersion) X(cuGetErrorName) X(cuGetErrorString)                          \
    X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetAttribute) X(cuDeviceGetName)                  \
    X(cuDeviceGetPCIBusId) X(cuDeviceGetUuid) X(cuDeviceCanAccessPeer)                             \
    X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease) X(cuDevicePrimaryCtxGetState)         \
    X(cuCtxGetCurrent) X(cuCtxSetCurrent) X(cuCtxPushCurrent) X(cuCtxPopCurrent) X(cuCtxGetId)     \
    X(cuCtxGetDevice) X(cuCtxSynchronize) X(cuCtxGetLimit) X(cuCtxSetLimit)                        \
    X(cuCtxGetStreamPriorityRange) X(cuCtxEnablePeerAccess)                                        \
    X(cuStreamCreateWithPriority) X(cuStreamDestroy) X(cuStreamGetFlags) X(cuStreamGetCtx)         \
    X(cuStreamSynchronize) X(cuStreamQuery) X(cuStreamWaitEvent) X(cuLaunchHostFunc)               \
    X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventSynchronize) X(cuEventQuery)      \
    X(cuMemGetInfo) X(cuMemAlloc) X(cuMemAllocManaged) X(cuMemHostAlloc) X(cuMemFree)              \
    X(cuMemFreeHost) X(cuMemHostRegister) X(cuMemHostUnregister) X(cuMemHostGetDevicePointer)      \
    X(cuPointerGetAttributes) X(cuIpcGetMemHandle) X(cuIpcOpenMemHandle) X(cuIpcCloseMemHandle)    \
    X(cuMemcpyAsync) X(cuMemcpy2DAsync) X(cuMemcpy3DAsync)                                         \
    X(cuMemsetD8Async) X(cuMemsetD32Async) X(cuMemsetD2D8Async)                                    \
    X(cuModuleLoadDataEx) X(cuModuleUnload) X(cuModuleGetFunction) X(cuModuleGetGlobal)            \
    X(cuLinkCreate) X(cuLinkAddData) X(cuLinkComplete) X(cuLinkDestroy)                            \
    X(cuFuncGetAttribute) X(cuFuncSetAttribute) X(cuOccupancyMaxActiveBlocksPerMultiprocessor)     \
    X(cuLaunchKernel) X(cuLaunchKernelEx) X(cuLaunchCooperativeKernel)                             \
    X(cuStreamIsCapturing) X(cuStreamBeginCapture) X(cuStreamEndCapture)                           \
    X(cuThreadExchangeStreamCaptureMode) X(cuGraphCreate) X(cuGraphDestroy)                        \
    X(cuGraphAddKernelNode) X(cuGraphAddMemcpyNode) X(cuGraphAddHostNode)                          \
    X(cuGraphAddChildGraphNode) X(cuGraphInstantiateWithFlags) X(cuGraphLaunch)                    \
    X(cuGraphExecKernelNodeSetParams) X(cuGraphExecMemcpyNodeSetParams)                            \
    X(cuGraphExecChildGraphNodeSetParams) X(cuGraphExecDestroy)
/* clang-format on */

typedef struct wr_cuda_driver {
    WR_CUDA_SYMBOLS(WR_SYMBOL_FIELD)
    wr_cuda_elapsed_call *cuEventElapsedTime;
    wr_cuda_prefetch_call *cuMemPrefetchAsync;
    CUresult (*cuStreamGetCaptureInfo_v2)(CUstream, CUstreamCaptureStatus *, cuuint64_t *,
                                          CUgraph *, const CUgraphNode **, size_t *);
    CUresult (*cuCtxRecordEvent)(CUcontext, CUevent);                       /* NULL before 12.5 */
    CUresult (*cuFuncGetParamInfo)(CUfunction, size_t, size_t *, size_t *); /* NULL before 12.4 */
} wr_cuda_driver;

extern wr_cuda_driver wr_cuda;

#define WR_CUDA_NO_GPU "the NVIDIA driver sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES"

weir_status wr_cuda_load(void);
void wr_cuda_describe(char *text, size_t size);

/* Describes a failure of the driver's `function`, and returns the status that it maps to. */
WR_COLD weir_status wr_cuda_fail(CUresult result, const char *function);

static inline weir_status wr_cuda_status(CUresult result, const char *function)
{
    return WR_LIKELY(result == CUDA_SUCCESS) ? WEIR_OK : wr_cuda_fail(result, function);
}

typedef struct wr_cuda_own_context {
    _Alignas(WR_CACHE_LINE) _Atomic(CUcontext) handle;
    _Atomic(uint64_t) alive_at; /* the clock's tick when it was last seen not to have been reset */
    unsigned long long id;      /* changes when the device is reset, though the handle does not */
    int top_priority;
    bool retained; /* false for a context of the caller's own */
} wr_cuda_own_context;

extern wr_cuda_own_context wr_cuda_contexts[WR_MAX_DEVICES];

weir_status wr_cuda_check_alive_slowly(int device);

/* Fails if other code has reset the device. Asking the driver costs a fifth of an event record, but
 * a reset takes many ticks of the clock, so asking once in each tick misses none. */
WR_INLINE weir_status wr_cuda_check_alive(int device)
{
    if (WR_LIKELY(wr_clock_tick() ==
                  atomic_load_explicit(&wr_cuda_contexts[device].alive_at, memory_order_relaxed)))
        return WEIR_OK;
    return wr_cuda_check_alive_slowly(device);
}

weir_status wr_cuda_switch(int device, bool *switched);

/* Makes the device's context current. `*switched` tells wr_cuda_leave whether to undo that. */
WR_INLINE weir_status wr_cuda_enter(int device, bool *switched)
{
    CUcontext current = NULL;

    WR_TRY(wr_cuda_check_alive(device));
    (void)wr_cuda.cuCtxGetCurrent(&current);
    if (WR_LIKELY(current ==
                  atomic_load_explicit(&wr_cuda_contexts[device].handle, memory_order_relaxed)))
        return WEIR_OK;
    return wr_cuda_switch(device, switched);
}

void wr_cuda_restore(void);

static inline void wr_cuda_leave(bool switched)
{
    if (WR_UNLIKELY(switched))
        wr_cuda_restore();
}

WR_COLD void wr_cuda_find_out_if_lost(int device);

/* Passes on the status of a call on `device`. */
static inline weir_status wr_cuda_note_fault(int device, weir_status status)
{
    if (WR_UNLIKELY(status == WEIR_ERR_DEVICE_FAULT))
        wr_cuda_find_out_if_lost(device);
    return status;
}

/* A driver call that needs no context, or that is made between enter and leave. */
#define WR_CUDA(function, ...) wr_cuda_status(wr_cuda.function(__VA_ARGS__), #function)

/* A status-valued expression in which no wait, query or allocation spoils a capture that some
 * thread has begun in another stream. */
#define WR_CUDA_RELAXED(work)                                                                      \
    __extension__({                                                                                \
        CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;                                 \
        (void)wr_cuda.cuThreadExchangeStreamCaptureMode(&mode);                                    \
        weir_status relaxed = (work);                                                              \
        (void)wr_cuda.cuThreadExchangeStreamCaptureMode(&mode);                                    \
        relaxed;                                                                                   \
    })

/* The same, with the device's context current. */
#define WR_CUDA_ON(device, work) WR_CUDA_BRIEFLY_ON(device, WR_CUDA_RELAXED(work))

/* Only the context, for the frequent calls that do nothing but enqueue. */
#define WR_CUDA_BRIEFLY_ON(device, work)                                                           \
    __extension__({                                                                                \
        bool switched = false;                                                                     \
        weir_status outcome = wr_cuda_enter((device), &switched);                                  \
        if (WR_LIKELY(outcome == WEIR_OK)) {                                                       \
            outcome = (work);                                                                      \
            wr_cuda_leave(switched);                                                               \
        }                                                                                          \
        wr_cuda_note_fault((device), outcome);                                                     \
    })

extern const struct wr_kernel_ops wr_cuda_kernels;
extern const struct wr_graph_ops wr_cuda_graphs;

#endif
