/* Events. */
#include "tests/support/relay.h"

TEST(event, one_never_recorded_is_complete, NEEDS_NOTHING)
{
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    weir_stream other = test_stream(0, WEIR_STREAM_NONBLOCKING);
    weir_event event = test_event(0);
    struct relay relay;

    ASSERT(test_event_done(event));
    ASSERT_OK(weir_event_sync(event));
    relay_init(&relay, 0);
    ASSERT_OK(weir_stream_wait_event(other, event));
    relay_write(&relay, stream);
    ASSERT_OK(weir_event_record(event, stream));
    ASSERT_OK(weir_stream_sync(other)); /* its wait came before the record */
    relay_finish(&relay);
    ASSERT_OK(weir_event_destroy(event));
    ASSERT_OK(weir_event_destroy(NULL));
}

TEST(event, completes_with_the_work_before_it_with_any_flags, NEEDS_NOTHING)
{
    static const unsigned flags[] = {0, WEIR_EVENT_TIMING, WEIR_EVENT_SLEEP,
                                     WEIR_EVENT_TIMING | WEIR_EVENT_SLEEP};
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    struct test_delayed_release release;
    struct relay relay;

    relay_init(&relay, 0);
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        weir_event before = test_event(flags[i]);
        weir_event after = test_event(flags[i]);

        ASSERT_OK(weir_event_record(before, stream));
        relay_write(&relay, stream);
        relay_read(&relay, stream);
        ASSERT_OK(weir_event_record(after, stream));
        ASSERT_OK(weir_event_sync(before));
        ASSERT(test_event_done(before) && !test_event_done(after));
        test_release_soon(&release, &relay.hold);
        ASSERT_OK(weir_event_sync(after));
        ASSERT_BYTES(relay.seen, relay.value, RELAY_BYTES);
        ASSERT(test_released_by_now(&release));
        ASSERT(test_event_done(after));
    }
}

static void check_waits(int writing_device, int reading_device)
{
    weir_stream writer = test_stream(writing_device, WEIR_STREAM_NONBLOCKING);
    weir_stream reader = test_stream(reading_device, WEIR_STREAM_NONBLOCKING);
    weir_stream idle = test_stream(reading_device, WEIR_STREAM_NONBLOCKING);
    weir_event event = test_event(0);
    struct relay relay;

    relay_init(&relay, writing_device);
    relay_write(&relay, writer);
    ASSERT_OK(weir_event_record(event, writer));
    ASSERT_OK(weir_stream_wait_event(writer, event));
    ASSERT_OK(weir_stream_wait_event(reader, event));
    relay_expect_ordered(&relay, reader);

    /* A wait keeps the record that it saw, and the event goes with the latest. */
    relay_write(&relay, writer);
    ASSERT_OK(weir_event_record(event, writer));
    ASSERT_OK(weir_stream_wait_event(reader, event));
    ASSERT_OK(weir_event_record(event, idle));
    ASSERT_OK(weir_event_sync(event));
    relay_expect_ordered(&relay, reader);

    relay_write(&relay, writer);
    ASSERT_OK(weir_event_record(event, writer));
    ASSERT(!test_event_done(event));
    ASSERT_OK(weir_stream_wait_event(reader, event));
    ASSERT_OK(weir_event_destroy(event));
    event = test_event(0); /* may take the place of the old one */
    ASSERT(test_event_done(event));
    ASSERT_OK(weir_event_record(event, idle));
    relay_expect_ordered(&relay, reader);
}

TEST(event, a_wait_survives_a_new_record_and_the_events_end, NEEDS_NOTHING)
{
    check_waits(0, 0);
}

TEST(event, belongs_to_no_device, NEEDS_TWO_DEVICES)
{
    check_waits(0, 1);
    check_waits(1, 0);
}

TEST(event, outlives_its_stream, NEEDS_NOTHING)
{
    weir_stream reader = test_stream(0, WEIR_STREAM_NONBLOCKING);
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    weir_event start = test_event(WEIR_EVENT_TIMING);
    weir_event stop = test_event(WEIR_EVENT_TIMING);
    double milliseconds = -1;
    struct relay relay;

    relay_init(&relay, 0);
    ASSERT_OK(weir_event_record(start, stream));
    ASSERT_OK(weir_stream_destroy(stream));
    stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    relay_write(&relay, stream);
    ASSERT(test_event_done(start));
    ASSERT_OK(weir_event_sync(start));
    ASSERT_OK(weir_event_record(stop, stream));
    ASSERT_OK(weir_stream_destroy_async(stream));
    ASSERT_OK(weir_stream_wait_event(reader, start));
    ASSERT_OK(weir_stream_wait_event(reader, stop));
    relay_expect_ordered(&relay, reader);
    ASSERT_OK(weir_device_sync(0));
    ASSERT_OK(weir_event_elapsed(start, stop, &milliseconds));
    ASSERT(milliseconds > 0);
}

static void sleep_20_ms(void *data)
{
    (void)data;
    test_sleep_ms(20);
}

TEST(event, elapsed_time_is_in_milliseconds, NEEDS_NOTHING)
{
    weir_stream stream = test_stream(0, 0);
    weir_event start = test_event(WEIR_EVENT_TIMING);
    weir_event stop = test_event(WEIR_EVENT_TIMING);
    double milliseconds = -1;

    ASSERT_OK(weir_event_record(start, stream));
    ASSERT_OK(weir_event_sync(start));
    ASSERT_OK(weir_stream_callback(stream, sleep_20_ms, NULL));
    ASSERT_OK(weir_event_record(stop, stream));
    ASSERT_OK(weir_event_sync(stop));
    ASSERT_OK(weir_event_elapsed(start, stop, &milliseconds));
    ASSERT_MSG(milliseconds >= 19 && milliseconds < 19000, "20 ms read as %g", milliseconds);
    ASSERT_OK(weir_event_elapsed(stop, stop, &milliseconds));
    ASSERT(milliseconds == 0);
}

TEST(event, elapsed_time_needs_two_complete_timing_records, NEEDS_NOTHING)
{
    weir_stream stream = test_stream(0, 0);
    weir_event timed = test_event(WEIR_EVENT_TIMING);
    weir_event other = test_event(WEIR_EVENT_TIMING);
    weir_event untimed = test_event(0);
    struct test_hold hold;
    double time = -1;

    ASSERT_OK(weir_event_record(timed, stream));
    ASSERT_OK(weir_event_record(untimed, stream));
    ASSERT_OK(weir_stream_sync(stream));
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_event_elapsed, timed, untimed, &time);
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_event_elapsed, untimed, timed, &time);
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_event_elapsed, timed, other, &time);
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_event_elapsed, other, timed, &time);

    test_hold(&hold, stream);
    ASSERT_OK(weir_event_record(other, stream));
    ASSERT_REFUSED(WEIR_ERR_NOT_READY, weir_event_elapsed, timed, other, &time);
    ASSERT_REFUSED(WEIR_ERR_NOT_READY, weir_event_elapsed, other, timed, &time);
    test_release(&hold);

    if (test_can(NEEDS_TWO_DEVICES)) {
        ASSERT_OK(weir_event_record(other, test_stream(1, 0)));
        ASSERT_OK(weir_event_sync(other));
        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_event_elapsed, timed, other, &time);
    }
    ASSERT(time == -1);
}
