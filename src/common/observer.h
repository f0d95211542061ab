/* How the race checker learns what a kernel touches, on a backend that can tell (the host).
 * Functions are called from the threads that run the kernel's blocks, several at once. */
#ifndef WR_OBSERVER_H
#define WR_OBSERVER_H

#include "common/base/macros.h"

/* Joins WEIR_READ in an atomic load, and WEIR_READ | WEIR_WRITE in an atomic update. Two atomic
 * accesses do not race. */
enum { WR_ATOMIC = 4 };

/* `count` runs of `width` bytes, `stride` apart. */
typedef struct wr_touch {
    uintptr_t start;
    size_t width, stride, count;
} wr_touch;

typedef struct wr_observer {
    /* Asked before the first access to each allocation; the kernel's stack, shared memory, heap
     * and module never come here. True gives the bounds of the allocation that holds the whole
     * access. False means that the observer has reported it, and it must not be carried out. */
    bool (*admit)(struct wr_observer *self, uintptr_t address, size_t size, unsigned access,
                  uintptr_t *begin, uintptr_t *end);
    /* The exact bytes read or written (WEIR_READ, WEIR_WRITE), in any order, in any number of
     * calls. No touch leaves its allocation. The module's variables come too, with no `admit`. */
    void (*touched)(struct wr_observer *self, const wr_touch *touches, size_t count,
                    unsigned access);
    /* The last call for a launch that was enqueued, made before the stream goes on. */
    void (*finished)(struct wr_observer *self);
} wr_observer;

#endif
