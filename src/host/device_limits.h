/* The simulated device's limits: those that current GPUs of both vendors meet. The rest are in
 * toolchain/host/profile.h. */
#ifndef WR_HOST_DEVICE_LIMITS_H
#define WR_HOST_DEVICE_LIMITS_H

#include "toolchain/host/image.h" /* WR_HOST_MAX_SHARED_BYTES */
#include "toolchain/host/profile.h"

enum {
    WR_HOST_MAX_WARP_SIZE = 64,
    WR_HOST_MAX_WARPS = 32, /* in a block */
    WR_HOST_MAX_BLOCK_THREADS = 1024,
    WR_HOST_MAX_UNIT_THREADS = 2048,
    WR_HOST_MAX_GRID_X = 2147483647
};

/* The profile that the backend started with, or NULL. */
extern const wr_host_profile *wr_host_shape;

/* A set of a warp's lanes. */
typedef uint64_t wr_lanes;
#define WR_ALL_LANES UINT64_MAX

static inline wr_lanes wr_lane(unsigned lane)
{
    return (wr_lanes)1 << lane;
}

static inline unsigned wr_lowest_lane(wr_lanes lanes)
{
    return (unsigned)__builtin_ctzll(lanes);
}

#endif
