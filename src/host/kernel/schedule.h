/* Which thread of a block runs next. A warp runs until all its lanes have returned, paused or
 * reached the block's barrier; then the next warp does. A thread that has returned counts as
 * arrived. Of the lanes that wait without a mask, those furthest behind in the program go first and
 * together, so that they rejoin the others as on a GPU. */
#ifndef WR_HOST_KERNEL_SCHEDULE_H
#define WR_HOST_KERNEL_SCHEDULE_H

#include "device_library/host/abi.h"
#include "host/kernel/block_order.h"

enum {
    WR_SCHEDULE_DONE = -1,
    WR_SCHEDULE_STUCK = -2,
    /* After these two, ask again. */
    WR_SCHEDULE_POLLED = -3, /* a round has ended with threads that only poll */
    WR_SCHEDULE_GRID = -4    /* all have reached the grid's barrier */
};

/* Which lanes wait for others of their warp that are behind them and poll. */
typedef enum wr_patience { WR_PATIENT, WR_PATIENT_FOR_VALUES, WR_IMPATIENT } wr_patience;

/* Each is a set of lanes. One that is live and in no other set is running or at the barrier. */
typedef struct wr_warp {
    wr_lanes live, ready, paused;
    wr_lanes masked, unmasked; /* waiting in a warp function of that sort */
} wr_warp;

/* A thread's latest warp function. */
typedef struct wr_offer {
    uint64_t value, result;
    wr_lanes mask;
    unsigned operation; /* with its line, as abi.h has it */
    unsigned source;
} wr_offer;

/* Where a thread is: a step for each of its scopes, the outermost first. */
typedef struct wr_trail {
    size_t count;
    uint64_t steps[31];
} wr_trail;

typedef struct wr_schedule {
    /* The caller sets these three. */
    unsigned warp_shift;
    wr_block_order *order; /* NULL unless the kernel is checked */
    wr_patience patience;

    wr_warp *warp;              /* the one that runs */
    unsigned first, warp_count; /* its first thread */
    uint64_t votes, last_votes; /* at the coming barrier, and at the one before */
    uint64_t barriers;
    unsigned held_rounds; /* in a row, at whose end lanes waited for others that poll */
    bool for_grid;        /* the coming barrier is the grid's */
    wr_warp warps[WR_HOST_MAX_WARPS];
    wr_offer offers[WR_HOST_MAX_BLOCK_THREADS];
    wr_trail trails[WR_HOST_MAX_BLOCK_THREADS];
} wr_schedule;

/* Starts with thread `running` under way, and those before it returned. */
void wr_schedule_begin(wr_schedule *schedule, unsigned threads, unsigned running);

/* Why the running thread stops. At the block's barrier it only adds to `votes`. */
static inline void wr_schedule_exit(wr_schedule *schedule, unsigned thread)
{
    schedule->warp->live &= ~wr_lane(thread - schedule->first);
}

void wr_schedule_pause(wr_schedule *schedule, unsigned thread, const wr_abi_scope *scope);

/* AMD's GPUs, whose warps are the wider ones, run in lockstep and never wait for a mask. */
static inline bool wr_schedule_heeds_mask(const wr_schedule *schedule, unsigned operation)
{
    return !(operation & WR_ABI_UNMASKED) && 1U << schedule->warp_shift != WR_HOST_MAX_WARP_SIZE;
}

/* For these two, the thread has filled in its offer, whose result is there when it is resumed. */
void wr_schedule_offer_unmasked(wr_schedule *schedule, unsigned thread, const wr_abi_scope *scope);

static inline void wr_schedule_offer_masked(wr_schedule *schedule, unsigned thread)
{
    schedule->warp->masked |= wr_lane(thread - schedule->first);
}

/* 0 once the warp that runs has a lane ready, or else WR_SCHEDULE_DONE or its kin. */
int wr_schedule_advance(wr_schedule *schedule);

/* Whether wr_schedule_next would give `thread` from the warp that runs. wr_schedule_pass takes it.
 */
static inline bool wr_schedule_is_next(const wr_schedule *schedule, unsigned thread)
{
    wr_lanes ready = schedule->warp->ready;

    return ready != 0 && schedule->first + wr_lowest_lane(ready) == thread;
}

static inline void wr_schedule_pass(wr_schedule *schedule)
{
    schedule->warp->ready &= schedule->warp->ready - 1;
}

/* A thread, or WR_SCHEDULE_DONE or its kin. */
static inline int wr_schedule_next(wr_schedule *schedule)
{
    int outcome = WR_LIKELY(schedule->warp->ready != 0) ? 0 : wr_schedule_advance(schedule);

    if (WR_UNLIKELY(outcome != 0))
        return outcome;
    wr_lanes ready = schedule->warp->ready;
    wr_schedule_pass(schedule);
    return (int)(schedule->first + wr_lowest_lane(ready));
}

/* After WR_SCHEDULE_STUCK: a thread that waits in a warp function, and a lane that will never come.
 */
void wr_schedule_blame(const wr_schedule *schedule, unsigned *waiting, unsigned *missing);

#endif
