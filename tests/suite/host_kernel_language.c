/* The CUDA language as the host backend gives it. These kernels run on NVIDIA's backend too, which
 * holds their expectations to the hardware. */
#include "tests/support/harness.h"

enum { BLOCKS = 5, THREADS = 64, SHARED_BYTES = 256 };

static weir_module compile(const char *name)
{
    const char *path = test_source_path(test_format("tests/suite/host_kernel/%s", name));
    weir_module module;

    if (strcmp(test_machine.backend, "hip") == 0)
        test_skip("HIP lacks some of CUDA's intrinsics, and may have warps of 64");
    ASSERT_OK(weir_module_compile(0, test_read_file(path, NULL), path, NULL, &module));
    return module;
}

static void run(weir_module module, const char *const *names, size_t count)
{
    static const weir_dim3 blocks[] = {{THREADS, 1, 1}, {4, 2, THREADS / 8}};
    int *on_device = test_alloc(0, WEIR_MEMORY_DEVICE, 2 * sizeof(int));
    void *args[] = {&on_device};

    for (size_t i = 0; i < count * COUNT_OF(blocks); i++) {
        const char *name = names[i / COUNT_OF(blocks)];
        weir_kernel kernel;
        int result[2];

        ASSERT_OK(weir_module_kernel(module, name, &kernel));
        ASSERT_OK(weir_memset(on_device, 0, sizeof(result)));
        ASSERT_OK(weir_launch(kernel, (weir_dim3){BLOCKS, 1, 1}, blocks[i % COUNT_OF(blocks)],
                              SHARED_BYTES, args, NULL));
        ASSERT_OK(weir_memcpy(result, on_device, sizeof(result)));
        ASSERT_MSG(result[0] == 0, "%s failed at line %d", name, result[0]);
        ASSERT_MSG(result[1] == BLOCKS * THREADS, "%d threads finished %s", result[1], name);
    }
}

static int64_t attribute(weir_module module, const char *name, weir_kernel_attr attr)
{
    weir_kernel kernel;
    int64_t value;

    ASSERT_OK(weir_module_kernel(module, name, &kernel));
    ASSERT_OK(weir_kernel_get_attr(kernel, attr, &value));
    return value;
}

static void *variable(weir_module module, const char *name, size_t expected_size)
{
    size_t size;
    void *ptr;

    ASSERT_OK(weir_module_global(module, name, &ptr, &size));
    ASSERT_EQ(size, expected_size);
    return ptr;
}

static void check_declarations(void)
{
    static const char *const names[] = {"in_a_block",
                                        "in_a_namespace",
                                        "_ZN5outer5inner9qualifiedEPNS0_7counterE",
                                        "declared_first",
                                        "bounded",
                                        "same_name",
                                        "_Z10overloadedPi",
                                        "_Z7genericIiLi7EEvPT_",
                                        "_Z7genericIiLi2EEvPT_",
                                        "static_shared",
                                        "dynamic_shared",
                                        "shared_in_a_lambda",
                                        "variables",
                                        "objects",
                                        "heap_forms",
                                        "by_bytes",
                                        "loose_ends"};
    weir_module module = compile("declarations.cu");

    ASSERT_OK(weir_memset(variable(module, "set_by_name", sizeof(int)), 7, sizeof(int)));
    ASSERT_OK(weir_memset(variable(module, "also_set", 8), 0, 8));
    ASSERT_OK(weir_memset(variable(module, "fixed", 6), 1, 6));
    run(module, names, COUNT_OF(names));
    ASSERT_EQ(attribute(module, "bounded", WEIR_KERNEL_MAX_BLOCK_THREADS), 128);
    ASSERT_EQ(attribute(module, "declared_first", WEIR_KERNEL_MAX_BLOCK_THREADS), 192);
    ASSERT_EQ(attribute(module, "_Z7genericIiLi7EEvPT_", WEIR_KERNEL_MAX_BLOCK_THREADS), 224);
    ASSERT_EQ(attribute(module, "_Z10overloadedPi", WEIR_KERNEL_MAX_BLOCK_THREADS), 96);
    ASSERT_EQ(attribute(module, "_Z10overloadedPf", WEIR_KERNEL_MAX_BLOCK_THREADS), 1024);
    ASSERT_EQ(attribute(module, "bounded", WEIR_KERNEL_STATIC_SHARED_BYTES), 0);
    /* The two lines of the function that it calls, and its own few bytes with their padding. */
    int64_t bytes = attribute(module, "static_shared", WEIR_KERNEL_STATIC_SHARED_BYTES);
    ASSERT_MSG(bytes > 768 && bytes <= 1024, "it has %jd bytes", (intmax_t)bytes);
}

static void check_warps(void)
{
    static const char *const names[] = {"shuffles", "votes",        "divergence", "early_returns",
                                        "barriers", "large_frames", "polling"};
    int64_t lanes;

    ASSERT_OK(weir_device_get_attr(0, WEIR_DEVICE_WARP_SIZE, &lanes));
    /* The first four are written for 32 lanes. */
    size_t skipped = lanes == 32 ? 0 : 4;
    run(compile("warps.cu"), names + skipped, COUNT_OF(names) - skipped);
}

static void check_lockstep(void)
{
    static const char *const names[] = {"helpers", "loops",        "branches_on_one_line",
                                        "lambdas", "conditionals", "volatile_exchange",
                                        "spins"};

    run(compile("lockstep.cu"), names, COUNT_OF(names));
}

static void check_arithmetic(void)
{
    static const char *const names[] = {"atomics", "vectors", "integers", "rounding", "maths"};

    run(compile("arithmetic.cu"), names, COUNT_OF(names));
}

TEST(host_kernel_language, declarations, NEEDS_KERNELS)
{
    check_declarations();
}

TEST(host_kernel_language, warps_and_barriers, NEEDS_KERNELS)
{
    check_warps();
}

TEST(host_kernel_language, lanes_rejoin_and_run_in_step, NEEDS_KERNELS)
{
    check_lockstep();
}

/* The checker reports these, and an H200 faults. */
TEST(host_kernel_language, masks_without_their_lane, NEEDS_HOST | NEEDS_UNCHECKED)
{
    run(compile("lockstep.cu"), (const char *[]){"masks_without_their_lane"}, 1);
}

TEST(host_kernel_language, the_same_with_amds_64_lanes, NEEDS_HOST)
{
    int64_t lanes;

    setenv("WEIR_HOST_PROFILE", "gfx90a", 1);
    ASSERT_OK(weir_device_get_attr(0, WEIR_DEVICE_WARP_SIZE, &lanes));
    ASSERT_EQ(lanes, 64);
    check_lockstep();
}

TEST(host_kernel_language, arithmetic, NEEDS_KERNELS)
{
    check_arithmetic();
}

static void check_all(void)
{
    check_declarations();
    check_warps();
    check_lockstep();
    check_arithmetic();
}

static void check_all_observed(void)
{
    weir_dim3 one = {1, 1, 1};
    int *wild = NULL;

    setenv("WEIR_CHECK", "1", 1);
    check_all();
    ASSERT_EQ(weir_check_findings(), 0);

    /* That means something only if these kernels were observed. */
    weir_kernel kernel;
    ASSERT_OK(weir_module_kernel(compile("declarations.cu"), "bounded", &kernel));
    test_capture_begin();
    ASSERT_OK(weir_launch(kernel, one, one, 0, (void *[]){&wild}, NULL));
    ASSERT_OK(weir_stream_sync(NULL));
    ASSERT_CONTAINS(test_capture_end(), "bounded");
    ASSERT_EQ(weir_check_findings(), 1);
}

TEST(host_kernel_language, the_checker_changes_nothing, NEEDS_HOST | NEEDS_HEAVY)
{
    check_all_observed();
}

TEST(host_kernel_language, clang_gives_the_same, NEEDS_HOST | NEEDS_HEAVY)
{
    if (test_run_program((const char *[]){"clang++", "--version", NULL}).exit_code != 0)
        test_skip("there is no clang++");
    setenv("WEIR_HOST_CXX", "clang++", 1);
    check_all();
    ASSERT_OK(weir_shutdown());
    check_all_observed();
}
