/* The pools, for other layers' calls. */
#ifndef WR_MEMORY_ALLOC_H
#define WR_MEMORY_ALLOC_H

#include "common/stream/stream.h"

/* weir_malloc_async and weir_free_async, for a stream that has been found. */
weir_status wr_malloc_async(wr_stream *stream, weir_memory kind, size_t size, void **ptr);
weir_status wr_free_async(wr_stream *stream, void *ptr);
/* A block of those pools that the watcher is not told of. wr_staging_give frees it. */
weir_status wr_block_take(wr_stream *stream, weir_memory kind, size_t size, void **ptr);

#endif
