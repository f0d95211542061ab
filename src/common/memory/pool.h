/* Stream-ordered pools (R7). A pool's lock guards only its bookkeeping: it is never held across a
 * vendor call or a wait. */
#ifndef WR_MEMORY_POOL_H
#define WR_MEMORY_POOL_H

#include "common/memory/block.h"
#include "common/memory/extent.h"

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

static inline const char *wr_memory_name(weir_memory kind)
{
    static const char *const names[] = {"pageable", "pinned", "device", "managed"};

    return names[kind];
}

/* pool.c */
weir_status wr_pools_open(wr_device *device);
void wr_pools_close(wr_device *device);
void wr_pools_forget_stream(wr_stream *stream);
/* `limit` applies on top of the pool's own. */
weir_status wr_pool_take(wr_pool *pool, wr_stream *stream, size_t size, size_t limit, void **ptr);
/* Frees the live block that starts at `ptr`, for reuse after `ticket`. With no stream, at once. */
weir_status wr_pool_give(wr_slab_map *map, const void *ptr, wr_stream *stream, uint64_t ticket);
/* Takes over a weir_malloc allocation, to release it some time after `ticket`. */
weir_status wr_pool_adopt(const wr_extent *memory, wr_stream *stream, uint64_t ticket);

/* slab.c */
/* A slab from the backend, in the index but not yet in the pool; its one block is in no cache. */
weir_status wr_slab_make(wr_pool *pool, wr_tier tier, size_t size, wr_slab **slab);
/* The same around memory that exists. Undo it with wr_slab_unwrap. */
weir_status wr_slab_wrap(void *base, size_t size, weir_memory kind, wr_slab **slab);
void wr_slab_unwrap(wr_slab *slab);
void wr_slab_destroy(wr_pool *pool, wr_slab *slab);

/* A slab on its way from or to the vendor is memory that nobody can have. So an allocation that
 * finds no room while other threads move slabs tries again, up to this many times. */
enum { WR_ROOM_ATTEMPTS = 64 };

void wr_slabs_begin_move(void);
void wr_slabs_end_move(bool made);
uint64_t wr_slabs_moves(void);
/* Whether a move has been made since wr_slabs_moves gave `moves`. It waits for those under way. */
bool wr_slabs_moved_since(uint64_t moves);

/* reclaim.c */
/* Moves the blocks whose work is done to `clean`. It does not wait. */
weir_status wr_pool_poll(wr_pool *pool);
/* Waits until some block that was freed before the pool's free number `before` is clean, and says
 * whether there was one. */
weir_status wr_pool_await(wr_pool *pool, uint64_t before, bool *progressed);
/* Releases clean slabs until `keep` bytes or no such slabs are left. If it finds any, it waits for
 * a GPU; or unless `may_wait`, releases nothing while the GPU is busy. */
weir_status wr_pool_trim(wr_pool *pool, size_t keep, bool may_wait);
/* Releases what weir caches of the memory that `kind` on `device` needs. If `thorough`, first waits
 * for the blocks that have been freed so far. */
weir_status wr_pools_reclaim(wr_device *device, weir_memory kind, bool thorough);
/* Whether reclaiming everything could make room for `size` bytes. */
bool wr_pools_could_fit(wr_device *device, weir_memory kind, size_t size);

#endif
