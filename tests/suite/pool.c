/* Stream-ordered allocation (R7). */
#include "tests/support/relay.h"

#define EACH_POOL(kind)                                                                            \
    for (weir_memory kind = WEIR_MEMORY_PINNED; (kind) <= WEIR_MEMORY_DEVICE; (kind)++)

static char *take(weir_memory kind, size_t size, weir_stream stream)
{
    void *block = NULL;

    ASSERT_OK(weir_malloc_async(kind, size, stream, &block));
    ASSERT_EQ((uintptr_t)block % 256, 0);
    return block;
}

static size_t used(weir_memory kind)
{
    return test_pool_stat(0, kind, WEIR_POOL_USED_BYTES);
}

static size_t reserved(weir_memory kind)
{
    return test_pool_stat(0, kind, WEIR_POOL_RESERVED_BYTES);
}

static bool overlap(const char *a, size_t a_size, const char *b, size_t b_size)
{
    return (uintptr_t)a < (uintptr_t)b + b_size && (uintptr_t)b < (uintptr_t)a + a_size;
}

TEST(pool, statistics_follow_allocations_and_trims, NEEDS_NOTHING)
{
    weir_stream stream = test_stream(0, 0);

    EACH_POOL(kind)
    {
        ASSERT(!take(kind, 0, stream));
        test_alloc(0, kind, MIB); /* not from the pool */
        ASSERT_EQ(used(kind), 0);
        char *small = take(kind, 1001, stream);
        char *large = take(kind, 40 * MIB + 1, stream);
        ASSERT_EQ(used(kind), 40 * MIB + 1002);
        size_t most = reserved(kind);
        ASSERT(most >= used(kind));

        ASSERT_OK(weir_memset_async(small, 1, 1001, stream));
        ASSERT_OK(weir_free_async(large, stream));
        ASSERT_EQ(used(kind), 1001);
        ASSERT_OK(weir_stream_sync(stream));
        ASSERT_OK(weir_pool_trim(0, kind, SIZE_MAX));
        ASSERT_EQ(reserved(kind), most);
        ASSERT_OK(weir_pool_trim(0, kind, 0));
        ASSERT(reserved(kind) >= 1001 && reserved(kind) < 40 * MIB);
        ASSERT_BYTES(small, 1, 1001);

        ASSERT_OK(weir_free(small));
        ASSERT_OK(weir_pool_trim(0, kind, 0));
        ASSERT(used(kind) == 0 && reserved(kind) == 0);
        ASSERT_EQ(test_pool_stat(0, kind, WEIR_POOL_PEAK_RESERVED_BYTES), most);
    }
}

TEST(pool, each_device_has_its_own_pools, NEEDS_TWO_DEVICES)
{
    weir_stream streams[] = {test_stream(0, 0), test_stream(1, 0)};

    EACH_POOL(kind)
    {
        char *block = take(kind, 500, streams[1]);

        ASSERT_EQ(used(kind), 0);
        ASSERT_EQ(test_pool_stat(1, kind, WEIR_POOL_USED_BYTES), 500);
        ASSERT_OK(weir_stream_wait_stream(streams[0], streams[1]));
        ASSERT_OK(weir_free_async(block, streams[0]));
        ASSERT_EQ(test_pool_stat(1, kind, WEIR_POOL_USED_BYTES), 0);
        ASSERT(take(kind, 600, streams[0]) != block);
    }
    ASSERT_EQ(test_pool_stat(WEIR_HOST, WEIR_MEMORY_PINNED, WEIR_POOL_USED_BYTES), 600);
    ASSERT_OK(weir_device_set(1));
    ASSERT_EQ(test_pool_stat(WEIR_HOST, WEIR_MEMORY_PINNED, WEIR_POOL_USED_BYTES), 0);
}

TEST(pool, a_stream_reuses_its_own_blocks_at_once, NEEDS_NOTHING)
{
    static const size_t sizes[] = {100, 300 * KIB, 24 * MIB};
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    struct relay relay;

    relay_init(&relay, 0);
    relay_write(&relay, stream);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        size_t after_first = 0;

        for (int round = 0; round < 20; round++) {
            char *block = take(WEIR_MEMORY_DEVICE, sizes[i], stream);

            ASSERT_OK(weir_memset_async(block, round, 100, stream));
            ASSERT_OK(weir_free_async(block, stream));
            if (round == 0)
                after_first = reserved(WEIR_MEMORY_DEVICE);
        }
        ASSERT_EQ(reserved(WEIR_MEMORY_DEVICE), after_first);
    }
    relay_finish(&relay);
}

/* Leaves `size` bytes of the result pending on the held stream, split and merged again. */
static char *free_behind_hold(weir_memory kind, size_t size, weir_stream stream)
{
    char *block = take(kind, size, stream);

    ASSERT_OK(weir_memset_async(block, 1, size, stream));
    ASSERT_OK(weir_free_async(block, stream));
    char *halves[] = {take(kind, size / 2, stream), take(kind, size / 4, stream)};
    ASSERT_OK(weir_free_async(halves[0], stream));
    ASSERT_OK(weir_free_async(halves[1], stream));
    return block;
}

TEST(pool, other_streams_get_a_block_only_once_its_work_is_done, NEEDS_NOTHING)
{
    static const size_t sizes[] = {4 * KIB, 16 * MIB};
    struct relay relay;

    relay_init(&relay, 0);
    for (size_t round = 0; round < 2 * COUNT_OF(sizes); round++) {
        size_t size = sizes[round / 2];
        weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
        char *blocks[3];

        relay_write(&relay, stream);
        char *pending = free_behind_hold(WEIR_MEMORY_DEVICE, size, stream);
        if (round % 2)
            ASSERT_OK(weir_stream_destroy_async(stream));
        weir_stream other = test_stream(0, WEIR_STREAM_NONBLOCKING);
        for (size_t i = 0; i < COUNT_OF(blocks); i++) {
            blocks[i] = take(WEIR_MEMORY_DEVICE, size >> i, other);
            ASSERT(!overlap(blocks[i], size >> i, pending, size));
        }
        ASSERT_OK(weir_stream_sync(other)); /* it was not made to wait either */
        relay_finish(&relay);

        for (size_t i = 0; i < COUNT_OF(blocks); i++)
            ASSERT_OK(weir_free_async(blocks[i], other));
        ASSERT_OK(weir_stream_destroy(other));
        size_t before = reserved(WEIR_MEMORY_DEVICE);
        blocks[0] = take(WEIR_MEMORY_DEVICE, size, NULL);
        blocks[1] = take(WEIR_MEMORY_DEVICE, size, NULL);
        ASSERT_EQ(reserved(WEIR_MEMORY_DEVICE), before);
        ASSERT_OK(weir_free(blocks[0]));
        ASSERT_OK(weir_free(blocks[1]));
    }
}

TEST(pool, the_pool_finds_finished_work_without_a_sync, NEEDS_NOTHING)
{
    weir_stream streams[] = {test_stream(0, WEIR_STREAM_NONBLOCKING),
                             test_stream(0, WEIR_STREAM_NONBLOCKING)};
    weir_event event = test_event(0);

    EACH_POOL(kind)
    {
        for (int round = 0; round < 40; round++) {
            char *block = take(kind, 16 * MIB, streams[round % 2]);

            ASSERT_OK(weir_memset_async(block, round, KIB, streams[round % 2]));
            ASSERT_OK(weir_free_async(block, streams[round % 2]));
            ASSERT_OK(weir_event_record(event, streams[round % 2]));
            ASSERT_OK(weir_event_sync(event));
        }
        ASSERT_MSG(reserved(kind) <= 80 * MIB, "%zu bytes reserved", reserved(kind));
    }
}

TEST(pool, the_host_may_write_pinned_memory_at_once, NEEDS_NOTHING)
{
    enum { BLOCKS = 20 };
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    char *target = test_alloc(0, WEIR_MEMORY_DEVICE, BLOCKS * KIB);
    struct relay relay;

    relay_init(&relay, 0);
    relay_write(&relay, stream);
    for (int i = 0; i < BLOCKS; i++) {
        char *block = take(WEIR_MEMORY_PINNED, KIB, stream);

        memset(block, i, KIB);
        ASSERT_OK(weir_memcpy_async(target + i * KIB, block, KIB, stream));
        ASSERT_OK(weir_free_async(block, stream));
    }
    relay_finish(&relay);
    for (int i = 0; i < BLOCKS; i++)
        ASSERT_BYTES(target + i * KIB, i, KIB);
}

TEST(pool, free_async_takes_plain_memory_and_keeps_it_for_pending_work, NEEDS_NOTHING)
{
    weir_memory last = test_machine.managed ? WEIR_MEMORY_MANAGED : WEIR_MEMORY_DEVICE;
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    struct relay relay;

    relay_init(&relay, 0);
    void *copy = test_alloc(0, WEIR_MEMORY_DEVICE, RELAY_BYTES);
    for (weir_memory kind = WEIR_MEMORY_PINNED; kind <= last; kind++) {
        void *memory = test_alloc(0, kind, MIB);

        relay_write(&relay, stream);
        ASSERT_OK(weir_memcpy_async(memory, relay.cell, RELAY_BYTES, stream));
        ASSERT_OK(weir_memcpy_async(copy, memory, RELAY_BYTES, stream));
        ASSERT_OK(weir_free_async(memory, stream));
        ASSERT(!test_stream_done(stream));
        relay_finish(&relay);
        ASSERT_BYTES(copy, relay.value, RELAY_BYTES);
    }
    ASSERT_EQ(used(WEIR_MEMORY_DEVICE), 0);
}

TEST(pool, bytes_that_are_not_allocated_are_refused, NEEDS_UNCHECKED)
{
    char host[KIB];

    EACH_POOL(kind)
    {
        char *live = take(kind, 100, NULL);
        char *freed = take(kind, KIB, NULL);

        ASSERT_OK(weir_free_async(freed, NULL));
        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_free_async, freed, NULL);
        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_free, freed);
        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_memset_async, freed, 0, KIB, NULL);
        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_memcpy, host, freed + 1, 1);
        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_memset, live + 100, 0, 1);
        ASSERT_REFUSED(WEIR_ERR_OUT_OF_BOUNDS, weir_memset, live, 0, 101);
        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_free_async, live + 1, NULL);
        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_free, live + 64);
        ASSERT_EQ(used(kind), 100);
    }
}

TEST(pool, a_few_small_blocks_do_not_pin_a_large_slab, NEEDS_NOTHING)
{
    weir_stream stream = test_stream(0, 0);

    ASSERT_OK(weir_free_async(take(WEIR_MEMORY_DEVICE, 256 * MIB, stream), stream));
    for (size_t size = 256; size <= MIB; size *= 8)
        take(WEIR_MEMORY_DEVICE, size, stream);
    ASSERT_OK(weir_stream_sync(stream));
    ASSERT_OK(weir_pool_trim(0, WEIR_MEMORY_DEVICE, 0));
    ASSERT_MSG(reserved(WEIR_MEMORY_DEVICE) <= 64 * MIB, "%zu bytes reserved",
               reserved(WEIR_MEMORY_DEVICE));
}
