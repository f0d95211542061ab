/* The source of release-0.1.0*.img, which that release's weir-cc made and which must never be made
 * again: weir-cc --arch=x86_64 [-c] release-0.1.0.cu */
__device__ int calls;

struct scale {
    double factor;
    char name[12];
};

/* Stores the scaled sum of each block's values, plus `bias`. */
extern "C" __global__ void __launch_bounds__(256)
    block_sums(char bias, const int *values, scale by, int *sums)
{
    __shared__ int total;
    extern __shared__ int warp_sums[];
    int value = values[blockIdx.x * blockDim.x + threadIdx.x];

    for (int step = warpSize / 2; step > 0; step /= 2)
        value += __shfl_down_sync(0xffffffff, value, step);
    if (threadIdx.x % warpSize == 0)
        warp_sums[threadIdx.x / warpSize] = value;
    if (threadIdx.x == 0)
        total = 0;
    int warps = __syncthreads_count(__popc(__ballot(1)) == warpSize && __lane_id() == 0);
    if (threadIdx.x < warps)
        atomicAdd(&total, warp_sums[threadIdx.x]);
    __syncthreads();

    if (threadIdx.x == 0) {
        int *result = (int *)malloc(sizeof(int));

        assert(bias >= 0);
        __nanosleep((unsigned)clock64() % 2);
        *(volatile int *)result = (int)(total * by.factor) + bias;
        sums[blockIdx.x] = *result;
        atomicAdd(&calls, 1);
        printf("%s %u: %d\n", by.name, blockIdx.x, *result);
        free(result);
    }
}
