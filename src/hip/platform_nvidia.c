/* HIP's NVIDIA platform: inline functions over the CUDA runtime and driver, which are linked. */
#include "common/base/error.h"
#include "hip/platform.h"
#include "toolchain/nvidia/nvidia.h"

#include <stdio.h>

#define INLINE_FUNCTION(name) .name = (name),

/* Older HIP headers lack these two, or name calls that CUDA has dropped. */
static hipError_t capture_info(hipStream_t stream, hipStreamCaptureStatus *state,
                               unsigned long long *id, hipGraph_t *graph,
                               const hipGraphNode_t **ends, size_t *count)
{
#if CUDART_VERSION >= 13000
    cudaError_t error = cudaStreamGetCaptureInfo(stream, state, id, graph, ends, NULL, count);
#else
    cudaError_t error = cudaStreamGetCaptureInfo(stream, state, id, graph, ends, count);
#endif
    return error == cudaErrorStreamCaptureImplicit ? hipErrorStreamCaptureImplicit
                                                   : hipCUDAErrorTohipError(error);
}

static hipError_t exchange_capture_mode(hipStreamCaptureMode *mode)
{
    return hipCUResultTohipError(cuThreadExchangeStreamCaptureMode((CUstreamCaptureMode *)mode));
}

static uint64_t find_lost(weir_status status);

wr_hip_runtime wr_hip = {.find_lost = find_lost,
                         .capture_info = capture_info,
                         .exchange_capture_mode = exchange_capture_mode,
                         .set_limit = hipDeviceSetLimit,
                         WR_HIP_SYMBOLS(INLINE_FUNCTION)};

const char wr_hip_no_gpu_advice[] = "check nvidia-smi and CUDA_VISIBLE_DEVICES";

static CUcontext contexts[WR_MAX_DEVICES];

weir_status wr_hip_load(void)
{
    /* HIP has no code for this, and would call it an unknown error. */
    if (cuInit(0) == CUDA_ERROR_STUB_LIBRARY)
        return wr_fail_native(
            WEIR_ERR_NO_DEVICE, CUDA_ERROR_STUB_LIBRARY,
            "libcuda is the toolkit's stub, not a driver; install the NVIDIA driver");
    return WEIR_OK;
}

void wr_hip_describe(char *text, size_t size)
{
    (void)snprintf(text, size, "HIP %d.%d on the CUDA %d.%d runtime", HIP_VERSION_MAJOR,
                   HIP_VERSION_MINOR, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
}

static weir_status driver_status(CUresult result, const char *function)
{
    return wr_hip_status(hipCUResultTohipError(result), function);
}

weir_status wr_hip_device_open(int device)
{
    return driver_status(cuDevicePrimaryCtxRetain(&contexts[device], device),
                         "cuDevicePrimaryCtxRetain");
}

void wr_hip_device_close(int device)
{
    (void)cuDevicePrimaryCtxRelease(device);
}

/* Not hipSetDevice: the module calls need a context even on a new thread, and setting the device
 * back would create one on device 0. */
WR_HOT weir_status wr_hip_switch(int device, int *previous)
{
    CUcontext current = NULL;

    WR_TRY(driver_status(cuCtxGetCurrent(&current), "cuCtxGetCurrent"));
    if (current == contexts[device])
        return WEIR_OK;
    WR_TRY(driver_status(cuCtxPushCurrent(contexts[device]), "cuCtxPushCurrent"));
    *previous = device;
    return WEIR_OK;
}

void wr_hip_switch_back(int previous)
{
    CUcontext popped = NULL;

    (void)previous;
    (void)cuCtxPopCurrent(&popped);
}

/* HIP has no code for several of CUDA's faults, and a call that names another device's event or
 * memory may report that device's. A lost context repeats its own in every call. */
static uint64_t find_lost(weir_status status)
{
    CUcontext current = NULL;
    int device = 0;

    if ((status != WEIR_ERR_DEVICE_FAULT && status != WEIR_ERR_BACKEND) ||
        cuCtxGetCurrent(&current) != CUDA_SUCCESS || current == NULL)
        return 0;
    while (contexts[device] != current)
        if (++device == WR_MAX_DEVICES)
            return 0;

    CUresult result = cuStreamQuery(NULL);
    bool works = result == CUDA_SUCCESS || result == CUDA_ERROR_NOT_READY ||
                 result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    return works ? 0 : (uint64_t)1 << device;
}

WR_HOT weir_status wr_hip_await_stream(int device, hipStream_t stream)
{
    (void)device;
    return WR_HIP(hipStreamSynchronize, stream);
}

weir_status wr_hip_prefetch_to(int target, const void *ptr, size_t size, int device,
                               hipStream_t stream)
{
    (void)device;
    return WR_HIP(hipMemPrefetchAsync, ptr, size, target, stream);
}

/* The runtime's nodes take no function of a module. */
weir_status wr_hip_add_kernel(hipGraph_t graph, const wr_launch *launch,
                              const hipGraphNode_t *after, size_t count, hipGraphNode_t *node)
{
    CUDA_KERNEL_NODE_PARAMS kernel = wr_cuda_kernel_node(launch);

    return driver_status(cuGraphAddKernelNode(node, graph, after, count, &kernel),
                         "cuGraphAddKernelNode");
}

weir_status wr_hip_set_kernel(hipGraphExec_t executable, hipGraphNode_t node,
                              const wr_launch *launch)
{
    CUDA_KERNEL_NODE_PARAMS kernel = wr_cuda_kernel_node(launch);

    return driver_status(cuGraphExecKernelNodeSetParams(executable, node, &kernel),
                         "cuGraphExecKernelNodeSetParams");
}

weir_status wr_hip_instantiate(hipGraph_t graph, hipGraphExec_t *executable)
{
    return driver_status(cuGraphInstantiateWithFlags(executable, graph, 0),
                         "cuGraphInstantiateWithFlags");
}

void wr_hip_name_arch(const hipDeviceProp_t *properties, char text[WR_TEXT_BYTES])
{
    (void)snprintf(text, WR_TEXT_BYTES, "sm_%d%d", properties->major, properties->minor);
}

weir_status wr_hip_platform_attr(int device, weir_device_attr attr, int *value)
{
    CUdevice_attribute attribute = attr == WEIR_DEVICE_MAX_SHARED_BYTES
                                       ? CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
                                       : CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT;

    return driver_status(cuDeviceGetAttribute(value, attribute, device), "cuDeviceGetAttribute");
}

/* The driver's own query needs no context, and succeeds for an unknown address. */
weir_status wr_hip_ask_pointer(const void *ptr, wr_vendor_pointer *info)
{
    CUpointer_attribute asked[] = {
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
        CU_POINTER_ATTRIBUTE_IS_MANAGED,     CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
        CU_POINTER_ATTRIBUTE_RANGE_SIZE,     CU_POINTER_ATTRIBUTE_RANGE_START_ADDR};
    unsigned managed = 0;
    unsigned type = 0;
    void *answers[] = {&info->device, &info->device_ptr, &managed, &type, &info->size, &info->base};

    WR_TRY(driver_status(cuPointerGetAttributes(WR_COUNT(asked), asked, answers, (CUdeviceptr)ptr),
                         "cuPointerGetAttributes"));
    if (managed)
        info->kind = WEIR_MEMORY_MANAGED;
    else if (type != 0)
        info->kind = type == CU_MEMORYTYPE_HOST ? WEIR_MEMORY_PINNED : WEIR_MEMORY_DEVICE;
    return WEIR_OK;
}
