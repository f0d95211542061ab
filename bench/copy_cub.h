/* CUB's batched copy, NVIDIA's own best. Each call returns the CUDA runtime's code. */
#ifndef WEIR_BENCH_COPY_CUB_H
#define WEIR_BENCH_COPY_CUB_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Puts the lists on the device and allocates CUB's workspace, so that neither is timed. */
int copy_cub_prepare(void *const *dsts, void *const *srcs, const size_t *sizes, size_t count);
int copy_cub_run(void *stream);

#ifdef __cplusplus
}
#endif

#endif
