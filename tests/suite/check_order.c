/* What orders two accesses for the checker, and what does not. */
#include "check_support.h"

#define WRITE(stream) ASSERT_OK(weir_memset_async(s->device, 1, 64, stream))
#define READ(stream) ASSERT_OK(weir_memcpy_async(s->pinned, s->device, 64, stream))

static void missing_event_wait(struct scene *s)
{
    WRITE(s->a);
    ASSERT_OK(weir_event_record(s->event, s->a));
    if (s->mended)
        ASSERT_OK(weir_stream_wait_event(s->b, s->event));
    READ(s->b);
}

static void overwrite_too_early(struct scene *s)
{
    READ(s->a);
    if (s->mended)
        ASSERT_OK(weir_stream_wait_stream(s->b, s->a));
    WRITE(s->b);
}

static void record_too_early(struct scene *s)
{
    ASSERT_OK(weir_event_record(s->event, s->a));
    WRITE(s->a);
    if (s->mended)
        ASSERT_OK(weir_event_record(s->event, s->a));
    ASSERT_OK(weir_stream_wait_event(s->b, s->event));
    WRITE(s->b);
}

static void wait_before_record(struct scene *s)
{
    WRITE(s->a);
    ASSERT_OK(weir_stream_wait_event(s->b, s->event));
    ASSERT_OK(weir_event_record(s->event, s->a));
    if (s->mended)
        ASSERT_OK(weir_stream_wait_event(s->b, s->event));
    ASSERT_OK(weir_event_destroy(s->event));
    READ(s->b);
}

static void broken_chain(struct scene *s)
{
    weir_stream between = test_stream(0, WEIR_STREAM_NONBLOCKING);

    WRITE(s->a);
    if (s->mended)
        ASSERT_OK(weir_stream_wait_stream(between, s->a));
    ASSERT_OK(weir_stream_wait_stream(s->b, between));
    ASSERT_OK(weir_stream_destroy_async(between));
    READ(s->b);
}

static void wait_for_all(struct scene *s)
{
    WRITE(s->a);
    if (s->mended)
        ASSERT_OK(weir_stream_wait_thread(s->b));
    READ(s->b);
}

TEST(check_order, waits_between_streams, NEEDS_RACES)
{
    scenario_both(missing_event_wait, "weir: race");
    scenario_both(overwrite_too_early, "weir: race");
    scenario_both(record_too_early, "weir: race");
    scenario_both(wait_before_record, "weir: race");
    scenario_both(broken_chain, "weir: race");
    scenario_both(wait_for_all, "weir: race");
}

enum host_wait {
    STREAM_SYNC,
    STREAM_QUERY,
    EVENT_SYNC,
    EVENT_QUERY,
    DEVICE_SYNC,
    THREAD_SYNC,
    THREAD_QUERY,
    STREAM_DESTROY,
    QUEUE_UNBIND,
    PLAIN_FREE,
    PAGEABLE_DOWNLOAD,
    HOST_WAITS
};

static void wait_on_host(struct scene *s, enum host_wait how)
{
    bool done = false;
    char pageable[8];

    ASSERT_OK(weir_event_record(s->event, s->a));
    if (how == STREAM_SYNC)
        ASSERT_OK(weir_stream_sync(s->a));
    while (how == STREAM_QUERY && !test_stream_done(s->a))
        test_sleep_ms(1);
    if (how == EVENT_SYNC)
        ASSERT_OK(weir_event_sync(s->event));
    while (how == EVENT_QUERY && !test_event_done(s->event))
        test_sleep_ms(1);
    if (how == DEVICE_SYNC)
        ASSERT_OK(weir_device_sync(0));
    if (how == THREAD_SYNC)
        ASSERT_OK(weir_thread_sync(0));
    while (how == THREAD_QUERY && !done)
        ASSERT_OK(weir_thread_query(0, &done));
    if (how == STREAM_DESTROY)
        ASSERT_OK(weir_stream_destroy(s->a));
    if (how == QUEUE_UNBIND) {
        ASSERT_OK(weir_queue_bind(7, s->a));
        ASSERT_OK(weir_queue_unbind(0, 7));
    }
    if (how == PLAIN_FREE)
        ASSERT_OK(weir_free(s->other_device));
    if (how == PAGEABLE_DOWNLOAD)
        ASSERT_OK(weir_memcpy_async(pageable, s->other_device, sizeof(pageable), s->a));
}

static enum host_wait chosen_wait;

static void host_between(struct scene *s)
{
    WRITE(s->a);
    if (s->mended)
        wait_on_host(s, chosen_wait);
    else
        test_sleep_ms(20); /* long enough to finish, which must not count */
    READ(s->b);
}

static void failed_query(struct scene *s)
{
    struct test_hold hold;

    test_hold(&hold, s->a);
    WRITE(s->a);
    ASSERT(!test_stream_done(s->a));
    test_release(&hold);
    if (s->mended)
        ASSERT_OK(weir_stream_sync(s->a));
    READ(s->b);
}

TEST(check_order, every_wait_of_the_host_orders_later_work, NEEDS_RACES | NEEDS_HOLDS)
{
    for (chosen_wait = 0; chosen_wait < HOST_WAITS; chosen_wait++)
        scenario_run(host_between, true, 0);
    scenario_run(host_between, false, 1);
    scenario_both(failed_query, "weir: race");
}

TEST(check_order, launch_blocking_hides_no_race, NEEDS_UNCHECKED)
{
    setenv("WEIR_LAUNCH_BLOCKING", "1", 1);
    scenario_both(missing_event_wait, "weir: race");
}

static weir_stream blocking_if_mended(const struct scene *s)
{
    return s->mended ? test_stream(0, 0) : s->a;
}

static void null_after_stream(struct scene *s)
{
    WRITE(blocking_if_mended(s));
    READ(NULL);
}

static void stream_after_null(struct scene *s)
{
    WRITE(NULL);
    READ(blocking_if_mended(s));
}

static void null_between_blocking_streams(struct scene *s)
{
    weir_stream first = test_stream(0, 0), second = test_stream(0, 0);

    WRITE(first);
    ASSERT_OK(weir_memset_async(s->other_device, 0, s->mended ? 1 : 0, NULL));
    READ(second);
}

static void null_sync_covers_a_destroyed_stream(struct scene *s)
{
    weir_stream gone = blocking_if_mended(s);

    WRITE(gone);
    ASSERT_OK(weir_stream_destroy_async(gone));
    ASSERT_OK(weir_stream_sync(NULL));
    READ(s->b);
}

static void idle_blocking_sync_does_not_cover_null(struct scene *s)
{
    weir_stream idle = test_stream(0, 0);

    WRITE(NULL);
    ASSERT_OK(weir_stream_sync(s->mended ? NULL : idle));
    READ(s->b);
}

static void blocking_copy(struct scene *s)
{
    WRITE(blocking_if_mended(s));
    ASSERT_OK(weir_memcpy(s->pinned, s->device, 64));
    ASSERT_OK(weir_check_host_access(s->pinned, 64, WEIR_READ));
}

TEST(check_order, the_null_stream_rule, NEEDS_RACES)
{
    scenario_both(null_after_stream, "the null stream of device 0");
    scenario_both(stream_after_null, "the null stream of device 0");
    scenario_both(null_between_blocking_streams, "weir: race");
    scenario_both(null_sync_covers_a_destroyed_stream, "weir: race");
    scenario_both(idle_blocking_sync_does_not_cover_null, "weir: race");
    scenario_both(blocking_copy, "weir: race");
}

static void wrapper_of_either_stream(struct scene *s)
{
    weir_stream wrapper;
    void *native;

    ASSERT_OK(weir_stream_native(s->mended ? s->a : s->b, &native));
    ASSERT_OK(weir_stream_wrap(0, native, 0, &wrapper));
    WRITE(s->a);
    READ(wrapper);
    ASSERT_OK(weir_stream_destroy(wrapper));
}

static void wrapper_of_null(struct scene *s)
{
    weir_stream wrapper;

    ASSERT_OK(weir_stream_wrap(0, NULL, 0, &wrapper));
    WRITE(blocking_if_mended(s));
    READ(wrapper);
}

/* The new stream is likely to get the old one's native stream and object. */
static void reused_stream(struct scene *s)
{
    WRITE(s->a);
    ASSERT_OK(s->mended ? weir_stream_destroy(s->a) : weir_stream_destroy_async(s->a));
    test_sleep_ms(20);
    READ(test_stream(0, WEIR_STREAM_NONBLOCKING));
}

TEST(check_order, a_native_stream_is_one_timeline_until_it_ends, NEEDS_RACES)
{
    scenario_both(wrapper_of_either_stream, "weir: race");
    scenario_both(wrapper_of_null, "weir: race");
    scenario_both(reused_stream, "weir: race");
}

static void read_in_deferred(void *data)
{
    struct scene *s = data;

    ASSERT_OK(weir_check_host_access(s->pinned, 64, WEIR_READ));
    ASSERT_OK(weir_event_record(s->event, s->b));
    s->event = NULL;
}

/* The queries fail, as the stream is held; only the deferred function shows how far it has got. */
static void deferred_function(struct scene *s)
{
    struct test_hold hold;

    if (s->mended)
        READ(s->a);
    ASSERT_OK(weir_stream_defer(s->a, read_in_deferred, s));
    if (!s->mended)
        READ(s->a);
    test_hold(&hold, s->a);
    while (s->event != NULL)
        ASSERT(!test_stream_done(s->a));
    test_release(&hold);
}

TEST(check_order, a_deferred_function_follows_the_work_before_it, NEEDS_UNCHECKED | NEEDS_HOLDS)
{
    scenario_both(deferred_function, "weir: race");
}

static void other_device(struct scene *s)
{
    weir_stream far = test_stream(1, 0);

    ASSERT_OK(weir_check_access(s->pinned, 64, WEIR_WRITE, far));
    ASSERT_OK(weir_stream_sync(NULL));
    ASSERT_OK(weir_device_sync(s->mended ? 1 : 0));
    ASSERT_OK(weir_check_host_access(s->pinned, 64, WEIR_READ));
}

static void through_another_device(struct scene *s)
{
    weir_stream far = test_stream(1, 0);

    ASSERT_OK(weir_check_access(s->pinned, 64, WEIR_WRITE, far));
    if (s->mended)
        ASSERT_OK(weir_stream_wait_stream(s->a, far));
    ASSERT_OK(weir_stream_destroy_async(s->a));
    ASSERT_OK(weir_device_sync(0));
    ASSERT_OK(weir_check_host_access(s->pinned, 64, WEIR_READ));
}

TEST(check_order, a_device_covers_only_what_its_streams_wait_for,
     NEEDS_UNCHECKED | NEEDS_TWO_DEVICES)
{
    scenario_both(other_device, "of device 1");
    scenario_both(through_another_device, "of device 1");
}

static void write_and_sync(void *data)
{
    struct scene *s = data;

    WRITE(s->a);
    if (s->mended)
        ASSERT_OK(weir_stream_sync(s->a));
}

static void other_thread(struct scene *s)
{
    test_on_thread(write_and_sync, s);
    READ(s->b);
}

TEST(check_order, all_threads_count_as_one_host, NEEDS_RACES)
{
    scenario_both(other_thread, "weir: race");
}

static void fill_and_let_go(void *data)
{
    struct scene *s = data;
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);

    ASSERT_OK(weir_memset_async(s->pinned, 0, 64, stream));
    test_sleep_ms(20); /* so that the stream ends at once */
    ASSERT_OK(weir_stream_destroy_async(stream));
}

static void thread_sync_after_the_end(struct scene *s)
{
    fill_and_let_go(s);
    if (s->mended)
        ASSERT_OK(weir_thread_sync(0));
    ASSERT_OK(weir_check_host_access(s->pinned, 64, WEIR_READ));
}

static void stream_waits_for_an_ended_thread(struct scene *s)
{
    test_on_thread(fill_and_let_go, s);
    ASSERT_OK(weir_stream_wait_thread(s->mended ? s->a : s->b));
    ASSERT_OK(weir_check_access(s->pinned, 64, WEIR_READ, s->a));
}

static void sync_own_streams(void *unused)
{
    (void)unused;
    ASSERT_OK(weir_thread_sync(0));
}

static void wrong_thread_syncs(struct scene *s)
{
    fill_and_let_go(s);
    if (s->mended)
        sync_own_streams(NULL);
    test_on_thread(sync_own_streams, NULL);
    ASSERT_OK(weir_check_host_access(s->pinned, 64, WEIR_READ));
}

TEST(check_order, a_threads_waits_cover_streams_that_have_ended, NEEDS_UNCHECKED)
{
    scenario_both(thread_sync_after_the_end, "weir: race");
    scenario_both(stream_waits_for_an_ended_thread, "weir: race");
    scenario_both(wrong_thread_syncs, "weir: race");
}

static void work_apart(int index, void *data)
{
    const struct scene *s = data;
    weir_stream first = test_stream(0, index % 2 ? WEIR_STREAM_NONBLOCKING : 0);
    weir_stream second = test_stream(0, WEIR_STREAM_NONBLOCKING);
    char *pinned = s->pinned + 64 * index;

    for (int round = 0; round < test_scaled(300); round++) {
        void *block;

        ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, 64, first, &block));
        ASSERT_OK(weir_memset_async(block, round, 64, first));
        ASSERT_OK(weir_stream_wait_stream(second, first));
        ASSERT_OK(weir_memcpy_async(pinned, block, 64, second));
        ASSERT_OK(weir_free_async(block, second));
        if (round % 10 == 0) {
            ASSERT_OK(weir_stream_sync(second));
            ASSERT_OK(weir_check_host_access(pinned, 64, WEIR_READ));
        }
    }
}

static void threads_apart(struct scene *s)
{
    test_on_threads(8, work_apart, s);
}

TEST(check_order, threads_that_share_a_pool_raise_no_alarm, NEEDS_NOTHING)
{
    scenario_run(threads_apart, true, 0);
}
