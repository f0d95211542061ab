/* Gathers the copies of a batch into few launches. */
#ifndef WR_COPY_BUNDLE_H
#define WR_COPY_BUNDLE_H

#include "common/copy/table.h"

/* Entries in pinned memory, which a kernel reads from there. */
typedef struct wr_entries {
    void *memory;
    size_t count, capacity;
    size_t expected; /* at most this many are still to come */
} wr_entries;

typedef struct wr_bundle {
    wr_stream *stream;
    size_t count;
    unsigned launches;
    bool crosses_link, others_busy; /* the second is asked once the first is true */
    bool uses_lists;
    unsigned team_bits; /* threads to a span, as a power of two */
    size_t span_bytes;  /* the most that one team copies */
    wr_entries spans, boxes;
    wr_table table;
} wr_bundle;

/* For at most `count` copies of `bytes` in all. */
void wr_bundle_init(wr_bundle *bundle, wr_stream *stream, size_t count, size_t bytes);

/* Takes a folded box with no pageable side. One that gains nothing from company goes alone. */
weir_status wr_bundle_add(wr_bundle *bundle, const wr_transfer *transfer);

/* Adds contiguous items between the same two sides, any of which may be empty or onto itself. */
weir_status wr_bundle_add_flat(wr_bundle *bundle, const weir_copy *copies, size_t count,
                               const wr_side *dst, const wr_side *src);

/* Enqueues what has been gathered if `status` is WEIR_OK, and drops it if not. The bundle then
 * holds nothing and can be used again. The result is the first failure. */
weir_status wr_bundle_flush(wr_bundle *bundle, weir_status status);

#endif
