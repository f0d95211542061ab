/* Memory that weir's own transfers pass through. */
#ifndef WR_MEMORY_STAGING_H
#define WR_MEMORY_STAGING_H

#include "common/stream/stream.h"

/* Pinned memory that the host may write at once, and that kernels reach at the same address. If
 * much is in flight, it waits for the earlier work of `stream`, and never for another stream's. */
weir_status wr_staging_take(wr_stream *stream, size_t size, void **ptr);
/* Device memory for the work that is next enqueued on `stream`. */
weir_status wr_scratch_take(wr_stream *stream, size_t size, void **ptr);
/* For both. It is reused once the work enqueued on `stream` so far is done, or at once if that is
 * NULL. Never fails, and never waits. */
void wr_staging_give(wr_stream *stream, void *ptr);

/* For a device that has just been waited for: releases what a burst of transfers left behind. */
weir_status wr_staging_shrink(wr_device *device);

#endif
