#include "host/kernel/schedule.h"

#include "device_library/host/abi.h"

enum { LANES = WR_HOST_WARP_SIZE };

static unsigned lowest(uint32_t lanes)
{
    return (unsigned)__builtin_ctz(lanes);
}

static uint32_t lane_bit(unsigned thread)
{
    return UINT32_C(1) << thread % LANES;
}

/* The lanes of the warp that starts at thread `first` whose threads are below `limit`. */
static uint32_t lanes_below(unsigned first, unsigned limit)
{
    if (limit <= first)
        return 0;
    return limit - first >= LANES ? UINT32_MAX : lane_bit(limit) - 1;
}

void wr_schedule_begin(wr_schedule *schedule, unsigned threads, unsigned running)
{
    schedule->warp_count = (threads + LANES - 1) / LANES;
    schedule->cursor = running / LANES;
    schedule->votes = 0;
    for (unsigned i = 0; i < schedule->warp_count; i++) {
        uint32_t all = lanes_below(i * LANES, threads);

        schedule->warps[i] = (wr_warp){.live = all & ~lanes_below(i * LANES, running),
                                       .ready = all & ~lanes_below(i * LANES, running + 1)};
    }
}

void wr_schedule_exit(wr_schedule *schedule, unsigned thread)
{
    schedule->warps[thread / LANES].live &= ~lane_bit(thread);
}

void wr_schedule_pause(wr_schedule *schedule, unsigned thread)
{
    schedule->warps[thread / LANES].paused |= lane_bit(thread);
}

void wr_schedule_offer(wr_schedule *schedule, unsigned thread, unsigned operation, uint32_t key,
                       uint64_t value)
{
    wr_warp *warp = &schedule->warps[thread / LANES];

    *(operation & WR_ABI_UNMASKED ? &warp->unmasked : &warp->masked) |= lane_bit(thread);
    schedule->key[thread] = key;
    schedule->offered[thread] = value;
}

static uint32_t lanes_with_key(const uint32_t *keys, uint32_t among, uint32_t key)
{
    uint32_t lanes = 0;

    for (unsigned lane = 0; lane < LANES; lane++)
        lanes |= (uint32_t)(keys[lane] == key) << lane;
    return lanes & among;
}

static void release(wr_schedule *schedule, uint32_t lanes, uint32_t group)
{
    wr_warp *warp = &schedule->warps[schedule->cursor];

    warp->masked &= ~lanes;
    warp->unmasked &= ~lanes;
    warp->ready |= lanes;
    for (; lanes != 0; lanes &= lanes - 1) {
        unsigned thread = schedule->cursor * LANES + lowest(lanes);

        schedule->settled[thread] = schedule->offered[thread];
        schedule->group[thread] = group;
    }
}

/* Only while no lane is ready, so that all have read what was settled before. */
static void settle_warp(wr_schedule *schedule)
{
    const wr_warp *warp = &schedule->warps[schedule->cursor];
    const uint32_t *keys = &schedule->key[schedule->cursor * LANES];

    for (uint32_t left = warp->masked; left != 0;) {
        uint32_t mask = keys[lowest(left)], lanes = lanes_with_key(keys, left, mask);

        if ((mask & warp->live & ~lanes) == 0)
            release(schedule, lanes, lanes & mask);
        left &= ~lanes;
    }
    if (warp->ready != 0 || warp->unmasked == 0)
        return;

    /* The lanes that are furthest behind in the source go first, so that they rejoin the others
     * after a branch, as they do on a GPU. */
    uint32_t line = UINT32_MAX;
    for (uint32_t left = warp->unmasked; left != 0; left &= left - 1)
        line = (uint32_t)wr_min(line, keys[lowest(left)]);
    uint32_t lanes = lanes_with_key(keys, warp->unmasked, line);
    release(schedule, lanes, lanes);
}

/* Returns 0 if there is another round of the warps to run. */
static int next_round(wr_schedule *schedule)
{
    wr_warp any = {0};

    for (unsigned i = 0; i < schedule->warp_count; i++) {
        any.live |= schedule->warps[i].live;
        any.paused |= schedule->warps[i].paused;
        any.masked |= schedule->warps[i].masked;
    }
    if (any.live == 0)
        return WR_SCHEDULE_DONE;
    if (any.paused == 0 && any.masked != 0)
        return WR_SCHEDULE_STUCK;
    if (any.paused == 0) {
        schedule->last_votes = schedule->votes;
        schedule->votes = 0;
    }
    for (unsigned i = 0; i < schedule->warp_count; i++) {
        wr_warp *warp = &schedule->warps[i];

        warp->ready = any.paused != 0 ? warp->paused : warp->live;
        warp->paused = 0;
    }
    schedule->cursor = 0;
    return 0;
}

int wr_schedule_next(wr_schedule *schedule)
{
    for (;;) {
        wr_warp *warp = &schedule->warps[schedule->cursor];

        if (warp->ready == 0 && (warp->masked | warp->unmasked) != 0)
            settle_warp(schedule);
        if (WR_LIKELY(warp->ready != 0)) {
            unsigned lane = lowest(warp->ready);

            warp->ready &= warp->ready - 1;
            return (int)(schedule->cursor * LANES + lane);
        }
        if (schedule->cursor + 1 < schedule->warp_count) {
            schedule->cursor++;
            continue;
        }
        int outcome = next_round(schedule);
        if (outcome != 0)
            return outcome;
    }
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

static uint32_t lanes_with_value(const uint64_t *values, uint32_t among, uint64_t value)
{
    uint32_t lanes = 0;

    for (unsigned lane = 0; lane < LANES; lane++)
        lanes |= (uint32_t)(values[lane] == value) << lane;
    return lanes & among;
}

uint64_t wr_schedule_result(const wr_schedule *schedule, unsigned thread, unsigned operation,
                            unsigned source_lane)
{
    const uint64_t *values = &schedule->settled[thread - thread % LANES];
    uint32_t group = schedule->group[thread];
    uint64_t own = schedule->settled[thread];

    operation &= ~(unsigned)WR_ABI_UNMASKED;
    if (operation == WR_ABI_SHUFFLE)
        return group & lane_bit(source_lane) ? values[source_lane % LANES] : 0;
    if (operation == WR_ABI_BALLOT || group == 0)
        return group & ~lanes_with_value(values, group, 0);
    if (operation == WR_ABI_MATCH)
        return lanes_with_value(values, group, own);
    if (operation == WR_ABI_SAME)
        return lanes_with_value(values, group, own) == group ? group : 0;

    uint64_t total = values[lowest(group)];
    while ((group &= group - 1) != 0)
        total = combine(operation, total, values[lowest(group)]);
    return total;
}

void wr_schedule_blame(const wr_schedule *schedule, unsigned *waiting, unsigned *missing)
{
    unsigned first = 0;

    while (schedule->warps[first / LANES].masked == 0)
        first += LANES;
    const wr_warp *warp = &schedule->warps[first / LANES];
    *waiting = first + lowest(warp->masked);
    uint32_t mask = schedule->key[*waiting];
    uint32_t arrived = lanes_with_key(&schedule->key[first], warp->masked, mask);
    *missing = first + lowest(mask & warp->live & ~arrived);
}
