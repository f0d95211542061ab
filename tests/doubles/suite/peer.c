/* Copies and fills between two devices, with and without a route between them. */
#include "double.h"

enum { PITCH = 1031, WIDTH = 1000, ROWS = 9000, SIZE = PITCH * ROWS, GAP = 0x5a };

static void move_between_devices(void)
{
    unsigned char *host = malloc(SIZE);
    unsigned char *back = malloc(SIZE);
    char *src = test_alloc(0, WEIR_MEMORY_DEVICE, SIZE);
    char *dst = test_alloc(1, WEIR_MEMORY_DEVICE, SIZE);

    ASSERT(host && back);
    for (size_t i = 0; i < SIZE; i++)
        host[i] = (unsigned char)(i % 251);
    for (int device = 0; device < DOUBLE_DEVICES; device++) {
        weir_stream stream = test_stream(device, WEIR_STREAM_NONBLOCKING);

        ASSERT_OK(weir_memcpy_async(src, host, SIZE, stream));
        ASSERT_OK(weir_memcpy_async(dst, src, SIZE, stream));
        ASSERT_OK(weir_memcpy_async(back, dst, SIZE, stream));
        ASSERT(memcmp(back, host, SIZE) == 0);

        ASSERT_OK(weir_memset_async(dst, GAP, SIZE, stream));
        ASSERT_OK(weir_memcpy2d_async(dst, PITCH, src, PITCH, WIDTH, ROWS, stream));
        ASSERT_OK(weir_memset_async(src, 0, SIZE, stream));
        ASSERT_OK(weir_memcpy_async(back, dst, SIZE, stream));
        for (size_t i = 0; i < SIZE; i++)
            ASSERT_EQ(back[i], i % PITCH < WIDTH ? host[i] : GAP);
    }
    test_double()->check_thread();
    free(host);
    free(back);
}

TEST(peer, with_access_enabled_copies_are_direct, NEEDS_DOUBLE)
{
    bool can_access = false;

    test_double()->has_peers = true;
    ASSERT_OK(weir_peer_query(0, 1, &can_access));
    ASSERT(can_access);
    for (int i = 0; i < 4; i++)
        ASSERT_OK(weir_peer_enable(i % 2, !(i % 2)));
    move_between_devices();
    ASSERT(test_double()->peer_copies > 0);
}

TEST(peer, access_need_not_be_enabled, NEEDS_DOUBLE)
{
    test_double()->has_peers = true;
    move_between_devices();
}

TEST(peer, without_a_route_copies_are_staged, NEEDS_DOUBLE)
{
    bool can_access = true;

    test_double()->has_peers = false;
    ASSERT_OK(weir_peer_query(0, 1, &can_access));
    ASSERT(!can_access);
    ASSERT_REFUSED(WEIR_ERR_UNSUPPORTED, weir_peer_enable, 0, 1);
    move_between_devices();
    ASSERT_EQ(test_double()->peer_copies, 0);
}

TEST(peer, a_prefetch_to_another_device_keeps_its_place_in_the_null_stream,
     NEEDS_DOUBLE | NEEDS_HOLDS)
{
    void *managed = NULL;
    char *mark = test_alloc(0, WEIR_MEMORY_PINNED, 1);
    weir_stream before = test_stream(0, 0);
    weir_stream after = test_stream(0, 0);
    weir_stream far = test_stream(1, 0);
    struct test_hold hold;

    ASSERT_OK(weir_device_set(0));
    ASSERT_VENDOR_OK(test_vendor()->alloc(WEIR_MEMORY_MANAGED, KIB, &managed));

    /* It orders this device's blocking streams, and no stream of the other. */
    test_hold(&hold, before);
    ASSERT_OK(weir_prefetch_async(managed, KIB, 1, NULL));
    ASSERT_OK(weir_memset_async(mark, 1, 1, after));
    test_sleep_ms(20);
    ASSERT(!test_stream_done(after));
    test_release(&hold);
    ASSERT_OK(weir_device_sync(0));

    /* The double traps if the memory goes while the prefetch is pending. */
    test_hold(&hold, far);
    ASSERT_OK(weir_prefetch_async(managed, KIB, 1, NULL));
    ASSERT_OK(weir_stream_sync(NULL));
    ASSERT_VENDOR_OK(test_vendor()->release(WEIR_MEMORY_MANAGED, managed));
    test_release(&hold);
    ASSERT_OK(weir_shutdown());
    ASSERT_EQ(test_double()->live_objects, 0);
}
