/* A wait is work like any other: whatever follows or covers a stream also follows what that stream
 * waits for. Every way of following is tried behind every kind of stream. */
#include "tests/support/relay.h"

#include <stdatomic.h>

enum kind { NULL_STREAM, BLOCKING, NONBLOCKING, KINDS };
enum way { QUERY, RECORD, WAIT_STREAM, MEMSET, DOWNLOAD, HOST_COPY, CALLBACK, WAYS };

static const char *const kind_names[] = {"null", "blocking", "non-blocking"};
static const char *const way_names[] = {"query",    "record",    "stream wait", "memset",
                                        "download", "host copy", "callback"};

struct chain {
    weir_stream held, spare, streams[KINDS];
    weir_event event, probe;
    void *ones_on_device, *ones_on_host;
    unsigned char *mark; /* pinned; work that runs sets it to 1 */
};

static void set_mark(void *mark)
{
    *(unsigned char *)mark = 1;
}

static void follow(struct chain *chain, enum way way, weir_stream stream)
{
    if (way == RECORD)
        ASSERT_OK(weir_event_record(chain->probe, stream));
    else if (way == WAIT_STREAM)
        ASSERT_OK(weir_stream_wait_stream(chain->spare, stream));
    else if (way == CALLBACK)
        ASSERT_OK(weir_stream_callback(stream, set_mark, chain->mark));
    else if (way == DOWNLOAD || way == HOST_COPY)
        ASSERT_OK(weir_memcpy_async(
            chain->mark, way == DOWNLOAD ? chain->ones_on_device : chain->ones_on_host, 1, stream));
    if (way == MEMSET || way == WAIT_STREAM)
        ASSERT_OK(weir_memset_async(chain->mark, 1, 1, way == MEMSET ? stream : chain->spare));
}

static bool runs_early(struct chain *chain, weir_stream waiter, enum way way, weir_stream follower)
{
    struct test_hold hold;

    follow(chain, way, follower); /* nothing may be loaded or created behind the hold */
    ASSERT_OK(weir_device_sync(0));
    *chain->mark = 0;
    test_hold(&hold, chain->held);
    ASSERT_OK(weir_event_record(chain->event, chain->held));
    ASSERT_OK(weir_stream_wait_event(waiter, chain->event));
    follow(chain, way, follower);
    relay_pause();

    bool early = *chain->mark == 1;
    if (way == QUERY || way == RECORD)
        early = way == QUERY ? test_stream_done(follower) : test_event_done(chain->probe);
    test_release(&hold);
    ASSERT_OK(weir_device_sync(0));
    ASSERT_EQ(*chain->mark, way > RECORD);
    return early;
}

TEST(wait_chain, what_follows_a_stream_follows_its_waits, NEEDS_HOLDS)
{
    static const struct {
        enum kind waiter, follower;
    } pairs[] = {{NULL_STREAM, NULL_STREAM},
                 {NULL_STREAM, BLOCKING},
                 {BLOCKING, NULL_STREAM},
                 {BLOCKING, BLOCKING},
                 {NONBLOCKING, NONBLOCKING}};
    struct chain chain = {
        .held = test_stream(0, WEIR_STREAM_NONBLOCKING),
        .spare = test_stream(0, WEIR_STREAM_NONBLOCKING),
        .streams = {NULL, test_stream(0, 0), test_stream(0, WEIR_STREAM_NONBLOCKING)},
        .event = test_event(0),
        .probe = test_event(0),
        .ones_on_device = test_alloc(0, WEIR_MEMORY_DEVICE, 1),
        .ones_on_host = test_alloc(0, WEIR_MEMORY_PINNED, 1),
        .mark = test_alloc(0, WEIR_MEMORY_PINNED, 1)};
    const char *faults = "";

    ASSERT_OK(weir_memset(chain.ones_on_device, 1, 1));
    ASSERT_OK(weir_memset(chain.ones_on_host, 1, 1));
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        enum kind waiter = pairs[i].waiter;
        enum kind follower = pairs[i].follower;

        /* A query of a blocking stream covers its own work alone. */
        for (enum way way = waiter < follower ? RECORD : QUERY; way < WAYS; way++)
            if (runs_early(&chain, chain.streams[waiter], way, chain.streams[follower]))
                faults = test_format("%s\n%s on a %s stream passed the wait of a %s one", faults,
                                     way_names[way], kind_names[follower], kind_names[waiter]);
    }
    ASSERT_MSG(*faults == '\0', "%s", faults);
}

/* Neither leaves the stream anything to do but follow the null stream. */
TEST(wait_chain, a_stream_is_not_done_before_its_records_and_deferred_functions, NEEDS_HOLDS)
{
    weir_stream stream = test_stream(0, 0);
    weir_event event = test_event(0);
    atomic_int runs = 0;

    for (int defers = 0; defers < 2; defers++) {
        struct test_delayed_release release;
        struct test_hold hold;

        test_hold(&hold, NULL);
        ASSERT_OK(defers ? weir_stream_defer(stream, test_count, &runs)
                         : weir_event_record(event, stream));
        ASSERT(!test_stream_done(stream));
        test_release_soon(&release, &hold);
        ASSERT_OK(weir_stream_sync(stream));
        ASSERT(test_event_done(event));
        ASSERT_EQ(runs, defers);
        ASSERT(test_released_by_now(&release));
    }
}

/* The copy is enqueued on an idle stream, and only the null-stream rule puts it after the write. */
static void check_upload(weir_stream writer, weir_stream reader, size_t width, size_t height)
{
    size_t size = width * height;
    unsigned char *source = test_alloc(0, WEIR_MEMORY_PINNED, 2 * size);
    void *ones = test_alloc(0, WEIR_MEMORY_DEVICE, 2 * size);
    void *target = test_alloc(0, WEIR_MEMORY_DEVICE, size);
    struct test_hold hold;

    ASSERT_OK(weir_memset(ones, 1, 2 * size));
    ASSERT_OK(weir_memset(source, 0, 2 * size));
    ASSERT_OK(weir_device_sync(0));
    test_hold(&hold, writer);
    ASSERT_OK(weir_memcpy_async(source, ones, 2 * size, writer));
    ASSERT_OK(height == 1
                  ? weir_memcpy_async(target, source, size, reader)
                  : weir_memcpy2d_async(target, width, source, 2 * width, width, height, reader));
    test_release(&hold);
    ASSERT_OK(weir_device_sync(0));
    ASSERT_BYTES(target, 1, size);
}

TEST(wait_chain, an_upload_reads_pinned_memory_in_null_stream_order, NEEDS_HOLDS)
{
    weir_stream blocking = test_stream(0, 0);

    for (size_t width = 8; width <= 256 * KIB; width *= 8) {
        for (size_t height = 1; height <= 2; height++) {
            check_upload(NULL, blocking, width, height);
            check_upload(blocking, NULL, width, height);
        }
    }
}
