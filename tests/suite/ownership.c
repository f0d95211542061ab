/* Which thread a stream belongs to, and the calls that cover a thread's streams (R4). */
#include "tests/support/relay.h"

#include <stdatomic.h>

enum enqueue {
    COPY,
    FILL,
    RECORD,
    WAIT_EVENT,
    WAIT_STREAM,
    WAIT_THREAD,
    CALLBACK,
    DEFER,
    MALLOC,
    FREE,
    UPLOAD,
    ENQUEUE_KINDS
};

struct attempt {
    weir_stream stream;
    enum enqueue kind;
    weir_status want;
};

static bool owned(weir_stream stream)
{
    bool by_this_thread = false;

    ASSERT_OK(weir_stream_owned(stream, &by_this_thread));
    return by_this_thread;
}

static bool thread_done(int device)
{
    bool done = false;

    ASSERT_OK(weir_thread_query(device, &done));
    return done;
}

static weir_status enqueue(enum enqueue kind, weir_stream stream)
{
    static atomic_int calls;
    static const char bytes[64];
    char *memory = test_alloc(0, WEIR_MEMORY_DEVICE, 2 * sizeof(bytes));
    void *block;

    switch (kind) {
    case COPY:
        return weir_memcpy_async(memory, memory + sizeof(bytes), sizeof(bytes), stream);
    case FILL:
        return weir_memset_async(memory, 0, sizeof(bytes), stream);
    case RECORD:
        return weir_event_record(test_event(0), stream);
    case WAIT_EVENT:
        return weir_stream_wait_event(stream, test_event(0));
    case WAIT_STREAM:
        return weir_stream_wait_stream(stream, NULL);
    case WAIT_THREAD:
        return weir_stream_wait_thread(stream);
    case CALLBACK:
        return weir_stream_callback(stream, test_count, &calls);
    case DEFER:
        return weir_stream_defer(stream, test_count, &calls);
    case MALLOC:
        return weir_malloc_async(WEIR_MEMORY_DEVICE, KIB, stream, &block);
    case FREE:
        return weir_free_async(memory, stream);
    default:
        return weir_upload_async(bytes, sizeof(bytes), stream, &block);
    }
}

static void attempt_enqueue(void *data)
{
    const struct attempt *attempt = data;
    weir_status status = enqueue(attempt->kind, attempt->stream);

    ASSERT_MSG(status == attempt->want, "enqueue %d gave %s", attempt->kind,
               weir_status_name(status));
    ASSERT(!owned(attempt->stream));
}

TEST(ownership, any_enqueue_by_another_thread_shares_a_stream, NEEDS_NOTHING)
{
    weir_stream stream = test_stream(0, 0);

    for (int kind = 0; kind < ENQUEUE_KINDS; kind++) {
        struct attempt attempt = {stream, (enum enqueue)kind, WEIR_OK};

        ASSERT_OK(enqueue(attempt.kind, stream));
        ASSERT(owned(stream));
        test_on_thread(attempt_enqueue, &attempt);
        ASSERT_MSG(!owned(stream), "enqueue %d left the stream owned", kind);
        attempt_enqueue(&attempt);
        ASSERT_OK(weir_stream_claim(stream));
    }
}

static void fail_to_take(void *stream)
{
    ASSERT_REFUSED(WEIR_ERR_WRONG_THREAD, weir_stream_claim, stream);
    ASSERT_REFUSED(WEIR_ERR_WRONG_THREAD, weir_stream_release, stream);
}

static void fail_to_destroy(void *stream)
{
    ASSERT_REFUSED(WEIR_ERR_WRONG_THREAD, weir_stream_destroy, stream);
    ASSERT_REFUSED(WEIR_ERR_WRONG_THREAD, weir_stream_destroy_async, stream);
}

static void destroy(void *stream)
{
    ASSERT_OK(weir_stream_destroy(stream));
}

TEST(ownership, an_exclusive_stream_refuses_other_threads, NEEDS_NOTHING)
{
    weir_stream stream = test_stream(0, WEIR_STREAM_EXCLUSIVE);

    for (int kind = 0; kind < ENQUEUE_KINDS; kind++) {
        test_on_thread(attempt_enqueue,
                       &(struct attempt){stream, (enum enqueue)kind, WEIR_ERR_WRONG_THREAD});
        ASSERT_OK(enqueue((enum enqueue)kind, stream));
    }
    test_on_thread(fail_to_take, stream);
    test_on_thread(fail_to_destroy, stream);
    ASSERT(owned(stream));
}

static void claim_and_use(void *stream)
{
    ASSERT_STATUS(enqueue(FILL, stream), WEIR_ERR_WRONG_THREAD);
    ASSERT_OK(weir_stream_claim(stream));
    ASSERT_OK(weir_stream_claim(stream));
    ASSERT(owned(stream));
    ASSERT_OK(enqueue(FILL, stream));
}

TEST(ownership, an_exclusive_stream_passes_on_by_release_or_exit_and_claim, NEEDS_NOTHING)
{
    weir_stream stream = test_stream(0, WEIR_STREAM_EXCLUSIVE);

    ASSERT_OK(weir_stream_release(stream));
    ASSERT(!owned(stream));
    ASSERT_STATUS(enqueue(FILL, stream), WEIR_ERR_WRONG_THREAD);
    test_on_thread(claim_and_use, stream);
    test_on_thread(claim_and_use, stream); /* may have the dead thread's pthread_t */
    claim_and_use(stream);
    ASSERT_OK(weir_stream_release(stream));
    test_on_thread(destroy, stream);
}

static void watch_only(void *stream)
{
    weir_stream mine = test_stream(0, 0);
    void *native;
    int device;

    ASSERT_OK(weir_stream_sync(stream));
    ASSERT(test_stream_done(stream));
    ASSERT_OK(weir_stream_wait_stream(mine, stream));
    ASSERT_OK(weir_stream_device(stream, &device));
    ASSERT_OK(weir_stream_native(stream, &native));
    ASSERT_OK(weir_stream_sync(NULL));
    ASSERT_OK(weir_device_sync(0));
    /* A refused enqueue is none. */
    ASSERT(weir_memset_async(NULL, 0, 1, stream) != WEIR_OK);
    ASSERT(weir_stream_callback(stream, NULL, NULL) != WEIR_OK);
    fail_to_take(stream);
}

TEST(ownership, other_threads_may_watch_a_stream_without_taking_it, NEEDS_NOTHING)
{
    weir_stream streams[] = {test_stream(0, WEIR_STREAM_EXCLUSIVE), test_stream(0, 0)};

    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        ASSERT_OK(enqueue(FILL, streams[i]));
        test_on_thread(watch_only, streams[i]);
        ASSERT(owned(streams[i]));
    }
    test_on_thread(destroy, streams[1]);
}

TEST(ownership, null_and_transfer_streams_are_always_shared, NEEDS_NOTHING)
{
    weir_stream streams[4] = {NULL};

    ASSERT_OK(weir_stream_null(0, &streams[1]));
    ASSERT_OK(weir_stream_transfer(WEIR_HOST, 0, &streams[2]));
    ASSERT_OK(weir_stream_transfer(0, WEIR_HOST, &streams[3]));
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_stream_claim, streams[i]);
        attempt_enqueue(&(struct attempt){streams[i], FILL, WEIR_OK});
    }
}

struct contest {
    weir_stream stream;
    pthread_barrier_t barrier;
    atomic_int winners;
};

static void compete_for_stream(int index, void *data)
{
    struct contest *contest = data;

    (void)index;
    for (int round = 1; round <= 200; round++) {
        bool won = weir_stream_claim(contest->stream) == WEIR_OK;

        contest->winners += won;
        pthread_barrier_wait(&contest->barrier);
        ASSERT_EQ(contest->winners, round);
        if (won)
            ASSERT_OK(weir_stream_release(contest->stream));
        pthread_barrier_wait(&contest->barrier);
    }
}

TEST(ownership, one_claim_wins, NEEDS_NOTHING)
{
    struct contest contest = {.stream = test_stream(0, WEIR_STREAM_EXCLUSIVE)};

    ASSERT_OK(weir_stream_release(contest.stream));
    ASSERT_EQ(pthread_barrier_init(&contest.barrier, NULL, 4), 0);
    test_on_threads(4, compete_for_stream, &contest);
}

static void make_stream(void *stream)
{
    *(weir_stream *)stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
}

TEST(ownership, the_thread_calls_cover_own_and_shared_streams, NEEDS_NOTHING)
{
    weir_stream streams[5] = {test_stream(0, WEIR_STREAM_NONBLOCKING), test_stream(0, 0)};
    weir_stream reader = test_stream(0, WEIR_STREAM_NONBLOCKING);
    struct test_delayed_release release;
    struct relay relay;

    ASSERT_OK(weir_stream_release(streams[1]));
    test_on_thread(make_stream, &streams[2]);
    ASSERT_OK(weir_stream_transfer(WEIR_HOST, 0, &streams[3]));
    ASSERT_OK(weir_stream_per_thread(0, &streams[4]));
    relay_init(&relay, 0);
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        relay_write(&relay, streams[i]);
        ASSERT_OK(weir_stream_wait_thread(reader));
        relay_expect_ordered(&relay, reader);

        relay_write(&relay, streams[i]);
        relay_read(&relay, streams[i]);
        ASSERT(!thread_done(0));
        test_release_soon(&release, &relay.hold);
        ASSERT_OK(weir_thread_sync(0));
        ASSERT_BYTES(relay.seen, relay.value, RELAY_BYTES);
        ASSERT(test_released_by_now(&release));
        ASSERT(thread_done(0));
    }
}

static void expect_nothing_to_wait_for(void *data)
{
    weir_stream mine = test_stream(0, WEIR_STREAM_NONBLOCKING);

    (void)data;
    ASSERT(thread_done(0));
    ASSERT_OK(weir_thread_sync(0));
    ASSERT_OK(weir_stream_wait_thread(mine));
    ASSERT_OK(weir_stream_destroy(mine));
}

TEST(ownership, the_thread_calls_leave_out_others_streams_and_the_null_stream, NEEDS_NOTHING)
{
    struct relay relay;

    relay_init(&relay, 0);
    relay_write(&relay, NULL);
    expect_nothing_to_wait_for(NULL);
    relay_finish(&relay);

    if (test_can(NEEDS_TWO_DEVICES)) {
        struct test_hold hold;
        test_hold(&hold, test_stream(1, 0));
        expect_nothing_to_wait_for(NULL);
        ASSERT(!thread_done(1));
        test_release(&hold);
    }

    relay_write(&relay, test_stream(0, 0));
    test_on_thread(expect_nothing_to_wait_for, NULL);
    relay_finish(&relay);
}
