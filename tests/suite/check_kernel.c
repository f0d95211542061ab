/* Kernels on the host backend, whose accesses the checker sees for itself. */
#include "check_support.h"

#define NEEDS_OBSERVED (NEEDS_HOST | NEEDS_KERNELS | NEEDS_RACES)

static const char source[] =
    "__device__ int counter;\n"
    "extern \"C\" __global__ void store(int *p, int step) { p[threadIdx.x * step] = 1; }\n"
    "extern \"C\" __global__ void load(int *p, int step) { (void)((volatile int *)p)[threadIdx.x * "
    "step]; }\n"
    "extern \"C\" __global__ void add(int *p, int) { atomicAdd(p, 1); }\n"
    "extern \"C\" __global__ void scatter(int *p, int half)\n"
    "{\n"
    "    for (unsigned i = threadIdx.x; i < 65536; i += 16)\n"
    "        if ((i * i * 2654435761u >> 31) == half % 2 || (half == 3 && i == 60000))\n"
    "            p[i] = 1;\n"
    "}\n"
    "extern \"C\" __global__ void trap(int *, int) { __trap(); }\n"
    "extern \"C\" __global__ void count(int *, int) { counter = 1; }\n";

static weir_module module;

static weir_kernel kernel(const char *name)
{
    weir_kernel found;

    if (module == NULL)
        module = test_module(0, source, NULL);
    ASSERT_OK(weir_module_kernel(module, name, &found));
    return found;
}

/* Sixteen threads, `step` ints apart. A macro, so that each use is a call site of its own. */
#define LAUNCH(name, ptr, step, stream)                                                            \
    ASSERT_OK(weir_launch(kernel(name), (weir_dim3){1, 1, 1}, (weir_dim3){16, 1, 1}, 0,            \
                          (void *[]){&(void *){ptr}, &(int){step}}, stream))

static void kernel_after_upload(struct scene *s)
{
    ASSERT_OK(weir_memcpy_async(s->device, s->pinned, 64, s->a));
    if (s->mended)
        ASSERT_OK(weir_stream_wait_stream(s->b, s->a));
    LAUNCH("load", s->device, 1, s->b);
}

static void interleaved_kernels(struct scene *s)
{
    LAUNCH("store", s->device, 2, s->a);
    LAUNCH("store", s->device + 4, s->mended ? 2 : 3, s->b);
}

static void atomics(struct scene *s)
{
    LAUNCH("add", s->device, 0, s->a);
    LAUNCH(s->mended ? "add" : "load", s->device, 0, s->b);
}

static void module_variable(struct scene *s)
{
    LAUNCH("count", NULL, 0, s->a);
    LAUNCH("count", NULL, 0, s->mended ? s->a : s->b);
}

static void variable_fetched_later(struct scene *s)
{
    void *counter;
    size_t size;

    LAUNCH("count", NULL, 0, s->a);
    test_sleep_ms(20);
    ASSERT_OK(weir_module_global(module, "counter", &counter, &size));
    ASSERT_OK(weir_memcpy_async(s->pinned, counter, size, s->mended ? s->a : s->b));
}

TEST(check_kernel, accesses_need_no_annotation, NEEDS_OBSERVED)
{
    ASSERT_CONTAINS(scenario_both(kernel_after_upload, "weir: race"),
                    "weir_launch of \"load\" reads on stream \"b\"");
    ASSERT_CONTAINS(scenario_both(interleaved_kernels, "weir: race"), "bytes 16 to 19");
    ASSERT_CONTAINS(scenario_both(atomics, "weir: race"), "updates atomically");
    scenario_both(module_variable, "weir: race");
    /* The racy form goes first, while the variable is still unknown to weir. */
    scenario_run(variable_fetched_later, false, 1);
    scenario_run(variable_fetched_later, true, 0);
}

static __attribute__((noinline)) void run(const char *name, char *ptr, int step, weir_stream stream)
{
    LAUNCH(name, ptr, step, stream);
}

static void kernels_share_a_wrapper(struct scene *s)
{
    ASSERT_OK(weir_memset_async(s->device, 0, SCENE_BYTES, s->a));
    run("store", s->device, 1, s->b);
    run("add", s->device + 256, 0, s->b);
    run("add", s->device + 512, 0, s->b);
}

TEST(check_kernel, other_kernels_are_other_findings, NEEDS_OBSERVED)
{
    scenario_run(kernels_share_a_wrapper, false, 2);
}

/* Element 60000 is in the even half. */
static void irregular_halves(struct scene *s)
{
    char *cells = test_alloc(0, WEIR_MEMORY_DEVICE, 256 * KIB);

    LAUNCH("scatter", cells, 0, s->a);
    LAUNCH("scatter", cells, s->mended ? 1 : 3, s->b);
}

static void irregular_and_a_fill(struct scene *s)
{
    char *cells = test_alloc(0, WEIR_MEMORY_DEVICE, 256 * KIB);

    LAUNCH("scatter", cells, s->mended ? 1 : 3, s->a);
    ASSERT_OK(weir_memset_async(cells + 240001, 0, 2, s->b));
}

TEST(check_kernel, irregular_accesses_are_exact, NEEDS_OBSERVED)
{
    ASSERT_CONTAINS(scenario_both(irregular_halves, "weir: race"), "bytes 240000 to 240003");
    ASSERT_CONTAINS(scenario_both(irregular_and_a_fill, "weir: race"), "bytes 240001 to 240002");
}

/* The copy is done, and known to be, long before the kernel runs. */
static void earlier_work_is_long_done(struct scene *s)
{
    struct test_hold hold;

    ASSERT_OK(weir_memset_async(s->device, 0, 64, s->b));
    if (s->mended)
        ASSERT_OK(weir_stream_sync(s->b));
    (void)kernel("load");
    test_hold(&hold, s->a);
    LAUNCH("load", s->device, 1, s->a);
    ASSERT_OK(weir_stream_sync(s->b));
    test_release(&hold);
}

static void later_work_is_long_done(struct scene *s)
{
    struct test_hold hold;

    test_hold(&hold, s->a);
    LAUNCH("load", s->device, 1, s->a);
    for (int round = 0; round < 100; round++) {
        ASSERT_OK(weir_memset_async(s->device + (s->mended ? 64 : 60), 0, 64, s->b));
        ASSERT_OK(weir_stream_sync(s->b));
    }
    test_release(&hold);
}

/* One call site writes twice: first beside the kernel, then properly after it. */
static void race_is_overwritten(struct scene *s)
{
    struct test_hold hold;

    test_hold(&hold, s->a);
    LAUNCH("load", s->device, 1, s->a);
    for (int round = s->mended ? 1 : 0; round < 3; round++) {
        if (round == 1)
            ASSERT_OK(weir_stream_wait_stream(s->b, s->a));
        ASSERT_OK(weir_memset_async(s->device, 0, round < 2 ? 64 : 128, s->b));
    }
    test_release(&hold);
}

static void host_reads_before_the_kernel_runs(struct scene *s)
{
    struct test_hold hold;

    test_hold(&hold, s->a);
    LAUNCH("store", s->pinned, 1, s->a);
    if (!s->mended)
        ASSERT_OK(weir_check_host_access(s->pinned, 4, WEIR_READ));
    test_release(&hold);
    ASSERT_OK(weir_stream_sync(s->a));
    ASSERT_OK(weir_check_host_access(s->pinned, 4, WEIR_READ));
}

TEST(check_kernel, the_verdict_does_not_depend_on_when_a_kernel_runs, NEEDS_OBSERVED | NEEDS_HOLDS)
{
    scenario_both(earlier_work_is_long_done, "first:  weir_memset_async");
    scenario_both(later_work_is_long_done, "first:  weir_launch");
    scenario_both(race_is_overwritten, "weir: race");
    scenario_both(host_reads_before_the_kernel_runs, "weir: race");
}

/* The blocks are freed, and their address reused, before any of the kernels runs. */
static void pool_runs_ahead(struct scene *s)
{
    struct test_hold hold;
    void *block;

    (void)kernel("store");
    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, 64, s->a, &block));
    test_hold(&hold, s->a);
    for (int round = 0; round < 50; round++) {
        LAUNCH("store", block, 1, s->a);
        ASSERT_OK(weir_free_async(block, s->a));
        if (s->mended || round < 49)
            ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, 64, s->a, &block));
    }
    LAUNCH("load", block, 1, s->a);
    test_release(&hold);
}

static void freed_on_another_stream(struct scene *s)
{
    struct test_hold hold;
    void *block;

    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, 64, s->b, &block));
    ASSERT_OK(weir_stream_sync(s->b));
    test_hold(&hold, s->a);
    LAUNCH("load", block, 1, s->a);
    ASSERT_OK(weir_free_async(block, s->mended ? s->a : s->b));
    test_release(&hold);
}

static void released_memory(struct scene *s)
{
    if (!s->mended)
        ASSERT_OK(weir_free(s->device));
    LAUNCH("store", s->device, 1, s->a);
}

TEST(check_kernel, lifetimes_are_those_at_the_launch, NEEDS_OBSERVED | NEEDS_HOLDS)
{
    scenario_both(pool_runs_ahead, "weir: use after free");
    scenario_both(freed_on_another_stream, "weir: early free");
    scenario_both(released_memory, "weir: use after free");
}

static void freed_by_another_device(struct scene *s)
{
    char *far = test_alloc(1, WEIR_MEMORY_PINNED, 64);
    struct test_hold hold;

    (void)kernel("store");
    test_hold(&hold, s->a);
    LAUNCH("store", far, 1, s->a);
    if (!s->mended) {
        ASSERT_OK(weir_free_async(far, test_stream(1, WEIR_STREAM_NONBLOCKING)));
        ASSERT_OK(weir_device_sync(1));
    }
    test_release(&hold);
}

TEST(check_kernel, memory_that_is_released_before_the_kernel_runs,
     NEEDS_OBSERVED | NEEDS_HOLDS | NEEDS_TWO_DEVICES)
{
    scenario_both(freed_by_another_device, "weir: early free");
}

static void one_past_the_end(struct scene *s)
{
    LAUNCH("store", s->device + SCENE_BYTES - (s->mended ? 64 : 60), 1, s->a);
}

static void straddles_the_end(struct scene *s)
{
    LAUNCH("load", test_alloc(0, WEIR_MEMORY_DEVICE, s->mended ? 64 : 62), 1, s->a);
}

static int pageable[16];

static void pageable_argument(struct scene *s)
{
    LAUNCH("store", s->mended ? s->pinned : (char *)pageable, 1, s->a);
}

static void null_argument(struct scene *s)
{
    LAUNCH("load", s->mended ? s->device : NULL, 1, s->a);
}

TEST(check_kernel, a_bad_address_is_reported_and_not_touched, NEEDS_OBSERVED)
{
    ASSERT_CONTAINS(scenario_both(one_past_the_end, "weir: out of bounds"), "4096 bytes of");
    ASSERT_CONTAINS(scenario_both(straddles_the_end, "weir: out of bounds"),
                    "60 to 63 of 62 bytes");
    scenario_both(pageable_argument, "weir: bad address");
    ASSERT_EQ(pageable[0], 0);
    scenario_both(null_argument, "weir: bad address");
}

static void into_the_next_block(struct scene *s)
{
    void *blocks[3];

    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, 1024, s->a, &blocks[i]));
    LAUNCH("store", (char *)blocks[1] + (s->mended ? 960 : 964), 1, s->a);
}

TEST(check_kernel, a_pool_block_is_not_overrun_into_its_neighbour, NEEDS_OBSERVED)
{
    ASSERT_CONTAINS(scenario_both(into_the_next_block, "weir: out of bounds"),
                    "bytes 1024 to 1027 of 1024");
}

static void other_devices_memory(struct scene *s)
{
    LAUNCH("store", test_alloc(1, WEIR_MEMORY_PINNED, 64), 1, s->a);
    if (s->mended)
        ASSERT_OK(weir_peer_enable(0, 1));
    LAUNCH("store", test_alloc(1, WEIR_MEMORY_DEVICE, 64), 1, s->a);
}

TEST(check_kernel, another_devices_memory_needs_peer_access, NEEDS_OBSERVED | NEEDS_TWO_DEVICES)
{
    ASSERT_CONTAINS(scenario_run(other_devices_memory, false, 1), "weir: no peer access");
    scenario_run(other_devices_memory, true, 0);
}

static void exit_now(void *unused)
{
    (void)unused;
    exit(0);
}

static void exit_before_a_kernel(void *unused)
{
    struct test_hold hold;

    (void)unused;
    checker_on();

    char *device = test_alloc(0, WEIR_MEMORY_DEVICE, 64);
    test_hold(&hold, NULL);
    ASSERT_OK(weir_stream_callback(NULL, exit_now, NULL));
    LAUNCH("store", device, 1, NULL);
    test_release(&hold);
    for (;;)
        test_sleep_ms(1000);
}

TEST(check_kernel, the_summary_owns_up_to_kernels_that_never_ran, NEEDS_OBSERVED | NEEDS_HOLDS)
{
    ASSERT_CONTAINS(test_in_child(exit_before_a_kernel, NULL).output, "; incomplete");
}

TEST(check_kernel, a_wait_that_fails_on_a_lost_device_is_not_missing, NEEDS_OBSERVED)
{
    checker_on();

    char *device = test_alloc(0, WEIR_MEMORY_DEVICE, 64);
    ASSERT_OK(weir_memset_async(device, 0, 64, NULL));
    LAUNCH("trap", NULL, 0, NULL);
    ASSERT_STATUS(weir_stream_sync(NULL), WEIR_ERR_DEVICE_FAULT);
    ASSERT_STATUS(weir_shutdown(), WEIR_ERR_DEVICE_FAULT);
    ASSERT_EQ(weir_check_findings(), 0);
}

/* Each kernel is judged with tens of thousands of later operations already in the history. */
static void deep_queues(struct scene *s)
{
    struct test_hold hold;

    (void)kernel("load");
    test_hold(&hold, s->a);
    for (int round = 0; round < 20000; round++) {
        void *block;

        ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, 64, s->a, &block));
        ASSERT_OK(weir_check_access(s->device, 64, WEIR_WRITE, s->a));
        LAUNCH("store", block, 1, s->a);
        ASSERT_OK(weir_free_async(block, s->a));
        ASSERT_OK(weir_stream_wait_stream(s->b, s->a));
        LAUNCH("load", s->device, 1, s->b);
        if (s->mended || round != 12345)
            ASSERT_OK(weir_stream_wait_stream(s->a, s->b));
    }
    test_release(&hold);
}

TEST(check_kernel, one_missing_wait_among_many_queued_kernels,
     NEEDS_OBSERVED | NEEDS_HOLDS | NEEDS_HEAVY)
{
    scenario_both(deep_queues, "weir: race");
}
