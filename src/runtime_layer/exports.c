/* An exported function for each row of the table. */
#include "runtime_layer/capture.h"

#include <hip/hip_runtime.h>

#define EXPORT __attribute__((visibility("default")))
#define DEFINE(symbol, name, per_thread, parameters, work)                                         \
    EXPORT cudaError_t symbol parameters;                                                          \
    cudaError_t symbol parameters                                                                  \
    {                                                                                              \
        layer_enter(name, __builtin_return_address(0), per_thread);                                \
        return layer_leave(layer_capture_outcome(work));                                           \
    }
#define WEIR_CUDA(name, implementation, parameters, arguments)                                     \
    DEFINE(name, #name, false, parameters, layer_##implementation arguments)                       \
    DEFINE(name##_per_thread, #name, true, parameters, layer_##implementation arguments)
#define WEIR_HIP WEIR_CUDA
#define WEIR_OR(value)
#include <weir_runtime/calls.h>
