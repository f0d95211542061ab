/* Code that is loaded on a device and has no public handle: what a module is made of, and what the
 * built-in kernels use. Fetch and launch its functions through wr_active->kernels, with `native`.
 * None of these opens the device, so a layer may call them from its open_device. */
#ifndef WR_MODULE_PROGRAM_H
#define WR_MODULE_PROGRAM_H

#include "common/kernel_ops.h"
#include "common/runtime/device.h"
#include "toolchain/name_index.h"

/* All zero while nothing is loaded, and after a failure. */
typedef struct wr_program {
    wr_device *device;
    void *native;   /* the backend's module */
    wr_bytes image; /* kept until the unload, since HIP does not copy it */
    wr_name_index names;
    wr_signatures signatures;
} wr_program;

/* The arguments are those of weir_module_compile, weir_module_load and weir_module_link. */
weir_status wr_program_compile(wr_device *device, const char *source, const char *name,
                               const char *const *options, wr_program *program);
weir_status wr_program_load(wr_device *device, const void *image, size_t size, wr_program *program);
weir_status wr_program_link(wr_device *device, const weir_image *images, size_t count,
                            wr_program *program);

/* Its kernels must have finished. Takes an empty program, and always leaves one. */
weir_status wr_program_unload(wr_program *program);

#endif
