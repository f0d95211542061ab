/* weir_malloc and weir_free, registration and prefetch. */
#include "tests/support/relay.h"

#include <sys/mman.h>

static const weir_memory kinds[] = {WEIR_MEMORY_DEVICE, WEIR_MEMORY_PINNED, WEIR_MEMORY_MANAGED};

static size_t kind_count(void)
{
    return test_machine.managed ? 3 : 2;
}

static weir_pointer_info query(const void *ptr)
{
    weir_pointer_info info;

    ASSERT_OK(weir_pointer_query(ptr, &info));
    return info;
}

TEST(memory, every_kind_is_aligned_and_holds_its_bytes, NEEDS_NOTHING)
{
    static const size_t sizes[] = {1, 255, 257, 4096, MIB + 1, 5 * MIB};
    void *memory[COUNT_OF(sizes)];

    for (size_t k = 0; k < kind_count(); k++) {
        void *empty = &empty;

        ASSERT_OK(weir_malloc(0, kinds[k], 0, &empty));
        ASSERT(!empty);
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            memory[i] = test_alloc((int)i % test_machine.devices, kinds[k], sizes[i]);
            ASSERT_EQ((uintptr_t)memory[i] % 256, 0);
            if (kinds[k] == WEIR_MEMORY_DEVICE)
                ASSERT_OK(weir_memset(memory[i], (int)i, sizes[i]));
            else
                memset(memory[i], (int)i, sizes[i]);
        }
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            ASSERT_BYTES(memory[i], (int)i, sizes[i]);
            ASSERT_OK(weir_free(memory[i]));
        }
    }
    ASSERT_OK(weir_free(NULL));
}

TEST(memory, only_pinned_memory_takes_weir_host_for_a_device, NEEDS_NOTHING)
{
    void *ptr = NULL;

    ASSERT_REFUSED(WEIR_ERR_INVALID_DEVICE, weir_malloc, WEIR_HOST, WEIR_MEMORY_DEVICE, KIB, &ptr);
    ASSERT_REFUSED(WEIR_ERR_INVALID_DEVICE, weir_malloc, WEIR_HOST, WEIR_MEMORY_MANAGED, KIB, &ptr);
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_malloc, 0, WEIR_MEMORY_PAGEABLE, KIB, &ptr);
    ASSERT(!ptr);
    ASSERT_EQ(query(test_alloc(WEIR_HOST, WEIR_MEMORY_PINNED, KIB)).kind, WEIR_MEMORY_PINNED);
}

TEST(memory, a_wrong_free_is_refused_and_frees_nothing, NEEDS_UNCHECKED)
{
    char *pageable = test_alloc(WEIR_HOST, WEIR_MEMORY_PAGEABLE, KIB);

    for (size_t k = 0; k < kind_count(); k++) {
        char *memory = test_alloc(0, kinds[k], KIB);

        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_free, memory + 256);
        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_free_async, memory + 1, NULL);
        ASSERT_OK(weir_memset(memory, 1, KIB));
        ASSERT_OK(weir_free(memory));
        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_free, memory);
        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_free_async, memory, NULL);
    }
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_free, pageable);
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_free_async, pageable, NULL);
    ASSERT_OK(weir_host_register(pageable, KIB));
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_free, pageable);
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_free_async, pageable, NULL);
    ASSERT_OK(weir_host_unregister(pageable));
    free(pageable);
}

TEST(memory, free_first_waits_for_the_allocations_device, NEEDS_NOTHING)
{
    int device = test_machine.devices - 1;
    weir_stream stream = test_stream(device, WEIR_STREAM_NONBLOCKING);
    struct test_delayed_release release;
    struct test_hold hold;

    for (size_t k = 0; k <= kind_count(); k++) {
        void *memory = k < kind_count() ? test_alloc(device, kinds[k], KIB) : NULL;

        if (!memory)
            ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, KIB, stream, &memory));
        test_hold(&hold, stream);
        ASSERT_OK(weir_memset_async(memory, 1, KIB, stream));
        test_release_soon(&release, &hold);
        ASSERT_OK(weir_free(memory));
        ASSERT(test_stream_done(stream));
        ASSERT(test_released_by_now(&release));
    }
}

TEST(memory, running_out_is_an_error_that_the_program_survives, NEEDS_NOTHING)
{
    size_t free_bytes;
    size_t total_bytes;
    void *ptr = NULL;

    ASSERT_OK(weir_device_memory(0, &free_bytes, &total_bytes));
    size_t too_much = 2 * total_bytes + 1;
    ASSERT_REFUSED(WEIR_ERR_OUT_OF_MEMORY, weir_malloc, 0, WEIR_MEMORY_DEVICE, too_much, &ptr);
    ASSERT_MESSAGE(test_format("%zu", too_much));
    ASSERT(!ptr);
    ptr = test_alloc(0, WEIR_MEMORY_DEVICE, MIB);
    ASSERT_OK(weir_memset(ptr, 5, MIB));
    ASSERT_BYTES(ptr, 5, MIB);
}

static size_t free_bytes_on(int device)
{
    size_t free_bytes;
    size_t total_bytes;

    ASSERT_OK(weir_device_memory(device, &free_bytes, &total_bytes));
    return free_bytes;
}

TEST(memory, each_simulated_device_counts_its_own_bytes, NEEDS_HOST | NEEDS_TWO_DEVICES)
{
    void *ptr;

    setenv("WEIR_HOST_MEMORY", "64M", 1);
    size_t before = free_bytes_on(0);
    void *most = test_alloc(0, WEIR_MEMORY_DEVICE, 48 * MIB);
    ASSERT_EQ(free_bytes_on(0), before - 48 * MIB);
    ASSERT_EQ(free_bytes_on(1), before);
    ASSERT_REFUSED(WEIR_ERR_OUT_OF_MEMORY, weir_malloc, 0, WEIR_MEMORY_DEVICE, 48 * MIB, &ptr);
    ASSERT_OK(weir_malloc(1, WEIR_MEMORY_DEVICE, 48 * MIB, &ptr));
    ASSERT_OK(weir_free(most));
    ASSERT_EQ(free_bytes_on(0), before);
}

TEST(memory, fresh_device_memory_on_the_host_is_not_zeroed, NEEDS_HOST)
{
    static const size_t sizes[] = {64, 64 * KIB, 8 * MIB};
    static const char zeros[64];
    char start[sizeof(zeros)];

    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        ASSERT_OK(weir_memcpy(start, test_alloc(0, WEIR_MEMORY_DEVICE, sizes[i]), sizeof(start)));
        ASSERT(memcmp(start, zeros, sizeof(zeros)) != 0);
    }
}

static char *map_pages(size_t size)
{
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    ASSERT(pages != MAP_FAILED);
    return pages;
}

TEST(memory, a_registered_range_is_pinned_to_the_byte, NEEDS_UNCHECKED)
{
    char *range = map_pages(64 * KIB) + 100;
    const size_t size = 10000;
    void *device_memory = test_alloc(0, WEIR_MEMORY_DEVICE, 2 * size);

    ASSERT_OK(weir_host_register(range, size));
    weir_pointer_info info = query(range + size - 1);
    ASSERT(info.kind == WEIR_MEMORY_PINNED && info.device == WEIR_HOST);
    ASSERT(info.base == range && info.size == size);
    ASSERT((char *)info.device_ptr - (char *)query(range).device_ptr == (ptrdiff_t)size - 1);
    ASSERT_EQ(query(range - 1).kind, WEIR_MEMORY_PAGEABLE);
    ASSERT_EQ(query(range + size).kind, WEIR_MEMORY_PAGEABLE);
    ASSERT_REFUSED(WEIR_ERR_OUT_OF_BOUNDS, weir_memcpy, device_memory, range, size + 1);

    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_host_unregister, range + 1);
    ASSERT_OK(weir_host_unregister(range));
    ASSERT_EQ(query(range).kind, WEIR_MEMORY_PAGEABLE);
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_host_unregister, range);
    ASSERT_OK(weir_memcpy(device_memory, range, size + 1));
    ASSERT_OK(weir_host_register(range, size + 1));
}

TEST(memory, registered_ranges_may_touch_but_not_overlap, NEEDS_NOTHING)
{
    char *pages = map_pages(64 * KIB);
    char *pinned = test_alloc(0, WEIR_MEMORY_PINNED, KIB);

    ASSERT_OK(weir_host_register(pages + 1000, 1000));
    ASSERT_REFUSED(WEIR_ERR_OVERLAP, weir_host_register, pages + 1000, 1000);
    ASSERT_REFUSED(WEIR_ERR_OVERLAP, weir_host_register, pages + 1999, 1000);
    ASSERT_REFUSED(WEIR_ERR_OVERLAP, weir_host_register, pages, 1001);
    ASSERT_REFUSED(WEIR_ERR_OVERLAP, weir_host_register, pages + 1100, 1);
    ASSERT_REFUSED(WEIR_ERR_OVERLAP, weir_host_register, pages, 64 * KIB);
    ASSERT_REFUSED(WEIR_ERR_OVERLAP, weir_host_register, pinned, KIB);
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_host_unregister, pinned);
    ASSERT_OK(weir_host_register(NULL, 0));

    ASSERT_OK(weir_host_register(pages, 1000));
    ASSERT_OK(weir_host_register(pages + 2000, 1000));
    ASSERT_OK(weir_host_unregister(pages + 1000));
    ASSERT(query(pages + 999).base == pages && query(pages + 2000).base == pages + 2000);
    ASSERT_OK(weir_memset(pages + 2000, 4, 1000));
    ASSERT_BYTES(pages + 2000, 4, 1000);
}

TEST(memory, a_copy_to_registered_memory_is_asynchronous, NEEDS_NOTHING)
{
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    struct test_delayed_release release;
    struct relay relay;

    relay_init(&relay, 0);
    relay.seen = (unsigned char *)map_pages(4 * KIB);
    ASSERT_OK(weir_host_register(relay.seen, 4 * KIB));
    relay_write(&relay, stream);
    relay_expect_ordered(&relay, stream);

    /* The caller may unmap the range once it is unregistered, so no copy may be left. */
    relay_write(&relay, stream);
    relay_read(&relay, stream);
    test_release_soon(&release, &relay.hold);
    ASSERT_OK(weir_host_unregister(relay.seen));
    ASSERT_BYTES(relay.seen, relay.value, RELAY_BYTES);
    ASSERT(test_released_by_now(&release));
}

TEST(memory, prefetch_keeps_the_bytes_and_does_not_wait, NEEDS_MANAGED)
{
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    char *managed = test_alloc(0, WEIR_MEMORY_MANAGED, MIB);
    struct test_hold hold;

    memset(managed, 6, MIB);
    for (int device = test_machine.devices - 1; device >= WEIR_HOST; device--)
        ASSERT_OK(weir_prefetch_async(managed, MIB, device, stream));
    ASSERT_OK(weir_stream_sync(stream));

    test_hold(&hold, stream);
    ASSERT_OK(weir_prefetch_async(managed + 1, MIB - 1, 0, stream));
    ASSERT_OK(weir_prefetch_async(NULL, 0, 0, stream));
    test_release(&hold);
    ASSERT_OK(weir_stream_sync(stream));
    ASSERT_BYTES(managed, 6, MIB);
}

TEST(memory, prefetch_takes_only_a_range_of_managed_memory, NEEDS_MANAGED | NEEDS_UNCHECKED)
{
    static char pageable[KIB];
    char *managed = test_alloc(0, WEIR_MEMORY_MANAGED, KIB);
    void *others[] = {NULL, pageable, test_alloc(0, WEIR_MEMORY_DEVICE, KIB),
                      test_alloc(0, WEIR_MEMORY_PINNED, KIB)};

    for (size_t i = 0; i < COUNT_OF(others); i++)
        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_prefetch_async, others[i], KIB, 0, NULL);
    ASSERT_REFUSED(WEIR_ERR_OUT_OF_BOUNDS, weir_prefetch_async, managed + 1, KIB, 0, NULL);
    ASSERT_REFUSED(WEIR_ERR_INVALID_DEVICE, weir_prefetch_async, managed, KIB, -2, NULL);
    ASSERT_REFUSED(WEIR_ERR_INVALID_DEVICE, weir_prefetch_async, managed, KIB, test_machine.devices,
                   NULL);
}

TEST(memory, a_release_waits_for_every_device_that_reaches_the_memory, NEEDS_TWO_DEVICES)
{
    static char registered[KIB];
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    void *source = test_alloc(0, WEIR_MEMORY_DEVICE, KIB);
    void *targets[4] = {test_alloc(1, WEIR_MEMORY_DEVICE, KIB),
                        test_alloc(1, WEIR_MEMORY_PINNED, KIB), registered};
    bool peers = false;

    ASSERT_OK(weir_peer_query(0, 1, &peers));
    if (peers)
        ASSERT_OK(weir_peer_enable(0, 1));
    ASSERT_OK(weir_memset(source, 1, KIB));
    ASSERT_OK(weir_device_set(1));
    ASSERT_OK(weir_host_register(registered, KIB));
    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, KIB, NULL, &targets[3]));
    ASSERT_OK(weir_device_sync(1));
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        struct test_delayed_release release;
        struct test_hold hold;

        test_hold(&hold, stream);
        ASSERT_OK(weir_memcpy_async(targets[i], source, KIB, stream));
        test_release_soon(&release, &hold);
        ASSERT_OK(targets[i] == registered ? weir_host_unregister(registered)
                                           : weir_free(targets[i]));
        ASSERT(test_released_by_now(&release));
    }
}
