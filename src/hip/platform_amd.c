/* HIP on AMD: the runtime library, opened at run time. */
#include "common/base/error.h"
#include "hip/platform.h"

#include <stdio.h>
#include <string.h>

#define SONAME(major) "libamdhip64.so." WR_QUOTE(major)

enum { VERSION_MAJOR = 10000000, VERSION_MINOR = 100000 };
/* About as long as a small copy or kernel takes, whose wait an event would lengthen. */
enum { QUERIES_BEFORE_AN_EVENT = 200 };

static uint64_t find_lost(weir_status status);

wr_hip_runtime wr_hip = {.find_lost = find_lost};

const char wr_hip_no_gpu_advice[] = "check rocminfo, that this user may open /dev/kfd, and "
                                    "HIP_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES";

static void *library;
static int runtime_version;
static atomic_bool has_worked;
/* Both are made on demand. */
static _Atomic(hipStream_t) prefetch_streams[WR_MAX_DEVICES];
static _Atomic(hipEvent_t) spare_events[WR_MAX_DEVICES];

#define REQUIRED(name) WR_SYMBOL(wr_hip_runtime, name, false)

static const wr_symbol symbols[] = {
    {"hipStreamGetCaptureInfo_v2", offsetof(wr_hip_runtime, capture_info), false},
    {"hipThreadExchangeStreamCaptureMode", offsetof(wr_hip_runtime, exchange_capture_mode), false},
    {"hipGraphInstantiate", offsetof(wr_hip_runtime, instantiate), false},
    {"hipDeviceSetLimit", offsetof(wr_hip_runtime, set_limit), true},
    {"hipStreamGetDevice", offsetof(wr_hip_runtime, stream_get_device), true},
    {"hipModuleLaunchCooperativeKernel", offsetof(wr_hip_runtime, launch_cooperative), true},
    WR_HIP_SYMBOLS(REQUIRED)};

weir_status wr_hip_load(void)
{
    static const char *const sonames[] = {SONAME(HIP_VERSION_MAJOR), NULL};

    if (library == NULL && wr_library_open(sonames, WEIR_ROCM_LIBDIR, &library) != WEIR_OK)
        return wr_fail(WEIR_ERR_NO_DEVICE,
                       "no HIP runtime was found (%s); install ROCm %d, or put its lib folder on "
                       "LD_LIBRARY_PATH",
                       wr_error_cause(), HIP_VERSION_MAJOR);
    WR_TRY(wr_library_bind(library, symbols, WR_COUNT(symbols), &wr_hip));

    /* With no GPU even this may fail, which counting the devices then explains. */
    if (wr_hip.hipRuntimeGetVersion(&runtime_version) != hipSuccess) {
        (void)wr_hip.hipGetLastError();
        runtime_version = 0;
    }
    /* ROCm 6.0 also answers to the name of 5, with other enum values and structs. */
    if (runtime_version != 0 && runtime_version / VERSION_MAJOR != HIP_VERSION_MAJOR)
        return wr_fail(WEIR_ERR_BACKEND,
                       "%s is HIP %d, but weir was built for HIP %d; build weir against that ROCm",
                       wr_library_path(library), runtime_version / VERSION_MAJOR,
                       HIP_VERSION_MAJOR);
    return WEIR_OK;
}

void wr_hip_describe(char *text, size_t size)
{
    text[0] = '\0';
    if (library != NULL && runtime_version == 0)
        (void)snprintf(text, size, "%s", wr_library_path(library));
    else if (library != NULL)
        (void)snprintf(text, size, "%s (HIP %d.%d)", wr_library_path(library),
                       runtime_version / VERSION_MAJOR, runtime_version / VERSION_MINOR % 100);
}

static weir_status make_first_stream(void)
{
    hipStream_t stream = NULL;

    WR_TRY(WR_HIP(hipStreamCreateWithPriority, &stream, hipStreamNonBlocking, 0));
    return WR_HIP(hipStreamDestroy, stream);
}

/* ROCm compiles kernels of its own for a device's first stream. Left to a wait in an exit handler,
 * that would crash in the compiler, whose static objects may be gone by then. */
weir_status wr_hip_device_open(int device)
{
    WR_TRY(WR_HIP_ON(device, make_first_stream()));
    atomic_store(&has_worked, true);
    return WEIR_OK;
}

void wr_hip_device_close(int device)
{
    hipStream_t stream = atomic_exchange(&prefetch_streams[device], NULL);
    hipEvent_t event = atomic_exchange(&spare_events[device], NULL);

    if (event != NULL)
        (void)WR_HIP_ON(device, WR_HIP(hipEventDestroy, event));
    if (stream != NULL)
        (void)WR_HIP_ON(device, WR_HIP(hipStreamDestroy, stream));
}

/* Not hipCtxPushCurrent, whose pop does not restore the device. */
WR_HOT weir_status wr_hip_switch(int device, int *previous)
{
    int current = 0;

    WR_TRY(WR_HIP(hipGetDevice, &current));
    if (current == device)
        return WEIR_OK;
    WR_TRY(WR_HIP(hipSetDevice, device));
    *previous = current;
    return WEIR_OK;
}

void wr_hip_switch_back(int previous)
{
    if (wr_hip.hipSetDevice(previous) != hipSuccess)
        (void)wr_hip.hipGetLastError();
}

/* ROCm 7 stores a queue's error, which may be any code, and then gives it for every call on every
 * device. Earlier versions abort the process. */
static uint64_t find_lost(weir_status status)
{
    int device = 0;

    (void)status;
    return atomic_load(&has_worked) && wr_hip.hipGetDevice(&device) != hipSuccess ? UINT64_MAX : 0;
}

static weir_status record_event(int device, hipStream_t stream, bool then_wait)
{
    hipEvent_t event = atomic_exchange(&spare_events[device], NULL);

    if (event == NULL)
        WR_TRY(WR_HIP(hipEventCreateWithFlags, &event,
                      hipEventDisableTiming | hipEventReleaseToSystem));
    weir_status status = WR_HIP(hipEventRecord, event, stream);
    if (status == WEIR_OK && then_wait)
        status = WR_HIP(hipEventSynchronize, event);
    event = atomic_exchange(&spare_events[device], event);
    if (event != NULL && wr_hip.hipEventDestroy(event) != hipSuccess)
        (void)wr_hip.hipGetLastError();
    return status;
}

/* hipStreamSynchronize may wait under the stream's lock, which stops other threads' queries and
 * enqueues. Polling alone might never end while they enqueue, and in the null stream each query can
 * add a command. */
WR_HOT weir_status wr_hip_await_stream(int device, hipStream_t stream)
{
    for (int left = stream != NULL ? QUERIES_BEFORE_AN_EVENT : 1; left > 0; left--) {
        hipError_t error = wr_hip.hipStreamQuery(stream);

        if (error != hipErrorNotReady)
            return wr_hip_status(error, "hipStreamQuery");
    }
    return record_event(device, stream, true);
}

static weir_status find_prefetch_stream(int device, hipStream_t *stream)
{
    hipStream_t made = NULL;

    *stream = atomic_load(&prefetch_streams[device]);
    if (*stream != NULL)
        return WEIR_OK;
    WR_TRY(WR_HIP(hipStreamCreateWithPriority, &made, hipStreamDefault, 0));
    if (!atomic_compare_exchange_strong(&prefetch_streams[device], stream, made))
        return WR_HIP(hipStreamDestroy, made);
    *stream = made;
    return WEIR_OK;
}

/* For a prefetch, NULL means the target's null stream. A blocking stream's work between two records
 * in this device's null stream is ordered as if it were in that. */
weir_status wr_hip_prefetch_to(int target, const void *ptr, size_t size, int device,
                               hipStream_t stream)
{
    if (stream != NULL || target == device || target == hipCpuDeviceId)
        return WR_HIP(hipMemPrefetchAsync, ptr, size, target, stream);
    WR_TRY(find_prefetch_stream(device, &stream));
    WR_TRY(record_event(device, NULL, false));
    WR_TRY(WR_HIP(hipMemPrefetchAsync, ptr, size, target, stream));
    return record_event(device, NULL, false);
}

static hipKernelNodeParams node_of(const wr_launch *launch)
{
    weir_dim3 grid = launch->grid, block = launch->block;

    return (hipKernelNodeParams){.func = launch->function,
                                 .gridDim = {grid.x, grid.y, grid.z},
                                 .blockDim = {block.x, block.y, block.z},
                                 .sharedMemBytes = (unsigned)launch->shared_bytes,
                                 .kernelParams = (void **)launch->args};
}

weir_status wr_hip_add_kernel(hipGraph_t graph, const wr_launch *launch,
                              const hipGraphNode_t *after, size_t count, hipGraphNode_t *node)
{
    hipKernelNodeParams kernel = node_of(launch);

    return WR_HIP(hipGraphAddKernelNode, node, graph, after, count, &kernel);
}

weir_status wr_hip_set_kernel(hipGraphExec_t executable, hipGraphNode_t node,
                              const wr_launch *launch)
{
    hipKernelNodeParams kernel = node_of(launch);

    return WR_HIP(hipGraphExecKernelNodeSetParams, executable, node, &kernel);
}

weir_status wr_hip_instantiate(hipGraph_t graph, hipGraphExec_t *executable)
{
    return wr_hip_status(wr_hip.instantiate(executable, graph, NULL, NULL, 0),
                         "hipGraphInstantiate");
}

/* The runtime's name goes on with features: "gfx90a:sramecc+:xnack-". */
void wr_hip_name_arch(const hipDeviceProp_t *properties, char text[WR_TEXT_BYTES])
{
    (void)snprintf(text, WR_TEXT_BYTES, "%.*s", (int)strcspn(properties->gcnArchName, ":"),
                   properties->gcnArchName);
}

weir_status wr_hip_platform_attr(int device, weir_device_attr attr, int *value)
{
    if (attr == WEIR_DEVICE_MAX_SHARED_BYTES)
        return WR_HIP(hipDeviceGetAttribute, value, hipDeviceAttributeMaxSharedMemoryPerBlock,
                      device);
    /* Older runtimes do not say how many copy engines there are. */
    if (wr_hip.hipDeviceGetAttribute(value, hipDeviceAttributeAsyncEngineCount, device) !=
        hipSuccess)
        *value = 0;
    return WEIR_OK;
}

/* The one query that does not fail for an unknown address. An answer may be narrower than `value`,
 * which must start at zero. */
static weir_status ask(const void *ptr, hipPointer_attribute attribute, void *value)
{
    return WR_HIP(hipDrvPointerGetAttributes, 1, &attribute, &value, (void *)(uintptr_t)ptr);
}

/* Each question waits for the answer that makes it safe. Asked for the type of an unknown address,
 * the runtime reads the memory there as if it were a hipArray; and it gives device addresses as the
 * current device sees them, which for another device's memory may be not at all. */
weir_status wr_hip_ask_pointer(const void *ptr, wr_vendor_pointer *info)
{
    unsigned managed = 0;
    unsigned type = 0;

    info->device = WEIR_HOST;
    WR_TRY(ask(ptr, HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL, &info->device));
    if (info->device < 0)
        return WEIR_OK;
    WR_TRY(ask(ptr, HIP_POINTER_ATTRIBUTE_IS_MANAGED, &managed));
    WR_TRY(ask(ptr, HIP_POINTER_ATTRIBUTE_MEMORY_TYPE, &type));
    /* The attribute has only 32 bits of the size. */
    WR_TRY(WR_HIP(hipMemGetAddressRange, &info->base, &info->size, (void *)(uintptr_t)ptr));
    if (managed || type != hipMemoryTypeHost) {
        info->kind = managed ? WEIR_MEMORY_MANAGED : WEIR_MEMORY_DEVICE;
        info->device_ptr = (void *)(uintptr_t)ptr;
        return WEIR_OK;
    }
    info->kind = WEIR_MEMORY_PINNED;
    WR_TRY(ask(ptr, HIP_POINTER_ATTRIBUTE_DEVICE_POINTER, &info->device_ptr));
    if ((uintptr_t)ptr - (uintptr_t)info->base < info->size)
        return WEIR_OK;
    /* Registered memory has no base in that call, and may have it here as a device address. */
    WR_TRY(ask(ptr, HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR, &info->base));
    if ((uintptr_t)ptr - (uintptr_t)info->base >= info->size)
        info->base = (char *)(uintptr_t)ptr - ((uintptr_t)info->device_ptr - (uintptr_t)info->base);
    return WEIR_OK;
}
