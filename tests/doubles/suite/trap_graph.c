/* The doubles' captures and graphs behave as the vendors' do. */
#include "double.h"

enum { CAPTURE_UNSUPPORTED = 900, CAPTURE_INVALIDATED = 901 };

static const struct vendor *vendor;
static void *stream, *other, *event;
static char *bytes;

static void begin(void)
{
    vendor = test_vendor();
    ASSERT_VENDOR_OK(vendor->device_set(0));
    ASSERT_VENDOR_OK(vendor->stream_create(true, &stream));
    ASSERT_VENDOR_OK(vendor->stream_create(true, &other));
    ASSERT_VENDOR_OK(vendor->event_create(&event));
    ASSERT_VENDOR_OK(vendor->event_record(event, stream));
    ASSERT_VENDOR_OK(vendor->alloc(WEIR_MEMORY_PINNED, KIB, (void **)&bytes));
    memset(bytes, 0, KIB);
    ASSERT_VENDOR_OK(vendor->capture_begin(stream));
}

static void *end(void)
{
    void *graph, *exec;

    ASSERT_VENDOR_OK(vendor->capture_end(stream, &graph));
    ASSERT_VENDOR_OK(vendor->exec_create(graph, &exec));
    ASSERT_VENDOR_OK(vendor->graph_destroy(graph));
    return exec;
}

static void order(void *first, void *second)
{
    ASSERT_VENDOR_OK(vendor->event_record(event, first));
    ASSERT_VENDOR_OK(vendor->stream_wait_event(second, event));
}

TEST(trap, a_capture_runs_nothing_and_its_graph_keeps_the_order, NEEDS_DOUBLE)
{
    begin();
    ASSERT_VENDOR_OK(vendor->set(bytes, 7, 1, stream));
    order(stream, other);
    ASSERT_VENDOR_OK(vendor->copy(bytes + 1, bytes, 1, other));
    order(other, stream);
    ASSERT_VENDOR_OK(vendor->copy(bytes + 2, bytes + 1, 1, stream));

    void *exec = end();
    ASSERT_VENDOR_OK(vendor->device_sync());
    ASSERT_BYTES(bytes, 0, 3);
    ASSERT_VENDOR_OK(vendor->exec_launch(exec, other));
    ASSERT_VENDOR_OK(vendor->stream_sync(other));
    ASSERT_BYTES(bytes, 7, 3);
}

static void query_the_other_stream(void *data)
{
    (void)data;
    ASSERT_VENDOR_OK(vendor->device_set(0));
    ASSERT_EQ(vendor->stream_query(other), CAPTURE_UNSUPPORTED);
}

TEST(trap, another_threads_query_spoils_a_global_capture, NEEDS_DOUBLE)
{
    begin();
    test_on_thread(query_the_other_stream, NULL);
    ASSERT_EQ(vendor->set(bytes, 7, 1, stream), CAPTURE_INVALIDATED);
    ASSERT_EQ(vendor->capture_end(stream, &(void *){NULL}), CAPTURE_INVALIDATED);
    ASSERT_EQ(vendor->set(bytes, 7, 1, stream), test_can(NEEDS_HIP) ? CAPTURE_INVALIDATED : 0);
}

static void end_unjoined(void *data)
{
    (void)data;
    begin();
    order(stream, other);
    ASSERT_VENDOR_OK(vendor->set(bytes, 7, 1, other));
    end();
}

static void replay_on_freed_memory(void *data)
{
    (void)data;
    begin();
    ASSERT_VENDOR_OK(vendor->set(bytes, 7, 1, stream));

    void *exec = end();
    ASSERT_VENDOR_OK(vendor->release(WEIR_MEMORY_PINNED, bytes));
    vendor->exec_launch(exec, stream);
}

static void never_return(void *data)
{
    (void)data;
    test_sleep_ms(100000);
}

static void destroy_in_flight(void *data)
{
    (void)data;
    begin();
    ASSERT_VENDOR_OK(vendor->set(bytes, 7, 1, stream));

    void *exec = end();
    ASSERT_VENDOR_OK(vendor->stream_callback(stream, never_return, NULL));
    ASSERT_VENDOR_OK(vendor->exec_launch(exec, stream));
    vendor->exec_destroy(exec);
}

TEST(trap, those_of_graphs_fire, NEEDS_DOUBLE)
{
    test_expect_trap(replay_on_freed_memory, "has been freed");
    if (test_can(NEEDS_HIP)) {
        test_expect_trap(end_unjoined, "stay capturing");
        test_expect_trap(destroy_in_flight, "in flight");
    }
}
