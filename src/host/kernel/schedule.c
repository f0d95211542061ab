#include "host/kernel/schedule.h"

#define FOR_LANES(lane, lanes)                                                                     \
    for (wr_lanes lane##s_left = (lanes), lane;                                                    \
         lane##s_left != 0 && ((lane) = wr_lowest_lane(lane##s_left), true);                       \
         lane##s_left &= lane##s_left - 1)

static void turn_to(wr_schedule *schedule, unsigned warp)
{
    schedule->warp = &schedule->warps[warp];
    schedule->first = warp << schedule->warp_shift;
}

/* The lanes of a warp whose threads are below `limit`. */
static wr_lanes lanes_below(const wr_schedule *schedule, unsigned warp, unsigned limit)
{
    unsigned first = warp << schedule->warp_shift;
    size_t count = wr_min(limit > first ? limit - first : 0, 1U << schedule->warp_shift);

    return count >= WR_HOST_MAX_WARP_SIZE ? WR_ALL_LANES : wr_lane((unsigned)count) - 1;
}

void wr_schedule_begin(wr_schedule *schedule, unsigned threads, unsigned running)
{
    schedule->warp_count = ((threads - 1) >> schedule->warp_shift) + 1;
    schedule->votes = schedule->held_rounds = 0;
    schedule->for_grid = false;
    turn_to(schedule, running >> schedule->warp_shift);
    for (unsigned i = 0; i < schedule->warp_count; i++) {
        wr_lanes all = lanes_below(schedule, i, threads);

        schedule->warps[i] = (wr_warp){.live = all & ~lanes_below(schedule, i, running),
                                       .ready = all & ~lanes_below(schedule, i, running + 1)};
    }
}

/* One that is too deep keeps its outer steps. */
static void note_trail(wr_trail *trail, const wr_abi_scope *scope)
{
    size_t depth = 0;

    for (const wr_abi_scope *outer = scope; outer != NULL; outer = outer->outer)
        depth++;
    trail->count = wr_min(depth, WR_COUNT(trail->steps));
    for (; scope != NULL; scope = scope->outer)
        if (--depth < WR_COUNT(trail->steps))
            trail->steps[depth] = (uint64_t)scope->round << 32 | scope->position;
}

void wr_schedule_pause(wr_schedule *schedule, unsigned thread, const wr_abi_scope *scope)
{
    schedule->warp->paused |= wr_lane(thread - schedule->first);
    schedule->offers[thread].operation = UINT32_MAX;
    note_trail(&schedule->trails[thread], scope);
}

void wr_schedule_offer_unmasked(wr_schedule *schedule, unsigned thread, const wr_abi_scope *scope)
{
    schedule->warp->unmasked |= wr_lane(thread - schedule->first);
    note_trail(&schedule->trails[thread], scope);
}

static uint64_t combine(unsigned operation, uint64_t total, uint64_t value)
{
    switch (operation) {
    case WR_ABI_ADD:
        return total + value;
    case WR_ABI_MIN:
        return (int64_t)value < (int64_t)total ? value : total;
    case WR_ABI_MAX:
        return (int64_t)value > (int64_t)total ? value : total;
    case WR_ABI_AND:
        return total & value;
    case WR_ABI_OR:
        return total | value;
    default:
        return total ^ value;
    }
}

static wr_lanes lanes_with_value(const wr_offer *offers, wr_lanes among, uint64_t value)
{
    wr_lanes lanes = 0;

    FOR_LANES(lane, among)
    lanes |= (wr_lanes)(offers[lane].value == value) << lane;
    return lanes;
}

static wr_lanes lanes_with_mask(const wr_offer *offers, wr_lanes among, wr_lanes mask)
{
    wr_lanes lanes = 0;

    FOR_LANES(lane, among)
    lanes |= (wr_lanes)(offers[lane].mask == mask) << lane;
    return lanes;
}

/* For the operations that give all lanes of a group the same. */
static uint64_t common_result(const wr_offer *offers, wr_lanes group, unsigned operation)
{
    if (operation == WR_ABI_ACTIVE || group == 0)
        return group;
    if (operation == WR_ABI_BALLOT)
        return group & ~lanes_with_value(offers, group, 0);

    uint64_t total = offers[wr_lowest_lane(group)].value;
    if (operation == WR_ABI_SAME)
        return lanes_with_value(offers, group, total) == group ? group : 0;
    FOR_LANES(lane, group & (group - 1))
    total = combine(operation, total, offers[lane].value);
    return total;
}

static unsigned operation_of(const wr_offer *offer)
{
    return offer->operation % WR_ABI_UNMASKED;
}

static void release(wr_schedule *schedule, wr_lanes lanes)
{
    wr_offer *offers = &schedule->offers[schedule->first];
    unsigned operation = operation_of(&offers[wr_lowest_lane(lanes)]);
    wr_warp *warp = schedule->warp;
    wr_lanes group = 0;
    uint64_t common = 0;

    warp->masked &= ~lanes;
    warp->unmasked &= ~lanes;
    warp->ready |= lanes;
    FOR_LANES(lane, lanes)
    {
        wr_offer *own = &offers[lane];

        if (operation == WR_ABI_SHUFFLE) {
            own->result = lanes & wr_lane(own->source) ? offers[own->source].value : 0;
        } else if (operation == WR_ABI_MATCH) {
            own->result = lanes_with_value(offers, lanes & own->mask, own->value);
        } else {
            if (group != (lanes & own->mask))
                common = common_result(offers, group = lanes & own->mask, operation);
            own->result = common;
        }
    }
    if (schedule->order != NULL)
        wr_block_order_meet(schedule->order, (unsigned)(warp - schedule->warps), lanes, warp->live);
}

/* Below 0 if thread `a` is behind thread `b`. One that is deeper in the same statement has yet to
 * come back to it. */
static int compare_places(const wr_schedule *schedule, size_t a, size_t b)
{
    const wr_trail *left = &schedule->trails[a], *right = &schedule->trails[b];
    unsigned left_call = schedule->offers[a].operation, right_call = schedule->offers[b].operation;

    for (size_t i = 0; i < left->count && i < right->count; i++)
        if (left->steps[i] != right->steps[i])
            return left->steps[i] < right->steps[i] ? -1 : 1;
    if (left->count != right->count)
        return left->count > right->count ? -1 : 1;
    return (left_call > right_call) - (left_call < right_call);
}

static wr_lanes furthest_behind(const wr_schedule *schedule, wr_lanes among)
{
    size_t last = schedule->first + wr_lowest_lane(among);
    wr_lanes lanes = among & -among;

    FOR_LANES(lane, among & (among - 1))
    {
        int order = compare_places(schedule, schedule->first + lane, last);

        if (order < 0) {
            last = schedule->first + lane;
            lanes = 0;
        }
        lanes |= (wr_lanes)(order <= 0) << lane;
    }
    return lanes;
}

/* CUDA leaves a mask undefined that lacks its own lane, such as that of the lanes below. It runs
 * here for all lanes that are there, each with its mask, and the checker reports it. */
static void release_strays(wr_schedule *schedule, wr_lanes strays)
{
    const wr_offer *offers = &schedule->offers[schedule->first];
    unsigned operation = offers[wr_lowest_lane(strays)].operation;
    wr_lanes lanes = 0;

    FOR_LANES(lane, schedule->warp->masked)
    lanes |= (wr_lanes)(offers[lane].operation == operation) << lane;
    release(schedule, lanes);
}

static void settle_warp(wr_schedule *schedule)
{
    const wr_offer *offers = &schedule->offers[schedule->first];
    const wr_warp *warp = schedule->warp;
    wr_lanes strays = 0;

    for (wr_lanes left = warp->masked; left != 0;) {
        wr_lanes mask = offers[wr_lowest_lane(left)].mask;
        wr_lanes lanes = lanes_with_mask(offers, left, mask);

        if ((lanes & ~mask) != 0)
            strays |= lanes;
        else if ((mask & warp->live & ~lanes) == 0)
            release(schedule, lanes);
        left &= ~lanes;
    }
    if (strays != 0 && (warp->ready | warp->unmasked) == 0)
        release_strays(schedule, strays);
    if (warp->ready != 0 || warp->unmasked == 0)
        return;

    wr_lanes lanes = furthest_behind(schedule, warp->unmasked);
    bool takes_values = operation_of(&offers[wr_lowest_lane(lanes)]) != WR_ABI_ACTIVE;
    if (warp->paused == 0 ||
        schedule->patience > (takes_values ? WR_PATIENT_FOR_VALUES : WR_PATIENT) ||
        furthest_behind(schedule, lanes | warp->paused) == lanes)
        release(schedule, lanes);
}

static int next_round(wr_schedule *schedule)
{
    wr_warp any = {0};

    for (unsigned i = 0; i < schedule->warp_count; i++) {
        any.live |= schedule->warps[i].live;
        any.paused |= schedule->warps[i].paused;
        any.masked |= schedule->warps[i].masked;
        any.unmasked |= schedule->warps[i].unmasked;
    }
    if (any.live == 0)
        return WR_SCHEDULE_DONE;
    if (any.paused == 0 && any.masked != 0)
        return WR_SCHEDULE_STUCK;
    for (unsigned i = 0; i < schedule->warp_count; i++) {
        wr_warp *warp = &schedule->warps[i];

        warp->ready = any.paused != 0 ? warp->paused : warp->live;
        warp->paused = 0;
    }
    turn_to(schedule, 0);
    schedule->held_rounds = any.unmasked != 0 ? schedule->held_rounds + 1 : 0;
    if (any.paused != 0)
        return WR_SCHEDULE_POLLED;

    bool for_grid = schedule->for_grid;
    schedule->for_grid = false;
    schedule->last_votes = schedule->votes;
    schedule->votes = 0;
    schedule->barriers++;
    if (schedule->order != NULL)
        wr_block_order_barrier(schedule->order);
    return for_grid ? WR_SCHEDULE_GRID : 0;
}

int wr_schedule_advance(wr_schedule *schedule)
{
    int outcome = 0;

    while (outcome == 0 && schedule->warp->ready == 0) {
        unsigned next = (unsigned)(schedule->warp - schedule->warps) + 1;

        if ((schedule->warp->masked | schedule->warp->unmasked) != 0)
            settle_warp(schedule);
        if (schedule->warp->ready != 0)
            break;
        if (next < schedule->warp_count)
            turn_to(schedule, next);
        else
            outcome = next_round(schedule);
    }
    return outcome;
}

void wr_schedule_blame(const wr_schedule *schedule, unsigned *waiting, unsigned *missing)
{
    const wr_warp *warp = schedule->warps;

    while (warp->masked == 0)
        warp++;
    unsigned first = (unsigned)(warp - schedule->warps) << schedule->warp_shift;
    *waiting = first + wr_lowest_lane(warp->masked);
    wr_lanes mask = schedule->offers[*waiting].mask;
    *missing = wr_lowest_lane(mask & warp->live &
                              ~lanes_with_mask(&schedule->offers[first], warp->masked, mask));
}
