/* The threads that help a caller through host memory. They start on first need, with the affinity
 * mask of the thread that needs them, make no vendor call, and sleep between transfers. */
#ifndef WR_COPY_CREW_H
#define WR_COPY_CREW_H

#include "common/base/list.h"

#include <stdatomic.h>

enum { WR_CREW_MAX_THREADS = 256 };

/* Work in `count` independent shares. Its owner sets the first two members. */
typedef struct wr_task {
    void (*work)(struct wr_task *task, size_t share);
    size_t count;

    bool posted;
    size_t taken;
    atomic_size_t done;
    wr_list in_queue;
} wr_task;

/* The threads that work on a task, its owner included; 0 follows the affinity mask. */
void wr_crew_configure(unsigned threads);
void wr_crew_stop(void);

/* Offers the task to the crew if it is `shared`. Never fails: without threads, the owner does it.
 */
void wr_task_start(wr_task *task, bool shared);
/* Does the shares that nobody has taken, and waits for the rest. Must follow wr_task_start. */
void wr_task_finish(wr_task *task);

#endif
