/* Declares the runtime in one vendor's spelling. The file that includes this one defines
 * WEIR_NAME(name), which adds the prefix, and one of WEIR_CUDA and WEIR_HIP as WEIR_DECLARE. */
#include "types.h"

#ifndef WEIR_DECLARE
/* Each call has a second symbol, for files in which stream 0 is the thread's own. */
#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM) || defined(HIP_API_PER_THREAD_DEFAULT_STREAM)
#define WEIR_DECLARE(name, implementation, parameters, arguments)                                  \
    cudaError_t name parameters __asm__(#name "_per_thread");
#else
#define WEIR_DECLARE(name, implementation, parameters, arguments) cudaError_t name parameters;
#endif
/* Reports and debuggers show the caller of an artificial function. */
#define WEIR_FORWARD static inline __attribute__((always_inline, artificial))
#endif

#pragma GCC visibility push(default)
#ifdef __cplusplus
#define WEIR_OR(value) = value
extern "C" {
#else
#define WEIR_OR(value)
#endif

#include "calls.h"

cudaError_t WEIR_NAME(GetLastError)(void);
cudaError_t WEIR_NAME(PeekAtLastError)(void);
const char *WEIR_NAME(GetErrorName)(cudaError_t error);
const char *WEIR_NAME(GetErrorString)(cudaError_t error);

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop

WEIR_FORWARD struct cudaExtent WEIR_MAKE(Extent)(size_t width, size_t height, size_t depth)
{
    struct cudaExtent extent = {width, height, depth};
    return extent;
}

WEIR_FORWARD struct cudaPos WEIR_MAKE(Pos)(size_t x, size_t y, size_t z)
{
    struct cudaPos position = {x, y, z};
    return position;
}

WEIR_FORWARD struct cudaPitchedPtr WEIR_MAKE(PitchedPtr)(void *ptr, size_t pitch, size_t xsize,
                                                         size_t ysize)
{
    struct cudaPitchedPtr pitched = {ptr, pitch, xsize, ysize};
    return pitched;
}

#ifdef __cplusplus
extern "C++" {
#include "overloads.hpp"
}
#endif

#undef WEIR_NAME
#undef WEIR_MAKE
