/* Getting a pool's memory back: from the streams that freed it, and then to the vendor. */
#ifndef WR_MEMORY_RECLAIM_H
#define WR_MEMORY_RECLAIM_H

#include "common/memory/slab.h"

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
