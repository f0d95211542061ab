#include "double.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

void *test_double_symbol(const char *name)
{
    /* tests/doubles/run gives the HIP double the name of each major version. */
    void *library = dlopen(test_can(NEEDS_CUDA) ? "libcuda.so.1" : "libamdhip64.so.5", RTLD_NOW);

    ASSERT_MSG(library, "%s", dlerror());
    return dlsym(library, name);
}

struct double_control *test_double(void)
{
    static struct double_control *control;

    if (!control) {
        ASSERT_MSG(VENDOR(double_control), "WEIR_TEST_DOUBLE is set, but the library is no double");
        control = VENDOR(double_control)();
    }
    return control;
}

void test_double_fail(const char *prefix, int code)
{
    test_double()->fail_only = prefix;
    test_double()->fail_with = code;
    test_double()->fail_at = 1;
}

void test_expect_trap(void (*fn)(void *data), const char *part)
{
    ASSERT_EQ(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}), 0);

    struct test_child child = test_in_child(fn, NULL);
    ASSERT_MSG(child.exit_code == 128 + SIGABRT, "no trap for \"%s\": exit code %d: %s", part,
               child.exit_code, child.output);
    ASSERT_CONTAINS(child.output, "test double: ");
    ASSERT_CONTAINS(child.output, part);
}

void test_expect_exit(void (*fn)(void *data), void *data)
{
    struct test_child child = test_in_child(fn, data);

    ASSERT_MSG(child.exit_code == 0, "exit code %d: %s", child.exit_code, child.output);
}

weir_image test_relocatable_image(const char *words)
{
    enum { BYTES = 256, BLOCK_AT = 4, LENGTH_AT = 8, BODY_AT = 12, STRING_TABLE = 23 };
    static char images[2][BYTES];
    static unsigned made;
    char *image = memset(images[made++ % 2], 0, BYTES);

    if (test_can(NEEDS_CUDA))
        return (weir_image){
            image, (size_t)snprintf(image, BYTES, ".version 8.0\n.target sm_90\n// %s\n", words)};

    /* LLVM bitcode of one block. */
    (void)snprintf(image, BYTES, "BC\xc0\xde");
    image[BLOCK_AT] = STRING_TABLE << 2 | 1;
    image[LENGTH_AT] = (BYTES - BODY_AT) / 4;
    (void)snprintf(image + BODY_AT, BYTES - BODY_AT, "%s", words);
    return (weir_image){image, BYTES};
}
