/* Numbered queues. */
#include "tests/support/relay.h"

#include <limits.h>

static weir_stream get(int device, int queue)
{
    weir_stream stream = NULL;

    ASSERT_OK(weir_queue_get(device, queue, &stream));
    return stream;
}

static weir_stream find(int device, int queue)
{
    weir_stream stream = NULL;

    ASSERT_OK(weir_queue_find(device, queue, &stream));
    return stream;
}

static void expect_unused(int device, int queue)
{
    weir_stream stream = NULL;

    ASSERT_REFUSED(WEIR_ERR_NOT_FOUND, weir_queue_find, device, queue, &stream);
    ASSERT_REFUSED(WEIR_ERR_NOT_FOUND, weir_queue_unbind, device, queue);
    ASSERT(!stream);
}

TEST(queue, any_number_gets_a_blocking_stream_of_its_own, NEEDS_NOTHING)
{
    static const int numbers[] = {0, 1, WEIR_QUEUE_DEFAULT, 65536, INT_MAX - 1, INT_MAX};
    weir_stream streams[COUNT_OF(numbers)];
    struct relay relay;

    relay_init(&relay, 0);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        expect_unused(0, numbers[i]);
        streams[i] = get(0, numbers[i]);
        for (size_t earlier = 0; earlier < i; earlier++)
            ASSERT(streams[earlier] != streams[i]);
        relay_write(&relay, streams[i]);
        relay_expect_ordered(&relay, NULL);
    }
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        ASSERT(get(0, numbers[i]) == streams[i] && find(0, numbers[i]) == streams[i]);
}

TEST(queue, the_sync_queue_is_the_null_stream, NEEDS_NOTHING)
{
    int device = test_machine.devices - 1;
    weir_stream stream = test_stream(device, 0);
    weir_stream null_stream;

    ASSERT_OK(weir_stream_null(device, &null_stream));
    ASSERT(find(device, WEIR_QUEUE_SYNC) == null_stream);
    ASSERT(get(device, WEIR_QUEUE_SYNC) == null_stream);
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_queue_bind, WEIR_QUEUE_SYNC, stream);
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_queue_unbind, device, WEIR_QUEUE_SYNC);
}

TEST(queue, numbers_belong_to_the_device, NEEDS_TWO_DEVICES)
{
    weir_stream bound = test_stream(1, 0);
    int device = -1;

    ASSERT_OK(weir_stream_device(get(1, 5), &device));
    ASSERT_EQ(device, 1);
    expect_unused(0, 5);
    ASSERT_OK(weir_queue_bind(6, bound));
    ASSERT(find(1, 6) == bound);
    expect_unused(0, 6);
}

enum { THREADS = 4, NUMBERS = 24 };

static void get_all_numbers(int index, void *data)
{
    weir_stream(*streams)[NUMBERS] = data;

    for (int number = 0; number < NUMBERS; number++)
        streams[index][number] = get(0, number);
}

static void look_up_queue_100(void *stream)
{
    bool owned = true;

    ASSERT(get(0, 100) == stream);
    ASSERT_OK(weir_stream_owned(stream, &owned));
    ASSERT(!owned);
}

TEST(queue, threads_see_the_same_queues_and_the_first_owns_each, NEEDS_NOTHING)
{
    weir_stream streams[THREADS][NUMBERS];
    bool owned = false;

    test_on_threads(THREADS, get_all_numbers, streams);
    for (int thread = 0; thread < THREADS; thread++)
        for (int number = 0; number < NUMBERS; number++)
            ASSERT(streams[thread][number] == find(0, number));

    weir_stream mine = get(0, 100);
    test_on_thread(look_up_queue_100, mine);
    ASSERT_OK(weir_stream_owned(mine, &owned));
    ASSERT(owned);
}

TEST(queue, a_bound_stream_follows_the_queues_earlier_work, NEEDS_NOTHING)
{
    weir_stream first = test_stream(0, WEIR_STREAM_NONBLOCKING);
    weir_stream second = test_stream(0, WEIR_STREAM_NONBLOCKING);
    struct relay relay;

    relay_init(&relay, 0);
    relay_write(&relay, get(0, 7));
    ASSERT_OK(weir_queue_bind(7, first));
    ASSERT(get(0, 7) == first);
    relay_expect_ordered(&relay, first);

    relay_write(&relay, first);
    ASSERT_OK(weir_queue_bind(7, first));
    ASSERT_OK(weir_queue_bind(7, second));
    relay_expect_ordered(&relay, find(0, 7));

    ASSERT_OK(weir_stream_destroy(first)); /* the caller kept it */
    ASSERT(find(0, 7) == second);
}

TEST(queue, unbind_waits_and_ends_only_a_stream_of_weirs, NEEDS_NOTHING)
{
    weir_stream bound = test_stream(0, WEIR_STREAM_NONBLOCKING);
    weir_stream made = get(0, 0);
    struct test_delayed_release release;
    struct relay relay;

    ASSERT_OK(weir_queue_bind(1, bound));
    relay_init(&relay, 0);
    for (int number = 0; number < 2; number++) {
        relay_write(&relay, find(0, number));
        relay_read(&relay, find(0, number));
        test_release_soon(&release, &relay.hold);
        ASSERT_OK(weir_queue_unbind(0, number));
        ASSERT_BYTES(relay.seen, relay.value, RELAY_BYTES);
        ASSERT(test_released_by_now(&release));
        expect_unused(0, number);
    }
    ASSERT_REFUSED(WEIR_ERR_INVALID_HANDLE, weir_stream_sync, made);
    ASSERT_OK(weir_stream_destroy(bound));
    ASSERT_OK(weir_stream_sync(get(0, 0)));
}

TEST(queue, destroying_a_stream_frees_all_its_numbers, NEEDS_NOTHING)
{
    weir_status (*const destroy[])(weir_stream) = {weir_stream_destroy, weir_stream_destroy_async};

    for (size_t i = 0; i < COUNT_OF(destroy); i++) {
        weir_stream stream = test_stream(0, 0);

        for (int number = WEIR_QUEUE_DEFAULT; number < 40; number++)
            ASSERT_OK(weir_queue_bind(number, stream));
        ASSERT_OK(destroy[i](stream));
        for (int number = WEIR_QUEUE_DEFAULT; number < 40; number++)
            expect_unused(0, number);
    }
}

TEST(queue, random_binds_and_unbinds_match_a_table, NEEDS_NOTHING)
{
    enum { SLOTS = 500 };
    struct test_random random = test_random_seed(1);
    weir_stream streams[] = {test_stream(0, 0), test_stream(0, 0), test_stream(0, 0)};
    weir_stream table[SLOTS] = {0};

    for (int step = 0; step < 10000; step++) {
        size_t slot = test_random_below(&random, SLOTS);
        int number = (int)(slot % 2 ? slot : slot << 22); /* also alike in their low bits */

        if (table[slot])
            ASSERT(find(0, number) == table[slot]);
        else
            expect_unused(0, number);
        if (table[slot] && test_random_below(&random, 2)) {
            ASSERT_OK(weir_queue_unbind(0, number));
            table[slot] = NULL;
        } else {
            table[slot] = streams[test_random_below(&random, COUNT_OF(streams))];
            ASSERT_OK(weir_queue_bind(number, table[slot]));
        }
    }
}
