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
    wr_list in_pool;
    char *base;
    size_t size;
    weir_memory kind;
    wr_tier tier;
    unsigned shift;
    wr_slab_map *map; /* NULL for memory that the pool holds only until it can be released */
    struct wr_block *first;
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
    uint64_t serial;  /* of the free */
} wr_block;

typedef struct wr_pool_cache {
    struct wr_pool *pool;
    wr_stream *stream; /* NULL in `clean` */
    struct wr_pool_cache *next_of_stream;
    wr_list waiting, in_busy;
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
    size_t used, peak_used, reserved, peak_reserved, limit;
    uint64_t frees, frees_at_last_miss;
    wr_block *spares; /* unused nodes, linked by `after` */
    wr_list slabs;
    wr_list busy; /* the streams' caches that may hold blocks */
    wr_pool_cache clean;
    size_t other_kinds; /* of `reserved`: adopted memory that is not of `kind` */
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

typedef struct wr_device_pools {
    wr_pool of[WR_POOL_USES];
} wr_device_pools;

static inline wr_pool *wr_pool_of(wr_device *device, wr_pool_use use)
{
    return &device->pools->of[use];
}

void wr_cache_init(wr_pool_cache *cache, wr_pool *pool, wr_stream *stream);

/* The least unit that a tier's slabs are cut into, as a power of two. */
unsigned wr_tier_shift(wr_tier tier);

/* How hard wr_blocks_find looks. */
typedef enum wr_effort {
    WR_EFFORT_QUICK,
    WR_EFFORT_THOROUGH, /* also joins the stream's own blocks with their free neighbours */
    WR_EFFORT_DESPERATE /* also takes any slab, however unsuitable */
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
/* If the whole slab is clean, takes it out of the pool. */
bool wr_slab_detach(wr_pool *pool, wr_slab *slab);

#endif
