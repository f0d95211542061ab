/* A block that keeps growing, on a device that is busy (R7). */
#include "tests/support/harness.h"

static void use_block(weir_memory kind, size_t size, weir_stream stream)
{
    void *block = NULL;

    ASSERT_OK(weir_malloc_async(kind, size, stream, &block));
    ASSERT_OK(weir_free_async(block, stream));
}

static void assert_peak_within(weir_memory kind, size_t bound)
{
    size_t peak = test_pool_stat(0, kind, WEIR_POOL_PEAK_RESERVED_BYTES);

    ASSERT_MSG(peak <= bound, "%zu MiB reserved, of at most %zu", peak / MIB, bound / MIB);
}

TEST(pool_growth, a_block_may_triple_with_no_wait, NEEDS_NOTHING)
{
    weir_stream busy = test_stream(0, WEIR_STREAM_NONBLOCKING);
    weir_stream idle = test_stream(0, WEIR_STREAM_NONBLOCKING);
    struct test_hold hold;

    test_hold(&hold, busy);
    for (size_t size = 20 * MIB; size < 120 * MIB; size += size / 50) {
        use_block(WEIR_MEMORY_DEVICE, size, busy);
        use_block(WEIR_MEMORY_PINNED, size, idle);
        ASSERT_OK(weir_stream_sync(idle));
        assert_peak_within(WEIR_MEMORY_DEVICE, 3 * size + 64 * MIB);
        assert_peak_within(WEIR_MEMORY_PINNED, 3 * size + 64 * MIB);
    }
    test_release(&hold);

    size_t before = test_pool_stat(0, WEIR_MEMORY_DEVICE, WEIR_POOL_RESERVED_BYTES);
    ASSERT_OK(weir_device_sync(0));
    ASSERT(test_pool_stat(0, WEIR_MEMORY_DEVICE, WEIR_POOL_RESERVED_BYTES) <= before - 20 * MIB);
}

static void nap(void *data)
{
    (void)data;
    test_sleep_ms(5);
}

TEST(pool_growth, the_reserve_stays_bounded_however_far_it_grows, NEEDS_HEAVY)
{
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);

    for (weir_memory kind = WEIR_MEMORY_PINNED; kind <= WEIR_MEMORY_DEVICE; kind++) {
        size_t last = kind == WEIR_MEMORY_DEVICE ? GIB : 128 * MIB;

        for (size_t size = 5 * MIB; size < last; size += size / 8) {
            ASSERT_OK(weir_stream_callback(stream, nap, NULL));
            use_block(kind, size, stream);
            assert_peak_within(kind, 3 * size + 64 * MIB);
        }
    }
}

TEST(pool_growth, a_sync_in_each_step_keeps_the_reserve_near_the_use, NEEDS_NOTHING)
{
    weir_stream busy = test_stream(0, WEIR_STREAM_NONBLOCKING);
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    size_t size = 200 * MIB;

    for (int step = 0; step < 20; step++, size += size / 100) {
        struct test_hold hold;

        test_hold(&hold, busy);
        use_block(WEIR_MEMORY_DEVICE, size, stream);
        test_release(&hold);
        ASSERT_OK(weir_device_sync(0));
    }
    assert_peak_within(WEIR_MEMORY_DEVICE, size + 16 * MIB);
}

TEST(pool_growth, a_sync_leaves_a_warmed_pool_alone, NEEDS_NOTHING)
{
    for (int round = 0; round < 3; round++) {
        use_block(WEIR_MEMORY_DEVICE, 100 * MIB, NULL);
        ASSERT_OK(weir_device_sync(0));
        ASSERT(test_pool_stat(0, WEIR_MEMORY_DEVICE, WEIR_POOL_RESERVED_BYTES) >= 100 * MIB);
    }
}
