/* Features of the language that kernels rely on, each with a result that the host can predict. */
#include <stdint.h>

extern "C" __global__ void locate(unsigned *out); /* declared before it is defined */

extern "C" __global__ void locate(unsigned *out)
{
    unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + hipThreadIdx_x;
    unsigned index = block * blockDim.x * blockDim.y * blockDim.z + thread;

    out[index] = threadIdx.x | threadIdx.y << 4 | threadIdx.z << 8 | blockIdx.x << 12 |
                 blockIdx.y << 16 | blockIdx.z << 20;
}

struct Record {
    char tag;
    double weight;
    short counts[300];
    int *target;
};

extern "C" __global__ void by_value(char small, Record record, short middle, float4 vector,
                                    bool flag, uint64_t large, double *out)
{
    out[0] = small + middle + flag;
    out[1] = record.tag + record.weight + record.counts[299];
    out[2] = vector.x + vector.w;
    out[3] = (double)(large >> 40);
    *record.target = 77;
}

/* Each block reverses `count` words through dynamic shared memory, beside some static. */
extern "C" __global__ void reverse(unsigned *words, unsigned count)
{
    extern __shared__ unsigned staged[];
    __shared__ unsigned offsets[64];
    unsigned *mine = words + (size_t)blockIdx.x * count;

    if (threadIdx.x < 64)
        offsets[threadIdx.x] = blockIdx.x;
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x)
        staged[i] = mine[i];
    __syncthreads();
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x)
        mine[i] = staged[count - 1 - i] + offsets[i % 64];
}

struct Tally {
    int sum, least, most;
    unsigned bits, swapped, shared_sum;
    unsigned long long wide;
    float single;
    double twice;
};

extern "C" __global__ void tally(Tally *all)
{
    __shared__ unsigned in_block;
    int i = blockIdx.x * blockDim.x + threadIdx.x;

    if (threadIdx.x == 0)
        in_block = 0;
    __syncthreads();
    atomicAdd(&all->sum, i);
    atomicMin(&all->least, 100 - i);
    atomicMax(&all->most, i);
    atomicOr(&all->bits, 1U << i % 31);
    atomicAdd(&all->wide, 1ULL << 32);
    atomicAdd(&all->single, 0.5F);
    atomicAdd(&all->twice, 0.25);
    atomicAdd(&in_block, 2U);
    if (threadIdx.x == 0)
        for (unsigned guess = 0, seen;
             (seen = atomicCAS(&all->swapped, guess, guess + 3)) != guess;)
            guess = seen;
    __syncthreads();
    if (threadIdx.x == 0)
        atomicAdd(&all->shared_sum, in_block);
}

struct Lane {
    int broadcast, up, down, flipped, in_eights, unmasked, any, all, odd_votes, alike, in_block;
    double wide;
};

extern "C" __global__ void warp(Lane *lanes)
{
    const unsigned everyone = 0xffffffff;
    const int me = threadIdx.x;
    Lane &lane = lanes[me];

    lane.broadcast = __shfl_sync(everyone, me, 3);
    lane.up = __shfl_up_sync(everyone, me, 2);
    lane.down = __shfl_down_sync(everyone, me, 2);
    lane.flipped = __shfl_xor_sync(everyone, me, 5);
    lane.in_eights = __shfl_sync(everyone, me, 1, 8);
    lane.unmasked = __shfl_down(me, 1);
    __syncwarp();
    lane.any = __any_sync(everyone, me == 7) != 0;
    lane.all = __all_sync(everyone, me != 7) != 0;
    lane.odd_votes = __popcll(__ballot_sync(everyone, me % 2));
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700
    lane.alike = __popcll(__match_any_sync(everyone, me / 4));
#else
    lane.alike = 4;
#endif
    lane.wide = __shfl_xor_sync(everyone, me + 0.5, 1);
    lane.in_block = __syncthreads_count(me < 10);
}

__device__ int counter = 5;
__device__ int untouched_by_host = 1000;
__constant__ int table[4] = {1, 2, 3, 4};

extern "C" __global__ void use_globals(int *out)
{
    counter += table[0] + table[3];
    *out = counter + untouched_by_host++;
}

template <class T, int Power> __device__ T raise(T base)
{
    if constexpr (Power == 0)
        return 1;
    else
        return base * raise<T, Power - 1>(base);
}

#define CUBE_KERNEL(type)                                                                          \
    extern "C" __global__ void cube_##type(type *values)                                           \
    {                                                                                              \
        auto cube = [](type value) { return raise<type, 3>(value); };                              \
        values[threadIdx.x] = cube(values[threadIdx.x]);                                           \
    }
CUBE_KERNEL(int)
CUBE_KERNEL(double)

extern "C" __global__ void __launch_bounds__(128) bounded(int *out)
{
    atomicAdd(out, 1);
}

extern "C" __global__ void nothing()
{
}
