/* What differs between HIP's two platforms in making and loading code. compiler.c and image.c have
 * AMD's side, and nvidia.c the other. Linking and loading need the device to be current. */
#ifndef WR_TOOLCHAIN_AMD_AMD_H
#define WR_TOOLCHAIN_AMD_AMD_H

#include "common/kernel_ops.h"

weir_status wr_hip_identify(char *text, size_t size);
weir_status wr_hip_compile(const wr_compile_job *job, wr_bytes *image);
weir_status wr_hip_check_image(const void *image, size_t size, const char *arch);
weir_status wr_hip_link(const weir_image *images, size_t count, wr_bytes *image);

#ifdef WEIR_HIP_NVIDIA
weir_status wr_hip_load_module(const void *image, void **module);
weir_status wr_hip_allow_shared(void *function, size_t bytes);
weir_status wr_hip_parameters(void *function, weir_image image, const char *symbol,
                              wr_parameters *list);
#else
/* The part of a checked image to give the runtime. `target` has features: "gfx90a:xnack-". */
weir_status wr_hip_pick_code(const void *image, size_t size, const char *target, weir_image *code);
bool wr_hip_is_bitcode(const void *image, size_t size);
weir_status wr_hip_read_parameters(weir_image image, const char *symbol, wr_parameters *list);
#endif

#endif
