#include "common/memory/block.h"

#include "common/stream/progress.h"

enum { QUICK_LOOKS = 4 };

/* Bins count in units that make a tier's sizes fit 64 of them. */
static const unsigned unit_shift[WR_TIERS] = {8, 12, 15, 20};

unsigned wr_tier_shift(wr_tier tier)
{
    return unit_shift[tier == WR_TIER_LARGE ? WR_TIER_MEDIUM : tier];
}

/* A bin for each size below 16 units, then eight for each power of two: each 2^step units wide. */
static inline unsigned step_of(size_t units)
{
    return 60 - (unsigned)__builtin_clzll(units | 8);
}

static inline unsigned bin_of(wr_tier tier, size_t size)
{
    size_t units = size >> unit_shift[tier];
    unsigned step = step_of(units);

    return (unsigned)wr_min(8 * step + (units >> step), WR_BINS - 1);
}

/* Adds at most an eighth. A large block is too costly to round, and rare enough to be cut to fit.
 */
static inline size_t rounded_size(const wr_pool *pool, wr_tier tier, size_t size)
{
    if (wr_pool_has_limit(pool))
        return size;
    size += pool->gap;
    if (tier == WR_TIER_LARGE)
        return size;
    return wr_round_up(size, (size_t)1 << (unit_shift[tier] + step_of(size >> unit_shift[tier])));
}

static inline void enter_bin(wr_block *block)
{
    wr_tier tier = block->slab->tier;
    unsigned bin = bin_of(tier, block->size);
    wr_block **head = &block->cache->bins[tier][bin];

    block->bin = bin;
    block->link_in_bin = head;
    block->next_in_bin = *head;
    if (*head != NULL)
        (*head)->link_in_bin = &block->next_in_bin;
    *head = block;
    block->cache->filled[tier] |= (uint64_t)1 << bin;
}

static inline void leave_bin(wr_block *block)
{
    wr_tier tier = block->slab->tier;

    *block->link_in_bin = block->next_in_bin;
    if (block->next_in_bin != NULL)
        block->next_in_bin->link_in_bin = block->link_in_bin;
    else if (block->cache->bins[tier][block->bin] == NULL)
        block->cache->filled[tier] &= ~((uint64_t)1 << block->bin);
}

static inline void leave_cache(wr_block *block)
{
    leave_bin(block);
    wr_list_remove(&block->in_cache);
}

static inline void keep_spare(wr_pool *pool, wr_block *node)
{
    node->after = pool->spares;
    pool->spares = node;
}

/* `block` takes over the bytes of a neighbour. Neither is in a cache. */
static inline void swallow(wr_pool *pool, wr_block *block, wr_block *neighbour)
{
    wr_slab *slab = block->slab;

    wr_slab_map_put(slab->map, wr_max(block->offset, neighbour->offset) >> slab->shift, NULL, 0);
    block->size += neighbour->size;
    if (neighbour == block->before) {
        block->offset = neighbour->offset;
        block->before = neighbour->before;
        *(block->before != NULL ? &block->before->after : &block->slab->first) = block;
    } else {
        block->after = neighbour->after;
        if (block->after != NULL)
            block->after->before = block;
    }
    keep_spare(pool, neighbour);
}

/* `block` has its cache and ticket, and is in no bin. */
static inline void merge_neighbours(wr_pool *pool, wr_block *block)
{
    for (int side = 0; side < 2; side++) {
        wr_block *next;

        while ((next = side ? block->after : block->before) != NULL &&
               next->cache == block->cache && next->ticket == block->ticket) {
            leave_cache(next);
            swallow(pool, block, next);
        }
    }
}

static inline void enter_cache(wr_pool *pool, wr_block *block, wr_pool_cache *cache,
                               uint64_t ticket)
{
    block->slab->live -= block->cache == NULL;
    block->cache = cache;
    block->ticket = ticket;
    block->loose = cache->stream != NULL;
    if (!block->loose)
        merge_neighbours(pool, block);
    enter_bin(block);
    if (!block->loose)
        return;
    wr_list_append(&cache->waiting, &block->in_cache);
    if (wr_list_empty(&cache->in_busy))
        wr_list_append(&pool->busy, &cache->in_busy);
}

static inline void admit_arrival(wr_pool *pool, wr_pool_cache *cache)
{
    wr_block *block = cache->arriving.block;

    if (block == NULL)
        return;
    cache->arriving.block = NULL;
    block->serial = cache->arriving.serial;
    enter_cache(pool, block, cache, cache->arriving.ticket);
}

void wr_block_give_soon(wr_pool *pool, wr_block *block, wr_pool_cache *cache, uint64_t ticket)
{
    admit_arrival(pool, cache);
    cache->arriving.block = block;
    cache->arriving.ticket = ticket;
    cache->arriving.serial = pool->frees++;
    if (wr_list_empty(&cache->in_busy))
        wr_list_append(&pool->busy, &cache->in_busy);
}

/* The loose blocks are the newest, so each is visited once in its life. */
static void merge_loose(wr_pool *pool, wr_pool_cache *cache)
{
    for (wr_list *node = cache->waiting.previous; node != &cache->waiting; node = node->previous) {
        wr_block *block = WR_CONTAINER(node, wr_block, in_cache);

        if (!block->loose)
            return;
        block->loose = false;
        leave_bin(block);
        merge_neighbours(pool, block);
        enter_bin(block);
    }
}

void wr_cache_init(wr_pool_cache *cache, wr_pool *pool, wr_stream *stream)
{
    *cache = (wr_pool_cache){.pool = pool, .stream = stream};
    wr_list_init(&cache->waiting);
    wr_list_init(&cache->in_busy);
}

void wr_blocks_retire(wr_pool *pool, wr_pool_cache *cache, bool all)
{
    admit_arrival(pool, cache);
    while (!wr_list_empty(&cache->waiting)) {
        wr_block *oldest = WR_CONTAINER(cache->waiting.next, wr_block, in_cache);

        if (!all && !wr_progress_reached(cache->stream, oldest->ticket))
            return;
        if (pool->kind == WEIR_MEMORY_PINNED) {
            cache->pending -= oldest->size;
            pool->pending -= oldest->size;
        }
        leave_cache(oldest);
        enter_cache(pool, oldest, &pool->clean, 0);
    }
    wr_list_remove(&cache->in_busy);
}

void wr_block_give(wr_pool *pool, wr_block *block, wr_pool_cache *cache, uint64_t ticket)
{
    wr_slab *slab = block->slab;

    if (slab->map != NULL)
        wr_slab_map_put(slab->map, block->offset >> slab->shift, block, 0);
    block->serial = pool->frees++;
    pool->most_held = wr_max(pool->most_held, pool->used + pool->pending + block->size);
    enter_cache(pool, block, cache, ticket);
    if (cache->stream == NULL || pool->kind != WEIR_MEMORY_PINNED)
        return;
    cache->pending += block->size;
    pool->pending += block->size;
    /* A stream cannot reuse its own pinned blocks, so they gain nothing by staying with it. */
    wr_blocks_retire(pool, cache, false);
}

static inline void *carve(wr_pool *pool, wr_block *block, size_t size, size_t rounded)
{
    wr_slab *slab = block->slab;
    size_t taken = wr_round_up(rounded, (size_t)1 << slab->shift);
    wr_block *live = block;

    if (taken >= block->size) {
        leave_cache(block);
    } else {
        /* The rest keeps its node, and with it its ticket and its place among the waiting. */
        live = pool->spares;
        pool->spares = live->after;
        live->before = block->before;
        live->after = block;
        live->slab = slab;
        live->offset = block->offset;
        live->size = taken;
        wr_list_init(&live->in_cache);
        *(live->before != NULL ? &live->before->after : &slab->first) = live;
        block->before = live;
        block->offset += taken;
        block->size -= taken;
        if (bin_of(slab->tier, block->size) != block->bin) {
            leave_bin(block);
            enter_bin(block);
        }
    }
    live->cache = NULL;
    live->serial = pool->frees;
    slab->live++;
    wr_slab_map_put(slab->map, live->offset >> slab->shift, live, size);
    pool->used += size;
    pool->peak_used = wr_max(pool->peak_used, pool->used);
    return slab->base + live->offset;
}

static void set_outgrown(wr_pool *pool, wr_slab *slab, bool outgrown)
{
    pool->outgrown += (size_t)outgrown - slab->outgrown;
    slab->outgrown = outgrown;
}

bool wr_slabs_mark_outgrown(wr_pool *pool, size_t size)
{
    bool found = false;

    WR_LIST_EACH (node, &pool->slabs) {
        wr_slab *slab = WR_CONTAINER(node, wr_slab, in_pool);

        if (slab->live > 0 || slab->largest >= size || slab->largest < size / 5 * 3)
            continue;
        set_outgrown(pool, slab, slab->size < size);
        found = true;
    }
    return found;
}

static void *carve_noting_growth(wr_pool *pool, wr_block *block, size_t size, size_t rounded)
{
    wr_slab *slab = block->slab;

    if (slab->tier == WR_TIER_LARGE) {
        size_t rise = slab->largest > 0 ? size - wr_min(size, slab->largest) : 0;

        set_outgrown(pool, slab, size + rise > slab->size);
        slab->largest = wr_max(slab->largest, size);
    }
    return carve(pool, block, size, rounded);
}

void *wr_block_carve(wr_pool *pool, wr_block *block, size_t size)
{
    return carve_noting_growth(pool, block, size, rounded_size(pool, block->slab->tier, size));
}

/* A live block pins its slab. So it must be large enough for it, unless the slab is too small a
 * part of the pool to matter. Looser rules took random traces past 1.3 times the bytes in use. */
static inline bool suits(const wr_pool *pool, const wr_slab *slab, size_t size, wr_effort effort)
{
    bool large_enough = size >= slab->least || slab->size <= 32 * WR_MIB + pool->peak_used / 64;

    if (effort == WR_EFFORT_DESPERATE)
        return large_enough || slab->live > 0;
    /* What it left over would be missing when the pool reaches its limit. */
    return large_enough &&
           (slab->tier != WR_TIER_LARGE || slab->live > 0 || slab->size <= size + pool->limit / 64);
}

/* The smallest block that fits among those looked at, in the first bin that has one. */
static inline wr_block *search_bins(wr_pool_cache *cache, wr_tier tier, size_t size,
                                    wr_effort effort)
{
    unsigned first = bin_of(tier, size);

    for (uint64_t bins = cache->filled[tier] >> first << first; bins != 0; bins &= bins - 1) {
        wr_block *block = cache->bins[tier][__builtin_ctzll(bins)];
        size_t looks = effort == WR_EFFORT_QUICK ? QUICK_LOOKS : SIZE_MAX;
        wr_block *best = NULL;

        for (; block != NULL && looks > 0; block = block->next_in_bin, looks--) {
            if (block->size < size || !suits(cache->pool, block->slab, size, effort))
                continue;
            if (tier != WR_TIER_LARGE)
                return block;
            if (best == NULL || block->size < best->size)
                best = block;
        }
        if (best != NULL)
            return best;
    }
    return NULL;
}

static bool is_usable(const wr_block *block, const wr_pool_cache *own)
{
    return block != NULL && (block->cache == own || block->cache == &own->pool->clean);
}

/* Joins free blocks from `first` on until they hold `size` bytes. All wait for the latest ticket
 * among them, so they take the place of the block that has it. */
static wr_block *join_run(wr_pool *pool, wr_block *first, size_t size)
{
    wr_block *latest = first;
    wr_block *end = first;

    for (size_t joined = 0; joined < size; end = end->after) {
        joined += end->size;
        if (end->ticket > latest->ticket)
            latest = end;
    }
    leave_bin(latest);
    for (size_t start = first->offset; latest->offset > start || latest->after != end;) {
        wr_block *neighbour = latest->offset > start ? latest->before : latest->after;

        leave_cache(neighbour);
        swallow(pool, latest, neighbour);
    }
    enter_bin(latest);
    return latest;
}

static wr_block *search_runs(wr_pool *pool, wr_pool_cache *own, wr_tier tier, size_t size,
                             wr_effort effort)
{
    WR_LIST_EACH (node, &own->waiting) {
        wr_block *first = WR_CONTAINER(node, wr_block, in_cache);
        size_t length = 0;

        if (first->slab->tier != tier || !suits(pool, first->slab, size, effort))
            continue;
        /* Each run is measured once, from its first waiting block. */
        if (is_usable(first->before, own) && first->before->cache != own)
            first = first->before;
        if (is_usable(first->before, own))
            continue;
        for (wr_block *block = first; length < size && is_usable(block, own); block = block->after)
            length += block->size;
        if (length >= size)
            return join_run(pool, first, size);
    }
    return NULL;
}

/* Cutting up the stream's whole blocks would leave it short of their sizes a moment later. */
static inline bool is_better(const wr_block *mine, const wr_block *clean, size_t size)
{
    return mine->size == size || (mine->slab->tier == WR_TIER_LARGE && mine->size <= clean->size);
}

static inline wr_block *search_tier(wr_pool *pool, wr_pool_cache *own, wr_tier tier, size_t size,
                                    wr_effort effort)
{
    if (own != NULL && effort != WR_EFFORT_QUICK)
        merge_loose(pool, own);

    wr_block *mine = own != NULL ? search_bins(own, tier, size, effort) : NULL;
    wr_block *clean = search_bins(&pool->clean, tier, size, effort);
    if (mine != NULL || clean != NULL)
        return clean == NULL || (mine != NULL && is_better(mine, clean, size)) ? mine : clean;
    return own != NULL && effort != WR_EFFORT_QUICK ? search_runs(pool, own, tier, size, effort)
                                                    : NULL;
}

static void *take_by_search(wr_pool *pool, wr_pool_cache *own, wr_tier tier, size_t size,
                            wr_effort effort)
{
    size_t rounded = effort == WR_EFFORT_DESPERATE ? size : rounded_size(pool, tier, size);
    wr_block *block = search_tier(pool, own, tier, rounded, effort);

    for (int other = 0; !block && effort == WR_EFFORT_DESPERATE && other < WR_TIERS; other++)
        block = search_tier(pool, own, (wr_tier)other, size, effort);
    return block != NULL ? carve_noting_growth(pool, block, size, rounded) : NULL;
}

void *wr_blocks_take(wr_pool *pool, wr_pool_cache *own, wr_tier tier, size_t size, wr_effort effort)
{
    size_t rounded = rounded_size(pool, tier, size);
    wr_block *block = own != NULL ? own->bins[tier][bin_of(tier, rounded)] : NULL;

    if (WR_UNLIKELY(wr_pool_has_limit(pool)) &&
        (pool->used + size > pool->limit ||
         (pool->reserved > pool->limit && effort != WR_EFFORT_DESPERATE)))
        return NULL;
    if (WR_LIKELY(block != NULL && block->size - rounded < WR_ALIGNMENT && tier != WR_TIER_LARGE))
        return carve(pool, block, size, rounded);
    if (own != NULL)
        admit_arrival(pool, own);
    return take_by_search(pool, own, tier, size, effort);
}

void wr_slab_detach(wr_pool *pool, wr_slab *slab)
{
    leave_cache(slab->first);
    set_outgrown(pool, slab, false);
    wr_list_remove(&slab->in_pool);
    pool->reserved -= slab->size;
    pool->other_kinds -= slab->kind != pool->kind ? slab->size : 0;
}
