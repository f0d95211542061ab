/* The bookkeeping of a pool: slabs, the blocks that they are cut into, and the bins of free ones.
 * Every function here is called with the pool's lock held, and makes no vendor or system call.
 *
 * A free block is in one cache. The pool's `clean` cache holds those that anyone may use. A
 * stream's cache holds those freed on it, each with a ticket, until that ticket is reached.
 * Neighbours merge only when cache and ticket agree, so no byte waits for work that never used it.
 *
 * All but large sizes are rounded up to a bin's own size, and a stream's blocks merge only when
 * a search has failed. So a stream mostly gets back, whole, a block that it freed a moment ago.
 */
#ifndef WR_MEMORY_BLOCK_H
#define WR_MEMORY_BLOCK_H

#include "common/memory/slab_map.h"
#include "common/stream/stream.h"

/* Each tier has slabs of its own, so that small blocks do not pin large slabs. */
typedef enum wr_tier {
    WR_TIER_TINY,
    WR_TIER_SMALL,
    WR_TIER_MEDIUM,
    WR_TIER_LARGE,
    WR_TIERS
} wr_tier;

enum { WR_BINS = 64 };

typedef struct wr_slab {
    char *base;
    wr_slab_map *map; /* NULL for memory that the pool holds only until it can be released */
    unsigned live;    /* blocks */
    wr_tier tier;
    unsigned shift;
    weir_memory kind;
    /* The fast paths read nothing below. */
    size_t size;
    struct wr_block *first;
    wr_list in_pool;
    atomic_bool exported; /* as in the map, if it has none */
    size_t least;         /* a smaller block would pin too much of it */
    size_t largest;       /* block that it has held, if it is of the large tier */
    bool outgrown;        /* by a block that keeps growing, so it goes when the device is idle */
} wr_slab;

typedef struct wr_block {
    struct wr_block *before, *after; /* in the slab */
    wr_slab *slab;
    size_t offset, size;
    struct wr_pool_cache *cache; /* NULL while live */
    uint64_t ticket;
    struct wr_block *next_in_bin, **link_in_bin;
    unsigned bin;
    bool loose;       /* freed on a stream, and not yet merged with its neighbours */
    wr_list in_cache; /* in a stream's cache, oldest first */
    uint64_t serial;  /* of the free; while live, the number of frees before it */
} wr_block;

typedef struct wr_pool_cache {
    struct wr_pool *pool;
    wr_stream *stream; /* NULL in `clean` */
    struct wr_pool_cache *next_of_stream;
    wr_list waiting, in_busy;
    size_t pending; /* bytes of pinned memory that are waiting */
    /* The latest free, which still looks live to the other blocks. With many blocks its node is not
     * in the processor's cache, and by the next free it will be. */
    struct {
        wr_block *block;
        uint64_t ticket, serial;
    } arriving;
    uint64_t filled[WR_TIERS];
    wr_block *bins[WR_TIERS][WR_BINS];
} wr_pool_cache;

typedef struct wr_pool {
    _Alignas(WR_CACHE_LINE) wr_spin lock;
    wr_device *device;
    weir_memory kind;
    size_t used, peak_used, reserved, peak_reserved;
    _Atomic(size_t) limit;
    uint64_t frees, frees_at_last_miss;
    wr_block *spares; /* unused nodes, linked by `after` */
    wr_list slabs;
    wr_list busy; /* the streams' caches that may hold blocks */
    wr_pool_cache clean;
    size_t other_kinds; /* of `reserved`: adopted memory that is not of `kind` */
    size_t outgrown;    /* slabs */
    size_t pending;     /* the sum of its caches' */
    size_t most_held;   /* of pinned memory, used and pending, since somebody last zeroed this */
    size_t gap;         /* left after each block, so that the checker sees an overrun */
    bool for_transfers; /* staging or scratch, for which no call waits for the device */
} wr_pool;

/* The value of an expression, read under the pool's lock. */
#define WR_POOL_READ(pool, expression)                                                             \
    __extension__({                                                                                \
        wr_spin_lock(&(pool)->lock);                                                               \
        __auto_type value_read = (expression);                                                     \
        wr_spin_unlock(&(pool)->lock);                                                             \
        value_read;                                                                                \
    })

typedef enum wr_pool_use {
    WR_POOL_DEVICE,
    WR_POOL_PINNED,
    WR_POOL_STAGING, /* pinned, for weir's own use */
    WR_POOL_SCRATCH, /* on the device, likewise */
    WR_POOL_FREED,   /* weir_malloc memory between weir_free_async and its release */
    WR_POOL_USES
} wr_pool_use;

typedef struct wr_staging_history {
    size_t quiet_syncs, patience;
    bool shrunk;
} wr_staging_history;

typedef struct wr_device_pools {
    wr_pool of[WR_POOL_USES];
    wr_staging_history staging; /* under its pool's lock */
} wr_device_pools;

static inline wr_pool *wr_pool_of(wr_device *device, wr_pool_use use)
{
    return &device->pools->of[use];
}

/* Such a pool rounds no sizes and makes its slabs to measure, so that it can give out all of it. */
static inline bool wr_pool_has_limit(const wr_pool *pool)
{
    return pool->limit != SIZE_MAX;
}

void wr_cache_init(wr_pool_cache *cache, wr_pool *pool, wr_stream *stream);

/* The least unit that a tier's slabs are cut into, as a power of two. */
unsigned wr_tier_shift(wr_tier tier);

/* How hard wr_blocks_take looks. */
typedef enum wr_effort {
    WR_EFFORT_QUICK,
    WR_EFFORT_THOROUGH, /* also joins the stream's own blocks with their free neighbours */
    WR_EFFORT_DESPERATE /* also takes any tier, and any slab that is pinned already */
} wr_effort;

/* Makes `size` bytes live from a free block in `own`, which may be NULL, or in `clean`. NULL if
 * there is none. The pool must have a spare node. */
void *wr_blocks_take(wr_pool *pool, wr_pool_cache *own, wr_tier tier, size_t size,
                     wr_effort effort);
/* Makes the front of a free block live. The pool must have a spare node. */
void *wr_block_carve(wr_pool *pool, wr_block *block, size_t size);
/* Frees a live block, or a new slab's only one, into `cache`. */
void wr_block_give(wr_pool *pool, wr_block *block, wr_pool_cache *cache, uint64_t ticket);
/* The same for a stream's cache, without reading the node. The caller has cleared it in the map. */
void wr_block_give_soon(wr_pool *pool, wr_block *block, wr_pool_cache *cache, uint64_t ticket);
/* Moves a stream's blocks to `clean`: those whose ticket has been reached, or all. */
void wr_blocks_retire(wr_pool *pool, wr_pool_cache *cache, bool all);
/* Marks the slabs without a live block that a block of nearly `size` bytes has outgrown, and says
 * whether there are any. */
bool wr_slabs_mark_outgrown(wr_pool *pool, size_t size);

static inline bool wr_slab_is_clean(const wr_pool *pool, const wr_slab *slab)
{
    return slab->first->cache == &pool->clean && slab->first->after == NULL;
}

/* Takes a clean slab out of the pool. */
void wr_slab_detach(wr_pool *pool, wr_slab *slab);

#endif
