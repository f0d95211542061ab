/* What weir knows of an address (R8). */
#include "tests/support/harness.h"

#include <stdatomic.h>

static weir_pointer_info query(const void *ptr)
{
    weir_pointer_info info;

    memset(&info, 0xff, sizeof(info));
    ASSERT_OK(weir_pointer_query(ptr, &info));
    for (size_t i = 0; i < COUNT_OF(info.reserved); i++)
        ASSERT_EQ(info.reserved[i], 0);
    return info;
}

static void expect_pageable(const void *ptr)
{
    weir_pointer_info info = query(ptr);

    ASSERT_EQ(info.kind, WEIR_MEMORY_PAGEABLE);
    ASSERT_EQ(info.device, WEIR_HOST);
    ASSERT(!info.base && info.size == 0 && !info.device_ptr);
}

static void expect_allocation(void *base, size_t size, weir_memory kind, int device)
{
    const size_t offsets[] = {0, size / 2, size - 1};

    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        char *ptr = (char *)base + offsets[i];
        weir_pointer_info info = query(ptr);

        ASSERT_EQ(info.kind, kind);
        ASSERT_EQ(info.device, kind == WEIR_MEMORY_PINNED ? WEIR_HOST : device);
        ASSERT_EQ(info.size, size);
        ASSERT(info.base == base && info.device_ptr == ptr);
    }
    ASSERT(query((char *)base + size).base != base);
}

TEST(pointer, an_unknown_address_is_pageable, NEEDS_NOTHING)
{
    static const uintptr_t odd[] = {1, (uintptr_t)1 << 47, (uintptr_t)1 << 63, UINTPTR_MAX};
    char *heap = test_alloc(WEIR_HOST, WEIR_MEMORY_PAGEABLE, KIB);

    for (int round = 0; round < 2; round++) {
        expect_pageable(NULL);
        expect_pageable(heap);
        expect_pageable(&heap);
        expect_pageable(odd);
        for (size_t i = 0; i < COUNT_OF(odd); i++)
            expect_pageable((const void *)odd[i]);
        uintptr_t known = (uintptr_t)test_alloc(0, WEIR_MEMORY_DEVICE, KIB);
        expect_pageable((const void *)(known | (uintptr_t)1 << 62));
    }
    free(heap);
}

TEST(pointer, weirs_memory_is_known_until_it_is_freed, NEEDS_NOTHING)
{
    static const size_t sizes[] = {1, 1000, 4096, 2 * MIB, 3 * MIB + 7};
    weir_memory last = test_machine.managed ? WEIR_MEMORY_MANAGED : WEIR_MEMORY_DEVICE;

    for (weir_memory kind = WEIR_MEMORY_PINNED; kind <= last; kind++) {
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            int device = (int)i % test_machine.devices;
            void *memory = test_alloc(device, kind, sizes[i]);

            expect_allocation(memory, sizes[i], kind, device);
            ASSERT_OK(weir_free(memory));
            expect_pageable(memory);
        }
    }
}

TEST(pointer, a_pool_block_is_an_allocation_of_its_own, NEEDS_NOTHING)
{
    enum { BLOCKS = 300 };
    struct test_random random = test_random_seed(2);
    int device = test_machine.devices - 1;
    weir_stream stream = test_stream(device, 0);
    void *blocks[BLOCKS];
    size_t sizes[BLOCKS];

    for (weir_memory kind = WEIR_MEMORY_PINNED; kind <= WEIR_MEMORY_DEVICE; kind++) {
        for (int i = 0; i < BLOCKS; i++) {
            sizes[i] = test_random_size(&random, 1, 2 * MIB);
            ASSERT_OK(weir_malloc_async(kind, sizes[i], stream, &blocks[i]));
        }
        for (int i = 0; i < BLOCKS; i += 2)
            ASSERT_OK(weir_free_async(blocks[i], stream));
        for (int i = 1; i < BLOCKS; i += 2)
            expect_allocation(blocks[i], sizes[i], kind, device);
    }
}

TEST(pointer, a_modules_global_is_device_memory, NEEDS_KERNELS)
{
    int device = test_machine.devices - 1;
    weir_module module = test_module(device,
                                     "__device__ int table[1000];\n"
                                     "extern \"C\" __global__ void touch() { table[0] = 1; }\n",
                                     NULL);
    void *table;
    size_t size;

    ASSERT_OK(weir_module_global(module, "table", &table, &size));
    expect_allocation(table, 1000 * sizeof(int), WEIR_MEMORY_DEVICE, device);
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_free, table);
    ASSERT_OK(weir_memset(table, 8, size));
    ASSERT_BYTES(table, 8, size);
}

TEST(pointer, an_allocation_past_4_gib_keeps_its_size, NEEDS_GPU | NEEDS_HEAVY)
{
    const struct vendor *vendor = test_vendor();
    const size_t size = 4 * GIB + 3;
    void *memory;

    if (weir_malloc(0, WEIR_MEMORY_DEVICE, size, &memory) == WEIR_ERR_OUT_OF_MEMORY)
        test_skip("needs 4 GiB on the device");
    expect_allocation(memory, size, WEIR_MEMORY_DEVICE, 0);
    ASSERT_OK(weir_free(memory));
    ASSERT_VENDOR_OK(vendor->device_set(0));
    ASSERT_VENDOR_OK(vendor->alloc(WEIR_MEMORY_DEVICE, size, &memory));
    expect_allocation(memory, size, WEIR_MEMORY_DEVICE, 0);
}

static void expect_usable(void *memory, size_t size)
{
    ASSERT_OK(weir_memset(memory, 0x5c, size));
    ASSERT_BYTES(memory, 0x5c, size);
}

TEST(pointer, the_vendors_memory_is_known_from_before_the_start_until_freed, NEEDS_VENDOR)
{
    const struct vendor *vendor = test_vendor();
    weir_memory last = test_machine.managed ? WEIR_MEMORY_MANAGED : WEIR_MEMORY_DEVICE;
    int device = test_machine.devices - 1;
    const size_t size = 3 * MIB;
    void *memory[WEIR_MEMORY_MANAGED + 1];

    ASSERT_VENDOR_OK(vendor->device_set(device));
    for (int round = 0; round < 2; round++) {
        for (weir_memory kind = WEIR_MEMORY_PINNED; kind <= last; kind++)
            ASSERT_VENDOR_OK(vendor->alloc(kind, size, &memory[kind]));
        for (weir_memory kind = WEIR_MEMORY_PINNED; kind <= last; kind++) {
            expect_allocation(memory[kind], size, kind, device);
            expect_usable(memory[kind], size);
            if (!test_machine.checked)
                ASSERT_REFUSED(WEIR_ERR_OUT_OF_BOUNDS, weir_memset, memory[kind], 0, size + 1);
        }
        for (weir_memory kind = WEIR_MEMORY_PINNED; kind <= last; kind++) {
            if (round == 0)
                ASSERT_VENDOR_OK(vendor->release(kind, memory[kind]));
            else
                ASSERT_OK(weir_free(memory[kind]));
            expect_pageable(memory[kind]);
        }
    }
}

TEST(pointer, an_answer_about_foreign_memory_is_never_cached, NEEDS_VENDOR)
{
    static _Alignas(4096) char range[8192];
    const struct vendor *vendor = test_vendor();

    ASSERT_VENDOR_OK(vendor->device_set(0));
    for (int round = 0; round < 2; round++) {
        expect_pageable(range);
        ASSERT_VENDOR_OK(vendor->host_register(range, sizeof(range)));
        ASSERT_EQ(query(range + 1).kind, WEIR_MEMORY_PINNED);
        expect_usable(range, sizeof(range));
        ASSERT_REFUSED(WEIR_ERR_OVERLAP, weir_host_register, range, sizeof(range));
        ASSERT_VENDOR_OK(vendor->host_unregister(range));
    }
    expect_pageable(range);
}

TEST(pointer, memory_from_the_vendors_pool_is_device_memory, NEEDS_VENDOR)
{
    const struct vendor *vendor = test_vendor();
    void *stream;
    void *memory;

    ASSERT_VENDOR_OK(vendor->device_set(0));
    ASSERT_VENDOR_OK(vendor->stream_create(false, &stream));
    if (vendor->pool_alloc(MIB, stream, &memory) == VENDOR_UNSUPPORTED)
        test_skip("the vendor's library has no pools");
    ASSERT_VENDOR_OK(vendor->stream_sync(stream));
    expect_allocation(memory, MIB, WEIR_MEMORY_DEVICE, 0);
    expect_usable(memory, MIB);
    ASSERT_VENDOR_OK(vendor->pool_release(memory, stream));
    ASSERT_VENDOR_OK(vendor->stream_sync(stream));

    /* What becomes of a freed block is the vendor's to say. */
    weir_memory kind;
    ASSERT_VENDOR_OK(vendor->pointer_query(memory, &kind));
    ASSERT_EQ(query(memory).kind, kind);
}

TEST(pointer, mapped_virtual_memory_is_device_memory, NEEDS_VENDOR)
{
    const struct vendor *vendor = test_vendor();
    void *memory;

    ASSERT_VENDOR_OK(vendor->device_set(0));
    int code = vendor->virtual_alloc(4 * MIB, &memory);
    if (code == VENDOR_UNSUPPORTED)
        test_skip("the vendor's library has no virtual-memory calls");
    ASSERT_VENDOR_OK(code);
    expect_allocation(memory, 4 * MIB, WEIR_MEMORY_DEVICE, 0);
    expect_usable(memory, 4 * MIB);
    ASSERT_VENDOR_OK(vendor->virtual_release(memory, 4 * MIB));
    expect_pageable(memory);
}

struct churn {
    void *steady[64];
    atomic_int writers;
};

static void query_or_churn(int index, void *data)
{
    struct churn *churn = data;
    struct test_random random = test_random_seed((uint64_t)index);
    weir_stream stream = test_stream(0, 0);

    for (int step = 0; index < 2 && step < 4000; step++) {
        size_t size = test_random_size(&random, 1, 4 * MIB);
        void *block;

        ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, size, stream, &block));
        expect_allocation(block, size, WEIR_MEMORY_DEVICE, 0);
        ASSERT_OK(weir_free_async(block, stream));
        if (step % 200 == 0)
            ASSERT_OK(weir_pool_trim(0, WEIR_MEMORY_DEVICE, 0));
    }
    churn->writers -= index < 2;
    while (churn->writers > 0) {
        size_t i = test_random_below(&random, COUNT_OF(churn->steady));
        expect_allocation(churn->steady[i], 1000 + i, WEIR_MEMORY_DEVICE, 0);
    }
}

TEST(pointer, answers_hold_while_other_threads_allocate, NEEDS_NOTHING)
{
    struct churn churn = {.writers = 2};

    for (size_t i = 0; i < COUNT_OF(churn.steady); i++) {
        if (i % 2)
            churn.steady[i] = test_alloc(0, WEIR_MEMORY_DEVICE, 1000 + i);
        else
            ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, 1000 + i, NULL, &churn.steady[i]));
    }
    test_on_threads(4, query_or_churn, &churn);
}
