/* What the host backend's memory costs the process while it is untouched. */
#include "tests/support/harness.h"

#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static size_t mapping_count(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    size_t count = 0;

    ASSERT(maps != NULL);
    for (int letter; (letter = getc(maps)) != EOF;)
        count += letter == '\n';
    ASSERT_EQ(fclose(maps), 0);
    return count;
}

static size_t peak_resident_bytes(void)
{
    struct rusage usage;

    ASSERT_EQ(getrusage(RUSAGE_SELF, &usage), 0);
    return (size_t)usage.ru_maxrss * KIB;
}

/* The host backend's device memory is the process's own. */
static char *junk(size_t size)
{
    char *memory = test_alloc(0, WEIR_MEMORY_DEVICE, size);

    ASSERT(memory[0] != 0 && memory[size / 2] != 0 && memory[size - 1] != 0);
    return memory;
}

TEST(host_memory, a_large_node_needs_few_mappings, NEEDS_HOST | NEEDS_PLAIN_HEAP)
{
    setenv("WEIR_HOST_MEMORY", "512G", 1);

    char *small = junk(8 * MIB), *large = junk(300 * GIB);
    ASSERT(mapping_count() < 16384 && peak_resident_bytes() < 256 * MIB);
    memset(large, 0, 128 * MIB);
    ASSERT(large[128 * MIB] != 0 && memchr(small, 0, 8 * MIB) == NULL);
    test_free(large);
    ASSERT(mapping_count() < 1000);
}

TEST(host_memory, so_do_more_allocations_than_there_are_mappings, NEEDS_HOST | NEEDS_PLAIN_HEAP)
{
    setenv("WEIR_HOST_MEMORY", "512G", 1);
    for (int i = 0; i < 70000; i++)
        test_alloc(0, WEIR_MEMORY_DEVICE, 4 * MIB);
    junk(4 * MIB);
    ASSERT(mapping_count() < 32768 && peak_resident_bytes() < 256 * MIB);
}

TEST(host_memory, and_the_holes_among_many_small_ones, NEEDS_HOST | NEEDS_PLAIN_HEAP | NEEDS_HEAVY)
{
    static char *blocks[50000];

    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = memset(junk(8), 0, 8);
    for (size_t i = 0; i < COUNT_OF(blocks); i += 2)
        test_free(blocks[i]);
    ASSERT(mapping_count() < 16384);
    for (size_t i = 0; i < COUNT_OF(blocks); i += 2)
        ASSERT(junk(8) != blocks[i + 1] && blocks[i + 1][0] == 0);
}

TEST(host_memory, a_sound_module_that_finds_no_mapping_is_out_of_memory,
     NEEDS_HOST | NEEDS_PLAIN_HEAP)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), pages = 2 * MIB;
    const char *source = "__global__ void k() {}";
    weir_module module;
    size_t used = 1;

    ASSERT_OK(weir_module_compile(0, source, NULL, NULL, &module));

    char *space = mmap(NULL, pages * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ASSERT(space != MAP_FAILED);
    while (used < pages && mprotect(space + used * page, page, PROT_READ) == 0)
        used += 2;
    if (used >= pages)
        test_skip("vm.max_map_count is too large to reach");
    ASSERT_EQ(munmap(space, 2 * page), 0);

    weir_status status = weir_module_compile(0, source, NULL, NULL, &module);
    ASSERT_EQ(munmap(space + 2 * page, (pages - 2) * page), 0);
    ASSERT_STATUS(status, WEIR_ERR_OUT_OF_MEMORY);
    ASSERT_MESSAGE("vm.max_map_count");
    ASSERT_OK(weir_module_compile(0, source, NULL, NULL, &module));
}

static void allocate_under_limit(void *limit)
{
    struct rlimit before;
    void *huge;

    ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &(struct rlimit){*(size_t *)limit, before.rlim_max}), 0);
    ASSERT(memchr(junk(9 * MIB), 0, 9 * MIB) == NULL);
    if (*(size_t *)limit >= MIB) {
        junk(4 * GIB);
        ASSERT(peak_resident_bytes() < 256 * MIB);
    }
    ASSERT_REFUSED(WEIR_ERR_OUT_OF_MEMORY, weir_malloc, 0, WEIR_MEMORY_DEVICE, 16384 * GIB, &huge);
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &before), 0);
}

TEST(host_memory, holds_junk_under_a_file_size_limit, NEEDS_HOST | NEEDS_PLAIN_HEAP)
{
    size_t limits[] = {0, 5000, MIB + 512};

    setenv("WEIR_HOST_MEMORY", "32T", 1);
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct test_child child = test_in_child(allocate_under_limit, &limits[i]);

        ASSERT_MSG(child.exit_code == 0, "exit code %d: %s", child.exit_code, child.output);
    }
}

static void assert_wild(const char *memory, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(double)) {
        union {
            double wide;
            float narrow;
            uint16_t half;
            int32_t whole;
        } value;

        memcpy(&value, memory + at, sizeof(value));
        ASSERT(isnan(value.wide) && isnan(value.narrow) && value.whole > 2000000000);
        ASSERT((value.half & 0x7f80) == 0x7f80 && (value.half & 0x7f) != 0); /* and as bfloat16 */
    }
}

TEST(host_memory, new_memory_is_wild_in_every_type, NEEDS_HOST)
{
    assert_wild(test_alloc(0, WEIR_MEMORY_DEVICE, 200), 200);
    assert_wild(test_alloc(0, WEIR_MEMORY_MANAGED, 5 * MIB), 5 * MIB);
}

TEST(host_memory, under_the_checker_so_is_a_reused_pool_block, NEEDS_HOST)
{
    const weir_memory kinds[] = {WEIR_MEMORY_DEVICE, WEIR_MEMORY_PINNED};

    setenv("WEIR_CHECK", "1", 1);
    for (size_t round = 0; round < 8; round++) {
        void *block;

        ASSERT_OK(weir_malloc_async(kinds[round / 4], 9000, NULL, &block));
        ASSERT_OK(weir_stream_sync(NULL));
        assert_wild(block, 9000);
        ASSERT_OK(weir_memset_async((char *)block + 100, 0, 8900, NULL));
        ASSERT_OK(weir_free_async(block, NULL));
    }
}

TEST(host_memory, a_small_overrun_harms_nothing_else, NEEDS_HOST)
{
    enum { COUNT = 64, SLACK = 1024 };
    char *blocks[COUNT], *heap[COUNT];

    for (size_t i = 0; i < COUNT; i++) {
        blocks[i] = memset(test_alloc(0, WEIR_MEMORY_DEVICE, 128 * (i + 1)), 1, 128 * (i + 1));
        heap[i] = calloc(1, 64);
    }
    for (size_t i = 0; i < COUNT; i++) {
        memset(blocks[i] - SLACK, 2, SLACK);
        memset(blocks[i] + 128 * (i + 1), 2, SLACK);
    }
    for (size_t i = 0; i < COUNT; i++) {
        ASSERT(memchr(blocks[i], 2, 128 * (i + 1)) == NULL && memchr(heap[i], 2, 64) == NULL);
        test_free(blocks[i]);
        free(heap[i]);
    }
}

TEST(host_memory, takes_no_closed_standard_stream, NEEDS_HOST)
{
    close(STDIN_FILENO);
    junk(8 * MIB);
    ASSERT_EQ(write(STDIN_FILENO, "", 1), -1);
}
