/* AMD's limit on a launch, tried by having the host backend claim to be AMD's. */
#include "tests/suite/kernel_support.h"

#include "common/runtime/device.h"

TEST(kernel_launch, amd_refuses_2_to_the_32_threads_in_a_dimension, NEEDS_NOTHING)
{
    static wr_backend like_amd;
    int devices = 0;

    setenv("WEIR_BACKEND", "host", 1);
    if (weir_device_count(&devices) != WEIR_OK || devices == 0)
        test_skip("the host backend is not built");

    weir_kernel kernel = test_kernel(0, "extern \"C\" __global__ void k() {}", "k");
    like_amd = *wr_active;
    like_amd.is_amd = true;
    wr_active = &like_amd;

    ASSERT_STATUS(weir_launch(kernel, LINE_OF(1U << 22), LINE_OF(1024), 0, NULL, NULL),
                  WEIR_ERR_INVALID_VALUE);
    ASSERT_MESSAGE("below 2^32");

    /* One block fewer passes this check, and gets as far as the one on shared memory. */
    ASSERT_STATUS(weir_launch(kernel, LINE_OF((1U << 22) - 1), LINE_OF(1024), GIB, NULL, NULL),
                  WEIR_ERR_LAUNCH_RESOURCES);
}
