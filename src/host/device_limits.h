/* The simulated device's limits: those that current GPUs of both vendors meet. */
#ifndef WR_HOST_DEVICE_LIMITS_H
#define WR_HOST_DEVICE_LIMITS_H

#include "toolchain/host/image.h" /* WR_HOST_MAX_SHARED_BYTES */

enum {
    WR_HOST_WARP_SIZE = 32,
    WR_HOST_MAX_BLOCK_THREADS = 1024,
    WR_HOST_MAX_BLOCK_Z = 64,
    WR_HOST_MAX_UNIT_THREADS = 2048,
    WR_HOST_MAX_GRID_X = 2147483647,
    WR_HOST_MAX_GRID_YZ = 65535
};

#endif
