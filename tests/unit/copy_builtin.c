/* The built-in kernels load where they should, since copies would quietly go without them. */
#include "tests/support/harness.h"

#include "common/copy/builtin.h"

static bool loads_under(const char *route, const char **text)
{
    wr_device *device = NULL;

    ASSERT(setenv("WEIR_COPY_ROUTE", route, 1) == 0);
    ASSERT_OK(weir_device_set(0));
    ASSERT_OK(wr_device_open(0, &device));
    return wr_builtin_loaded(device, text);
}

TEST(copy_builtin, they_load_when_asked_for, NEEDS_KERNELS)
{
    const char *text = NULL;
    bool loaded = loads_under("kernel", &text);

    ASSERT_MSG(loaded, "%s", text);
}

TEST(copy_builtin, they_load_by_default_on_a_gpu_alone, NEEDS_KERNELS)
{
    const char *text = NULL;

    ASSERT_EQ(loads_under("auto", &text), test_machine.gpu);
}

TEST(copy_builtin, they_can_be_turned_off, NEEDS_KERNELS)
{
    const char *text = NULL;

    ASSERT(!loads_under("vendor", &text));
    ASSERT_CONTAINS(text, "WEIR_COPY_ROUTE");
}
