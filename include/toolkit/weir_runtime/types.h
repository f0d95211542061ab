/* The types and constants of the CUDA and HIP runtimes. Each type is CUDA's, and HIP's name is an
 * alias, so an enumeration holds the constants of both. Valid as C99 and as C++. */
#ifndef WEIR_RUNTIME_TYPES_H
#define WEIR_RUNTIME_TYPES_H

#include "errors.h"

#include <stddef.h>
#include <weir/types.h>

#define WEIR_RUNTIME_VERSION 12080

struct cudaDeviceProp {
    char name[256], gcnArchName[256];
    struct {
        char bytes[16];
    } uuid;
    size_t totalGlobalMem, totalConstMem, sharedMemPerBlock, sharedMemPerBlockOptin,
        sharedMemPerMultiprocessor, maxSharedMemoryPerMultiProcessor, reservedSharedMemPerBlock,
        memPitch, textureAlignment;
    int major, minor, warpSize, multiProcessorCount, regsPerBlock, regsPerMultiprocessor;
    int maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor;
    int maxThreadsDim[3], maxGridSize[3];
    int clockRate, memoryClockRate, memoryBusWidth, l2CacheSize, persistingL2CacheMaxSize;
    int deviceOverlap, asyncEngineCount, concurrentKernels, kernelExecTimeoutEnabled, computeMode;
    int integrated, canMapHostMemory, unifiedAddressing, managedMemory, concurrentManagedAccess;
    int pageableMemoryAccess, hostRegisterSupported, hostNativeAtomicSupported;
    int canUseHostPointerForRegisteredMem, memoryPoolsSupported, streamPrioritiesSupported;
    int cooperativeLaunch, computePreemptionSupported, ECCEnabled, tccDriver, isMultiGpuBoard;
    int pciDomainID, pciBusID, pciDeviceID;
    /* All 0, for programs that print them. */
    size_t texturePitchAlignment, surfaceAlignment;
    int maxTexture1D, maxTexture1DLinear, maxTexture2D[2], maxTexture3D[3];
    int globalL1CacheSupported, localL1CacheSupported, cooperativeMultiDeviceLaunch;
    int directManagedMemAccessFromHost, pageableMemoryAccessUsesHostPageTables;
    int multiGpuBoardGroupID;
};

/* CUDA's name, HIP's name, CUDA's number, and the property. */
#define WEIR_RUNTIME_ATTRIBUTES(X)                                                                 \
    X(MaxThreadsPerBlock, MaxThreadsPerBlock, 1, maxThreadsPerBlock)                               \
    X(MaxBlockDimX, MaxBlockDimX, 2, maxThreadsDim[0])                                             \
    X(MaxBlockDimY, MaxBlockDimY, 3, maxThreadsDim[1])                                             \
    X(MaxBlockDimZ, MaxBlockDimZ, 4, maxThreadsDim[2])                                             \
    X(MaxGridDimX, MaxGridDimX, 5, maxGridSize[0])                                                 \
    X(MaxGridDimY, MaxGridDimY, 6, maxGridSize[1])                                                 \
    X(MaxGridDimZ, MaxGridDimZ, 7, maxGridSize[2])                                                 \
    X(MaxSharedMemoryPerBlock, MaxSharedMemoryPerBlock, 8, sharedMemPerBlock)                      \
    X(TotalConstantMemory, TotalConstantMemory, 9, totalConstMem)                                  \
    X(WarpSize, WarpSize, 10, warpSize)                                                            \
    X(MaxPitch, MaxPitch, 11, memPitch)                                                            \
    X(MaxRegistersPerBlock, MaxRegistersPerBlock, 12, regsPerBlock)                                \
    X(ClockRate, ClockRate, 13, clockRate)                                                         \
    X(GpuOverlap, DeviceOverlap, 15, deviceOverlap)                                                \
    X(MultiProcessorCount, MultiprocessorCount, 16, multiProcessorCount)                           \
    X(KernelExecTimeout, KernelExecTimeout, 17, kernelExecTimeoutEnabled)                          \
    X(Integrated, Integrated, 18, integrated)                                                      \
    X(CanMapHostMemory, CanMapHostMemory, 19, canMapHostMemory)                                    \
    X(ComputeMode, ComputeMode, 20, computeMode)                                                   \
    X(ConcurrentKernels, ConcurrentKernels, 31, concurrentKernels)                                 \
    X(EccEnabled, EccEnabled, 32, ECCEnabled)                                                      \
    X(PciBusId, PciBusId, 33, pciBusID)                                                            \
    X(PciDeviceId, PciDeviceId, 34, pciDeviceID)                                                   \
    X(MemoryClockRate, MemoryClockRate, 36, memoryClockRate)                                       \
    X(GlobalMemoryBusWidth, MemoryBusWidth, 37, memoryBusWidth)                                    \
    X(L2CacheSize, L2CacheSize, 38, l2CacheSize)                                                   \
    X(MaxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor, 39, maxThreadsPerMultiProcessor)   \
    X(AsyncEngineCount, AsyncEngineCount, 40, asyncEngineCount)                                    \
    X(UnifiedAddressing, UnifiedAddressing, 41, unifiedAddressing)                                 \
    X(PciDomainId, PciDomainID, 50, pciDomainID)                                                   \
    X(ComputeCapabilityMajor, ComputeCapabilityMajor, 75, major)                                   \
    X(ComputeCapabilityMinor, ComputeCapabilityMinor, 76, minor)                                   \
    X(StreamPrioritiesSupported, StreamPrioritiesSupported, 78, streamPrioritiesSupported)         \
    X(MaxSharedMemoryPerMultiprocessor, MaxSharedMemoryPerMultiprocessor, 81,                      \
      sharedMemPerMultiprocessor)                                                                  \
    X(MaxRegistersPerMultiprocessor, MaxRegistersPerMultiprocessor, 82, regsPerMultiprocessor)     \
    X(ManagedMemory, ManagedMemory, 83, managedMemory)                                             \
    X(HostNativeAtomicSupported, HostNativeAtomicSupported, 86, hostNativeAtomicSupported)         \
    X(PageableMemoryAccess, PageableMemoryAccess, 88, pageableMemoryAccess)                        \
    X(ConcurrentManagedAccess, ConcurrentManagedAccess, 89, concurrentManagedAccess)               \
    X(CooperativeLaunch, CooperativeLaunch, 95, cooperativeLaunch)                                 \
    X(MaxSharedMemoryPerBlockOptin, SharedMemPerBlockOptin, 97, sharedMemPerBlockOptin)            \
    X(HostRegisterSupported, HostRegisterSupported, 99, hostRegisterSupported)                     \
    X(MaxBlocksPerMultiprocessor, MaxBlocksPerMultiProcessor, 106, maxBlocksPerMultiProcessor)     \
    X(MemoryPoolsSupported, MemoryPoolsSupported, 115, memoryPoolsSupported)

#define WEIR_ATTRIBUTE_ROW(cuda, hip, number, property)                                            \
    cudaDevAttr##cuda = (number), hipDeviceAttribute##hip = (number),
enum cudaDeviceAttr { WEIR_RUNTIME_ATTRIBUTES(WEIR_ATTRIBUTE_ROW) };

enum cudaComputeMode {
    WEIR_BOTH(ComputeModeDefault, 0),
    WEIR_BOTH(ComputeModeExclusive, 1),
    WEIR_BOTH(ComputeModeProhibited, 2),
    WEIR_BOTH(ComputeModeExclusiveProcess, 3)
};

enum cudaLimit {
    WEIR_BOTH(LimitStackSize, 0),
    WEIR_BOTH(LimitPrintfFifoSize, 1),
    WEIR_BOTH(LimitMallocHeapSize, 2)
};

enum cudaMemcpyKind {
    WEIR_BOTH(MemcpyHostToHost, 0),
    WEIR_BOTH(MemcpyHostToDevice, 1),
    WEIR_BOTH(MemcpyDeviceToHost, 2),
    WEIR_BOTH(MemcpyDeviceToDevice, 3),
    WEIR_BOTH(MemcpyDefault, 4)
};

enum cudaMemoryType {
    WEIR_BOTH(MemoryTypeUnregistered, 0),
    WEIR_BOTH(MemoryTypeHost, 1),
    WEIR_BOTH(MemoryTypeDevice, 2),
    WEIR_BOTH(MemoryTypeManaged, 3)
};

enum cudaMemoryAdvise {
    WEIR_BOTH(MemAdviseSetReadMostly, 1),
    WEIR_BOTH(MemAdviseUnsetReadMostly, 2),
    WEIR_BOTH(MemAdviseSetPreferredLocation, 3),
    WEIR_BOTH(MemAdviseUnsetPreferredLocation, 4),
    WEIR_BOTH(MemAdviseSetAccessedBy, 5),
    WEIR_BOTH(MemAdviseUnsetAccessedBy, 6)
};

enum cudaMemLocationType {
    WEIR_BOTH(MemLocationTypeInvalid, 0),
    WEIR_BOTH(MemLocationTypeDevice, 1),
    WEIR_BOTH(MemLocationTypeHost, 2)
};

enum cudaMemPoolAttr {
    WEIR_BOTH(MemPoolAttrReleaseThreshold, 4),
    WEIR_BOTH(MemPoolAttrReservedMemCurrent, 5),
    WEIR_BOTH(MemPoolAttrReservedMemHigh, 6),
    WEIR_BOTH(MemPoolAttrUsedMemCurrent, 7)
};

enum cudaFuncCache {
    WEIR_BOTH(FuncCachePreferNone, 0),
    WEIR_BOTH(FuncCachePreferShared, 1),
    WEIR_BOTH(FuncCachePreferL1, 2),
    WEIR_BOTH(FuncCachePreferEqual, 3)
};

enum cudaSharedMemConfig {
    WEIR_BOTH(SharedMemBankSizeDefault, 0),
    WEIR_BOTH(SharedMemBankSizeFourByte, 1),
    WEIR_BOTH(SharedMemBankSizeEightByte, 2)
};

enum cudaFuncAttribute {
    WEIR_BOTH(FuncAttributeMaxDynamicSharedMemorySize, 8),
    WEIR_BOTH(FuncAttributePreferredSharedMemoryCarveout, 9)
};

enum cudaStreamCaptureMode {
    WEIR_BOTH(StreamCaptureModeGlobal, 0),
    WEIR_BOTH(StreamCaptureModeThreadLocal, 1),
    WEIR_BOTH(StreamCaptureModeRelaxed, 2)
};

enum cudaStreamCaptureStatus {
    WEIR_BOTH(StreamCaptureStatusNone, 0),
    WEIR_BOTH(StreamCaptureStatusActive, 1),
    WEIR_BOTH(StreamCaptureStatusInvalidated, 2)
};

enum cudaGraphExecUpdateResult {
    WEIR_BOTH(GraphExecUpdateSuccess, 0),
    WEIR_BOTH(GraphExecUpdateError, 1)
};

/* Flags and special numbers, which the vendors define as macros. */
enum {
    WEIR_BOTH(StreamDefault, 0),
    WEIR_BOTH(StreamNonBlocking, 1),
    WEIR_BOTH(EventDefault, 0),
    WEIR_BOTH(EventBlockingSync, 1),
    WEIR_BOTH(EventDisableTiming, 2),
    WEIR_BOTH(HostAllocDefault, 0),
    WEIR_BOTH(HostAllocPortable, 1),
    WEIR_BOTH(HostAllocMapped, 2),
    WEIR_BOTH(HostAllocWriteCombined, 4),
    hipHostMallocDefault = 0,
    hipHostMallocPortable = 1,
    hipHostMallocMapped = 2,
    hipHostMallocWriteCombined = 4,
    hipHostMallocCoherent = 8,
    hipHostMallocNonCoherent = 16,
    WEIR_BOTH(HostRegisterDefault, 0),
    WEIR_BOTH(HostRegisterPortable, 1),
    WEIR_BOTH(HostRegisterMapped, 2),
    WEIR_BOTH(HostRegisterReadOnly, 8),
    WEIR_BOTH(MemAttachGlobal, 1),
    WEIR_BOTH(MemAttachHost, 2),
    WEIR_BOTH(MemAttachSingle, 4),
    WEIR_BOTH(DeviceScheduleAuto, 0),
    WEIR_BOTH(DeviceScheduleSpin, 1),
    WEIR_BOTH(DeviceScheduleYield, 2),
    WEIR_BOTH(DeviceScheduleBlockingSync, 4),
    WEIR_BOTH(DeviceBlockingSync, 4),
    WEIR_BOTH(DeviceMapHost, 8),
    WEIR_BOTH(DeviceLmemResizeToMax, 16),
    WEIR_BOTH(SharedmemCarveoutDefault, -1),
    WEIR_BOTH(SharedmemCarveoutMaxL1, 0),
    WEIR_BOTH(SharedmemCarveoutMaxShared, 100),
    WEIR_BOTH(CpuDeviceId, -1),
    WEIR_BOTH(InvalidDeviceId, -2)
};

typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;
typedef struct CUgraph_st *cudaGraph_t;
typedef struct CUgraphExec_st *cudaGraphExec_t;
typedef struct CUgraphNode_st *cudaGraphNode_t;
typedef struct CUmemPoolHandle_st *cudaMemPool_t;
typedef void (*cudaHostFn_t)(void *data);
typedef void (*cudaStreamCallback_t)(cudaStream_t stream, cudaError_t status, void *data);

#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)

struct cudaPointerAttributes {
    enum cudaMemoryType type;
    int device;
    void *devicePointer, *hostPointer;
};

struct cudaFuncAttributes {
    size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
    int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, cacheModeCA;
    int maxDynamicSharedSizeBytes, preferredShmemCarveout;
};

struct cudaMemLocation {
    enum cudaMemLocationType type;
    int id;
};

struct cudaPitchedPtr {
    void *ptr;
    size_t pitch, xsize, ysize;
};

struct cudaExtent {
    size_t width, height, depth;
};

struct cudaPos {
    size_t x, y, z;
};

struct cudaMemcpy3DParms {
    struct cudaArray *srcArray; /* must be NULL: arrays serve textures */
    struct cudaPos srcPos;
    struct cudaPitchedPtr srcPtr;
    struct cudaArray *dstArray;
    struct cudaPos dstPos;
    struct cudaPitchedPtr dstPtr;
    struct cudaExtent extent;
    enum cudaMemcpyKind kind;
};

typedef struct cudaGraphExecUpdateResultInfo {
    enum cudaGraphExecUpdateResult result;
    cudaGraphNode_t errorNode, errorFromNode;
} cudaGraphExecUpdateResultInfo;

#endif
