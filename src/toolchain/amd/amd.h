/* AMD's linker and image formats. */
#ifndef WR_TOOLCHAIN_AMD_AMD_H
#define WR_TOOLCHAIN_AMD_AMD_H

#include "common/kernel_ops.h"

weir_status wr_hip_link(const char *arch, const weir_image *images, size_t count, wr_bytes *image);

weir_status wr_hip_check_image(const void *image, size_t size, const char *arch);
/* The part of a checked image to give the runtime. `target` has features: "gfx90a:xnack-". */
weir_status wr_hip_pick_code(const void *image, size_t size, const char *target, weir_image *code);
bool wr_hip_is_bitcode(const void *image, size_t size);
wr_signature_reader wr_hip_read_signatures;

#endif
