/* What the driver says of its devices, none of which needs a context. */
#include "common/base/error.h"
#include "common/base/uuid.h"
#include "cuda/calls.h"

#include <stdio.h>

static CUdevice handles[WR_MAX_DEVICES];
static int handle_count;

weir_status wr_cuda_start(int *device_count)
{
    int count = 0;

    WR_TRY(wr_cuda_load());
    WR_TRY(WR_CUDA(cuDeviceGetCount, &count));
    if (count == 0)
        return wr_fail(WEIR_ERR_NO_DEVICE, WR_CUDA_NO_GPU);
    handle_count = count < WR_MAX_DEVICES ? count : WR_MAX_DEVICES;
    for (int i = 0; i < handle_count; i++)
        WR_TRY(WR_CUDA(cuDeviceGet, &handles[i], i));
    *device_count = handle_count;
    return WEIR_OK;
}

CUdevice wr_cuda_device(int device)
{
    return handles[device];
}

int wr_cuda_device_index(CUdevice handle)
{
    for (int i = 0; i < handle_count; i++)
        if (handles[i] == handle)
            return i;
    return -1;
}

weir_status wr_cuda_device_attr(int device, weir_device_attr attr, int64_t *value)
{
    static const CUdevice_attribute attributes[] = {
        [WEIR_DEVICE_COMPUTE_UNITS] = CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
        [WEIR_DEVICE_WARP_SIZE] = CU_DEVICE_ATTRIBUTE_WARP_SIZE,
        [WEIR_DEVICE_MAX_BLOCK_THREADS] = CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
        [WEIR_DEVICE_MAX_SHARED_BYTES] = CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
        [WEIR_DEVICE_COPY_ENGINES] = CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT,
        [WEIR_DEVICE_CONCURRENT_KERNELS] = CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS,
        [WEIR_DEVICE_MAPS_HOST_MEMORY] = CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY,
        [WEIR_DEVICE_MANAGED_MEMORY] = CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY,
        [WEIR_DEVICE_INTEGRATED] = CU_DEVICE_ATTRIBUTE_INTEGRATED,
        [WEIR_DEVICE_COMPUTE_MODE] = CU_DEVICE_ATTRIBUTE_COMPUTE_MODE,
        [WEIR_DEVICE_MAX_UNIT_THREADS] = CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
        [WEIR_DEVICE_CONCURRENT_MANAGED] = CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS,
        [WEIR_DEVICE_MAX_BLOCK_X] = CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X,
        [WEIR_DEVICE_MAX_BLOCK_Y] = CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
        [WEIR_DEVICE_MAX_BLOCK_Z] = CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z,
        [WEIR_DEVICE_MAX_GRID_X] = CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X,
        [WEIR_DEVICE_MAX_GRID_Y] = CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
        [WEIR_DEVICE_MAX_GRID_Z] = CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z,
    };
    int found = 0;

    WR_TRY(WR_CUDA(cuDeviceGetAttribute, &found, attributes[attr], handles[device]));
    *value = found;
    return WEIR_OK;
}

static weir_status describe_arch(CUdevice device, char text[WR_TEXT_BYTES])
{
    int major = 0;
    int minor = 0;

    WR_TRY(WR_CUDA(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                   device));
    WR_TRY(WR_CUDA(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                   device));
    (void)snprintf(text, WR_TEXT_BYTES, "sm_%d%d", major, minor);
    return WEIR_OK;
}

weir_status wr_cuda_device_text(int device, weir_device_text which, char text[WR_TEXT_BYTES])
{
    CUuuid uuid;

    if (which == WEIR_DEVICE_NAME)
        return WR_CUDA(cuDeviceGetName, text, WR_TEXT_BYTES, handles[device]);
    if (which == WEIR_DEVICE_ARCH)
        return describe_arch(handles[device], text);
    if (which == WEIR_DEVICE_PCI_BUS_ID)
        return WR_CUDA(cuDeviceGetPCIBusId, text, WR_TEXT_BYTES, handles[device]);
    WR_TRY(WR_CUDA(cuDeviceGetUuid, &uuid, handles[device]));
    wr_format_uuid(uuid.bytes, text);
    return WEIR_OK;
}

weir_status wr_cuda_peer_query(int device, int peer, bool *can_access)
{
    int found = 0;

    WR_TRY(WR_CUDA(cuDeviceCanAccessPeer, &found, handles[device], handles[peer]));
    *can_access = found != 0;
    return WEIR_OK;
}
