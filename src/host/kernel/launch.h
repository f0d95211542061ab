/* Puts a kernel in a stream. */
#ifndef WR_HOST_KERNEL_LAUNCH_H
#define WR_HOST_KERNEL_LAUNCH_H

#include "common/kernel_ops.h"

weir_status wr_host_launch(int device, const wr_launch *launch, void *stream);
/* Ends the threads that help the streams' own through a grid. */
void wr_host_launch_stop(void);

#endif
