/* What the calls that allocate and release memory have in common. */
#ifndef WR_MEMORY_PRIVATE_H
#define WR_MEMORY_PRIVATE_H

#include "common/base/error.h"
#include "common/memory/extent.h"
#include "common/runtime/device.h"

static inline weir_status wr_check_allocation_size(size_t size)
{
    if (WR_LIKELY(size <= WR_MAX_ALLOCATION))
        return WEIR_OK;
    if (size > PTRDIFF_MAX)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "a size of %zu bytes has overflowed", size);
    return wr_fail(WEIR_ERR_OUT_OF_MEMORY, "a size of %zu bytes is beyond any memory", size);
}

/* Refuses what no allocator returned: interior pointers, freed memory, globals and the like. */
weir_status wr_check_freeable(const void *ptr, const wr_extent *extent);
/* Waits for the memory's device, and for every other that can reach it and is not lost. */
weir_status wr_finish_users(const wr_extent *memory);
/* For pinned memory, WEIR_HOST stands for the current device. */
weir_status wr_open_memory_device(int index, weir_memory kind, wr_device **device);

#endif
