/* Sums across a warp of any size: 32 lanes on NVIDIA and AMD's RDNA, 64 on AMD's CDNA. */
#pragma once

#define ALL_LANES 0xffffffffU /* under weir it also covers a warp of 64 */
#define MAX_WARPS 32          /* of a block of 1024 threads */

/* Lane 0 gets the sum of the warp's values. */
template <class T> __device__ T warp_sum(T value)
{
    for (int step = warpSize / 2; step > 0; step /= 2)
        value += __shfl_down_sync(ALL_LANES, value, step);
    return value;
}

/* Each lane gets the sum of its own value and those of the lanes below it. */
template <class T> __device__ T warp_prefix_sum(T value)
{
    int lane = threadIdx.x % warpSize;

    for (int step = 1; step < warpSize; step *= 2) {
        T below = __shfl_up_sync(ALL_LANES, value, step);

        if (lane >= step)
            value += below;
    }
    return value;
}
