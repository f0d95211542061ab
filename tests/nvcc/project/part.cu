#include "parts.h"

__constant__ int base;
__managed__ int calls;
static __constant__ int own = 100;

__device__ int weigh(int n)
{
    calls++;
    return 10 * n;
}

template <int N> __global__ void fill(int *out)
{
    *out = N;
}
template __global__ void fill<5000>(int *);

static __global__ void step(int *out)
{
    *out += own;
}

void run_part(int *out)
{
    int value = 300;

    cudaMemcpyToSymbol(own, &value, sizeof value);
    step<<<1, 1>>>(out);
}
