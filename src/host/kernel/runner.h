/* Runs a grid's blocks on one thread, one after another. A block's threads are a plain loop until
 * one of them waits; only then do they become fibers. When blocks wait for others that have yet to
 * start, a runner starts a thread for those. */
#ifndef WR_HOST_KERNEL_RUNNER_H
#define WR_HOST_KERNEL_RUNNER_H

#include "common/base/thread.h"
#include "host/kernel/fiber.h"
#include "host/kernel/probe.h"
#include "host/kernel/schedule.h"

typedef struct wr_runner {
    wr_fibers fibers;
    wr_grid *grid;
    wr_abi_place place;
    wr_probe *probe; /* NULL unless the launch is checked */
    uint64_t next_block, batch_end, deadline;
    bool in_block;

    /* The state of the block's threads has meaning only while it is `scheduled`. */
    int scheduled;
    bool exited;      /* the thread that has just stopped will not go on */
    unsigned thread;  /* the one that runs */
    unsigned started; /* threads from this one on have not */
    unsigned polled_rounds;
    wr_stall stall;
    uint64_t held_since;
    wr_schedule schedule;
    struct wr_waiter {
        wr_fiber fiber;
        const wr_abi_scope *scope;
        const uint64_t *result; /* of what it waits for */
        unsigned index[3];
    } waiters[WR_HOST_MAX_BLOCK_THREADS];

    const wr_abi_scope *no_scope; /* stands in where a module keeps none */
    WR_ARRAY(pthread_t) extra_threads;
    wr_probe *own_probe;
    struct wr_runner *next_idle;
} wr_runner;

/* Set while this thread runs blocks. */
extern WR_THREAD_LOCAL wr_runner *wr_current_runner;

/* Makes sure that one runner exists, so that running out of memory later only delays a kernel. */
weir_status wr_runner_reserve(void);
/* Runs blocks until none is left, or, with a `deadline` other than 0, until wr_clock_ns() has
 * passed it or a small launch would be over. Unless it `must`, it may do nothing instead. */
void wr_runner_work(wr_grid *grid, bool must, uint64_t deadline);
void wr_runner_stop(void);

void wr_runner_schedule(wr_runner *runner);

/* For the running thread. Call this, note in the schedule what the thread waits for, and switch. */
static inline void wr_runner_will_wait(wr_runner *runner)
{
    if (WR_UNLIKELY(!runner->scheduled))
        wr_runner_schedule(runner);
}

/* Ends the running thread, from any depth. Does not return. */
void wr_runner_end_thread(wr_runner *runner);
/* Stops the launch, with the place of the running thread added to the reason. */
void wr_runner_fault(wr_runner *runner, const char *format, ...) WR_PRINTF(2, 3);

#endif
