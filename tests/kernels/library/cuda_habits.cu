/* CUDA sources define for themselves what HIP has built in, and not always with its meaning. */
#include "seeded.cuh"

#include <cuda_fp16.h>
#include <cuda_runtime.h>

struct shared_with_the_host {
    cudaStream_t stream;
    cudaError_t error;
};

#ifdef __CUDACC__
#define ANYWHERE __host__ __device__
#else
#define ANYWHERE
#endif

/* As complex numbers. */
inline ANYWHERE float2 operator*(float2 a, float2 b)
{
    return make_float2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

inline __device__ float2 operator+(float2 a, float real)
{
    return make_float2(a.x + real, a.y);
}

inline __device__ void operator+=(float2 &a, float2 b)
{
    a = make_float2(a.x + b.x, a.y + b.y);
}

inline __device__ float2 operator-(float2 &a)
{
    return make_float2(-a.x, -a.y);
}

/* Of the magnitudes. */
__device__ double atomicMax(double *at, double value)
{
    return __longlong_as_double((long long)atomicMax(
        (unsigned long long *)at, (unsigned long long)__double_as_longlong(fabs(value))));
}

template <class T> __global__ void instantiated(T *, int64_t)
{
}
template __global__ void instantiated<float>(float *, long);

KERNEL(own_definitions)
{
    __shared__ double most;
    register const uint3 place = threadIdx;
    const dim3 shape = blockDim;
    float2 z = make_float2(out.random() % 16, place.x % 5);

    z += make_float2(1, 2) * make_float2(3, shape.x) + 1;
    z = -z * __half22float2(__float22half2_rn(make_float2(0, 1)));
    REAL(z.x);
    REAL(z.y);

    if (threadIdx.x == 0)
        most = 0;
    __syncthreads();
    atomicMax(&most, -(double)(out.random() % 1000));
    __syncthreads();
    REAL(most);
}
