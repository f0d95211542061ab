/* R10: what a vendor gives to a copy engine does not queue behind another stream's kernel. */
#include "kernel_support.h"

#include "tests/support/vendor.h"

enum { ROWS = 4096, PITCH = 1024, ITEMS = 8 };

/* Its blocks stay until the host says so, or some seconds have passed. */
static const char source[] = "struct signals { int started, released, gave_up; };\n"
                             "extern \"C\" __global__ void occupy(volatile signals *host) {\n"
                             "  const long long start = clock64();\n"
                             "  if (threadIdx.x == 0) {\n"
                             "    host->started = 1;\n"
                             "    while (!host->released && !host->gave_up)\n"
                             "      if (clock64() - start > 5000000000LL)\n"
                             "        host->gave_up = 1;\n"
                             "  }\n"
                             "  __syncthreads();\n"
                             "}\n";

struct signals {
    int started, released, gave_up;
};

struct copies {
    weir_stream stream;
    char *device, *pinned, *pageable;
};

static void copy_and_wait(const struct copies *sides, int kind)
{
    weir_copy items[ITEMS];

    for (size_t i = 0; i < ITEMS; i++)
        items[i] = (weir_copy){sides->pinned + i * 64 * KIB, sides->device + i * 256 * KIB, KIB};
    if (kind == 0)
        ASSERT_OK(
            weir_memcpy2d_async(sides->pinned, 8, sides->device, PITCH, 8, ROWS, sides->stream));
    else if (kind == 1)
        ASSERT_OK(
            weir_memcpy2d_async(sides->device, PITCH, sides->pinned, 8, 8, ROWS, sides->stream));
    else if (kind == 2)
        ASSERT_OK(
            weir_memcpy2d_async(sides->pageable, 8, sides->device, PITCH, 8, ROWS, sides->stream));
    else if (kind == 3)
        ASSERT_OK(weir_memcpy_async(sides->pinned, sides->pinned + MIB, MIB, sides->stream));
    else if (kind == 4)
        ASSERT_OK(weir_memcpy_batch_async(items, ITEMS, sides->stream));
    else
        ASSERT_OK(weir_memcpy_async(sides->device, sides->pageable, 64, sides->stream));
    ASSERT_OK(weir_stream_sync(sides->stream));
}

TEST(copy_busy, copies_over_the_link_pass_a_kernel_that_fills_the_device,
     NEEDS_GPU | NEEDS_KERNELS | NEEDS_HOLDS | NEEDS_UNCHECKED | NEEDS_NO_INJECTION)
{
    enum { THREADS = 256 };
    /* The last two are small, and ROCm gives those to kernels of its own. */
    const int kinds = strncmp(device_arch(), "gfx", 3) == 0 ? 4 : 6;
    weir_kernel occupy = test_kernel(0, source, "occupy");
    weir_stream busy = test_stream(0, WEIR_STREAM_NONBLOCKING);
    volatile struct signals *host = test_alloc(0, WEIR_MEMORY_PINNED, sizeof(*host));
    const struct copies sides = {test_stream(0, WEIR_STREAM_NONBLOCKING),
                                 test_alloc(0, WEIR_MEMORY_DEVICE, (size_t)ROWS * PITCH),
                                 test_alloc(0, WEIR_MEMORY_PINNED, 2 * MIB),
                                 test_alloc(0, WEIR_MEMORY_PAGEABLE, MIB)};
    const int64_t resident = device_attr(WEIR_DEVICE_COMPUTE_UNITS) *
                             device_attr(WEIR_DEVICE_MAX_UNIT_THREADS) / THREADS;

    /* The first round only warms up. */
    for (int round = 0; round < 2 * kinds; round++) {
        *host = (struct signals){.released = round < kinds};
        ASSERT_OK(weir_launch(occupy, LINE_OF(2 * (unsigned)resident), LINE_OF(THREADS), 0,
                              ARGS(&host), busy));
        while (!host->started && !test_stream_done(busy))
            test_sleep_ms(1);
        copy_and_wait(&sides, round % kinds);
        host->released = 1;
        ASSERT_OK(weir_stream_sync(busy));
        ASSERT_MSG(!host->gave_up, "copy %d waited for the kernel", round % kinds);
    }
    test_free(sides.pageable);
}

TEST(copy_busy, a_copy_works_beside_a_capture_that_weir_cannot_see, NEEDS_GPU | NEEDS_VENDOR)
{
    const struct vendor *vendor = test_vendor();
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    char *device = test_alloc(0, WEIR_MEMORY_DEVICE, (size_t)ROWS * PITCH);
    char *pinned = test_alloc(0, WEIR_MEMORY_PINNED, (size_t)ROWS * 8);
    void *foreign, *graph = NULL;
    int ended = 0;

    ASSERT_OK(weir_device_set(0));
    ASSERT_VENDOR_OK(vendor->stream_create(true, &foreign));
    for (int round = 1; round <= 2; round++) {
        ASSERT_OK(weir_memset(device, round, (size_t)ROWS * PITCH));
        ASSERT_VENDOR_OK(vendor->capture_begin(foreign));
        ASSERT_OK(weir_memcpy2d_async(pinned, 8, device, PITCH, 8, ROWS, stream));
        ASSERT_OK(weir_stream_sync(stream));
        ended = vendor->capture_end(foreign, &graph);
        ASSERT_BYTES(pinned, round, (size_t)ROWS * 8);
    }
    /* The first may have been lost to the question that showed it. */
    ASSERT_VENDOR_OK(ended);
}
