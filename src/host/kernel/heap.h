/* malloc and free inside kernels. Blocks are remembered, so that the checker can tell them from
 * pageable memory, and so that those a program forgets go when weir stops. */
#ifndef WR_HOST_KERNEL_HEAP_H
#define WR_HOST_KERNEL_HEAP_H

#include "common/base/macros.h"

void *wr_heap_allocate(size_t size);
/* False unless `ptr` is the start of a live block. */
bool wr_heap_release(void *ptr);
/* The live block that holds `address`. */
bool wr_heap_find(uintptr_t address, uintptr_t *begin, uintptr_t *end);
void wr_heap_stop(void);

#endif
