/* Threads that help a stream's worker through a grid. They start on first need, one fewer than the
 * CPUs in the affinity mask, and sleep when there is nothing to do. */
#ifndef WR_HOST_KERNEL_CREW_H
#define WR_HOST_KERNEL_CREW_H

#include "common/base/list.h"

typedef struct wr_block_crew_job {
    /* Takes work until none is left. Any number of threads may be in it at once. */
    void (*work)(struct wr_block_crew_job *self, bool helping);
    wr_list link;
    unsigned wanted, working;
} wr_block_crew_job;

/* How many threads can work on one job, the caller included. */
unsigned wr_block_crew_size(void);
/* Works on the job with as many as `helpers` others. The caller works too, so a job never waits for
 * another. Returns when all have left it. */
void wr_block_crew_run(wr_block_crew_job *job, unsigned helpers);
void wr_block_crew_stop(void);

#endif
