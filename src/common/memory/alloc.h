/* Memory for weir's own use, which the pools' statistics and limits leave out. */
#ifndef WR_MEMORY_ALLOC_H
#define WR_MEMORY_ALLOC_H

#include "common/stream/stream.h"

/* Pinned staging memory that the host may write at once, and that kernels reach at the same
 * address. When a device has WR_STAGING_LIMIT bytes in flight, a `bounded` request waits for some
 * of them. */
#define WR_STAGING_LIMIT (256 * WR_MIB)
weir_status wr_staging_take(wr_stream *stream, size_t size, bool bounded, void **ptr);
/* It is reused once the work enqueued on `stream` so far is done, or at once if that is NULL. Never
 * fails, and never waits. */
void wr_staging_give(wr_stream *stream, void *ptr);

/* Device memory for the work that is next enqueued on `stream`, from a pool of weir's own. Give it
 * back with wr_staging_give. */
weir_status wr_scratch_take(wr_stream *stream, size_t size, void **ptr);

/* weir_malloc_async and weir_free_async, for a stream that has been found. */
weir_status wr_malloc_async(wr_stream *stream, weir_memory kind, size_t size, void **ptr);
weir_status wr_free_async(wr_stream *stream, void *ptr);

#endif
