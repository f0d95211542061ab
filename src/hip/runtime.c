/* Entering and leaving the HIP runtime, and what its error codes mean. */
#include "common/base/error.h"
#include "hip/platform.h"

weir_status wr_hip_enter(int device, wr_hip_scope *scope)
{
    scope->previous_device = WEIR_HOST;
    scope->unread_error = wr_hip.hipPeekAtLastError();

    weir_status status =
        device != WEIR_HOST ? wr_hip_switch(device, &scope->previous_device) : WEIR_OK;
    if (status != WEIR_OK)
        wr_hip_leave(scope);
    return status;
}

/* The slot is the program's. An error of its own stays there unless the runtime has overwritten it;
 * one of weir's is read, which clears it. */
void wr_hip_leave(const wr_hip_scope *scope)
{
    if (scope->previous_device != WEIR_HOST)
        wr_hip_switch_back(scope->previous_device);
    if (wr_hip.hipPeekAtLastError() != scope->unread_error)
        (void)wr_hip.hipGetLastError();
}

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
