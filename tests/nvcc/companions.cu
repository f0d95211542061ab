/* The small headers that come with the runtime. */
#include "expect.cuh"

#include <cuComplex.h>
#include <nvtx3/nvToolsExt.h>

__global__ void divide(cuDoubleComplex *number, cuComplex divisor)
{
    *number = cuCdiv(*number, cuComplexFloatToDouble(divisor));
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
    return failures != 0;
}
