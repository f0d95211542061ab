/* What the host backend's memory costs the process while it is untouched. */
#include "tests/support/harness.h"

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

TEST(host_memory, takes_no_closed_standard_stream, NEEDS_HOST)
{
    close(STDIN_FILENO);
    junk(8 * MIB);
    ASSERT_EQ(write(STDIN_FILENO, "", 1), -1);
}
