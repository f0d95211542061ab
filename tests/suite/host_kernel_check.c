/* What the checker finds inside a kernel, and what it must not. */
#include "check_support.h"
#include "kernel_support.h"

#define RACE "race in a kernel"
#define OVERRUN "leaves its shared memory"

enum { DATA_BYTES = 4096, SHARED_BYTES = 512 };

static const struct flaw {
    const char *kernel, *headline, *detail;
} flaws[] = {{"read_before_barrier", RACE, "of __shared__ tile"},
             {"write_before_barrier", RACE, "of __shared__ value"},
             {"lockstep_without_volatile", RACE, "of __shared__ cells"},
             {"sum_without_atomic", RACE, "thread (1,0,0)"},
             {"between_blocks", RACE, "block (1,0,0)"},
             {"cleared_late", RACE, "of __shared__ count"},
             {"barrier_in_a_branch", "divergent barrier", "thread (16,0,0)"},
             {"lane_outside_its_mask", "bad mask", "0000ffff lacks lane 16"},
             {"static_overrun", OVERRUN, "bytes 512 to 515 of __shared__ first, which has 512"},
             {"dynamic_overrun", OVERRUN, "bytes 512 to 515 of dynamic shared memory"},
             {"dynamic_underrun", OVERRUN, "bytes -4 to -1 of dynamic shared memory"},
             {"misaligned_vector", "misaligned address", "a multiple of 16, and this is 8 past"},
             {"cast_out_of_range", "bad cast", "does not fit in 'int'"},
             {"shared_never_set", "uninitialised memory", "of __shared__ cells"},
             {"heap_never_set", "uninitialised memory", "thread (0,0,0)"}};

static const char *const benign[] = {"all_store_one_value",  "last_block_sums",
                                     "flag_with_a_fence",    "maximum_by_compare_and_swap",
                                     "parts_of_a_warp_meet", "neighbouring_bytes",
                                     "some_return_early"};

static const char *report_of(weir_module module, const char *name, int mended)
{
    void *data = test_alloc(0, WEIR_MEMORY_DEVICE, DATA_BYTES);

    ASSERT_OK(weir_memset(data, 0, DATA_BYTES));
    test_capture_begin();
    ASSERT_OK(weir_launch(kernel_of(module, name), LINE_OF(2), LINE_OF(128), SHARED_BYTES,
                          ARGS(&data, &mended), NULL));
    ASSERT_OK(weir_device_sync(0));
    return test_capture_end();
}

static void assert_clean(weir_module module, const char *name)
{
    const char *report = report_of(module, name, true);

    ASSERT_MSG(*report == '\0', "%s: %s", name, report);
}

static void check_flaws(void)
{
    checker_on();
    weir_module module = module_from_file("tests/suite/host_kernel/flaws.cu", NULL);

    for (size_t i = 0; i < COUNT_OF(benign); i++)
        assert_clean(module, benign[i]);
    for (const struct flaw *flaw = flaws; flaw < flaws + COUNT_OF(flaws); flaw++) {
        assert_clean(module, flaw->kernel);
        size_t before = weir_check_findings();
        const char *report = report_of(module, flaw->kernel, false);

        ASSERT_MSG(weir_check_findings() == before + 1 && strstr(report, flaw->headline) != NULL &&
                       strstr(report, flaw->detail) != NULL,
                   "%s: %s", flaw->kernel, report);
    }
}

/* As many blocks as the device can hold pass values around, with or without the grid's barrier. */
static int passed_around(int syncs)
{
    const char *source =
        "extern \"C\" __global__ void k(int *cells, int syncs) {\n"
        "  int me = blockIdx.x * 4 + threadIdx.x, all = gridDim.x * 4, value = me;\n"
        "  for (int round = 0; round < 3; round++) {\n"
        "    cells[me] = value; if (syncs) __weir_grid_sync();\n"
        "    value = cells[(me + 4) % all]; if (syncs) __weir_grid_sync(); }\n"
        "  cells[me] = value; }";
    weir_kernel kernel = test_kernel(0, source, "k");
    int blocks, first;

    ASSERT_OK(weir_kernel_occupancy(kernel, 4, 0, &blocks));
    blocks *= (int)device_attr(WEIR_DEVICE_COMPUTE_UNITS);
    size_t bytes = (size_t)blocks * 4 * sizeof(int);
    int *cells = test_alloc(0, WEIR_MEMORY_DEVICE, bytes);
    ASSERT_OK(weir_memset(cells, 0, bytes));
    ASSERT_OK(weir_launch_cooperative(kernel, LINE_OF((unsigned)blocks), LINE_OF(4), 0,
                                      ARGS(&cells, &syncs), NULL));
    ASSERT_OK(weir_memcpy(&first, cells, sizeof(first)));
    return first;
}

TEST(host_kernel_check, the_grids_barrier_orders_blocks, NEEDS_HOST | NEEDS_RACES)
{
    checker_on();
    ASSERT_EQ(passed_around(true), 12);
    ASSERT_EQ(weir_check_findings(), 0);
    test_capture_begin();
    (void)passed_around(false);
    ASSERT_CONTAINS(test_capture_end(), RACE);
}

/* Kernels a and b run on two streams with no order. */
static size_t races_between(const char *source, const char *option)
{
    weir_module module = test_module(0, source, WORDS("-DK=__global__ void", option));
    void *data = test_alloc(0, WEIR_MEMORY_DEVICE, DATA_BYTES);
    size_t before = weir_check_findings();

    ASSERT_OK(weir_memset(data, 0, DATA_BYTES));
    run_kernel(kernel_of(module, "first"), 1, 1, ARGS(&data));
    test_capture_begin();
    for (int i = 0; i < 2; i++)
        ASSERT_OK(weir_launch(kernel_of(module, i == 0 ? "a" : "b"), LINE_OF(1), LINE_OF(1), 0,
                              ARGS(&data), test_stream(0, 0)));
    ASSERT_OK(weir_device_sync(0));
    (void)test_capture_end();
    return weir_check_findings() - before;
}

static void check_what_compilers_do(void)
{
    checker_on();
    ASSERT_EQ(races_between("__device__ int *list; K first(int *) { list = new int[9]; }\n"
                            "K a(int *) { list[3] = 1; } K b(int *) { list[3] = 2; }",
                            "-flto"),
              1);
    /* `data` is zeros, so b never reads `rate`. */
    ASSERT_EQ(
        races_between("__device__ int rate, other; K first(int *) {} K a(int *) { rate = 1; }\n"
                      "K b(int *data) { int sum = data[0] ? rate : other, uses = data[1];\n"
                      "  for (int i = 0; i < data[2] + 99; i++) sum += uses ? rate * i : i;\n"
                      "  data[9] = sum; }",
                      NULL),
        0);
}

TEST(host_kernel_check, each_flaw_is_found_and_its_mended_form_is_clean, NEEDS_HOST | NEEDS_RACES)
{
    check_flaws();
}

TEST(host_kernel_check, optimisation_neither_hides_nor_invents_an_access, NEEDS_HOST | NEEDS_RACES)
{
    check_what_compilers_do();
}

TEST(host_kernel_check, clang_gives_the_same, NEEDS_HOST | NEEDS_RACES | NEEDS_HEAVY)
{
    if (test_run_program(WORDS("clang++", "--version")).exit_code != 0)
        test_skip("there is no clang++");
    setenv("WEIR_HOST_CXX", "clang++", 1);
    check_flaws();
    check_what_compilers_do();
}
