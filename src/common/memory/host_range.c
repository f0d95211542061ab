/* Calls on memory that exists already: registering host memory, and prefetching managed memory. */
#include "common/memory/extent.h"
#include "common/memory/index.h"
#include "common/memory/private.h"
#include "common/runtime/call.h"
#include "common/stream/op.h"

/* HIP before 7 checks for no overlap, so weir's check and the registration must be one step. */
static pthread_mutex_t registering = PTHREAD_MUTEX_INITIALIZER;

static weir_status register_range(wr_extent *range)
{
    void *device_ptr = NULL;
    wr_extent first;
    wr_extent last;

    WR_TRY(wr_extent_classify(range->base, &first));
    WR_TRY(wr_extent_classify(range->base + range->size - 1, &last));
    if (first.origin != WR_ORIGIN_NONE || last.origin != WR_ORIGIN_NONE ||
        wr_index_overlaps(range->base, range->size))
        return wr_fail(WEIR_ERR_OVERLAP,
                       "the %zu bytes at %p overlap memory that is registered or allocated already",
                       range->size, (void *)range->base);
    WR_TRY(wr_active->host_register(range->device, range->base, range->size, &device_ptr));
    range->device_base = device_ptr;

    weir_status status = wr_extent_add(range);
    if (status != WEIR_OK) {
        wr_error_mute();
        (void)wr_active->host_unregister(range->device, range->base);
        wr_error_unmute();
    }
    return status;
}

static weir_status host_register(void *ptr, size_t size)
{
    wr_device *device = NULL;

    if (size == 0)
        return WEIR_OK;
    WR_REQUIRE(ptr);
    if (size > WR_MAX_ALLOCATION || size > UINTPTR_MAX - (uintptr_t)ptr)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "%zu bytes from %p overflow the address space", size,
                       ptr);
    WR_TRY(wr_device_open_current(&device));

    wr_extent range = {.base = ptr,
                       .size = size,
                       .kind = WEIR_MEMORY_PINNED,
                       .device = device->index,
                       .origin = WR_ORIGIN_REGISTERED};
    pthread_mutex_lock(&registering);
    weir_status status = register_range(&range);
    pthread_mutex_unlock(&registering);
    return status;
}

weir_status weir_host_register(void *ptr, size_t size)
{
    WR_RETURN(host_register(ptr, size), "%p, %zu", ptr, size);
}

static weir_status not_registered(const void *ptr)
{
    return wr_fail(WEIR_ERR_INVALID_VALUE, "no range from weir_host_register starts at %p", ptr);
}

static weir_status host_unregister(void *ptr)
{
    wr_extent range;

    if (ptr == NULL)
        return WEIR_OK;
    if (!wr_extent_find(ptr, &range) || range.origin != WR_ORIGIN_REGISTERED || range.base != ptr)
        return not_registered(ptr);

    weir_status waited = wr_finish_users(&range);
    if (waited != WEIR_OK && waited != WEIR_ERR_DEVICE_FAULT)
        return waited;
    if (!wr_extent_remove(ptr, WR_ORIGIN_REGISTERED))
        return not_registered(ptr);

    weir_status status = wr_active->host_unregister(range.device, ptr);
    if (status != WEIR_OK && status != WEIR_ERR_DEVICE_FAULT)
        (void)wr_extent_add(&range); /* it is still registered */
    return status != WEIR_OK ? status : waited;
}

weir_status weir_host_unregister(void *ptr)
{
    WR_RETURN_RELEASE(host_unregister(ptr), "%p", ptr);
}

static weir_status run_prefetch(wr_op *op, wr_stream *stream)
{
    weir_copy range = {NULL, op->range.ptr, op->bytes};

    return wr_enqueue(wr_target_of(stream),
                      (wr_command){WR_COMMAND_PREFETCH, op->range.to_device, .range = &range});
}

static weir_status prefetch(const void *ptr, size_t size, int to_device, weir_stream handle)
{
    wr_op op = {.kind = WR_OP_PREFETCH,
                .run = run_prefetch,
                .bytes = size,
                .range = {ptr, .to_device = to_device}};
    wr_extent memory;
    wr_stream *stream = NULL;

    WR_TRY(wr_stream_find_for_work(handle, &stream));

    wr_device *target = stream->device;
    if (to_device != WEIR_HOST)
        WR_TRY(wr_device_find(to_device, &target));
    if (size == 0)
        return WEIR_OK;
    WR_TRY(wr_extent_check("ptr", ptr, size, &memory));
    if (memory.kind != WEIR_MEMORY_MANAGED)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "%p is not managed memory", ptr);
    /* It is a hint, and one that only devices with page faults can take. */
    if (!target->attrs[WEIR_DEVICE_CONCURRENT_MANAGED] ||
        !stream->device->attrs[WEIR_DEVICE_CONCURRENT_MANAGED])
        return WEIR_OK;
    return wr_submit(stream, &op);
}

weir_status weir_prefetch_async(const void *ptr, size_t size, int to_device, weir_stream stream)
{
    WR_RETURN(prefetch(ptr, size, to_device, stream), "%p, %zu, %d, %p", ptr, size, to_device,
              (void *)stream);
}
