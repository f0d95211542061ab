/* Memory that this user's other processes can map by its number. It is System V's, which needs no
 * file or descriptor, counts who has it mapped, and goes with the last of them however they end. */
#ifndef WR_BASE_SEGMENT_H
#define WR_BASE_SEGMENT_H

#include "common/base/macros.h"

/* Zeroed, and mapped at `*ptr`. */
weir_status wr_segment_create(size_t size, int *id, void **ptr);
/* WEIR_ERR_INVALID_VALUE if there is no such segment of that size, or its maker has ended. */
weir_status wr_segment_map(int id, size_t size, void **ptr);
/* Maps it in place of the pages at `ptr`. */
weir_status wr_segment_map_over(int id, void *ptr);
void wr_segment_unmap(void *ptr);
/* Whether it is mapped more than once. */
bool wr_segment_is_shared(int id);

#endif
