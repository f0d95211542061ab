/* What HIP sources expect, and what both vendors' sources use of the C and C++ libraries. */
#include "seeded.cuh"

#include <hip/hip_runtime.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>
#include <time.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <limits>
#include <type_traits>
#include <utility>

struct shared_with_the_host {
    FILE *log;
    clock_t began;
    ssize_t size;
    hipStream_t stream;
    hipError_t error;
};

static_assert(std::is_integral<const short>::value && !std::is_signed_v<unsigned> &&
              std::is_floating_point_v<double>);
static_assert(std::is_same_v<std::decay_t<const int (&)[2]>, const int *>);
static_assert(std::is_same_v<std::common_type_t<char, float, long>, float>);
static_assert(std::is_same_v<std::make_unsigned_t<long long>, unsigned long long>);
static_assert(std::is_same_v<std::conditional_t<std::is_pointer_v<int *>, char, void>, char>);
static_assert(std::make_index_sequence<3>::size() == 3 && std::true_type());

template <class T> __device__ std::enable_if_t<std::is_arithmetic<T>::value, uint64_t> limits_of()
{
    using limits = std::numeric_limits<T>;

    return word_of((double)limits::max()) * 3 + word_of(limits::lowest()) * 5 +
           word_of(limits::min()) * 7 + word_of(limits::epsilon()) * 11 +
           word_of(limits::infinity()) + limits::digits * 100 + limits::digits10;
}

KERNEL(standard)
{
    int list[8], copy[8];

    for (int i = 0; i < 8; i++)
        list[i] = i * 10 + (int)(out.random() % 10);
    const int n = (int)(out.random() % 90);
    const float a = out.single();

    WHOLE(limits_of<float>() + limits_of<double>());
    WHOLE(limits_of<int>() + limits_of<unsigned char>() + limits_of<long long>());
    WHOLE(std::min(n, 40) + 100 * std::max({n, 20, list[3]}) + 10000 * std::clamp(n, 30, 50));
    WHOLE((std::lower_bound(list, list + 8, n) - list) +
          10 * (std::upper_bound(list, list + 8, n) - list));
    std::copy(list, list + 8, copy);
    std::reverse(copy, copy + 7);
    std::fill_n(copy + 2, 2, n);
    std::swap(copy[0], copy[5]);
    WHOLE((std::max_element(copy, copy + 7) - copy) + 10 * *std::min_element(copy, copy + 8));
    const auto [first, second] = std::make_pair(n, std::move(copy[1]));
    WHOLE(first * 100 + second);
    REAL(std::copysign(std::fabs(a) + std::floorf(a), -1.0F));
    WHOLE(std::isinf(a) + 2 * std::signbit(a));
}

KERNEL(intrinsics)
{
    __shared__ unsigned counts[2];
    __shared__ float least;
    const unsigned m = (unsigned)out.random(), n = (unsigned)out.integer();
    const float4 v = make_float4(m % 16, 2, n % 8, -1);
    uint2 u = make_uint2(m, n);

    REAL((2.0F * v - v / 2.0F + -v * v).z);
    u += make_uint2(1, n);
    u ^= u >> 3U;
    WHOLE(u.x + 3ULL * u.y + (u == u) + 2 * (v != v * 2.0F));
    WHOLE(__dp4a((int)m, (int)n, 7) + 3ULL * __dp4a(m, n, 7U));
    WHOLE(umin(m, n) + ullmax(m, n) + llmin((int)m, 0));
    WHOLE(__popc(m) + 64 * __clz((int)n) + 4096 * __ffs((int)n));
    WHOLE(__brev(m) + 3ULL * __umulhi(m, n) + __funnelshift_l(m, n, m));

    __stcg((unsigned *)out.at, m);
    WHOLE(__ldcg((const unsigned *)out.at) + 1ULL * __ldcv((const unsigned char *)out.at));

    if (threadIdx.x == 0)
        least = counts[0] = counts[1] = 0;
    __syncthreads();
    atomicInc_system(&counts[0], 99U);
    atomicDec_system(&counts[1], 99U);
    atomicMin(&least, -(float)(m % 1000));
    __syncthreads();
    WHOLE(counts[0] * 1000 + counts[1]);
    REAL(least);

    /* Only some lanes call these. */
    int got = 0;
    if (threadIdx.x % 32 < 16)
        got = __shfl((int)m, 3, 16) + __shfl_xor((int)n, 1);
    else if (threadIdx.x % 32 < 24)
        got = __shfl_down((int)m, 1, 8) + __shfl_up((int)n, 2, 8);
    WHOLE(got);
}
