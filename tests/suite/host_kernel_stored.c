/* Host code that an earlier release compiled still loads, links and runs. */
#include "check_support.h"
#include "kernel_support.h"

enum { BLOCKS = 3, THREADS = 96, BIAS = 5 };

static void run_block_sums(weir_module module)
{
    int values[BLOCKS * THREADS], sums[BLOCKS], calls;
    int *results = test_alloc(0, WEIR_MEMORY_DEVICE, sizeof(sums));
    weir_kernel kernel = kernel_of(module, "block_sums");
    struct {
        double factor;
        char name[12];
    } scale = {2, "block"};
    void *counter;
    int64_t bound;

    for (int i = 0; i < BLOCKS * THREADS; i++)
        values[i] = i;
    ASSERT_OK(weir_launch(
        kernel, LINE_OF(BLOCKS), LINE_OF(THREADS), THREADS / 32 * sizeof(int),
        ARGS(&(char){BIAS}, &(void *){on_device(values, sizeof(values))}, &scale, &results), NULL));
    ASSERT_OK(weir_memcpy(sums, results, sizeof(sums)));
    for (int block = 0; block < BLOCKS; block++)
        ASSERT_EQ(sums[block], THREADS * ((2 * block + 1) * THREADS - 1) + BIAS);
    ASSERT_OK(weir_module_global(module, "calls", &counter, NULL));
    ASSERT_OK(weir_memcpy(&calls, counter, sizeof(calls)));
    ASSERT_EQ(calls, BLOCKS);
    ASSERT_OK(weir_kernel_get_attr(kernel, WEIR_KERNEL_MAX_BLOCK_THREADS, &bound));
    ASSERT_EQ(bound, 256);
}

static weir_module load_whole(void)
{
    weir_module module;

    ASSERT_OK(
        weir_module_load_file(0, test_source_path("tests/kernels/release-0.1.0.img"), &module));
    return module;
}

static weir_module link_with_new_code(void)
{
    weir_image parts[] = {{0}, image_from(ANSWER("__syncthreads_count(1) + 6"), WORDS("-c"))};
    weir_module module;

    parts[0].data = test_read_file(test_source_path("tests/kernels/release-0.1.0-relocatable.img"),
                                   &parts[0].size);
    ASSERT_OK(weir_module_link(0, parts, COUNT_OF(parts), &module));
    return module;
}

static void run_both(void *unused)
{
    weir_module linked = link_with_new_code();

    (void)unused;
    run_block_sums(load_whole());
    run_block_sums(linked);
    ASSERT_EQ(answer_of(linked), 7);
    ASSERT_EQ(weir_check_findings(), 0);
}

static void assert_both_run_and_print(void)
{
#ifndef __x86_64__
    test_skip("the stored code is for x86-64");
#endif
    struct test_child child = test_in_child(run_both, NULL);

    ASSERT_MSG(child.exit_code == 0, "%s", child.output);
    ASSERT_CONTAINS(strstr(child.output, "block 2: 45989\n") + 1, "block 2: 45989\n");
}

TEST(host_kernel_stored, code_of_0_1_0_runs, NEEDS_HOST)
{
    assert_both_run_and_print();
}

TEST(host_kernel_stored, code_of_0_1_0_runs_under_the_checker, NEEDS_HOST)
{
    checker_on();
    assert_both_run_and_print();

    /* Its accesses are seen: with NULL for its values it gets no further than its first. */
    weir_kernel kernel = kernel_of(load_whole(), "block_sums");
    void *zeros[3] = {NULL};
    test_capture_begin();
    ASSERT_OK(
        weir_launch(kernel, LINE_OF(1), LINE_OF(1), 0, ARGS(zeros, zeros, zeros, zeros), NULL));
    ASSERT_OK(weir_stream_sync(NULL));
    ASSERT_CONTAINS(test_capture_end(), "bad address");
}

TEST(host_kernel_stored, code_of_0_1_0_keeps_its_32_lanes_under_amds_profile, NEEDS_HOST)
{
    setenv("WEIR_HOST_PROFILE", "gfx90a", 1);
    assert_both_run_and_print();
}

TEST(host_kernel_stored, only_code_that_knows_of_warps_is_bound_to_a_profile, NEEDS_HOST)
{
    weir_module module;

    setenv("WEIR_HOST_PROFILE", "default", 1);
    weir_image narrow = image_from(ANSWER("warpSize"), NULL), any = image_from(ANSWER("7"), NULL);
    ASSERT_OK(weir_shutdown());
    setenv("WEIR_HOST_PROFILE", "gfx90a", 1);
    ASSERT_STATUS(weir_module_load(0, narrow.data, narrow.size, &module), WEIR_ERR_INVALID_IMAGE);
    ASSERT_MESSAGE("build it with WEIR_HOST_PROFILE=gfx90a");
    ASSERT_OK(weir_module_load(0, any.data, any.size, &module));
    ASSERT_STATUS(weir_launch(kernel_of(module, "answer"), LINE_OF(1U << 22), LINE_OF(1024), 0,
                              ARGS(&(void *){NULL}), NULL),
                  WEIR_ERR_INVALID_VALUE);
    ASSERT_MESSAGE("below 2^32");
    ASSERT_EQ(answer_of(module), 7);
    ASSERT_EQ(answer_from(ANSWER("warpSize"), NULL, NULL), 64);
}
