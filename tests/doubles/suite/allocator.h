/* Fails and counts what weir takes from libc. The program is linked with weir's objects and
 * --wrap, so other libraries' allocations are left alone, and sanitizers still see them all. */
#ifndef WEIR_DOUBLES_SUITE_ALLOCATOR_H
#define WEIR_DOUBLES_SUITE_ALLOCATOR_H

#include <stdbool.h>

/* Starts counting. The `first`th allocation from now fails, or none if that is 0; with
 * `and_later`, so do all after it until allocator_recover. */
void allocator_watch(long first, bool and_later);
/* Whether one has failed since this was last called. */
bool allocator_recover(void);
long allocator_calls(void);
long allocator_live_blocks(void);

#endif
