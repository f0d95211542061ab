/* Glue for C++ files that nvcc, hipcc or weir-nvcc compiles. It is all inline, and <weir.h> leaves
 * it out. */
#ifndef WEIR_VENDOR_H
#define WEIR_VENDOR_H

#include "../weir.h"

#include <cstring>
#include <stdexcept>
#include <string>

#if defined(__HIPCC__) || defined(__HIP_PLATFORM_AMD__) || defined(__HIP_PLATFORM_NVIDIA__)
#include <hip/hip_runtime.h>
#define WEIR_VENDOR_NAME(name) hip##name
#define WEIR_VENDOR_BACKEND "hip"
#define WEIR_VENDOR_NULL_STREAM nullptr
#else
#include <cuda_runtime.h>
#define WEIR_VENDOR_NAME(name) cuda##name
#define WEIR_VENDOR_BACKEND "cuda"
/* Plain 0 would be the per-thread stream in a file built with --default-stream=per-thread. */
#define WEIR_VENDOR_NULL_STREAM cudaStreamLegacy
#endif

/* Under weir-nvcc the vendor's runtime is weir's own, on the CPU. */
#ifdef WEIR_RUNTIME_VERSION
#include <weir_runtime/abi.h>
#undef WEIR_VENDOR_BACKEND
#undef WEIR_VENDOR_NULL_STREAM
#define WEIR_VENDOR_BACKEND "host"
#define WEIR_VENDOR_NULL_STREAM cudaStreamLegacy
#endif

typedef WEIR_VENDOR_NAME(Stream_t) weir_vendor_stream_t;

namespace weir_detail
{

inline weir_status status_of(WEIR_VENDOR_NAME(Error_t) error)
{
    switch (error) {
    case WEIR_VENDOR_NAME(Success):
        return WEIR_OK;
    case WEIR_VENDOR_NAME(ErrorInvalidValue):
    case WEIR_VENDOR_NAME(ErrorInvalidConfiguration):
        return WEIR_ERR_INVALID_VALUE;
    case WEIR_VENDOR_NAME(ErrorInvalidResourceHandle):
        return WEIR_ERR_INVALID_HANDLE;
    case WEIR_VENDOR_NAME(ErrorInvalidDevice):
        return WEIR_ERR_INVALID_DEVICE;
    case WEIR_VENDOR_NAME(ErrorNoDevice):
    case WEIR_VENDOR_NAME(ErrorInsufficientDriver):
        return WEIR_ERR_NO_DEVICE;
    case WEIR_VENDOR_NAME(ErrorMemoryAllocation):
        return WEIR_ERR_OUT_OF_MEMORY;
    case WEIR_VENDOR_NAME(ErrorNotReady):
        return WEIR_ERR_NOT_READY;
    case WEIR_VENDOR_NAME(ErrorInvalidSymbol):
        return WEIR_ERR_NOT_FOUND;
    case WEIR_VENDOR_NAME(ErrorNotSupported):
        return WEIR_ERR_UNSUPPORTED;
    case WEIR_VENDOR_NAME(ErrorInvalidDeviceFunction):
        return WEIR_ERR_INVALID_IMAGE;
    case WEIR_VENDOR_NAME(ErrorLaunchOutOfResources):
        return WEIR_ERR_LAUNCH_RESOURCES;
    case WEIR_VENDOR_NAME(ErrorIllegalAddress):
    case WEIR_VENDOR_NAME(ErrorAssert):
        return WEIR_ERR_DEVICE_FAULT;
    default:
        break;
    }
    /* The vendors share these numbers, but not their names. */
    const int code = static_cast<int>(error);
    if (code == 200 || code == 209 || code == 218 || code == 222)
        return WEIR_ERR_INVALID_IMAGE;
#if defined(__HIP_PLATFORM_AMD__)
    /* ROCm uses NVIDIA's number for a fatal fault to refuse a block above the launch bounds. */
    if (code == 719)
        return WEIR_ERR_LAUNCH_RESOURCES;
#endif
    if (code == 702 || (code >= 714 && code <= 719))
        return WEIR_ERR_DEVICE_FAULT;
    return WEIR_ERR_BACKEND;
}

} // namespace weir_detail

#if defined(__cpp_exceptions)
/** Get the vendor's stream behind a weir stream, as an expression.
 *
 * Returns a cudaStream_t under nvcc and a hipStream_t under hipcc, for a <<<>>> launch or a vendor
 * library. It lasts as long as `stream` and must not be destroyed. A launch also needs the stream's
 * device to be current.
 *
 * Any value returned for a bad handle would run the work out of order or crash the driver. So if
 * `stream` is not valid, or weir is not running on the backend that the file was built for, the
 * function throws std::invalid_argument, and the launch does not happen. In a file built without
 * exceptions it is absent; use weir_stream_native() there.
 *
 * @see weir_stream_native weir_vendor_last_error weir_check_access
 */
inline weir_vendor_stream_t weir_vendor_stream(weir_stream stream)
{
    void *native = nullptr;
    if (weir_stream_native(stream, &native) != WEIR_OK)
        throw std::invalid_argument(weir_error_message());
    if (std::strcmp(weir_backend_name(), WEIR_VENDOR_BACKEND) != 0)
        throw std::invalid_argument(
            std::string("weir_vendor_stream: this file needs the " WEIR_VENDOR_BACKEND
                        " backend, but weir is using ") +
            weir_backend_name());
#ifdef WEIR_RUNTIME_VERSION
    if (native)
        weir_runtime_lend_stream(static_cast<cudaStream_t>(native), stream);
#endif
    return native ? static_cast<weir_vendor_stream_t>(native) : WEIR_VENDOR_NULL_STREAM;
}
#endif

/** Take the vendor's last error, as a status.
 *
 * Reads and clears the calling thread's last error in the vendor's runtime, and does not wait. Call
 * it straight after a <<<>>> launch: before ROCm 7 any HIP call, also one that weir makes, erases
 * an unread error.
 *
 * If `message` is not null it receives the vendor's description, a static string.
 * weir_error_message() is not affected.
 *
 * @see weir_vendor_stream
 */
inline weir_status weir_vendor_last_error(const char **message = nullptr)
{
    const WEIR_VENDOR_NAME(Error_t) error = WEIR_VENDOR_NAME(GetLastError)();
    if (message)
        *message = WEIR_VENDOR_NAME(GetErrorString)(error);
    return weir_detail::status_of(error);
}

/** Get the address of a __device__ variable that is compiled into the program.
 *
 * `symbol` is the variable itself, not its name. `ptr` receives its address on the current device,
 * which weir's copies and fills accept. The first use may wait for the device while the vendor
 * loads the program's code. A failure does not set weir_error_message().
 *
 * @error WEIR_ERR_NOT_FOUND `symbol` is not a __device__ or __constant__ variable.
 * @error WEIR_ERR_INVALID_VALUE `ptr` is null.
 * @see weir_module_global weir_memcpy_async
 */
template <typename T> inline weir_status weir_vendor_symbol(const T &symbol, void **ptr)
{
    if (!ptr)
        return WEIR_ERR_INVALID_VALUE;
    void *address = nullptr;
    const WEIR_VENDOR_NAME(Error_t) error =
        WEIR_VENDOR_NAME(GetSymbolAddress)(&address, static_cast<const void *>(&symbol));
    if (error == WEIR_VENDOR_NAME(Success))
        *ptr = address;
    else /* Left in the slot, it would be blamed on the next launch. */
        (void)WEIR_VENDOR_NAME(GetLastError)();
    return weir_detail::status_of(error);
}

#undef WEIR_VENDOR_NAME
#undef WEIR_VENDOR_BACKEND
#undef WEIR_VENDOR_NULL_STREAM

#endif
