/* Allocation, pointer queries, copies and fills. */
#include "hip/calls.h"

static weir_status allocate(weir_memory kind, size_t size, void **ptr)
{
    /* "Portable" alone would give memory that is not coherent. */
    if (kind == WEIR_MEMORY_PINNED)
        return WR_HIP(hipHostMalloc, ptr, size,
                      hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent);
    if (kind == WEIR_MEMORY_MANAGED)
        return WR_HIP(hipMallocManaged, ptr, size, hipMemAttachGlobal);
    return WR_HIP(hipMalloc, ptr, size);
}

weir_status wr_hip_alloc(int device, weir_memory kind, size_t size, void **ptr)
{
    return WR_HIP_ON(device, allocate(kind, size, ptr));
}

weir_status wr_hip_free(int device, weir_memory kind, void *ptr, size_t size)
{
    (void)size;
    return WR_HIP_ON(device,
                     kind == WEIR_MEMORY_PINNED ? WR_HIP(hipHostFree, ptr) : WR_HIP(hipFree, ptr));
}

static weir_status register_range(void *ptr, size_t size, void **device_ptr)
{
    WR_TRY(WR_HIP(hipHostRegister, ptr, size, hipHostRegisterPortable | hipHostRegisterMapped));

    weir_status status = WR_HIP(hipHostGetDevicePointer, device_ptr, ptr, 0);
    if (status != WEIR_OK)
        (void)wr_hip.hipHostUnregister(ptr);
    return status;
}

weir_status wr_hip_register(int device, void *ptr, size_t size, void **device_ptr)
{
    return WR_HIP_ON(device, register_range(ptr, size, device_ptr));
}

weir_status wr_hip_unregister(int device, void *ptr)
{
    return WR_HIP_ON(device, WR_HIP(hipHostUnregister, ptr));
}

weir_status wr_hip_prefetch(int device, const void *ptr, size_t size, int to_device, void *stream)
{
    int target = to_device == WEIR_HOST ? hipCpuDeviceId : to_device;

    return WR_HIP_ON(device, wr_hip_prefetch_to(target, ptr, size, device, stream));
}

weir_status wr_hip_pointer_query(const void *ptr, wr_vendor_pointer *info)
{
    return WR_HIP_ON(WEIR_HOST, wr_hip_ask_pointer(ptr, info));
}

_Static_assert(sizeof(hipIpcMemHandle_t) == sizeof(wr_ipc_handle), "a handle must fit");

weir_status wr_hip_export(int device, void *base, size_t size, wr_ipc_handle *handle)
{
    weir_status status =
        WR_HIP_ON(device, WR_HIP(hipIpcGetMemHandle, (hipIpcMemHandle_t *)handle, base));

    (void)size;
#ifndef WEIR_HIP_NVIDIA
    if (status != WEIR_OK)
        wr_error_prefix("some Linux kernels need HSA_ENABLE_IPC_MODE_LEGACY=0 for this");
#endif
    return status;
}

/* The flag's value changed with ROCm 6. */
weir_status wr_hip_import(int device, const wr_ipc_handle *handle, void **base)
{
    return WR_HIP_ON(device, WR_HIP(hipIpcOpenMemHandle, base, *(const hipIpcMemHandle_t *)handle,
                                    hipIpcMemLazyEnablePeerAccess));
}

weir_status wr_hip_close_import(int device, void *base)
{
    return WR_HIP_ON(device, WR_HIP(hipIpcCloseMemHandle, base));
}

/* AMD writes only the low half. */
weir_status wr_hip_memory_id(const void *base, uint64_t *id)
{
    hipPointer_attribute attribute = HIP_POINTER_ATTRIBUTE_BUFFER_ID;

    return WR_HIP_ON(WEIR_HOST, WR_HIP(hipDrvPointerGetAttributes, 1, &attribute, (void *[]){id},
                                       (hipDeviceptr_t)base));
}

WR_HOT weir_status wr_hip_copy(int device, void *dst, const void *src, size_t size, void *stream)
{
    return WR_HIP_BRIEFLY_ON(device,
                             WR_HIP(hipMemcpyAsync, dst, src, size, hipMemcpyDefault, stream));
}

weir_status wr_hip_copy2d(int device, const weir_copy3d *copy, void *stream)
{
    return WR_HIP_ON(device,
                     WR_HIP(hipMemcpy2DAsync, copy->dst, copy->dst_pitch, copy->src,
                            copy->src_pitch, copy->width, copy->height, hipMemcpyDefault, stream));
}

WR_HOT weir_status wr_hip_memset(int device, void *dst, unsigned char value, size_t size,
                                 void *stream)
{
    return WR_HIP_BRIEFLY_ON(device, WR_HIP(hipMemsetAsync, dst, value, size, stream));
}

weir_status wr_hip_memset2d(int device, void *dst, size_t pitch, unsigned char value, size_t width,
                            size_t height, void *stream)
{
    return WR_HIP_ON(device, WR_HIP(hipMemset2DAsync, dst, pitch, value, width, height, stream));
}
