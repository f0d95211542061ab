/* The null stream (R3), and the calls that complete in it (R5). */
#include "tests/support/relay.h"

struct scene {
    weir_stream blocking, other_blocking, nonblocking;
    weir_event event;
    struct relay relay;
};

static void set_up(struct scene *scene)
{
    scene->blocking = test_stream(0, 0);
    scene->other_blocking = test_stream(0, 0);
    scene->nonblocking = test_stream(0, WEIR_STREAM_NONBLOCKING);
    scene->event = test_event(0);
    relay_init(&scene->relay, 0);
}

TEST(null_stream, takes_turns_with_blocking_streams, NEEDS_NOTHING)
{
    weir_stream names[2] = {NULL};
    struct scene scene;

    set_up(&scene);
    ASSERT_OK(weir_stream_null(0, &names[1]));
    void *scratch = test_alloc(0, WEIR_MEMORY_DEVICE, KIB);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        relay_write(&scene.relay, scene.blocking);
        relay_expect_ordered(&scene.relay, names[i]);
        relay_write(&scene.relay, names[i]);
        relay_expect_ordered(&scene.relay, scene.blocking);

        relay_write(&scene.relay, scene.blocking);
        ASSERT_OK(weir_memset_async(scratch, 0, KIB, names[i]));
        relay_expect_ordered(&scene.relay, scene.other_blocking);

        relay_write(&scene.relay, names[i]);
        relay_expect_ordered(&scene.relay, test_stream(0, 0));
    }
}

TEST(null_stream, sync_query_record_and_wait_cover_blocking_streams, NEEDS_NOTHING)
{
    struct test_delayed_release release;
    struct scene scene;

    set_up(&scene);
    relay_write(&scene.relay, scene.blocking);
    relay_read(&scene.relay, scene.blocking);
    ASSERT(!test_stream_done(NULL));
    test_release_soon(&release, &scene.relay.hold);
    ASSERT_OK(weir_stream_sync(NULL));
    ASSERT_BYTES(scene.relay.seen, scene.relay.value, RELAY_BYTES);
    ASSERT(test_released_by_now(&release));

    relay_write(&scene.relay, scene.blocking);
    ASSERT_OK(weir_event_record(scene.event, NULL));
    ASSERT(!test_event_done(scene.event));
    ASSERT_OK(weir_stream_wait_event(scene.nonblocking, scene.event));
    relay_expect_ordered(&scene.relay, scene.nonblocking);

    relay_write(&scene.relay, scene.blocking);
    ASSERT_OK(weir_stream_wait_stream(scene.nonblocking, NULL));
    relay_expect_ordered(&scene.relay, scene.nonblocking);
}

TEST(null_stream, a_wait_is_work_like_any_other, NEEDS_NOTHING)
{
    struct scene scene;

    set_up(&scene);
    relay_write(&scene.relay, scene.nonblocking);
    ASSERT_OK(weir_stream_wait_stream(NULL, scene.nonblocking));
    relay_expect_ordered(&scene.relay, scene.blocking);

    relay_write(&scene.relay, scene.nonblocking);
    ASSERT_OK(weir_event_record(scene.event, scene.nonblocking));
    ASSERT_OK(weir_stream_wait_event(scene.blocking, scene.event));
    relay_expect_ordered(&scene.relay, NULL);
}

static void write_on_a_new_stream(void *relay)
{
    relay_write(relay, test_stream(0, WEIR_STREAM_EXCLUSIVE));
}

TEST(null_stream, covers_other_threads_streams_and_destroyed_ones, NEEDS_NOTHING)
{
    struct scene scene;

    set_up(&scene);
    test_on_thread(write_on_a_new_stream, &scene.relay);
    relay_expect_ordered(&scene.relay, NULL);

    relay_write(&scene.relay, scene.blocking);
    ASSERT_OK(weir_stream_destroy_async(scene.blocking));
    ASSERT(!test_stream_done(NULL));
    relay_expect_ordered(&scene.relay, NULL);
}

TEST(null_stream, ignores_non_blocking_streams, NEEDS_NOTHING)
{
    struct scene scene;

    set_up(&scene);
    relay_write(&scene.relay, scene.nonblocking);
    ASSERT(test_stream_done(NULL));
    ASSERT_OK(weir_stream_sync(NULL));
    relay_finish(&scene.relay);

    relay_write(&scene.relay, NULL);
    ASSERT_OK(weir_event_record(scene.event, scene.nonblocking));
    ASSERT_OK(weir_event_sync(scene.event));
    relay_finish(&scene.relay);
}

TEST(null_stream, an_empty_operation_orders_nothing, NEEDS_NOTHING)
{
    struct scene scene;
    void *block = &block;

    set_up(&scene);
    relay_write(&scene.relay, scene.blocking);
    ASSERT_OK(weir_memcpy_async(scene.relay.seen, scene.relay.cell, 0, NULL));
    ASSERT_OK(weir_memset_async(scene.relay.cell, 0, 0, NULL));
    ASSERT_OK(weir_memcpy_batch_async(NULL, 0, NULL));
    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, 0, NULL, &block));
    ASSERT_OK(weir_free_async(NULL, NULL));
    ASSERT_OK(weir_event_record(scene.event, scene.other_blocking));
    ASSERT_OK(weir_event_sync(scene.event));
    relay_finish(&scene.relay);
}

TEST(null_stream, a_call_without_async_is_ordered_in_it_and_completes, NEEDS_NOTHING)
{
    struct test_delayed_release release;
    struct scene scene;

    set_up(&scene);
    void *copy = test_alloc(0, WEIR_MEMORY_DEVICE, RELAY_BYTES);
    relay_write(&scene.relay, scene.blocking);
    test_release_soon(&release, &scene.relay.hold);
    ASSERT_OK(weir_memcpy(copy, scene.relay.cell, RELAY_BYTES));
    ASSERT(test_released_by_now(&release));
    ASSERT_OK(weir_memcpy_async(scene.relay.seen, copy, RELAY_BYTES, scene.nonblocking));
    ASSERT_OK(weir_stream_sync(scene.nonblocking));
    ASSERT_BYTES(scene.relay.seen, scene.relay.value, RELAY_BYTES);

    relay_write(&scene.relay, scene.blocking);
    test_release_soon(&release, &scene.relay.hold);
    ASSERT_OK(weir_memset(scene.relay.cell, 0xee, RELAY_BYTES));
    ASSERT(test_released_by_now(&release));
    relay_read(&scene.relay, scene.nonblocking);
    ASSERT_OK(weir_stream_sync(scene.nonblocking));
    ASSERT_BYTES(scene.relay.seen, 0xee, RELAY_BYTES);
}

TEST(null_stream, each_device_has_its_own, NEEDS_TWO_DEVICES)
{
    weir_stream blocking = test_stream(1, 0);
    weir_stream null_streams[2];
    struct relay relay;

    ASSERT_OK(weir_stream_null(0, &null_streams[0]));
    ASSERT_OK(weir_stream_null(1, &null_streams[1]));
    ASSERT_OK(weir_stream_sync(NULL));
    relay_init(&relay, 1);

    relay_write(&relay, blocking);
    ASSERT_OK(weir_stream_sync(NULL));
    relay_expect_ordered(&relay, null_streams[1]);

    ASSERT_OK(weir_device_set(1));
    relay_write(&relay, blocking);
    ASSERT_OK(weir_stream_sync(null_streams[0]));
    relay_expect_ordered(&relay, NULL);

    relay_write(&relay, blocking);
    ASSERT_OK(weir_stream_wait_stream(null_streams[0], NULL));
    relay_expect_ordered(&relay, null_streams[0]);
}
