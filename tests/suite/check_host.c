/* The host's loads and stores, as weir-check shows them to the checker. */
#include "check_support.h"

#include <stdatomic.h>

#define LOAD(ptr) weir_check_host_touch(ptr, 4, WEIR_READ, NULL)
#define STORE(ptr) weir_check_host_touch(ptr, 4, WEIR_WRITE, NULL)

/* One place in the code, so that what was allowed once is asked again. */
static __attribute__((noinline)) void load_all(const char *from, size_t size)
{
    for (volatile size_t at = 0; at < size; at += 4)
        LOAD(from + at);
}

static void download_is_read_early(struct scene *s)
{
    load_all(s->pinned, SCENE_BYTES);
    ASSERT_OK(weir_memcpy_async(s->pinned + 1000, s->device, 8, s->a));
    load_all(s->pinned, s->mended ? 1000 : 1004);
    load_all(s->pinned + 1008, SCENE_BYTES - 1008);
    ASSERT_OK(weir_stream_sync(s->a));
    load_all(s->pinned, SCENE_BYTES);
}

static void upload_is_overwritten(struct scene *s)
{
    ASSERT_OK(weir_memcpy_async(s->device, s->pinned, 64, s->a));
    LOAD(s->pinned);
    STORE(s->pinned + (s->mended ? 64 : 60));
}

static void range_crosses_pages(struct scene *s)
{
    char *pinned = test_alloc(0, WEIR_MEMORY_PINNED, 64 * KIB);

    ASSERT_OK(weir_memset_async(pinned + 60 * KIB, 0, 8, s->a));
    weir_check_host_touch(pinned, 60 * KIB + !s->mended, WEIR_READ, NULL);
}

static void store_in_callback(void *ptr)
{
    STORE(ptr);
}

static void callback_follows_its_stream(struct scene *s)
{
    ASSERT_OK(weir_memset_async(s->pinned, 0, 64, s->a));
    ASSERT_OK(weir_stream_callback(s->a, store_in_callback, s->pinned));
}

TEST(check_host, accesses_are_held_against_the_streams, NEEDS_UNCHECKED)
{
    const char *report = scenario_both(download_is_read_early, "the program reads on the host");

    ASSERT_CONTAINS(report, "bytes 1000 to 1003");
    scenario_both(upload_is_overwritten, "the program writes on the host");
    scenario_both(range_crosses_pages, "weir: race");
    scenario_run(callback_follows_its_stream, true, 0);
}

static void *never_written;

static void raise_flag(void *flag)
{
    STORE(flag);
    atomic_store((atomic_int *)flag, 1);
}

/* The flag is up in both forms, but only one shows its load, and that before the store. */
static void flag_from_a_callback(struct scene *s)
{
    static atomic_int flag;
    struct test_hold hold;

    atomic_store(&flag, 0);
    test_hold(&hold, s->a);
    ASSERT_OK(weir_memset_async(s->pinned, 0, 64, s->a));
    ASSERT_OK(weir_stream_wait_stream(s->b, s->a));
    ASSERT_OK(weir_stream_callback(s->b, raise_flag, &flag));
    LOAD(s->mended ? (void *)&flag : &never_written);
    test_release(&hold);
    while (atomic_load(&flag) == 0)
        test_sleep_ms(1);
    LOAD(s->pinned);
}

TEST(check_host, a_callbacks_flag_orders_the_host, NEEDS_UNCHECKED | NEEDS_HOLDS)
{
    scenario_both(flag_from_a_callback, "the program reads on the host");
}

static void device_pointer(struct scene *s)
{
    LOAD(s->mended ? s->pinned : s->device);
}

static void straddles_the_end(struct scene *s)
{
    STORE(s->pinned + SCENE_BYTES - (s->mended ? 4 : 3));
}

static void freed_block(struct scene *s)
{
    void *block;

    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_PINNED, 64, s->a, &block));
    if (!s->mended)
        ASSERT_OK(weir_free_async(block, s->a));
    LOAD(block);
}

TEST(check_host, bad_addresses, NEEDS_UNCHECKED)
{
    scenario_both(device_pointer, "the host touches device memory");
    scenario_both(straddles_the_end, "weir: out of bounds");
    scenario_both(freed_block, "weir: use after free");
}

/* The kernel has not run when the host looks. */
static void kernel_is_pending(struct scene *s)
{
    weir_kernel kernel = test_kernel(0, "__global__ void k(int *p) { p[100] = 1; }", "k");
    struct test_hold hold;

    test_hold(&hold, s->a);
    ASSERT_OK(weir_launch(kernel, (weir_dim3){1, 1, 1}, (weir_dim3){1, 1, 1}, 0,
                          (void *[]){&s->pinned}, s->a));

    size_t before = test_heap_bytes();
    for (int round = 0; round < 1000; round++) {
        load_all(s->pinned, s->mended ? 400 : 404);
        load_all(s->pinned + 404, 400);
        (void)test_stream_done(s->a);
    }
    ASSERT(!test_can(NEEDS_PLAIN_HEAP) || test_heap_bytes() < before + 64 * KIB);
    test_release(&hold);
}

TEST(check_host, accesses_wait_for_a_kernel_to_run,
     NEEDS_HOST | NEEDS_KERNELS | NEEDS_HOLDS | NEEDS_UNCHECKED)
{
    ASSERT_CONTAINS(scenario_both(kernel_is_pending, "weir: race"), "bytes 400 to 403");
}

TEST(check_host, nothing_happens_while_the_checker_is_off, NEEDS_UNCHECKED)
{
    LOAD(NULL);
    LOAD(test_alloc(0, WEIR_MEMORY_DEVICE, 4));
    ASSERT_EQ(weir_check_findings(), 0);
}
