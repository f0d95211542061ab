/* The double of libcuda: memory, pointer queries, copies and fills. */
#include "tests/doubles/core/sim.h"

#include <cuda.h>

/* The name that a CUDA 12.0 driver has. */
#undef cuMemPrefetchAsync
CUresult cuMemPrefetchAsync(CUdeviceptr devPtr, size_t count, CUdevice dstDevice, CUstream hStream);

enum { NO_DEVICE_ORDINAL = -2 };

CUresult cuMemGetInfo(size_t *free, size_t *total)
{
    return SIM_SERVE(SIM_WORKS, sim_memory_info(free, total));
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize)
{
    return SIM_SERVE(SIM_WORKS, sim_alloc(SIM_DEVICE, bytesize, dptr));
}

CUresult cuMemAllocManaged(CUdeviceptr *dptr, size_t bytesize, unsigned flags)
{
    return SIM_SERVE(SIM_WORKS,
                     flags != 0 ? sim_alloc(SIM_MANAGED, bytesize, dptr) : SIM_INVALID_VALUE);
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags)
{
    (void)Flags; /* with unified addressing it is portable and mapped anyway */
    return SIM_SERVE(SIM_WORKS, sim_alloc(SIM_PINNED, bytesize, pp));
}

CUresult cuMemFree(CUdeviceptr dptr)
{
    return SIM_SERVE(SIM_RELEASES, sim_free((void *)dptr, false));
}

CUresult cuMemFreeHost(void *p)
{
    return SIM_SERVE(SIM_RELEASES, sim_free(p, true));
}

CUresult cuMemHostRegister(void *p, size_t bytesize, unsigned Flags)
{
    (void)Flags;
    return SIM_SERVE(SIM_WORKS, sim_register(p, bytesize));
}

CUresult cuMemHostUnregister(void *p)
{
    return SIM_SERVE(SIM_RELEASES, sim_unregister(p));
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *pdptr, void *p, unsigned Flags)
{
    return SIM_SERVE(SIM_WORKS, Flags == 0 ? sim_device_pointer(pdptr, p) : SIM_INVALID_VALUE);
}

CUresult cuMemPrefetchAsync(CUdeviceptr devPtr, size_t count, CUdevice dstDevice, CUstream hStream)
{
    return SIM_SERVE(SIM_WORKS, sim_prefetch((void *)devPtr, count, dstDevice, hStream));
}

CUresult cuIpcGetMemHandle(CUipcMemHandle *pHandle, CUdeviceptr dptr)
{
    return SIM_SERVE(SIM_WORKS, sim_ipc_export(pHandle, (void *)dptr));
}

CUresult cuIpcOpenMemHandle(CUdeviceptr *pdptr, CUipcMemHandle handle, unsigned Flags)
{
    return SIM_SERVE(SIM_WORKS, Flags == CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS
                                    ? sim_ipc_open(pdptr, &handle)
                                    : SIM_INVALID_VALUE);
}

CUresult cuIpcCloseMemHandle(CUdeviceptr dptr)
{
    return SIM_SERVE(SIM_RELEASES, sim_ipc_close((void *)dptr));
}

/* Managed memory reads as device memory, and an unknown address leaves its range unwritten. */
static int pointer_attribute(CUpointer_attribute which, void *value, CUdeviceptr ptr)
{
    const sim_block *block = sim_block_at((void *)ptr);
    bool on_host = block && (block->kind == SIM_PINNED || block->kind == SIM_REGISTERED);
    unsigned type = on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;

    switch (which) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return SIM_ANSWER((unsigned *)value, block ? type : 0);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        return SIM_ANSWER((unsigned *)value, block && block->kind == SIM_MANAGED);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        return SIM_ANSWER((int *)value, block ? block->context->device : NO_DEVICE_ORDINAL);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        return SIM_ANSWER((CUdeviceptr *)value, block ? ptr : 0);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        return block ? SIM_ANSWER((CUdeviceptr *)value, (CUdeviceptr)block->base) : SIM_OK;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        return block ? SIM_ANSWER((size_t *)value, block->size) : SIM_OK;
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
        return SIM_ANSWER((unsigned long long *)value, block ? block->id : 0);
    default:
        sim_trap("the double lacks pointer attribute %d", (int)which);
    }
}

static int pointer_attributes(unsigned count, const CUpointer_attribute *which, void **values,
                              CUdeviceptr ptr)
{
    for (unsigned i = 0; i < count; i++)
        SIM_TRY(pointer_attribute(which[i], values[i], ptr));
    return SIM_OK;
}

CUresult cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute *attributes,
                                void **data, CUdeviceptr ptr)
{
    return SIM_SERVE(SIM_ASKS, pointer_attributes(numAttributes, attributes, data, ptr));
}

CUresult cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t ByteCount, CUstream hStream)
{
    return SIM_SERVE(SIM_WORKS, sim_copy_row((void *)dst, (void *)src, ByteCount, hStream));
}

static int copy_box(const CUDA_MEMCPY3D *box, CUstream stream)
{
    if (box->srcMemoryType != CU_MEMORYTYPE_UNIFIED || box->dstMemoryType != CU_MEMORYTYPE_UNIFIED)
        sim_trap("the double takes only unified addresses");
    if (box->Depth > 1 && (box->srcHeight < box->Height || box->dstHeight < box->Height))
        return SIM_INVALID_VALUE;
    return sim_copy(
        (sim_side){(void *)box->dstDevice, box->dstPitch, box->dstPitch * box->dstHeight},
        (sim_side){(void *)box->srcDevice, box->srcPitch, box->srcPitch * box->srcHeight},
        (sim_extent){box->WidthInBytes, box->Height, box->Depth}, stream);
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D *pCopy, CUstream hStream)
{
    return SIM_SERVE(SIM_WORKS, copy_box(pCopy, hStream));
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *pCopy, CUstream hStream)
{
    CUDA_MEMCPY3D box = {.srcMemoryType = pCopy->srcMemoryType,
                         .srcDevice = pCopy->srcDevice,
                         .srcPitch = pCopy->srcPitch,
                         .dstMemoryType = pCopy->dstMemoryType,
                         .dstDevice = pCopy->dstDevice,
                         .dstPitch = pCopy->dstPitch,
                         .WidthInBytes = pCopy->WidthInBytes,
                         .Height = pCopy->Height,
                         .Depth = 1};

    return SIM_SERVE(SIM_WORKS, copy_box(&box, hStream));
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream)
{
    return SIM_SERVE(SIM_WORKS, sim_fill((sim_side){(void *)dstDevice, N, 0}, uc, 1,
                                         (sim_extent){N, 1, 1}, hStream));
}

CUresult cuMemsetD32Async(CUdeviceptr dstDevice, unsigned ui, size_t N, CUstream hStream)
{
    return SIM_SERVE(SIM_WORKS, sim_fill((sim_side){(void *)dstDevice, 4 * N, 0}, ui, 4,
                                         (sim_extent){4 * N, 1, 1}, hStream));
}

CUresult cuMemsetD2D8Async(CUdeviceptr dstDevice, size_t dstPitch, unsigned char uc, size_t Width,
                           size_t Height, CUstream hStream)
{
    return SIM_SERVE(SIM_WORKS, sim_fill((sim_side){(void *)dstDevice, dstPitch, 0}, uc, 1,
                                         (sim_extent){Width, Height, 1}, hStream));
}
