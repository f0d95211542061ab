/* The part of a backend that compiles, loads and launches kernels. The rules at the top of
 * common/backend.h hold here too. */
#ifndef WR_KERNEL_OPS_H
#define WR_KERNEL_OPS_H

#include "common/base/array.h"
#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/command.h"

typedef struct wr_compile_job {
    const char *source; /* as the user gave it, less any byte-order mark; lines end in LF */
    const char *name;
    const char *directory; /* of `name`, or ".": where the source's quoted includes start */
    const char *arch;
    /* -D, -U, -I and -std= with their values attached, and options for the backend's compiler. */
    const char *const *options;
    size_t option_count;
    bool fast_math;
    bool default_device;
    bool relocatable;
    bool observed; /* a launch may come with an observer */
    /* If set, the compiler reports each file that it read and that `identify` does not cover. */
    weir_status (*depends_on)(void *context, const char *path);
    /* If set, it receives the log of a compile that succeeded with warnings. */
    void (*warned)(void *context, const char *log);
    void *context;
} wr_compile_job;

/* A parameter's place in the block of a kernel's arguments, as the device lays it out. */
typedef struct wr_parameter {
    size_t offset, size;
} wr_parameter;

typedef WR_ARRAY(wr_parameter) wr_parameters;

static inline weir_status wr_parameters_add(wr_parameters *list, size_t offset, size_t size)
{
    return WR_ARRAY_ADD(list, (wr_parameter){offset, size})
               ? WEIR_OK
               : wr_fail_memory("a kernel's parameters");
}

typedef struct wr_kernel_ops {
    bool observes;

    /* These three need neither a device nor a started backend. `identify` gives text that changes
     * whenever the compiler's output could, and is fast: it runs on every cache hit. */
    weir_status (*identify)(char *text, size_t size);
    weir_status (*compile)(const wr_compile_job *job, wr_bytes *image);
    /* Checks an image's lengths against `size`, and that it can run on `arch`. */
    weir_status (*check_image)(const void *image, size_t size, const char *arch);
    /* Optional. The vendor's own header folders, which the compiler searches after those of -I. The
     * list ends with NULL, and is valid once `identify` has succeeded. */
    const char *const *(*system_directories)(void);

    weir_status (*link)(int device, const char *arch, const weir_image *images, size_t count,
                        wr_bytes *image);
    /* `image` is checked, is followed by a NUL, and outlives the module. */
    weir_status (*load)(int device, const void *image, size_t size, void **module);
    weir_status (*unload)(int device, void *module); /* once its kernels have finished */
    /* WEIR_ERR_NOT_FOUND for an unknown name. */
    weir_status (*function)(int device, void *module, const char *name, void **function);
    weir_status (*global)(int device, void *module, const char *name, void **ptr, size_t *size);
    weir_status (*function_attr)(int device, void *function, weir_kernel_attr attr, int64_t *value);
    /* Adds the parameters of `function`, which is `symbol` in `image`. WEIR_ERR_UNSUPPORTED if
     * neither the vendor nor the image tells them. */
    weir_status (*parameters)(int device, void *function, weir_image image, const char *symbol,
                              wr_parameters *list);
    /* Opts in to this much dynamic shared memory; NULL where there is no such step. */
    weir_status (*allow_shared)(int device, void *function, size_t bytes);
    weir_status (*occupancy)(int device, void *function, unsigned block_threads,
                             size_t shared_bytes, int *blocks_per_unit);
    weir_status (*launch)(int device, const wr_launch *launch, void *stream);
} wr_kernel_ops;

#endif
