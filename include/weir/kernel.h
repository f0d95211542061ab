/* Compiling, loading and launching kernels. */
#ifndef WEIR_KERNEL_H
#define WEIR_KERNEL_H

#include "base.h"
#include "status.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The extent of a grid or a block. Unused dimensions are 1, not 0. */
typedef struct weir_dim3 {
    unsigned x, y, z;
} weir_dim3;

/** Compiled code in host memory. */
typedef struct weir_image {
    const void *data;
    size_t size;
} weir_image;

/** Facts about a compiled kernel. */
typedef enum weir_kernel_attr {
    WEIR_KERNEL_MAX_BLOCK_THREADS = 0,
    WEIR_KERNEL_STATIC_SHARED_BYTES = 1,
    WEIR_KERNEL_REGISTERS = 2 /* for each thread */
} weir_kernel_attr;

/** Compile kernel source into a module on a device.
 *
 * `source` is the text, not the path, of CUDA or HIP C++ device code; the same text serves every
 * backend. `name`, which may be NULL, is its file name in the compiler's messages, and quoted
 * includes are sought first in that file's folder. The result is cached on disk, so later runs skip
 * the compiler.
 *
 * `options` is NULL or an array that ends with NULL. -D, -U, -I, -std= (c++17 unless given),
 * --fast-math and --default-device are portable. Any other option goes unchanged to the backend's
 * compiler.
 *
 * All strings are read during the call. It blocks while compiling, and may wait for the device, so
 * make modules before starting work that should overlap.
 *
 * @error WEIR_ERR_COMPILE The compiler rejected the source; weir_error_message() has its log.
 * @error WEIR_ERR_UNSUPPORTED The backend's compiler is not installed.
 * @see weir_module_kernel weir_module_load weir_module_unload
 */
WEIR_API weir_status weir_module_compile(int device, const char *source, const char *name,
                                         const char *const *options, weir_module *module);

/** Load compiled code from memory into a module on a device.
 *
 * `image` is the output of weir-cc, or a vendor's format for the backend in use: PTX, cubin or
 * fatbin for CUDA, a code object or an offload bundle for AMD. It may be freed on return. The call
 * may wait for the device.
 *
 * @error WEIR_ERR_INVALID_IMAGE The image is corrupt, is longer than `size`, or has no code for
 * this device.
 * @see weir_module_load_file weir_module_link weir_module_kernel weir_module_unload
 */
WEIR_API weir_status weir_module_load(int device, const void *image, size_t size,
                                      weir_module *module);

/** Load compiled code from a file into a module on a device.
 *
 * Reads the file at `path`, then acts as weir_module_load().
 *
 * @error WEIR_ERR_NOT_FOUND There is no such file.
 * @error WEIR_ERR_INVALID_IMAGE As for weir_module_load().
 * @see weir_module_load
 */
WEIR_API weir_status weir_module_load_file(int device, const char *path, weir_module *module);

/** Link several images into one module on a device.
 *
 * Each of the `count` images is relocatable: the output of weir-cc -c, or PTX. They may use one
 * another's device functions and variables, and may be freed on return. The call may wait for the
 * device.
 *
 * @error WEIR_ERR_COMPILE Linking failed; weir_error_message() has the log.
 * @error WEIR_ERR_INVALID_IMAGE As for weir_module_load().
 * @error WEIR_ERR_UNSUPPORTED This version of ROCm has no run-time linker.
 * @see weir_module_load weir_module_unload
 */
WEIR_API weir_status weir_module_link(int device, const weir_image *images, size_t count,
                                      weir_module *module);

/** Wait for a module's kernels, then unload it.
 *
 * The module's kernel handles and the addresses of its globals become invalid. NULL is accepted.
 *
 * @see weir_module_compile weir_module_load
 */
WEIR_API weir_status weir_module_unload(weir_module module);

/** Look up a kernel in a module.
 *
 * `name` is spelled as in the source, and is the same on every backend: "step", "md::step" or
 * "md::step<double, double3, true>". Parameters tell overloads apart, as in "scale(float *, int)".
 * The kernel's symbol works too, and weir-cc --list prints a module's names.
 *
 * The handle needs no release and lasts as long as the module. A first look-up can stall the
 * device's streams, so fetch kernels when the module is made.
 *
 * @error WEIR_ERR_NOT_FOUND The module has no such kernel, or it has several, which the message
 * lists.
 * @error WEIR_ERR_UNSUPPORTED The name has template arguments or parameters, and libstdc++, which
 * reads those in symbols, is not installed.
 * @see weir_launch weir_module_global
 */
WEIR_API weir_status weir_module_kernel(weir_module module, const char *name, weir_kernel *kernel);

/** Get the address and size of a module's variable.
 *
 * `name` is that of a __device__ or __constant__ variable, spelled as for weir_module_kernel().
 * `ptr` receives device memory that copies and fills accept. It belongs to the module and must not
 * be freed. `size` may be NULL.
 *
 * @error WEIR_ERR_NOT_FOUND The module has no such variable.
 * @see weir_module_kernel weir_vendor_symbol
 */
WEIR_API weir_status weir_module_global(weir_module module, const char *name, void **ptr,
                                        size_t *size);

/** Read an attribute of a kernel.
 *
 * @error WEIR_ERR_INVALID_VALUE `attr` is unknown.
 * @see weir_kernel_occupancy weir_device_get_attr
 */
WEIR_API weir_status weir_kernel_get_attr(weir_kernel kernel, weir_kernel_attr attr,
                                          int64_t *value);

/** Count a kernel's parameters.
 *
 * @error WEIR_ERR_UNSUPPORTED The image does not tell them. Only a compressed one from a vendor's
 * own tools can lack them.
 * @see weir_kernel_param_size weir_launch_checked
 */
WEIR_API weir_status weir_kernel_param_count(weir_kernel kernel, size_t *count);

/** Get the size in bytes of a kernel's parameter.
 *
 * The first has an `index` of 0.
 *
 * @error WEIR_ERR_INVALID_VALUE The kernel has no such parameter.
 * @error WEIR_ERR_UNSUPPORTED As for weir_kernel_param_count().
 * @see weir_kernel_param_count weir_launch_checked
 */
WEIR_API weir_status weir_kernel_param_size(weir_kernel kernel, size_t index, size_t *size);

/** Count the blocks of a kernel that one compute unit can hold.
 *
 * The answer is for blocks of `block_threads` threads with `shared_bytes` of dynamic shared memory
 * each. It is 0 if such a block cannot be launched.
 *
 * @see weir_kernel_suggest_block
 */
WEIR_API weir_status weir_kernel_occupancy(weir_kernel kernel, unsigned block_threads,
                                           size_t shared_bytes, int *blocks_per_unit);

/** Suggest a launch shape for a kernel.
 *
 * `block_threads` receives the block size that keeps the most threads resident, given that each
 * needs `shared_bytes_per_thread` of dynamic shared memory. `blocks` receives the smallest grid
 * that occupies the whole device at that size, which suits a grid-stride loop.
 *
 * @error WEIR_ERR_LAUNCH_RESOURCES No block fits on the device.
 * @see weir_kernel_occupancy weir_launch
 */
WEIR_API weir_status weir_kernel_suggest_block(weir_kernel kernel, size_t shared_bytes_per_thread,
                                               unsigned *block_threads, unsigned *blocks);

/** Run a kernel in stream order.
 *
 * Enqueues `grid` blocks of `block` threads, each block with `shared_bytes` of dynamic shared
 * memory; large amounts need no opt-in. The caller does not wait, so a fault in the kernel shows at
 * a later call, as WEIR_ERR_DEVICE_FAULT.
 *
 * `args` has one entry for each parameter, which points at a value of exactly that parameter's
 * type. The values are copied during the call. A grid whose x is 0 launches nothing, so an empty
 * array needs no special case.
 *
 * @error WEIR_ERR_INVALID_VALUE Any other dimension is 0, or the grid is too large for the device.
 * @error WEIR_ERR_LAUNCH_RESOURCES A block needs more threads, registers or shared memory than the
 * kernel can have.
 * @error WEIR_ERR_INVALID_DEVICE The stream and the kernel's module are on different devices.
 * @see weir_launch_checked weir_module_kernel weir_kernel_suggest_block weir_check_access
 */
WEIR_API weir_status weir_launch(weir_kernel kernel, weir_dim3 grid, weir_dim3 block,
                                 size_t shared_bytes, void *const *args, weir_stream stream);

/** Run a kernel, if the arguments fit its parameters.
 *
 * As weir_launch(), with `count` entries in `args`, and the size of each value in `sizes`. Sizes
 * are all that is compared, so an int still passes for a float.
 *
 * The macro WEIR_LAUNCH(kernel, grid, block, shared_bytes, stream, n, a, x) makes both lists from 1
 * to 32 arguments: variables in C, and any expressions in C++.
 *
 * @error WEIR_ERR_INVALID_VALUE `count` or a size is not the kernel's; the message says which.
 * @error WEIR_ERR_UNSUPPORTED As for weir_kernel_param_count().
 * @see weir_launch weir_kernel_param_size
 */
WEIR_API weir_status weir_launch_checked(weir_kernel kernel, weir_dim3 grid, weir_dim3 block,
                                         size_t shared_bytes, void *const *args,
                                         const size_t *sizes, size_t count, weir_stream stream);

/** Run a kernel whose blocks all run at once.
 *
 * As weir_launch(), and cooperative_groups::this_grid().sync() works. The grid can have as many
 * blocks as weir_kernel_occupancy() gives, times WEIR_DEVICE_COMPUTE_UNITS; the shape from
 * weir_kernel_suggest_block() fits. Two such kernels must not wait for each other, since a device
 * may run them in turn.
 *
 * @error WEIR_ERR_LAUNCH_RESOURCES The device cannot hold the whole grid.
 * @error WEIR_ERR_UNSUPPORTED The device has no such launch, or ROCm is older than 5.5.
 * @see weir_launch weir_kernel_suggest_block
 */
WEIR_API weir_status weir_launch_cooperative(weir_kernel kernel, weir_dim3 grid, weir_dim3 block,
                                             size_t shared_bytes, void *const *args,
                                             weir_stream stream);

#ifdef __cplusplus
}
#endif

#endif
