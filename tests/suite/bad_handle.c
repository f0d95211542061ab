/* Every function that takes a handle, given stale, invented and wrong-type ones (R1). */
#include "tests/support/harness.h"

#define REFUSED(...) ASSERT_REFUSED(WEIR_ERR_INVALID_HANDLE, __VA_ARGS__)

enum { BYTES = 256 };
enum handle_type { STREAM, EVENT, MODULE, KERNEL, HANDLE_TYPES };

/* Good arguments to go with the bad one. The module and the kernel may be missing. */
struct good {
    void *handles[HANDLE_TYPES];
    char *memory;
};

static const weir_dim3 one = {1, 1, 1};

static void never_runs(void *data)
{
    (void)data;
    FAIL("a refused function ran");
}

static void refuse_stream_calls(weir_stream bad, const struct good *good)
{
    bool answer = true;
    int device = -7;
    void *native = &native;

    REFUSED(weir_stream_destroy, bad);
    REFUSED(weir_stream_destroy_async, bad);
    REFUSED(weir_stream_sync, bad);
    REFUSED(weir_stream_query, bad, &answer);
    REFUSED(weir_stream_device, bad, &device);
    REFUSED(weir_stream_set_name, bad, "name");
    REFUSED(weir_stream_wait_event, bad, good->handles[EVENT]);
    REFUSED(weir_stream_wait_stream, bad, good->handles[STREAM]);
    REFUSED(weir_stream_wait_stream, good->handles[STREAM], bad);
    REFUSED(weir_stream_wait_stream, bad, bad);
    REFUSED(weir_stream_callback, bad, never_runs, NULL);
    REFUSED(weir_stream_defer, bad, never_runs, NULL);
    REFUSED(weir_stream_native, bad, &native);
    REFUSED(weir_stream_release, bad);
    REFUSED(weir_stream_claim, bad);
    REFUSED(weir_stream_owned, bad, &answer);
    REFUSED(weir_stream_wait_thread, bad);
    REFUSED(weir_queue_bind, 1, bad);
    REFUSED(weir_event_record, good->handles[EVENT], bad);
    ASSERT(answer && device == -7 && native == &native);
}

static void refuse_stream_work(weir_stream bad, const struct good *good)
{
    char *dst = good->memory;
    const char *src = good->memory + BYTES;
    const weir_copy item = {dst, src, BYTES};
    const weir_copy3d box = {dst, 16, 64, src, 16, 64, 8, 2, 2};
    void *block = &block;

    REFUSED(weir_malloc_async, WEIR_MEMORY_DEVICE, BYTES, bad, &block);
    REFUSED(weir_free_async, dst, bad);
    REFUSED(weir_upload_async, "text", 4, bad, &block);
    REFUSED(weir_prefetch_async, dst, BYTES, 0, bad);
    REFUSED(weir_memcpy_async, dst, src, BYTES, bad);
    REFUSED(weir_memcpy2d_async, dst, 16, src, 16, 8, 2, bad);
    REFUSED(weir_memcpy3d_async, &box, bad);
    REFUSED(weir_memcpy_batch_async, &item, 1, bad);
    REFUSED(weir_memcpy3d_batch_async, &box, 1, bad);
    REFUSED(weir_memset_async, dst, 0, BYTES, bad);
    REFUSED(weir_memset2d_async, dst, 16, 0, 8, 2, bad);
    REFUSED(weir_fill_async, dst, "abc", 3, 4, bad);
    REFUSED(weir_fill3d_async, dst, 16, 64, "abc", 3, 4, 2, 2, bad);
    if (good->handles[KERNEL])
        REFUSED(weir_launch, good->handles[KERNEL], one, one, 0, NULL, bad);
    ASSERT(block == &block);
}

static void refuse_event(weir_event bad, const struct good *good)
{
    bool done = false;
    double milliseconds = -1;
    void *native = &native;

    if (bad)
        REFUSED(weir_event_destroy, bad);
    REFUSED(weir_event_record, bad, good->handles[STREAM]);
    REFUSED(weir_event_sync, bad);
    REFUSED(weir_event_query, bad, &done);
    REFUSED(weir_event_elapsed, bad, good->handles[EVENT], &milliseconds);
    REFUSED(weir_event_elapsed, good->handles[EVENT], bad, &milliseconds);
    REFUSED(weir_event_native, bad, &native);
    REFUSED(weir_stream_wait_event, good->handles[STREAM], bad);
    ASSERT(!done && milliseconds == -1 && native == &native);
}

static void refuse_module(weir_module bad)
{
    weir_kernel kernel = NULL;
    void *ptr = NULL;
    size_t size = 7;

    if (bad)
        REFUSED(weir_module_unload, bad);
    REFUSED(weir_module_kernel, bad, "nothing", &kernel);
    REFUSED(weir_module_global, bad, "nothing", &ptr, &size);
    ASSERT(!kernel && !ptr && size == 7);
}

static void refuse_kernel(weir_kernel bad, const struct good *good)
{
    int64_t value = 7;
    unsigned threads = 7;
    unsigned blocks = 7;
    int per_unit = 7;

    REFUSED(weir_kernel_get_attr, bad, WEIR_KERNEL_REGISTERS, &value);
    REFUSED(weir_kernel_occupancy, bad, 32, 0, &per_unit);
    REFUSED(weir_kernel_suggest_block, bad, 0, &threads, &blocks);
    REFUSED(weir_launch, bad, one, one, 0, NULL, good->handles[STREAM]);
    ASSERT(value == 7 && threads == 7 && blocks == 7 && per_unit == 7);
}

/* Tries `handle` as each type for which it is not the good one. */
static void refuse(void *handle, const struct good *good)
{
    if (handle && handle != good->handles[STREAM]) {
        refuse_stream_calls(handle, good);
        refuse_stream_work(handle, good);
    }
    if (handle != good->handles[EVENT])
        refuse_event(handle, good);
    if (!handle || handle != good->handles[MODULE])
        refuse_module(handle);
    if (!handle || handle != good->handles[KERNEL])
        refuse_kernel(handle, good);
}

static struct good make_good(void)
{
    weir_memory kind = test_machine.managed ? WEIR_MEMORY_MANAGED : WEIR_MEMORY_DEVICE;
    struct good good = {.handles = {test_stream(0, 0), test_event(WEIR_EVENT_TIMING)},
                        .memory = test_alloc(0, kind, 2 * BYTES)};

    ASSERT_OK(weir_memset(good.memory, 1, 2 * BYTES));
    ASSERT_OK(weir_event_record(good.handles[EVENT], good.handles[STREAM]));
    ASSERT_OK(weir_stream_sync(good.handles[STREAM]));
    if (test_can(NEEDS_KERNELS)) {
        weir_kernel kernel;

        good.handles[MODULE] = test_module(0, "extern \"C\" __global__ void nothing() {}", NULL);
        ASSERT_OK(weir_module_kernel(good.handles[MODULE], "nothing", &kernel));
        good.handles[KERNEL] = kernel;
    }
    return good;
}

static void destroy(const struct good *good)
{
    ASSERT_OK(weir_stream_sync(good->handles[STREAM]));
    ASSERT_BYTES(good->memory, 1, 2 * BYTES);
    ASSERT_OK(weir_free(good->memory));
    ASSERT_OK(weir_stream_destroy(good->handles[STREAM]));
    ASSERT_OK(weir_event_destroy(good->handles[EVENT]));
    ASSERT_OK(weir_module_unload(good->handles[MODULE]));
}

TEST(bad_handle, stale_and_wrong_type_handles_are_refused, NEEDS_NOTHING)
{
    struct good stale = make_good();

    destroy(&stale);
    struct good good = make_good(); /* takes the same slots */
    for (int type = 0; type < HANDLE_TYPES; type++) {
        refuse(stale.handles[type], &good);
        refuse(good.handles[type], &good);
    }
    destroy(&good);
}

TEST(bad_handle, null_and_invented_handles_are_refused, NEEDS_NOTHING)
{
    struct test_random random = test_random_seed(3);
    struct good good = make_good();
    void *native;

    /* 1 and 2 are the vendors' legacy and per-thread streams. */
    for (uintptr_t small = 0; small < 4; small++)
        refuse((void *)small, &good);
    refuse((void *)UINTPTR_MAX, &good);
    refuse(&good, &good);
    refuse(good.memory, &good);
    ASSERT_OK(weir_stream_native(good.handles[STREAM], &native));
    refuse(native, &good);
    for (int i = 0; i < 200; i++)
        refuse((void *)(uintptr_t)test_random_next(&random), &good);
    destroy(&good);
}

TEST(bad_handle, a_stale_handle_stays_stale_as_its_slot_is_reused, NEEDS_NOTHING)
{
    weir_event stale = test_event(0);

    ASSERT_OK(weir_event_destroy(stale));
    for (int i = 0; i < 70000; i++) { /* past a generation of 16 bits */
        weir_event event = test_event(0);

        ASSERT(event != stale);
        ASSERT_OK(weir_event_destroy(event));
    }
    REFUSED(weir_event_sync, stale);
}
