/* Creating, destroying and waiting for streams. */
#include "tests/support/relay.h"

TEST(stream, work_runs_in_order_with_any_flags, NEEDS_NOTHING)
{
    struct relay relay;

    relay_init(&relay, 0);
    for (unsigned bits = 0; bits < 8; bits++) {
        unsigned flags = (bits & 1 ? WEIR_STREAM_NONBLOCKING : 0) |
                         (bits & 2 ? WEIR_STREAM_EXCLUSIVE : 0) |
                         (bits & 4 ? WEIR_STREAM_HIGH_PRIORITY : 0);
        weir_stream stream = test_stream(0, flags);

        ASSERT(stream);
        ASSERT(test_stream_done(stream));
        ASSERT_OK(weir_stream_set_name(stream, "halo \"x\" %s"));
        relay_write(&relay, stream);
        relay_expect_ordered(&relay, stream);
        ASSERT(test_stream_done(stream));
        ASSERT_OK(weir_stream_destroy(stream));
    }
}

TEST(stream, sync_and_destroy_wait_for_the_work, NEEDS_NOTHING)
{
    weir_status (*const waits[])(weir_stream) = {weir_stream_sync, weir_stream_destroy};
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    struct test_delayed_release release;
    struct relay relay;

    relay_init(&relay, 0);
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        relay_write(&relay, stream);
        relay_read(&relay, stream);
        test_release_soon(&release, &relay.hold);
        ASSERT_OK(waits[i](stream));
        ASSERT(test_released_by_now(&release));
        ASSERT_BYTES(relay.seen, relay.value, RELAY_BYTES);
    }
    ASSERT_REFUSED(WEIR_ERR_INVALID_HANDLE, weir_stream_destroy, stream);
}

TEST(stream, destroy_async_ends_the_handle_and_lets_the_work_finish, NEEDS_NOTHING)
{
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    weir_event event = test_event(0);
    struct relay relay;

    relay_init(&relay, 0);
    relay_write(&relay, stream);
    relay_read(&relay, stream);
    ASSERT_OK(weir_event_record(event, stream));
    ASSERT_OK(weir_stream_destroy_async(stream));
    ASSERT_REFUSED(WEIR_ERR_INVALID_HANDLE, weir_stream_sync, stream);
    ASSERT(!test_event_done(event));

    /* Native streams are reused, but never one that is still busy. */
    weir_stream next = test_stream(0, WEIR_STREAM_NONBLOCKING);
    ASSERT(next != stream);
    ASSERT(test_stream_done(next));

    relay_finish(&relay);
    ASSERT(test_event_done(event));
    ASSERT_BYTES(relay.seen, relay.value, RELAY_BYTES);
}

TEST(stream, a_new_stream_inherits_nothing_from_a_destroyed_one, NEEDS_NOTHING)
{
    struct relay relay;

    relay_init(&relay, 0);
    ASSERT_OK(weir_stream_destroy(test_stream(0, WEIR_STREAM_NONBLOCKING)));
    weir_stream blocking = test_stream(0, 0);
    relay_write(&relay, blocking);
    relay_expect_ordered(&relay, NULL);
    ASSERT_OK(weir_stream_destroy(blocking));

    relay_write(&relay, test_stream(0, WEIR_STREAM_NONBLOCKING));
    ASSERT(test_stream_done(NULL));
    relay_finish(&relay);
}

static void check_wait_stream(int first_device, int second_device)
{
    weir_stream first = test_stream(first_device, WEIR_STREAM_NONBLOCKING);
    weir_stream middle = test_stream(second_device, WEIR_STREAM_NONBLOCKING);
    weir_stream last = test_stream(first_device, WEIR_STREAM_NONBLOCKING);
    struct relay relay;

    relay_init(&relay, first_device);
    relay_write(&relay, first);
    ASSERT_OK(weir_stream_wait_stream(middle, first));
    relay_expect_ordered(&relay, middle);

    /* A stream whose only work is a wait passes that wait on. */
    relay_write(&relay, first);
    ASSERT_OK(weir_stream_wait_stream(middle, first));
    ASSERT(!test_stream_done(middle));
    ASSERT_OK(weir_stream_wait_stream(last, middle));
    relay_expect_ordered(&relay, last);

    /* Streams that wait for each other, and for themselves, wait only for earlier work. */
    relay_write(&relay, first);
    ASSERT_OK(weir_stream_wait_stream(first, first));
    ASSERT_OK(weir_stream_wait_stream(middle, first));
    ASSERT_OK(weir_stream_wait_stream(first, middle));
    ASSERT_OK(weir_stream_destroy_async(first));
    relay_expect_ordered(&relay, middle);
}

TEST(stream, wait_stream_orders_later_work, NEEDS_NOTHING)
{
    check_wait_stream(0, 0);
}

TEST(stream, wait_stream_works_across_devices, NEEDS_TWO_DEVICES)
{
    check_wait_stream(0, 1);
    check_wait_stream(1, 0);
}

TEST(stream, wait_stream_leaves_out_what_is_enqueued_afterwards, NEEDS_NOTHING)
{
    weir_stream first = test_stream(0, WEIR_STREAM_NONBLOCKING);
    weir_stream second = test_stream(0, WEIR_STREAM_NONBLOCKING);
    struct relay relay;

    relay_init(&relay, 0);
    ASSERT_OK(weir_memset_async(relay.cell, 0, RELAY_BYTES, first));
    ASSERT_OK(weir_stream_wait_stream(second, first));
    relay_write(&relay, first);
    ASSERT_OK(weir_stream_sync(second));
    ASSERT(!test_stream_done(first));
    relay_finish(&relay);
}

TEST(stream, the_host_backend_runs_streams_side_by_side, NEEDS_HOST)
{
    weir_stream held = test_stream(0, 0);
    weir_stream other = test_stream(0, 0);
    void *memory = test_alloc(0, WEIR_MEMORY_PINNED, KIB);
    struct relay relay;

    relay_init(&relay, 0);
    relay_write(&relay, held);
    ASSERT_OK(weir_memset_async(memory, 3, KIB, other));
    ASSERT_OK(weir_stream_sync(other));
    ASSERT_BYTES(memory, 3, KIB);
    relay_finish(&relay);
}

TEST(stream, waiters_go_on_at_their_own_points_in_whatever_order_they_came, NEEDS_HOST)
{
    enum { POINTS = 8, STRIDE = 3 };
    weir_stream leader = test_stream(0, WEIR_STREAM_NONBLOCKING);
    weir_stream waiters[POINTS];
    weir_event points[POINTS];
    struct test_hold holds[POINTS];

    for (int i = 0; i < POINTS; i++) {
        waiters[i] = test_stream(0, WEIR_STREAM_NONBLOCKING);
        points[i] = test_event(0);
        test_hold(&holds[i], leader);
        ASSERT_OK(weir_event_record(points[i], leader));
    }
    for (int i = 0; i < POINTS; i++)
        ASSERT_OK(
            weir_stream_wait_event(waiters[i * STRIDE % POINTS], points[i * STRIDE % POINTS]));
    for (int i = 0; i < POINTS; i++) {
        for (int later = i; later < POINTS; later++)
            ASSERT(!test_stream_done(waiters[later]));
        test_release(&holds[i]);
        ASSERT_OK(weir_stream_sync(waiters[i]));
    }
}
