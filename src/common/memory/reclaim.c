#include "common/memory/reclaim.h"

#include "common/base/error.h"
#include "common/memory/exports.h"
#include "common/stream/progress.h"
#include "common/stream/watcher.h"

weir_status wr_pool_poll(wr_pool *pool)
{
    weir_status status = WEIR_OK;
    size_t turns = 0;

    wr_spin_lock(&pool->lock);
    WR_LIST_EACH (node, &pool->busy)
        turns++;
    /* The list may change while the lock is open, so each cache goes to the back in its turn. */
    for (; status == WEIR_OK && turns > 0 && !wr_list_empty(&pool->busy); turns--) {
        wr_pool_cache *cache = WR_CONTAINER(pool->busy.next, wr_pool_cache, in_busy);
        wr_stream *stream = cache->stream;

        wr_list_remove(&cache->in_busy);
        wr_list_append(&pool->busy, &cache->in_busy);
        wr_blocks_retire(pool, cache, false);
        if (wr_list_empty(&cache->waiting) || !wr_stream_try_retain(stream))
            continue;
        wr_spin_unlock(&pool->lock);

        status = wr_progress_poll(stream);
        wr_spin_lock(&pool->lock);
        wr_blocks_retire(pool, cache, false);
        wr_spin_unlock(&pool->lock);
        wr_stream_release(stream);
        wr_spin_lock(&pool->lock);
    }
    wr_spin_unlock(&pool->lock);
    return status;
}

/* A sum that changes when a stream's oldest block does; 0 if none is older than `before`. */
static uint64_t oldest_waiting(wr_pool *pool, uint64_t before)
{
    uint64_t sum = 0;

    wr_spin_lock(&pool->lock);
    WR_LIST_EACH (node, &pool->busy) {
        const wr_pool_cache *cache = WR_CONTAINER(node, wr_pool_cache, in_busy);
        uint64_t serial = cache->arriving.block != NULL ? cache->arriving.serial : before;

        if (!wr_list_empty(&cache->waiting))
            serial = WR_CONTAINER(cache->waiting.next, wr_block, in_cache)->serial;
        /* A stream that the program is capturing cannot be asked how far it has got. */
        if (serial < before && !(cache->stream->state & WR_STATE_WAS_CAPTURED))
            sum += serial + 1;
    }
    wr_spin_unlock(&pool->lock);
    return sum;
}

/* It polls, since no vendor call waits for the first of several streams. */
weir_status wr_pool_await(wr_pool *pool, uint64_t before, bool *progressed)
{
    uint64_t at_first = oldest_waiting(pool, before);

    *progressed = at_first != 0;
    for (unsigned round = 0; *progressed && oldest_waiting(pool, before) == at_first;
         wr_backoff(&round))
        WR_TRY(wr_pool_poll(pool));
    return WEIR_OK;
}

static bool should_go(const wr_pool *pool, const wr_slab *slab, size_t keep, wr_trim which)
{
    if (slab->map != NULL ? slab->map->exported : slab->exported)
        return false;
    return (pool->reserved > keep || (slab->outgrown && which == WR_TRIM_IF_IDLE)) &&
           (which == WR_TRIM_ALL ? slab->live == 0 : wr_slab_is_clean(pool, slab));
}

static bool has_excess(wr_pool *pool, size_t keep, wr_trim which)
{
    bool possible = which == WR_TRIM_ALL;
    bool found = false;

    wr_spin_lock(&pool->lock);
    /* Every weir_malloc asks, so it must not walk over all the frees that are still pending. */
    for (int tier = 0; tier < WR_TIERS; tier++)
        possible |= pool->clean.filled[tier] != 0;
    WR_LIST_EACH (node, &pool->slabs) {
        if (found || !possible || (pool->reserved <= keep && pool->outgrown == 0))
            break;
        found = should_go(pool, WR_CONTAINER(node, wr_slab, in_pool), keep, which);
    }
    wr_spin_unlock(&pool->lock);
    return found;
}

static void release_slabs(wr_pool *pool, size_t keep, wr_trim which)
{
    wr_list detached;

    wr_list_init(&detached);
    wr_slabs_begin_move();
    wr_spin_lock(&pool->lock);
    WR_LIST_EACH (node, &pool->slabs) {
        wr_slab *slab = WR_CONTAINER(node, wr_slab, in_pool);

        if (!should_go(pool, slab, keep, which))
            continue;
        wr_slab_detach(pool, slab);
        wr_list_append(&detached, node);
    }
    wr_spin_unlock(&pool->lock);

    bool any = !wr_list_empty(&detached);
    WR_LIST_EACH (node, &detached)
        wr_slab_destroy(pool, WR_CONTAINER(node, wr_slab, in_pool));
    wr_slabs_end_move(any);
}

weir_status wr_pool_trim(wr_pool *pool, size_t keep, wr_trim which)
{
    uint64_t before = WR_POOL_READ(pool, pool->frees);
    bool idle = true;

    wr_exports_let_go();
    WR_TRY(wr_pool_poll(pool));
    if (which == WR_TRIM_ALL) {
        for (bool pending = has_excess(pool, keep, which); pending;)
            WR_TRY(wr_pool_await(pool, before, &pending));
        which = WR_TRIM_CLEAN;
    }
    if (!has_excess(pool, keep, which))
        return WEIR_OK;
    /* A program that frees too early for another device gets the checker's report, not a crash. */
    for (int i = 0; idle && i < wr_device_count; i++) {
        wr_device *device = wr_device_if_open(i);

        if (device == pool->device ||
            (device != NULL && wr_watching != NULL && wr_watching->checks && !wr_device_is_lost(i)))
            WR_TRY(which == WR_TRIM_IF_IDLE ? wr_device_is_idle(device, &idle)
                                            : wr_device_drain(device));
    }
    if (idle)
        release_slabs(pool, keep, which);
    return WEIR_OK;
}

/* Pinned memory is the host's, whichever device it was allocated for. */
static bool competes(const wr_pool *pool, const wr_device *device, weir_memory kind)
{
    bool any_kind = pool == wr_pool_of(pool->device, WR_POOL_FREED);

    if (kind == WEIR_MEMORY_PINNED)
        return any_kind || pool->kind == WEIR_MEMORY_PINNED;
    return pool->device == device && (any_kind || pool->kind == WEIR_MEMORY_DEVICE);
}

weir_status wr_pools_reclaim(wr_device *device, weir_memory kind, wr_trim which)
{
    for (int i = 0; i < wr_device_count; i++) {
        wr_device *holder = wr_device_if_open(i);

        for (int use = 0; holder != NULL && use < WR_POOL_USES; use++)
            if (competes(wr_pool_of(holder, use), device, kind))
                WR_TRY(wr_pool_trim(wr_pool_of(holder, use), 0, which));
    }
    return WEIR_OK;
}

bool wr_pools_could_fit(wr_device *device, weir_memory kind, size_t size)
{
    size_t available = 0;
    size_t total = 0;

    if (kind != WEIR_MEMORY_DEVICE)
        return true;
    wr_error_mute();
    weir_status status = wr_active->device_memory(device->index, &available, &total);
    wr_error_unmute();
    for (int use = 0; use < WR_POOL_USES; use++) {
        wr_pool *pool = wr_pool_of(device, use);

        if (competes(pool, device, kind))
            available += WR_POOL_READ(pool, pool->reserved - pool->used);
    }
    return status != WEIR_OK || size <= available;
}
