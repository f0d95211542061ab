/* The CUDA and HIP runtimes, on weir's public interface. Each row of weir_runtime/calls.h names a
 * function layer_NAME here, and exports.c makes the exported functions from them. */
#ifndef WR_RUNTIME_LAYER_H
#define WR_RUNTIME_LAYER_H

#include <weir.h>
#include <weir_runtime/abi.h>

#define WEIR_CUDA(name, implementation, parameters, arguments)                                     \
    cudaError_t layer_##implementation parameters;
#define WEIR_HIP WEIR_CUDA
#define WEIR_OR(value)
#include <weir_runtime/calls.h>

enum { LAYER_MAX_DEVICES = 64, LAYER_UNASKED_SHARED_BYTES = 48 * 1024 };
enum { LAYER_MAJOR = 8, LAYER_MINOR = 0 }; /* the compute capability */

/* Returns a failure from the calling function; use them only while nothing is owned. */
#define TRY(expression)                                                                            \
    do {                                                                                           \
        cudaError_t tried = (expression);                                                          \
        if (tried != cudaSuccess)                                                                  \
            return tried;                                                                          \
    } while (0)
#define TRY_WEIR(expression) TRY(layer_error(expression))
#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return layer_fail(cudaErrorInvalidValue, "`" #condition "` does not hold");            \
    } while (0)

/* call.c */
void layer_enter(const char *name, const void *site, bool per_thread);
cudaError_t layer_leave(cudaError_t error);
bool layer_zero_is_per_thread(void);
/* `cause` is static, or weir's latest message. */
cudaError_t layer_fail(cudaError_t error, const char *cause);
cudaError_t layer_error(weir_status status);

/* device.c */
void layer_reset_settings(int device);

/* stream.c */
cudaError_t layer_stream(cudaStream_t native, weir_stream *stream);

/* program.c */
cudaError_t layer_find_kernel(const void *stub, weir_kernel *handle, size_t **shared_limit);
void layer_unload_device(int device);

#endif
