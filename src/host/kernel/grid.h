/* A launch: what it is to run, how far it has come, and what its runners agree on. */
#ifndef WR_HOST_KERNEL_GRID_H
#define WR_HOST_KERNEL_GRID_H

#include "common/base/parallel.h"
#include "common/observer.h"
#include "host/kernel/module.h"

#include <pthread.h>

typedef struct wr_grid {
    const wr_host_function *function;
    weir_dim3 size, block;
    size_t shared_bytes;
    bool cooperative;
    wr_observer *observer;
    int device;
    size_t argument_bytes; /* of `args` and the values that follow it */

    wr_parallel_job job;
    uint64_t block_count, batch;
    atomic_uint_least64_t next_block;
    atomic_bool faulted, printed;
    const char *fault;                   /* set by the thread that set `faulted` */
    struct wr_inspection *inspection;    /* while it runs with an observer */
    atomic_uint extra_threads, patience; /* the second is a wr_patience */

    pthread_mutex_t lock;
    pthread_cond_t synced;
    unsigned runners, stalled_runners;
    uint64_t poll, unanimous_poll; /* each change in who makes progress starts a new one */
    uint64_t arrived_blocks, ended_blocks, syncs;

    void *args[];
} wr_grid;

/* Where the block or thread of this number is. */
static inline weir_dim3 wr_position(uint64_t number, weir_dim3 size)
{
    if (number < size.x)
        return (weir_dim3){(unsigned)number, 0, 0};
    uint64_t row = number / size.x;
    return (weir_dim3){(unsigned)(number % size.x), (unsigned)(row % size.y),
                       (unsigned)(row / size.y)};
}

static inline bool wr_grid_has_faulted(const wr_grid *grid)
{
    return atomic_load_explicit(&grid->faulted, memory_order_relaxed);
}

/* Stops the launch, and gives the reason unless there is one already. */
void wr_grid_fault(wr_grid *grid, const char *reason);
/* Lets devices fault anew, once weir has stopped. */
void wr_grid_forget_faults(void);

/* A runner comes (1) or goes (-1). */
void wr_grid_count_runner(wr_grid *grid, int change);

/* A runner's part in finding that no block can go on. Zero it at any progress. */
typedef struct wr_stall {
    uint64_t poll;
    bool counted;
} wr_stall;

/* For a runner whose threads have done nothing but poll since its last call. True
 * once each runner has said so twice with no progress anywhere between. Time plays no part, so a
 * runner that waits for a core does not count as stalled. */
bool wr_grid_all_stalled(wr_grid *grid, wr_stall *stall);

/* For the blocks of a cooperative launch. One that has ended counts as arrived. */
void wr_grid_sync(wr_grid *grid);
void wr_grid_end_block(wr_grid *grid);

#endif
