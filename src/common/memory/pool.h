/* Stream-ordered pools (R7). A pool's lock guards only its bookkeeping: it is never held across a
 * vendor call or a wait. */
#ifndef WR_MEMORY_POOL_H
#define WR_MEMORY_POOL_H

#include "common/base/extent.h"
#include "common/memory/reclaim.h"

weir_status wr_pools_open(wr_device *device);
void wr_pools_close(wr_device *device);
void wr_pools_forget_stream(wr_stream *stream);
weir_status wr_pool_take(wr_pool *pool, wr_stream *stream, size_t size, void **ptr);
/* Frees the live block that starts at `ptr`, for reuse after `ticket`. With no stream, at once. */
weir_status wr_pool_give(wr_slab_map *map, const void *ptr, wr_stream *stream, uint64_t ticket);
/* Takes over a weir_malloc allocation, to release it some time after `ticket`. */
weir_status wr_pool_adopt(const wr_extent *memory, wr_stream *stream, uint64_t ticket);

/* Differs for each allocation or pool block of weir's that ever holds `ptr`; 0 while none does. */
uint64_t wr_allocation_id(const void *ptr);

#endif
