#include "vendor_parts.h"

#include <cuda.h>
#include <dlfcn.h>
#include <stdlib.h>

/* clang-format off */
#define DRIVER_FUNCTIONS(X) \
    X(cuInit) X(cuDeviceGetAttribute) X(cuDevicePrimaryCtxRetain) X(cuCtxSetCurrent) \
    X(cuCtxGetDevice) X(cuCtxSynchronize) X(cuStreamCreate) X(cuStreamDestroy) \
    X(cuStreamSynchronize) X(cuStreamQuery) X(cuStreamWaitEvent) X(cuLaunchHostFunc) \
    X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventQuery) X(cuEventSynchronize) \
    X(cuMemAlloc) X(cuMemHostAlloc) X(cuMemAllocManaged) X(cuMemFree) X(cuMemFreeHost) \
    X(cuDeviceGetDefaultMemPool) X(cuMemPoolSetAttribute) X(cuMemAllocAsync) X(cuMemFreeAsync) \
    X(cuMemAddressReserve) X(cuMemCreate) X(cuMemMap) X(cuMemSetAccess) X(cuMemRelease) \
    X(cuMemUnmap) X(cuMemAddressFree) X(cuMemHostRegister) X(cuMemHostUnregister) \
    X(cuPointerGetAttributes) X(cuMemcpyAsync) X(cuMemcpy2DAsync) X(cuMemcpy3DAsync) \
    X(cuMemsetD8Async) X(cuMemsetD2D8Async) X(cuModuleLoadData) X(cuModuleGetFunction) \
    X(cuLaunchKernel) X(cuStreamBeginCapture) X(cuStreamEndCapture) X(cuGraphDestroy) \
    X(cuGraphInstantiateWithFlags) X(cuGraphExecUpdate) X(cuGraphLaunch) X(cuGraphExecDestroy)
/* clang-format on */

#define FIELD(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define FIND(name) vendor_find(library, VENDOR_EXPORTED_NAME(name), &driver.name);
#define CALL(name, ...) (driver.name ? (int)driver.name(__VA_ARGS__) : VENDOR_UNSUPPORTED)

static void *library;
static struct {
    DRIVER_FUNCTIONS(FIELD)
} driver;

static void *symbol(const char *name)
{
    return dlsym(library, name);
}

static int device_set(int device)
{
    CUcontext context = NULL;
    int code = CALL(cuDevicePrimaryCtxRetain, &context, device);

    return code ? code : CALL(cuCtxSetCurrent, context);
}

static int device_get(int *device)
{
    int code = CALL(cuCtxGetDevice, device);

    if (code != CUDA_ERROR_INVALID_CONTEXT)
        return code;
    *device = -1;
    return 0;
}

static int device_sync(void)
{
    return (int)driver.cuCtxSynchronize();
}

static int memory_peak_rate(int device, double *bytes_per_second)
{
    int kilohertz = 0;
    int bits = 0;
    int code =
        CALL(cuDeviceGetAttribute, &kilohertz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, device);

    if (!code)
        code =
            CALL(cuDeviceGetAttribute, &bits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, device);
    *bytes_per_second = 2e3 * kilohertz * bits / 8; /* two transfers a clock */
    return code;
}

static int stream_create(bool nonblocking, void **stream)
{
    return CALL(cuStreamCreate, (CUstream *)stream, nonblocking ? CU_STREAM_NON_BLOCKING : 0);
}

static int stream_destroy(void *stream)
{
    return CALL(cuStreamDestroy, stream);
}

static int stream_sync(void *stream)
{
    return CALL(cuStreamSynchronize, stream);
}

static int stream_query(void *stream)
{
    return CALL(cuStreamQuery, stream);
}

static int stream_wait_event(void *stream, void *event)
{
    return CALL(cuStreamWaitEvent, stream, event, 0);
}

static int stream_callback(void *stream, weir_callback fn, void *data)
{
    return CALL(cuLaunchHostFunc, stream, fn, data);
}

static int event_create(void **event)
{
    return CALL(cuEventCreate, (CUevent *)event, CU_EVENT_DISABLE_TIMING);
}

static int event_destroy(void *event)
{
    return CALL(cuEventDestroy, event);
}

static int event_record(void *event, void *stream)
{
    return CALL(cuEventRecord, event, stream);
}

static int event_query(void *event)
{
    return CALL(cuEventQuery, event);
}

static int event_sync(void *event)
{
    return CALL(cuEventSynchronize, event);
}

static int alloc(weir_memory kind, size_t size, void **ptr)
{
    CUdeviceptr address = 0;

    if (kind == WEIR_MEMORY_PINNED)
        return CALL(cuMemHostAlloc, ptr, size,
                    CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
    int code = kind == WEIR_MEMORY_MANAGED
                   ? CALL(cuMemAllocManaged, &address, size, CU_MEM_ATTACH_GLOBAL)
                   : CALL(cuMemAlloc, &address, size);
    *ptr = (void *)address;
    return code;
}

static int release(weir_memory kind, void *ptr)
{
    return kind == WEIR_MEMORY_PINNED ? CALL(cuMemFreeHost, ptr)
                                      : CALL(cuMemFree, (CUdeviceptr)ptr);
}

static int pool_keep_all(int device)
{
    CUmemoryPool pool = NULL;
    cuuint64_t threshold = UINT64_MAX;
    int code = CALL(cuDeviceGetDefaultMemPool, &pool, device);

    return code ? code
                : CALL(cuMemPoolSetAttribute, pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold);
}

static int pool_alloc(size_t size, void *stream, void **ptr)
{
    CUdeviceptr address = 0;
    int code = CALL(cuMemAllocAsync, &address, size, stream);

    *ptr = (void *)address;
    return code;
}

static int pool_release(void *ptr, void *stream)
{
    return CALL(cuMemFreeAsync, (CUdeviceptr)ptr, stream);
}

static int virtual_alloc(size_t size, void **ptr)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUmemGenericAllocationHandle memory = 0;
    CUdeviceptr address = 0;
    int code = CALL(cuCtxGetDevice, &properties.location.id);
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};

    code = code ? code : CALL(cuMemAddressReserve, &address, size, 0, 0, 0);
    code = code ? code : CALL(cuMemCreate, &memory, size, &properties, 0);
    code = code ? code : CALL(cuMemMap, address, size, 0, memory, 0);
    code = code ? code : CALL(cuMemSetAccess, address, size, &access, 1);
    *ptr = (void *)address;
    return code ? code : CALL(cuMemRelease, memory); /* the mapping keeps it alive */
}

static int virtual_release(void *ptr, size_t size)
{
    int code = CALL(cuMemUnmap, (CUdeviceptr)ptr, size);

    return code ? code : CALL(cuMemAddressFree, (CUdeviceptr)ptr, size);
}

static int host_register(void *ptr, size_t size)
{
    return CALL(cuMemHostRegister, ptr, size,
                CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
}

static int host_unregister(void *ptr)
{
    return CALL(cuMemHostUnregister, ptr);
}

static int pointer_query(const void *ptr, weir_memory *kind)
{
    CUpointer_attribute attributes[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
        CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    unsigned type = 0;
    unsigned managed = 0;
    int device;
    CUdeviceptr base;
    size_t size;
    void *values[] = {&type, &managed, &device, &base, &size};
    int code = CALL(cuPointerGetAttributes, 5, attributes, values, (CUdeviceptr)ptr);

    *kind = managed                        ? WEIR_MEMORY_MANAGED
            : type == CU_MEMORYTYPE_DEVICE ? WEIR_MEMORY_DEVICE
            : type == CU_MEMORYTYPE_HOST   ? WEIR_MEMORY_PINNED
                                           : WEIR_MEMORY_PAGEABLE;
    return code;
}

static int copy(void *dst, const void *src, size_t size, void *stream)
{
    return CALL(cuMemcpyAsync, (CUdeviceptr)dst, (CUdeviceptr)src, size, stream);
}

static int copy2d(void *dst, size_t dst_pitch, const void *src, size_t src_pitch, size_t width,
                  size_t height, void *stream)
{
    CUDA_MEMCPY2D shape = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .srcDevice = (CUdeviceptr)src,
                           .srcPitch = src_pitch,
                           .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .dstDevice = (CUdeviceptr)dst,
                           .dstPitch = dst_pitch,
                           .WidthInBytes = width,
                           .Height = height};

    return CALL(cuMemcpy2DAsync, &shape, stream);
}

static int copy3d(const weir_copy3d *box, void *stream)
{
    CUDA_MEMCPY3D shape = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .srcDevice = (CUdeviceptr)box->src,
                           .srcPitch = box->src_pitch,
                           .srcHeight = box->src_slice / box->src_pitch,
                           .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .dstDevice = (CUdeviceptr)box->dst,
                           .dstPitch = box->dst_pitch,
                           .dstHeight = box->dst_slice / box->dst_pitch,
                           .WidthInBytes = box->width,
                           .Height = box->height,
                           .Depth = box->depth};

    return CALL(cuMemcpy3DAsync, &shape, stream);
}

#if CUDA_VERSION >= 13000
static __typeof__(cuMemcpyBatchAsync) *batch_function;
#endif

static int copy_batch(void **dsts, void **srcs, size_t *sizes, size_t count, void *stream)
{
#if CUDA_VERSION >= 13000
    CUmemcpyAttributes attributes = {.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
    size_t first = 0;

    if (batch_function)
        return (int)batch_function((CUdeviceptr *)dsts, (CUdeviceptr *)srcs, sizes, count,
                                   &attributes, &first, 1, stream);
#endif
    (void)dsts, (void)srcs, (void)sizes, (void)count, (void)stream;
    return VENDOR_UNSUPPORTED;
}

static int set(void *dst, int value, size_t size, void *stream)
{
    return CALL(cuMemsetD8Async, (CUdeviceptr)dst, (unsigned char)value, size, stream);
}

static int set2d(void *dst, size_t pitch, int value, size_t width, size_t height, void *stream)
{
    return CALL(cuMemsetD2D8Async, (CUdeviceptr)dst, pitch, (unsigned char)value, width, height,
                stream);
}

static int kernel_compile(const char *source, const char *name, void **kernel)
{
    CUdevice device = 0;
    CUmodule module = NULL;
    int major = 0;
    int minor = 0;

    (void)CALL(cuCtxGetDevice, &device);
    (void)CALL(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    (void)CALL(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    void *cubin = vendor_nvrtc_compile(source, major, minor);
    int code = cubin ? CALL(cuModuleLoadData, &module, cubin) : VENDOR_UNSUPPORTED;
    free(cubin);
    return code ? code : CALL(cuModuleGetFunction, (CUfunction *)kernel, module, name);
}

static int launch(void *kernel, unsigned blocks, unsigned block_threads, void **args, void *stream)
{
    return CALL(cuLaunchKernel, kernel, blocks, 1, 1, block_threads, 1, 1, 0, stream, args, NULL);
}

static int capture_begin(void *stream)
{
    return CALL(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
}

static int capture_end(void *stream, void **graph)
{
    return CALL(cuStreamEndCapture, stream, (CUgraph *)graph);
}

static int graph_destroy(void *graph)
{
    return CALL(cuGraphDestroy, graph);
}

static int exec_create(void *graph, void **exec)
{
    return CALL(cuGraphInstantiateWithFlags, (CUgraphExec *)exec, graph, 0);
}

static int exec_update(void *exec, void *graph)
{
    CUgraphExecUpdateResultInfo result;

    return CALL(cuGraphExecUpdate, exec, graph, &result);
}

static int exec_launch(void *exec, void *stream)
{
    return CALL(cuGraphLaunch, exec, stream);
}

static int exec_destroy(void *exec)
{
    return CALL(cuGraphExecDestroy, exec);
}

const struct vendor *vendor_open_cuda(void)
{
    static const struct vendor vendor = {.name = "the CUDA driver", VENDOR_OPERATIONS};

    library = vendor_library("libcuda.so", 1, NULL);
    DRIVER_FUNCTIONS(FIND)
#if CUDA_VERSION >= 13000
    vendor_find(library, VENDOR_EXPORTED_NAME(cuMemcpyBatchAsync), &batch_function);
#endif
    return CALL(cuInit, 0) == 0 ? &vendor : NULL;
}
