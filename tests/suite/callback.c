/* Host functions in a stream. */
#include "tests/support/every_call.h"
#include "tests/support/relay.h"

#include <stdatomic.h>

enum { STEPS = 100 };

struct step {
    const unsigned char *downloaded;
    unsigned char *to_upload;
    unsigned char expected;
    pthread_t caller;
};

static void take_step(void *data)
{
    const struct step *step = data;

    ASSERT(!pthread_equal(pthread_self(), step->caller));
    ASSERT_EQ(*step->downloaded, step->expected);
    *step->to_upload = step->expected + 1;
}

TEST(callback, runs_on_another_thread_between_earlier_and_later_work, NEEDS_NOTHING)
{
    weir_stream streams[] = {test_stream(0, WEIR_STREAM_NONBLOCKING), NULL};
    unsigned char *cell = test_alloc(0, WEIR_MEMORY_DEVICE, 1);
    unsigned char *pinned = test_alloc(0, WEIR_MEMORY_PINNED, 2);
    struct step steps[STEPS];

    for (size_t s = 0; s < COUNT_OF(streams); s++) {
        ASSERT_OK(weir_memset_async(cell, 0, 1, streams[s]));
        for (int i = 0; i < STEPS; i++) {
            steps[i] = (struct step){pinned, pinned + 1, (unsigned char)i, pthread_self()};
            ASSERT_OK(weir_memcpy_async(pinned, cell, 1, streams[s]));
            ASSERT_OK(weir_stream_callback(streams[s], take_step, &steps[i]));
            ASSERT_OK(weir_memcpy_async(cell, pinned + 1, 1, streams[s]));
        }
        ASSERT_OK(weir_stream_sync(streams[s]));
        ASSERT_BYTES(cell, STEPS, 1);
    }
}

struct inside {
    struct every_call objects;
    atomic_int finished;
};

static void call_everything(void *data)
{
    struct inside *inside = data;

    every_call_expect(&inside->objects, WEIR_ERR_NOT_PERMITTED);
    ASSERT(strcmp(weir_backend_name(), test_machine.backend) == 0);
    test_count(&inside->finished);
}

TEST(callback, may_not_call_weir, NEEDS_NOTHING)
{
    struct inside inside = {0};

    every_call_prepare(&inside.objects);
    ASSERT_OK(weir_stream_callback(inside.objects.stream, call_everything, &inside));
    ASSERT_OK(weir_stream_sync(inside.objects.stream));
    ASSERT_EQ(inside.finished, 1);
    ASSERT_OK(weir_event_destroy(inside.objects.event));
    ASSERT_OK(weir_free(inside.objects.device_memory));
    ASSERT_OK(weir_stream_destroy(inside.objects.stream));
}

TEST(callback, runs_once_with_no_further_call_even_if_its_stream_is_gone, NEEDS_NOTHING)
{
    weir_stream stream = test_stream(0, 0);
    struct test_hold hold;
    atomic_int calls = 0;

    test_hold(&hold, stream);
    for (int i = 0; i < STEPS; i++)
        ASSERT_OK(weir_stream_callback(stream, test_count, &calls));
    ASSERT_OK(weir_stream_destroy_async(stream));
    relay_pause();
    ASSERT_EQ(calls, 0);
    test_release(&hold);
    while (calls < STEPS)
        test_sleep_ms(1);
    ASSERT_OK(weir_device_sync(0));
    ASSERT_EQ(calls, STEPS);
}
