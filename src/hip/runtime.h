/* The HIP runtime's entry points, and the one way to call them. On AMD they come from libamdhip64;
 * on HIP's NVIDIA platform they are the headers' inline functions. */
#ifndef WR_HIP_RUNTIME_H
#define WR_HIP_RUNTIME_H

#include "common/backend.h"
#include "common/base/error.h"
#include "common/base/loader.h"

#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>

/* clang-format off */
#define WR_HIP_SYMBOLS(X)                                                                          \
    X(hipRuntimeGetVersion) X(hipGetErrorName) X(hipGetErrorString) X(hipGetLastError)             \
    X(hipPeekAtLastError) X(hipGetDeviceCount) X(hipGetDevice) X(hipSetDevice)                     \
    X(hipGetDeviceProperties) X(hipDeviceGetAttribute) X(hipDeviceGetPCIBusId) X(hipDeviceGetUuid) \
    X(hipDeviceCanAccessPeer) X(hipDeviceEnablePeerAccess) X(hipDeviceSynchronize)                 \
    X(hipDeviceGetLimit) X(hipDeviceGetStreamPriorityRange)                                        \
    X(hipStreamCreateWithPriority) X(hipStreamDestroy) X(hipStreamGetFlags)                        \
    X(hipStreamSynchronize) X(hipStreamQuery) X(hipStreamWaitEvent) X(hipStreamAddCallback)        \
    X(hipEventCreateWithFlags) X(hipEventDestroy) X(hipEventRecord) X(hipEventQuery)               \
    X(hipEventSynchronize) X(hipEventElapsedTime)                                                  \
    X(hipMemGetInfo) X(hipMalloc) X(hipMallocManaged) X(hipHostMalloc) X(hipFree) X(hipHostFree)   \
    X(hipHostRegister) X(hipHostUnregister) X(hipHostGetDevicePointer) X(hipMemPrefetchAsync)      \
    X(hipIpcGetMemHandle) X(hipIpcOpenMemHandle) X(hipIpcCloseMemHandle)                           \
    X(hipMemcpyAsync) X(hipMemcpy2DAsync) X(hipMemsetAsync) X(hipMemset2DAsync)                    \
    X(hipModuleLoadData) X(hipModuleUnload) X(hipModuleGetFunction) X(hipModuleGetGlobal)          \
    X(hipFuncGetAttribute) X(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor)                   \
    X(hipModuleLaunchKernel) X(hipDrvPointerGetAttributes) X(hipMemGetAddressRange)                \
    X(hipStreamBeginCapture) X(hipStreamEndCapture) X(hipGraphCreate) X(hipGraphDestroy)           \
    X(hipGraphAddHostNode) X(hipGraphAddChildGraphNode) X(hipGraphLaunch) X(hipGraphExecDestroy)   \
    WR_HIP_PLATFORM_SYMBOLS(X)
/* clang-format on */

#ifdef WEIR_HIP_NVIDIA
#include "hip/nvidia_graphs.h"
#define WR_HIP_PLATFORM_SYMBOLS(X)
typedef hipLimit_t wr_hip_limit;
#else
#define WR_HIP_PLATFORM_SYMBOLS(X) X(hipGraphAddKernelNode) X(hipGraphExecKernelNodeSetParams)
typedef enum hipLimit_t wr_hip_limit;
#endif

typedef struct wr_hip_runtime {
    WR_HIP_SYMBOLS(WR_SYMBOL_FIELD)
    /* After a call whose code maps to `status`: a bit for each device that proves to be lost. */
    uint64_t (*find_lost)(weir_status status);
    hipError_t (*capture_info)(hipStream_t stream, hipStreamCaptureStatus *state,
                               unsigned long long *id, hipGraph_t *graph,
                               const hipGraphNode_t **ends, size_t *count);
    hipError_t (*exchange_capture_mode)(hipStreamCaptureMode *mode);
    hipError_t (*instantiate)(hipGraphExec_t *executable, hipGraph_t graph, hipGraphNode_t *failed,
                              char *log, size_t log_size); /* AMD's */
    /* NULL where the runtime is too old. */
    hipError_t (*set_limit)(wr_hip_limit limit, size_t value);
    hipError_t (*stream_get_device)(hipStream_t stream, int *device);
    hipError_t (*launch_cooperative)(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                     unsigned grid_z, unsigned block_x, unsigned block_y,
                                     unsigned block_z, unsigned shared_bytes, hipStream_t stream,
                                     void **args);
} wr_hip_runtime;

extern wr_hip_runtime wr_hip;

weir_status wr_hip_load(void);
void wr_hip_describe(char *text, size_t size);

/* Makes `device` current. Unless it was, sets `*previous` to what wr_hip_switch_back takes. */
weir_status wr_hip_switch(int device, int *previous);
void wr_hip_switch_back(int previous);

/* Describes a failure of the runtime's `function`, notes the devices that are lost, and returns
 * the status that it maps to. */
WR_COLD weir_status wr_hip_fail(hipError_t error, const char *function);

static inline weir_status wr_hip_status(hipError_t error, const char *function)
{
    return WR_LIKELY(error == hipSuccess) ? WEIR_OK : wr_hip_fail(error, function);
}

/* A runtime call; every one is made in WR_HIP_ON or WR_HIP_BRIEFLY_ON. */
#define WR_HIP(function, ...) wr_hip_status(wr_hip.function(__VA_ARGS__), #function)

/* What those two share. They differ in how they keep weir's errors out of the last-error slot. */
#define WR_HIP_SWITCHED(device, work)                                                              \
    __extension__({                                                                                \
        int previous = WEIR_HOST;                                                                  \
        weir_status outcome =                                                                      \
            (device) != WEIR_HOST ? wr_hip_switch((device), &previous) : WEIR_OK;                  \
        if (WR_LIKELY(outcome == WEIR_OK))                                                         \
            outcome = (work);                                                                      \
        if (WR_UNLIKELY(previous != WEIR_HOST))                                                    \
            wr_hip_switch_back(previous);                                                          \
        outcome;                                                                                   \
    })

/* The slot is the program's. An error of its own stays there unless the runtime has overwritten it;
 * one of weir's is read, which clears it. */
static inline weir_status wr_hip_clear_new_error(hipError_t unread, weir_status outcome)
{
    if (wr_hip.hipPeekAtLastError() != unread)
        (void)wr_hip.hipGetLastError();
    return outcome;
}

static inline void wr_hip_exchange_capture_mode(hipStreamCaptureMode *mode)
{
    if (WR_UNLIKELY(wr_hip.exchange_capture_mode(mode) != hipSuccess))
        (void)wr_hip.hipGetLastError();
}

/* A status-valued expression in which no wait, query or allocation spoils a capture that some
 * thread has begun in another stream. */
#define WR_HIP_RELAXED(work)                                                                       \
    __extension__({                                                                                \
        hipStreamCaptureMode mode = hipStreamCaptureModeRelaxed;                                   \
        wr_hip_exchange_capture_mode(&mode);                                                       \
        weir_status relaxed = (work);                                                              \
        wr_hip_exchange_capture_mode(&mode);                                                       \
        relaxed;                                                                                   \
    })

/* The same, with `device` current; WEIR_HOST leaves the current one. */
#define WR_HIP_ON(device, work)                                                                    \
    __extension__({                                                                                \
        hipError_t unread = wr_hip.hipPeekAtLastError();                                           \
        wr_hip_clear_new_error(unread, WR_HIP_SWITCHED(device, WR_HIP_RELAXED(work)));             \
    })

static inline weir_status wr_hip_clear_failure(weir_status outcome)
{
    if (WR_UNLIKELY(outcome != WEIR_OK))
        (void)wr_hip.hipGetLastError();
    return outcome;
}

/* For the frequent calls: not relaxed, and without the two looks at the slot, which cost a third of
 * an event record. It is only for work that leaves nothing there when it gives WEIR_OK. */
#define WR_HIP_BRIEFLY_ON(device, work) wr_hip_clear_failure(WR_HIP_SWITCHED(device, work))

extern const struct wr_kernel_ops wr_hip_kernels;
extern const struct wr_graph_ops wr_hip_graphs;

#endif
