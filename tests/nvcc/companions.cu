/* The small headers that come with the runtime. */
#include "expect.cuh"

#include <cooperative_groups.h>
#include <cuComplex.h>
#include <cuda_fp16.h>
#include <nvtx3/nvToolsExt.h>

__global__ void divide(cuDoubleComplex *number, cuComplex divisor)
{
    *number = cuCdiv(*number, cuComplexFloatToDouble(divisor));
}

__global__ void rotate(__half *values)
{
    auto tile = cooperative_groups::tiled_partition<4>(cooperative_groups::this_thread_block());
    float own = values[tile.thread_rank()];

    values[tile.thread_rank()] = tile.shfl(own, (tile.thread_rank() + 1) % 4);
}

static void halves()
{
    __half *values;

    OK(cudaMallocManaged(&values, 4 * sizeof *values));
    for (int i = 0; i < 4; i++)
        values[i] = __float2half(i + 0.5f);
    rotate<<<1, 4>>>(values);
    OK(cudaDeviceSynchronize());
    EXPECT(__half2float(values[0]) == 1.5f && __half2float(values[3]) == 0.5f);
}

int main()
{
    cuComplex divisor = make_cuComplex(3, 4), huge = make_cuComplex(0, 1e30f);
    cuDoubleComplex *number;

    OK(cudaMallocManaged(&number, sizeof *number));
    *number = cuCfma(make_cuDoubleComplex(1, 2), cuComplexFloatToDouble(divisor),
                     make_cuDoubleComplex(6, 8));
    nvtxRangePushA("a division");
    divide<<<1, 1>>>(number, divisor);
    nvtxRangePop();
    OK(cudaDeviceSynchronize());
    EXPECT(cuCabs(cuCsub(cuConj(*number), make_cuDoubleComplex(3, -2))) < 1e-14);
    EXPECT(fabsf(cuCrealf(cuCdivf(huge, huge)) - 1) < 1e-6f && cuCimagf(divisor) == 4);
    halves();
    return failures != 0;
}
