/* Adds `count` values to *total. Any grid will do; a block is a whole number of warps. */
#include <stddef.h>

#include "warp.cuh"

extern "C" __global__ void reduce(const double *values, size_t count, double *total)
{
    __shared__ double warp_totals[MAX_WARPS];
    const unsigned lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize;
    const size_t stride = (size_t)gridDim.x * blockDim.x;
    double sum = 0;

    for (size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride)
        sum += values[i];

    sum = warp_sum(sum);
    if (lane == 0)
        warp_totals[warp] = sum;
    __syncthreads();

    if (warp == 0) {
        sum = warp_sum(lane < blockDim.x / warpSize ? warp_totals[lane] : 0.0);
        if (lane == 0)
            atomicAdd(total, sum);
    }
}
