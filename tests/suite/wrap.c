/* Native streams and events, and wrappers around them. */
#include "tests/support/relay.h"

static void *native_of(weir_stream stream)
{
    void *native = &native;

    ASSERT_OK(weir_stream_native(stream, &native));
    ASSERT(native != &native);
    return native;
}

static weir_stream wrap(int device, void *native, unsigned flags)
{
    weir_stream stream = NULL;

    ASSERT_OK(weir_stream_wrap(device, native, flags, &stream));
    ASSERT(stream);
    return stream;
}

TEST(wrap, each_wrapper_is_a_new_handle_to_the_same_work, NEEDS_NOTHING)
{
    int device = test_machine.devices - 1;
    weir_stream stream = test_stream(device, WEIR_STREAM_NONBLOCKING);
    weir_stream other = test_stream(device, WEIR_STREAM_NONBLOCKING);
    weir_stream first = wrap(device, native_of(stream), 0);
    weir_stream second = wrap(device, native_of(stream), 0);
    struct relay relay;

    ASSERT(first != second && first != stream);
    ASSERT(native_of(first) == native_of(stream));
    ASSERT(native_of(stream) != native_of(other));
    relay_init(&relay, device);

    relay_write(&relay, first);
    ASSERT(!test_stream_done(stream) && !test_stream_done(second));
    relay_expect_ordered(&relay, second);

    relay_write(&relay, stream);
    ASSERT_OK(weir_stream_wait_stream(other, second));
    relay_expect_ordered(&relay, other);

    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_stream_destroy_async, first);
    ASSERT_OK(weir_stream_destroy(first));
    ASSERT_OK(weir_stream_destroy(second));
    relay_write(&relay, stream);
    relay_expect_ordered(&relay, stream);
}

TEST(wrap, blocking_is_read_from_the_native_stream, NEEDS_NOTHING)
{
    weir_stream blocking = wrap(0, native_of(test_stream(0, 0)), 0);
    weir_stream nonblocking = wrap(0, native_of(test_stream(0, WEIR_STREAM_NONBLOCKING)), 0);
    struct relay relay;

    relay_init(&relay, 0);
    relay_write(&relay, blocking);
    relay_expect_ordered(&relay, NULL);
    relay_write(&relay, NULL);
    relay_expect_ordered(&relay, blocking);
    relay_write(&relay, nonblocking);
    ASSERT(test_stream_done(NULL));
    relay_finish(&relay);
}

TEST(wrap, null_wraps_the_null_stream, NEEDS_NOTHING)
{
    weir_stream blocking = test_stream(0, 0);
    weir_stream wrappers[] = {wrap(0, NULL, 0), wrap(0, native_of(NULL), 0)};
    struct relay relay;

    relay_init(&relay, 0);
    for (size_t i = 0; i < COUNT_OF(wrappers); i++) {
        relay_write(&relay, blocking);
        ASSERT(!test_stream_done(wrappers[i]));
        relay_expect_ordered(&relay, wrappers[i]);
        relay_write(&relay, wrappers[i]);
        relay_expect_ordered(&relay, blocking);
        ASSERT_OK(weir_stream_destroy(wrappers[i]));
    }
    ASSERT_OK(weir_stream_sync(NULL));
}

TEST(wrap, the_host_backend_takes_only_its_own_tokens, NEEDS_HOST)
{
    static char not_a_token[512];
    weir_stream stream = NULL;

    ASSERT(weir_stream_wrap(0, not_a_token, 0, &stream) != WEIR_OK);
    ASSERT_MESSAGE("weir_stream_wrap");
    ASSERT(!stream);
}

/* Each way in which weir can be asked about a stream must see work that weir did not enqueue. */
static void check_foreign_work_counts(weir_stream stream, void *native)
{
    const struct vendor *vendor = test_vendor();
    weir_stream other = test_stream(0, WEIR_STREAM_NONBLOCKING);
    weir_stream holder = test_stream(0, WEIR_STREAM_NONBLOCKING);
    weir_event held = test_event(0);
    struct test_delayed_release release;
    struct relay relay;
    void *native_event;
    bool done;

    relay_init(&relay, 0);
    for (int way = 0; way < 4; way++) {
        ASSERT_OK(weir_stream_sync(stream));
        relay_write(&relay, holder);
        ASSERT_OK(weir_event_record(held, holder));
        ASSERT_OK(weir_event_native(held, &native_event));
        ASSERT_EQ(vendor->event_query(native_event), VENDOR_NOT_READY);
        ASSERT_VENDOR_OK(vendor->stream_wait_event(native, native_event));
        ASSERT_VENDOR_OK(vendor->copy(relay.seen, relay.cell, RELAY_BYTES, native));
        ASSERT(!test_stream_done(stream));
        ASSERT_OK(weir_thread_query(0, &done));
        ASSERT(!done);

        if (way == 1)
            ASSERT_OK(weir_stream_wait_stream(other, stream));
        else if (way == 2)
            ASSERT_OK(weir_event_record(held, stream));
        test_release_soon(&release, &relay.hold);
        ASSERT_OK(way == 0   ? weir_stream_sync(stream)
                  : way == 1 ? weir_stream_sync(other)
                  : way == 2 ? weir_event_sync(held)
                             : weir_device_sync(0));
        ASSERT_BYTES(relay.seen, relay.value, RELAY_BYTES);
        ASSERT(test_released_by_now(&release));
        ASSERT_OK(weir_stream_sync(holder));
    }
}

TEST(wrap, work_that_others_put_on_a_native_stream_counts, NEEDS_VENDOR)
{
    const struct vendor *vendor = test_vendor();
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    void *native;

    ASSERT_VENDOR_OK(vendor->device_set(0));
    check_foreign_work_counts(stream, native_of(stream));
    check_foreign_work_counts(NULL, NULL);
    ASSERT_VENDOR_OK(vendor->stream_create(true, &native));
    check_foreign_work_counts(wrap(0, native, 0), native);
}

TEST(wrap, a_borrowed_stream_is_never_destroyed_or_used_afterwards, NEEDS_VENDOR)
{
    const struct vendor *vendor = test_vendor();
    weir_event event = test_event(0);
    void *native;
    void *block;

    ASSERT_VENDOR_OK(vendor->device_set(0));
    ASSERT_VENDOR_OK(vendor->stream_create(false, &native));
    weir_stream stream = wrap(0, native, 0);
    ASSERT(native_of(stream) == native);
    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, KIB, stream, &block));
    ASSERT_OK(weir_memset_async(block, 1, KIB, stream));
    ASSERT_OK(weir_free_async(block, stream));
    ASSERT_OK(weir_event_record(event, stream));
    ASSERT_OK(weir_stream_destroy(stream));
    ASSERT(native_of(test_stream(0, 0)) != native);
    ASSERT_VENDOR_OK(vendor->stream_sync(native));
    ASSERT_VENDOR_OK(vendor->stream_destroy(native));

    ASSERT(test_event_done(event));
    ASSERT_OK(weir_event_sync(event));
    ASSERT_OK(weir_stream_wait_event(NULL, event));
    ASSERT_OK(weir_pool_trim(0, WEIR_MEMORY_DEVICE, 0));

    ASSERT_VENDOR_OK(vendor->stream_create(false, &native));
    wrap(0, native, 0);
    ASSERT_OK(weir_shutdown());
    ASSERT_VENDOR_OK(vendor->stream_sync(native));
    ASSERT_VENDOR_OK(vendor->stream_destroy(native));
}

struct held_beside_wrapper {
    struct test_hold hold;
    weir_stream wrapper;
};

static void sync_all_or_destroy_wrapper(int index, void *data)
{
    struct held_beside_wrapper *shared = data;

    if (index == 0) {
        ASSERT_OK(weir_thread_sync(0));
        return;
    }
    test_sleep_ms(100); /* for the other thread to begin its wait */
    ASSERT_OK(weir_stream_destroy(shared->wrapper));
    test_release(&shared->hold);
}

TEST(wrap, destroying_a_wrapper_does_not_wait_for_a_thread_that_syncs_other_streams, NEEDS_HOLDS)
{
    weir_stream held = test_stream(0, WEIR_STREAM_NONBLOCKING);
    weir_stream idle = test_stream(0, WEIR_STREAM_NONBLOCKING);
    struct held_beside_wrapper shared = {.wrapper = wrap(0, native_of(idle), 0)};

    test_hold(&shared.hold, held);
    ASSERT_OK(weir_stream_release(held));
    ASSERT_OK(weir_stream_release(shared.wrapper));
    test_on_threads(2, sync_all_or_destroy_wrapper, &shared);
}
