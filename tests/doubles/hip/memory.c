/* The double of libamdhip64: memory, pointer queries, copies and fills. */
#include "tests/doubles/core/sim.h"

#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>

#if HIP_VERSION_MAJOR < 6
#define MEMORY_TYPE memoryType
#else
#define MEMORY_TYPE type
#endif

enum { NO_DEVICE_ORDINAL = -2, COARSE_GRAINED_FLAG = 8 };

hipError_t hipMemGetInfo(size_t *free, size_t *total)
{
    return SIM_SERVE(SIM_WORKS, sim_memory_info(free, total));
}

hipError_t hipMalloc(void **ptr, size_t size)
{
    return SIM_SERVE(SIM_WORKS, sim_alloc(SIM_DEVICE, size, ptr));
}

hipError_t hipMallocManaged(void **dev_ptr, size_t size, unsigned flags)
{
    return SIM_SERVE(SIM_WORKS,
                     flags != 0 ? sim_alloc(SIM_MANAGED, size, dev_ptr) : SIM_INVALID_VALUE);
}

static int alloc_pinned(void **ptr, size_t size, unsigned flags)
{
    if ((flags & hipHostMallocCoherent) && (flags & hipHostMallocNonCoherent))
        return SIM_INVALID_VALUE;
    if ((flags & hipHostMallocNonCoherent) ||
        (flags != 0 && !(flags & (hipHostMallocCoherent | hipHostMallocMapped))))
        sim_trap("flags %#x give pinned memory that is not coherent", flags);
    return sim_alloc(SIM_PINNED, size, ptr);
}

hipError_t hipHostMalloc(void **ptr, size_t size, unsigned flags)
{
    return SIM_SERVE(SIM_WORKS, alloc_pinned(ptr, size, flags));
}

hipError_t hipFree(void *ptr)
{
    return SIM_SERVE(SIM_RELEASES, sim_free(ptr, false));
}

hipError_t hipHostFree(void *ptr)
{
    return SIM_SERVE(SIM_RELEASES, sim_free(ptr, true));
}

static int register_range(void *ptr, size_t size, unsigned flags)
{
    if (flags & COARSE_GRAINED_FLAG)
        sim_trap("CUDA's read-only flag gives memory that is not coherent");
    return sim_register(ptr, size);
}

hipError_t hipHostRegister(void *hostPtr, size_t sizeBytes, unsigned flags)
{
    return SIM_SERVE(SIM_WORKS, register_range(hostPtr, sizeBytes, flags));
}

hipError_t hipHostUnregister(void *hostPtr)
{
    return SIM_SERVE(SIM_RELEASES, sim_unregister(hostPtr));
}

hipError_t hipHostGetDevicePointer(void **devPtr, void *hstPtr, unsigned flags)
{
    return SIM_SERVE(SIM_WORKS,
                     flags == 0 ? sim_device_pointer(devPtr, hstPtr) : SIM_INVALID_VALUE);
}

hipError_t hipMemPrefetchAsync(const void *dev_ptr, size_t count, int device, hipStream_t stream)
{
    return SIM_SERVE(SIM_WORKS, sim_prefetch(dev_ptr, count, device, stream));
}

hipError_t hipIpcGetMemHandle(hipIpcMemHandle_t *handle, void *devPtr)
{
    return SIM_SERVE(SIM_WORKS, sim_ipc_export(handle, devPtr));
}

hipError_t hipIpcOpenMemHandle(void **devPtr, hipIpcMemHandle_t handle, unsigned flags)
{
    return SIM_SERVE(SIM_WORKS, flags == hipIpcMemLazyEnablePeerAccess
                                    ? sim_ipc_open(devPtr, &handle)
                                    : SIM_INVALID_VALUE);
}

hipError_t hipIpcCloseMemHandle(void *devPtr)
{
    return SIM_SERVE(SIM_RELEASES, sim_ipc_close(devPtr));
}

/* Managed memory reads as host memory. */
static unsigned type_of(const sim_block *block)
{
    if (sim.version / 10000000 != HIP_VERSION_MAJOR)
        sim_trap("this library has another major version's structs and enum values");
    if (!block)
        return 0;
    return block->kind == SIM_DEVICE ? hipMemoryTypeDevice : hipMemoryTypeHost;
}

/* Device addresses are those that the current device sees, which may be none. */
static char *device_base_of(const sim_block *block)
{
    int device = sim_current_device();

    if (!block || (block->kind == SIM_DEVICE && block->context->device != device &&
                   !sim_primary(device)->reaches_peer))
        return NULL;
    return block->device_base;
}

/* The size has 32 bits and a boolean 8, and a failure is not reported. */
static int pointer_attribute(hipPointer_attribute which, void *value, const char *ptr)
{
    const sim_block *block = sim_block_at(ptr);
    char *device_base = device_base_of(block);

    switch (which) {
    case HIP_POINTER_ATTRIBUTE_MEMORY_TYPE:
        if (!block)
            sim_trap("HIP reads the memory at an unknown address, to see if it is a hipArray");
        return SIM_ANSWER((unsigned *)value, type_of(block));
    case HIP_POINTER_ATTRIBUTE_IS_MANAGED:
        return SIM_ANSWER((bool *)value, block && block->kind == SIM_MANAGED);
    case HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        return SIM_ANSWER((int *)value, block ? block->context->device : NO_DEVICE_ORDINAL);
    case HIP_POINTER_ATTRIBUTE_DEVICE_POINTER:
        return device_base ? SIM_ANSWER((void **)value, device_base + (ptr - block->base)) : SIM_OK;
    case HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        return device_base ? SIM_ANSWER((void **)value, block->base) : SIM_OK;
    case HIP_POINTER_ATTRIBUTE_RANGE_SIZE:
        return SIM_ANSWER((uint32_t *)value, block ? (uint32_t)block->size : 0);
    case HIP_POINTER_ATTRIBUTE_BUFFER_ID:
        return SIM_ANSWER((uint32_t *)value, block ? block->id : 0);
    default:
        sim_trap("the double lacks pointer attribute %d", (int)which);
    }
}

static int pointer_attributes(unsigned count, const hipPointer_attribute *which, void **values,
                              const void *ptr)
{
    for (unsigned i = 0; ptr && i < count; i++)
        SIM_TRY(pointer_attribute(which[i], values[i], ptr));
    return ptr ? SIM_OK : SIM_INVALID_VALUE;
}

hipError_t hipDrvPointerGetAttributes(unsigned numAttributes, hipPointer_attribute *attributes,
                                      void **data, hipDeviceptr_t ptr)
{
    return SIM_SERVE(SIM_ASKS, pointer_attributes(numAttributes, attributes, data, ptr));
}

static int describe_pointer(hipPointerAttribute_t *attributes, const void *ptr)
{
    const sim_block *block = sim_block_at(ptr);

    if (!ptr || (!block && HIP_VERSION_MAJOR < 6))
        return SIM_INVALID_VALUE;
    *attributes =
        (hipPointerAttribute_t){.MEMORY_TYPE = type_of(block),
                                .device = block ? block->context->device : NO_DEVICE_ORDINAL,
                                .isManaged = block && block->kind == SIM_MANAGED};
    return SIM_OK;
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t *attributes, const void *ptr)
{
    return SIM_SERVE(SIM_ASKS, describe_pointer(attributes, ptr));
}

static int address_range(void **base, size_t *size, const void *ptr)
{
    const sim_block *block = sim_block_at(ptr);

    if (!base || !size)
        sim_trap("a NULL output crashes HIP");
    if (!block)
        return SIM_NOT_FOUND;
    *base = block->kind == SIM_REGISTERED ? NULL : block->base;
    return SIM_ANSWER(size, block->size);
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t *pbase, size_t *psize, hipDeviceptr_t dptr)
{
    return SIM_SERVE(SIM_ASKS, address_range(pbase, psize, dptr));
}

static bool is_on_device(sim_side side)
{
    const sim_block *block = sim_block_at(side.ptr);

    return block && block->kind == SIM_DEVICE;
}

/* It is asked only for pitches of whole words, and has 28 bits for a pitch in elements. */
static bool engine_refuses(sim_side dst, sim_side src, sim_extent extent)
{
    size_t sizes = extent.width | dst.pitch | src.pitch | 16;
    size_t longest = (sizes & -sizes) << 28;

    return (dst.pitch | src.pitch) % 4 == 0 &&
           (((uintptr_t)dst.ptr | (uintptr_t)src.ptr) % 4 != 0 || dst.pitch > longest ||
            src.pitch > longest);
}

static int copy_plane(sim_side dst, sim_side src, sim_extent extent, hipMemcpyKind kind,
                      hipStream_t stream)
{
    if (kind != hipMemcpyDefault)
        sim_trap("an explicit direction is ignored or enforced, by version");
    if (dst.pitch < extent.width || src.pitch < extent.width)
        return hipErrorInvalidPitchValue;
    if (extent.height > 1 && (dst.pitch >= INT32_MAX || src.pitch >= INT32_MAX))
        return hipErrorInvalidPitchValue;
    if (extent.height > 1 && !(is_on_device(dst) && is_on_device(src)) &&
        engine_refuses(dst, src, extent))
        sim_trap("ROCm 7.2 waits for ever for a 2D copy that its copy engine refused");
    return sim_copy(dst, src, extent, stream);
}

hipError_t hipMemcpyAsync(void *dst, const void *src, size_t sizeBytes, hipMemcpyKind kind,
                          hipStream_t stream)
{
    return SIM_SERVE(SIM_WORKS,
                     copy_plane((sim_side){dst, sizeBytes, 0}, (sim_side){src, sizeBytes, 0},
                                (sim_extent){sizeBytes, 1, 1}, kind, stream));
}

hipError_t hipMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                            size_t height, hipMemcpyKind kind, hipStream_t stream)
{
    return SIM_SERVE(SIM_WORKS, copy_plane((sim_side){dst, dpitch, 0}, (sim_side){src, spitch, 0},
                                           (sim_extent){width, height, 1}, kind, stream));
}

static int fill_row(void *dst, int value, size_t value_size, size_t count, hipStream_t stream)
{
    size_t size = count * value_size;

    return sim_fill((sim_side){dst, size, 0}, (uint32_t)value, value_size, (sim_extent){size, 1, 1},
                    stream);
}

hipError_t hipMemsetAsync(void *dst, int value, size_t sizeBytes, hipStream_t stream)
{
    return SIM_SERVE(SIM_WORKS, fill_row(dst, value, 1, sizeBytes, stream));
}

hipError_t hipMemsetD32Async(hipDeviceptr_t dst, int value, size_t count, hipStream_t stream)
{
    return SIM_SERVE(SIM_WORKS, fill_row(dst, value, 4, count, stream));
}

hipError_t hipMemset2DAsync(void *dst, size_t pitch, int value, size_t width, size_t height,
                            hipStream_t stream)
{
    return SIM_SERVE(SIM_WORKS, sim_fill((sim_side){dst, pitch, 0}, (uint32_t)value, 1,
                                         (sim_extent){width, height, 1}, stream));
}
