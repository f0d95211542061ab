#include "common/memory/grow.h"

#include "common/base/extent.h"
#include "common/memory/reclaim.h"

#define SMALL_SLAB (2 * WR_MIB) /* a GPU's page */
#define MEDIUM_SLAB (16 * WR_MIB)
#define LEAST_LARGE_SLAB (16 * WR_MIB)
/* Before it grows past its peak use by more than a fifth and this, a pool releases idle slabs. */
#define CACHED_BYTES (32 * WR_MIB)
/* The most room to grow that a block gets: at first, and once it has outgrown a slab. */
#define FIRST_HEADROOM (16 * WR_MIB)
#define MOST_HEADROOM WR_GIB
/* With this much staging in flight on a device, a stream that has more than its share waits. */
#define STAGING_BOUND (256 * WR_MIB)
#define STAGING_SHARE (16 * WR_MIB)

/* A pool whose quick search misses twice within this many frees is cramped. */
enum { FREES_BETWEEN_MISSES = 64 };

static size_t in_whole_pages(size_t size)
{
    return size / SMALL_SLAB * SMALL_SLAB;
}

/* Room for a whole number of such blocks, in at most an eighth of what their tier has already. */
static size_t measured_slab_size(const wr_pool_request *wanted, size_t usual)
{
    wr_pool *pool = wanted->pool;
    size_t block = wr_round_up(wanted->size, usual / WR_SLAB_GRANULES);
    size_t of_tier = 0;

    wr_spin_lock(&pool->lock);
    WR_LIST_EACH (node, &pool->slabs) {
        const wr_slab *slab = WR_CONTAINER(node, wr_slab, in_pool);

        of_tier += slab->tier == wanted->tier ? slab->size : 0;
        if (of_tier / 8 >= usual)
            break;
    }
    wr_spin_unlock(&pool->lock);

    size_t count = wr_min(of_tier / 8, usual) / block;
    return count > 1 ? count * block : wr_round_up(wanted->size, WR_ALIGNMENT);
}

static size_t usual_slab_size(const wr_pool_request *wanted)
{
    size_t shared = wanted->tier == WR_TIER_MEDIUM ? MEDIUM_SLAB : SMALL_SLAB;

    if (wr_pool_has_limit(wanted->pool))
        return measured_slab_size(wanted, shared);
    if (wanted->tier != WR_TIER_LARGE)
        return shared;
    /* Room for a whole number of such blocks, since sizes tend to repeat. */
    size_t block = wr_round_up(wanted->size + wanted->pool->gap, 64 * WR_KIB);
    return wr_round_up((LEAST_LARGE_SLAB + block - 1) / block * block, SMALL_SLAB) +
           in_whole_pages(wr_min(block / 32, FIRST_HEADROOM));
}

/* Counts up to `most` bytes as reserved, as far as the limit allows; 0 if too few. */
static size_t reserve(const wr_pool_request *wanted, size_t most)
{
    wr_pool *pool = wanted->pool;

    wr_spin_lock(&pool->lock);
    size_t limit = pool->limit;
    size_t size = wr_min(most, limit - wr_min(limit, pool->reserved));
    size = size < wanted->size ? 0 : size;
    pool->reserved += size;
    wr_spin_unlock(&pool->lock);
    return size;
}

/* Running out of memory here leaves the request unmet, and is no failure yet. */
static weir_status add_slab(wr_pool_request *wanted, size_t most)
{
    wr_pool *pool = wanted->pool;
    size_t size = reserve(wanted, most);
    wr_slab *slab = NULL;

    if (size == 0)
        return WEIR_OK;
    weir_status status = wr_slab_make(pool, wanted->tier, size, &slab);
    if (status == WEIR_OK && (status = wr_pool_lock_with_spare(pool)) != WEIR_OK)
        wr_slab_destroy(pool, slab);
    if (status == WEIR_OK) {
        slab->least = wr_min(size / 2, wanted->size / 3 * 2);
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

static weir_status grow(wr_pool_request *wanted, size_t most)
{
    wr_slabs_begin_move();
    weir_status status = add_slab(wanted, most);
    wr_slabs_end_move(wanted->ptr != NULL);
    return status;
}

/* A stream that keeps merging and cutting up the same few bytes is much faster with room for a
 * block of each size that it uses. */
static bool deserves_room(const wr_pool_request *wanted, size_t slab_size)
{
    wr_pool *pool = wanted->pool;

    if (pool->kind == WEIR_MEMORY_PINNED || wanted->tier == WR_TIER_LARGE ||
        wr_pool_has_limit(pool))
        return false;
    wr_spin_lock(&pool->lock);
    bool cramped = pool->frees - pool->frees_at_last_miss < FREES_BETWEEN_MISSES &&
                   pool->frees > FREES_BETWEEN_MISSES && wanted->cache->filled[wanted->tier] != 0;
    bool affordable =
        pool->reserved + slab_size <= pool->peak_used + pool->peak_used / 8 + CACHED_BYTES;
    pool->frees_at_last_miss = pool->frees;
    wr_spin_unlock(&pool->lock);
    return cramped && affordable;
}

static size_t peak_with(const wr_pool_request *wanted)
{
    wr_pool *pool = wanted->pool;

    return WR_POOL_READ(pool, wr_max(pool->peak_used, pool->used + wanted->size));
}

/* What the pool may keep besides a new slab. */
static size_t worth_keeping(const wr_pool_request *wanted, size_t slab_size)
{
    size_t peak = peak_with(wanted);
    size_t most = wr_min(peak + peak / 5 + CACHED_BYTES, wanted->pool->limit);

    return most - wr_min(most, slab_size);
}

/* A block that keeps growing leaves slabs behind, which a busy device cannot release. So it gets
 * all the room that the pool may have. Only when it has outgrown that too, at three times its first
 * size or more, does the call wait for the device. */
static weir_status follow_growth(wr_pool_request *wanted, size_t *slab_size)
{
    wr_pool *pool = wanted->pool;
    size_t keep = worth_keeping(wanted, *slab_size);
    size_t allowed = 3 * peak_with(wanted) + 2 * CACHED_BYTES;
    size_t headroom = wr_min(MOST_HEADROOM, pool->limit / 64);

    if (!WR_POOL_READ(pool, wr_slabs_mark_outgrown(pool, wanted->size) && pool->reserved > keep))
        return WEIR_OK;
    if (pool->for_transfers) {
        *slab_size += in_whole_pages(wr_min(wanted->size, headroom));
        return WEIR_OK;
    }
    if (WR_POOL_READ(pool, pool->reserved + *slab_size > allowed)) {
        WR_TRY(wr_pool_trim(pool, keep, WR_TRIM_ALL));
        WR_TRY(wr_pool_search(wanted, WR_EFFORT_THOROUGH));
    }
    size_t room = allowed - wr_min(allowed, WR_POOL_READ(pool, pool->reserved));
    *slab_size = wr_max(*slab_size, in_whole_pages(wr_min(room, wanted->size + headroom)));
    return WEIR_OK;
}

static bool has_too_much_staging(const wr_pool_request *wanted)
{
    wr_pool *pool = wanted->pool;

    return WR_POOL_READ(pool, wanted->cache->pending > STAGING_SHARE &&
                                  pool->used + pool->pending + wanted->size > STAGING_BOUND);
}

/* Only a stream's own work ever holds it up here. */
static weir_status bound_staging(wr_pool_request *wanted)
{
    for (unsigned round = 0; wanted->ptr == NULL && has_too_much_staging(wanted);
         wr_backoff(&round)) {
        WR_TRY(wr_pool_poll(wanted->pool));
        WR_TRY(wr_pool_search(wanted, WR_EFFORT_THOROUGH));
    }
    return WEIR_OK;
}

static weir_status take_with_room(wr_pool_request *wanted)
{
    wr_pool *pool = wanted->pool;
    size_t slab_size = usual_slab_size(wanted);

    if (deserves_room(wanted, slab_size))
        WR_TRY(grow(wanted, slab_size));
    if (wanted->ptr != NULL)
        return WEIR_OK;
    /* Live blocks may have kept a lowered limit from taking hold. */
    WR_TRY(wr_pool_has_limit(pool) ? wr_pool_trim(pool, pool->limit, WR_TRIM_ALL)
                                   : wr_pool_poll(pool));
    WR_TRY(wr_pool_search(wanted, WR_EFFORT_THOROUGH));
    if (wanted->ptr != NULL)
        return WEIR_OK;
    /* Even on a device that seems idle, a release could wait for another library's stream. */
    WR_TRY(pool->for_transfers
               ? bound_staging(wanted)
               : wr_pool_trim(pool, worth_keeping(wanted, slab_size), WR_TRIM_IF_IDLE));
    if (wanted->ptr == NULL && wanted->tier == WR_TIER_LARGE)
        WR_TRY(follow_growth(wanted, &slab_size));
    return wanted->ptr != NULL ? WEIR_OK : grow(wanted, slab_size);
}

static weir_status take_any(wr_pool_request *wanted)
{
    WR_TRY(wr_pool_search(wanted, WR_EFFORT_DESPERATE));
    return wanted->ptr != NULL ? WEIR_OK : grow(wanted, wr_round_up(wanted->size, WR_ALIGNMENT));
}

/* Other pools' memory does not help a pool that is at its limit. */
static weir_status take_after_reclaiming(wr_pool_request *wanted, wr_trim which)
{
    wr_pool *pool = wanted->pool;
    size_t limit = pool->limit;
    size_t keep = limit - wr_min(limit, wanted->size);

    WR_TRY(wr_pool_trim(pool, keep, which));
    WR_TRY(take_any(wanted));
    if (wanted->ptr != NULL || WR_POOL_READ(pool, pool->reserved > keep))
        return WEIR_OK;
    WR_TRY(wr_pools_reclaim(pool->device, pool->kind, which));
    return take_any(wanted);
}

/* Memory has run out. Wait for the pool's own blocks one by one, and then for all others. */
static weir_status take_by_waiting(wr_pool_request *wanted)
{
    wr_pool *pool = wanted->pool;

    WR_TRY(take_any(wanted));
    if (wanted->ptr != NULL || !wr_pools_could_fit(pool->device, pool->kind, wanted->size))
        return WEIR_OK;
    uint64_t before = WR_POOL_READ(pool, pool->frees);
    for (bool progressed = true; progressed && wanted->ptr == NULL;) {
        WR_TRY(take_after_reclaiming(wanted, WR_TRIM_CLEAN));
        if (wanted->ptr == NULL)
            WR_TRY(wr_pool_await(pool, before, &progressed));
    }
    return wanted->ptr != NULL ? WEIR_OK : take_after_reclaiming(wanted, WR_TRIM_ALL);
}

static weir_status refuse(const wr_pool_request *wanted)
{
    wr_pool *pool = wanted->pool;

    wr_spin_lock(&pool->lock);
    size_t used = pool->used;
    size_t reserved = pool->reserved;
    size_t limit = pool->limit;
    wr_spin_unlock(&pool->lock);
    wr_error_set(WEIR_ERR_OUT_OF_MEMORY, 0,
                 "no room for %zu bytes of %s memory; the pool of device %d has %zu used and %zu "
                 "reserved",
                 wanted->size, wr_memory_name(pool->kind), pool->device->index, used, reserved);
    if (limit != SIZE_MAX)
        wr_error_set(WEIR_ERR_OUT_OF_MEMORY, 0, "%s, of a limit of %zu", wr_error_cause(), limit);
    return WEIR_ERR_OUT_OF_MEMORY;
}

static bool is_within_limit(const wr_pool_request *wanted)
{
    wr_pool *pool = wanted->pool;

    return WR_POOL_READ(pool, pool->used + wanted->size <= pool->limit);
}

weir_status wr_pool_take_slowly(wr_pool_request *wanted)
{
    uint64_t moves = wr_slabs_moves();

    if (is_within_limit(wanted))
        WR_TRY(take_with_room(wanted));
    for (int left = WR_ROOM_ATTEMPTS; !wanted->ptr && left > 0 && is_within_limit(wanted); left--) {
        WR_TRY(take_by_waiting(wanted));
        if (wanted->ptr != NULL || !wr_slabs_moved_since(moves))
            break;
        moves = wr_slabs_moves();
    }
    return wanted->ptr != NULL ? WEIR_OK : refuse(wanted);
}
