#include "common/memory/staging.h"

#include "common/memory/index.h"
#include "common/memory/pool.h"
#include "common/memory/private.h"
#include "common/stream/progress.h"

/* Enough for the ring of a large transfer, and for small ones beside it. */
#define KEPT_BYTES (64 * WR_MIB)

weir_status wr_staging_take(wr_stream *stream, size_t size, void **ptr)
{
    WR_TRY(wr_check_allocation_size(size));
    return wr_pool_take(wr_pool_of(stream->device, WR_POOL_STAGING), stream, size, ptr);
}

weir_status wr_scratch_take(wr_stream *stream, size_t size, void **ptr)
{
    WR_TRY(wr_check_allocation_size(size));
    return wr_pool_take(wr_pool_of(stream->device, WR_POOL_SCRATCH), stream, size, ptr);
}

void wr_staging_give(wr_stream *stream, void *ptr)
{
    wr_slab_map *map = NULL;
    wr_extent extent;

    if (!wr_index_find(ptr, &extent, &map) || map == NULL)
        return;
    wr_error_mute(); /* at worst the block stays taken until shutdown */
    (void)wr_pool_give(map, ptr, stream, stream != NULL ? wr_progress_ticket(stream) : 0);
    wr_error_unmute();
}

/* Pinning is slow, so a program whose bursts come again must keep their memory. The first burst's
 * goes at once; each time that proves too soon, four times as many quiet syncs must pass. */
static bool has_too_much(wr_pool *pool, wr_staging_history *history)
{
    bool was_needed = pool->most_held > KEPT_BYTES / 2;

    pool->most_held = 0;
    if (pool->reserved <= KEPT_BYTES)
        return false;
    if (history->shrunk)
        history->patience = history->patience > 0 ? 4 * history->patience : 4;
    history->shrunk = false;
    history->quiet_syncs = was_needed ? 0 : history->quiet_syncs + 1;
    return history->quiet_syncs >= history->patience;
}

weir_status wr_staging_shrink(wr_device *device)
{
    wr_pool *pool = wr_pool_of(device, WR_POOL_STAGING);
    wr_staging_history *history = &device->pools->staging;

    if (!WR_POOL_READ(pool, has_too_much(pool, history)))
        return WEIR_OK;
    WR_TRY(wr_pool_trim(pool, KEPT_BYTES, WR_TRIM_IF_IDLE));
    wr_spin_lock(&pool->lock);
    history->shrunk = pool->reserved <= KEPT_BYTES;
    wr_spin_unlock(&pool->lock);
    return WEIR_OK;
}
