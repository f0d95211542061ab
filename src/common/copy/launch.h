/* Describing work to the built-in kernels, and launching them on a device that has them. */
#ifndef WR_COPY_LAUNCH_H
#define WR_COPY_LAUNCH_H

#include "common/copy/copier.h"
#include "common/copy/kernel_args.h"
#include "common/stream/enqueue.h"

weir_status wr_launch_copy(wr_target target, const wr_transfer *transfer);
weir_status wr_launch_fill(wr_target target, const wr_fill *fill);

/* For batches. The box is folded and has at most WR_KERNEL_MAX_BYTES; the result is its tiles. */
unsigned wr_describe_copy(const weir_copy3d *box, const wr_side *dst, const wr_side *src,
                          wr_kernel_box *described);
/* The same for a fill by elements of wr_fill_unit bytes, which must hold whole patterns. */
unsigned wr_describe_fill(const weir_copy3d *box, const wr_side *dst, wr_kernel_box *described);
size_t wr_fill_unit(const weir_copy3d *box, const wr_side *dst);

/* A kernel that crosses the link stands in for a copy engine, so it overtakes queued blocks. */
weir_status wr_launch_builtin(wr_target target, wr_builtin which, size_t blocks, void *const *args,
                              bool crosses_link);

wr_divisor wr_divisor_of(unsigned value);

/* The address at which kernels find `ptr`. */
static inline char *wr_kernel_address(const void *ptr, const wr_side *side)
{
    return (char *)((uintptr_t)ptr + side->kernel_shift);
}

#endif
