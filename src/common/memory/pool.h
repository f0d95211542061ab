/* Stream-ordered pools (R7). A pool's lock guards only its bookkeeping: it is never held across a
 * vendor call or a wait. */
#ifndef WR_MEMORY_POOL_H
#define WR_MEMORY_POOL_H

#include "common/base/extent.h"
#include "common/memory/reclaim.h"

static inline const char *wr_memory_name(weir_memory kind)
{
    static const char *const names[] = {"pageable", "pinned", "device", "managed"};

    return names[kind];
}

weir_status wr_pools_open(wr_device *device);
void wr_pools_close(wr_device *device);
void wr_pools_forget_stream(wr_stream *stream);
/* `limit` applies on top of the pool's own. */
weir_status wr_pool_take(wr_pool *pool, wr_stream *stream, size_t size, size_t limit, void **ptr);
/* Frees the live block that starts at `ptr`, for reuse after `ticket`. With no stream, at once. */
weir_status wr_pool_give(wr_slab_map *map, const void *ptr, wr_stream *stream, uint64_t ticket);
/* Takes over a weir_malloc allocation, to release it some time after `ticket`. */
weir_status wr_pool_adopt(const wr_extent *memory, wr_stream *stream, uint64_t ticket);

#endif
