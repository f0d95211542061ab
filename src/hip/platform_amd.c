/* HIP on AMD: the runtime library, opened at run time. */
#include "common/base/error.h"
#include "hip/platform.h"

#include <stdio.h>
#include <string.h>

#define SONAME(major) "libamdhip64.so." WR_QUOTE(major)

enum { VERSION_MAJOR = 10000000, VERSION_MINOR = 100000 };

wr_hip_runtime wr_hip;

const char wr_hip_no_gpu_advice[] = "check rocminfo, that this user may open /dev/kfd, and "
                                    "HIP_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES";
const unsigned wr_hip_host_memory_type = hipMemoryTypeHost;

static void *library;
static int runtime_version;

#define REQUIRED(name) WR_SYMBOL(wr_hip_runtime, name, false)

static const wr_symbol symbols[] = {
    {"hipDeviceSetLimit", offsetof(wr_hip_runtime, set_limit), true},
    {"hipStreamGetDevice", offsetof(wr_hip_runtime, stream_get_device), true},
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

/* A HIP context is just the device: there is nothing to create or to keep. */
weir_status wr_hip_device_open(int device)
{
    (void)device;
    return WEIR_OK;
}

void wr_hip_device_close(int device)
{
    (void)device;
}

/* Not hipCtxPushCurrent, whose pop does not restore the device. */
weir_status wr_hip_switch(int device, int *previous)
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
    (void)wr_hip.hipSetDevice(previous);
}

/* A launch gives this code, harmlessly, for a block above the kernel's launch bounds. */
bool wr_hip_is_fault(hipError_t error, const char *function)
{
    return error == hipErrorLaunchFailure && strcmp(function, "hipModuleLaunchKernel") != 0;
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

/* The attribute has only 32 bits of the size. The other call has all, but no base for registered
 * memory, whose range is also given in device addresses. */
void wr_hip_correct_range(const void *ptr, wr_vendor_pointer *info)
{
    void *base = NULL;
    size_t size = 0;

    if (wr_hip.hipMemGetAddressRange(&base, &size, (void *)(uintptr_t)ptr) == hipSuccess)
        info->size = size;
    if ((uintptr_t)ptr - (uintptr_t)base < size)
        info->base = base;
    else if ((uintptr_t)ptr - (uintptr_t)info->base >= info->size)
        info->base =
            (void *)((uintptr_t)ptr - ((uintptr_t)info->device_ptr - (uintptr_t)info->base));
}
