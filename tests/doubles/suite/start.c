/* Starting on a driver that is absent, a stub, too old, of another version or broken. */
#include "double.h"

#include <unistd.h>

enum { CUDA_DRIVER_MISMATCH = 803, HIP_INVALID_DEVICE = 101, HIP_MAJOR_VERSION = 10000000 };

static void expect_no_device(const char *why)
{
    int count = -1;
    void *memory;

    ASSERT_OK(weir_device_count(&count));
    ASSERT_EQ(count, 0);
    ck_assert_str_eq(weir_backend_name(), "none");
    ASSERT_REFUSED(WEIR_ERR_NO_DEVICE, weir_malloc, 0, WEIR_MEMORY_DEVICE, KIB, &memory);
    ASSERT_MESSAGE(why);
    test_double()->check_thread();
}

/* With no backend named too: a broken driver must not send a job to the CPU. */
static void expect_broken(const char *why)
{
    int count = -1;

    ASSERT_REFUSED(WEIR_ERR_BACKEND, weir_device_count, &count);
    ASSERT_MESSAGE(why);
    ASSERT_EQ(count, -1);
    test_double()->check_thread();
    if (test_can(NEEDS_HIP) && access("/dev/nvidiactl", F_OK) == 0)
        return; /* CUDA would come first */
    unsetenv("WEIR_BACKEND");
    ASSERT_REFUSED(WEIR_ERR_BACKEND, weir_device_count, &count);
    ASSERT_MESSAGE(why);
}

TEST(start, a_missing_libcuda_is_named, NEEDS_CUDA_DOUBLE)
{
    unsetenv("LD_LIBRARY_PATH");

    struct test_child info =
        test_run_program((const char *[]){test_build_path("tools/weir-info"), NULL});
    if (strstr(info.output, "libcuda.so.1 (CUDA "))
        test_skip("this machine has a libcuda");
    ASSERT_CONTAINS(info.output, "no NVIDIA driver was found (libcuda.so.1");
}

TEST(start, a_stub_libcuda_is_no_device, NEEDS_CUDA_DOUBLE)
{
    test_double()->is_stub = true;
    expect_no_device("libcuda.so.1 is the toolkit's stub");
}

TEST(start, an_old_libcuda_is_an_error_with_both_versions, NEEDS_CUDA_DOUBLE)
{
    test_double()->version = 11080;
    expect_broken("too old: it supports CUDA 11.8, and weir needs 12.0");
}

TEST(start, a_libcuda_that_does_not_match_the_kernel_is_an_error, NEEDS_CUDA_DOUBLE)
{
    test_double()->start_error = CUDA_DRIVER_MISMATCH;
    expect_broken("cuInit");
    ASSERT_EQ(weir_error_native(), CUDA_DRIVER_MISMATCH);
}

TEST(start, another_rocm_under_this_ones_name_is_an_error, NEEDS_HIP_DOUBLE)
{
    int built_for = test_double()->version / HIP_MAJOR_VERSION;

    test_double()->version += HIP_MAJOR_VERSION;
    expect_broken(
        test_format("is HIP %d, but weir was built for HIP %d", built_for + 1, built_for));
}

TEST(start, rocm_may_call_no_gpu_an_invalid_device, NEEDS_HIP_DOUBLE)
{
    test_double()->start_error = HIP_INVALID_DEVICE;
    expect_no_device("/dev/kfd");
}

TEST(start, no_gpu_points_to_the_visibility_variable, NEEDS_DOUBLE)
{
    test_double()->devices = 0;
    expect_no_device(test_can(NEEDS_CUDA) ? "CUDA_VISIBLE_DEVICES" : "HIP_VISIBLE_DEVICES");
}

/* The doubles ignore these variables, so any change would be weir's doing. */
TEST(start, the_visibility_variables_are_left_to_the_driver, NEEDS_DOUBLE)
{
    static const char *const names[] = {"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                                        "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"};
    static const char *const values[] = {"", "1", "1,0", "-1", "GPU-8932f937-d72c-4106"};

    for (size_t value = 0; value < COUNT_OF(values); value++) {
        const char *name;
        int count = 0;

        for (size_t i = 0; i < COUNT_OF(names); i++)
            setenv(names[i], values[value], 1);
        ASSERT_OK(weir_device_count(&count));
        ASSERT_EQ(count, DOUBLE_DEVICES);
        ASSERT_OK(weir_device_get_text(0, WEIR_DEVICE_NAME, &name));
        ASSERT_CONTAINS(name, "test double 0");
        ASSERT_OK(weir_shutdown());
        for (size_t i = 0; i < COUNT_OF(names); i++)
            ck_assert_str_eq(getenv(names[i]), values[value]);
    }
}

TEST(start, nothing_of_the_vendors_is_called_before_the_first_use, NEEDS_DOUBLE)
{
    ASSERT(weir_version() && weir_status_name(WEIR_OK) && weir_error_message());
    ASSERT_OK(weir_shutdown());
    ASSERT(test_double()->called[0] == NULL);
}

TEST(start, devices_are_described_in_one_form, NEEDS_DOUBLE)
{
    const char *text;
    int64_t value;

    ASSERT_OK(weir_device_get_text(1, WEIR_DEVICE_ARCH, &text));
    ck_assert_str_eq(text, test_can(NEEDS_CUDA) ? "sm_90" : "gfx90a");
    ASSERT_OK(weir_device_get_text(1, WEIR_DEVICE_PCI_BUS_ID, &text));
    ck_assert_str_eq(text, "fffe:01:00.0");
    ASSERT_OK(weir_device_get_attr(1, WEIR_DEVICE_MAX_GRID_Y, &value));
    ASSERT_EQ(value, 65535);
    test_double()->check_thread();
}

/* Both vendors have two exclusive modes, by thread (1) and by process (3). */
TEST(start, compute_modes_have_weirs_numbers, NEEDS_DOUBLE)
{
    static const int64_t expected[] = {0, 1, 2, 1};

    for (int mode = 0; mode < (int)COUNT_OF(expected); mode++) {
        int64_t value;

        test_double()->compute_mode = mode;
        ASSERT_OK(weir_device_get_attr(0, WEIR_DEVICE_COMPUTE_MODE, &value));
        ASSERT_EQ(value, expected[mode]);
        ASSERT_OK(weir_shutdown());
    }
}
