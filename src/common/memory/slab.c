#include "common/memory/slab.h"

#include "common/base/error.h"
#include "common/memory/exports.h"
#include "common/memory/index.h"
#include "common/memory/release.h"

#include <stdlib.h>

static wr_spin maps_lock;
static wr_slab_map *unused_maps;

/* Over all pools, since they compete for memory. */
static atomic_uint moves_under_way;
static _Atomic(uint64_t) moves_made;

void wr_slabs_begin_move(void)
{
    atomic_fetch_add(&moves_under_way, 1);
}

void wr_slabs_end_move(bool made)
{
    atomic_fetch_add(&moves_made, made);
    atomic_fetch_sub(&moves_under_way, 1);
}

uint64_t wr_slabs_moves(void)
{
    return atomic_load(&moves_made);
}

bool wr_slabs_moved_since(uint64_t moves)
{
    for (unsigned round = 0; atomic_load(&moves_under_way) > 0 && wr_slabs_moves() == moves;)
        wr_backoff(&round);
    return wr_slabs_moves() != moves;
}

/* The heap puts blocks this large at one offset in their pages, where the maps' first lines would
 * all compete for a few places in the CPU's caches. */
static wr_slab_map *make_map(void)
{
    static atomic_uint made;
    size_t offset = (size_t)(atomic_fetch_add(&made, 1) % 64) * WR_CACHE_LINE;
    char *memory = calloc(1, offset + sizeof(wr_slab_map));

    return memory != NULL ? (wr_slab_map *)(void *)(memory + offset) : NULL;
}

static wr_slab_map *take_map(void)
{
    wr_spin_lock(&maps_lock);
    wr_slab_map *map = unused_maps;
    if (map != NULL)
        unused_maps = map->next_unused;
    wr_spin_unlock(&maps_lock);
    return map != NULL ? map : make_map();
}

static void give_map(wr_slab_map *map)
{
    atomic_store(&map->pool, NULL);
    wr_spin_lock(&maps_lock);
    map->next_unused = unused_maps;
    unused_maps = map;
    wr_spin_unlock(&maps_lock);
}

weir_status wr_slab_wrap(void *base, size_t size, weir_memory kind, wr_slab **slab)
{
    wr_slab *made = malloc(sizeof(*made));
    wr_block *block = malloc(sizeof(*block));

    if (made == NULL || block == NULL) {
        free(made);
        free(block);
        return wr_fail_memory("a pool's records");
    }
    *made = (wr_slab){.base = base, .size = size, .kind = kind, .first = block, .live = 1};
    *block = (wr_block){.slab = made, .size = size};
    wr_list_init(&made->in_pool);
    wr_list_init(&block->in_cache);
    *slab = made;
    return WEIR_OK;
}

void wr_slab_unwrap(wr_slab *slab)
{
    for (wr_block *block = slab->first, *after = NULL; block != NULL; block = after) {
        after = block->after;
        if (slab->map != NULL)
            wr_slab_map_put(slab->map, block->offset >> slab->shift, NULL, 0);
        free(block);
    }
    if (slab->map != NULL)
        give_map(slab->map);
    free(slab);
}

static void release_memory(wr_pool *pool, const wr_slab *slab)
{
    wr_error_mute(); /* nothing could be done about a failure */
    (void)wr_active->memory_free(pool->device->index, slab->kind, slab->base, slab->size);
    wr_error_unmute();
}

static weir_status fill_slab(wr_pool *pool, wr_slab *slab)
{
    void *base = NULL;

    slab->shift = wr_tier_shift(wr_pool_has_limit(pool) ? WR_TIER_TINY : slab->tier);
    while ((slab->size - 1) >> slab->shift >= WR_SLAB_GRANULES)
        slab->shift++;
    slab->map = take_map();
    if (slab->map == NULL)
        return wr_fail_memory("a pool's records");
    atomic_store(&slab->map->shift, slab->shift);
    atomic_store(&slab->map->pool, pool);
    WR_TRY(wr_active->memory_alloc(pool->device->index, pool->kind, slab->size, &base));
    slab->base = base;
    atomic_store(&slab->map->base, (uintptr_t)base);

    wr_extent range = {.base = base,
                       .size = slab->size,
                       .device_base = base,
                       .kind = pool->kind,
                       .device = pool->device->index,
                       .origin = WR_ORIGIN_POOL};
    weir_status status = wr_index_insert(&range, slab->map);
    if (status != WEIR_OK)
        release_memory(pool, slab);
    return status;
}

weir_status wr_slab_make(wr_pool *pool, wr_tier tier, size_t size, wr_slab **slab)
{
    WR_TRY(wr_slab_wrap(NULL, size, pool->kind, slab));
    (*slab)->tier = tier;

    weir_status status = fill_slab(pool, *slab);
    if (status != WEIR_OK)
        wr_slab_unwrap(*slab);
    return status;
}

void wr_slab_destroy(wr_pool *pool, wr_slab *slab)
{
    wr_release turn;
    wr_extent erased;

    wr_release_begin(&turn, slab->base);
    wr_exports_forget(slab->base);
    (void)wr_index_erase(slab->base, slab->map ? WR_ORIGIN_POOL : WR_ORIGIN_POOL_GAP, &erased);
    release_memory(pool, slab);
    wr_release_end(&turn);
    wr_slab_unwrap(slab);
}
