/* Ten times the usual load: the right bytes, in memory that grows no faster than the job.
 * bench/scaling.c times the same jobs. */
#include "tests/support/harness.h"

enum { BLOCKS = 1000000, THREADS = 64 };

struct growth {
    size_t at_start, at_a_tenth;
};

static void note_growth(struct growth *growth, size_t done, size_t total)
{
    if (done == 0)
        growth->at_start = test_heap_bytes();
    else if (done == total / 10)
        growth->at_a_tenth = test_heap_bytes();
}

/* Allows twice the proportion, for tables that double. */
static void expect_linear_growth(const struct growth *growth)
{
    if (!test_can(NEEDS_PLAIN_HEAP | NEEDS_UNCHECKED))
        return;
    size_t tenth =
        growth->at_a_tenth > growth->at_start ? growth->at_a_tenth - growth->at_start : 0;
    size_t now = test_heap_bytes();
    ASSERT_MSG(now <= growth->at_start + 20 * tenth + 4 * MIB,
               "a tenth of the job took %zu bytes, and all of it %zu", tenth,
               now - growth->at_start);
}

TEST(load, ten_thousand_queues_pass_a_value_along, NEEDS_HEAVY | NEEDS_UNCHECKED)
{
    const int queues = test_scaled(10000);
    unsigned char *cells = test_alloc(0, WEIR_MEMORY_DEVICE, (size_t)queues + 1);
    weir_stream previous = NULL;
    struct growth growth = {0};

    ASSERT_OK(weir_memset(cells, 0, (size_t)queues + 1));
    ASSERT_OK(weir_memset_async(cells, 0x77, 1, NULL));
    for (int i = 0; i < queues; i++) {
        weir_stream stream;

        note_growth(&growth, (size_t)i, (size_t)queues);
        ASSERT_OK(weir_queue_get(0, i * 200000, &stream));
        ASSERT_OK(weir_stream_wait_stream(stream, previous));
        ASSERT_OK(weir_memcpy_async(cells + i + 1, cells + i, 1, stream));
        previous = stream;
    }
    ASSERT_OK(weir_thread_sync(0));
    expect_linear_growth(&growth);
    ASSERT_BYTES(cells, 0x77, (size_t)queues + 1);
    for (int i = 0; i < queues; i++)
        ASSERT_OK(weir_queue_unbind(0, i * 200000));
}

static int compare_pointers(const void *a, const void *b)
{
    uintptr_t left = (uintptr_t) * (void *const *)a;
    uintptr_t right = (uintptr_t) * (void *const *)b;

    return (left > right) - (left < right);
}

TEST(load, a_million_blocks_are_apart_and_merge_again, NEEDS_HEAVY | NEEDS_UNCHECKED)
{
    enum { SIZE = 200, STRIDE = 7919 }; /* a prime, to free in a scattered order */
    void **blocks = test_alloc(WEIR_HOST, WEIR_MEMORY_PAGEABLE, BLOCKS * sizeof(*blocks));
    weir_stream stream = test_stream(0, 0);
    struct growth growth = {0};
    weir_pointer_info info;

    for (size_t i = 0; i < BLOCKS; i++) {
        note_growth(&growth, i, BLOCKS);
        ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, SIZE, stream, &blocks[i]));
    }
    expect_linear_growth(&growth);
    ASSERT_EQ(test_pool_stat(0, WEIR_MEMORY_DEVICE, WEIR_POOL_USED_BYTES), BLOCKS * SIZE);
    ASSERT(test_pool_stat(0, WEIR_MEMORY_DEVICE, WEIR_POOL_RESERVED_BYTES) <=
           (size_t)BLOCKS * 256 + 64 * MIB);

    qsort(blocks, BLOCKS, sizeof(*blocks), compare_pointers);
    for (size_t i = 1; i < BLOCKS; i++)
        ASSERT((uintptr_t)blocks[i] - (uintptr_t)blocks[i - 1] >= SIZE);
    for (size_t i = 0; i < BLOCKS; i++) {
        char *block = blocks[i * STRIDE % BLOCKS];

        ASSERT_OK(weir_pointer_query(block + SIZE - 1, &info));
        ASSERT(info.base == block && info.size == SIZE);
        ASSERT_OK(weir_free_async(block, stream));
    }
    ASSERT_OK(weir_stream_sync(stream));
    ASSERT_OK(weir_pool_trim(0, WEIR_MEMORY_DEVICE, 0));
    ASSERT_EQ(test_pool_stat(0, WEIR_MEMORY_DEVICE, WEIR_POOL_RESERVED_BYTES), 0);
    free(blocks);
}

TEST(load, a_batch_of_a_million_items_reverses_an_array, NEEDS_HEAVY)
{
    const uint32_t count = (uint32_t)test_scaled(1000000);
    const size_t size = count * sizeof(uint32_t);
    weir_copy *items = test_alloc(WEIR_HOST, WEIR_MEMORY_PAGEABLE, count * sizeof(*items));
    uint32_t *host = test_alloc(0, WEIR_MEMORY_PINNED, size);
    uint32_t *from = test_alloc(0, WEIR_MEMORY_DEVICE, size);
    uint32_t *to = test_alloc(0, WEIR_MEMORY_DEVICE, size);

    for (uint32_t i = 0; i < count; i++) {
        host[i] = i;
        items[i] = (weir_copy){to + count - 1 - i, from + i, sizeof(*from)};
    }
    ASSERT_OK(weir_memcpy_async(from, host, size, NULL));
    ASSERT_OK(weir_memcpy_batch_async(items, count, NULL));
    free(items);
    ASSERT_OK(weir_memcpy(host, to, size));
    for (uint32_t i = 0; i < count; i++)
        ASSERT_EQ(host[i], count - 1 - i);
}

static void run_a_pipeline(int index, void *data)
{
    int device = index % test_machine.devices;
    unsigned char bytes[KIB];
    weir_stream upload;
    weir_stream own;
    void *block;

    (void)data;
    ASSERT_OK(weir_stream_transfer(WEIR_HOST, device, &upload));
    ASSERT_OK(weir_stream_per_thread(device, &own));
    for (int round = 0; round < test_scaled(100); round++) {
        memset(bytes, index + round, sizeof(bytes));
        ASSERT_OK(weir_upload_async(bytes, sizeof(bytes), upload, &block));
        memset(bytes, 0xff, sizeof(bytes));
        ASSERT_OK(weir_stream_wait_stream(own, upload));
        ASSERT_OK(weir_memcpy_async(bytes, block, sizeof(bytes), own));
        ASSERT_OK(weir_free_async(block, own));
        ASSERT_BYTES(bytes, index + round, sizeof(bytes));
    }
}

TEST(load, sixty_four_threads_share_a_transfer_stream_and_the_pools, NEEDS_HEAVY)
{
    test_on_threads(THREADS, run_a_pipeline, NULL);
    for (int device = 0; device < test_machine.devices; device++) {
        ASSERT_EQ(test_pool_stat(device, WEIR_MEMORY_DEVICE, WEIR_POOL_USED_BYTES), 0);
        ASSERT(test_pool_stat(device, WEIR_MEMORY_DEVICE, WEIR_POOL_PEAK_RESERVED_BYTES) <=
               64 * MIB);
    }
}
