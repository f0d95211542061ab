/* Uses that fall outside an allocation's life. */
#include "check_support.h"

#include <sys/mman.h>

static char *pool_block(weir_memory kind, weir_stream stream)
{
    void *block;

    ASSERT_OK(weir_malloc_async(kind, 256, stream, &block));
    return block;
}

static void use_before_allocation(struct scene *s)
{
    char *block = pool_block(WEIR_MEMORY_DEVICE, s->a);

    if (s->mended)
        ASSERT_OK(weir_stream_wait_stream(s->b, s->a));
    ASSERT_OK(weir_memset_async(block, 0, 256, s->b));
}

static void host_writes_new_block(struct scene *s)
{
    char *block = pool_block(s->mended ? WEIR_MEMORY_PINNED : WEIR_MEMORY_DEVICE, s->a);

    ASSERT_OK(weir_check_host_access(block, 256, WEIR_WRITE));
}

static void free_before_allocation(struct scene *s)
{
    char *block = pool_block(WEIR_MEMORY_DEVICE, s->a);

    ASSERT_OK(weir_free_async(block, s->mended ? s->a : s->b));
}

TEST(check_lifetime, use_before_a_stream_ordered_allocation, NEEDS_UNCHECKED)
{
    ASSERT_CONTAINS(scenario_both(use_before_allocation, "weir: use before allocation"),
                    "weir_malloc_async allocates on stream \"a\"");
    scenario_both(host_writes_new_block, "weir: use before allocation");
    scenario_both(free_before_allocation, "weir: use before allocation");
}

static void free_while_read(struct scene *s)
{
    char *block = pool_block(WEIR_MEMORY_DEVICE, s->a);

    ASSERT_OK(weir_stream_sync(s->a));
    ASSERT_OK(weir_memcpy_async(s->pinned, block + 8, 8, s->b));
    if (s->mended)
        ASSERT_OK(weir_stream_wait_stream(s->a, s->b));
    ASSERT_OK(weir_free_async(block, s->a));
}

static void async_free_of_plain_memory(struct scene *s)
{
    ASSERT_OK(weir_check_access(s->device, 8, WEIR_READ, s->b));
    ASSERT_OK(weir_free_async(s->device, s->mended ? s->b : s->a));
}

static void free_during_send(struct scene *s)
{
    ASSERT_OK(weir_check_host_begin(s->pinned, 8, WEIR_READ));
    if (s->mended)
        ASSERT_OK(weir_check_host_end(s->pinned));
    ASSERT_OK(weir_free(s->pinned));
}

TEST(check_lifetime, a_free_must_follow_every_use, NEEDS_UNCHECKED)
{
    ASSERT_CONTAINS(scenario_both(free_while_read, "weir: early free"), "bytes 8 to 15 of 256");
    scenario_both(async_free_of_plain_memory, "weir: early free");
    scenario_both(free_during_send, "weir: early free");
}

/* A pool call gives its stream no work, so the null-stream rule passes no order through it. */
static void allocation_between_streams(struct scene *s)
{
    ASSERT_OK(weir_check_access(s->device, 8, WEIR_WRITE, test_stream(0, 0)));
    if (s->mended)
        ASSERT_OK(weir_memset_async(s->other_device, 0, 8, NULL));
    pool_block(WEIR_MEMORY_DEVICE, NULL);
    ASSERT_OK(weir_check_access(s->device, 8, WEIR_READ, test_stream(0, 0)));
}

static void wait_for_pool_calls(struct scene *s)
{
    weir_stream blocking = test_stream(0, 0);

    ASSERT_OK(weir_check_access(s->pinned, 8, WEIR_WRITE, NULL));
    ASSERT_OK(weir_free_async(pool_block(WEIR_MEMORY_DEVICE, blocking), blocking));
    ASSERT_OK(weir_stream_sync(s->mended ? NULL : blocking));
    ASSERT_OK(weir_check_host_access(s->pinned, 8, WEIR_READ));
}

static void blocks_cross_the_null_stream(struct scene *s)
{
    weir_stream streams[] = {NULL, test_stream(0, 0)};

    (void)s;
    for (int i = 0; i < 2; i++) {
        char *block = pool_block(WEIR_MEMORY_DEVICE, streams[i]);

        ASSERT_OK(weir_memset_async(block, 0, 8, streams[1 - i]));
        ASSERT_OK(weir_free_async(block, streams[i]));
    }
}

TEST(check_lifetime, pool_calls_order_their_block_and_nothing_else, NEEDS_UNCHECKED)
{
    scenario_both(allocation_between_streams, "weir: race");
    scenario_both(wait_for_pool_calls, "weir: race");
    scenario_run(blocks_cross_the_null_stream, true, 0);
}

static void used_by_another_device(struct scene *s)
{
    weir_stream far = test_stream(1, WEIR_STREAM_NONBLOCKING);

    ASSERT_OK(weir_memset_async(s->pinned, 0, SCENE_BYTES, far));
    ASSERT_OK(weir_memset_async(s->device, 0, SCENE_BYTES, far));
    ASSERT_OK(weir_free(s->device));
    ASSERT_OK(weir_memset_async(s->pinned, 0, SCENE_BYTES, far));
    ASSERT_OK(s->mended ? weir_free(s->pinned) : weir_free_async(s->pinned, s->a));
}

TEST(check_lifetime, only_weir_free_waits_for_other_devices, NEEDS_UNCHECKED | NEEDS_TWO_DEVICES)
{
    scenario_both(used_by_another_device, "weir: early free");
}

static void copy_from_freed_block(struct scene *s)
{
    char *block = pool_block(WEIR_MEMORY_DEVICE, s->a);

    if (!s->mended)
        ASSERT_OK(weir_free_async(block, s->a));
    ASSERT_STATUS(weir_memcpy_async(s->pinned, block, 8, s->a),
                  s->mended ? WEIR_OK : WEIR_ERR_INVALID_VALUE);
}

static void host_reads_freed_block(struct scene *s)
{
    char *block = pool_block(WEIR_MEMORY_PINNED, s->a);

    if (!s->mended)
        ASSERT_OK(weir_free_async(block, s->a));
    ASSERT_OK(weir_check_host_access(block, 8, WEIR_READ));
}

TEST(check_lifetime, use_of_a_freed_pool_block, NEEDS_UNCHECKED)
{
    ASSERT_CONTAINS(scenario_both(copy_from_freed_block, "weir: use after free"),
                    "weir_free_async frees on stream \"a\"");
    scenario_both(host_reads_freed_block, "weir: use after free");
}

static void copy_from_released(struct scene *s)
{
    if (!s->mended)
        ASSERT_OK(weir_free(s->device));
    ASSERT_STATUS(weir_memcpy_async(s->pinned, s->device + 8, 8, s->a),
                  s->mended ? WEIR_OK : WEIR_ERR_INVALID_VALUE);
}

static void fill_released(struct scene *s)
{
    if (!s->mended)
        ASSERT_OK(weir_free(s->pinned));
    ASSERT_STATUS(weir_memset(s->pinned, 0, 8), s->mended ? WEIR_OK : WEIR_ERR_INVALID_VALUE);
}

TEST(check_lifetime, use_of_released_memory_is_refused, NEEDS_UNCHECKED)
{
    ASSERT_CONTAINS(scenario_both(copy_from_released, "weir: use after free"),
                    "weir_free frees on the host");
    ASSERT_MESSAGE("was freed");
    scenario_both(fill_released, "weir: use after free");
}

/* What malloc would do, were it given the address. */
static void address_comes_back(struct scene *s)
{
    char *freed = test_alloc(0, WEIR_MEMORY_DEVICE, MIB);
    char *page = freed + 512 * KIB - (uintptr_t)freed % (64 * KIB);

    ASSERT_OK(weir_free(freed));
    ASSERT(mmap(page, 64 * KIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
                0) == page);
    ASSERT_OK(weir_memcpy_async(s->device, page, 64, s->a));
    ASSERT_OK(weir_memset(page, 0, 64));
}

TEST(check_lifetime, an_address_that_is_mapped_again_is_not_freed, NEEDS_HOST)
{
    scenario_run(address_comes_back, true, 0);
}

static void blocks_are_reused(struct scene *s)
{
    char *first = NULL;
    bool reused = false;

    for (int round = 0; round < 200; round++) {
        weir_stream stream = round % 8 < 4 ? s->a : s->b;
        char *block = pool_block(WEIR_MEMORY_DEVICE, stream);

        reused |= block == first;
        first = first != NULL ? first : block;
        ASSERT_OK(weir_memset_async(block, 0, 256, stream));
        ASSERT_OK(weir_free_async(block, stream));
        if (round % 50 == 0)
            test_sleep_ms(2); /* lets the pool see that the other stream's blocks are idle */
    }
    ASSERT(reused);
}

static void unregistered_memory(struct scene *s)
{
    static char array[SCENE_BYTES];

    ASSERT_OK(weir_host_register(array, sizeof(array)));
    ASSERT_OK(weir_memcpy_async(array, s->device, 64, s->a));
    ASSERT_OK(weir_host_unregister(array));
    ASSERT_OK(weir_memcpy_async(s->other_device, array, 64, s->b));
}

TEST(check_lifetime, memory_starts_afresh_when_it_is_reused, NEEDS_NOTHING)
{
    scenario_run(blocks_are_reused, true, 0);
    scenario_run(unregistered_memory, true, 0);
}
