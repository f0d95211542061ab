#ifndef WR_COPY_BATCH_H
#define WR_COPY_BATCH_H

#include "common/stream/stream.h"

/* Checks and submits `count` > 0 items. One of the two lists is NULL. */
weir_status wr_copy_batch(wr_stream *stream, const weir_copy *flat, const weir_copy3d *boxes,
                          size_t count);

#endif
