/* Allocation, pointer queries, copies and fills. */
#include "cuda/calls.h"

static weir_status allocate(weir_memory kind, size_t size, void **ptr)
{
    CUdeviceptr address = 0;

    if (kind == WEIR_MEMORY_PINNED)
        return WR_CUDA(cuMemHostAlloc, ptr, size,
                       CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
    WR_TRY(kind == WEIR_MEMORY_MANAGED
               ? WR_CUDA(cuMemAllocManaged, &address, size, CU_MEM_ATTACH_GLOBAL)
               : WR_CUDA(cuMemAlloc, &address, size));
    *ptr = (void *)address;
    return WEIR_OK;
}

weir_status wr_cuda_alloc(int device, weir_memory kind, size_t size, void **ptr)
{
    return WR_CUDA_ON(device, allocate(kind, size, ptr));
}

weir_status wr_cuda_free(int device, weir_memory kind, void *ptr, size_t size)
{
    (void)size;
    return WR_CUDA_ON(device, kind == WEIR_MEMORY_PINNED ? WR_CUDA(cuMemFreeHost, ptr)
                                                         : WR_CUDA(cuMemFree, (CUdeviceptr)ptr));
}

static weir_status register_range(void *ptr, size_t size, void **device_ptr)
{
    unsigned flags = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP;
    CUresult result = wr_cuda.cuMemHostRegister(ptr, size, flags);
    CUdeviceptr address = 0;

    /* Read-only pages are refused unless the call says so. */
    if ((result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_OPERATING_SYSTEM) &&
        wr_cuda.cuMemHostRegister(ptr, size, flags | CU_MEMHOSTREGISTER_READ_ONLY) == CUDA_SUCCESS)
        result = CUDA_SUCCESS;
    WR_TRY(wr_cuda_status(result, "cuMemHostRegister"));

    weir_status status = WR_CUDA(cuMemHostGetDevicePointer, &address, ptr, 0);
    if (status != WEIR_OK)
        (void)wr_cuda.cuMemHostUnregister(ptr);
    *device_ptr = (void *)address;
    return status;
}

weir_status wr_cuda_register(int device, void *ptr, size_t size, void **device_ptr)
{
    return WR_CUDA_ON(device, register_range(ptr, size, device_ptr));
}

weir_status wr_cuda_unregister(int device, void *ptr)
{
    return WR_CUDA_ON(device, WR_CUDA(cuMemHostUnregister, ptr));
}

weir_status wr_cuda_prefetch(int device, const void *ptr, size_t size, int to_device, void *stream)
{
    CUdevice target = to_device == WEIR_HOST ? CU_DEVICE_CPU : wr_cuda_device(to_device);

    return WR_CUDA_ON(device, WR_CUDA(cuMemPrefetchAsync, (CUdeviceptr)ptr, size, target, stream));
}

/* This form of the query needs no context, and succeeds for addresses that it does not know. */
weir_status wr_cuda_pointer_query(const void *ptr, wr_vendor_pointer *info)
{
    CUpointer_attribute attributes[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,    CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
        CU_POINTER_ATTRIBUTE_RANGE_SIZE,     CU_POINTER_ATTRIBUTE_DEVICE_POINTER};
    unsigned type = 0;
    unsigned managed = 0;
    void *values[] = {&type, &managed, &info->device, &info->base, &info->size, &info->device_ptr};

    WR_TRY(WR_CUDA(cuPointerGetAttributes, WR_COUNT(values), attributes, values, (CUdeviceptr)ptr));
    if (type == 0)
        info->kind = WEIR_MEMORY_PAGEABLE;
    else if (managed)
        info->kind = WEIR_MEMORY_MANAGED;
    else
        info->kind = type == CU_MEMORYTYPE_HOST ? WEIR_MEMORY_PINNED : WEIR_MEMORY_DEVICE;
    return WEIR_OK;
}

_Static_assert(sizeof(CUipcMemHandle) == sizeof(wr_ipc_handle), "a handle must fit");

weir_status wr_cuda_export(int device, void *base, size_t size, wr_ipc_handle *handle)
{
    (void)size;
    return WR_CUDA_ON(device,
                      WR_CUDA(cuIpcGetMemHandle, (CUipcMemHandle *)handle, (CUdeviceptr)base));
}

weir_status wr_cuda_import(int device, const wr_ipc_handle *handle, void **base)
{
    CUdeviceptr address = 0;

    WR_TRY(WR_CUDA_ON(device, WR_CUDA(cuIpcOpenMemHandle, &address, *(const CUipcMemHandle *)handle,
                                      CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS)));
    *base = (void *)address;
    return WEIR_OK;
}

weir_status wr_cuda_close_import(int device, void *base)
{
    return WR_CUDA_ON(device, WR_CUDA(cuIpcCloseMemHandle, (CUdeviceptr)base));
}

weir_status wr_cuda_memory_id(const void *base, uint64_t *id)
{
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_BUFFER_ID;

    return WR_CUDA(cuPointerGetAttributes, 1, &attribute, (void *[]){id}, (CUdeviceptr)base);
}

WR_HOT weir_status wr_cuda_copy(int device, void *dst, const void *src, size_t size, void *stream)
{
    return WR_CUDA_BRIEFLY_ON(
        device, WR_CUDA(cuMemcpyAsync, (CUdeviceptr)dst, (CUdeviceptr)src, size, stream));
}

#define PLANE_OF(copy)                                                                             \
    .srcMemoryType = CU_MEMORYTYPE_UNIFIED, .srcDevice = (CUdeviceptr)(copy)->src,                 \
    .srcPitch = (copy)->src_pitch, .dstMemoryType = CU_MEMORYTYPE_UNIFIED,                         \
    .dstDevice = (CUdeviceptr)(copy)->dst, .dstPitch = (copy)->dst_pitch,                          \
    .WidthInBytes = (copy)->width, .Height = (copy)->height

weir_status wr_cuda_copy2d(int device, const weir_copy3d *copy, void *stream)
{
    CUDA_MEMCPY2D plane = {PLANE_OF(copy)};

    return WR_CUDA_ON(device, WR_CUDA(cuMemcpy2DAsync, &plane, stream));
}

CUDA_MEMCPY3D wr_cuda_box(const weir_copy3d *copy)
{
    return (CUDA_MEMCPY3D){PLANE_OF(copy), .srcHeight = copy->src_slice / copy->src_pitch,
                           .dstHeight = copy->dst_slice / copy->dst_pitch, .Depth = copy->depth};
}

weir_status wr_cuda_copy3d(int device, const weir_copy3d *copy, void *stream)
{
    CUDA_MEMCPY3D box = wr_cuda_box(copy);

    return WR_CUDA_ON(device, WR_CUDA(cuMemcpy3DAsync, &box, stream));
}

/* The driver puts so few bytes into the command itself, unless the device can read them later where
 * they are. */
size_t wr_cuda_prompt_upload_bytes(int device)
{
    int reads_pageable = 1;

    (void)wr_cuda.cuDeviceGetAttribute(
        &reads_pageable, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES,
        wr_cuda_device(device));
    return reads_pageable ? 0 : 4 * WR_KIB;
}

WR_HOT weir_status wr_cuda_memset(int device, void *dst, unsigned char value, size_t size,
                                  void *stream)
{
    CUdeviceptr start = (CUdeviceptr)dst;

    /* The driver enqueues whole words a little sooner, which only a small fill notices. */
    if ((start | size) % 4 == 0 && size <= WR_MIB)
        return WR_CUDA_BRIEFLY_ON(
            device, WR_CUDA(cuMemsetD32Async, start, value * 0x01010101U, size / 4, stream));
    return WR_CUDA_BRIEFLY_ON(device, WR_CUDA(cuMemsetD8Async, start, value, size, stream));
}

weir_status wr_cuda_memset2d(int device, void *dst, size_t pitch, unsigned char value, size_t width,
                             size_t height, void *stream)
{
    return WR_CUDA_ON(
        device, WR_CUDA(cuMemsetD2D8Async, (CUdeviceptr)dst, pitch, value, width, height, stream));
}
