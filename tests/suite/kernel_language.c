/* What kernels may do on every backend. The kernels are in tests/kernels. */
#include "kernel_support.h"

#include <float.h>
#include <math.h>

static weir_module language(void)
{
    return module_from_file("tests/kernels/language.cu", NULL);
}

TEST(kernel_language, every_thread_of_a_3d_grid_knows_its_place, NEEDS_KERNELS)
{
    enum { THREADS = 5 * 3 * 2, BLOCKS = 4 * 2 * 3 };
    unsigned places[BLOCKS * THREADS] = {0};
    unsigned *out = on_device(places, sizeof(places));

    ASSERT_OK(weir_launch(kernel_of(language(), "locate"), (weir_dim3){4, 2, 3},
                          (weir_dim3){5, 3, 2}, 0, ARGS(&out), NULL));
    ASSERT_OK(weir_memcpy(places, out, sizeof(places)));
    for (unsigned block = 0; block < BLOCKS; block++)
        for (unsigned t = 0; t < THREADS; t++)
            ASSERT_EQ(places[block * THREADS + t], t % 5 | t / 5 % 3 << 4 | t / 15 << 8 |
                                                       block % 4 << 12 | block / 4 % 2 << 16 |
                                                       block / 8 << 20);
}

TEST(kernel_language, structs_and_scalars_go_by_value_during_the_call, NEEDS_KERNELS | NEEDS_HOLDS)
{
    struct {
        char tag;
        double weight;
        short counts[300];
        int *target;
    } record = {3, 0.5, {[299] = 40}, test_alloc(0, WEIR_MEMORY_DEVICE, sizeof(int))};
    _Alignas(16) float vector[4] = {1.5F, 0, 0, 8};
    double results[4], *out = test_alloc(0, WEIR_MEMORY_DEVICE, sizeof(results));
    char small = 9;
    short middle = -300;
    bool flag = true;
    uint64_t large = UINT64_C(21) << 40;
    void *const args[] = {&small, &record, &middle, vector, &flag, &large, &out};
    weir_kernel kernel = kernel_of(language(), "by_value");
    weir_stream stream = test_stream(0, 0);
    struct test_hold hold;
    int target;

    run_kernel(kernel, 1, 1, args);
    ASSERT_OK(weir_memset(out, 0, sizeof(results)));
    test_hold(&hold, stream);
    ASSERT_OK(weir_launch(kernel, LINE_OF(1), LINE_OF(1), 0, args, stream));
    small = 0;
    record.weight = 0;
    test_release(&hold);

    ASSERT_OK(weir_memcpy(results, out, sizeof(results)));
    ASSERT_OK(weir_memcpy(&target, record.target, sizeof(target)));
    ASSERT(results[0] == -290 && results[1] == 43.5 && results[2] == 9.5 && results[3] == 21);
    ASSERT_EQ(target, 77);
}

static void check_reversal(weir_kernel kernel, unsigned count)
{
    enum { BLOCKS = 3 };
    size_t size = BLOCKS * sizeof(unsigned) * count;
    unsigned *words = test_alloc(0, WEIR_MEMORY_PAGEABLE, size);

    for (unsigned i = 0; i < BLOCKS * count; i++)
        words[i] = i * 7;
    unsigned *data = on_device(words, size);
    ASSERT_OK(weir_launch(kernel, LINE_OF(BLOCKS), LINE_OF(128), count * sizeof(unsigned),
                          ARGS(&data, &count), NULL));
    ASSERT_OK(weir_memcpy(words, data, size));
    for (unsigned block = 0; block < BLOCKS; block++)
        for (unsigned i = 0; i < count; i++)
            ASSERT_EQ(words[block * count + i], (block * count + count - 1 - i) * 7 + block);
    test_free(words);
    test_free(data);
}

TEST(kernel_language, shared_memory_works_up_to_the_devices_limit, NEEDS_KERNELS)
{
    weir_kernel kernel = kernel_of(language(), "reverse");
    int64_t fixed;

    ASSERT_OK(weir_kernel_get_attr(kernel, WEIR_KERNEL_STATIC_SHARED_BYTES, &fixed));
    ASSERT_MSG(fixed >= 256 && fixed < 512, "%d bytes are static", (int)fixed);

    size_t most = (size_t)(device_attr(WEIR_DEVICE_MAX_SHARED_BYTES) - fixed);
    const size_t sizes[] = {4, 4000, 48 * KIB, most, 50 * KIB, most};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        check_reversal(kernel, (unsigned)(sizes[i] / sizeof(unsigned)));

    ASSERT_STATUS(
        weir_launch(kernel, LINE_OF(1), LINE_OF(64), most + 1, ARGS(&kernel, &most), NULL),
        WEIR_ERR_LAUNCH_RESOURCES);
    ASSERT_MESSAGE(test_format("%zu", most + 1));
}

TEST(kernel_language, atomics_lose_no_update, NEEDS_KERNELS)
{
    enum { BLOCKS = 40, THREADS = 100, ALL = BLOCKS * THREADS };
    struct {
        int sum, least, most;
        unsigned bits, swapped, shared_sum;
        unsigned long long wide;
        float single;
        double twice;
    } tally = {0};
    void *all = on_device(&tally, sizeof(tally));

    run_kernel(kernel_of(language(), "tally"), BLOCKS, THREADS, ARGS(&all));
    ASSERT_OK(weir_memcpy(&tally, all, sizeof(tally)));
    ASSERT_EQ(tally.sum, ALL * (ALL - 1) / 2);
    ASSERT_EQ(tally.least, 101 - ALL);
    ASSERT_EQ(tally.most, ALL - 1);
    ASSERT_EQ(tally.bits, 0x7fffffff);
    ASSERT_EQ(tally.swapped, 3 * BLOCKS);
    ASSERT_EQ(tally.shared_sum, 2 * ALL);
    ASSERT_EQ(tally.wide, (uint64_t)ALL << 32);
    ASSERT(tally.single == ALL * 0.5F && tally.twice == ALL * 0.25);
}

TEST(kernel_language, shuffles_and_votes_span_one_warp, NEEDS_KERNELS)
{
    enum { THREADS = 128 };
    struct {
        int broadcast, up, down, flipped, in_eights, unmasked, any, all, odd_votes, alike, in_block;
        double wide;
    } lanes[THREADS];
    void *out = test_alloc(0, WEIR_MEMORY_DEVICE, sizeof(lanes));
    int warp = (int)device_attr(WEIR_DEVICE_WARP_SIZE);

    run_kernel(kernel_of(language(), "warp"), 1, THREADS, ARGS(&out));
    ASSERT_OK(weir_memcpy(lanes, out, sizeof(lanes)));
    for (int me = 0; me < THREADS; me++) {
        int lane = me % warp;

        ASSERT_EQ(lanes[me].broadcast, me - lane + 3);
        ASSERT_EQ(lanes[me].up, lane >= 2 ? me - 2 : me);
        ASSERT_EQ(lanes[me].down, lane + 2 < warp ? me + 2 : me);
        ASSERT_EQ(lanes[me].flipped, me ^ 5);
        ASSERT_EQ(lanes[me].in_eights, me / 8 * 8 + 1);
        ASSERT_EQ(lanes[me].unmasked, lane + 1 < warp ? me + 1 : me);
        ASSERT_EQ(lanes[me].any, me < warp);
        ASSERT_EQ(lanes[me].all, me >= warp);
        ASSERT_EQ(lanes[me].odd_votes, warp / 2);
        ASSERT_EQ(lanes[me].alike, 4);
        ASSERT_EQ(lanes[me].in_block, 10);
        ASSERT(lanes[me].wide == (me ^ 1) + 0.5);
    }
}

static int use_globals(weir_module module)
{
    int result, *out = test_alloc(0, WEIR_MEMORY_DEVICE, sizeof(result));

    run_kernel(kernel_of(module, "use_globals"), 1, 1, ARGS(&out));
    ASSERT_OK(weir_memcpy(&result, out, sizeof(result)));
    return result;
}

TEST(kernel_language, each_module_has_its_own_globals, NEEDS_KERNELS)
{
    weir_module first = language(), second = language();
    const int new_table[4] = {100, 0, 0, 200};
    void *counter, *table, *again;
    size_t size;
    int value;

    ASSERT_OK(weir_module_global(first, "counter", &counter, &size));
    ASSERT_EQ(size, sizeof(int));
    ASSERT_OK(weir_module_global(first, "table", &table, &size));
    ASSERT_EQ(size, sizeof(new_table));
    ASSERT_OK(weir_module_global(first, "table", &again, NULL));
    ASSERT(again == table);

    ASSERT_EQ(use_globals(first), 10 + 1000);
    ASSERT_OK(weir_memcpy(table, new_table, sizeof(new_table)));
    ASSERT_EQ(use_globals(first), 310 + 1001);
    ASSERT_OK(weir_memcpy(&value, counter, sizeof(value)));
    ASSERT_EQ(value, 310);
    ASSERT_EQ(use_globals(second), 10 + 1000);

    ASSERT_STATUS(weir_memcpy(counter, new_table, 5), WEIR_ERR_OUT_OF_BOUNDS);
    ASSERT_STATUS(weir_free(counter), WEIR_ERR_INVALID_VALUE);
}

TEST(kernel_language, macros_declare_kernels_that_use_templates, NEEDS_KERNELS)
{
    int whole[] = {2, -3};
    double real[] = {0.5, 4};
    void *ints = on_device(whole, sizeof(whole)), *doubles = on_device(real, sizeof(real));
    weir_module module = language();

    run_kernel(kernel_of(module, "cube_int"), 1, 2, ARGS(&ints));
    run_kernel(kernel_of(module, "cube_double"), 1, 2, ARGS(&doubles));
    ASSERT_OK(weir_memcpy(whole, ints, sizeof(whole)));
    ASSERT_OK(weir_memcpy(real, doubles, sizeof(real)));
    ASSERT(whole[0] == 8 && whole[1] == -27 && real[0] == 0.125 && real[1] == 64);
}

TEST(kernel_language, the_standard_headers_agree_with_the_hosts, NEEDS_KERNELS)
{
    const double constants[] = {FLT_EPSILON, FLT_MIN, FLT_MAX, DBL_EPSILON, DBL_MIN,  DBL_MAX,
                                M_PI,        M_E,     M_SQRT2, M_LN2,       INFINITY, HUGE_VAL};
    const double maths[] = {2, 8, 4, 1, 0.5, 17, 9, 11, 1, 3 + 29 + 3, 1, 10};
    weir_module module = module_from_file("tests/kernels/headers.cu", NULL);
    double got[COUNT_OF(constants)], *out = test_alloc(0, WEIR_MEMORY_DEVICE, sizeof(got));
    double four = 4;
    int letter;

    run_kernel(kernel_of(module, "constants"), 1, 1, ARGS(&out));
    ASSERT_OK(weir_memcpy(got, out, sizeof(got)));
    for (size_t i = 0; i < COUNT_OF(constants); i++)
        ASSERT_MSG(got[i] == constants[i], "constant %zu is %a, not %a", i, got[i], constants[i]);

    run_kernel(kernel_of(module, "maths"), 1, 1, ARGS(&out, &four));
    ASSERT_OK(weir_memcpy(got, out, sizeof(maths)));
    for (size_t i = 0; i < COUNT_OF(maths); i++)
        ASSERT_MSG(fabs(got[i] - maths[i]) < 1e-6, "result %zu is %g, not %g", i, got[i], maths[i]);

    int sixteen = 16;
    run_kernel(kernel_of(module, "habits"), 1, 1, ARGS(&out, &sixteen));
    ASSERT_OK(weir_memcpy(got, out, 4 * sizeof(got[0])));
    ASSERT(fabs(got[0] - 30) < 1e-6 && fabs(got[1] - 28) < 1e-6);
    ASSERT(got[2] == (float)M_PI && got[3] == -INFINITY);

    run_kernel(kernel_of(module, "which_backend"), 1, 1, ARGS(&out));
    ASSERT_OK(weir_memcpy(&letter, out, sizeof(letter)));
    ASSERT_EQ(letter, test_can(NEEDS_CUDA) ? 'c' : test_can(NEEDS_HIP) ? 'i' : 'o');
}
