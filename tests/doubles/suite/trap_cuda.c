/* The traps of the CUDA double alone fire. */
#include "double.h"

#include <cuda.h>

static CUcontext start(void)
{
    CUcontext context;

    ASSERT_VENDOR_OK(VENDOR(cuInit)(0));
    ASSERT_VENDOR_OK(VENDOR(cuDevicePrimaryCtxRetain)(&context, 0));
    ASSERT_VENDOR_OK(VENDOR(cuCtxPushCurrent)(context));
    return context;
}

static void leave_a_context_pushed(void *data)
{
    (void)data;
    start();
    test_double()->check_thread();
}

static void release_too_often(void *data)
{
    (void)data;
    start();
    ASSERT_VENDOR_OK(VENDOR(cuDevicePrimaryCtxRelease)(0));
    VENDOR(cuDevicePrimaryCtxRelease)(0);
}

static void use_a_stream_after_a_reset(void *data)
{
    CUstream stream;

    (void)data;
    start();
    ASSERT_VENDOR_OK(VENDOR(cuStreamCreate)(&stream, 0));
    ASSERT_VENDOR_OK(VENDOR(cuDevicePrimaryCtxReset)(0));
    VENDOR(cuStreamQuery)(stream);
}

static void link_unterminated_ptx(void *data)
{
    char ptx[] = ".version";
    CUlinkState link;

    (void)data;
    start();
    ASSERT_VENDOR_OK(VENDOR(cuLinkCreate)(0, NULL, NULL, &link));
    VENDOR(cuLinkAddData)(link, CU_JIT_INPUT_PTX, ptx, strlen(ptx), "", 0, NULL, NULL);
}

TEST(trap, those_of_cuda_fire, NEEDS_CUDA_DOUBLE)
{
    test_expect_trap(leave_a_context_pushed, "left pushed");
    test_expect_trap(release_too_often, "more often than retained");
    test_expect_trap(use_a_stream_after_a_reset, "was destroyed");
    test_expect_trap(link_unterminated_ptx, "NUL");
}
