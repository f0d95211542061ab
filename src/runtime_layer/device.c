/* Devices, their properties, limits and peers. */
#include "runtime_layer/layer.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static struct {
    atomic_uint flags;
    _Atomic(uint64_t) peers;
    atomic_size_t printf_bytes; /* only kept: a kernel prints straight to the output */
} devices[LAYER_MAX_DEVICES];

cudaError_t layer_GetDeviceCount(int *count)
{
    TRY_WEIR(weir_device_count(count));
    return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t layer_SetDevice(int device)
{
    return layer_error(weir_device_set(device));
}

cudaError_t layer_GetDevice(int *device)
{
    return layer_error(weir_device_get(device));
}

/* For a device that is known to exist. */
static int attribute_of(int device, weir_device_attr attr)
{
    int64_t value = 0;

    (void)weir_device_get_attr(device, attr, &value);
    return (int)value;
}

/* What a CPU has no measure for is that of a plain GPU, since programs size their work by it. */
cudaError_t layer_GetDeviceProperties(struct cudaDeviceProp *properties, int device)
{
    size_t free_bytes, total_bytes;
    const char *name, *arch;

    REQUIRE(properties != NULL);
    TRY_WEIR(weir_device_get_text(device, WEIR_DEVICE_NAME, &name));
    TRY_WEIR(weir_device_get_text(device, WEIR_DEVICE_ARCH, &arch));
    TRY_WEIR(weir_device_memory(device, &free_bytes, &total_bytes));
    size_t shared_bytes = (size_t)attribute_of(device, WEIR_DEVICE_MAX_SHARED_BYTES);
    *properties = (struct cudaDeviceProp){
        .uuid.bytes[15] = (char)device,
        .totalGlobalMem = total_bytes,
        .totalConstMem = 65536,
        .sharedMemPerBlock = LAYER_UNASKED_SHARED_BYTES,
        .sharedMemPerBlockOptin = shared_bytes,
        .sharedMemPerMultiprocessor = shared_bytes,
        .maxSharedMemoryPerMultiProcessor = shared_bytes,
        .memPitch = INT_MAX,
        .textureAlignment = 512,
        .major = LAYER_MAJOR,
        .minor = LAYER_MINOR,
        .warpSize = attribute_of(device, WEIR_DEVICE_WARP_SIZE),
        .multiProcessorCount = attribute_of(device, WEIR_DEVICE_COMPUTE_UNITS),
        .regsPerBlock = 65536,
        .regsPerMultiprocessor = 65536,
        .maxThreadsPerBlock = attribute_of(device, WEIR_DEVICE_MAX_BLOCK_THREADS),
        .maxThreadsPerMultiProcessor = attribute_of(device, WEIR_DEVICE_MAX_UNIT_THREADS),
        .maxBlocksPerMultiProcessor = 16,
        .clockRate = 1000000, /* in kHz: that of a kernel's clock() */
        .memoryClockRate = 1000000,
        .memoryBusWidth = 128,
        .l2CacheSize = 4 << 20,
        .deviceOverlap = 1,
        .asyncEngineCount = attribute_of(device, WEIR_DEVICE_COPY_ENGINES),
        .concurrentKernels = 1,
        .canMapHostMemory = 1,
        .unifiedAddressing = 1,
        .managedMemory = 1,
        .concurrentManagedAccess = 1,
        .hostRegisterSupported = 1,
        .canUseHostPointerForRegisteredMem = 1,
        .memoryPoolsSupported = 1,
        .streamPrioritiesSupported = 1,
        .cooperativeLaunch = 1,
        .computePreemptionSupported = 1,
        .pciDomainID = 0xffff,
        .pciBusID = device,
    };
    for (int axis = 0; axis < 3; axis++) {
        properties->maxThreadsDim[axis] = attribute_of(device, WEIR_DEVICE_MAX_BLOCK_X + axis);
        properties->maxGridSize[axis] = attribute_of(device, WEIR_DEVICE_MAX_GRID_X + axis);
    }
    (void)snprintf(properties->name, sizeof(properties->name), "%s", name);
    (void)snprintf(properties->gcnArchName, sizeof(properties->gcnArchName), "%s", arch);
    return cudaSuccess;
}

cudaError_t layer_DeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device)
{
    struct cudaDeviceProp properties;

    REQUIRE(value != NULL);
    TRY(layer_GetDeviceProperties(&properties, device));
    switch (attribute) {
#define CASE(cuda, hip, number, property)                                                          \
    case cudaDevAttr##cuda:                                                                        \
        *value = (int)properties.property;                                                         \
        return cudaSuccess;
        WEIR_RUNTIME_ATTRIBUTES(CASE)
    }
    return layer_fail(cudaErrorInvalidValue, "there is no such attribute");
}

cudaError_t layer_DeviceGetPCIBusId(char *text, int size, int device)
{
    const char *id;

    REQUIRE(text != NULL && size > 0);
    TRY_WEIR(weir_device_get_text(device, WEIR_DEVICE_PCI_BUS_ID, &id));
    (void)snprintf(text, (size_t)size, "%s", id);
    return cudaSuccess;
}

cudaError_t layer_DeviceSynchronize(void)
{
    int device;

    TRY(layer_GetDevice(&device));
    return layer_error(weir_device_sync(device));
}

void layer_reset_settings(int device)
{
    devices[device].flags = 0;
    devices[device].peers = 0;
}

cudaError_t layer_SetDeviceFlags(unsigned flags)
{
    int device;

    REQUIRE(flags < 2 * cudaDeviceLmemResizeToMax);
    TRY(layer_GetDevice(&device));
    devices[device].flags = flags;
    return cudaSuccess;
}

cudaError_t layer_GetDeviceFlags(unsigned *flags)
{
    int device;

    REQUIRE(flags != NULL);
    TRY(layer_GetDevice(&device));
    *flags = devices[device].flags | cudaDeviceMapHost;
    return cudaSuccess;
}

static weir_limit limit_for(enum cudaLimit limit)
{
    return limit == cudaLimitStackSize ? WEIR_LIMIT_STACK_BYTES : WEIR_LIMIT_HEAP_BYTES;
}

cudaError_t layer_DeviceSetLimit(enum cudaLimit limit, size_t value)
{
    int device;

    REQUIRE(limit <= cudaLimitMallocHeapSize);
    TRY(layer_GetDevice(&device));
    if (limit != cudaLimitPrintfFifoSize)
        return layer_error(weir_device_set_limit(device, limit_for(limit), value));
    devices[device].printf_bytes = value;
    return cudaSuccess;
}

cudaError_t layer_DeviceGetLimit(size_t *value, enum cudaLimit limit)
{
    int device;

    REQUIRE(value != NULL && limit <= cudaLimitMallocHeapSize);
    TRY(layer_GetDevice(&device));
    if (limit != cudaLimitPrintfFifoSize)
        return layer_error(weir_device_get_limit(device, limit_for(limit), value));
    *value = devices[device].printf_bytes != 0 ? devices[device].printf_bytes : 1 << 20;
    return cudaSuccess;
}

/* This and the next are hints about hardware that a CPU lacks. */
cudaError_t layer_DeviceSetCacheConfig(enum cudaFuncCache preference)
{
    REQUIRE(preference <= cudaFuncCachePreferEqual);
    return cudaSuccess;
}

cudaError_t layer_DeviceSetSharedMemConfig(enum cudaSharedMemConfig banks)
{
    REQUIRE(banks <= cudaSharedMemBankSizeEightByte);
    return cudaSuccess;
}

cudaError_t layer_RuntimeGetVersion(int *version)
{
    REQUIRE(version != NULL);
    *version = WEIR_RUNTIME_VERSION;
    return cudaSuccess;
}

/* As the vendors' calls, this does nothing where their profilers are not running. */
cudaError_t layer_SwitchProfiler(void)
{
    return cudaSuccess;
}

cudaError_t layer_DeviceCanAccessPeer(int *can, int device, int peer)
{
    bool reaches;

    REQUIRE(can != NULL);
    TRY_WEIR(weir_peer_query(device, peer, &reaches));
    *can = reaches && device != peer;
    return cudaSuccess;
}

static cudaError_t find_pair(int peer, int *device)
{
    int can;

    TRY(layer_GetDevice(device));
    TRY(layer_DeviceCanAccessPeer(&can, *device, peer));
    return can ? cudaSuccess : layer_fail(cudaErrorInvalidDevice, "that device is no peer");
}

cudaError_t layer_DeviceEnablePeerAccess(int peer, unsigned flags)
{
    int device;

    REQUIRE(flags == 0);
    TRY(find_pair(peer, &device));
    TRY_WEIR(weir_peer_enable(device, peer));
    uint64_t before = atomic_fetch_or(&devices[device].peers, (uint64_t)1 << peer);
    return before >> peer & 1 ? cudaErrorPeerAccessAlreadyEnabled : cudaSuccess;
}

cudaError_t layer_DeviceDisablePeerAccess(int peer)
{
    int device;

    TRY(find_pair(peer, &device));
    uint64_t before = atomic_fetch_and(&devices[device].peers, ~((uint64_t)1 << peer));
    return before >> peer & 1 ? cudaSuccess : cudaErrorPeerAccessNotEnabled;
}
