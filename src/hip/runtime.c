/* What the HIP runtime's error codes mean. */
#include "common/base/error.h"
#include "hip/platform.h"

#include <string.h>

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
    case hipErrorCooperativeLaunchTooLarge:
        return WEIR_ERR_LAUNCH_RESOURCES;
    case hipErrorLaunchFailure:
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
    weir_status status = status_of(error);
    uint64_t lost = wr_hip.find_lost(status);

    atomic_fetch_or(&wr_lost_devices, lost);
    if (lost != 0)
        status = WEIR_ERR_DEVICE_FAULT;
    /* AMD's launch gives this code, harmlessly, for a block above the kernel's launch bounds. */
    else if (error == hipErrorLaunchFailure && strstr(function, "hipModuleLaunch") == function)
        status = WEIR_ERR_LAUNCH_RESOURCES;
    return wr_fail_native(status, (int)error, "%s gave %s (%d): %s", function,
                          wr_hip.hipGetErrorName(error), (int)error,
                          wr_hip.hipGetErrorString(error));
}
