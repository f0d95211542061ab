/* Half and bfloat16, under a header name of each vendor. */
#include "seeded.cuh"

#include <cuda_bf16.h>
#include <hip/hip_fp16.h>

// clang-format off
#define SMALL(...) REAL(float(__VA_ARGS__))
#define PAIR(...) { auto pair = __VA_ARGS__; WHOLE(word_of(__low2float(pair)) * 3 + word_of(__high2float(pair))); }
#define MODES(STORE, name, ...)                                                                    \
    STORE(name##_rn(__VA_ARGS__)); STORE(name##_rz(__VA_ARGS__));                                  \
    STORE(name##_ru(__VA_ARGS__)); STORE(name##_rd(__VA_ARGS__))

template <class T, class T2> __device__ __forceinline__ void arithmetic(results &out, T a, T b, T c, T2 p, T2 q)
{
    __shared__ T sums[2];
    T sum = a;

    SMALL(a + b);
    SMALL(__hsub(a, b));
    SMALL(__hmul(a, b));
    SMALL(__hfma(a, b, c));
    SMALL(-(sum *= c));
    SMALL(__hadd_sat(a, b));
    SMALL(__hmax(a, b));
    SMALL(__hmin(a, b));
    SMALL(__habs(a));
    SMALL(hfloor(a));
    SMALL(hrint(a));
    WHOLE((a < b) + 2 * (a == b) + 4 * __hge(a, b) + 8 * __hneu(a, b) + 16 * __hisnan(a - b) + 64 * __hisinf(a));
    SMALL(__shfl_xor_sync(0xffffffff, a, 5));
    PAIR(p * q);
    PAIR(__hadd2(p, q));
    PAIR(__hfma2(p, q, __lowhigh2highlow(p)));
    PAIR(__hlt2(p, q));
    PAIR(__shfl_xor_sync(0xffffffff, p, 1));

    if (threadIdx.x < 2)
        sums[threadIdx.x] = T(0.0F);
    __syncthreads();
    atomicAdd(&sums[threadIdx.x % 2], T(float(1 + threadIdx.x % 2)));
    __syncthreads();
    SMALL(sums[threadIdx.x % 2]);
}

KERNEL(halves)
{
    const half a = __ushort_as_half(out.floating(10, 5)), b = __ushort_as_half(out.floating(10, 5)), c = __ushort_as_half(out.floating(10, 5));
    const float f = ldexpf(out.single(), (int)(threadIdx.x % 40) - 24);
    const int n = (int)out.integer();

    REAL(__half2float(a));
    MODES(SMALL, __float2half, f);
    SMALL(__double2half(out.twice()));
    MODES(SMALL, __int2half, n >> 14);
    MODES(WHOLE, __half2int, a);
    MODES(WHOLE, __half2ushort, a);
    REAL(__half22float2(__floats2half2_rn(1, f)).y);
    arithmetic(out, a, b, c, __halves2half2(a, b), make_half2(c, a));
}

KERNEL(bfloats)
{
    const __nv_bfloat16 a = __ushort_as_bfloat16(out.floating(7, 8)), b = __ushort_as_bfloat16(out.floating(7, 8)), c = __ushort_as_bfloat16(out.floating(7, 8));
    const float f = out.single();
    const long long n = out.integer();

    REAL(__bfloat162float(a));
    MODES(SMALL, __float2bfloat16, f);
    SMALL(__double2bfloat16(out.twice()));
    MODES(SMALL, __ll2bfloat16, n);
    MODES(WHOLE, __bfloat162int, a);
    REAL(__bfloat1622float2(__float22bfloat162_rn(make_float2(1, f))).y);
    arithmetic(out, a, b, c, __halves2bfloat162(a, b), __halves2bfloat162(c, a));
}

template <class T, class T2> __device__ __forceinline__ void rarer(results &out, T a, T b, T c, T2 p, T2 q)
{
    __shared__ T2 sums;

    SMALL(__hfma_sat(a, b, c) + T(0.0F));
    SMALL(__hfma_relu(a, b, c) + T(0.0F));
    SMALL(__hmul_sat(a, b) + T(0.0F));
    SMALL(__hadd_rn(__hmul_rn(a, b), c));
    SMALL(__hmax_nan(a, b - b));
    SMALL(__hmin(a - a, b));
    SMALL(__hneg(a));
    SMALL(hceil(a));
    SMALL(htrunc(a));
    SMALL(++c);
    PAIR(__hsub2(__habs2(p), __hneg2(q)));
    PAIR(__hmax2(p, q));
    PAIR(__hne2(p - p, q));
    PAIR(__hisnan2(p - q));
    WHOLE(__hgtu2_mask(p - p, q));
    WHOLE(__hbeq2(p, q) + 2 * __hbge2(p, q) + 4 * __hbltu2(p - p, q) + 8 * __hne(a - a, b));
    WHOLE((p == p) + 2 * (p != q) + 16 * (p <= q) + 32 * (p >= q) + 4 * (p < q) + 8 * (a - a != b));

    if (threadIdx.x == 0)
        sums = T2(T(0.0F), T(0.0F));
    __syncthreads();
    atomicAdd(&sums, T2(T(1.0F), T(-0.5F)));
    __syncthreads();
    PAIR(sums);
}

KERNEL(rarer_halves)
{
    const half a = __ushort_as_half(out.floating(10, 5)), b = __ushort_as_half(out.floating(10, 5)), c = __ushort_as_half(out.floating(10, 5));

    WHOLE(__half2ll_rn(a));
    WHOLE(__half2uint_rn(a - a));
    SMALL(__ull2half_ru(out.integer()));
    rarer(out, a, b, c, __halves2half2(a, b), __halves2half2(threadIdx.x % 4 ? c : a, threadIdx.x % 2 ? a : b));
}

KERNEL(rarer_bfloats)
{
    const __nv_bfloat16 a = __ushort_as_bfloat16(out.floating(7, 8)), b = __ushort_as_bfloat16(out.floating(7, 8)), c = __ushort_as_bfloat16(out.floating(7, 8));

    WHOLE(__bfloat162ull_rz(a));
    WHOLE(__bfloat162short_rn(a));
    SMALL(__int2bfloat16_rd((int)out.integer()));
    rarer(out, a, b, c, __halves2bfloat162(a, b), __halves2bfloat162(threadIdx.x % 4 ? c : a, threadIdx.x % 2 ? a : b));
}
