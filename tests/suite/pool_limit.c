/* Pools when memory runs short (R7), and how much they reserve. */
#include "tests/support/pool_trace.h"
#include "tests/support/relay.h"

static size_t reserved(weir_memory kind)
{
    return test_pool_stat(0, kind, WEIR_POOL_RESERVED_BYTES);
}

TEST(pool_limit, running_out_gives_the_sizes_and_the_pool_goes_on, NEEDS_NOTHING)
{
    const size_t live_size = 5 * MIB + 1;
    const size_t too_much = 30 * MIB + 3;
    void *live;

    for (weir_memory kind = WEIR_MEMORY_PINNED; kind <= WEIR_MEMORY_DEVICE; kind++) {
        void *block = NULL;

        ASSERT_OK(weir_pool_set_limit(0, kind, 32 * MIB));
        ASSERT_OK(weir_malloc_async(kind, live_size, NULL, &live));
        ASSERT_REFUSED(WEIR_ERR_OUT_OF_MEMORY, weir_malloc_async, kind, too_much, NULL, &block);
        ASSERT(!block);
        ASSERT_MESSAGE(test_format("%zu", too_much));
        ASSERT_MESSAGE(test_format("%zu", live_size));
        ASSERT_MESSAGE(test_format("%zu", reserved(kind)));
        ASSERT_EQ(test_pool_stat(0, kind, WEIR_POOL_USED_BYTES), live_size);

        ASSERT_OK(weir_free_async(live, NULL));
        ASSERT_OK(weir_malloc_async(kind, too_much, NULL, &block));
        ASSERT(test_pool_stat(0, kind, WEIR_POOL_PEAK_RESERVED_BYTES) <= 32 * MIB);

        /* A lower limit leaves live blocks alone, and SIZE_MAX lifts it. */
        ASSERT_OK(weir_pool_set_limit(0, kind, 0));
        ASSERT_OK(weir_memset(block, 1, too_much));
        ASSERT_REFUSED(WEIR_ERR_OUT_OF_MEMORY, weir_malloc_async, kind, 8 * MIB, NULL, &live);
        ASSERT_OK(weir_pool_set_limit(0, kind, SIZE_MAX));
        ASSERT_OK(weir_malloc_async(kind, 8 * MIB, NULL, &live));
    }
}

TEST(pool_limit, a_limit_smaller_than_a_slab_still_serves_small_blocks, NEEDS_NOTHING)
{
    void *block;
    int count = 0;

    ASSERT_OK(weir_pool_set_limit(0, WEIR_MEMORY_DEVICE, MIB));
    while (count <= 1024 && weir_malloc_async(WEIR_MEMORY_DEVICE, KIB, NULL, &block) == WEIR_OK)
        count++;
    ASSERT_MSG(count >= 512 && count <= 1024, "%d KiB fitted in 1 MiB", count);
}

static void *take(size_t size, weir_stream stream)
{
    void *block = NULL;

    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, size, stream, &block));
    return block;
}

/* The checker's fills of new blocks keep the device busy, and then cached slabs are cut up. */
TEST(pool_limit, all_of_a_limit_can_be_given_out, NEEDS_UNCHECKED)
{
    static const struct {
        size_t size, count, rest;
    } fills[] = {{KIB, 700, 0},          {100 * KIB, 130, 0}, {300 * KIB, 70, 0},
                 {3 * MIB, 21, 0},       {5 * MIB, 7, 0},     {6 * MIB, 1, 30 * MIB + 1},
                 {KIB, 3, 20 * MIB + 3}, {7 * MIB + 5, 1, 0}};
    void *blocks[701];

    /* What the earlier fills leave cached must not get in the way either. */
    for (size_t i = 0; i < COUNT_OF(fills); i++) {
        size_t limit = fills[i].size * fills[i].count + fills[i].rest;

        ASSERT_OK(weir_pool_set_limit(0, WEIR_MEMORY_DEVICE, limit));
        for (size_t n = 0; n <= fills[i].count; n++)
            blocks[n] = take(n < fills[i].count ? fills[i].size : fills[i].rest, NULL);
        ASSERT_EQ(reserved(WEIR_MEMORY_DEVICE), limit);
        ASSERT_REFUSED(WEIR_ERR_OUT_OF_MEMORY, weir_malloc_async, WEIR_MEMORY_DEVICE, 1, NULL,
                       blocks);
        for (size_t n = 0; n <= fills[i].count; n++)
            ASSERT_OK(weir_free_async(blocks[n], NULL));
        ASSERT_OK(weir_device_sync(0));
    }
}

TEST(pool_limit, a_cached_slab_is_not_cut_up_at_the_limits_expense, NEEDS_NOTHING)
{
    ASSERT_OK(weir_pool_set_limit(0, WEIR_MEMORY_DEVICE, 50 * MIB));
    ASSERT_OK(weir_free(take(40 * MIB, NULL)));
    take(25 * MIB, NULL);
    take(25 * MIB, NULL);
}

TEST(pool_limit, a_lower_limit_holds_for_pending_and_later_frees, NEEDS_NOTHING)
{
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    void *pending = take(40 * MIB, stream);
    void *live = take(20 * MIB, stream);
    struct test_delayed_release release;
    struct test_hold hold;

    test_hold(&hold, stream);
    ASSERT_OK(weir_free_async(pending, stream));
    test_release_soon(&release, &hold);
    ASSERT_OK(weir_pool_set_limit(0, WEIR_MEMORY_DEVICE, 16 * MIB));
    ASSERT(test_released_by_now(&release));
    ASSERT(reserved(WEIR_MEMORY_DEVICE) < 40 * MIB);

    ASSERT_OK(weir_free_async(live, stream));
    ASSERT_REFUSED(WEIR_ERR_OUT_OF_MEMORY, weir_malloc_async, WEIR_MEMORY_DEVICE, 20 * MIB, stream,
                   &live);
    take(15 * MIB, stream);
    ASSERT(reserved(WEIR_MEMORY_DEVICE) <= 16 * MIB);
}

TEST(pool_limit, a_small_block_does_not_pin_the_slab_that_fills_the_device, NEEDS_HOST)
{
    static const size_t sizes[] = {300, 300 * KIB, 30 * MIB};

    setenv("WEIR_HOST_MEMORY", "256M", 1);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        ASSERT_OK(weir_free_async(take(255 * MIB, NULL), NULL));
        void *small = take(sizes[i], NULL);
        ASSERT_OK(weir_free(test_alloc(0, WEIR_MEMORY_DEVICE, 200 * MIB)));
        ASSERT_OK(weir_free(small));
    }
}

static void allocate_and_trim(int index, void *data)
{
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    void *block;

    (void)index, (void)data;
    for (int round = 0; round < 100; round++) {
        ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, MIB, stream, &block));
        ASSERT_OK(weir_free_async(block, stream));
        ASSERT_OK(weir_pool_trim(0, WEIR_MEMORY_DEVICE, 0));
    }
}

TEST(pool_limit, a_slab_that_another_thread_is_getting_is_not_a_full_pool, NEEDS_NOTHING)
{
    ASSERT_OK(weir_pool_set_limit(0, WEIR_MEMORY_DEVICE, 16 * MIB));
    test_on_threads(4, allocate_and_trim, NULL);
}

TEST(pool_limit, a_slab_that_another_thread_is_getting_is_not_a_full_device, NEEDS_HOST)
{
    setenv("WEIR_HOST_MEMORY", "16M", 1);
    test_on_threads(4, allocate_and_trim, NULL);
}

TEST(pool_limit, more_than_the_device_has_is_out_of_memory, NEEDS_NOTHING)
{
    size_t free_bytes;
    size_t total_bytes;
    void *block;

    ASSERT_OK(weir_device_memory(0, &free_bytes, &total_bytes));
    ASSERT_REFUSED(WEIR_ERR_OUT_OF_MEMORY, weir_malloc_async, WEIR_MEMORY_DEVICE, 2 * total_bytes,
                   NULL, &block);
    ASSERT_MESSAGE(test_format("%zu", 2 * total_bytes));
    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, KIB, NULL, &block));
}

TEST(pool_limit, at_the_limit_a_pending_block_is_waited_for, NEEDS_NOTHING)
{
    const size_t size = 24 * MIB;
    weir_stream first = test_stream(0, WEIR_STREAM_NONBLOCKING);
    weir_stream second = test_stream(0, WEIR_STREAM_NONBLOCKING);
    char *saved = test_alloc(0, WEIR_MEMORY_DEVICE, KIB);
    struct test_delayed_release release;
    struct test_hold hold;
    void *block;

    for (weir_memory kind = WEIR_MEMORY_PINNED; kind <= WEIR_MEMORY_DEVICE; kind++) {
        ASSERT_OK(weir_pool_set_limit(0, kind, 32 * MIB));
        ASSERT_OK(weir_malloc_async(kind, size, first, &block));
        ASSERT_OK(weir_memset_async(block, (int)kind, size, first));
        test_hold(&hold, first);
        ASSERT_OK(weir_memcpy_async(saved, (char *)block + size / 2, KIB, first));
        ASSERT_OK(weir_free_async(block, first));
        test_release_soon(&release, &hold);

        ASSERT_OK(weir_malloc_async(kind, size, second, &block));
        if (kind == WEIR_MEMORY_PINNED)
            memset(block, 0xee, size);
        else
            ASSERT_OK(weir_memset_async(block, 0xee, size, second));
        ASSERT_OK(weir_stream_sync(second));
        ASSERT(test_released_by_now(&release));
        ASSERT_OK(weir_stream_sync(first));
        ASSERT_BYTES(saved, (int)kind, KIB);
    }
}

TEST(pool_limit, cached_memory_is_given_back_before_any_allocation_fails, NEEDS_HOST)
{
    void *blocks[100];
    void *large;

    setenv("WEIR_HOST_MEMORY", "64M", 1);
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT_OF(blocks); i++)
            ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, 400 * KIB, stream, &blocks[i]));
        for (size_t i = 0; i < COUNT_OF(blocks); i++)
            ASSERT_OK(weir_free_async(blocks[i], stream));
        ASSERT(reserved(WEIR_MEMORY_DEVICE) > 32 * MIB);
        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_device_count, NULL);
        ASSERT_OK(round == 0 ? weir_malloc(0, WEIR_MEMORY_DEVICE, 60 * MIB, &large)
                             : weir_malloc_async(WEIR_MEMORY_DEVICE, 60 * MIB, NULL, &large));
        ASSERT_MESSAGE("weir_device_count"); /* the attempts that failed on the way do not show */
        ASSERT_OK(weir_free_async(large, NULL));
    }
    /* Plain memory whose free is still pending is as good as cached. */
    for (int round = 0; round < 4; round++)
        ASSERT_OK(weir_free_async(test_alloc(0, WEIR_MEMORY_DEVICE, 60 * MIB), stream));
}

TEST(pool_limit, a_trim_waits_for_pending_frees, NEEDS_NOTHING)
{
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    struct test_delayed_release release;
    struct relay relay;
    void *block;

    relay_init(&relay, 0);
    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, 8 * MIB, stream, &block));
    relay_write(&relay, stream);
    ASSERT_OK(weir_memcpy_async(block, relay.cell, RELAY_BYTES, stream));
    ASSERT_OK(weir_memcpy_async(relay.seen, block, RELAY_BYTES, stream));
    ASSERT_OK(weir_free_async(block, stream));
    test_release_soon(&release, &relay.hold);
    ASSERT_OK(weir_pool_trim(0, WEIR_MEMORY_DEVICE, 0));
    ASSERT(test_released_by_now(&release));
    ASSERT_EQ(reserved(WEIR_MEMORY_DEVICE), 0);
    ASSERT_OK(weir_stream_sync(stream));
    ASSERT_BYTES(relay.seen, relay.value, RELAY_BYTES);
}

TEST(pool_limit, peak_reserved_stays_near_peak_used, NEEDS_HEAVY | NEEDS_UNCHECKED)
{
    setenv("WEIR_HOST_MEMORY", "16G", 0); /* never touched, so any machine has room */
    for (uint64_t seed = 1; seed <= 3; seed++) {
        struct pool_trace_peaks peaks;

        ASSERT_OK(pool_trace_run(seed, 2000, 16 << seed, &peaks));
        ASSERT_MSG(peaks.reserved <= pool_trace_bound(peaks.used),
                   "seed %d: %zu MiB reserved for %zu MiB used", (int)seed, peaks.reserved / MIB,
                   peaks.used / MIB);
        ASSERT_OK(weir_shutdown());
    }
}

TEST(pool_limit, freed_host_memory_does_not_pile_up_on_a_busy_device, NEEDS_HEAVY)
{
    weir_stream busy = test_stream(0, WEIR_STREAM_NONBLOCKING);
    weir_stream idle = test_stream(0, WEIR_STREAM_NONBLOCKING);
    void *small = test_alloc(0, WEIR_MEMORY_PINNED, MIB);
    void *large = test_alloc(0, WEIR_MEMORY_PINNED, 512 * MIB);
    struct test_delayed_release release;
    struct test_hold hold;
    weir_pointer_info info;

    test_hold(&hold, busy);
    ASSERT_OK(weir_free_async(small, idle));
    test_alloc(0, WEIR_MEMORY_PINNED, KIB);
    ASSERT_OK(weir_pointer_query(small, &info));
    ASSERT_EQ(info.kind, WEIR_MEMORY_PINNED);

    ASSERT_OK(weir_free_async(large, idle));
    test_release_soon(&release, &hold);
    test_alloc(0, WEIR_MEMORY_PINNED, KIB);
    ASSERT_OK(weir_pointer_query((char *)large + 256 * MIB, &info));
    ASSERT_EQ(info.kind, WEIR_MEMORY_PAGEABLE);
    ASSERT(test_released_by_now(&release));
}
