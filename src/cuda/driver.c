/* Opening the CUDA driver, and what its error codes mean. */
#include "cuda/driver.h"

#include "common/base/error.h"

#include <stdio.h>

enum { OLDEST_DRIVER = 12000 };
/* A driver gives these whether or not the headers that weir is built with name them. */
enum { ERROR_CONTAINED = 226, ERROR_TENSOR_MEMORY_LEAK = 721 };

wr_cuda_driver wr_cuda;

static void *library;
static int driver_version;

#define REQUIRED(name) WR_SYMBOL(wr_cuda_driver, name, false)

static const wr_symbol version_symbol[] = {REQUIRED(cuDriverGetVersion)};
/* clang-format off */
static const wr_symbol symbols[] = {
    WR_CUDA_SYMBOLS(REQUIRED)
    REQUIRED(cuEventElapsedTime) REQUIRED(cuMemPrefetchAsync) REQUIRED(cuStreamGetCaptureInfo_v2)
    WR_SYMBOL(wr_cuda_driver, cuFuncGetParamInfo, true)
    WR_SYMBOL(wr_cuda_driver, cuCtxRecordEvent, true)};
/* clang-format on */

static weir_status refuse_stub(void)
{
    return wr_fail_native(WEIR_ERR_NO_DEVICE, CUDA_ERROR_STUB_LIBRARY,
                          "%s is the toolkit's stub, not a driver; take its folder off "
                          "LD_LIBRARY_PATH, or install the NVIDIA driver",
                          wr_library_path(library));
}

/* The version is checked first: an old driver lacks functions, but that is not what to say. */
static weir_status check_version(void)
{
    WR_TRY(wr_library_bind(library, version_symbol, WR_COUNT(version_symbol), &wr_cuda));

    CUresult result = wr_cuda.cuDriverGetVersion(&driver_version);
    if (result == CUDA_ERROR_STUB_LIBRARY)
        return refuse_stub();
    WR_TRY(wr_cuda_status(result, "cuDriverGetVersion"));
    if (driver_version < OLDEST_DRIVER)
        return wr_fail(WEIR_ERR_BACKEND,
                       "the driver %s is too old: it supports CUDA %d.%d, and weir needs 12.0; "
                       "update it to release 525 or later",
                       wr_library_path(library), driver_version / 1000, driver_version % 1000 / 10);
    return WEIR_OK;
}

weir_status wr_cuda_load(void)
{
    static const char *const sonames[] = {"libcuda.so.1", NULL};

    if (library == NULL && wr_library_open(sonames, NULL, &library) != WEIR_OK)
        return wr_fail(
            WEIR_ERR_NO_DEVICE,
            "no NVIDIA driver was found (%s); install it, or in a container pass the GPU in",
            wr_error_cause());
    WR_TRY(check_version());
    WR_TRY(wr_library_bind(library, symbols, WR_COUNT(symbols), &wr_cuda));

    CUresult result = wr_cuda.cuInit(0);
    if (result == CUDA_ERROR_STUB_LIBRARY)
        return refuse_stub();
    if (result == CUDA_ERROR_NO_DEVICE)
        return wr_fail_native(WEIR_ERR_NO_DEVICE, (int)result, WR_CUDA_NO_GPU);
    return wr_cuda_status(result, "cuInit");
}

void wr_cuda_describe(char *text, size_t size)
{
    text[0] = '\0';
    if (library != NULL)
        (void)snprintf(text, size, "%s (CUDA %d.%d)", wr_library_path(library),
                       driver_version / 1000, driver_version % 1000 / 10);
}

static weir_status status_of(CUresult result)
{
    switch ((int)result) {
    case CUDA_ERROR_INVALID_VALUE:
        return WEIR_ERR_INVALID_VALUE;
    case CUDA_ERROR_INVALID_HANDLE:
        return WEIR_ERR_INVALID_HANDLE;
    case CUDA_ERROR_INVALID_DEVICE:
        return WEIR_ERR_INVALID_DEVICE;
    case CUDA_ERROR_OUT_OF_MEMORY:
        return WEIR_ERR_OUT_OF_MEMORY;
    case CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED:
        return WEIR_ERR_OVERLAP;
    case CUDA_ERROR_NOT_READY:
        return WEIR_ERR_NOT_READY;
    case CUDA_ERROR_NOT_FOUND:
        return WEIR_ERR_NOT_FOUND;
    case CUDA_ERROR_NOT_PERMITTED:
        return WEIR_ERR_NOT_PERMITTED;
    case CUDA_ERROR_NOT_SUPPORTED:
    case CUDA_ERROR_UNSUPPORTED_LIMIT:
    case CUDA_ERROR_PEER_ACCESS_UNSUPPORTED:
        return WEIR_ERR_UNSUPPORTED;
    case CUDA_ERROR_INVALID_IMAGE:
    case CUDA_ERROR_INVALID_PTX:
    case CUDA_ERROR_INVALID_SOURCE:
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
        return WEIR_ERR_INVALID_IMAGE;
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
    case CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE:
        return WEIR_ERR_LAUNCH_RESOURCES;
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_NVLINK_UNCORRECTABLE:
    case CUDA_ERROR_MPS_CLIENT_TERMINATED:
    case CUDA_ERROR_EXTERNAL_DEVICE:
    case ERROR_CONTAINED:
    case ERROR_TENSOR_MEMORY_LEAK:
        return WEIR_ERR_DEVICE_FAULT;
    default:
        return WEIR_ERR_BACKEND;
    }
}

weir_status wr_cuda_fail(CUresult result, const char *function)
{
    weir_status status = status_of(result);
    const char *name = NULL;
    const char *text = NULL;

    if (wr_cuda.cuGetErrorName != NULL && wr_cuda.cuGetErrorString != NULL) {
        (void)wr_cuda.cuGetErrorName(result, &name);
        (void)wr_cuda.cuGetErrorString(result, &text);
    }
    return wr_fail_native(status, (int)result, "%s gave %s (%d): %s", function,
                          name != NULL ? name : "an error", (int)result,
                          text != NULL ? text : "the driver has no text for it");
}
