#include "host/kernel/block_order.h"

#include <string.h>

static unsigned clock_of(uint64_t stamp)
{
    return (stamp >> WR_STAMP_CLOCK) & WR_LAST_CLOCK;
}

static wr_block_progress *own_progress(const wr_block_order *order)
{
    return &order->blocks[wr_stamp_block(order->first)];
}

static unsigned warp_of(const wr_block_order *order, uint64_t stamp)
{
    return wr_stamp_thread(stamp) >> order->warp_shift;
}

static unsigned lane_of(const wr_block_order *order, uint64_t stamp)
{
    return wr_stamp_thread(stamp) & ((1U << order->warp_shift) - 1);
}

static uint16_t tick(wr_block_order *order, size_t clock)
{
    uint16_t next = (uint16_t)wr_min(clock + 1, WR_LAST_CLOCK);

    order->latest = (unsigned)wr_max(order->latest, next);
    return next;
}

void wr_block_order_begin(wr_block_order *order, uint64_t block)
{
    if (order->latest != 0)
        memset(order->clocks, 0, sizeof(order->clocks));
    memset(order->warps, 0, sizeof(order->warps));
    order->first = wr_min(block, WR_LAST_BLOCK) << WR_STAMP_BLOCK;
    order->settled = order->barrier = order->latest = order->grid_syncs = 0;
}

void wr_block_order_end(wr_block_order *order)
{
    atomic_store_explicit(&own_progress(order)->resting, true, memory_order_release);
}

void wr_block_order_barrier(wr_block_order *order)
{
    wr_lanes acquired = 0;

    order->barrier = tick(order, order->latest);
    order->settled = (uint64_t)order->barrier << WR_STAMP_CLOCK;
    for (size_t i = 0; i < WR_COUNT(order->warps); i++)
        acquired |= order->warps[i].acquired;
    for (size_t i = 0; acquired != 0 && i < WR_COUNT(order->warps); i++)
        order->warps[i].acquired = WR_ALL_LANES;
}

/* Each lane of the group learns what any of them knew. */
static void meet_partly(wr_block_order *order, unsigned warp, wr_lanes group, uint16_t clock)
{
    uint16_t(*rows)[WR_HOST_MAX_WARP_SIZE] = &order->met[warp << order->warp_shift];
    uint16_t joined[WR_HOST_MAX_WARP_SIZE] = {0};

    if (!order->warps[warp].partly_met)
        memset(rows, 0, sizeof(*rows) << order->warp_shift);
    order->warps[warp].partly_met = true;
    for (wr_lanes left = group; left != 0; left &= left - 1) {
        const uint16_t *row = rows[wr_lowest_lane(left)];

        for (size_t i = 0; i < WR_COUNT(joined); i++)
            joined[i] = row[i] > joined[i] ? row[i] : joined[i];
        joined[wr_lowest_lane(left)] = clock;
    }
    for (; group != 0; group &= group - 1)
        memcpy(rows[wr_lowest_lane(group)], joined, sizeof(joined));
}

void wr_block_order_meet(wr_block_order *order, unsigned warp, wr_lanes group, wr_lanes live)
{
    uint16_t *clocks = &order->clocks[warp << order->warp_shift];
    size_t highest = order->barrier;

    for (unsigned lane = 0; lane < 1U << order->warp_shift; lane++)
        highest = wr_max(highest, clocks[lane]);
    uint16_t clock = tick(order, highest);
    for (wr_lanes left = group; left != 0; left &= left - 1)
        clocks[wr_lowest_lane(left)] = clock;
    if (order->warps[warp].acquired & group)
        order->warps[warp].acquired |= group;
    if (group == live)
        order->warps[warp].met = clock;
    else
        meet_partly(order, warp, group, clock);
}

void wr_block_order_reach_grid(wr_block_order *order)
{
    atomic_store(&own_progress(order)->grid_synced[order->grid_syncs % 2],
                 (uint16_t)order->barrier);
    atomic_store(&own_progress(order)->resting, true);
}

void wr_block_order_pass_grid(wr_block_order *order)
{
    atomic_store(&own_progress(order)->resting, false);
    order->grid_syncs++;
}

void wr_block_order_acquire(wr_block_order *order)
{
    order->warps[warp_of(order, order->stamp)].acquired |= wr_lane(lane_of(order, order->stamp));
}

bool wr_block_order_has_acquired(const wr_block_order *order)
{
    return order->warps[warp_of(order, order->stamp)].acquired &
           wr_lane(lane_of(order, order->stamp));
}

void wr_block_order_release(wr_block_order *order)
{
    unsigned thread = wr_stamp_thread(order->stamp);
    struct wr_warp_order *warp = &order->warps[warp_of(order, order->stamp)];
    atomic_ushort *released = &own_progress(order)->released;
    uint16_t clock = order->clocks[thread] = tick(order, clock_of(order->stamp));

    warp->released = (uint16_t)wr_max(warp->released, clock);
    if (clock > atomic_load_explicit(released, memory_order_relaxed))
        atomic_store_explicit(released, clock, memory_order_release);
    wr_block_order_enter(order, thread);
}

static bool is_own_block(const wr_block_order *order, uint64_t stamp)
{
    return wr_stamp_block(stamp) == wr_stamp_block(order->first);
}

bool wr_block_order_is_settled(const wr_block_order *order, uint64_t earlier)
{
    const wr_block_progress *other = &order->blocks[wr_stamp_block(earlier)];

    if (is_own_block(order, earlier))
        return clock_of(earlier) < order->barrier;
    return order->grid_syncs != 0 &&
           clock_of(earlier) < atomic_load(&other->grid_synced[(order->grid_syncs - 1) % 2]);
}

bool wr_block_order_follows(const wr_block_order *order, uint64_t earlier)
{
    const struct wr_warp_order *warp = &order->warps[warp_of(order, earlier)];
    unsigned clock = clock_of(earlier), thread = wr_stamp_thread(order->stamp);

    if (clock == WR_LAST_CLOCK || wr_block_order_is_settled(order, earlier))
        return true;
    if (!is_own_block(order, earlier))
        return wr_block_order_has_acquired(order) &&
               clock < atomic_load(&order->blocks[wr_stamp_block(earlier)].released);
    if (warp_of(order, earlier) == warp_of(order, order->stamp) &&
        (clock < warp->met || wr_stamp_thread(earlier) == thread ||
         (warp->partly_met && clock < order->met[thread][lane_of(order, earlier)])))
        return true;
    return wr_block_order_has_acquired(order) && clock < warp->released;
}

bool wr_block_order_is_done(const wr_block_order *order, uint64_t earlier)
{
    return is_own_block(order, earlier) ||
           atomic_load(&order->blocks[wr_stamp_block(earlier)].resting);
}
