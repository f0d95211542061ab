#include "vendor_parts.h"

#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <stdlib.h>

#ifdef WEIR_HIP_NVIDIA
/* Inline code over CUDA, which the program links. */
#define CALL(name, ...) ((int)name(__VA_ARGS__))
#define CALL0(name) ((int)name())
#define RELEASE_THRESHOLD cudaMemPoolAttrReleaseThreshold
/* HIP 5 declares these only under nvcc. */
#define hipStreamBeginCapture cudaStreamBeginCapture
#define hipStreamEndCapture cudaStreamEndCapture
#define hipGraphDestroy cudaGraphDestroy
#define hipGraphInstantiate(exec, graph, ...) cudaGraphInstantiateWithFlags(exec, graph, 0)
#define hipGraphExecUpdate(exec, graph, node, result)                                              \
    ((void)(node), (void)(result),                                                                 \
     cudaGraphExecUpdate(exec, graph, &(cudaGraphExecUpdateResultInfo){0}))
#define hipGraphLaunch cudaGraphLaunch
#define hipGraphExecDestroy cudaGraphExecDestroy
#else
/* clang-format off */
#define RUNTIME_FUNCTIONS(X) \
    X(hipGetDeviceCount) X(hipSetDevice) X(hipGetDevice) X(hipDeviceSynchronize) \
    X(hipDeviceGetAttribute) X(hipGetLastError) X(hipStreamCreateWithFlags) X(hipStreamDestroy) \
    X(hipStreamSynchronize) X(hipStreamQuery) X(hipStreamWaitEvent) X(hipStreamAddCallback) \
    X(hipEventCreateWithFlags) X(hipEventDestroy) X(hipEventRecord) X(hipEventQuery) \
    X(hipEventSynchronize) X(hipMalloc) X(hipHostMalloc) X(hipMallocManaged) X(hipFree) \
    X(hipHostFree) X(hipDeviceGetDefaultMemPool) X(hipMemPoolSetAttribute) X(hipMallocAsync) \
    X(hipFreeAsync) X(hipHostRegister) X(hipHostUnregister) X(hipPointerGetAttributes) \
    X(hipMemcpyAsync) X(hipMemcpy2DAsync) X(hipMemcpy3DAsync) X(hipMemsetAsync) \
    X(hipMemset2DAsync) X(hipModuleLoadData) X(hipModuleGetFunction) X(hipModuleLaunchKernel) \
    X(hipStreamBeginCapture) X(hipStreamEndCapture) X(hipGraphDestroy) X(hipGraphInstantiate) \
    X(hipGraphExecUpdate) X(hipGraphLaunch) X(hipGraphExecDestroy)
/* clang-format on */

#define FIELD(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define FIND(name) vendor_find(library, VENDOR_EXPORTED_NAME(name), &runtime.name);
#define CALL(name, ...) (runtime.name ? (int)runtime.name(__VA_ARGS__) : VENDOR_UNSUPPORTED)
#define CALL0(name) ((int)runtime.name())
#define RELEASE_THRESHOLD hipMemPoolAttrReleaseThreshold

static struct {
    RUNTIME_FUNCTIONS(FIELD)
} runtime;
#endif

#if HIP_VERSION_MAJOR < 6
#define MEMORY_TYPE memoryType
#else
#define MEMORY_TYPE type
#endif

struct callback {
    weir_callback fn;
    void *data;
};

static void *library;

static void *symbol(const char *name)
{
    return library ? dlsym(library, name) : NULL;
}

static int device_set(int device)
{
    return CALL(hipSetDevice, device);
}

static int device_get(int *device)
{
    return CALL(hipGetDevice, device);
}

static int device_sync(void)
{
    return CALL0(hipDeviceSynchronize);
}

static int memory_peak_rate(int device, double *bytes_per_second)
{
    int kilohertz = 0;
    int bits = 0;
    int code = CALL(hipDeviceGetAttribute, &kilohertz, hipDeviceAttributeMemoryClockRate, device);

    if (!code)
        code = CALL(hipDeviceGetAttribute, &bits, hipDeviceAttributeMemoryBusWidth, device);
    *bytes_per_second = 2e3 * kilohertz * bits / 8; /* two transfers a clock */
    return code;
}

static int stream_create(bool nonblocking, void **stream)
{
    return CALL(hipStreamCreateWithFlags, (hipStream_t *)stream,
                nonblocking ? hipStreamNonBlocking : 0);
}

static int stream_destroy(void *stream)
{
    return CALL(hipStreamDestroy, stream);
}

static int stream_sync(void *stream)
{
    return CALL(hipStreamSynchronize, stream);
}

static int stream_query(void *stream)
{
    return CALL(hipStreamQuery, stream);
}

static int stream_wait_event(void *stream, void *event)
{
    return CALL(hipStreamWaitEvent, stream, event, 0);
}

static void run_callback(hipStream_t stream, hipError_t error, void *data)
{
    struct callback callback = *(struct callback *)data;

    (void)stream, (void)error;
    free(data);
    callback.fn(callback.data);
}

/* ROCm 5.2 lacks hipLaunchHostFunc. */
static int stream_callback(void *stream, weir_callback fn, void *data)
{
    struct callback *callback = malloc(sizeof(*callback));

    if (!callback)
        return hipErrorOutOfMemory;
    *callback = (struct callback){fn, data};
    int code = CALL(hipStreamAddCallback, stream, run_callback, callback, 0);
    if (code)
        free(callback);
    return code; /* NOLINT(clang-analyzer-unix.Malloc): run_callback frees it */
}

static int event_create(void **event)
{
    return CALL(hipEventCreateWithFlags, (hipEvent_t *)event, hipEventDisableTiming);
}

static int event_destroy(void *event)
{
    return CALL(hipEventDestroy, event);
}

static int event_record(void *event, void *stream)
{
    return CALL(hipEventRecord, event, stream);
}

static int event_query(void *event)
{
    return CALL(hipEventQuery, event);
}

static int event_sync(void *event)
{
    return CALL(hipEventSynchronize, event);
}

static int alloc(weir_memory kind, size_t size, void **ptr)
{
    if (kind == WEIR_MEMORY_PINNED)
        return CALL(hipHostMalloc, ptr, size, hipHostMallocDefault);
    if (kind == WEIR_MEMORY_MANAGED)
        return CALL(hipMallocManaged, ptr, size, hipMemAttachGlobal);
    return CALL(hipMalloc, ptr, size);
}

static int release(weir_memory kind, void *ptr)
{
    return kind == WEIR_MEMORY_PINNED ? CALL(hipHostFree, ptr) : CALL(hipFree, ptr);
}

static int pool_keep_all(int device)
{
    hipMemPool_t pool = NULL;
    uint64_t threshold = UINT64_MAX;
    int code = CALL(hipDeviceGetDefaultMemPool, &pool, device);

    return code ? code : CALL(hipMemPoolSetAttribute, pool, RELEASE_THRESHOLD, &threshold);
}

static int pool_alloc(size_t size, void *stream, void **ptr)
{
    return CALL(hipMallocAsync, ptr, size, stream);
}

static int pool_release(void *ptr, void *stream)
{
    return CALL(hipFreeAsync, ptr, stream);
}

/* ROCm 5.2 declares the virtual-memory calls but does not carry them out. */
static int virtual_alloc(size_t size, void **ptr)
{
    (void)size, (void)ptr;
    return VENDOR_UNSUPPORTED;
}

static int virtual_release(void *ptr, size_t size)
{
    (void)ptr, (void)size;
    return VENDOR_UNSUPPORTED;
}

static int host_register(void *ptr, size_t size)
{
    return CALL(hipHostRegister, ptr, size, hipHostRegisterPortable | hipHostRegisterMapped);
}

static int host_unregister(void *ptr)
{
    return CALL(hipHostUnregister, ptr);
}

static int pointer_query(const void *ptr, weir_memory *kind)
{
    hipPointerAttribute_t attributes = {0};
    int code = CALL(hipPointerGetAttributes, &attributes, ptr);

    *kind = WEIR_MEMORY_PAGEABLE;
    if (code) { /* how ROCm 5 answers for pageable memory */
        (void)CALL0(hipGetLastError);
        return 0;
    }
    if (attributes.isManaged)
        *kind = WEIR_MEMORY_MANAGED;
    else if (attributes.MEMORY_TYPE == hipMemoryTypeDevice)
        *kind = WEIR_MEMORY_DEVICE;
    else if (attributes.MEMORY_TYPE == hipMemoryTypeHost)
        *kind = WEIR_MEMORY_PINNED;
    return 0;
}

static int copy(void *dst, const void *src, size_t size, void *stream)
{
    return CALL(hipMemcpyAsync, dst, src, size, hipMemcpyDefault, stream);
}

static int copy2d(void *dst, size_t dst_pitch, const void *src, size_t src_pitch, size_t width,
                  size_t height, void *stream)
{
    return CALL(hipMemcpy2DAsync, dst, dst_pitch, src, src_pitch, width, height, hipMemcpyDefault,
                stream);
}

static int copy3d(const weir_copy3d *box, void *stream)
{
    struct hipMemcpy3DParms shape = {
        .srcPtr = {(void *)box->src, box->src_pitch, box->width, box->src_slice / box->src_pitch},
        .dstPtr = {box->dst, box->dst_pitch, box->width, box->dst_slice / box->dst_pitch},
        .extent = {box->width, box->height, box->depth},
        .kind = (__typeof__(shape.kind))hipMemcpyDefault};

    return CALL(hipMemcpy3DAsync, &shape, stream);
}

static int copy_batch(void **dsts, void **srcs, size_t *sizes, size_t count, void *stream)
{
    (void)dsts, (void)srcs, (void)sizes, (void)count, (void)stream;
    return VENDOR_UNSUPPORTED;
}

static int set(void *dst, int value, size_t size, void *stream)
{
    return CALL(hipMemsetAsync, dst, value, size, stream);
}

static int set2d(void *dst, size_t pitch, int value, size_t width, size_t height, void *stream)
{
    return CALL(hipMemset2DAsync, dst, pitch, value, width, height, stream);
}

#ifdef WEIR_HIP_NVIDIA
static void *compile(const char *source)
{
    int device = 0;
    int major = 0;
    int minor = 0;

    (void)hipGetDevice(&device);
    (void)hipDeviceGetAttribute(&major, hipDeviceAttributeComputeCapabilityMajor, device);
    (void)hipDeviceGetAttribute(&minor, hipDeviceAttributeComputeCapabilityMinor, device);
    return vendor_nvrtc_compile(source, major, minor);
}
#else
/* hipRTC's header is not C in ROCm 5. With no target named, it compiles for the current device. */
static void *compile(const char *source)
{
    void *rtc = vendor_library("libhiprtc.so", HIP_VERSION_MAJOR, WEIR_ROCM_LIBDIR);
    int (*create)(void **, const char *, const char *, int, const char **, const char **);
    int (*build)(void *, int, const char **);
    int (*get_size)(void *, size_t *);
    int (*get_code)(void *, char *);
    int (*destroy)(void **);
    void *program = NULL;
    size_t size = 0;
    char *code = NULL;

    if (!rtc || !dlsym(rtc, "hiprtcCreateProgram"))
        rtc = library;
    vendor_find(rtc, "hiprtcCreateProgram", &create);
    vendor_find(rtc, "hiprtcCompileProgram", &build);
    vendor_find(rtc, "hiprtcGetCodeSize", &get_size);
    vendor_find(rtc, "hiprtcGetCode", &get_code);
    vendor_find(rtc, "hiprtcDestroyProgram", &destroy);
    if (!create || create(&program, source, "vendor.cu", 0, NULL, NULL) != 0)
        return NULL;
    if (build(program, 0, NULL) == 0 && get_size(program, &size) == 0)
        code = malloc(size);
    if (code && get_code(program, code) != 0) {
        free(code);
        code = NULL;
    }
    destroy(&program);
    return code;
}
#endif

static int kernel_compile(const char *source, const char *name, void **kernel)
{
    hipModule_t module = NULL;
    void *image = compile(source); /* never freed: the AMD runtime keeps the pointer */
    int code = image ? CALL(hipModuleLoadData, &module, image) : VENDOR_UNSUPPORTED;

    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc) */
    return code ? code : CALL(hipModuleGetFunction, (hipFunction_t *)kernel, module, name);
}

static int launch(void *kernel, unsigned blocks, unsigned block_threads, void **args, void *stream)
{
    return CALL(hipModuleLaunchKernel, kernel, blocks, 1, 1, block_threads, 1, 1, 0, stream, args,
                NULL);
}

static int capture_begin(void *stream)
{
    return CALL(hipStreamBeginCapture, stream, hipStreamCaptureModeGlobal);
}

static int capture_end(void *stream, void **graph)
{
    return CALL(hipStreamEndCapture, stream, (hipGraph_t *)graph);
}

static int graph_destroy(void *graph)
{
    return CALL(hipGraphDestroy, graph);
}

static int exec_create(void *graph, void **exec)
{
    return CALL(hipGraphInstantiate, (hipGraphExec_t *)exec, graph, NULL, NULL, 0);
}

static int exec_update(void *exec, void *graph)
{
    hipGraphNode_t culprit;
    hipGraphExecUpdateResult result;

    return CALL(hipGraphExecUpdate, exec, graph, &culprit, &result);
}

static int exec_launch(void *exec, void *stream)
{
    return CALL(hipGraphLaunch, exec, stream);
}

static int exec_destroy(void *exec)
{
    return CALL(hipGraphExecDestroy, exec);
}

const struct vendor *vendor_open_hip(void)
{
    static const struct vendor vendor = {.name = "HIP", VENDOR_OPERATIONS};
    int count = 0;

#ifndef WEIR_HIP_NVIDIA
    library = vendor_library("libamdhip64.so", HIP_VERSION_MAJOR, WEIR_ROCM_LIBDIR);
    RUNTIME_FUNCTIONS(FIND)
#endif
    return CALL(hipGetDeviceCount, &count) == 0 && count > 0 ? &vendor : NULL;
}
