/* The HIP runtime, as weir's runtime layer has it: see weir-nvcc(1). As on HIP's NVIDIA platform,
 * it comes with CUDA's, whose types it shares. */
#ifndef WEIR_HIP_RUNTIME_H
#define WEIR_HIP_RUNTIME_H

#pragma GCC system_header

#include "../cuda_runtime.h"

#if !defined(__HIP_PLATFORM_AMD__) && !defined(__HIP_PLATFORM_NVIDIA__)
#define __HIP_PLATFORM_NVIDIA__ 1
#endif
#define HIP_VERSION_MAJOR 6
#define HIP_VERSION_MINOR 0
#define HIP_VERSION_PATCH 0
#define HIP_VERSION 60000000

#define WEIR_NAME(name) hip##name
#define WEIR_MAKE(name) make_hip##name
#define WEIR_CUDA(...)
#define WEIR_HIP WEIR_DECLARE
#include "../weir_runtime/declare.h"

typedef cudaError_t hipError_t;
typedef cudaStream_t hipStream_t;
typedef cudaEvent_t hipEvent_t;
typedef cudaGraph_t hipGraph_t;
typedef cudaGraphExec_t hipGraphExec_t;
typedef cudaGraphNode_t hipGraphNode_t;
typedef cudaMemPool_t hipMemPool_t;
typedef cudaHostFn_t hipHostFn_t;
typedef cudaStreamCallback_t hipStreamCallback_t;
typedef void *hipDeviceptr_t;
typedef struct cudaDeviceProp hipDeviceProp_t;
typedef struct cudaPointerAttributes hipPointerAttribute_t;
typedef struct cudaFuncAttributes hipFuncAttributes;
typedef struct cudaMemLocation hipMemLocation;
typedef struct cudaPitchedPtr hipPitchedPtr;
typedef struct cudaExtent hipExtent;
typedef struct cudaPos hipPos;
typedef struct cudaMemcpy3DParms hipMemcpy3DParms;
typedef enum cudaDeviceAttr hipDeviceAttribute_t;
typedef enum cudaLimit hipLimit_t;
typedef enum cudaMemcpyKind hipMemcpyKind;
typedef enum cudaMemoryType hipMemoryType;
typedef enum cudaMemoryAdvise hipMemoryAdvise;
typedef enum cudaMemPoolAttr hipMemPoolAttr;
typedef enum cudaFuncCache hipFuncCache_t;
typedef enum cudaFuncAttribute hipFuncAttribute;
typedef enum cudaSharedMemConfig hipSharedMemConfig;
typedef enum cudaStreamCaptureMode hipStreamCaptureMode;
typedef enum cudaStreamCaptureStatus hipStreamCaptureStatus;
typedef enum cudaGraphExecUpdateResult hipGraphExecUpdateResult;

#define hipStreamPerThread cudaStreamPerThread
#define HIP_SYMBOL(variable) variable
#define HIP_KERNEL_NAME(...) __VA_ARGS__
// clang-format off
#define hipLaunchKernelGGL(kernel, ...) WEIR_HIP_LAUNCH((kernel), __VA_ARGS__)
#define WEIR_HIP_LAUNCH(kernel, grid, block, shared_bytes, stream, ...) \
    kernel<<<grid, block, shared_bytes, stream>>>(__VA_ARGS__)
// clang-format on

#ifdef __CUDACC__
#ifndef __HIPCC__
#define __HIPCC__ 1
#endif
#if defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
#define __HIP_DEVICE_COMPILE__ 1
#endif
#endif

#ifdef __cplusplus
extern "C++" {
template <class Type>
WEIR_FORWARD hipError_t hipHostMalloc(Type **ptr, size_t size, unsigned flags = 0)
{
    return hipHostMalloc((void **)ptr, size, flags);
}
}
#endif

#endif
