/* Launch shapes, attributes and occupancy. */
#include "kernel_support.h"

#include <limits.h>

static weir_kernel language_kernel(const char *name)
{
    return kernel_of(module_from_file("tests/kernels/language.cu", NULL), name);
}

static int read_int(const int *device)
{
    int value;

    ASSERT_OK(weir_memcpy(&value, device, sizeof(value)));
    return value;
}

TEST(kernel_launch, a_bad_shape_is_named_and_runs_nothing, NEEDS_KERNELS)
{
    const unsigned past_y = (unsigned)device_attr(WEIR_DEVICE_MAX_GRID_Y) + 1;
    const struct {
        weir_dim3 grid, block;
        weir_status status;
        const char *message;
    } shapes[] = {
        {{4, 0, 0}, {1, 1, 1}, WEIR_ERR_INVALID_VALUE, "grid.y is 0"},
        {{4, 1, 0}, {1, 1, 1}, WEIR_ERR_INVALID_VALUE, "grid.z is 0"},
        {{1, 1, 1}, {0, 1, 1}, WEIR_ERR_INVALID_VALUE, "block.x is 0"},
        {{1, 1, 1}, {32, 0, 0}, WEIR_ERR_INVALID_VALUE, "block.y is 0"},
        {{UINT_MAX, 1, 1}, {1, 1, 1}, WEIR_ERR_INVALID_VALUE, "4294967295"},
        {{1, past_y, 1}, {1, 1, 1}, WEIR_ERR_INVALID_VALUE, "grid.y"},
        {{1, 1, 1}, {2048, 1, 1}, WEIR_ERR_LAUNCH_RESOURCES, "2048"},
        {{1, 1, 1}, {65536, 65536, 1}, WEIR_ERR_LAUNCH_RESOURCES, "65536"},
        {{1, 1, 1}, {16, 16, 16}, WEIR_ERR_LAUNCH_RESOURCES, "4096 threads"},
    };
    weir_kernel kernel = language_kernel("bounded");
    int *count = on_device(&(int){0}, sizeof(int));

    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        ASSERT_STATUS(weir_launch(kernel, shapes[i].grid, shapes[i].block, 0, ARGS(&count), NULL),
                      shapes[i].status);
        ASSERT_MESSAGE(shapes[i].message);
        ASSERT_MESSAGE("bounded");
    }
    ASSERT_STATUS(weir_launch(kernel, LINE_OF(1), LINE_OF(1), SIZE_MAX, ARGS(&count), NULL),
                  WEIR_ERR_LAUNCH_RESOURCES);
    ASSERT_STATUS(weir_launch(kernel, LINE_OF(1), LINE_OF(1), 0, NULL, NULL),
                  WEIR_ERR_INVALID_VALUE);
    ASSERT_OK(weir_launch(kernel, LINE_OF(0), LINE_OF(32), 0, ARGS(&count), NULL));
    ASSERT_OK(weir_launch(kernel, (weir_dim3){0, 0, 0}, LINE_OF(32), 0, ARGS(&count), NULL));
    ASSERT_EQ(read_int(count), 0);

    run_kernel(kernel, 3, 128, ARGS(&count));
    ASSERT_EQ(read_int(count), 3 * 128);
}

TEST(kernel_launch, checked_arguments_must_fit_the_parameters, NEEDS_KERNELS)
{
    weir_kernel kernel =
        test_kernel(0, "__global__ void k(char tag, double x, int *out) { *out = tag * x; }", "k");
    const size_t expected[] = {1, 8, 8};
    int *out = on_device(&(int){0}, sizeof(int));
    const char tag = 6;
    double wide[] = {7, 100}, *next = wide;
    float narrow = 7;
    size_t number = 0;

    ASSERT_OK(weir_kernel_param_count(kernel, &number));
    ASSERT_EQ(number, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        ASSERT_OK(weir_kernel_param_size(kernel, i, &number));
        ASSERT_EQ(number, expected[i]);
    }
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_kernel_param_size, kernel, 3, &number);

    ASSERT_STATUS(WEIR_LAUNCH(kernel, LINE_OF(1), LINE_OF(1), 0, NULL, tag, narrow, out),
                  WEIR_ERR_INVALID_VALUE);
    ASSERT_MESSAGE("k: parameter 1 (from 0) has 8 bytes, but its argument has 4");
    ASSERT_STATUS(WEIR_LAUNCH(kernel, LINE_OF(0), LINE_OF(1), 0, NULL, tag),
                  WEIR_ERR_INVALID_VALUE);
    ASSERT_MESSAGE("3 parameters, but is given 1");
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_launch_checked, kernel, LINE_OF(1), LINE_OF(1), 0,
                   ARGS(wide, wide, NULL), expected, 3, NULL);
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_launch_checked, kernel, LINE_OF(1), LINE_OF(1), 0,
                   ARGS(wide, wide, &out), NULL, 3, NULL);
    ASSERT_EQ(read_int(out), 0);

    ASSERT_OK(WEIR_LAUNCH(kernel, LINE_OF(1), LINE_OF(1), 0, NULL, tag, *next++, out));
    ASSERT(read_int(out) == 42 && next == wide + 1);
}

TEST(kernel_launch, launch_bounds_limit_the_block, NEEDS_KERNELS)
{
    weir_kernel kernel = language_kernel("bounded");
    int *count = on_device(&(int){0}, sizeof(int));
    int64_t most;

    ASSERT_OK(weir_kernel_get_attr(kernel, WEIR_KERNEL_MAX_BLOCK_THREADS, &most));
    ASSERT_EQ(most, 128);
    ASSERT_STATUS(weir_launch(kernel, LINE_OF(1), LINE_OF(129), 0, ARGS(&count), NULL),
                  WEIR_ERR_LAUNCH_RESOURCES);
}

TEST(kernel_launch, a_kernel_without_parameters_needs_no_args, NEEDS_KERNELS)
{
    run_kernel(language_kernel("nothing"), 2, 1024, NULL);
    ASSERT_OK(weir_device_sync(0));
}

TEST(kernel_launch, the_stream_must_be_on_the_modules_device, NEEDS_KERNELS | NEEDS_TWO_DEVICES)
{
    weir_kernel kernel = language_kernel("nothing");

    ASSERT_STATUS(weir_launch(kernel, LINE_OF(1), LINE_OF(1), 0, NULL, test_stream(1, 0)),
                  WEIR_ERR_INVALID_DEVICE);
    ASSERT_OK(weir_device_set(1));
    ASSERT_STATUS(weir_launch(kernel, LINE_OF(1), LINE_OF(1), 0, NULL, NULL),
                  WEIR_ERR_INVALID_DEVICE);
    ASSERT_OK(weir_launch(kernel, LINE_OF(1), LINE_OF(1), 0, NULL, test_stream(0, 0)));
    ASSERT_OK(weir_device_sync(0));
}

static void launch_with_much_shared(int index, void *module)
{
    weir_kernel kernel = kernel_of(module, "nothing");
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    size_t most = (size_t)device_attr(WEIR_DEVICE_MAX_SHARED_BYTES);

    for (int i = 0; i < 20; i++)
        ASSERT_OK(
            weir_launch(kernel, LINE_OF(1), LINE_OF(1), most - (size_t)index * KIB, NULL, stream));
    ASSERT_OK(weir_stream_destroy(stream));
}

TEST(kernel_launch, threads_do_not_lower_each_others_shared_memory, NEEDS_KERNELS)
{
    test_on_threads(8, launch_with_much_shared,
                    module_from_file("tests/kernels/language.cu", NULL));
}

static int resident_blocks(weir_kernel kernel, unsigned threads, size_t shared_bytes)
{
    int blocks;

    ASSERT_OK(weir_kernel_occupancy(kernel, threads, shared_bytes, &blocks));
    return blocks;
}

TEST(kernel_launch, occupancy_falls_as_blocks_grow, NEEDS_KERNELS)
{
    weir_kernel kernel = language_kernel("nothing");
    size_t most = (size_t)device_attr(WEIR_DEVICE_MAX_SHARED_BYTES);
    int blocks = -1;

    ASSERT(resident_blocks(kernel, 256, 0) > resident_blocks(kernel, 1024, 0));
    ASSERT(resident_blocks(kernel, 256, 0) * 256 <= device_attr(WEIR_DEVICE_MAX_UNIT_THREADS));
    ASSERT(resident_blocks(kernel, 256, 0) > resident_blocks(kernel, 256, most));
    ASSERT(resident_blocks(kernel, 256, most) >= 1);
    ASSERT_EQ(resident_blocks(kernel, 256, most + 1), 0);
    ASSERT_EQ(resident_blocks(kernel, 2048, 0), 0);
    ASSERT_STATUS(weir_kernel_occupancy(kernel, 0, 0, &blocks), WEIR_ERR_INVALID_VALUE);
    ASSERT_EQ(blocks, -1);
}

TEST(kernel_launch, no_block_size_beats_the_suggested_one, NEEDS_KERNELS)
{
    weir_kernel kernel = language_kernel("nothing");
    size_t most = (size_t)device_attr(WEIR_DEVICE_MAX_SHARED_BYTES);
    const size_t per_thread[] = {0, 8, 200, most / 3};
    unsigned warp = (unsigned)device_attr(WEIR_DEVICE_WARP_SIZE), threads, blocks;

    for (size_t i = 0; i < COUNT_OF(per_thread); i++) {
        ASSERT_OK(weir_kernel_suggest_block(kernel, per_thread[i], &threads, &blocks));
        unsigned resident = (unsigned)resident_blocks(kernel, threads, threads * per_thread[i]);

        ASSERT(resident > 0);
        ASSERT_EQ(blocks, resident * device_attr(WEIR_DEVICE_COMPUTE_UNITS));
        for (unsigned other = warp; other <= 1024; other += warp)
            ASSERT(other * resident_blocks(kernel, other, other * per_thread[i]) <=
                   threads * resident);
        ASSERT_OK(weir_launch(kernel, LINE_OF(blocks), LINE_OF(threads), threads * per_thread[i],
                              NULL, NULL));
    }
    ASSERT_OK(weir_device_sync(0));
    ASSERT_STATUS(weir_kernel_suggest_block(kernel, SIZE_MAX, &threads, &blocks),
                  WEIR_ERR_LAUNCH_RESOURCES);
}
