/* Kernels on the host backend. docs/host-kernels.md describes how they are built and run. */
#ifndef WR_HOST_KERNEL_KERNELS_H
#define WR_HOST_KERNEL_KERNELS_H

#include "common/kernel_ops.h"

extern const wr_kernel_ops wr_host_kernels;

/* Joins the threads and frees the memory that launches have used. No kernel may be running. */
void wr_host_kernels_stop(void);

#endif
