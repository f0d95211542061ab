/* Which accesses of a checked kernel are ordered before the running thread's next one.
 *
 * Each access gets a stamp: its block, its thread's clock, its thread and its site. Clocks advance
 * at barriers and warp functions, whose order is exact. Atomics and fences are taken generously: a
 * thread that has read an atomic or volatile value is after all that any other did before an atomic
 * write or a fence. So is everything once a clock has run out. */
#ifndef WR_HOST_KERNEL_BLOCK_ORDER_H
#define WR_HOST_KERNEL_BLOCK_ORDER_H

#include "host/device_limits.h"

#include <stdatomic.h>

enum { WR_STAMP_THREAD = 11, WR_STAMP_CLOCK = 21, WR_STAMP_BLOCK = 36, WR_STAMP_BITS = 56 };
enum {
    WR_STAMP_SITES = 1 << WR_STAMP_THREAD,
    WR_LAST_CLOCK = (1 << (WR_STAMP_BLOCK - WR_STAMP_CLOCK)) - 1,
    /* It stands for all later blocks too. */
    WR_LAST_BLOCK = (1 << (WR_STAMP_BITS - WR_STAMP_BLOCK - 2)) - 2
};

static inline unsigned wr_stamp_site(uint64_t stamp)
{
    return stamp % WR_STAMP_SITES;
}

static inline unsigned wr_stamp_thread(uint64_t stamp)
{
    return (stamp >> WR_STAMP_THREAD) % WR_HOST_MAX_BLOCK_THREADS;
}

static inline unsigned wr_stamp_block(uint64_t stamp)
{
    return (unsigned)(stamp >> WR_STAMP_BLOCK);
}

/* What other blocks know of one. Here and below, a clock stands for the accesses before it. */
typedef struct wr_block_progress {
    atomic_ushort released;
    atomic_ushort grid_synced[2]; /* by turns, since a block may be one barrier ahead */
    atomic_bool resting;          /* it has ended, or waits for the grid */
} wr_block_progress;

typedef struct wr_block_order {
    uint64_t stamp;          /* of the running thread, without a site */
    uint64_t first, settled; /* so many stamps from this one on are before the latest barrier */
    wr_block_progress *blocks;
    unsigned warp_shift, barrier, latest, grid_syncs;
    struct wr_warp_order {
        wr_lanes acquired;
        uint16_t released, met;
        bool partly_met; /* its rows of `met` below are in use */
    } warps[WR_HOST_MAX_WARPS];
    uint16_t clocks[WR_HOST_MAX_BLOCK_THREADS]; /* where they are beyond `barrier` */
    uint16_t met[WR_HOST_MAX_BLOCK_THREADS][WR_HOST_MAX_WARP_SIZE];
} wr_block_order;

void wr_block_order_begin(wr_block_order *order, uint64_t block);
void wr_block_order_end(wr_block_order *order);

static inline void wr_block_order_enter(wr_block_order *order, unsigned thread)
{
    order->stamp = order->first | wr_max(order->clocks[thread], order->barrier) << WR_STAMP_CLOCK |
                   thread << WR_STAMP_THREAD;
}

/* Between threads. `group` are the lanes that meet, and `live` all that have not returned. */
void wr_block_order_barrier(wr_block_order *order);
void wr_block_order_meet(wr_block_order *order, unsigned warp, wr_lanes group, wr_lanes live);
/* After a barrier, around the wait for the other blocks. */
void wr_block_order_reach_grid(wr_block_order *order);
void wr_block_order_pass_grid(wr_block_order *order);

/* For the running thread. */
void wr_block_order_acquire(wr_block_order *order);
void wr_block_order_release(wr_block_order *order);
bool wr_block_order_has_acquired(const wr_block_order *order);

/* The usual two reasons for an order: it is the same thread, or a barrier lies between. */
static inline bool wr_block_order_is_plain(const wr_block_order *order, uint64_t earlier)
{
    const uint64_t owner = UINT64_MAX << WR_STAMP_BLOCK | (uint64_t)(WR_HOST_MAX_BLOCK_THREADS - 1)
                                                              << WR_STAMP_THREAD;

    return ((earlier ^ order->stamp) & owner) == 0 || earlier - order->first < order->settled;
}

/* Whether a barrier of the block or of the grid lies between. */
bool wr_block_order_is_settled(const wr_block_order *order, uint64_t earlier);
bool wr_block_order_follows(const wr_block_order *order, uint64_t earlier);
/* An access is stamped before it is made, so one on another core may be still to come. */
bool wr_block_order_is_done(const wr_block_order *order, uint64_t earlier);

#endif
