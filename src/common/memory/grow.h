/* Meeting a request from a pool: by a search, by growing, or by waiting. */
#ifndef WR_MEMORY_GROW_H
#define WR_MEMORY_GROW_H

#include "common/base/error.h"
#include "common/memory/block.h"

#include <stdlib.h>

typedef struct wr_pool_request {
    wr_pool *pool;
    wr_pool_cache *cache; /* the stream's */
    wr_tier tier;
    size_t size;
    void *ptr; /* NULL until it is met */
} wr_pool_request;

/* Takes the lock, with a node in hand for a split. */
static inline weir_status wr_pool_lock_with_spare(wr_pool *pool)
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

static inline weir_status wr_pool_search(wr_pool_request *wanted, wr_effort effort)
{
    wr_pool *pool = wanted->pool;
    /* The host may write pinned memory at once, so the stream's order does not protect it. */
    wr_pool_cache *own = pool->kind == WEIR_MEMORY_PINNED ? NULL : wanted->cache;

    WR_TRY(wr_pool_lock_with_spare(pool));
    wanted->ptr = wr_blocks_take(pool, own, wanted->tier, wanted->size, effort);
    wr_spin_unlock(&pool->lock);
    return WEIR_OK;
}

/* For a request that a quick search has not met. */
WR_COLD weir_status wr_pool_take_slowly(wr_pool_request *wanted);

#endif
