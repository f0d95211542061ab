/* An inclusive prefix sum in place, with one thread for each value and blocks of whole warps.
 *
 * scan_blocks sums within each block and writes the blocks' totals. If there are several, scan
 * those totals in the same way, then launch add_offsets in the shape of the first launch. */
#include <stddef.h>
#include <stdint.h>

#include "warp.cuh"

extern "C" __global__ void scan_blocks(uint32_t *values, size_t count, uint32_t *block_totals)
{
    __shared__ uint32_t warp_totals[MAX_WARPS];
    const unsigned lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize;
    const unsigned warps = blockDim.x / warpSize;
    const size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;

    uint32_t sum = warp_prefix_sum(i < count ? values[i] : 0U);
    if (lane + 1 == (unsigned)warpSize)
        warp_totals[warp] = sum;
    __syncthreads();

    if (warp == 0) {
        uint32_t total = warp_prefix_sum(lane < warps ? warp_totals[lane] : 0U);

        if (lane < warps)
            warp_totals[lane] = total;
    }
    __syncthreads();

    if (warp > 0)
        sum += warp_totals[warp - 1];
    if (i < count)
        values[i] = sum;
    if (threadIdx.x + 1 == blockDim.x)
        block_totals[blockIdx.x] = sum;
}

extern "C" __global__ void add_offsets(uint32_t *values, size_t count,
                                       const uint32_t *scanned_totals)
{
    const size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;

    if (blockIdx.x > 0 && i < count)
        values[i] += scanned_totals[blockIdx.x - 1];
}
