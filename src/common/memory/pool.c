/* Taking blocks from a pool and giving them back. */
#include "common/memory/pool.h"

#include "common/memory/exports.h"
#include "common/memory/grow.h"
#include "common/memory/index.h"
#include "common/memory/release.h"
#include "common/stream/watcher.h"

#include <stdlib.h>
#include <string.h>

#define TINY_BLOCK (32 * WR_KIB)
#define SMALL_BLOCK (256 * WR_KIB)
#define MEDIUM_BLOCK (4 * WR_MIB)

weir_status wr_pools_open(wr_device *device)
{
    device->pools = aligned_alloc(WR_CACHE_LINE, sizeof(*device->pools));
    if (device->pools == NULL)
        return wr_fail_memory("a device's pools");
    memset(device->pools, 0, sizeof(*device->pools));
    for (int use = 0; use < WR_POOL_USES; use++) {
        wr_pool *pool = wr_pool_of(device, use);
        bool pinned = use == WR_POOL_PINNED || use == WR_POOL_STAGING;

        pool->device = device;
        pool->kind = pinned ? WEIR_MEMORY_PINNED : WEIR_MEMORY_DEVICE;
        pool->limit = SIZE_MAX;
        pool->for_transfers = use == WR_POOL_STAGING || use == WR_POOL_SCRATCH;
        if (wr_watching != NULL && wr_watching->checks && !wr_active->is_gpu &&
            !pool->for_transfers)
            pool->gap = WR_ALIGNMENT;
        wr_list_init(&pool->slabs);
        wr_list_init(&pool->busy);
        wr_cache_init(&pool->clean, pool, NULL);
    }
    return WEIR_OK;
}

void wr_pools_forget_stream(wr_stream *stream)
{
    wr_pool_cache *cache = atomic_exchange(&stream->pool_caches, NULL);

    for (wr_pool_cache *next = NULL; cache != NULL; cache = next) {
        next = cache->next_of_stream;
        wr_spin_lock(&cache->pool->lock);
        wr_blocks_retire(cache->pool, cache, true);
        wr_spin_unlock(&cache->pool->lock);
        free(cache);
    }
}

void wr_pools_close(wr_device *device)
{
    /* Streams are closed later. Once a device has been open, any of them may hold its blocks. */
    for (int i = 0; i < wr_device_count; i++) {
        wr_device *holder = i == device->index ? device : wr_device_if_open(i);

        if (holder == device || (holder != NULL && atomic_load(&device->open)))
            wr_streams_each(holder, wr_pools_forget_stream);
    }
    for (int use = 0; use < WR_POOL_USES; use++) {
        wr_pool *pool = wr_pool_of(device, use);

        WR_LIST_EACH (node, &pool->slabs)
            wr_slab_destroy(pool, WR_CONTAINER(node, wr_slab, in_pool));
        for (wr_block *spare = pool->spares, *next = NULL; spare != NULL; spare = next) {
            next = spare->after;
            free(spare);
        }
    }
    free(device->pools);
    device->pools = NULL;
}

/* Two threads that race may each add a cache for one pool. Only one is found again, and the other's
 * blocks still become clean. */
static weir_status add_cache(wr_pool *pool, wr_stream *stream, wr_pool_cache **cache)
{
    *cache = malloc(sizeof(**cache));
    if (*cache == NULL)
        return wr_fail_memory("a pool's records");
    wr_cache_init(*cache, pool, stream);
    while (!atomic_compare_exchange_weak(&stream->pool_caches, &(*cache)->next_of_stream, *cache))
        continue;
    return WEIR_OK;
}

static inline weir_status cache_of(wr_pool *pool, wr_stream *stream, wr_pool_cache **cache)
{
    *cache = atomic_load_explicit(&stream->pool_caches, memory_order_acquire);
    while (*cache != NULL && (*cache)->pool != pool)
        *cache = (*cache)->next_of_stream;
    return WR_LIKELY(*cache != NULL) ? WEIR_OK : add_cache(pool, stream, cache);
}

weir_status wr_pool_take(wr_pool *pool, wr_stream *stream, size_t size, void **ptr)
{
    wr_pool_request wanted = {.pool = pool, .size = size};

    wanted.tier = (wr_tier)((size > TINY_BLOCK) + (size > SMALL_BLOCK) + (size > MEDIUM_BLOCK));
    /* Made now in any case, so that a free on this stream needs no memory. */
    WR_TRY(cache_of(pool, stream, &wanted.cache));
    WR_TRY(wr_pool_search(&wanted, WR_EFFORT_QUICK));
    if (WR_UNLIKELY(wanted.ptr == NULL)) {
        struct wr_failure *latest = wr_error_set_aside();

        WR_TRY(wr_error_conclude(latest, WR_UNCANCELLED(wr_pool_take_slowly(&wanted))));
    }
    *ptr = wanted.ptr;
    return WEIR_OK;
}

weir_status wr_pool_give(wr_slab_map *map, const void *ptr, wr_stream *stream, uint64_t ticket)
{
    wr_pool *pool = atomic_load_explicit(&map->pool, memory_order_acquire);

    if (pool == NULL)
        return wr_freed_meanwhile(ptr);

    wr_pool_cache *cache = &pool->clean;
    if (stream != NULL)
        WR_TRY(cache_of(pool, stream, &cache));
    if (WR_UNLIKELY(map->exported))
        WR_TRY(wr_exports_end(ptr, NULL));
    wr_spin_lock(&pool->lock);
    size_t requested = 0;
    wr_block *block =
        atomic_load(&map->pool) == pool ? wr_slab_map_end(map, ptr, &requested) : NULL;
    pool->used -= requested;
    if (block != NULL && stream != NULL && pool->kind == WEIR_MEMORY_DEVICE)
        wr_block_give_soon(pool, block, cache, ticket);
    else if (block != NULL)
        wr_block_give(pool, block, cache, ticket);
    wr_spin_unlock(&pool->lock);
    if (block == NULL)
        return wr_freed_meanwhile(ptr);
    for (size_t at = 0; at < sizeof(*block) + WR_CACHE_LINE; at += WR_CACHE_LINE)
        __builtin_prefetch((const char *)block + wr_min(at, sizeof(*block) - 1), 1);
    return WEIR_OK;
}

weir_status wr_pool_adopt(const wr_extent *memory, wr_stream *stream, uint64_t ticket)
{
    wr_pool *pool = wr_pool_of(wr_device_if_open(memory->device), WR_POOL_FREED);
    wr_pool_cache *cache = &pool->clean;
    wr_slab *slab = NULL;

    if (stream != NULL)
        WR_TRY(cache_of(pool, stream, &cache));
    WR_TRY(wr_slab_wrap(memory->base, memory->size, memory->kind, &slab));
    bool taken = wr_index_relabel(memory->base, WR_ORIGIN_MALLOC, WR_ORIGIN_POOL_GAP);
    weir_status status =
        taken ? wr_exports_end(memory->base, &slab->exported) : wr_freed_meanwhile(memory->base);
    if (status != WEIR_OK) {
        if (taken)
            (void)wr_index_relabel(memory->base, WR_ORIGIN_POOL_GAP, WR_ORIGIN_MALLOC);
        wr_slab_unwrap(slab);
        return status;
    }
    wr_spin_lock(&pool->lock);
    wr_list_append(&pool->slabs, &slab->in_pool);
    pool->reserved += slab->size;
    pool->other_kinds += slab->kind != pool->kind ? slab->size : 0;
    wr_block_give(pool, slab->first, cache, ticket);
    wr_spin_unlock(&pool->lock);
    return WEIR_OK;
}

uint64_t wr_allocation_id(const void *ptr)
{
    wr_slab_map *map = NULL;
    wr_extent extent;
    uint64_t id = wr_index_whole(ptr, &extent, &map) * UINT64_C(0x9e3779b97f4a7c15);
    wr_pool *pool = id != 0 && map != NULL ? map->pool : NULL;
    size_t start = 0;
    size_t size = 0;

    if (pool == NULL)
        return id != 0 && map == NULL && extent.origin != WR_ORIGIN_POOL_GAP ? id : 0;
    wr_spin_lock(&pool->lock);
    bool live =
        map->pool == pool && wr_slab_map_find(map, (uintptr_t)ptr - map->base, &start, &size);
    id = live ? id + wr_slab_map_block(map, start >> map->shift)->serial : 0;
    wr_spin_unlock(&pool->lock);
    return id;
}
