/* WEIR_HOST_PROFILE: the GPU whose shape the host backend takes. Kernels are compiled for it. */
#ifndef WR_TOOLCHAIN_HOST_PROFILE_H
#define WR_TOOLCHAIN_HOST_PROFILE_H

#include "common/base/macros.h"
#include "device_library/host/abi.h"

typedef struct wr_host_profile {
    const char *name;
    unsigned warp_size, max_block_z, max_grid_yz;
    uint64_t max_axis_threads; /* in the whole grid */
} wr_host_profile;

weir_status wr_host_profile_read(const wr_host_profile **profile);

static inline unsigned wr_host_profile_warps(const wr_host_profile *profile)
{
    return profile->warp_size == 64 ? WR_ABI_WIDE_WARPS : WR_ABI_NARROW_WARPS;
}

#endif
