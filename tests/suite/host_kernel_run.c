/* How the host backend runs a grid, and how a kernel's fault ends it. */
#include "tests/support/harness.h"

#include <fenv.h>
#include <sched.h>
#include <stdio.h>

#define KERNEL "extern \"C\" __global__ void k"

static const weir_dim3 one = {1, 1, 1};

static int *zeroed(size_t count)
{
    int *values = test_alloc(0, WEIR_MEMORY_PINNED, count * sizeof(int));

    return memset(values, 0, count * sizeof(int));
}

TEST(host_kernel_run, every_thread_of_an_odd_shape_runs_once, NEEDS_HOST)
{
    const char *source =
        KERNEL "(int *runs, int wait) {\n"
               "  int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;\n"
               "  if (wait && block % 3 != 0 && threadIdx.x >= block % 5) __syncthreads();\n"
               "  runs[((block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x"
               "       + threadIdx.x]++; }";
    static const weir_dim3 blocks[] = {{1, 1, 1}, {7, 3, 5}, {33, 1, 1}, {16, 1, 64}};
    weir_kernel kernel = test_kernel(0, source, "k");
    weir_dim3 grid = {11, 3, 7};

    for (size_t i = 0; i < 2 * COUNT_OF(blocks); i++) {
        weir_dim3 block = blocks[i / 2];
        size_t threads = (size_t)grid.x * grid.y * grid.z * block.x * block.y * block.z;
        int *runs = zeroed(threads + 1), wait = (int)(i % 2);

        ASSERT_OK(weir_launch(kernel, grid, block, 0, (void *[]){&runs, &wait}, NULL));
        ASSERT_OK(weir_stream_sync(NULL));
        for (size_t thread = 0; thread <= threads; thread++)
            ASSERT_EQ(runs[thread], thread < threads);
    }
}

/* Each of two parties arrives and waits for the other, so it ends only if they run at once. */
#define MEETING                                                                                    \
    KERNEL "(int *count) { atomicAdd(count, 1); while (atomicAdd(count, 0) < 2) __nanosleep(1); }"

TEST(host_kernel_run, blocks_run_on_several_cores, NEEDS_HOST)
{
    cpu_set_t cores;

    if (sched_getaffinity(0, sizeof(cores), &cores) != 0 || CPU_COUNT(&cores) < 2)
        test_skip("there is one core");
    int *count = zeroed(1);
    ASSERT_OK(weir_launch(test_kernel(0, MEETING, "k"), (weir_dim3){2, 1, 1}, one, 0,
                          (void *[]){&count}, NULL));
    ASSERT_OK(weir_stream_sync(NULL));
    ASSERT_EQ(*count, 2);
}

TEST(host_kernel_run, kernels_on_two_streams_run_at_once, NEEDS_HOST | NEEDS_HOLDS)
{
    weir_kernel kernel = test_kernel(0, MEETING, "k");
    int *count = zeroed(1);

    for (int i = 0; i < 2; i++)
        ASSERT_OK(weir_launch(kernel, one, one, 0, (void *[]){&count}, test_stream(0, 0)));
    ASSERT_OK(weir_device_sync(0));
    ASSERT_EQ(*count, 2);
}

/* Far more blocks than cores, as a GPU would hold at once. */
TEST(host_kernel_run, blocks_that_spin_for_later_ones_end, NEEDS_HOST)
{
    const char *source = KERNEL "(int *count) { if (threadIdx.x == 0) { atomicAdd(count, 1);\n"
                                "  while (*(volatile int *)count < gridDim.x); }\n"
                                "  __syncthreads(); atomicAdd(count + 1, 1); }";
    int *count = zeroed(2);

    ASSERT_OK(weir_launch(test_kernel(0, source, "k"), (weir_dim3){40, 1, 1}, (weir_dim3){8, 1, 1},
                          0, (void *[]){&count}, NULL));
    ASSERT_OK(weir_stream_sync(NULL));
    ASSERT_EQ(count[1], 320);
}

TEST(host_kernel_run, new_shared_memory_is_not_a_number, NEEDS_HOST | NEEDS_UNCHECKED)
{
    const char *source = KERNEL "(int *out) { __shared__ volatile float own[9];\n"
                                "  extern __shared__ double given[];\n"
                                "  *out = isnan(+own[8]) + isnan(given[1]); }";
    int *out = zeroed(1);

    ASSERT_OK(weir_launch(test_kernel(0, source, "k"), one, one, 16, (void *[]){&out}, NULL));
    ASSERT_OK(weir_stream_sync(NULL));
    ASSERT_EQ(*out, 2);
}

TEST(host_kernel_run, arguments_keep_their_alignment_and_are_required, NEEDS_HOST)
{
    const char *source = "struct alignas(128) wide { int value; };\n" KERNEL
                         "(char small, wide big, int *out) { out[0] = small + big.value;"
                         " wide *volatile at = &big; out[1] = (size_t)at % 128; }";
    weir_kernel kernel = test_kernel(0, source, "k");
    int big[32] = {40}, *out = zeroed(2);
    char small = 2;

    ASSERT_OK(weir_launch(kernel, one, one, 0, (void *[]){&small, big, &out}, NULL));
    ASSERT_OK(weir_stream_sync(NULL));
    ASSERT_EQ(out[0], 42);
    ASSERT_EQ(out[1], 0);
    ASSERT_STATUS(weir_launch(kernel, one, one, 0, NULL, NULL), WEIR_ERR_INVALID_VALUE);
    ASSERT_STATUS(weir_launch(kernel, one, one, 0, (void *[]){&small, NULL, &out}, NULL),
                  WEIR_ERR_INVALID_VALUE);
    ASSERT_MESSAGE("args[1]");
}

TEST(host_kernel_run, functions_without_a_mask_rejoin_after_a_branch, NEEDS_HOST)
{
    const char *source = KERNEL "(unsigned *out) { int lane = __lane_id(); unsigned inner = 0;\n"
                                "  if (lane % 4 == 3) inner = __activemask();\n"
                                "  out[lane] = __shfl(inner, 3) + (unsigned)__ballot(lane < 2); }";
    int *out = zeroed(32);

    ASSERT_OK(weir_launch(test_kernel(0, source, "k"), one, (weir_dim3){32, 1, 1}, 0,
                          (void *[]){&out}, NULL));
    ASSERT_OK(weir_stream_sync(NULL));
    for (int lane = 0; lane < 32; lane++)
        ASSERT_EQ((unsigned)out[lane], 0x88888888U + 3);
}

TEST(host_kernel_run, the_programs_traps_and_rounding_do_not_reach_kernels, NEEDS_HOST)
{
#if !defined(__x86_64__) && !defined(__aarch64__)
    test_skip("kernels inherit them on this processor");
#endif
    ASSERT_EQ(fesetround(FE_UPWARD), 0);
    (void)feenableexcept(FE_DIVBYZERO);
    const char *source =
        KERNEL "(int *p) { p[0] = isinf(1.0f / p[0]); p[1] = rintf(p[1] + 2.25f); }";
    int *values = zeroed(2);

    ASSERT_OK(weir_launch(test_kernel(0, source, "k"), one, one, 0, (void *[]){&values}, NULL));
    ASSERT_OK(weir_stream_sync(NULL));
    ASSERT_EQ(values[0], 1);
    ASSERT_EQ(values[1], 2);
}

static void print_and_leave(void *unused)
{
    weir_kernel kernel = test_kernel(
        0, KERNEL "() { printf(\"[%d %.1f]\", threadIdx.x, 0.5f); printf(\"\\n\"); }", "k");

    (void)unused;
    ASSERT_OK(weir_launch(kernel, one, (weir_dim3){2, 1, 1}, 0, NULL, NULL));
    ASSERT_OK(weir_stream_sync(NULL));
    fputs("synced", stderr);
}

TEST(host_kernel_run, printed_text_is_out_when_the_wait_returns, NEEDS_HOST)
{
    struct test_child child = test_in_child(print_and_leave, NULL);

    ASSERT_EQ(child.exit_code, 0);
    ASSERT_CONTAINS(child.output, "[0 0.5]\n[1 0.5]\nsynced");
}

static void assert_fault(int which, const char *reason, const char *place)
{
    const char *source = "__global__ void k(int which, int *after) { bool me = blockIdx.x == 3 && "
                         "threadIdx.x == 40;\n"
                         "  if (which == 0) assert(!me);\n"
                         "  if (which == 1) { __syncthreads(); if (me) __trap(); }\n"
                         "  if (which == 2) { if (me) __syncwarp(0x300); __syncthreads(); }\n"
                         "  if (which == 3 && me) free(after);\n"
                         "  if (which == 4 && me) __weir_grid_sync();\n"
                         "  if (me) *after = 1; }";
    weir_kernel kernel = test_kernel(0, source, "k");
    static int after;

    ASSERT_OK(weir_host_register(&after, sizeof(after)));
    void *args[] = {&which, &(int *){&after}};
    weir_status status =
        weir_launch(kernel, (weir_dim3){64, 1, 1}, (weir_dim3){64, 1, 1}, 0, args, NULL);
    ASSERT_STATUS(status != WEIR_OK ? status : weir_stream_sync(NULL), WEIR_ERR_DEVICE_FAULT);
    ASSERT_MESSAGE("kernel `k(int, int*)`");
    ASSERT_MESSAGE(reason);
    ASSERT_MESSAGE(place);
    ASSERT_MESSAGE("block (3,0,0), thread (40,0,0)");
    ASSERT_EQ(after, 0);
    (void)weir_shutdown();
}

/* weir starts afresh between them. */
TEST(host_kernel_run, a_fault_says_why_and_where, NEEDS_HOST)
{
    setenv("WEIR_CACHE_DIR", test_scratch_path("cache"), 1);
    assert_fault(0, "assertion `!me` failed", ":2:");
    assert_fault(1, "trap", ":3:");
    if (getenv("WEIR_HOST_PROFILE") == NULL) /* AMD's lanes wait for no mask */
        assert_fault(2, "deadlock", "mask 0x00000300 waits for lane 9");
    assert_fault(3, "free of", "not from a kernel's malloc");
    assert_fault(4, "the grid's barrier", "needs a cooperative launch");
}
