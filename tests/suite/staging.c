/* The pinned memory that pageable transfers pass through (R2, R5). */
#include "tests/support/harness.h"

static char host[128 * MIB];

static size_t staging(void)
{
    return test_pool_stat(0, WEIR_MEMORY_PINNED, WEIR_POOL_STAGING_BYTES);
}

static void upload_behind(size_t size, weir_stream stream)
{
    void *block = NULL;

    ASSERT_OK(weir_upload_async(host, size, stream, &block));
    ASSERT_OK(weir_free_async(block, stream));
}

TEST(staging, a_stream_that_is_far_behind_waits_for_itself, NEEDS_HEAVY)
{
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    void *target = test_alloc(0, WEIR_MEMORY_DEVICE, MIB);
    struct test_delayed_release release;
    struct test_hold hold;

    test_hold(&hold, stream);
    for (int i = 0; i < 15; i++)
        upload_behind(16 * MIB, stream);
    ASSERT(staging() >= 240 * MIB);
    test_release_soon(&release, &hold);
    for (int i = 0; i < 150; i++) {
        memset(host, i, MIB);
        ASSERT_OK(weir_memcpy_async(target, host, MIB, stream));
        ASSERT(i < 40 || release.begun);
    }
    ASSERT(test_released_by_now(&release));
    ASSERT_OK(weir_stream_sync(stream));
    ASSERT_BYTES(target, 149, MIB);
    ASSERT_EQ(test_pool_stat(0, WEIR_MEMORY_PINNED, WEIR_POOL_RESERVED_BYTES), 0);

    ASSERT_OK(weir_device_sync(0));
    ASSERT(staging() <= 64 * MIB);
    ASSERT_OK(weir_pool_trim(0, WEIR_MEMORY_PINNED, SIZE_MAX));
    ASSERT_EQ(staging(), 0);
}

TEST(staging, no_transfer_waits_for_another_streams_work, NEEDS_HEAVY)
{
    weir_stream behind = test_stream(0, WEIR_STREAM_NONBLOCKING);
    weir_stream idle = test_stream(0, WEIR_STREAM_NONBLOCKING);
    void *device = test_alloc(0, WEIR_MEMORY_DEVICE, 40 * MIB);
    struct test_hold hold;

    test_hold(&hold, behind);
    upload_behind(128 * MIB, behind);
    upload_behind(128 * MIB, behind);
    for (size_t size = 5 * KIB; size <= 40 * MIB; size *= 2) {
        ASSERT_OK(weir_memcpy_async(device, host, size, idle));
        ASSERT_OK(weir_memcpy_async(host, device, size, idle));
        upload_behind(size, idle);
    }
    ASSERT_OK(weir_stream_sync(idle));
    test_release(&hold);
}

TEST(staging, bursts_that_come_again_keep_their_memory, NEEDS_HEAVY)
{
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);

    for (int burst = 0; burst < 3; burst++) {
        struct test_hold hold;

        test_hold(&hold, stream);
        upload_behind(70 * MIB, stream);
        test_release(&hold);
        ASSERT_OK(weir_device_sync(0));
        ASSERT_OK(weir_device_sync(0));
        ASSERT_EQ(staging() >= 70 * MIB, burst > 0);
    }
    for (int quiet = 0; quiet < 4; quiet++)
        ASSERT_OK(weir_device_sync(0));
    ASSERT(staging() <= 64 * MIB);
}
