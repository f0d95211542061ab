/* The call in progress on each thread, its last error, and the names of errors. */
#include "runtime_layer/layer.h"

#include <cuda_runtime.h>
#include <hip/hip_runtime.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static _Thread_local struct {
    const char *name, *cause;
    bool per_thread;
    cudaError_t last_error;
} call;

static bool checking;

/* The program's kernels are compiled for the CPU alone, so no other backend could run them. */
__attribute__((constructor)) static void start(void)
{
    const char *check = getenv("WEIR_CHECK");

    (void)setenv("WEIR_BACKEND", "host", 1);
    checking = check != NULL && *check != '\0' && strchr("0fFnN", *check) == NULL &&
               strcasecmp(check, "off") != 0;
}

void layer_enter(const char *name, const void *site, bool per_thread)
{
    call.name = name;
    call.cause = NULL;
    call.per_thread = per_thread;
    weir_call_begin(name, site);
}

/* A GPU prints a failed assertion, and programs often ignore what a launch or a copy returns. */
static void explain(cudaError_t error)
{
    static atomic_bool fault_told;
    bool fault = error == cudaErrorAssert || error == cudaErrorLaunchFailure;

    if (fault ? !atomic_exchange(&fault_told, true)
              : checking || error == cudaErrorInvalidKernelImage)
        (void)fprintf(stderr, "weir: %s gives %s: %s\n", call.name,
                      call.name[0] == 'h' ? hipGetErrorName(error) : cudaGetErrorName(error),
                      call.cause);
}

cudaError_t layer_leave(cudaError_t error)
{
    weir_call_end();
    if (error == cudaSuccess || error == cudaErrorNotReady)
        return error;
    if (call.cause != NULL)
        explain(error);
    return call.last_error = error;
}

bool layer_zero_is_per_thread(void)
{
    return call.per_thread;
}

cudaError_t layer_fail(cudaError_t error, const char *cause)
{
    call.cause = cause;
    return error;
}

cudaError_t layer_error(weir_status status)
{
    static const cudaError_t errors[] = {
        [WEIR_ERR_INVALID_VALUE] = cudaErrorInvalidValue,
        [WEIR_ERR_INVALID_HANDLE] = cudaErrorInvalidResourceHandle,
        [WEIR_ERR_INVALID_DEVICE] = cudaErrorInvalidDevice,
        [WEIR_ERR_NO_DEVICE] = cudaErrorNoDevice,
        [WEIR_ERR_OUT_OF_MEMORY] = cudaErrorMemoryAllocation,
        [WEIR_ERR_OUT_OF_BOUNDS] = cudaErrorInvalidValue,
        [WEIR_ERR_OVERLAP] = cudaErrorInvalidValue,
        [WEIR_ERR_WRONG_THREAD] = cudaErrorNotPermitted,
        [WEIR_ERR_NOT_READY] = cudaErrorNotReady,
        [WEIR_ERR_NOT_FOUND] = cudaErrorInvalidSymbol,
        [WEIR_ERR_NOT_PERMITTED] = cudaErrorNotPermitted,
        [WEIR_ERR_UNSUPPORTED] = cudaErrorNotSupported,
        [WEIR_ERR_COMPILE] = cudaErrorInvalidKernelImage,
        [WEIR_ERR_INVALID_IMAGE] = cudaErrorInvalidKernelImage,
        [WEIR_ERR_LAUNCH_RESOURCES] = cudaErrorInvalidConfiguration,
        [WEIR_ERR_DEVICE_FAULT] = cudaErrorLaunchFailure,
    };

    if (status == WEIR_OK)
        return cudaSuccess;
    call.cause = weir_error_message();
    if (status == WEIR_ERR_DEVICE_FAULT && strstr(call.cause, "assertion `") != NULL)
        return cudaErrorAssert;
    return (size_t)status < sizeof(errors) / sizeof(errors[0]) ? errors[status] : cudaErrorUnknown;
}

typedef struct error_row {
    cudaError_t error;
    const char *cuda_name, *hip_name, *text;
} error_row;

static const error_row *describe(cudaError_t error)
{
#define ROW(name, number, text) {cuda##name, "cuda" #name, "hip" #name, text},
#define OTHER_ROW(name, number) ROW(Error##name, number, #name)
#define UNKNOWN "unrecognized error code"
    static const error_row rows[] = {WEIR_RUNTIME_ERRORS(ROW) WEIR_RUNTIME_OTHER_ERRORS(OTHER_ROW)};
    static const error_row unknown = {cudaErrorUnknown, UNKNOWN, UNKNOWN, UNKNOWN};

    for (size_t i = 0; i < sizeof(rows) / sizeof(rows[0]); i++)
        if (rows[i].error == error)
            return &rows[i];
    return &unknown;
}

/* A kernel's fault cannot be cleared. */
static cudaError_t take_last_error(void)
{
    cudaError_t error = call.last_error;

    if (error != cudaErrorAssert && error != cudaErrorLaunchFailure)
        call.last_error = cudaSuccess;
    return error;
}

#define ERROR_CALLS(vendor)                                                                        \
    cudaError_t vendor##GetLastError(void)                                                         \
    {                                                                                              \
        return take_last_error();                                                                  \
    }                                                                                              \
    cudaError_t vendor##PeekAtLastError(void)                                                      \
    {                                                                                              \
        return call.last_error;                                                                    \
    }                                                                                              \
    const char *vendor##GetErrorName(cudaError_t error)                                            \
    {                                                                                              \
        return describe(error)->vendor##_name;                                                     \
    }                                                                                              \
    const char *vendor##GetErrorString(cudaError_t error)                                          \
    {                                                                                              \
        return describe(error)->text;                                                              \
    }

ERROR_CALLS(cuda)
ERROR_CALLS(hip)
