/* The part of a backend that links, loads and launches kernels. The rules at the top of
 * common/backend.h hold here too. */
#ifndef WR_KERNEL_OPS_H
#define WR_KERNEL_OPS_H

#include "common/base/array.h"
#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/command.h"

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

typedef struct wr_signature {
    const char *symbol; /* it has no NUL */
    size_t length;
    wr_parameters parameters;
} wr_signature;

typedef WR_ARRAY(wr_signature) wr_signatures;
/* Adds the kernels that a checked image describes. Some formats describe none. */
typedef weir_status wr_signature_reader(weir_image image, wr_signatures *list);

typedef struct wr_kernel_ops {
    const struct wr_toolchain *toolchain;
    bool observes;

    weir_status (*link)(int device, const char *arch, const weir_image *images, size_t count,
                        wr_bytes *image);
    /* `image` is checked, is followed by a NUL, and outlives the module. */
    weir_status (*load)(int device, const void *image, size_t size, void **module);
    weir_status (*unload)(int device, void *module); /* once its kernels have finished */
    /* WEIR_ERR_NOT_FOUND for an unknown name. */
    weir_status (*function)(int device, void *module, const char *name, void **function);
    weir_status (*global)(int device, void *module, const char *name, void **ptr, size_t *size);
    weir_status (*function_attr)(int device, void *function, weir_kernel_attr attr, int64_t *value);
    wr_signature_reader *signatures; /* may be NULL */
    /* For a kernel that has no signature: adds the parameters of `function`, which is `symbol` in
     * `image`. It is NULL, or gives WEIR_ERR_UNSUPPORTED, if the vendor does not tell them. */
    weir_status (*parameters)(int device, void *function, weir_image image, const char *symbol,
                              wr_parameters *list);
    /* Opts in to this much dynamic shared memory; NULL where there is no such step. */
    weir_status (*allow_shared)(int device, void *function, size_t bytes);
    weir_status (*occupancy)(int device, void *function, unsigned block_threads,
                             size_t shared_bytes, int *blocks_per_unit);
    weir_status (*launch)(int device, const wr_launch *launch, void *stream);
} wr_kernel_ops;

#endif
