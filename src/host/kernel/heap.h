/* malloc and free inside kernels. Blocks are remembered, so that the checker can tell them from
 * pageable memory, and so that those a program forgets go when weir stops. */
#ifndef WR_HOST_KERNEL_HEAP_H
#define WR_HOST_KERNEL_HEAP_H

#include "common/base/macros.h"

typedef struct wr_heap_block {
    uintptr_t begin, end;
    uint64_t launch; /* the checked launch that made it, or 0 */
    bool retired;
} wr_heap_block;

/* `alignment` is a power of two. */
void *wr_heap_allocate(size_t size, size_t alignment, uint64_t launch);
/* False unless `ptr` is the start of a live block. */
bool wr_heap_release(void *ptr);
/* A release in two steps, between which the address is not used again. */
void wr_heap_retire(void *ptr);
void wr_heap_release_retired(void *ptr);
/* The block that holds `address`. */
bool wr_heap_find(uintptr_t address, wr_heap_block *block);
void wr_heap_stop(void);

#endif
