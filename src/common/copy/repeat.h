/* Small batches of boxes that a device has been given before. A halo exchange repeats its boxes in
 * every step, and on a small grid checking and planning them takes as long as the copy. */
#ifndef WR_COPY_REPEAT_H
#define WR_COPY_REPEAT_H

#include "common/base/extent.h"
#include "common/copy/table.h"

/* The allocations that a batch lies in, some of them more than once. */
typedef struct wr_batch_memory {
    size_t count;
    wr_extent extents[2 * WR_TABLE_BOXES];
} wr_batch_memory;

static inline bool wr_repeat_is_worthwhile(size_t count)
{
    return count >= wr_threshold.repeat_boxes && count <= WR_TABLE_BOXES;
}

/* Notes that one launch of `table` did all of a batch. */
void wr_repeat_remember(wr_device *device, const weir_copy3d *boxes, size_t count, size_t bytes,
                        const wr_batch_memory *memory, const wr_table *table);
/* Submits the batch and sets `*done` if it is known, and its plan still holds. */
weir_status wr_repeat_submit(wr_stream *stream, const weir_copy3d *boxes, size_t count, bool *done);

#endif
