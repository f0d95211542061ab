/* The kernels of examples/kernels, each against a plain loop. The values are small whole numbers,
 * so every order of summing gives exactly the same result. */
#include "kernel_support.h"

static unsigned blocks_for(size_t count, unsigned threads)
{
    return (unsigned)((count + threads - 1) / threads);
}

static void *host_array(size_t count, size_t size)
{
    return memset(test_alloc(0, WEIR_MEMORY_PAGEABLE, count * size), 0, count * size);
}

static void check_matmul(weir_kernel kernel, unsigned tile, int rows, int inner, int columns)
{
    struct test_random random = test_random_seed((uint64_t)rows);
    float *a = host_array((size_t)rows * inner, sizeof(*a));
    float *b = host_array((size_t)inner * columns, sizeof(*b));
    float *c = host_array((size_t)rows * columns, sizeof(*c));

    for (int i = 0; i < rows * inner; i++)
        a[i] = (float)test_random_below(&random, 19) - 9;
    for (int i = 0; i < inner * columns; i++)
        b[i] = (float)test_random_below(&random, 19) - 9;
    void *device_a = on_device(a, sizeof(*a) * rows * inner);
    void *device_b = on_device(b, sizeof(*b) * inner * columns);
    void *device_c = on_device(c, sizeof(*c) * rows * columns);

    weir_dim3 grid = {blocks_for((size_t)columns, tile), blocks_for((size_t)rows, tile), 1};
    ASSERT_OK(weir_launch(kernel, grid, (weir_dim3){tile, tile, 1}, 0,
                          ARGS(&device_a, &device_b, &device_c, &rows, &inner, &columns), NULL));
    ASSERT_OK(weir_memcpy(c, device_c, sizeof(*c) * rows * columns));
    for (int i = 0; i < rows * columns; i++) {
        float sum = 0;

        for (int k = 0; k < inner; k++)
            sum += a[i / columns * inner + k] * b[k * columns + i % columns];
        ASSERT_MSG(c[i] == sum, "c[%d] is %g, not %g", i, c[i], sum);
    }
    test_free(a);
    test_free(b);
    test_free(c);
}

TEST(kernel_examples, tiled_matrix_product, NEEDS_KERNELS)
{
    const char *path = "examples/kernels/matmul.cu";
    weir_kernel kernel = kernel_of(module_from_file(path, NULL), "matmul");

    check_matmul(kernel, 16, 1, 1, 1);
    check_matmul(kernel, 16, 32, 64, 16);
    check_matmul(kernel, 16, 67, 45, 83);
    check_matmul(kernel_of(module_from_file(path, WORDS("-DTILE=32")), "matmul"), 32, 50, 70, 33);
}

TEST(kernel_examples, warp_reduction, NEEDS_KERNELS)
{
    enum { MOST = 100003 };
    const struct {
        size_t count;
        unsigned blocks, threads;
    } runs[] = {{0, 1, 64}, {1, 3, 64}, {1000, 2, 192}, {MOST, 7, 256}, {MOST, 2, 1024}};
    weir_kernel kernel = kernel_of(module_from_file("examples/kernels/reduce.cu", NULL), "reduce");
    struct test_random random = test_random_seed(1);
    double *values = host_array(MOST, sizeof(*values));

    for (size_t i = 0; i < MOST; i++)
        values[i] = (double)test_random_below(&random, 2000) - 700;
    void *device_values = on_device(values, MOST * sizeof(*values));

    for (size_t run = 0; run < COUNT_OF(runs); run++) {
        size_t count = runs[run].count;
        double want = 0, got = 0, *total = on_device(&got, sizeof(got));

        for (size_t i = 0; i < count; i++)
            want += values[i];
        run_kernel(kernel, runs[run].blocks, runs[run].threads,
                   ARGS(&device_values, &count, &total));
        ASSERT_OK(weir_memcpy(&got, total, sizeof(got)));
        ASSERT_MSG(got == want, "%zu values add up to %g, not %g", count, got, want);
    }
    test_free(values);
}

static void scan(weir_module module, uint32_t *values, size_t count, unsigned threads)
{
    unsigned blocks = blocks_for(count, threads);
    uint32_t *totals = test_alloc(0, WEIR_MEMORY_DEVICE, blocks * sizeof(*totals));

    run_kernel(kernel_of(module, "scan_blocks"), blocks, threads, ARGS(&values, &count, &totals));
    if (blocks > 1) {
        scan(module, totals, blocks, threads);
        run_kernel(kernel_of(module, "add_offsets"), blocks, threads,
                   ARGS(&values, &count, &totals));
    }
    test_free(totals);
}

TEST(kernel_examples, prefix_sum, NEEDS_KERNELS)
{
    const struct {
        size_t count;
        unsigned threads;
    } runs[] = {{1, 64}, {256, 256}, {257, 256}, {5000, 1024}, {20011, 64}};
    weir_module module = module_from_file("examples/kernels/scan.cu", NULL);
    struct test_random random = test_random_seed(2);

    for (size_t run = 0; run < COUNT_OF(runs); run++) {
        size_t count = runs[run].count, size = count * sizeof(uint32_t);
        uint32_t *values = host_array(1, size), *sums = host_array(1, size), sum = 0;

        test_random_fill(&random, values, size);
        uint32_t *data = on_device(values, size);
        scan(module, data, count, runs[run].threads);
        ASSERT_OK(weir_memcpy(sums, data, size));
        for (size_t i = 0; i < count; i++) {
            sum += values[i];
            ASSERT_EQ(sums[i], sum);
        }
        test_free(values);
        test_free(sums);
    }
}

TEST(kernel_examples, seven_point_stencil, NEEDS_KERNELS)
{
    enum { NX = 37, NY = 21, NZ = 9, PLANE = NX * NY, POINTS = PLANE * NZ };
    const weir_dim3 blocks[] = {{16, 4, 1}, {5, 7, 1}};
    const double weights[2] = {-6, 0.5};
    static double in[POINTS], out[POINTS];
    weir_module module = module_from_file("examples/kernels/stencil.cu", NULL);
    struct test_random random = test_random_seed(3);
    int extent[3] = {NX, NY, NZ};
    void *device_weights;

    for (int i = 0; i < POINTS; i++)
        in[i] = (double)test_random_below(&random, 1000);
    ASSERT_OK(weir_module_global(module, "weights", &device_weights, NULL));
    ASSERT_OK(weir_memcpy(device_weights, weights, sizeof(weights)));

    for (size_t run = 0; run < COUNT_OF(blocks); run++) {
        weir_dim3 block = blocks[run];
        weir_dim3 grid = {blocks_for(NX - 2, block.x), blocks_for(NY - 2, block.y), 1};
        void *device_in = on_device(in, sizeof(in)), *device_out = on_device(in, sizeof(in));

        ASSERT_OK(weir_launch(kernel_of(module, "stencil"), grid, block,
                              sizeof(double) * (block.x + 2) * (block.y + 2),
                              ARGS(&device_in, &device_out, extent), NULL));
        ASSERT_OK(weir_memcpy(out, device_out, sizeof(out)));
        for (int i = 0; i < POINTS; i++) {
            int x = i % NX, y = i / NX % NY, z = i / PLANE;
            double want = in[i];

            if (x > 0 && x < NX - 1 && y > 0 && y < NY - 1 && z > 0 && z < NZ - 1)
                want =
                    weights[0] * in[i] + weights[1] * (in[i - 1] + in[i + 1] + in[i - NX] +
                                                       in[i + NX] + in[i - PLANE] + in[i + PLANE]);
            ASSERT_MSG(out[i] == want, "(%d, %d, %d) is %g, not %g", x, y, z, out[i], want);
        }
    }
}
