/* weir_shutdown, and starting again. */
#include "tests/support/relay.h"

#include <stdatomic.h>

TEST(shutdown, waits_for_work_and_runs_what_was_deferred, NEEDS_NOTHING)
{
    struct test_delayed_release release;
    struct test_hold hold;
    atomic_int calls = 0;

    ASSERT_OK(weir_shutdown()); /* before any start */
    weir_stream stream = test_stream(test_machine.devices - 1, WEIR_STREAM_NONBLOCKING);
    test_hold(&hold, stream);
    ASSERT_OK(weir_stream_callback(stream, test_count, &calls));
    ASSERT_OK(weir_stream_defer(stream, test_count, &calls));
    test_release_soon(&release, &hold);
    ASSERT_OK(weir_shutdown());
    ASSERT(test_released_by_now(&release));
    ASSERT_EQ(calls, 2);
    ASSERT_OK(weir_shutdown());
}

static int runs;
static weir_status last_deferral;

static void defer_again(void *stream)
{
    runs++;
    last_deferral = weir_stream_defer(stream, defer_again, stream);
}

TEST(shutdown, tells_a_function_that_defers_itself_when_to_stop, NEEDS_NOTHING)
{
    weir_stream stream = test_stream(0, 0);

    for (int start = 1; start <= 2; start++, stream = test_stream(0, 0)) {
        ASSERT_OK(weir_stream_defer(stream, defer_again, stream));
        ASSERT_OK(weir_shutdown());
        ASSERT_EQ(runs, start * 1025);
        ASSERT_EQ(last_deferral, WEIR_ERR_NOT_PERMITTED);
    }
}

TEST(shutdown, ends_every_handle_and_allocation, NEEDS_NOTHING)
{
    static char registered[4096];
    weir_stream streams[5] = {test_stream(0, 0)};
    weir_event event = test_event(0);
    void *memory[3] = {test_alloc(0, WEIR_MEMORY_DEVICE, MIB),
                       test_alloc(0, WEIR_MEMORY_PINNED, MIB)};
    weir_pointer_info info;
    weir_stream found;

    ASSERT_OK(weir_queue_get(0, 3, &streams[1]));
    ASSERT_OK(weir_stream_per_thread(0, &streams[2]));
    ASSERT_OK(weir_stream_transfer(WEIR_HOST, 0, &streams[3]));
    ASSERT_OK(weir_stream_null(0, &streams[4]));
    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, MIB, streams[0], &memory[2]));
    ASSERT_OK(weir_pool_set_limit(0, WEIR_MEMORY_PINNED, 0));
    ASSERT_OK(weir_host_register(registered, sizeof(registered)));
    ASSERT_OK(weir_shutdown());

    for (size_t i = 0; i < COUNT_OF(memory); i++)
        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_free, memory[i]);
    ASSERT_OK(weir_pointer_query(registered, &info));
    ASSERT_EQ(info.kind, WEIR_MEMORY_PAGEABLE);

    /* New objects take the old slots, and must not bring the old handles back to life. */
    for (int i = 0; i < 8; i++)
        ASSERT_OK(weir_event_record(test_event(0), test_stream(0, 0)));
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        ASSERT_REFUSED(WEIR_ERR_INVALID_HANDLE, weir_stream_sync, streams[i]);
    ASSERT_REFUSED(WEIR_ERR_INVALID_HANDLE, weir_event_sync, event);
    ASSERT_REFUSED(WEIR_ERR_NOT_FOUND, weir_queue_find, 0, 3, &found);
    ASSERT_EQ(test_pool_stat(0, WEIR_MEMORY_DEVICE, WEIR_POOL_PEAK_RESERVED_BYTES), 0);
    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_PINNED, KIB, NULL, &memory[0]));
}

static void use_a_little_of_everything(int value)
{
    char pageable[KIB];
    weir_stream streams[3];
    void *block;

    ASSERT_OK(weir_stream_per_thread(0, &streams[0]));
    ASSERT_OK(weir_queue_get(0, value, &streams[1]));
    ASSERT_OK(weir_stream_transfer(0, WEIR_HOST, &streams[2]));
    memset(pageable, value, sizeof(pageable));
    ASSERT_OK(weir_upload_async(pageable, sizeof(pageable), streams[0], &block));
    ASSERT_OK(weir_stream_wait_stream(streams[1], streams[0]));
    ASSERT_OK(weir_stream_wait_stream(streams[2], streams[1]));
    void *pinned = test_alloc(0, WEIR_MEMORY_PINNED, KIB);
    ASSERT_OK(weir_memcpy_async(pinned, block, KIB, streams[2]));
    ASSERT_OK(weir_event_record(test_event(WEIR_EVENT_TIMING), streams[2]));
    ASSERT_OK(weir_stream_sync(streams[2]));
    ASSERT_BYTES(pinned, value, KIB);
}

static void take_turns_with_restarts(int index, void *barrier)
{
    for (int round = 1; round <= 2; round++) {
        use_a_little_of_everything(2 * round + index);
        pthread_barrier_wait(barrier);
        if (index == 0)
            ASSERT_OK(weir_shutdown());
        pthread_barrier_wait(barrier);
    }
}

TEST(shutdown, threads_that_outlive_it_can_use_weir_again, NEEDS_NOTHING)
{
    pthread_barrier_t barrier;

    ASSERT_EQ(pthread_barrier_init(&barrier, NULL, 2), 0);
    test_on_threads(2, take_turns_with_restarts, &barrier);
    use_a_little_of_everything(1);
}

TEST(shutdown, gives_all_its_memory_back, NEEDS_HOST | NEEDS_PLAIN_HEAP)
{
    size_t settled = 0;

    for (int round = 0; round < 110; round++) {
        use_a_little_of_everything(round);
        ASSERT_OK(weir_shutdown());
        if (round == 9)
            settled = test_heap_bytes();
    }
    ASSERT_MSG(test_heap_bytes() < settled + 32 * KIB, "100 restarts took %zu bytes",
               test_heap_bytes() - settled);
}
