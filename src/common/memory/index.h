/* The address ranges that weir knows: allocations, slabs, registrations and globals. */
#ifndef WR_MEMORY_INDEX_H
#define WR_MEMORY_INDEX_H

#include "common/memory/index_find.h"

/* `map` is NULL unless the range is a slab. WEIR_ERR_OVERLAP if a byte is known already. */
weir_status wr_index_insert(const wr_extent *range, wr_slab_map *map);
/* Each acts on the range of that origin that starts at `base`, and is false if there is none. */
bool wr_index_erase(const void *base, wr_origin origin, wr_extent *erased);
bool wr_index_relabel(const void *base, wr_origin origin, wr_origin new_origin);

bool wr_index_overlaps(const void *ptr, size_t size);
/* For shutdown: the range with the lowest base above `ptr`. */
bool wr_index_next(const void *ptr, wr_extent *range);

#endif
