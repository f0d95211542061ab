/* Getting a pool's memory back: from the streams that freed it, and then to the vendor. */
#ifndef WR_MEMORY_RECLAIM_H
#define WR_MEMORY_RECLAIM_H

#include "common/memory/slab.h"

/* Moves the blocks whose work is done to `clean`. It does not wait. */
weir_status wr_pool_poll(wr_pool *pool);
/* Waits until some block that was freed before the pool's free number `before` is clean, and says
 * whether there was one. */
weir_status wr_pool_await(wr_pool *pool, uint64_t before, bool *progressed);

/* The vendors' frees wait for the device, and stall other threads' calls while they do. */
typedef enum wr_trim {
    WR_TRIM_IF_IDLE, /* clean slabs, outgrown ones in any case, and none while the device is busy */
    WR_TRIM_CLEAN,   /* clean slabs; if there are any, it waits for the device */
    WR_TRIM_ALL      /* also waits for slabs whose last free is pending */
} wr_trim;

/* Releases slabs until `keep` bytes or no such slabs are left. */
weir_status wr_pool_trim(wr_pool *pool, size_t keep, wr_trim which);
/* Releases what weir caches of the memory that `kind` on `device` needs. */
weir_status wr_pools_reclaim(wr_device *device, weir_memory kind, wr_trim which);
/* Whether reclaiming everything could make room for `size` bytes. */
bool wr_pools_could_fit(wr_device *device, weir_memory kind, size_t size);

#endif
