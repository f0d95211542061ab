/* Clean-up that runs after a stream's work without stalling it. */
#include "tests/support/relay.h"

#include <stdatomic.h>

enum covering_call {
    STREAM_SYNC,
    STREAM_QUERY,
    NULL_SYNC,
    NULL_QUERY,
    THREAD_SYNC,
    THREAD_QUERY,
    DEVICE_SYNC,
    STREAM_DESTROY,
    COVERING_CALLS
};

struct run {
    const struct relay *relay;
    pthread_t thread;
    atomic_int count;
};

static void check_work_is_done(void *data)
{
    struct run *run = data;

    ASSERT_EQ(run->relay->seen[0], run->relay->value);
    run->thread = pthread_self();
    run->count++;
}

static void cover(enum covering_call call, weir_stream stream)
{
    for (bool done = false; !done;) {
        done = true;
        if (call == STREAM_SYNC || call == NULL_SYNC)
            ASSERT_OK(weir_stream_sync(call == NULL_SYNC ? NULL : stream));
        else if (call == STREAM_QUERY || call == NULL_QUERY)
            done = test_stream_done(call == NULL_QUERY ? NULL : stream);
        else if (call == THREAD_SYNC)
            ASSERT_OK(weir_thread_sync(0));
        else if (call == THREAD_QUERY)
            ASSERT_OK(weir_thread_query(0, &done));
        else if (call == DEVICE_SYNC)
            ASSERT_OK(weir_device_sync(0));
        else
            ASSERT_OK(weir_stream_destroy(stream));
    }
}

TEST(defer, runs_once_in_each_call_that_covers_the_stream, NEEDS_NOTHING)
{
    weir_stream stream = test_stream(0, 0);
    struct relay relay;

    relay_init(&relay, 0);
    for (int call = 0; call < COVERING_CALLS; call++) {
        struct run run = {.relay = &relay};

        relay_write(&relay, stream);
        relay_read(&relay, stream);
        ASSERT_OK(weir_stream_defer(stream, check_work_is_done, &run));
        ASSERT(!test_stream_done(stream));
        test_release(&relay.hold);
        relay_pause();
        ASSERT_EQ(run.count, 0);
        cover((enum covering_call)call, stream);
        ASSERT_MSG(run.count == 1, "covering call %d ran it %d times", call, run.count);
        ASSERT(pthread_equal(run.thread, pthread_self()));
        ASSERT_OK(weir_device_sync(0));
        ASSERT_EQ(run.count, 1);
    }
}

TEST(defer, does_not_hold_work_back_or_run_in_other_calls, NEEDS_NOTHING)
{
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    weir_stream other = test_stream(0, WEIR_STREAM_NONBLOCKING);
    atomic_int deferred = 0;
    atomic_int later = 0;
    void *block;

    ASSERT_OK(weir_stream_defer(stream, test_count, &deferred));
    ASSERT_OK(weir_stream_callback(stream, test_count, &later));
    while (later == 0)
        test_sleep_ms(1);

    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, KIB, stream, &block));
    ASSERT_OK(weir_memset_async(block, 0, KIB, stream));
    ASSERT_OK(weir_free_async(block, stream));
    ASSERT_OK(weir_stream_sync(other));
    ASSERT_OK(weir_stream_sync(NULL));
    ASSERT_OK(weir_free(test_alloc(0, WEIR_MEMORY_DEVICE, KIB)));
    ASSERT_OK(weir_pool_trim(0, WEIR_MEMORY_DEVICE, 0));
    ASSERT_EQ(deferred, 0);
    ASSERT_OK(weir_stream_sync(stream));
    ASSERT_EQ(deferred, 1);
}

TEST(defer, a_query_runs_what_is_due_while_later_work_is_pending, NEEDS_NOTHING)
{
    weir_stream stream = test_stream(0, 0);
    struct test_hold hold;
    atomic_int before = 0;
    atomic_int after = 0;

    ASSERT_OK(weir_stream_defer(stream, test_count, &before));
    test_hold(&hold, stream);
    ASSERT_OK(weir_stream_defer(stream, test_count, &after));
    while (before == 0)
        ASSERT(!test_stream_done(stream));
    ASSERT_EQ(after, 0);
    test_release(&hold);
    ASSERT_OK(weir_stream_sync(stream));
    ASSERT_EQ(after, 1);
}

TEST(defer, outlives_destroy_async, NEEDS_NOTHING)
{
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    struct relay relay;
    struct run run = {.relay = &relay};

    relay_init(&relay, 0);
    relay_write(&relay, stream);
    relay_read(&relay, stream);
    ASSERT_OK(weir_stream_defer(stream, check_work_is_done, &run));
    ASSERT_OK(weir_stream_destroy_async(stream));
    ASSERT_EQ(run.count, 0);
    relay_finish(&relay);
    ASSERT_EQ(run.count, 1);
}

struct nesting {
    weir_stream streams[2];
    int depth, runs;
};

static void call_weir_again(void *data)
{
    struct nesting *nesting = data;

    ASSERT_EQ(nesting->depth++, 0);
    if (++nesting->runs <= 4)
        ASSERT_OK(weir_stream_defer(nesting->streams[0], call_weir_again, nesting));
    ASSERT_OK(weir_free(test_alloc(0, WEIR_MEMORY_DEVICE, KIB)));
    ASSERT_OK(weir_stream_sync(nesting->streams[0]));
    ASSERT_OK(weir_stream_sync(nesting->streams[1]));
    ASSERT_OK(weir_device_sync(0));
    nesting->depth--;
}

TEST(defer, may_call_weir_and_never_runs_inside_another, NEEDS_NOTHING)
{
    struct nesting nesting = {.streams = {test_stream(0, 0), test_stream(0, 0)}};

    for (int i = 0; i < 4; i++)
        ASSERT_OK(weir_stream_defer(nesting.streams[i % 2], call_weir_again, &nesting));
    for (int i = 0; i < 5; i++)
        ASSERT_OK(weir_device_sync(0));
    ASSERT_EQ(nesting.runs, 8);
}

static void destroy_stream(void *stream)
{
    ASSERT_OK(weir_stream_destroy(stream));
}

TEST(defer, may_destroy_its_own_stream, NEEDS_NOTHING)
{
    weir_stream stream = test_stream(0, 0);
    atomic_int later = 0;

    ASSERT_OK(weir_stream_defer(stream, destroy_stream, stream));
    ASSERT_OK(weir_stream_defer(stream, test_count, &later));
    ASSERT_OK(weir_stream_sync(stream));
    ASSERT_REFUSED(WEIR_ERR_INVALID_HANDLE, weir_stream_sync, stream);
    ASSERT_OK(weir_device_sync(0));
    ASSERT_EQ(later, 1);
}

enum { THREADS = 4, DEFERS_EACH = 500 };

struct crowd {
    weir_stream stream;
    atomic_int runs[THREADS][DEFERS_EACH];
};

static void defer_and_poll(int index, void *data)
{
    struct crowd *crowd = data;

    for (int i = 0; i < DEFERS_EACH; i++) {
        ASSERT_OK(weir_stream_defer(crowd->stream, test_count, &crowd->runs[index][i]));
        if (i % 16 == 0)
            ASSERT_OK(weir_stream_sync(crowd->stream));
        else
            test_stream_done(crowd->stream);
    }
}

TEST(defer, runs_once_when_threads_compete_for_it, NEEDS_NOTHING)
{
    static struct crowd crowd;

    crowd.stream = test_stream(0, 0);
    test_on_threads(THREADS, defer_and_poll, &crowd);
    ASSERT_OK(weir_stream_sync(crowd.stream));
    for (int thread = 0; thread < THREADS; thread++)
        for (int i = 0; i < DEFERS_EACH; i++)
            ASSERT_EQ(crowd.runs[thread][i], 1);
}
