/* A lock for sections of a few dozen instructions that make no vendor or system call. It costs one
 * atomic operation, half of what a mutex does. Zeroed memory is an open lock. */
#ifndef WR_BASE_SPIN_H
#define WR_BASE_SPIN_H

#include "common/base/thread.h"

#include <stdatomic.h>

typedef struct wr_spin {
    atomic_bool held;
} wr_spin;

static inline void wr_spin_lock(wr_spin *lock)
{
    unsigned round = 0;

    while (WR_UNLIKELY(atomic_exchange_explicit(&lock->held, true, memory_order_acquire)))
        while (atomic_load_explicit(&lock->held, memory_order_relaxed))
            wr_backoff(&round);
}

static inline void wr_spin_unlock(wr_spin *lock)
{
    atomic_store_explicit(&lock->held, false, memory_order_release);
}

#endif
