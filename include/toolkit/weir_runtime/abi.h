/* What the code that weir-nvcc generates and the runtime layer know of each other. */
#ifndef WEIR_RUNTIME_ABI_H
#define WEIR_RUNTIME_ABI_H

#include "types.h"

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

/* The device code of one file, or of all the files that were linked as relocatable. */
typedef struct weir_runtime_unit {
    const char *image, *image_end;
    void *loaded; /* the layer's, and NULL at first */
} weir_runtime_unit;

typedef struct weir_runtime_kernel {
    weir_runtime_unit *unit;
    const void *stub;       /* the host function that stands for the kernel */
    const char *local_type; /* the mangled name of a class __weir_tag within the stub */
    int needs_opt_in;       /* for large shared memory, as in CUDA */
} weir_runtime_kernel;

typedef struct weir_runtime_shape {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
    struct weir_runtime_shape *outer; /* the launch whose arguments hold this one */
} weir_runtime_shape;

void weir_runtime_add_kernel(const weir_runtime_kernel *given);
/* `shadow` is the host's variable of that name. */
void weir_runtime_add_variable(weir_runtime_unit *unit, const void *shadow, const char *name);
/* Returns the variable's memory. Device code reaches it through a reference called `name`. */
void *weir_runtime_add_managed(weir_runtime_unit *unit, const void *initial, size_t size,
                               const char *name);

/* A shape lasts from before a launch's arguments are evaluated until after its stub returns. */
void weir_runtime_shape_begin(weir_runtime_shape *shape);
void weir_runtime_shape_end(weir_runtime_shape *shape);
void weir_runtime_launch(const weir_runtime_kernel *kernel, void **args, const void *site);

/* Tells the layer which weir_stream a native stream belongs to. */
void weir_runtime_lend_stream(cudaStream_t native, void *stream);

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop

#endif
