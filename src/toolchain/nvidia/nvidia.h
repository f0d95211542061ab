/* NVIDIA's linker and image formats, which also serve HIP's NVIDIA platform. */
#ifndef WR_TOOLCHAIN_NVIDIA_NVIDIA_H
#define WR_TOOLCHAIN_NVIDIA_NVIDIA_H

#include "common/kernel_ops.h"

#include <cuda.h>

/* image.c */
typedef enum wr_cuda_format { WR_CUDA_PTX, WR_CUDA_CUBIN, WR_CUDA_FATBIN } wr_cuda_format;

wr_cuda_format wr_cuda_format_of(const void *image, size_t size);
weir_status wr_cuda_check_image(const void *image, size_t size, const char *arch);
wr_signature_reader wr_cuda_read_signatures; /* only a cubin has them */
/* 90 for "sm_90", "sm_90a" or "compute_90"; 0 for any other kind of name. */
unsigned wr_cuda_arch_number(const char *arch);

/* jit.c: the driver's loader and linker, with their logs. A context must be current. */
typedef CUresult wr_cuda_parameter_call(CUfunction function, size_t index, size_t *offset,
                                        size_t *size);

typedef struct wr_cuda_jit {
    wr_cuda_parameter_call *parameter; /* NULL before CUDA 12.4 */
    __typeof__(cuModuleLoadDataEx) *load;
    __typeof__(cuLinkCreate) *link_create;
    __typeof__(cuLinkAddData) *link_add;
    __typeof__(cuLinkComplete) *link_complete;
    __typeof__(cuLinkDestroy) *link_destroy;
    __typeof__(cuGetErrorString) *error_text;
    weir_status (*fail)(CUresult result, const char *function); /* for all but bad code */
} wr_cuda_jit;

weir_status wr_cuda_jit_load(const wr_cuda_jit *jit, const void *image, void **module);
weir_status wr_cuda_jit_link(const wr_cuda_jit *jit, const weir_image *images, size_t count,
                             wr_bytes *image);
weir_status wr_cuda_jit_parameters(const wr_cuda_jit *jit, void *function, weir_image image,
                                   const char *symbol, wr_parameters *list);

static inline CUDA_KERNEL_NODE_PARAMS wr_cuda_kernel_node(const wr_launch *launch)
{
    return (CUDA_KERNEL_NODE_PARAMS){.func = launch->function,
                                     .gridDimX = launch->grid.x,
                                     .gridDimY = launch->grid.y,
                                     .gridDimZ = launch->grid.z,
                                     .blockDimX = launch->block.x,
                                     .blockDimY = launch->block.y,
                                     .blockDimZ = launch->block.z,
                                     .sharedMemBytes = (unsigned)launch->shared_bytes,
                                     .kernelParams = (void **)launch->args};
}

#endif
