/* A launch: what it is to run, and how far it has come. */
#ifndef WR_HOST_KERNEL_GRID_H
#define WR_HOST_KERNEL_GRID_H

#include "common/base/parallel.h"
#include "host/kernel/access_map.h"
#include "host/kernel/module.h"

#include <pthread.h>

typedef struct wr_grid {
    const wr_host_function *function;
    weir_dim3 size, block;
    wr_observer *observer;
    int device;
    size_t argument_bytes; /* of `args` and the values that follow it */

    wr_parallel_job job;
    uint64_t block_count, batch;
    atomic_uint_least64_t next_block;
    atomic_bool faulted, printed;
    const char *fault; /* set by the thread that set `faulted` */
    pthread_mutex_t footprint_lock;
    wr_footprint footprint;

    void *args[];
} wr_grid;

/* Stops the launch, and gives the reason unless there is one already. */
void wr_grid_fault(wr_grid *grid, const char *reason);
/* Lets devices fault anew, once weir has stopped. */
void wr_grid_forget_faults(void);

#endif
