/* Counts the heap allocations that weir makes on the calling thread (NEEDS_PLAIN_HEAP). */
#ifndef WEIR_TESTS_ALLOCATIONS_H
#define WEIR_TESTS_ALLOCATIONS_H

#include <stddef.h>

void allocations_begin(void);
size_t allocations_end(void);

#endif
