/* The checker under load: its memory stays flat, and it is still right. Work that grew faster than
 * these jobs would run into the time limit. */
#include "check_support.h"

static void synchronised_rounds(struct scene *s, int rounds)
{
    for (int round = 0; round < rounds; round++) {
        size_t offset = (size_t)round * 7 % (SCENE_BYTES - 64);
        void *block;

        ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, 64 + offset, s->a, &block));
        ASSERT_OK(weir_check_access(block, 64, WEIR_WRITE, s->a));
        ASSERT_OK(weir_check_access(s->device + offset, 64, WEIR_WRITE, s->a));
        ASSERT_OK(weir_check_access(s->pinned + offset, 64, WEIR_READ, s->b));
        ASSERT_OK(weir_check_access(s->other_device, 1 + offset, WEIR_WRITE, s->b));
        ASSERT_OK(weir_check_host_begin(s->pinned, 1 + offset, WEIR_READ));
        ASSERT_OK(weir_check_host_end(s->pinned));
        ASSERT_OK(weir_check_host_access(s->pinned + offset, 1, WEIR_READ));
        ASSERT_OK(weir_check_access(block, 64, WEIR_READ, s->a));
        ASSERT_OK(weir_free_async(block, s->a));
        if (round % 50 == 49) {
            ASSERT_OK(weir_event_record(s->event, s->a));
            ASSERT_OK(weir_stream_wait_event(s->b, s->event));
            ASSERT_OK(weir_stream_sync(s->b));
        }
    }
}

static void million_synchronised(struct scene *s)
{
    synchronised_rounds(s, 10000);

    size_t before = test_heap_bytes();
    synchronised_rounds(s, 100000);
    ASSERT(test_heap_bytes() < before + 256 * KIB);
}

static void never_synchronised(struct scene *s)
{
    struct test_random random = test_random_seed(1);
    size_t before = test_heap_bytes();

    for (int round = 0; round < 300000; round++) {
        ASSERT_OK(weir_check_access(s->device, 1 + test_random_below(&random, SCENE_BYTES),
                                    WEIR_WRITE, s->a));
        ASSERT_OK(weir_check_access(s->pinned, 64, WEIR_READ, s->b));
    }
    ASSERT(test_heap_bytes() < before + 256 * KIB);
}

TEST(check_load, memory_stays_flat, NEEDS_HEAVY | NEEDS_PLAIN_HEAP | NEEDS_FULL_SIZE)
{
    scenario_run(million_synchronised, true, 0);
    scenario_run(never_synchronised, true, 0);
}

static void chain_of_streams(struct scene *s)
{
    enum { STREAMS = 10000 };
    static weir_stream streams[STREAMS];
    const int count = test_scaled(STREAMS - 2) + 2;

    for (int i = 0; i < count; i++) {
        if (streams[i] == NULL)
            streams[i] = test_stream(0, 0);
        if (i > 0 && (s->mended || i != count / 2))
            ASSERT_OK(weir_stream_wait_stream(streams[i], streams[i - 1]));
        ASSERT_OK(weir_check_access(s->device, 64, WEIR_WRITE, streams[i]));
        ASSERT_OK(weir_check_access(s->pinned, 64, WEIR_READ, streams[i]));
    }
    ASSERT_OK(weir_check_access(s->pinned, 64, WEIR_WRITE, NULL));
    for (int i = 0; i < count; i++)
        ASSERT_OK(weir_check_access(s->pinned, 64, WEIR_READ, streams[i]));
}

TEST(check_load, ten_thousand_streams, NEEDS_HEAVY | NEEDS_UNCHECKED)
{
    scenario_both(chain_of_streams, "weir: race");
}

static void million_items(struct scene *s)
{
    enum { ITEMS = 1000000, STEP = 7919 /* a prime, so the items are a permutation */ };
    char *target = test_alloc(0, WEIR_MEMORY_DEVICE, 2 * (size_t)ITEMS);
    weir_copy *items = malloc(ITEMS * sizeof(*items));

    ASSERT(items != NULL);
    for (size_t i = 0; i < ITEMS; i++)
        items[i] = (weir_copy){target + i * STEP % ITEMS * 2, s->device + i % SCENE_BYTES, 1};
    ASSERT_OK(weir_memcpy_batch_async(items, ITEMS, s->a));
    free(items);
    ASSERT_OK(weir_memset2d_async(target + 1, 2, 0, 1, ITEMS, s->b));
    ASSERT_OK(weir_check_access(target + 2 * STEP + s->mended, 1, WEIR_READ, s->b));
}

static void many_columns(struct scene *s)
{
    enum { COLUMNS = 100000, ROWS = 3 };
    char *target = test_alloc(0, WEIR_MEMORY_DEVICE, (size_t)COLUMNS * (ROWS + 1));
    weir_copy3d *items = malloc(COLUMNS * sizeof(*items));

    ASSERT(items != NULL);
    for (size_t i = 0; i < COLUMNS; i++)
        items[i] = (weir_copy3d){target + i, COLUMNS, 0, s->device, 1, 0, 1, ROWS, 1};
    if (!s->mended)
        items[5].dst = target + COLUMNS + 77;
    ASSERT_OK(weir_memcpy3d_batch_async(items, COLUMNS, s->a));
    free(items);
}

TEST(check_load, huge_batches, NEEDS_HEAVY | NEEDS_RACES | NEEDS_FULL_SIZE)
{
    scenario_both(million_items, "item 1 of weir_memcpy_batch_async");
    scenario_both(many_columns, "item 77 of");
}

enum { ENTRIES = 100000 };

static void columns_on_two_streams(struct scene *s)
{
    char *matrix = test_alloc(0, WEIR_MEMORY_DEVICE, 4 * (size_t)ENTRIES);

    for (size_t i = 0; i < ENTRIES; i++)
        ASSERT_OK(weir_memset2d_async(matrix + i, ENTRIES, 0, 1, 4, i % 2 ? s->a : s->b));
    ASSERT_OK(weir_check_access(matrix + 2 * ENTRIES + 500 + s->mended, 1, WEIR_READ, s->a));
}

static void growing_table(struct scene *s)
{
    char *table = test_alloc(0, WEIR_MEMORY_DEVICE, ENTRIES);

    for (size_t i = 0; i < ENTRIES; i++) {
        ASSERT_OK(weir_check_access(table + i, 1, WEIR_WRITE, s->a));
        if (s->mended || i != ENTRIES / 2)
            ASSERT_OK(weir_stream_wait_stream(s->b, s->a));
        ASSERT_OK(weir_check_access(table, i + 1, WEIR_READ, s->b));
    }
}

TEST(check_load, long_histories_in_one_array, NEEDS_HEAVY | NEEDS_UNCHECKED | NEEDS_FULL_SIZE)
{
    scenario_both(columns_on_two_streams, "bytes 200500 to 200500");
    scenario_both(growing_table, "bytes 50000 to 50000");
}

static void million_blocks(struct scene *s)
{
    enum { BLOCKS = 1000000 };
    void **blocks = malloc(BLOCKS * sizeof(*blocks));

    ASSERT(blocks != NULL);
    for (size_t i = 0; i < BLOCKS; i++)
        ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, 8, s->a, &blocks[i]));
    ASSERT_OK(weir_check_access(blocks[BLOCKS / 2], 8, WEIR_READ, s->b));
    ASSERT_OK(weir_stream_wait_stream(s->a, s->b));
    for (size_t i = 0; i < BLOCKS; i++)
        ASSERT_OK(weir_free_async(blocks[i], s->a));
    free(blocks);
}

TEST(check_load, a_million_blocks, NEEDS_HEAVY | NEEDS_UNCHECKED)
{
    ASSERT_CONTAINS(scenario_run(million_blocks, false, 1), "weir: use before allocation");
}
