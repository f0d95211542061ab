/* The pageable items of a batch. Small ones are packed into a shared pinned buffer, so that they
 * join the batch's launches, and so that downloads wait once for the buffer, not once each. */
#ifndef WR_COPY_ARENA_H
#define WR_COPY_ARENA_H

#include "common/copy/bundle.h"

/* What a batch has, with an item between two pageable ranges counted as a download. */
typedef struct wr_pageable_totals {
    size_t uploads, upload_bytes;
    size_t downloads, download_bytes;
} wr_pageable_totals;

typedef struct wr_arena {
    wr_bundle *bundle;
    char *buffer;
    size_t used, capacity;
    size_t expected;   /* bytes that may still need room */
    weir_copy3d *owed; /* for the host to copy when the stream has done its part */
    size_t owed_count, owed_capacity;
} wr_arena;

weir_status wr_arena_open(wr_arena *arena, wr_bundle *bundle, const wr_pageable_totals *totals);
/* Takes a folded box with a pageable side. */
weir_status wr_arena_add(wr_arena *arena, const wr_transfer *transfer);
/* Flushes the bundle and completes the downloads, unless `status` is a failure. The result is the
 * first failure. */
weir_status wr_arena_close(wr_arena *arena, weir_status status);

#endif
