/* The public calls on pools. */
#include "common/memory/alloc.h"
#include "common/memory/index.h"
#include "common/memory/pool.h"
#include "common/memory/private.h"
#include "common/runtime/call.h"
#include "common/stream/op.h"
#include "common/stream/progress.h"
#include "common/stream/watcher.h"

static inline weir_status check_pool_kind(weir_memory kind)
{
    if (WR_UNLIKELY(kind != WEIR_MEMORY_DEVICE && kind != WEIR_MEMORY_PINNED))
        return wr_fail(WEIR_ERR_INVALID_VALUE, "pools hold device or pinned memory, not kind %d",
                       (int)kind);
    return WEIR_OK;
}

static inline wr_pool *pool_for(wr_device *device, weir_memory kind)
{
    return wr_pool_of(device, kind == WEIR_MEMORY_PINNED ? WR_POOL_PINNED : WR_POOL_DEVICE);
}

weir_status wr_block_take(wr_stream *stream, weir_memory kind, size_t size, void **ptr)
{
    return wr_pool_take(pool_for(stream->device, kind), stream, size, ptr);
}

static weir_status run_alloc(wr_op *op, wr_stream *stream)
{
    void *ptr = NULL;

    WR_TRY(
        wr_pool_take(pool_for(stream->device, op->memory->kind), stream, op->memory->size, &ptr));
    op->memory->base = ptr;
    op->memory->device_base = ptr;
    return WEIR_OK;
}

weir_status wr_malloc_async(wr_stream *stream, weir_memory kind, size_t size, void **ptr)
{
    wr_extent memory = {
        .size = size, .kind = kind, .device = stream->device->index, .origin = WR_ORIGIN_POOL};
    wr_op op = {.kind = WR_OP_ALLOC, .run = run_alloc, .bytes = size, .memory = &memory};

    WR_TRY(check_pool_kind(kind));
    WR_TRY(wr_check_allocation_size(size));
    if (size > 0)
        WR_TRY(wr_submit(stream, &op));
    *ptr = memory.base;
    return WEIR_OK;
}

static inline weir_status malloc_async(weir_memory kind, size_t size, weir_stream handle,
                                       void **ptr)
{
    wr_stream *stream = NULL;

    WR_TRY(wr_stream_find_for_work(handle, &stream));
    WR_REQUIRE(ptr);
    return wr_malloc_async(stream, kind, size, ptr);
}

weir_status weir_malloc_async(weir_memory kind, size_t size, weir_stream stream, void **ptr)
{
    WR_RETURN_QUICKLY(malloc_async(kind, size, stream, ptr), "%d, %zu, %p, %p", (int)kind, size,
                      (void *)stream, (void *)ptr);
}

static weir_status run_free(wr_op *op, wr_stream *stream)
{
    uint64_t ticket = wr_progress_ticket(stream);

    if (wr_op_takes_null_order(WR_OP_FREE, stream->order))
        WR_TRY(wr_progress_settle(stream));
    return WR_LIKELY(op->slab != NULL) ? wr_pool_give(op->slab, op->memory->base, stream, ticket)
                                       : wr_pool_adopt(op->memory, stream, ticket);
}

weir_status wr_free_async(wr_stream *stream, void *ptr)
{
    wr_slab_map *slab = NULL;
    wr_extent memory;

    if (ptr == NULL)
        return WEIR_OK;
    if (WR_UNLIKELY(!wr_index_find(ptr, &memory, &slab)))
        return wr_fail(WEIR_ERR_INVALID_VALUE,
                       "%p is no live allocation of weir_malloc or weir_malloc_async", ptr);
    if (WR_UNLIKELY(memory.origin != WR_ORIGIN_POOL || memory.base != ptr))
        WR_TRY(wr_check_freeable(ptr, &memory));

    wr_op op = {
        .kind = WR_OP_FREE, .run = run_free, .bytes = memory.size, .memory = &memory, .slab = slab};
    return wr_submit(stream, &op);
}

static inline weir_status free_async(void *ptr, weir_stream handle)
{
    wr_stream *stream = NULL;

    if (ptr == NULL && handle == NULL)
        return WEIR_OK;
    WR_TRY(wr_stream_find_for_work(handle, &stream));
    return wr_free_async(stream, ptr);
}

weir_status weir_free_async(void *ptr, weir_stream stream)
{
    if (wr_is_exiting()) {
        wr_watch_free_at_exit(ptr);
        return WEIR_OK;
    }
    WR_RETURN_QUICKLY(free_async(ptr, stream), "%p, %p", ptr, (void *)stream);
}

static weir_status find_pool(int index, weir_memory kind, wr_pool **pool)
{
    wr_device *device = NULL;

    WR_TRY(check_pool_kind(kind));
    WR_TRY(wr_open_memory_device(index, kind, &device));
    *pool = pool_for(device, kind);
    return WEIR_OK;
}

static wr_pool *staging_beside(const wr_pool *pool)
{
    return wr_pool_of(pool->device,
                      pool->kind == WEIR_MEMORY_PINNED ? WR_POOL_STAGING : WR_POOL_SCRATCH);
}

static weir_status get_stat(int index, weir_memory kind, weir_pool_stat stat, size_t *value)
{
    wr_pool *pool = NULL;

    WR_REQUIRE(value);
    if ((unsigned)stat > WEIR_POOL_STAGING_BYTES)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "%d is no weir_pool_stat", (int)stat);
    WR_TRY(find_pool(index, kind, &pool));
    if (stat == WEIR_POOL_STAGING_BYTES)
        pool = staging_beside(pool);
    wr_spin_lock(&pool->lock);
    const size_t stats[] = {[WEIR_POOL_USED_BYTES] = pool->used,
                            [WEIR_POOL_RESERVED_BYTES] = pool->reserved,
                            [WEIR_POOL_PEAK_RESERVED_BYTES] = pool->peak_reserved,
                            [WEIR_POOL_STAGING_BYTES] = pool->reserved};
    wr_spin_unlock(&pool->lock);
    *value = stats[stat];
    return WEIR_OK;
}

weir_status weir_pool_get_stat(int device, weir_memory kind, weir_pool_stat stat, size_t *value)
{
    WR_RETURN(get_stat(device, kind, stat, value), "%d, %d, %d, %p", device, (int)kind, (int)stat,
              (void *)value);
}

static weir_status set_limit(int index, weir_memory kind, size_t limit)
{
    wr_pool *pool = NULL;

    WR_TRY(find_pool(index, kind, &pool));

    size_t previous = WR_POOL_READ(pool, atomic_exchange(&pool->limit, limit));
    weir_status status = wr_pool_trim(pool, limit, WR_TRIM_ALL);
    if (status != WEIR_OK)
        pool->limit = previous;
    return status;
}

weir_status weir_pool_set_limit(int device, weir_memory kind, size_t max_reserved_bytes)
{
    WR_RETURN(set_limit(device, kind, max_reserved_bytes), "%d, %d, %zu", device, (int)kind,
              max_reserved_bytes);
}

/* weir's own caches of that kind go too: the caller wants the memory back. */
static weir_status trim(int index, weir_memory kind, size_t keep_bytes)
{
    wr_pool *pool = NULL;

    WR_TRY(find_pool(index, kind, &pool));
    WR_TRY(wr_pool_trim(pool, keep_bytes, WR_TRIM_ALL));
    WR_TRY(wr_pool_trim(staging_beside(pool), 0, WR_TRIM_ALL));
    return wr_pool_trim(wr_pool_of(pool->device, WR_POOL_FREED), 0, WR_TRIM_ALL);
}

weir_status weir_pool_trim(int device, weir_memory kind, size_t keep_bytes)
{
    WR_RETURN_RELEASE(trim(device, kind, keep_bytes), "%d, %d, %zu", device, (int)kind, keep_bytes);
}
