#include "schedule.h"

#include <sched.h>

static bool is_null(int lane)
{
    return lane % LANES_A_DEVICE == 0;
}

static bool is_blocking(int lane)
{
    return lane % LANES_A_DEVICE == 1 || lane % LANES_A_DEVICE == 2;
}

static int null_lane(int lane)
{
    return lane - lane % LANES_A_DEVICE;
}

int schedule_device(int lane)
{
    return lane / LANES_A_DEVICE % test_machine.devices;
}

static void join(struct clock *clock, const struct clock *other)
{
    for (int lane = 0; lane < LANES; lane++)
        if (other->ticks[lane] > clock->ticks[lane])
            clock->ticks[lane] = other->ticks[lane];
}

/* What a sync of the lane, or a wait for it, covers. */
static struct clock covered_by(const struct schedule *schedule, int lane)
{
    struct clock clock = schedule->clocks[lane];

    if (is_null(lane)) {
        join(&clock, &schedule->clocks[lane + 1]);
        join(&clock, &schedule->clocks[lane + 2]);
    }
    return clock;
}

/* What the lane's next operation follows. */
static struct clock ahead_of(const struct schedule *schedule, int lane)
{
    struct clock clock = covered_by(schedule, lane);

    join(&clock, &schedule->host);
    if (is_blocking(lane))
        join(&clock, &schedule->clocks[null_lane(lane)]);
    return clock;
}

static weir_stream make_stream(int lane)
{
    weir_stream stream;

    if (!is_null(lane))
        return test_stream(schedule_device(lane), is_blocking(lane) ? 0 : WEIR_STREAM_NONBLOCKING);
    ASSERT_OK(weir_stream_null(schedule_device(lane), &stream));
    return stream;
}

void schedule_init(struct schedule *schedule, uint64_t seed)
{
    *schedule = (struct schedule){.random = test_random_seed(seed), .event = test_event(0)};
    for (int lane = 0; lane < LANES; lane++)
        schedule->streams[lane] = make_stream(lane);
}

void schedule_note_sync(struct schedule *schedule, int lane)
{
    struct clock clock = covered_by(schedule, lane);

    join(&schedule->host, &clock);
}

static void wait_on_host(struct schedule *schedule, int earlier)
{
    weir_stream stream = schedule->streams[earlier];
    size_t way = test_random_below(&schedule->random, 5);

    if (way == 0) {
        ASSERT_OK(weir_stream_sync(stream));
    } else if (way == 1) {
        ASSERT_OK(weir_device_sync(schedule_device(earlier)));
    } else if (way == 2 && !is_null(earlier)) { /* other programs may keep a null stream busy */
        while (!test_stream_done(stream))
            sched_yield();
    } else {
        ASSERT_OK(weir_event_record(schedule->event, stream));
        if (way == 3)
            ASSERT_OK(weir_event_sync(schedule->event));
        while (way != 3 && !test_event_done(schedule->event))
            sched_yield();
    }
    schedule_note_sync(schedule, earlier);
}

static void wait_on_device(struct schedule *schedule, int lane, int earlier)
{
    struct clock clock = covered_by(schedule, earlier);
    size_t way = test_random_below(&schedule->random, 3);

    if (way == 0) {
        ASSERT_OK(weir_stream_wait_stream(schedule->streams[lane], schedule->streams[earlier]));
    } else {
        weir_event event = way == 1 ? schedule->event : test_event(WEIR_EVENT_TIMING);

        ASSERT_OK(weir_event_record(event, schedule->streams[earlier]));
        ASSERT_OK(weir_stream_wait_event(schedule->streams[lane], event));
        if (event != schedule->event)
            ASSERT_OK(weir_event_destroy(event));
    }
    join(&schedule->clocks[lane], &clock);
}

/* Any lane that covers the operation will do, which makes the order depend on chains of waits. */
static int pick_covering_lane(struct schedule *schedule, int earlier, unsigned tick)
{
    int lane = (int)test_random_below(&schedule->random, LANES);

    while (covered_by(schedule, lane).ticks[earlier] < tick)
        lane = (lane + 1) % LANES;
    return lane;
}

static void follow(struct schedule *schedule, int lane, const struct clock *needed)
{
    for (int earlier = 0; earlier < LANES; earlier++) {
        if (ahead_of(schedule, lane).ticks[earlier] >= needed->ticks[earlier])
            continue;
        int covering = pick_covering_lane(schedule, earlier, needed->ticks[earlier]);
        if (test_random_below(&schedule->random, 12) == 0)
            wait_on_host(schedule, covering);
        else
            wait_on_device(schedule, lane, covering);
    }
}

void schedule_access(struct schedule *schedule, int lane, struct history *read,
                     struct history *written)
{
    if (read)
        follow(schedule, lane, &read->writes);
    if (written)
        follow(schedule, lane, &written->accesses);
    schedule->clocks[lane] = ahead_of(schedule, lane);

    unsigned tick = ++schedule->clocks[lane].ticks[lane];
    if (read)
        read->accesses.ticks[lane] = tick;
    if (written)
        written->accesses.ticks[lane] = written->writes.ticks[lane] = tick;
}

void schedule_replace(struct schedule *schedule, int lane)
{
    weir_stream old = schedule->streams[lane];

    if (is_null(lane))
        return;
    schedule->streams[lane] = make_stream(lane);
    if (test_random_below(&schedule->random, 4) == 0) {
        ASSERT_OK(weir_stream_destroy(old));
        schedule_note_sync(schedule, lane);
    } else {
        ASSERT_OK(weir_event_record(schedule->event, old));
        ASSERT_OK(weir_stream_destroy_async(old));
        ASSERT_OK(weir_stream_wait_event(schedule->streams[lane], schedule->event));
    }
}
