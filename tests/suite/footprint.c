/* What weir costs in heap allocations, memory and idle CPU time. */
#include "tests/support/allocations.h"
#include "tests/support/harness.h"

#include <stdatomic.h>
#include <time.h>

#define NEEDS_OWN_HEAP (NEEDS_PLAIN_HEAP | NEEDS_UNCHECKED)

enum hot_path { LAUNCH, COPY, MEMSET, RECORD, WAIT, POOL, QUERY, HOT_PATHS };

struct hot {
    weir_stream stream, other;
    weir_event event;
    weir_kernel kernel;
    void *device_memory, *pinned_memory;
};

static void take_path(enum hot_path path, struct hot *hot)
{
    const weir_dim3 one = {1, 1, 1};
    weir_pointer_info info;
    void *block;

    switch (path) {
    case LAUNCH:
        if (hot->kernel)
            ASSERT_OK(weir_launch(hot->kernel, one, one, 0, (void *[]){&hot->device_memory},
                                  hot->stream));
        break;
    case COPY:
        ASSERT_OK(weir_memcpy_async(hot->device_memory, hot->pinned_memory, 64, hot->stream));
        break;
    case MEMSET:
        ASSERT_OK(weir_memset_async(hot->device_memory, 0, 64, hot->stream));
        break;
    case RECORD:
        ASSERT_OK(weir_event_record(hot->event, hot->stream));
        test_event_done(hot->event);
        break;
    case WAIT:
        ASSERT_OK(weir_stream_wait_stream(hot->other, hot->stream));
        break;
    case POOL:
        ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, KIB, hot->stream, &block));
        ASSERT_OK(weir_free_async(block, hot->stream));
        break;
    default:
        ASSERT_OK(weir_pointer_query(hot->device_memory, &info));
    }
}

static void take_path_often(enum hot_path path, struct hot *hot)
{
    for (int i = 100 + test_scaled(400); i > 0; i--) {
        take_path(path, hot);
        ASSERT_OK(weir_stream_sync(hot->stream));
        ASSERT_OK(weir_stream_sync(hot->other));
    }
}

/* Records of pending work are recycled, so there must once have been more of it than later. */
static void warm_up(enum hot_path path, struct hot *hot)
{
    struct test_hold hold;

    take_path_often(path, hot);
    test_hold(&hold, hot->stream);
    for (int i = 0; i < 32; i++)
        take_path(path, hot);
    test_release(&hold);
    take_path_often(path, hot);
}

TEST(footprint, the_hot_paths_do_not_allocate, NEEDS_OWN_HEAP)
{
    if (!test_machine.host && !test_library_path())
        test_skip("tells weir's allocations from the vendor's only in a shared library");
    allocations_begin();
    struct hot hot = {.stream = test_stream(0, 0),
                      .other = test_stream(0, WEIR_STREAM_NONBLOCKING),
                      .event = test_event(0),
                      .device_memory = test_alloc(0, WEIR_MEMORY_DEVICE, 64),
                      .pinned_memory = test_alloc(0, WEIR_MEMORY_PINNED, 64)};
    ASSERT_MSG(allocations_end() > 0, "the counter does not see weir's allocations");

    if (test_can(NEEDS_KERNELS))
        hot.kernel =
            test_kernel(0, "extern \"C\" __global__ void set(int *to) { *to = 1; }", "set");
    for (enum hot_path path = 0; path < HOT_PATHS; path++) {
        warm_up(path, &hot);
        allocations_begin();
        take_path_often(path, &hot);
        size_t count = allocations_end();
        ASSERT_MSG(count == 0, "path %d allocated %zu times", path, count);
    }
}

/* Runs `step` a tenth as often to warm up, then `steps` times, which must leave the heap flat. */
static void expect_flat(void (*step)(int index), int steps)
{
    for (int i = 0; i < steps / 10; i++)
        step(i);
    ASSERT_OK(weir_device_sync(0));
    size_t before = test_heap_bytes();
    for (int i = 0; i < steps; i++)
        step(i);
    size_t after = test_heap_bytes();
    ASSERT_MSG(after < before + MIB, "%d steps took %zu bytes", steps, after - before);
}

static weir_stream queue(int number)
{
    weir_stream stream = NULL;

    ASSERT_OK(weir_queue_get(0, number, &stream));
    return stream;
}

static void wait_for_another_queue(int index)
{
    ASSERT_OK(weir_stream_wait_stream(queue((index + 1) % 4), queue(index % 4)));
    if (index % 256 == 0) /* bounds the work that is rightly pending */
        ASSERT_OK(weir_thread_sync(0));
}

TEST(footprint, a_million_waits_between_queues_leave_memory_flat,
     NEEDS_OWN_HEAP | NEEDS_HEAVY | NEEDS_FULL_SIZE)
{
    expect_flat(wait_for_another_queue, 1000000);
}

static void make_and_end_one_of_each(int index)
{
    static atomic_int calls;
    static const char bytes[KIB];
    weir_stream stream = test_stream(0, index % 2 ? WEIR_STREAM_NONBLOCKING : 0);
    weir_event event = test_event(index % 3 ? 0 : WEIR_EVENT_TIMING);
    void *block;

    ASSERT_OK(weir_stream_set_name(stream, "a name that has to be freed"));
    ASSERT_OK(weir_upload_async(bytes, sizeof(bytes), stream, &block));
    ASSERT_OK(weir_free_async(block, stream));
    ASSERT_OK(weir_stream_defer(stream, test_count, &calls));
    ASSERT_OK(weir_event_record(event, stream));
    ASSERT_OK(weir_stream_wait_event(queue(index), event));
    ASSERT_OK(weir_event_destroy(event));
    ASSERT_OK(weir_stream_destroy_async(stream));
    ASSERT_OK(weir_queue_unbind(0, index));
    if (index % 16 == 0)
        ASSERT_OK(weir_device_sync(0));
}

TEST(footprint, objects_that_come_and_go_leave_memory_flat,
     NEEDS_OWN_HEAP | NEEDS_HEAVY | NEEDS_FULL_SIZE)
{
    expect_flat(make_and_end_one_of_each, 20000);
    ASSERT(test_pool_stat(0, WEIR_MEMORY_DEVICE, WEIR_POOL_PEAK_RESERVED_BYTES) <= 16 * MIB);
    ASSERT(test_pool_stat(0, WEIR_MEMORY_PINNED, WEIR_POOL_PEAK_RESERVED_BYTES) <= 16 * MIB);
}

static void use_weir_briefly(void *data)
{
    weir_stream stream;
    void *block;

    (void)data;
    ASSERT_OK(weir_stream_per_thread(0, &stream));
    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, KIB, stream, &block));
    ASSERT_OK(weir_free_async(block, stream));
    ASSERT_OK(weir_stream_sync(stream));
    ASSERT_STATUS(weir_device_set(-5), WEIR_ERR_INVALID_DEVICE);
}

static void run_a_thread(int index)
{
    (void)index;
    test_on_thread(use_weir_briefly, NULL);
}

TEST(footprint, threads_that_come_and_go_leave_memory_flat, NEEDS_OWN_HEAP | NEEDS_HOST)
{
    expect_flat(run_a_thread, 5000);
}

static double cpu_milliseconds(void)
{
    struct timespec time;

    ASSERT_EQ(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time), 0);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

TEST(footprint, idle_and_waiting_host_streams_use_no_cpu, NEEDS_HOST)
{
    weir_stream held = test_stream(0, 0);
    struct test_hold hold;
    atomic_int calls = 0;

    test_hold(&hold, held);
    for (int i = 0; i < 16; i++) {
        weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);

        ASSERT_OK(weir_stream_callback(stream, test_count, &calls));
        ASSERT_OK(weir_stream_sync(stream));
        if (i % 2)
            ASSERT_OK(weir_stream_wait_stream(stream, held));
    }
    test_sleep_ms(50);
    double before = cpu_milliseconds();
    test_sleep_ms(300);
    double spent = cpu_milliseconds() - before;
    test_release(&hold);
    ASSERT_MSG(spent < 30, "%.0f ms of CPU time went by in 300 ms of rest", spent);
}
