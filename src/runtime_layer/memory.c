/* Allocating, pinning and identifying memory. */
#include "runtime_layer/capture.h"
#include "runtime_layer/registry.h"

#include <stdatomic.h>

enum { PITCH_ALIGNMENT = 512 };

/* A device's pool goes by the address of its release threshold, which is only kept: weir's pools
 * give memory back by themselves. */
static _Atomic(uint64_t) thresholds[LAYER_MAX_DEVICES];

/* So that a reset of the device can free it. */
static cudaError_t keep(void *ptr, int device)
{
    cudaError_t error =
        ptr != NULL ? layer_remember((layer_entry){LAYER_MEMORY, ptr, ptr, .device = device})
                    : cudaSuccess;

    if (error != cudaSuccess)
        (void)weir_free(ptr);
    return error;
}

static cudaError_t allocate(weir_memory kind, size_t size, void **ptr)
{
    int device;

    TRY(layer_capture_forbid());
    TRY(layer_GetDevice(&device));
    TRY_WEIR(weir_malloc(device, kind, size, ptr));
    return keep(*ptr, device);
}

cudaError_t layer_Malloc(void **ptr, size_t size)
{
    return allocate(WEIR_MEMORY_DEVICE, size, ptr);
}

cudaError_t layer_MallocPitch(void **ptr, size_t *pitch, size_t width, size_t height)
{
    size_t padded = width + -width % PITCH_ALIGNMENT, size;

    REQUIRE(pitch != NULL);
    if (padded < width || __builtin_mul_overflow(padded, height, &size))
        return cudaErrorMemoryAllocation;
    TRY(layer_Malloc(ptr, size));
    *pitch = padded;
    return cudaSuccess;
}

cudaError_t layer_Malloc3D(struct cudaPitchedPtr *ptr, struct cudaExtent extent)
{
    size_t rows;

    REQUIRE(ptr != NULL);
    if (__builtin_mul_overflow(extent.height, extent.depth, &rows))
        return cudaErrorMemoryAllocation;
    TRY(layer_MallocPitch(&ptr->ptr, &ptr->pitch, extent.width, rows));
    ptr->xsize = extent.width;
    ptr->ysize = extent.height;
    return cudaSuccess;
}

cudaError_t layer_MallocManaged(void **ptr, size_t size, unsigned flags)
{
    REQUIRE(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
    return allocate(WEIR_MEMORY_MANAGED, size, ptr);
}

cudaError_t layer_MallocHost(void **ptr, size_t size)
{
    return allocate(WEIR_MEMORY_PINNED, size, ptr);
}

/* All pinned memory is portable, mapped and coherent. */
cudaError_t layer_HostAlloc(void **ptr, size_t size, unsigned flags)
{
    REQUIRE(flags < 2 * hipHostMallocNonCoherent);
    return layer_MallocHost(ptr, size);
}

static cudaError_t forget(void *ptr, bool pinned)
{
    weir_pointer_info info;
    layer_entry entry;

    TRY_WEIR(weir_pointer_query(ptr, &info));
    if (info.base != NULL && (info.kind == WEIR_MEMORY_PINNED) != pinned)
        return layer_fail(cudaErrorInvalidValue, "this call does not free that kind of memory");
    (void)layer_forget(LAYER_MEMORY, ptr, &entry);
    return cudaSuccess;
}

cudaError_t layer_Free(void *ptr)
{
    TRY(layer_capture_forbid());
    TRY(forget(ptr, false));
    return layer_error(weir_free(ptr));
}

cudaError_t layer_FreeHost(void *ptr)
{
    TRY(layer_capture_forbid());
    TRY(forget(ptr, true));
    return layer_error(weir_free(ptr));
}

cudaError_t layer_HostRegister(void *ptr, size_t size, unsigned flags)
{
    REQUIRE(flags < 2 * cudaHostRegisterReadOnly);
    weir_status status = weir_host_register(ptr, size);
    return status == WEIR_ERR_OVERLAP ? cudaErrorHostMemoryAlreadyRegistered : layer_error(status);
}

cudaError_t layer_HostUnregister(void *ptr)
{
    cudaError_t error = layer_error(weir_host_unregister(ptr));

    return error == cudaErrorInvalidValue ? cudaErrorHostMemoryNotRegistered : error;
}

cudaError_t layer_HostGetDevicePointer(void **device_ptr, void *ptr, unsigned flags)
{
    weir_pointer_info info;

    REQUIRE(device_ptr != NULL && flags == 0);
    TRY_WEIR(weir_pointer_query(ptr, &info));
    REQUIRE(info.kind == WEIR_MEMORY_PINNED || info.kind == WEIR_MEMORY_MANAGED);
    *device_ptr = info.device_ptr;
    return cudaSuccess;
}

cudaError_t layer_PointerGetAttributes(struct cudaPointerAttributes *attributes, const void *ptr)
{
    static const enum cudaMemoryType types[] = {[WEIR_MEMORY_PAGEABLE] = cudaMemoryTypeUnregistered,
                                                [WEIR_MEMORY_PINNED] = cudaMemoryTypeHost,
                                                [WEIR_MEMORY_DEVICE] = cudaMemoryTypeDevice,
                                                [WEIR_MEMORY_MANAGED] = cudaMemoryTypeManaged};
    weir_pointer_info info;

    REQUIRE(attributes != NULL);
    TRY_WEIR(weir_pointer_query(ptr, &info));
    if (info.kind == WEIR_MEMORY_PINNED)
        TRY(layer_GetDevice(&info.device));
    *attributes = (struct cudaPointerAttributes){
        .type = types[info.kind],
        .device = info.kind == WEIR_MEMORY_PAGEABLE ? cudaInvalidDeviceId : info.device,
        .devicePointer = info.device_ptr,
        .hostPointer = info.kind == WEIR_MEMORY_DEVICE ? NULL : (void *)ptr};
    return cudaSuccess;
}

cudaError_t layer_MemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    size_t unwanted;
    int device;

    TRY(layer_GetDevice(&device));
    return layer_error(weir_device_memory(device, free_bytes != NULL ? free_bytes : &unwanted,
                                          total_bytes != NULL ? total_bytes : &unwanted));
}

cudaError_t layer_MemPrefetchAsync(const void *ptr, size_t size, int device, cudaStream_t stream)
{
    weir_stream found;

    TRY(layer_stream(stream, &found));
    return layer_error(weir_prefetch_async(ptr, size, device, found));
}

static cudaError_t require_managed(const void *ptr, size_t size)
{
    weir_pointer_info info;

    TRY_WEIR(weir_pointer_query(ptr, &info));
    REQUIRE(info.kind == WEIR_MEMORY_MANAGED);
    REQUIRE(size <= info.size - (size_t)((const char *)ptr - (char *)info.base));
    return cudaSuccess;
}

/* This and the next change only speed where host and device may use managed memory at once. */
cudaError_t layer_MemAdvise(const void *ptr, size_t size, enum cudaMemoryAdvise advice, int device)
{
    (void)device;
    REQUIRE(advice >= cudaMemAdviseSetReadMostly && advice <= cudaMemAdviseUnsetAccessedBy);
    return require_managed(ptr, size);
}

cudaError_t layer_StreamAttachMemAsync(cudaStream_t stream, void *ptr, size_t size, unsigned flags)
{
    weir_stream found;

    REQUIRE(flags != 0 && flags <= cudaMemAttachSingle);
    TRY(layer_stream(stream, &found));
    return require_managed(ptr, size);
}

cudaError_t layer_MallocAsync(void **ptr, size_t size, cudaStream_t stream)
{
    weir_stream found;
    int device;

    TRY(layer_stream(stream, &found));
    TRY_WEIR(weir_stream_device(found, &device));
    TRY_WEIR(weir_malloc_async(WEIR_MEMORY_DEVICE, size, found, ptr));
    return keep(*ptr, device);
}

cudaError_t layer_FreeAsync(void *ptr, cudaStream_t stream)
{
    weir_stream found;

    TRY(layer_stream(stream, &found));
    TRY(forget(ptr, false));
    return layer_error(weir_free_async(ptr, found));
}

cudaError_t layer_DeviceGetDefaultMemPool(cudaMemPool_t *pool, int device)
{
    size_t used;

    REQUIRE(pool != NULL);
    TRY_WEIR(weir_pool_get_stat(device, WEIR_MEMORY_DEVICE, WEIR_POOL_USED_BYTES, &used));
    *pool = (cudaMemPool_t)&thresholds[device];
    return cudaSuccess;
}

static cudaError_t find_pool(cudaMemPool_t pool, int *device)
{
    for (*device = 0; *device < LAYER_MAX_DEVICES; ++*device)
        if (pool == (cudaMemPool_t)&thresholds[*device])
            return cudaSuccess;
    return layer_fail(cudaErrorInvalidValue, "that is no pool");
}

cudaError_t layer_MemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute,
                                      void *value)
{
    int device;

    REQUIRE(value != NULL && attribute == cudaMemPoolAttrReleaseThreshold);
    TRY(find_pool(pool, &device));
    thresholds[device] = *(uint64_t *)value;
    return cudaSuccess;
}

cudaError_t layer_MemPoolGetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute,
                                      void *value)
{
    static const weir_pool_stat stats[] = {
        [cudaMemPoolAttrReservedMemCurrent] = WEIR_POOL_RESERVED_BYTES,
        [cudaMemPoolAttrReservedMemHigh] = WEIR_POOL_PEAK_RESERVED_BYTES,
        [cudaMemPoolAttrUsedMemCurrent] = WEIR_POOL_USED_BYTES};
    int device;

    REQUIRE(value != NULL);
    REQUIRE(attribute >= cudaMemPoolAttrReleaseThreshold &&
            attribute <= cudaMemPoolAttrUsedMemCurrent);
    TRY(find_pool(pool, &device));
    if (attribute != cudaMemPoolAttrReleaseThreshold)
        return layer_error(weir_pool_get_stat(device, WEIR_MEMORY_DEVICE, stats[attribute], value));
    *(uint64_t *)value = thresholds[device];
    return cudaSuccess;
}

cudaError_t layer_MemPoolTrimTo(cudaMemPool_t pool, size_t keep_bytes)
{
    int device;

    TRY(find_pool(pool, &device));
    return layer_error(weir_pool_trim(device, WEIR_MEMORY_DEVICE, keep_bytes));
}
