/* Taking blocks from a pool and giving them back, and when a pool grows. */
#include "common/memory/pool.h"

#include "common/memory/index.h"
#include "common/memory/release.h"

#include <stdlib.h>
#include <string.h>

#define TINY_BLOCK (32 * WR_KIB)
#define SMALL_BLOCK (256 * WR_KIB)
#define SMALL_SLAB (2 * WR_MIB) /* a GPU's page */
#define MEDIUM_BLOCK (4 * WR_MIB)
#define MEDIUM_SLAB (16 * WR_MIB)
#define LEAST_LARGE_SLAB (16 * WR_MIB)
/* Before it grows past its peak use by more than a fifth and this, a pool releases idle slabs. */
#define CACHED_BYTES (32 * WR_MIB)

/* A pool whose quick search misses twice within this many frees is cramped. */
enum { FREES_BETWEEN_MISSES = 64 };

typedef struct request {
    wr_pool *pool;
    wr_pool_cache *own; /* NULL for pinned memory, which the host may write at once */
    wr_tier tier;
    size_t size, limit;
    void *ptr; /* NULL until it is met */
} request;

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

/* Takes the lock, with a node in hand for a split. */
static inline weir_status lock_with_spare(wr_pool *pool)
{
    wr_spin_lock(&pool->lock);
    if (WR_LIKELY(pool->spares != NULL))
        return WEIR_OK;
    wr_spin_unlock(&pool->lock);

    wr_block *spare = malloc(sizeof(*spare));
    if (spare == NULL)
        return wr_fail_memory("a pool's records");
    wr_spin_lock(&pool->lock);
    spare->after = pool->spares;
    pool->spares = spare;
    return WEIR_OK;
}

static inline weir_status search(request *wanted, wr_effort effort)
{
    wr_pool *pool = wanted->pool;

    WR_TRY(lock_with_spare(pool));
    wanted->ptr = wr_blocks_take(pool, wanted->own, wanted->tier, wanted->size, effort);
    wr_spin_unlock(&pool->lock);
    return WEIR_OK;
}

static size_t usual_slab_size(const request *wanted)
{
    if (wanted->tier != WR_TIER_LARGE)
        return wanted->tier == WR_TIER_MEDIUM ? MEDIUM_SLAB : SMALL_SLAB;
    /* Room for a whole number of such blocks, since sizes tend to repeat. */
    size_t block = wr_round_up(wanted->size, 64 * WR_KIB);
    return wr_round_up((LEAST_LARGE_SLAB + block - 1) / block * block, SMALL_SLAB);
}

/* Counts up to `most` bytes as reserved, as far as the limit allows; 0 if too few. */
static size_t reserve(const request *wanted, size_t most)
{
    wr_pool *pool = wanted->pool;

    wr_spin_lock(&pool->lock);
    size_t limit = wr_min(wanted->limit, pool->limit);
    size_t size = wr_min(most, limit - wr_min(limit, pool->reserved));
    size = size < wanted->size ? 0 : size;
    pool->reserved += size;
    wr_spin_unlock(&pool->lock);
    return size;
}

/* Running out of memory here leaves the request unmet, and is no failure yet. */
static weir_status add_slab(request *wanted, size_t most)
{
    wr_pool *pool = wanted->pool;
    size_t size = reserve(wanted, most);
    wr_slab *slab = NULL;

    if (size == 0)
        return WEIR_OK;
    weir_status status = wr_slab_make(pool, wanted->tier, size, &slab);
    if (status == WEIR_OK && (status = lock_with_spare(pool)) != WEIR_OK)
        wr_slab_destroy(pool, slab);
    if (status == WEIR_OK) {
        wr_list_append(&pool->slabs, &slab->in_pool);
        pool->peak_reserved = wr_max(pool->peak_reserved, pool->reserved);
        wr_block_give(pool, slab->first, &pool->clean, 0);
        wanted->ptr = wr_block_carve(pool, slab->first, wanted->size);
    } else {
        wr_spin_lock(&pool->lock);
        pool->reserved -= size;
    }
    wr_spin_unlock(&pool->lock);
    return status == WEIR_ERR_OUT_OF_MEMORY ? WEIR_OK : status;
}

static weir_status grow(request *wanted, size_t most)
{
    wr_slabs_begin_move();
    weir_status status = add_slab(wanted, most);
    wr_slabs_end_move(wanted->ptr != NULL);
    return status;
}

/* What the pool may keep besides a new slab of `size` bytes. */
static size_t worth_keeping(const request *wanted, size_t size)
{
    wr_pool *pool = wanted->pool;
    size_t peak = WR_POOL_READ(pool, wr_max(pool->peak_used, pool->used + wanted->size));

    return peak + peak / 5 + CACHED_BYTES - size;
}

/* A stream that keeps merging and cutting up the same few bytes is much faster with room for a
 * block of each size that it uses. */
static bool deserves_room(const request *wanted, size_t slab_size)
{
    wr_pool *pool = wanted->pool;

    if (wanted->own == NULL || wanted->tier == WR_TIER_LARGE)
        return false;
    wr_spin_lock(&pool->lock);
    bool cramped = pool->frees - pool->frees_at_last_miss < FREES_BETWEEN_MISSES &&
                   pool->frees > FREES_BETWEEN_MISSES && wanted->own->filled[wanted->tier] != 0;
    bool affordable =
        pool->reserved + slab_size <= pool->peak_used + pool->peak_used / 8 + CACHED_BYTES;
    pool->frees_at_last_miss = pool->frees;
    wr_spin_unlock(&pool->lock);
    return cramped && affordable;
}

static weir_status take_without_waiting(request *wanted)
{
    size_t slab_size = usual_slab_size(wanted);

    if (deserves_room(wanted, slab_size))
        WR_TRY(grow(wanted, slab_size));
    if (wanted->ptr != NULL)
        return WEIR_OK;
    WR_TRY(wr_pool_poll(wanted->pool));
    WR_TRY(search(wanted, WR_EFFORT_THOROUGH));
    if (wanted->ptr != NULL)
        return WEIR_OK;
    WR_TRY(wr_pool_trim(wanted->pool, worth_keeping(wanted, slab_size), false));
    WR_TRY(grow(wanted, slab_size));
    return wanted->ptr != NULL ? WEIR_OK : search(wanted, WR_EFFORT_DESPERATE);
}

static weir_status take_after_reclaiming(request *wanted, bool thorough)
{
    WR_TRY(wr_pools_reclaim(wanted->pool->device, wanted->pool->kind, thorough));
    WR_TRY(search(wanted, WR_EFFORT_DESPERATE));
    return wanted->ptr != NULL ? WEIR_OK : grow(wanted, wr_round_up(wanted->size, WR_ALIGNMENT));
}

static weir_status refuse(const request *wanted)
{
    wr_pool *pool = wanted->pool;

    wr_spin_lock(&pool->lock);
    size_t used = pool->used;
    size_t reserved = pool->reserved;
    size_t limit = wr_min(wanted->limit, pool->limit);
    wr_spin_unlock(&pool->lock);
    wr_error_set(WEIR_ERR_OUT_OF_MEMORY, 0,
                 "no room for %zu bytes of %s memory; the pool of device %d has %zu used and %zu "
                 "reserved",
                 wanted->size, wr_memory_name(pool->kind), pool->device->index, used, reserved);
    if (limit != SIZE_MAX)
        wr_error_set(WEIR_ERR_OUT_OF_MEMORY, 0, "%s, of a limit of %zu", wr_error_cause(), limit);
    return WEIR_ERR_OUT_OF_MEMORY;
}

static bool is_within_limit(const request *wanted)
{
    wr_pool *pool = wanted->pool;

    return WR_POOL_READ(pool, pool->used + wanted->size <= wr_min(wanted->limit, pool->limit));
}

/* Memory has run out. Wait for the pool's own blocks one by one, and then for all others. */
static weir_status take_by_waiting(request *wanted)
{
    wr_pool *pool = wanted->pool;

    WR_TRY(search(wanted, WR_EFFORT_DESPERATE)); /* another thread may have added a slab */
    if (wanted->ptr != NULL || !wr_pools_could_fit(pool->device, pool->kind, wanted->size))
        return WEIR_OK;
    uint64_t before = WR_POOL_READ(pool, pool->frees);
    for (bool progressed = true; progressed && wanted->ptr == NULL;) {
        WR_TRY(take_after_reclaiming(wanted, false));
        if (wanted->ptr == NULL)
            WR_TRY(wr_pool_await(pool, before, &progressed));
    }
    return wanted->ptr != NULL ? WEIR_OK : take_after_reclaiming(wanted, true);
}

WR_COLD static weir_status take_slowly(request *wanted)
{
    uint64_t moves = wr_slabs_moves();

    WR_TRY(take_without_waiting(wanted));
    for (int left = WR_ROOM_ATTEMPTS; !wanted->ptr && left > 0 && is_within_limit(wanted); left--) {
        WR_TRY(take_by_waiting(wanted));
        if (wanted->ptr != NULL || !wr_slabs_moved_since(moves))
            break;
        moves = wr_slabs_moves();
    }
    return wanted->ptr != NULL ? WEIR_OK : refuse(wanted);
}

weir_status wr_pool_take(wr_pool *pool, wr_stream *stream, size_t size, size_t limit, void **ptr)
{
    request wanted = {.pool = pool, .size = size, .limit = limit};

    wanted.tier = (wr_tier)((size > TINY_BLOCK) + (size > SMALL_BLOCK) + (size > MEDIUM_BLOCK));
    /* Made now in any case, so that a free on this stream needs no memory. */
    WR_TRY(cache_of(pool, stream, &wanted.own));
    if (pool->kind == WEIR_MEMORY_PINNED)
        wanted.own = NULL;
    WR_TRY(search(&wanted, WR_EFFORT_QUICK));
    if (WR_UNLIKELY(wanted.ptr == NULL)) {
        struct wr_failure *latest = wr_error_set_aside();

        WR_TRY(wr_error_conclude(latest, WR_UNCANCELLED(take_slowly(&wanted))));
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
    wr_pool_cache *cache = NULL;
    wr_slab *slab = NULL;

    WR_TRY(cache_of(pool, stream, &cache));
    WR_TRY(wr_slab_wrap(memory->base, memory->size, memory->kind, &slab));
    if (!wr_index_relabel(memory->base, WR_ORIGIN_MALLOC, WR_ORIGIN_POOL_GAP)) {
        wr_slab_unwrap(slab);
        return wr_freed_meanwhile(memory->base);
    }
    wr_spin_lock(&pool->lock);
    wr_list_append(&pool->slabs, &slab->in_pool);
    pool->reserved += slab->size;
    pool->other_kinds += slab->kind != pool->kind ? slab->size : 0;
    wr_block_give(pool, slab->first, cache, ticket);
    wr_spin_unlock(&pool->lock);
    return WEIR_OK;
}
