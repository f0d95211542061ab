/* The program's call stacks. Equal stacks are one object, which lasts as long as the process. */
#ifndef WR_CHECK_STACK_H
#define WR_CHECK_STACK_H

#include "common/base/macros.h"

enum { WR_STACK_FRAMES = 8 };

typedef struct wr_stack {
    const void *sites[WR_STACK_FRAMES]; /* return addresses, innermost first; the rest are NULL */
    size_t live_allocations, freed_at_exit; /* of those made here; under the checker's lock */
} wr_stack;

/* Before any stack is taken. Without the compiler's unwinder, a stack has one frame. */
void wr_stacks_start(void);

/* This thread's stack, from the frame that `site` returns to. It may take the loader's lock. */
wr_stack *wr_stack_from(const void *site);

#endif
