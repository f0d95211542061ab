/* What the HIP runtime's error codes mean. */
#include "common/base/error.h"
#include "hip/platform.h"

static weir_status status_of(hipError_t error)
{
    switch (error) {
    case hipErrorInvalidValue:
    case hipErrorInvalidPitchValue:
    case hipErrorInvalidDevicePointer:
    case hipErrorInvalidConfiguration:
    case hipErrorHostMemoryNotRegistered:
        return WEIR_ERR_INVALID_VALUE;
    case hipErrorInvalidHandle:
    case hipErrorContextIsDestroyed: /* what an unknown stream gives */
        return WEIR_ERR_INVALID_HANDLE;
    case hipErrorInvalidDevice:
        return WEIR_ERR_INVALID_DEVICE;
    case hipErrorOutOfMemory:
        return WEIR_ERR_OUT_OF_MEMORY;
    case hipErrorHostMemoryAlreadyRegistered:
        return WEIR_ERR_OVERLAP;
    case hipErrorNotReady:
        return WEIR_ERR_NOT_READY;
    case hipErrorNotFound:
        return WEIR_ERR_NOT_FOUND;
    case hipErrorNotSupported:
    case hipErrorUnsupportedLimit:
    case hipErrorPeerAccessUnsupported:
        return WEIR_ERR_UNSUPPORTED;
    case hipErrorInvalidImage:
    case hipErrorInvalidKernelFile:
    case hipErrorInvalidSource:
    case hipErrorNoBinaryForGpu:
    case hipErrorSharedObjectInitFailed:
        return WEIR_ERR_INVALID_IMAGE;
    case hipErrorLaunchOutOfResources:
    case hipErrorLaunchFailure:
        return WEIR_ERR_LAUNCH_RESOURCES;
    case hipErrorIllegalAddress:
    case hipErrorAssert:
    case hipErrorLaunchTimeOut:
    case hipErrorECCNotCorrectable:
        return WEIR_ERR_DEVICE_FAULT;
    default:
        return WEIR_ERR_BACKEND;
    }
}

weir_status wr_hip_fail(hipError_t error, const char *function)
{
    weir_status status =
        wr_hip_is_fault(error, function) ? WEIR_ERR_DEVICE_FAULT : status_of(error);

    return wr_fail_native(status, (int)error, "%s gave %s (%d): %s", function,
                          wr_hip.hipGetErrorName(error), (int)error,
                          wr_hip.hipGetErrorString(error));
}
