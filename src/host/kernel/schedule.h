/* Which thread of a block runs next. A warp runs until all its lanes have returned or reached the
 * block's barrier; then the next warp does. A thread that has returned counts as arrived. */
#ifndef WR_HOST_KERNEL_SCHEDULE_H
#define WR_HOST_KERNEL_SCHEDULE_H

#include "common/base/macros.h"
#include "host/device_limits.h"

enum { WR_SCHEDULE_DONE = -1, WR_SCHEDULE_STUCK = -2 };

/* Each is a set of lanes. One that is live and in no other set is running or at the barrier. */
typedef struct wr_warp {
    uint32_t live, ready, paused;
    uint32_t masked, unmasked; /* waiting in a warp function of that sort */
} wr_warp;

typedef struct wr_schedule {
    unsigned warp_count, cursor;
    unsigned votes, last_votes; /* at the coming barrier, and at the one before */
    wr_warp warps[WR_HOST_MAX_BLOCK_THREADS / WR_HOST_WARP_SIZE];
    /* For each thread, about its latest warp function. */
    uint32_t key[WR_HOST_MAX_BLOCK_THREADS];   /* the mask, or the line of a call without one */
    uint32_t group[WR_HOST_MAX_BLOCK_THREADS]; /* the lanes that took part */
    uint64_t offered[WR_HOST_MAX_BLOCK_THREADS];
    /* A copy of the offers, since a lane may make its next before the others have read. */
    uint64_t settled[WR_HOST_MAX_BLOCK_THREADS];
} wr_schedule;

/* Starts with thread `running` under way, and those before it returned. */
void wr_schedule_begin(wr_schedule *schedule, unsigned threads, unsigned running);

/* Why the running thread stops. At the block's barrier it only adds to `votes`. */
void wr_schedule_exit(wr_schedule *schedule, unsigned thread);
void wr_schedule_pause(wr_schedule *schedule, unsigned thread);
void wr_schedule_offer(wr_schedule *schedule, unsigned thread, unsigned operation, uint32_t key,
                       uint64_t value);

/* A thread, WR_SCHEDULE_DONE or WR_SCHEDULE_STUCK. */
int wr_schedule_next(wr_schedule *schedule);
/* What a thread that has been resumed gets from its warp function. */
uint64_t wr_schedule_result(const wr_schedule *schedule, unsigned thread, unsigned operation,
                            unsigned source_lane);
/* After WR_SCHEDULE_STUCK: a thread that waits in a warp function, and one that will never come. */
void wr_schedule_blame(const wr_schedule *schedule, unsigned *waiting, unsigned *missing);

#endif
