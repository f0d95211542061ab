/* Calls from many threads (R2). */
#include "tests/support/relay.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdatomic.h>

enum { FIRST_CALLS = 12 };

struct shared {
    weir_stream stream;
    weir_event event;
    char *memory;
};

static void make_first_call(int index, void *data)
{
    const struct shared *shared = data;
    char *own_bytes = shared->memory + index * KIB;
    weir_pointer_info info;
    weir_stream stream;
    size_t size;
    void *ptr;

    switch (index) {
    case 0:
        ASSERT_OK(weir_memset(own_bytes, 1, KIB));
        break;
    case 1:
        ASSERT_OK(weir_memset_async(own_bytes, 1, KIB, shared->stream));
        break;
    case 2:
        ASSERT_OK(weir_event_record(shared->event, NULL));
        break;
    case 3:
        ASSERT_OK(weir_event_sync(shared->event));
        break;
    case 4:
        ASSERT_OK(weir_stream_wait_stream(NULL, shared->stream));
        break;
    case 5:
        ASSERT_OK(weir_malloc(WEIR_HOST, WEIR_MEMORY_PINNED, KIB, &ptr));
        break;
    case 6:
        ASSERT_OK(weir_upload_async("text", 4, shared->stream, &ptr));
        break;
    case 7:
        ASSERT_OK(weir_pointer_query(&index, &info));
        break;
    case 8:
        ASSERT_OK(weir_device_memory(0, &size, &size));
        break;
    case 9:
        ASSERT_OK(weir_queue_get(0, 9, &stream));
        break;
    case 10:
        ASSERT_OK(weir_thread_sync(0));
        break;
    default:
        ASSERT_OK(weir_device_sync(0));
    }
}

TEST(threads, any_call_works_as_a_threads_first, NEEDS_NOTHING)
{
    struct shared shared = {test_stream(0, 0), test_event(0),
                            test_alloc(0, WEIR_MEMORY_DEVICE, FIRST_CALLS * KIB)};

    test_on_threads(FIRST_CALLS, make_first_call, &shared);
    ASSERT_BYTES(shared.memory, 1, 2 * KIB);
}

static void start_weir(int index, void *streams)
{
    int device = index % test_machine.devices;

    ASSERT_OK(weir_stream_transfer(WEIR_HOST, device, (weir_stream *)streams + index));
    void *memory = test_alloc(device, WEIR_MEMORY_DEVICE, KIB);
    ASSERT_OK(weir_memset(memory, index, KIB));
    ASSERT_BYTES(memory, index, KIB);
}

TEST(threads, many_may_start_weir_at_once, NEEDS_NOTHING)
{
    weir_stream streams[16];

    test_on_threads(COUNT_OF(streams), start_weir, streams);
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        ASSERT(streams[i] == streams[i % (size_t)test_machine.devices]);
}

enum wait {
    STREAM_SYNC,
    NULL_SYNC,
    DEVICE_SYNC,
    THREAD_SYNC,
    EVENT_SYNC,
    FREE,
    TRIM,
    UNBIND,
    DESTROY,
    WAITS
};

struct waiting {
    enum wait wait;
    weir_stream held, other;
    weir_event event;
    void *memory;
    struct relay relay;
};

static void wait_for_held_stream(const struct waiting *waiting)
{
    switch (waiting->wait) {
    case STREAM_SYNC:
    case NULL_SYNC:
        ASSERT_OK(weir_stream_sync(waiting->wait == NULL_SYNC ? NULL : waiting->held));
        break;
    case DEVICE_SYNC:
        ASSERT_OK(weir_device_sync(0));
        break;
    case THREAD_SYNC:
        ASSERT_OK(weir_thread_sync(0));
        break;
    case EVENT_SYNC:
        ASSERT_OK(weir_event_sync(waiting->event));
        break;
    case FREE:
        ASSERT_OK(weir_free(waiting->memory));
        break;
    case TRIM:
        ASSERT_OK(weir_pool_trim(0, WEIR_MEMORY_DEVICE, 0));
        break;
    case UNBIND:
        ASSERT_OK(weir_queue_unbind(0, 1));
        break;
    default:
        ASSERT_OK(weir_stream_destroy(waiting->held));
    }
}

/* The callback returns only after these calls, so a lock held by the waiter is a deadlock. */
static void call_weir_then_release(struct waiting *waiting)
{
    weir_pointer_info info;
    weir_stream found;
    void *block;

    relay_pause();
    ASSERT(!test_event_done(waiting->event));
    ASSERT_OK(weir_pointer_query(waiting->relay.cell, &info));
    ASSERT_OK(weir_queue_find(0, 2, &found));
    ASSERT(test_pool_stat(0, WEIR_MEMORY_DEVICE, WEIR_POOL_USED_BYTES) > 0);
    ASSERT(test_stream_done(waiting->other));
    if (waiting->wait != DESTROY)
        ASSERT(!test_stream_done(waiting->held));
    /* While a GPU's driver waits inside a free, it stalls other threads' enqueues itself. */
    if (waiting->wait != TRIM || test_machine.host) {
        ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, KIB, waiting->other, &block));
        ASSERT_OK(weir_memset_async(block, 0, KIB, waiting->other));
        ASSERT_OK(weir_free_async(block, waiting->other));
    }
    test_release(&waiting->relay.hold);
}

static void wait_or_release(int index, void *waiting)
{
    if (index == 0)
        wait_for_held_stream(waiting);
    else
        call_weir_then_release(waiting);
}

TEST(threads, no_lock_is_held_while_one_waits_behind_a_callback, NEEDS_NOTHING)
{
    struct waiting waiting = {.held = test_stream(0, 0),
                              .other = test_stream(0, WEIR_STREAM_NONBLOCKING),
                              .event = test_event(0)};
    void *blocks[2];

    relay_init(&waiting.relay, 0);
    ASSERT_OK(weir_stream_release(waiting.held));
    ASSERT_OK(weir_queue_bind(1, waiting.held));
    ASSERT_OK(weir_queue_bind(2, waiting.other));
    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, KIB, waiting.other, &blocks[0]));
    for (waiting.wait = 0; waiting.wait < WAITS; waiting.wait++) {
        waiting.memory = test_alloc(0, WEIR_MEMORY_DEVICE, KIB);
        ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, 32 * MIB, waiting.held, &blocks[1]));
        ASSERT_OK(weir_free_async(blocks[1], waiting.held));
        ASSERT_OK(weir_device_sync(0));
        relay_write(&waiting.relay, waiting.held);
        ASSERT_OK(weir_event_record(waiting.event, waiting.held));
        test_on_threads(2, wait_or_release, &waiting);
        ASSERT_OK(weir_device_sync(0));
    }
}

struct beside {
    weir_stream held, other;
    bool whole_device;
    char *memory;
    struct test_hold hold;
};

static void wait_or_enqueue(int index, void *data)
{
    struct beside *beside = data;

    if (index == 0) {
        ASSERT_OK(beside->whole_device ? weir_device_sync(0) : weir_stream_sync(NULL));
        return;
    }
    relay_pause();
    ASSERT(!test_stream_done(beside->held));
    ASSERT_OK(weir_memset_async(beside->memory, 1, 1, beside->held));
    /* A GPU may put both streams in one hardware queue. */
    if (!test_machine.gpu) {
        ASSERT_OK(weir_memset_async(beside->memory + 1, 1, 1, beside->other));
        ASSERT_OK(weir_stream_sync(beside->other));
    }
    test_release(&beside->hold);
}

TEST(threads, a_wait_for_many_streams_holds_none_of_them_back, NEEDS_NOTHING)
{
    const weir_stream held[] = {test_stream(0, 0), test_stream(0, 0),
                                test_stream(0, WEIR_STREAM_NONBLOCKING)};
    struct beside beside = {.other = test_stream(0, 0),
                            .memory = test_alloc(0, WEIR_MEMORY_DEVICE, 2)};

    for (size_t i = 0; i < COUNT_OF(held); i++) {
        beside.held = held[i];
        beside.whole_device = i > 0;
        ASSERT_OK(weir_memset_async(beside.memory, 0, 1, beside.held));
        ASSERT_OK(weir_device_sync(0));
        test_hold(&beside.hold, beside.held);
        test_on_threads(2, wait_or_enqueue, &beside);
        ASSERT_OK(weir_device_sync(0));
        ASSERT_BYTES(beside.memory, 1, 1);
    }
}

static void call_back_or_free(int index, void *calls)
{
    weir_stream stream = test_stream(0, index % 2 ? WEIR_STREAM_NONBLOCKING : 0);
    weir_memory kind = index % 2 ? WEIR_MEMORY_PINNED : WEIR_MEMORY_DEVICE;
    void *block;

    for (int round = 0; round < 100; round++) {
        ASSERT_OK(weir_malloc_async(kind, 3 * MIB, stream, &block));
        ASSERT_OK(weir_stream_callback(stream, test_count, calls));
        ASSERT_OK(weir_free_async(block, stream));
        if (index < 2)
            ASSERT_OK(weir_pool_trim(0, kind, 0));
        else
            ASSERT_OK(weir_free(test_alloc(0, kind, KIB)));
    }
    ASSERT_OK(weir_stream_destroy(stream));
}

TEST(threads, callbacks_run_beside_frees_and_trims, NEEDS_NOTHING)
{
    atomic_int calls = 0;

    test_on_threads(4, call_back_or_free, &calls);
    ASSERT_EQ(calls, 400);
}

struct doomed {
    _Atomic(weir_stream) stream;
    _Atomic(weir_event) event;
    atomic_int calls;
    atomic_bool finished;
};

enum { DOOMED_ROUNDS = 300 };

static void served_or_refused(weir_status status)
{
    ASSERT_MSG(status == WEIR_OK || status == WEIR_ERR_INVALID_HANDLE, "%s", weir_error_message());
}

static void destroy_or_watch(int index, void *data)
{
    struct doomed *doomed = data;
    weir_stream own = test_stream(0, WEIR_STREAM_NONBLOCKING);
    bool done;

    for (int round = 0; index == 0 && round < DOOMED_ROUNDS; round++) {
        ASSERT_OK(weir_stream_callback(doomed->stream, test_count, &doomed->calls));
        ASSERT_OK(weir_stream_defer(doomed->stream, test_count, &doomed->calls));
        ASSERT_OK(weir_event_record(doomed->event, doomed->stream));

        weir_stream stream = atomic_exchange(&doomed->stream, test_stream(0, 0));
        ASSERT_OK(round % 2 ? weir_stream_destroy(stream) : weir_stream_destroy_async(stream));
        ASSERT_OK(weir_event_destroy(atomic_exchange(&doomed->event, test_event(0))));
    }
    if (index == 0)
        doomed->finished = true;
    while (!doomed->finished) {
        served_or_refused(weir_stream_query(doomed->stream, &done));
        served_or_refused(weir_event_query(doomed->event, &done));
        served_or_refused(weir_stream_wait_stream(own, doomed->stream));
        served_or_refused(weir_stream_wait_event(own, doomed->event));
        served_or_refused(index % 2 ? weir_stream_sync(doomed->stream)
                                    : weir_event_sync(doomed->event));
        ASSERT_OK(weir_stream_sync(own));
    }
}

TEST(threads, a_handle_destroyed_while_others_wait_for_it_is_served_or_refused, NEEDS_NOTHING)
{
    struct doomed doomed = {.stream = test_stream(0, 0), .event = test_event(0)};

    test_on_threads(3, destroy_or_watch, &doomed);
    ASSERT_OK(weir_device_sync(0));
    ASSERT_EQ(doomed.calls, 2 * DOOMED_ROUNDS);
}

struct contested {
    void *memory[200];
    atomic_int frees;
};

static void free_everything(int index, void *data)
{
    struct contested *contested = data;

    for (size_t i = 0; i < COUNT_OF(contested->memory); i++) {
        void *ptr = contested->memory[i];
        weir_status status = index % 2 ? weir_free(ptr) : weir_free_async(ptr, NULL);

        ASSERT_MSG(status == WEIR_OK || status == WEIR_ERR_INVALID_VALUE, "%s",
                   weir_error_message());
        contested->frees += status == WEIR_OK;
    }
}

TEST(threads, of_racing_frees_exactly_one_succeeds, NEEDS_UNCHECKED)
{
    struct contested contested = {0};

    for (size_t i = 0; i < COUNT_OF(contested.memory); i++) {
        if (i % 2)
            contested.memory[i] = test_alloc(0, WEIR_MEMORY_DEVICE, KIB);
        else
            ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, KIB, NULL, &contested.memory[i]));
    }
    test_on_threads(4, free_everything, &contested);
    ASSERT_EQ(contested.frees, COUNT_OF(contested.memory));
    ASSERT_EQ(test_pool_stat(0, WEIR_MEMORY_DEVICE, WEIR_POOL_USED_BYTES), 0);
}

static int own_cpus(void)
{
    cpu_set_t cpus;

    ASSERT(sched_getaffinity(0, sizeof(cpus), &cpus) == 0);
    return CPU_COUNT(&cpus);
}

static void count_cpus(void *count)
{
    *(int *)count = own_cpus();
}

TEST(threads, weirs_own_get_the_cores_that_openmp_took_from_the_caller,
     NEEDS_HOST | NEEDS_PLAIN_HEAP)
{
    int of_process = own_cpus();
    int of_worker = 0;

    setenv("OMP_PROC_BIND", "true", 1);
    if (of_process < 2 || !dlopen("libgomp.so.1", RTLD_NOW | RTLD_GLOBAL) ||
        own_cpus() == of_process)
        test_skip("there is one core, or no libgomp that binds");
    ASSERT_OK(weir_stream_callback(NULL, count_cpus, &of_worker));
    ASSERT_OK(weir_stream_sync(NULL));
    ASSERT_EQ(of_worker, of_process);
    ASSERT(own_cpus() < of_process);
}
