/* Fibers that take turns on one stack. When one waits, the few hundred bytes that it has in use are
 * copied away. That keeps a block of 1024 threads in the cache, gives each a deep stack with a
 * guard, and takes two mappings where separate stacks would take 2048. */
#ifndef WR_HOST_KERNEL_FIBER_H
#define WR_HOST_KERNEL_FIBER_H

#include "common/base/macros.h"

#include <string.h>

#define WR_FIBER_STACK_BYTES (8 * WR_MIB)

/* For each function that is on the fibers' stack during a switch: a sanitizer's record of its frame
 * would go stale. The functions that it calls, and that return before the switch, need nothing. */
#if __has_attribute(disable_sanitizer_instrumentation)
#define WR_UNSANITIZED                                                                             \
    __attribute__((no_sanitize("address", "thread"), disable_sanitizer_instrumentation))
#else
#define WR_UNSANITIZED __attribute__((no_sanitize("address", "thread")))
#endif

typedef struct wr_fibers {
    /* Assembly code knows the places of these five. */
    void *side;
    /* Runs off the fibers' stack at each switch. `frame` is that of the fiber that has stopped, or
     * NULL at the start. Returns wr_fiber_start(), wr_fiber_restore() or, to end the run, `home`.
     */
    void *(*choose)(struct wr_fibers *self, void *frame);
    void *home;
    /* Where a fiber starts. It ends with a switch, and never returns. */
    void (*body)(struct wr_fibers *self);
    uint64_t result; /* `choose` sets it, for the switch that it ends */

    char *bottom, *top;
} wr_fibers;

/* A fiber that waits. Start from zero, and free `bytes` at the end. */
typedef struct wr_fiber {
    char *bytes;
    size_t size, capacity;
} wr_fiber;

/* False if there is no memory. The caller sets `choose` and `body`. */
bool wr_fibers_open(wr_fibers *fibers);
void wr_fibers_close(wr_fibers *fibers);

void wr_fibers_run(wr_fibers *fibers);
/* Called by a fiber. Returns if `choose` saves it and later restores it. As a function's last act,
 * it keeps that function's frame out of what is saved. */
uint64_t wr_fibers_switch(wr_fibers *fibers);

bool wr_fiber_grow(wr_fiber *fiber, size_t size);

/* The rest are for `choose`. Saving gives false if there is no memory. */
static inline bool wr_fiber_save(const wr_fibers *fibers, wr_fiber *fiber, const void *frame)
{
    size_t size = (size_t)(fibers->top - (const char *)frame);

    if (WR_UNLIKELY(size > fiber->capacity) && !wr_fiber_grow(fiber, size))
        return false;
    fiber->size = size;
    memcpy(fiber->bytes, frame, size);
    return true;
}

static inline void *wr_fiber_restore(wr_fibers *fibers, const wr_fiber *fiber)
{
    return memcpy(fibers->top - fiber->size, fiber->bytes, fiber->size);
}

typedef uintptr_t wr_word_pair __attribute__((vector_size(2 * sizeof(uintptr_t))));

/* True in the usual case: two fibers with little on the stack wait at one place, and the one that
 * has stopped waited there before. */
static inline bool wr_fiber_can_swap(const wr_fibers *fibers, const wr_fiber *stopped,
                                     const wr_fiber *next, const void *frame)
{
    enum { MOST_BYTES = 512 };
    size_t size = (size_t)(fibers->top - (const char *)frame);

    return size == next->size && size == stopped->size && size < MOST_BYTES &&
           size % sizeof(wr_word_pair) == 0;
}

/* Saves and restores at once. No address here depends on a load, so the processor can run ahead. It
 * reads the stack by words, as they were stored a moment ago: a wider load would wait for those to
 * reach the cache. */
static inline void wr_fiber_swap(const wr_fibers *fibers, const wr_fiber *stopped,
                                 const wr_fiber *next, const void *frame)
{
    char *top = fibers->top, *odd_words = top + sizeof(uintptr_t);
    size_t size = (size_t)(top - (const char *)frame);
    char *saved = stopped->bytes + size;
    const char *restored = next->bytes + size;
    ptrdiff_t at = -(ptrdiff_t)size;

    __asm__("" : "+r"(odd_words)); /* or the compiler would join the loads */
    do {
        uintptr_t even, odd;

        memcpy(&even, top + at, sizeof(even));
        memcpy(&odd, odd_words + at, sizeof(odd));
        memcpy(saved + at, &(wr_word_pair){even, odd}, sizeof(wr_word_pair));
        memcpy(top + at, restored + at, sizeof(wr_word_pair));
        at += (ptrdiff_t)sizeof(wr_word_pair);
    } while (at != 0);
}

void *wr_fiber_start(wr_fibers *fibers);

#endif
