/* The parts of src/common, lowest first. */
#include "common/runtime/part.h"

const wr_part *const wr_parts[] = {
    &wr_stream_part, &wr_memory_part, &wr_kernel_part, &wr_copy_part, &wr_watch_part,
};

const size_t wr_part_count = WR_COUNT(wr_parts);
