/* HIP's spelling, in a file that only hipcc takes for device code. */
#include <hip/hip_runtime.h>

__constant__ int factor;

template <class T, int Offset> __global__ void scale(T *values)
{
    HIP_DYNAMIC_SHARED(int, staged)

    staged[hipThreadIdx_x] = values[hipThreadIdx_x] * factor + Offset;
    __syncthreads();
#ifdef __HIP_DEVICE_COMPILE__
    values[hipThreadIdx_x] = staged[1 - hipThreadIdx_x];
#endif
}

template <class F> __global__ void each(F f)
{
    f(threadIdx.x);
}

int main()
{
    int three = 3, *values = nullptr;
    hipDeviceProp_t properties;
    hipStream_t stream;

    if (hipGetDeviceProperties(&properties, 0) || hipStreamCreate(&stream) ||
        hipHostMalloc(&values, 2 * sizeof(int)) ||
        hipMemcpyToSymbol(HIP_SYMBOL(factor), &three, sizeof three))
        return 1;
    each<<<1, 2, 0, stream>>>([=](int i) { values[i] = i + 1; });
    hipLaunchKernelGGL(HIP_KERNEL_NAME(scale<int, 10>), dim3(1), dim3(2), 60000, stream, values);
    hipError_t status = hipStreamSynchronize(stream);
    printf("%d %d %s %s\n", values[0], values[1], hipGetErrorName(status),
           hipGetErrorName(hipSetDevice(-1)));
    return hipHostFree(values);
}
