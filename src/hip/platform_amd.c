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
