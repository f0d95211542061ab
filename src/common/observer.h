/* How the checker learns what a kernel does, on a backend that can tell (the host). Functions are
 * called from the threads that run the kernel's blocks, several at once. */
#ifndef WR_OBSERVER_H
#define WR_OBSERVER_H

#include "common/base/macros.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Joins WEIR_READ in an atomic load, and WEIR_READ | WEIR_WRITE in an atomic update. Two atomic
 * accesses do not race. */
enum { WR_ATOMIC = 4 };

/* `count` runs of `width` bytes, `stride` apart. */
typedef struct wr_touch {
    uintptr_t start;
    size_t width, stride, count;
} wr_touch;

/* A copy of a module's ELF file, in which the checker finds source lines even after an unload. */
typedef struct wr_kernel_code {
    atomic_size_t references;
    uintptr_t base; /* where it is loaded */
    size_t size;
    char elf[];
} wr_kernel_code;

static inline wr_kernel_code *wr_kernel_code_retain(wr_kernel_code *code)
{
    if (code != NULL)
        atomic_fetch_add(&code->references, 1);
    return code;
}

static inline void wr_kernel_code_release(wr_kernel_code *code)
{
    if (code != NULL && atomic_fetch_sub(&code->references, 1) == 1)
        free(code);
}

/* What one thread of a kernel does at one place. */
typedef struct wr_kernel_access {
    const void *site; /* a return address in the module; NULL if unknown */
    weir_dim3 block, thread;
    unsigned access; /* WEIR_READ, WEIR_WRITE and WR_ATOMIC; 0 for a barrier or a cast */
    uintptr_t address;
    size_t size; /* 0 for a barrier or a cast */
} wr_kernel_access;

typedef enum wr_kernel_flaw {
    WR_KERNEL_RACE,           /* two accesses */
    WR_KERNEL_BARRIER,        /* two threads that do not meet at one barrier */
    WR_KERNEL_SHARED_OVERRUN, /* this and the rest have one access */
    WR_KERNEL_MISALIGNED,
    WR_KERNEL_CAST,
    WR_KERNEL_MASK,
    WR_KERNEL_UNINITIALISED, /* see wr_is_poison */
    WR_KERNEL_FLAWS
} wr_kernel_flaw;

typedef struct wr_observer {
    /* Asked before the first access to each allocation; the kernel's stack, shared memory, heap
     * and module never come here. True gives the bounds of the allocation that holds the whole
     * access. False means that the observer has reported it, and it must not be carried out. */
    bool (*admit)(struct wr_observer *self, const wr_kernel_access *access, uintptr_t *begin,
                  uintptr_t *end);
    /* The exact bytes read or written, in any number of calls; ascending order costs least. No
     * touch leaves its allocation. The module's variables and the kernels' heap come too. */
    void (*touched)(struct wr_observer *self, const wr_touch *touches, size_t count,
                    unsigned access);
    /* The last call for a launch that was enqueued, made before the stream goes on. */
    void (*finished)(struct wr_observer *self);
    /* One of the accesses that a place in the code made to one allocation, and bounds on them all.
     * It gives a race with another stream its line, block and thread. */
    void (*sampled)(struct wr_observer *self, const wr_kernel_access *access, uintptr_t begin,
                    uintptr_t end);
    /* A kernel frees a block of the kernels' heap. No touch of it may follow. */
    void (*released)(struct wr_observer *self, uintptr_t begin, uintptr_t end);
    /* `second` may be NULL. `detail` is NULL, or a short line such as "bytes 0 to 3 of shared
     * memory"; an allocation that holds the address is described anyway. Repeats are dropped, but
     * each takes a lock. */
    void (*report)(struct wr_observer *self, wr_kernel_flaw flaw, const wr_kernel_access *first,
                   const wr_kernel_access *second, const char *detail);

    unsigned wanted;      /* bit 1 << flaw for each that WEIR_CHECK_OPTIONS leaves on */
    wr_kernel_code *code; /* the backend may set it, to a reference that the observer releases */
} wr_observer;

#endif
