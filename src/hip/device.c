/* What the runtime says of its devices. */
#include "common/base/error.h"
#include "common/base/uuid.h"
#include "hip/calls.h"

#include <stdio.h>

/* The attributes overstate the y and z limits before 5.7; this much launches on every version. */
enum { MAX_GRID_YZ = 65535 };

static weir_status count_devices(int *count)
{
    hipError_t error = wr_hip.hipGetDeviceCount(count);

    /* Which of these means "no GPU" depends on the version. */
    if (error == hipErrorNoDevice || error == hipErrorInvalidDevice ||
        error == hipErrorInsufficientDriver || (error == hipSuccess && *count == 0))
        return wr_fail_native(WEIR_ERR_NO_DEVICE, (int)error, "the HIP runtime sees no GPU; %s",
                              wr_hip_no_gpu_advice);
    return wr_hip_status(error, "hipGetDeviceCount");
}

weir_status wr_hip_start(int *device_count)
{
    WR_TRY(wr_hip_load());
    return WR_HIP_ON(WEIR_HOST, count_devices(device_count));
}

weir_status wr_hip_device_attr(int device, weir_device_attr attr, int64_t *value)
{
    static const hipDeviceAttribute_t attributes[] = {
        [WEIR_DEVICE_COMPUTE_UNITS] = hipDeviceAttributeMultiprocessorCount,
        [WEIR_DEVICE_WARP_SIZE] = hipDeviceAttributeWarpSize,
        [WEIR_DEVICE_MAX_BLOCK_THREADS] = hipDeviceAttributeMaxThreadsPerBlock,
        [WEIR_DEVICE_CONCURRENT_KERNELS] = hipDeviceAttributeConcurrentKernels,
        [WEIR_DEVICE_MAPS_HOST_MEMORY] = hipDeviceAttributeCanMapHostMemory,
        [WEIR_DEVICE_MANAGED_MEMORY] = hipDeviceAttributeManagedMemory,
        [WEIR_DEVICE_INTEGRATED] = hipDeviceAttributeIntegrated,
        [WEIR_DEVICE_COMPUTE_MODE] = hipDeviceAttributeComputeMode,
        [WEIR_DEVICE_MAX_UNIT_THREADS] = hipDeviceAttributeMaxThreadsPerMultiProcessor,
        [WEIR_DEVICE_CONCURRENT_MANAGED] = hipDeviceAttributeConcurrentManagedAccess,
        [WEIR_DEVICE_MAX_BLOCK_X] = hipDeviceAttributeMaxBlockDimX,
        [WEIR_DEVICE_MAX_BLOCK_Y] = hipDeviceAttributeMaxBlockDimY,
        [WEIR_DEVICE_MAX_BLOCK_Z] = hipDeviceAttributeMaxBlockDimZ,
        [WEIR_DEVICE_MAX_GRID_X] = hipDeviceAttributeMaxGridDimX,
        [WEIR_DEVICE_MAX_GRID_Y] = hipDeviceAttributeMaxGridDimY,
        [WEIR_DEVICE_MAX_GRID_Z] = hipDeviceAttributeMaxGridDimZ,
    };
    bool by_platform = attr == WEIR_DEVICE_MAX_SHARED_BYTES || attr == WEIR_DEVICE_COPY_ENGINES;
    bool is_grid_yz = attr == WEIR_DEVICE_MAX_GRID_Y || attr == WEIR_DEVICE_MAX_GRID_Z;
    int found = 0;

    WR_TRY(WR_HIP_ON(
        WEIR_HOST, by_platform ? wr_hip_platform_attr(device, attr, &found)
                               : WR_HIP(hipDeviceGetAttribute, &found, attributes[attr], device)));
    *value = is_grid_yz && found > MAX_GRID_YZ ? MAX_GRID_YZ : found;
    return WEIR_OK;
}

static weir_status describe(int device, weir_device_text which, char text[WR_TEXT_BYTES])
{
    hipDeviceProp_t properties;
    hipUUID uuid;

    if (which == WEIR_DEVICE_PCI_BUS_ID)
        return WR_HIP(hipDeviceGetPCIBusId, text, WR_TEXT_BYTES, device);
    if (which == WEIR_DEVICE_UUID) {
        WR_TRY(WR_HIP(hipDeviceGetUuid, &uuid, device));
        wr_format_uuid(uuid.bytes, text);
        return WEIR_OK;
    }
    WR_TRY(WR_HIP(hipGetDeviceProperties, &properties, device));
    if (which == WEIR_DEVICE_ARCH)
        wr_hip_name_arch(&properties, text);
    else
        (void)snprintf(text, WR_TEXT_BYTES, "%.*s", WR_TEXT_BYTES - 1, properties.name);
    return WEIR_OK;
}

weir_status wr_hip_device_text(int device, weir_device_text which, char text[WR_TEXT_BYTES])
{
    return WR_HIP_ON(WEIR_HOST, describe(device, which, text));
}

weir_status wr_hip_peer_query(int device, int peer, bool *can_access)
{
    int found = 0;

    WR_TRY(WR_HIP_ON(WEIR_HOST, WR_HIP(hipDeviceCanAccessPeer, &found, device, peer)));
    *can_access = found != 0;
    return WEIR_OK;
}

static weir_status enable_peer(int peer)
{
    hipError_t error = wr_hip.hipDeviceEnablePeerAccess(peer, 0);

    return error == hipErrorPeerAccessAlreadyEnabled
               ? WEIR_OK
               : wr_hip_status(error, "hipDeviceEnablePeerAccess");
}

weir_status wr_hip_peer_enable(int device, int peer)
{
    return WR_HIP_ON(device, enable_peer(peer));
}

/* HIP 5.2 has no name for the stack's limit, whose number is 0 wherever it exists. */
static wr_hip_limit limit_of(weir_limit limit)
{
    return limit == WEIR_LIMIT_HEAP_BYTES ? hipLimitMallocHeapSize : (wr_hip_limit)0;
}

weir_status wr_hip_limit_get(int device, weir_limit limit, size_t *value)
{
    return WR_HIP_ON(device, WR_HIP(hipDeviceGetLimit, value, limit_of(limit)));
}

weir_status wr_hip_limit_set(int device, weir_limit limit, size_t value)
{
    if (wr_hip.set_limit == NULL)
        return wr_fail(WEIR_ERR_UNSUPPORTED, "this HIP runtime has no hipDeviceSetLimit");
    return WR_HIP_ON(device,
                     wr_hip_status(wr_hip.set_limit(limit_of(limit), value), "hipDeviceSetLimit"));
}
