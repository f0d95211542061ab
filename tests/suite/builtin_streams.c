/* The streams that weir owns: null, per-thread and transfer streams. */
#include "tests/support/relay.h"

static int device_of(weir_stream stream)
{
    int device = -1;

    ASSERT_OK(weir_stream_device(stream, &device));
    return device;
}

static weir_stream per_thread(int device)
{
    weir_stream stream = NULL;

    ASSERT_OK(weir_stream_per_thread(device, &stream));
    ASSERT_EQ(device_of(stream), device);
    return stream;
}

static weir_stream transfer(int from_device, int to_device)
{
    weir_stream stream = NULL;

    ASSERT_OK(weir_stream_transfer(from_device, to_device, &stream));
    return stream;
}

TEST(builtin_streams, cannot_be_destroyed, NEEDS_NOTHING)
{
    weir_stream streams[6] = {NULL, per_thread(0), transfer(WEIR_HOST, 0), transfer(0, WEIR_HOST)};

    ASSERT_OK(weir_stream_null(0, &streams[4]));
    ASSERT_OK(weir_queue_get(0, 1, &streams[5]));
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_stream_destroy, streams[i]);
        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_stream_destroy_async, streams[i]);
        ASSERT_OK(weir_stream_sync(streams[i]));
    }
}

static void expect_another_stream(void *of_main_thread)
{
    bool owned = false;

    ASSERT(per_thread(0) != of_main_thread);
    ASSERT_OK(weir_stream_owned(per_thread(0), &owned));
    ASSERT(owned);
}

TEST(builtin_streams, each_thread_has_one_blocking_stream_a_device, NEEDS_NOTHING)
{
    weir_stream stream = per_thread(0);
    struct relay relay;

    ASSERT(per_thread(0) == stream);
    ASSERT(test_machine.devices < 2 || per_thread(1) != stream);
    test_on_thread(expect_another_stream, stream);
    test_on_thread(expect_another_stream, stream); /* gets the recycled one */
    relay_init(&relay, 0);
    relay_write(&relay, stream);
    relay_expect_ordered(&relay, NULL);
    relay_write(&relay, NULL);
    relay_expect_ordered(&relay, stream);
}

static void write_and_exit(void *relay)
{
    relay_write(relay, per_thread(0));
}

TEST(builtin_streams, a_threads_work_outlives_it, NEEDS_NOTHING)
{
    struct relay relay;

    relay_init(&relay, 0);
    test_on_thread(write_and_exit, &relay);
    relay_expect_ordered(&relay, NULL);
}

static void note_native_stream(void *native)
{
    ASSERT_OK(weir_stream_native(per_thread(0), native));
    ASSERT_OK(weir_stream_sync(per_thread(0)));
}

TEST(builtin_streams, the_stream_of_a_thread_that_exited_is_recycled, NEEDS_NOTHING)
{
    void *natives[50];
    int distinct = 0;

    for (size_t i = 0; i < COUNT_OF(natives); i++) {
        size_t first = 0;

        test_on_thread(note_native_stream, &natives[i]);
        while (natives[first] != natives[i])
            first++;
        distinct += first == i;
    }
    ASSERT_MSG(distinct <= 4, "50 threads in turn took %d native streams", distinct);
}

static void expect_same_upload_stream(void *stream)
{
    ASSERT(transfer(WEIR_HOST, 0) == stream);
}

TEST(builtin_streams, transfer_streams_are_shared_and_non_blocking, NEEDS_NOTHING)
{
    weir_stream in = transfer(WEIR_HOST, 0);
    weir_stream out = transfer(0, WEIR_HOST);
    weir_stream unused;
    struct relay relay;

    ASSERT(in != out);
    ASSERT(device_of(in) == 0 && device_of(out) == 0);
    test_on_thread(expect_same_upload_stream, in);
    ASSERT(weir_stream_transfer(WEIR_HOST, WEIR_HOST, &unused) != WEIR_OK);

    relay_init(&relay, 0);
    relay_write(&relay, in);
    ASSERT(test_stream_done(NULL) && test_stream_done(out));
    ASSERT_OK(weir_stream_wait_stream(out, in));
    relay_expect_ordered(&relay, out);
}

TEST(builtin_streams, a_peer_stream_is_on_the_receiving_device, NEEDS_TWO_DEVICES)
{
    ASSERT_EQ(device_of(transfer(0, 1)), 1);
    ASSERT_EQ(device_of(transfer(1, 0)), 0);
    ASSERT_EQ(device_of(transfer(1, WEIR_HOST)), 1);
    weir_stream peer = transfer(0, 1);
    ASSERT(transfer(0, 1) == peer);
    ASSERT(transfer(WEIR_HOST, 1) != peer && transfer(1, WEIR_HOST) != peer);
}
