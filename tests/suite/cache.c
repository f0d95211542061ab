/* The disk cache, seen from outside. tests/unit/kernel_cache.c counts compiles and tries more. */
#include "kernel_support.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

static void use_cache(const char *name)
{
    setenv("WEIR_CACHE_DIR", test_scratch_path(name), 1);
}

/* Opens the device first, so that the built-in kernels go to another cache. */
static void start_with_an_empty_cache(void)
{
    size_t free_bytes, total_bytes;

    ASSERT_OK(weir_device_memory(0, &free_bytes, &total_bytes));
    use_cache("cache");
}

static const char *only_entry(struct stat *info)
{
    glob_t found;

    ASSERT_EQ(glob(test_scratch_path("cache/*/*"), 0, NULL, &found), 0);
    ASSERT_EQ(found.gl_pathc, 1);
    const char *path = test_format("%s", found.gl_pathv[0]);
    globfree(&found);
    ASSERT_EQ(stat(path, info), 0);
    return path;
}

TEST(cache, an_entry_is_private_reused_and_rebuilt_if_damaged, NEEDS_KERNELS)
{
    struct stat first, second;

    start_with_an_empty_cache();
    ASSERT_EQ(answer_from(ANSWER("5"), "k.cu", NULL), 5);
    const char *path = only_entry(&first);
    ASSERT_EQ(first.st_mode & (S_IRWXG | S_IRWXO), 0);

    /* A second link keeps the inode's number from being used again. */
    ASSERT_EQ(link(path, test_scratch_path("kept")), 0);
    ASSERT_EQ(answer_from(ANSWER("5"), "k.cu", NULL), 5);
    only_entry(&second);
    ASSERT_EQ(second.st_ino, first.st_ino);

    ASSERT_EQ(truncate(path, first.st_size / 2), 0);
    ASSERT_EQ(answer_from(ANSWER("5"), "k.cu", NULL), 5);
    only_entry(&second);
    ASSERT(second.st_ino != first.st_ino && second.st_size > first.st_size / 2);
}

TEST(cache, a_changed_or_shadowed_header_is_never_stale, NEEDS_KERNELS)
{
    const char *const *options =
        WORDS("-I", test_scratch_path("a"), "-I", test_scratch_path("b"), "-DHEADER=<value.h>");
    const char *sources[] = {"#include <outer.h>\n" ANSWER("VALUE"),
                             "#include HEADER\n" ANSWER("VALUE")};
    const char *const steps[] = {"b/value.h", "b/value.h", "a/value.h"};

    use_cache("cache");
    scratch_file("b/outer.h", "#include <value.h>\n");
    for (int step = 0; step < 3; step++) {
        scratch_file(steps[step], test_format("#define VALUE %d\n", step));
        for (size_t i = 0; i < COUNT_OF(sources); i++)
            ASSERT_EQ(answer_from(sources[i], "k.cu", options), step);
    }
}

TEST(cache, a_folder_that_cannot_be_made_only_loses_the_cache, NEEDS_KERNELS)
{
    scratch_file("file", "");
    use_cache("file/cache");
    ASSERT_EQ(answer_from(ANSWER("6"), "k.cu", NULL), 6);
}

TEST(cache, a_bad_size_fails_the_first_call, NEEDS_NOTHING)
{
    int count;

    setenv("WEIR_CACHE_SIZE", "plenty", 1);
    ASSERT_STATUS(weir_device_count(&count), WEIR_ERR_INVALID_VALUE);
    ASSERT_MESSAGE("WEIR_CACHE_SIZE");
}
