/* WEIR_CHECK_OPTIONS. Each program runs in a child, since some of them act at its exit. */
#include "check_support.h"

static void *kept[3];

static void start(const char *options)
{
    checker_on();
    setenv("WEIR_CHECK_OPTIONS", options, 1);
}

static __attribute__((noinline)) void known_race(char *memory)
{
    ASSERT_OK(weir_check_access(memory, 8, WEIR_WRITE, test_stream(0, WEIR_STREAM_NONBLOCKING)));
    ASSERT_OK(weir_check_host_access(memory, 8, WEIR_READ));
}

static void race_and_overrun(void *options)
{
    start(options);

    char *memory = test_alloc(0, WEIR_MEMORY_PINNED, 64);
    known_race(memory);
    ASSERT_STATUS(weir_check_host_access(memory + 8, 64, WEIR_READ), WEIR_ERR_OUT_OF_BOUNDS);
}

static const char *output_under(void (*program)(void *), const char *options, int exit_code)
{
    struct test_child child = test_in_child(program, (void *)options);

    ASSERT_MSG(child.exit_code == exit_code, "exit code %d: %s", child.exit_code, child.output);
    return child.output;
}

TEST(check_options, a_kind_can_be_turned_off, NEEDS_UNCHECKED)
{
    ASSERT_CONTAINS(output_under(race_and_overrun, " ", 0), "2 findings");
    ASSERT_CONTAINS(output_under(race_and_overrun, "no-races", 0),
                    "(races: 0, lifetime errors: 0, bad addresses: 1)");
    ASSERT_CONTAINS(output_under(race_and_overrun, " No-Bounds,, no-races ", 0), ": 0 findings");
}

TEST(check_options, findings_are_suppressed_by_function_or_file, NEEDS_UNCHECKED)
{
    const char *output = output_under(race_and_overrun, "suppress=known", 0);

    ASSERT_CONTAINS(output, "2 findings");
    if (strstr(output, ".c:") == NULL)
        test_skip("no libdw or no debug information, so sites have no names");
    ASSERT_CONTAINS(output_under(race_and_overrun, "suppress=x suppress=known_*", 0),
                    "(races: 0, lifetime errors: 0, bad addresses: 1)");
    ASSERT_CONTAINS(output_under(race_and_overrun, "suppress=check_options.c", 0), ": 0 findings");
}

static void wild_kernel(void *options)
{
    start(options);
    ASSERT_OK(weir_launch(test_kernel(0, "__global__ void stray(int *p) { *p = 1; }", "stray"),
                          (weir_dim3){1, 1, 1}, (weir_dim3){1, 1, 1}, 0, (void *[]){kept}, NULL));
}

TEST(check_options, or_by_kernel, NEEDS_UNCHECKED | NEEDS_HOST | NEEDS_KERNELS)
{
    ASSERT_CONTAINS(output_under(wild_kernel, "suppress=other", 0), "1 finding");
    ASSERT_CONTAINS(output_under(wild_kernel, "suppress=st?ay", 0), ": 0 findings");
}

static void wild_template(void *options)
{
    start(options);
    ASSERT_OK(weir_launch(test_kernel(0,
                                      "template <class T> __global__ void put(T *p) { *p = 1; }"
                                      "template __global__ void put(int *);",
                                      "_Z3putIiEvPT_"),
                          (weir_dim3){1, 1, 1}, (weir_dim3){1, 1, 1}, 0, (void *[]){kept}, NULL));
}

TEST(check_options, whose_name_is_as_in_the_source, NEEDS_UNCHECKED | NEEDS_HOST | NEEDS_KERNELS)
{
    ASSERT_CONTAINS(output_under(wild_template, "", 0), "of \"void put<int>(int*)\" writes");
    ASSERT_CONTAINS(output_under(wild_template, "suppress=void*put<*", 0), ": 0 findings");
}

static void fail_anyway(void *options)
{
    race_and_overrun(options);
    exit(9);
}

TEST(check_options, findings_can_set_the_exit_status, NEEDS_UNCHECKED)
{
    ASSERT_CONTAINS(output_under(race_and_overrun, "exitcode=42", 42), "2 findings");
    output_under(race_and_overrun, "exitcode=42,no-races,no-bounds", 0);
    output_under(fail_anyway, "exitcode=42", 9);
}

static void allocate(void *options)
{
    start(options);
    for (volatile size_t i = 0; i < 2; i++)
        ASSERT_OK(weir_malloc(0, WEIR_MEMORY_DEVICE, 100, &kept[i]));
    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_PINNED, 200, NULL, &kept[2]));
}

static void allocate_and_shut_down(void *options)
{
    allocate(options);
    ASSERT_OK(weir_shutdown());
}

static void free_two(void)
{
    ASSERT_OK(weir_free(kept[1]));
    ASSERT_OK(weir_free_async(kept[2], NULL));
}

static void free_all_in_the_end(void *options)
{
    ASSERT_EQ(atexit(free_two), 0);
    allocate(options);
    test_free(kept[0]);
}

TEST(check_options, leaks_are_reported_on_request, NEEDS_UNCHECKED)
{
    const char *output = output_under(allocate, "leaks,exitcode=3", 3);

    ASSERT_CONTAINS(output, "weir: leak: memory is never freed");
    ASSERT_CONTAINS(output, "one of 2 allocations");
    ASSERT_CONTAINS(output, "200 bytes of pinned memory");
    ASSERT_CONTAINS(output, "2 findings");
    ASSERT_CONTAINS(output_under(allocate_and_shut_down, "leaks", 0), "2 findings");
    ASSERT_CONTAINS(output_under(free_all_in_the_end, "leaks", 0), ": 0 findings");
    ASSERT_CONTAINS(output_under(allocate, "", 0), ": 0 findings");
}

/* All but the last 8 bytes of the third row are set. */
static void download_rows(void *options)
{
    char back[256];

    start(options);

    char *rows = test_alloc(0, WEIR_MEMORY_DEVICE, 256);
    ASSERT_OK(weir_memset_async(rows, 0, 2 * 64 + 24, NULL));
    ASSERT_OK(weir_memcpy2d_async(back, 24, rows, 64, 24, 3, NULL));
    ASSERT_OK(weir_memcpy(test_alloc(0, WEIR_MEMORY_DEVICE, 256), rows, 256));
    ASSERT_EQ(weir_check_findings(), 0);
    ASSERT_OK(weir_memcpy2d_async(back, 32, rows, 64, 32, 3, NULL));
}

TEST(check_options, so_are_downloads_of_bytes_never_set, NEEDS_UNCHECKED | NEEDS_HOST)
{
    const char *output = output_under(download_rows, "uninitialised-downloads", 0);

    ASSERT_CONTAINS(output, "bytes 152 to 159 of 256");
    ASSERT_CONTAINS(output, "1 finding");
    ASSERT_CONTAINS(output_under(download_rows, "", 0), ": 0 findings");
}

TEST(check_options, a_bad_word_fails_the_first_call, NEEDS_NOTHING)
{
    static const char *const bad[] = {"leak",         "no-",         "no-such",     "suppress=",
                                      "exitcode=256", "exitcode=-1", "exitcode=1x", "leaks,=1"};
    int count;

    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        start(bad[i]);
        ASSERT_STATUS(weir_device_count(&count), WEIR_ERR_INVALID_VALUE);
        ASSERT_MESSAGE("WEIR_CHECK_OPTIONS");
        ASSERT_MESSAGE("no-uninitialised");
    }
    start(test_format("suppress=%5000s", "x"));
    ASSERT_STATUS(weir_device_count(&count), WEIR_ERR_INVALID_VALUE);
}
