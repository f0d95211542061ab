/* weir_upload_async: a short-lived host array for a stream. */
#include "tests/support/relay.h"

TEST(upload, takes_the_bytes_at_the_call_and_does_not_wait, NEEDS_NOTHING)
{
    static const size_t sizes[] = {1, 1000, 64 * KIB, MIB + 1, 9 * MIB};
    static const weir_memory sources[] = {WEIR_MEMORY_PAGEABLE, WEIR_MEMORY_PINNED};
    int device = test_machine.devices - 1;
    weir_stream stream = test_stream(device, WEIR_STREAM_NONBLOCKING);
    void *blocks[COUNT_OF(sizes)];
    weir_pointer_info info;
    struct relay relay;

    relay_init(&relay, device);
    for (size_t s = 0; s < COUNT_OF(sources); s++) {
        char *source = test_alloc(WEIR_HOST, sources[s], 9 * MIB);

        relay_write(&relay, stream);
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            memset(source, (int)(10 * s + i), sizes[i]);
            ASSERT_OK(weir_upload_async(source, sizes[i], stream, &blocks[i]));
            memset(source, 0xff, sizes[i]);
        }
        relay_finish(&relay);
        test_free(source);

        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            ASSERT_OK(weir_pointer_query(blocks[i], &info));
            ASSERT(info.kind == WEIR_MEMORY_DEVICE && info.device == device);
            ASSERT(info.base == blocks[i] && info.size == sizes[i]);
            ASSERT_BYTES(blocks[i], (int)(10 * s + i), sizes[i]);
            ASSERT_OK(weir_free_async(blocks[i], stream));
        }
        ASSERT_EQ(test_pool_stat(device, WEIR_MEMORY_DEVICE, WEIR_POOL_USED_BYTES), 0);
    }
}

TEST(upload, feeds_a_kernel_from_one_reused_array, NEEDS_KERNELS)
{
    enum { ROUNDS = 2000, LENGTH = 32 };
    weir_kernel add = test_kernel(0,
                                  "extern \"C\" __global__ void add(int *sums, const int *terms)\n"
                                  "{ sums[threadIdx.x] += terms[threadIdx.x]; }\n",
                                  "add");
    weir_stream stream = test_stream(0, 0);
    int terms[LENGTH];
    void *sums = test_alloc(0, WEIR_MEMORY_DEVICE, sizeof(terms));
    void *block;
    void *args[] = {&sums, &block};

    ASSERT_OK(weir_memset_async(sums, 0, sizeof(terms), stream));
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < LENGTH; i++)
            terms[i] = round * i;
        ASSERT_OK(weir_upload_async(terms, sizeof(terms), stream, &block));
        ASSERT_OK(
            weir_launch(add, (weir_dim3){1, 1, 1}, (weir_dim3){LENGTH, 1, 1}, 0, args, stream));
        ASSERT_OK(weir_free_async(block, stream));
    }
    ASSERT_OK(weir_memcpy(terms, sums, sizeof(terms)));
    for (int i = 0; i < LENGTH; i++)
        ASSERT_EQ(terms[i], ROUNDS * (ROUNDS - 1) / 2 * i);
}

TEST(upload, a_refused_one_leaves_no_block_behind, NEEDS_UNCHECKED)
{
    void *device_memory = test_alloc(0, WEIR_MEMORY_DEVICE, KIB);
    void *pinned = test_alloc(0, WEIR_MEMORY_PINNED, KIB);
    void *block = &block;

    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_upload_async, NULL, KIB, NULL, &block);
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_upload_async, device_memory, KIB, NULL, &block);
    ASSERT_REFUSED(WEIR_ERR_OUT_OF_BOUNDS, weir_upload_async, pinned, KIB + 1, NULL, &block);
    ASSERT_OK(weir_pool_set_limit(0, WEIR_MEMORY_DEVICE, 0));
    ASSERT_REFUSED(WEIR_ERR_OUT_OF_MEMORY, weir_upload_async, pinned, KIB, NULL, &block);
    ASSERT(block == &block);
    ASSERT_EQ(test_pool_stat(0, WEIR_MEMORY_DEVICE, WEIR_POOL_USED_BYTES), 0);
    ASSERT_EQ(test_pool_stat(0, WEIR_MEMORY_PINNED, WEIR_POOL_USED_BYTES), 0);
    ASSERT_OK(weir_upload_async(NULL, 0, NULL, &block));
    ASSERT(!block);
}
