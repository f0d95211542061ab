/* The HIP runtime's entry points, and the one way to call them. On AMD they come from libamdhip64;
 * on HIP's NVIDIA platform they are the headers' inline functions. */
#ifndef WR_HIP_RUNTIME_H
#define WR_HIP_RUNTIME_H

#include "common/backend.h"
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
    X(hipEventElapsedTime)                                                                         \
    X(hipMemGetInfo) X(hipMalloc) X(hipMallocManaged) X(hipHostMalloc) X(hipFree) X(hipHostFree)   \
    X(hipHostRegister) X(hipHostUnregister) X(hipHostGetDevicePointer) X(hipMemPrefetchAsync)      \
    X(hipMemcpyAsync) X(hipMemcpy2DAsync) X(hipMemsetAsync) X(hipMemset2DAsync)                    \
    X(hipModuleLoadData) X(hipModuleUnload) X(hipModuleGetFunction) X(hipModuleGetGlobal)          \
    X(hipFuncGetAttribute) X(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor)                   \
    X(hipModuleLaunchKernel) X(hipDrvPointerGetAttributes) X(hipMemGetAddressRange)
/* clang-format on */

#ifdef WEIR_HIP_NVIDIA
typedef hipLimit_t wr_hip_limit;
#else
typedef enum hipLimit_t wr_hip_limit;
#endif

typedef struct wr_hip_runtime {
    WR_HIP_SYMBOLS(WR_SYMBOL_FIELD)
    /* NULL where the runtime is too old. */
    hipError_t (*set_limit)(wr_hip_limit limit, size_t value);
    hipError_t (*stream_get_device)(hipStream_t stream, int *device);
} wr_hip_runtime;

extern wr_hip_runtime wr_hip;

weir_status wr_hip_load(void);
void wr_hip_describe(char *text, size_t size);

/* Makes `device` current. Unless it was, sets `*previous` to what wr_hip_switch_back takes. */
weir_status wr_hip_switch(int device, int *previous);
void wr_hip_switch_back(int previous);

/* What a call must put back: the current device, and the last-error slot. */
typedef struct wr_hip_scope {
    int previous_device; /* WEIR_HOST if there is nothing to restore */
    hipError_t unread_error;
} wr_hip_scope;

/* Makes `device` current; WEIR_HOST leaves the current one. On failure there is nothing to leave.
 */
weir_status wr_hip_enter(int device, wr_hip_scope *scope);
void wr_hip_leave(const wr_hip_scope *scope);

/* Describes a failure of the runtime's `function`, and returns the status that it maps to. */
WR_COLD weir_status wr_hip_fail(hipError_t error, const char *function);

static inline weir_status wr_hip_status(hipError_t error, const char *function)
{
    return WR_LIKELY(error == hipSuccess) ? WEIR_OK : wr_hip_fail(error, function);
}

/* A runtime call; every one is made between enter and leave, or in WR_HIP_BRIEFLY_ON. */
#define WR_HIP(function, ...) wr_hip_status(wr_hip.function(__VA_ARGS__), #function)

/* A status-valued expression, evaluated between enter and leave. */
#define WR_HIP_ON(device, work)                                                                    \
    __extension__({                                                                                \
        wr_hip_scope scope;                                                                        \
        weir_status outcome = wr_hip_enter((device), &scope);                                      \
        if (WR_LIKELY(outcome == WEIR_OK)) {                                                       \
            outcome = (work);                                                                      \
            wr_hip_leave(&scope);                                                                  \
        }                                                                                          \
        outcome;                                                                                   \
    })

static inline weir_status wr_hip_leave_briefly(int previous_device, weir_status outcome)
{
    if (WR_UNLIKELY(previous_device != WEIR_HOST))
        wr_hip_switch_back(previous_device);
    if (WR_UNLIKELY(outcome != WEIR_OK))
        (void)wr_hip.hipGetLastError();
    return outcome;
}

/* The same for the frequent calls, without the two looks at the slot, which cost half an event
 * record. It is only for work that leaves nothing there when it gives WEIR_OK. */
#define WR_HIP_BRIEFLY_ON(device, work)                                                            \
    __extension__({                                                                                \
        int previous = WEIR_HOST;                                                                  \
        weir_status outcome = wr_hip_switch((device), &previous);                                  \
        if (WR_LIKELY(outcome == WEIR_OK))                                                         \
            outcome = (work);                                                                      \
        wr_hip_leave_briefly(previous, outcome);                                                   \
    })

extern const struct wr_kernel_ops wr_hip_kernels;

#endif
