#include "parts.h"

static __constant__ int own = 1;

static __global__ void step(int *out)
{
    *out += own + weigh(base);
}

int main()
{
    int *out, two = 2;

    cudaMalloc(&out, sizeof(int));
    cudaMemcpyToSymbol(base, &two, sizeof two);
    cudaMemcpyToSymbol(own, &two, sizeof two);
    fill<5000><<<1, 1>>>(out);
    step<<<1, 1>>>(out);
    run_part(out);
    int total = download(out);
    printf("%d %d %s\n", total, calls, cudaGetErrorName(cudaGetLastError()));
}
