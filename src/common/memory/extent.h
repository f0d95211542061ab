/* What an address belongs to (R8), and the rule for ranges (R6). */
#ifndef WR_MEMORY_EXTENT_H
#define WR_MEMORY_EXTENT_H

#include "common/base/extent.h"

/* From weir's own index alone: no lock, no shared write, no vendor call, any thread. */
bool wr_extent_find(const void *ptr, wr_extent *extent);
/* Any address: asks the vendor about those that are not weir's. */
weir_status wr_extent_classify(const void *ptr, wr_extent *extent);
/* Classifies a range of `span` > 0 bytes. Refuses NULL, pool gaps, and a range that wraps round or
 * leaves its allocation. `what` names it in the message: "dst". */
weir_status wr_extent_check(const char *what, const void *ptr, size_t span, wr_extent *extent);

/* For memory that weir knows but did not allocate, such as module globals. `add` gives
 * WEIR_ERR_OVERLAP if a byte is known already. Both tell the watcher. */
weir_status wr_extent_add(const wr_extent *extent);
/* Imported ranges may overlap, and then become one extent. */
weir_status wr_extent_add_imported(const wr_extent *extent);
/* False unless an extent of that origin starts at `base`. */
bool wr_extent_remove(const void *base, wr_origin origin);

#endif
