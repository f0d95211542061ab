/* What copies and fills accept and refuse (R6), and their extremes of size. */
#include "copy_model.h"

#include <sys/mman.h>

enum { SIZE = 4096, FIRST = 0x11, SECOND = 0x22 };

static char *filled(weir_memory kind, int value, size_t size)
{
    char *ptr = test_alloc(0, kind, size);

    ASSERT_OK(weir_memset(ptr, value, size));
    return ptr;
}

TEST(copy_rules, empty_work_succeeds_whatever_the_pointers, NEEDS_NOTHING)
{
    weir_copy3d boxes[] = {{.height = 2, .depth = 2},
                           {.width = 2, .depth = SIZE_MAX},
                           {.width = SIZE_MAX, .height = 2}};

    ASSERT_OK(weir_memcpy(NULL, NULL, 0));
    ASSERT_OK(weir_memcpy2d(NULL, 0, NULL, 0, 8, 0));
    for (size_t i = 0; i < COUNT_OF(boxes); i++)
        ASSERT_OK(weir_memcpy3d(&boxes[i]));
    ASSERT_OK(weir_memcpy3d_batch_async(boxes, COUNT_OF(boxes), NULL));
    ASSERT_OK(weir_memcpy_batch_async(&(weir_copy){0}, 1, NULL));
    ASSERT_OK(weir_memcpy_batch_async(NULL, 0, NULL));
    ASSERT_OK(weir_memset(NULL, 1, 0));
    ASSERT_OK(weir_memset2d_async(NULL, 0, 1, 8, 0, NULL));
    ASSERT_OK(weir_fill_async(NULL, NULL, 4, 0, NULL));
    ASSERT_OK(weir_fill3d_async(NULL, 0, 0, NULL, 4, SIZE_MAX, 2, 0, NULL));
}

TEST(copy_rules, bounds_count_pitches_but_not_the_last_gap, NEEDS_NOTHING)
{
    for (weir_memory kind = WEIR_MEMORY_PINNED; kind <= WEIR_MEMORY_DEVICE; kind++) {
        char *small = filled(kind, FIRST, 1008);
        char *large = filled(WEIR_MEMORY_DEVICE, SECOND, SIZE);
        weir_copy3d box = {small, 100, 451, large, 8, 16, 8, 2, 3};

        ASSERT_STATUS(weir_memcpy(small + 1, large, 1008), WEIR_ERR_OUT_OF_BOUNDS);
        ASSERT_MESSAGE("dst");
        ASSERT_STATUS(weir_memcpy(large, small, 1009), WEIR_ERR_OUT_OF_BOUNDS);
        ASSERT_MESSAGE("src");
        ASSERT_STATUS(weir_memcpy2d(small, 100, large, 9, 9, 11), WEIR_ERR_OUT_OF_BOUNDS);
        ASSERT_STATUS(weir_memcpy3d(&box), WEIR_ERR_OUT_OF_BOUNDS);
        ASSERT_STATUS(weir_memset(small, 0, 1009), WEIR_ERR_OUT_OF_BOUNDS);
        ASSERT_STATUS(weir_memset2d_async(small, 100, 0, 9, 11, NULL), WEIR_ERR_OUT_OF_BOUNDS);
        ASSERT_STATUS(weir_fill_async(small, "abcde", 5, 202, NULL), WEIR_ERR_OUT_OF_BOUNDS);
        ASSERT_OK(weir_device_sync(0));
        ASSERT_BYTES(small, FIRST, 1008);

        box.dst_slice = 450;
        ASSERT_OK(weir_memcpy3d(&box));
        ASSERT_OK(weir_memcpy2d(small, 100, large, 8, 8, 11));
        ASSERT_BYTES(small + 1000, SECOND, 8);
    }
}

TEST(copy_rules, a_stride_matters_only_with_a_second_row_or_plane, NEEDS_NOTHING)
{
    char *dst = filled(WEIR_MEMORY_DEVICE, FIRST, SIZE);
    char *src = filled(WEIR_MEMORY_DEVICE, SECOND, SIZE);

    ASSERT_STATUS(weir_memcpy2d(dst, 7, src, 8, 8, 2), WEIR_ERR_INVALID_VALUE);
    ASSERT_MESSAGE("dst_pitch 7");
    ASSERT_STATUS(weir_memcpy2d(dst, 8, src, 0, 8, 2), WEIR_ERR_INVALID_VALUE);
    ASSERT_MESSAGE("src_pitch 0");
    ASSERT_STATUS(weir_memcpy3d(&(weir_copy3d){dst, 10, 18, src, 10, 17, 8, 2, 2}),
                  WEIR_ERR_INVALID_VALUE);
    ASSERT_MESSAGE("src_slice 17");
    ASSERT_STATUS(weir_fill3d_async(dst, 10, 17, "ab", 2, 4, 2, 2, NULL), WEIR_ERR_INVALID_VALUE);
    ASSERT_STATUS(weir_memcpy2d(dst, SIZE_MAX / 2, src, 8, 8, 4), WEIR_ERR_INVALID_VALUE);
    ASSERT_MESSAGE("overflows");
    ASSERT_BYTES(dst, FIRST, SIZE);

    ASSERT_OK(weir_memcpy2d(dst, 0, src, SIZE_MAX, 8, 1));
    ASSERT_OK(weir_memcpy3d(&(weir_copy3d){dst + 8, 0, 8, src, 3, 9, 8, 1, 2}));
    ASSERT_BYTES(dst, SECOND, 24);
    ASSERT_BYTES(dst + 24, FIRST, SIZE - 24);
}

TEST(copy_rules, patterns_are_1_to_128_bytes_of_host_memory, NEEDS_NOTHING)
{
    char *dst = filled(WEIR_MEMORY_DEVICE, FIRST, SIZE);
    char pattern[129] = {1};

    ASSERT_STATUS(weir_fill_async(dst, pattern, 0, 1, NULL), WEIR_ERR_INVALID_VALUE);
    ASSERT_STATUS(weir_fill_async(dst, pattern, 129, 1, NULL), WEIR_ERR_INVALID_VALUE);
    ASSERT_MESSAGE("129");
    ASSERT_STATUS(weir_fill_async(dst, pattern, 4, SIZE_MAX / 4 + 2, NULL), WEIR_ERR_INVALID_VALUE);
    ASSERT_STATUS(weir_fill_async(dst, dst + 8, 4, 1, NULL), WEIR_ERR_INVALID_VALUE);
    ASSERT_MESSAGE("device memory");
    ASSERT_BYTES(dst, FIRST, SIZE);
}

TEST(copy_rules, sides_may_interleave_or_coincide_but_not_overlap, NEEDS_NOTHING)
{
    struct test_random random = test_random_seed(1);
    struct buffers all = model_buffers(SIZE, &random);

    for (const struct buffer *buffer = all.of; buffer < all.of + all.count; buffer++) {
        char *at = buffer->real;
        weir_copy3d columns = {at + 8, 16, 200, at, 16, 200, 8, 10, 10};
        weir_copy3d planes = {at + 100, 10, 200, at, 10, 200, 9, 10, 10};

        ASSERT_OK(weir_memcpy(at, at, SIZE));
        ASSERT_OK(weir_memcpy2d(at, 16, at, 16, 8, 10));
        ASSERT_OK(weir_memcpy_batch_async(&(weir_copy){at, at, 8}, 1, NULL));
        ASSERT_STATUS(weir_memcpy(at + 99, at, 100), WEIR_ERR_OVERLAP);
        ASSERT_STATUS(weir_memcpy(at, at + 99, 100), WEIR_ERR_OVERLAP);
        ASSERT_STATUS(weir_memcpy2d(at + 9, 16, at, 16, 8, 10), WEIR_ERR_OVERLAP);
        ASSERT_STATUS(weir_memcpy2d(at, 16, at + 9 * 16 + 7, 16, 8, 10), WEIR_ERR_OVERLAP);
        ASSERT_STATUS(weir_memcpy3d(&(weir_copy3d){at + 102, 10, 200, at, 10, 200, 9, 10, 10}),
                      WEIR_ERR_OVERLAP);
        ASSERT_OK(weir_memcpy3d(&columns));
        model_copy(buffer, buffer, &columns);
        ASSERT_OK(weir_memcpy3d(&planes));
        model_copy(buffer, buffer, &planes);
        model_compare(buffer, "interleaved copies");
    }
    model_free(&all);
}

TEST(copy_rules, one_bad_item_refuses_the_batch, NEEDS_NOTHING)
{
    enum { ITEMS = 64, BAD = 57 };
    static const weir_status errors[] = {WEIR_ERR_INVALID_VALUE, WEIR_ERR_OUT_OF_BOUNDS,
                                         WEIR_ERR_OVERLAP};
    char *dst = filled(WEIR_MEMORY_DEVICE, FIRST, SIZE);
    char *src = filled(WEIR_MEMORY_DEVICE, SECOND, SIZE);
    const char *bad_sources[] = {NULL, src + SIZE - 7, dst + BAD * 8 + 1};
    weir_copy flat[ITEMS];
    weir_copy3d boxes[ITEMS];

    for (size_t which = 0; which < COUNT_OF(errors); which++) {
        for (size_t i = 0; i < ITEMS; i++) {
            flat[i] = (weir_copy){dst + i * 8, i == BAD ? bad_sources[which] : src, 8};
            boxes[i] = (weir_copy3d){flat[i].dst, 4, 0, flat[i].src, 4, 0, 4, 2, 1};
        }
        ASSERT_STATUS(weir_memcpy_batch_async(flat, ITEMS, NULL), errors[which]);
        ASSERT_MESSAGE("weir_memcpy_batch_async: item 57");
        ASSERT_STATUS(weir_memcpy3d_batch_async(boxes, ITEMS, NULL), errors[which]);
        ASSERT_MESSAGE("weir_memcpy3d_batch_async: item 57");
    }
    ASSERT_STATUS(weir_memcpy_batch_async(flat, ((size_t)1 << 26) + 1, NULL),
                  WEIR_ERR_INVALID_VALUE);
    ASSERT_MESSAGE("limit");
    ASSERT_OK(weir_device_sync(0));
    ASSERT_BYTES(dst, FIRST, SIZE);
}

TEST(copy_rules, bad_settings_fail_the_first_call, NEEDS_NOTHING)
{
    model_force("fastest");
    ASSERT_STATUS(weir_memcpy(NULL, NULL, 0), WEIR_ERR_INVALID_VALUE);
    ASSERT_MESSAGE("WEIR_COPY_ROUTE");
}

/* Enough items for several lists of each sort, and for several arenas in each direction. */
static void long_batches(size_t items)
{
    enum { STEP = 160 };
    struct test_random random = test_random_seed(2);
    struct buffer host = model_buffer(0, WEIR_MEMORY_PAGEABLE, items * STEP, &random);
    struct buffer first = model_buffer(0, WEIR_MEMORY_DEVICE, items * STEP, &random);
    struct buffer second = model_buffer(0, WEIR_MEMORY_DEVICE, items * STEP, &random);
    const struct buffer *legs[][2] = {{&first, &host}, {&second, &first}, {&host, &second}};
    weir_copy3d *boxes = calloc(items, sizeof(*boxes));
    weir_copy *flat = calloc(items, sizeof(*flat));

    ASSERT(boxes && flat);
    for (size_t round = 0; round < 2 * COUNT_OF(legs); round++) {
        const struct buffer *dst = legs[round / 2][0];
        const struct buffer *src = legs[round / 2][1];
        size_t height = 1 + round % 2;

        for (size_t i = 0; i < items; i++) {
            flat[i] = (weir_copy){dst->real + i * STEP + i % 5,
                                  src->real + test_random_below(&random, src->size - STEP),
                                  (130 + i % 23) / height};
            boxes[i] =
                (weir_copy3d){flat[i].dst, 78, 0, flat[i].src, 80, 0, flat[i].size, height, 1};
            model_copy(dst, src, &boxes[i]);
        }
        ASSERT_OK(height == 1 ? weir_memcpy_batch_async(flat, items, NULL)
                              : weir_memcpy3d_batch_async(boxes, items, NULL));
        model_compare(dst, "a long batch");
    }
    free(boxes);
    free(flat);
    model_free_buffer(&host);
    model_free_buffer(&first);
    model_free_buffer(&second);
}

TEST(copy_rules, long_batches_by_the_planned_route, NEEDS_HEAVY | NEEDS_NO_TSAN)
{
    long_batches((size_t)test_scaled(40000));
}

TEST(copy_rules, long_batches_by_kernels, NEEDS_HEAVY | NEEDS_NO_TSAN | NEEDS_KERNELS)
{
    model_force("kernel");
    long_batches((size_t)test_scaled(test_machine.gpu ? 300000 : 17000));
}

TEST(copy_rules, pageable_pitches_pass_32_bits, NEEDS_NOTHING)
{
    size_t pitch = 4 * GIB + 24;
    char *device = filled(WEIR_MEMORY_DEVICE, FIRST, 16);
    char *sparse = mmap(NULL, pitch + 8, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (sparse == MAP_FAILED)
        test_skip("no room for a sparse mapping of 4 GiB");
    ASSERT_OK(weir_memset2d_async(sparse, pitch, SECOND, 8, 2, NULL));
    ASSERT_OK(weir_memcpy2d(device, 8, sparse, pitch, 8, 2));
    ASSERT_BYTES(device, SECOND, 16);
    ASSERT_OK(weir_memset(device + 8, FIRST, 8));
    ASSERT_OK(weir_memcpy2d(sparse, pitch, device, 8, 8, 2));
    ASSERT_BYTES(sparse + pitch, FIRST, 8);
    ASSERT_BYTES(sparse + 24, 0, 8);
    ASSERT(munmap(sparse, pitch + 8) == 0);
}

static char *huge_array(size_t size)
{
    void *ptr = NULL;

    if (weir_malloc(0, WEIR_MEMORY_DEVICE, size, &ptr) == WEIR_ERR_OUT_OF_MEMORY)
        test_skip("the device is too small");
    ASSERT(ptr);
    return ptr;
}

/* The bytes around `centre` repeat `period`, whose first byte is at the start of the array. */
static void assert_periodic(const char *array, size_t centre, const char *period)
{
    char got[64];
    size_t start = centre - sizeof(got) / 2;

    ASSERT_OK(weir_memcpy(got, array + start, sizeof(got)));
    for (size_t i = 0; i < sizeof(got); i++)
        ASSERT_EQ(got[i], period[(start + i) % strlen(period)]);
}

static void assert_all_periodic(const char *array, size_t size, const char *period)
{
    for (size_t parts = 4; parts <= 5; parts++)
        for (size_t i = 1; i < parts; i++)
            assert_periodic(array, size / parts * i, period);
    assert_periodic(array, 4 * GIB, period);
    assert_periodic(array, size - 32, period);
}

static void huge_work(bool narrow_rows)
{
    size_t size = (4 * GIB + 1000) / 3 * 3;
    char *first = huge_array(2 * size);
    char *second = huge_array(size + 5);
    char *pinned = filled(WEIR_MEMORY_PINNED, 0, 16);

    ASSERT_OK(weir_fill_async(first, "abc", 3, 2 * size / 3, NULL));
    ASSERT_OK(weir_memcpy(second + 5, first, size));
    assert_all_periodic(second + 5, size, "abc");

    ASSERT_OK(weir_memcpy2d(pinned, 4, first, size + 1, 4, 2));
    ASSERT_OK(weir_memset2d_async(second, size, 'x', 2, 2, NULL));
    ASSERT_OK(weir_memcpy3d(&(weir_copy3d){pinned + 8, 1, 2, second + 1, 0, size, 1, 1, 2}));
    ASSERT(memcmp(pinned, "abcabcabx\0x", 11) == 0);
    if (!narrow_rows)
        return;
    ASSERT_OK(weir_memcpy2d(second, 1, first, 2, 1, size));
    assert_all_periodic(second, size, "acb");
    ASSERT_OK(weir_memset2d_async(first, 2, '-', 1, size, NULL));
    assert_all_periodic(first, 2 * size, "-b-a-c");
}

TEST(copy_rules, sizes_pitches_and_row_counts_pass_32_bits,
     NEEDS_GPU | NEEDS_HEAVY | NEEDS_FULL_SIZE)
{
    huge_work(true);
}

TEST(copy_rules, sizes_and_pitches_pass_32_bits_without_kernels,
     NEEDS_GPU | NEEDS_HEAVY | NEEDS_FULL_SIZE)
{
    model_force("vendor");
    huge_work(false);
}

/* weir remembers the plan of a small batch, which must not outlive what it rests on. */
TEST(copy_rules, a_repeated_batch_follows_its_boxes_and_its_memory, NEEDS_UNCHECKED)
{
    enum { BOXES = 8, PART = SIZE / BOXES };
    char *src = filled(WEIR_MEMORY_DEVICE, FIRST, SIZE);
    char *dst = filled(WEIR_MEMORY_DEVICE, 0, SIZE);
    weir_copy3d boxes[BOXES];

    for (size_t i = 0; i < BOXES; i++)
        boxes[i] = (weir_copy3d){dst + i * PART, 8, PART, src + i * PART, 16, PART, 8, 4, 1};
    for (int value = 1; value <= 3; value++) {
        ASSERT_OK(weir_memset(src, value, SIZE));
        ASSERT_OK(weir_memcpy3d_batch_async(boxes, BOXES, NULL));
        ASSERT_BYTES(dst + SIZE - PART, value, 32);
        ASSERT_BYTES(dst + SIZE - PART + 32, 0, PART - 32);
    }
    boxes[BOXES - 1].height = 5;
    ASSERT_OK(weir_memcpy3d_batch_async(boxes, BOXES, NULL));
    ASSERT_BYTES(dst + SIZE - PART, 3, 40);

    /* A pool's free leaves the address mapped, so only weir can know. */
    void *block = NULL;
    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, SIZE, NULL, &block));
    for (size_t i = 0; i < BOXES; i++)
        boxes[i].dst = (char *)block + i * PART;
    for (int round = 0; round < 2; round++)
        ASSERT_OK(weir_memcpy3d_batch_async(boxes, BOXES, NULL));
    ASSERT_OK(weir_free_async(block, NULL));
    ASSERT_STATUS(weir_memcpy3d_batch_async(boxes, BOXES, NULL), WEIR_ERR_INVALID_VALUE);
}
