/* The types that overloads give, and the intrinsics and exact maths at the ends of their ranges. */
#include "seeded.cuh"

#include <math.h>

/* A digit for the size, and one for floating, signed or unsigned. */
template <class T> __device__ uint64_t types_of(T)
{
    return sizeof(T) * 16 + (T(0.5) == 0.5 ? 2 : T(-1) < T(0));
}

template <class T, class... Rest> __device__ uint64_t types_of(T first, Rest... rest)
{
    return types_of(rest...) << 8 | types_of(first);
}

// clang-format off
KERNEL(promotions)
{
    const float f = 1 + threadIdx.x;
    const double d = f;
    const short s = 2;
    const int i = -3;
    const unsigned u = threadIdx.x;
    const long l = i;
    const long long ll = i;
    const unsigned long ul = u;
    const unsigned long long ull = u;

    WHOLE(types_of(pow(f, f), pow(f, i), pow(d, i), pow(f, d), pow(d, f), pow(i, i), pow(i, f), pow(f, u)));
    WHOLE(types_of(sqrt(f), sqrt(d), sqrt(u), exp(f), exp(i), floor(f), floor(ll), fabs(i)));
    WHOLE(types_of(fmax(f, f), fmax(f, d), fmin(f, i), fmod(f, i), atan2(f, d), hypot(i, i), copysign(f, d)));
    WHOLE(types_of(min(f, f), min(f, d), max(d, f), min(s, s), min(s, i), max(i, u), min(u, i)));
    WHOLE(types_of(min(l, l), max(l, ul), min(ul, ul), max(ll, ull), min(ull, ll), max(ll, ll)));
    WHOLE(types_of(abs(s), abs(i), abs(l), abs(ll), abs(f), abs(d)));
    WHOLE(types_of(rsqrt(f), rsqrt(d), rcbrt(f), sinpi(f), exp10(f), erfinv(f), normcdf(f), erfcx(f)));
    WHOLE(types_of(fma(f, f, f), fma(d, d, d), ldexp(f, i), scalbn(f, i), lround(f), llrint(d), ilogb(f)));
    WHOLE(types_of(__popc(u), __popcll(ull), __clz(i), __clzll(ll), __ffs(i), __ffsll(ll), __brev(u)));
    WHOLE(types_of(__mul24(i, i), __umul24(u, u), __sad(i, i, u), __hadd(i, i), __float_as_int(f)));
    WHOLE(types_of(threadIdx.x, blockIdx.y, blockDim.z, gridDim.x, +warpSize));
    WHOLE(types_of(__shfl_sync(~0u, s, 0), __shfl_sync(~0u, u, 0), __shfl_sync(~0u, l, 0), __shfl_sync(~0u, f, 0)));
    WHOLE(max(i, u) + 3ULL * min(u, i) + max(ll, ull));
    WHOLE((__popc(u) - 9 < 0) + 2 * (__ffs(u) - 1 < 0) + 4 * (__clzll(ull) - 65 < 0));
}

KERNEL(integers)
{
    const long long p = out.integer(), q = threadIdx.x % 8 ? out.integer() : 0;
    const int m = (int)out.random(), n = threadIdx.x % 8 ? (int)out.integer() : 0;
    const unsigned shift = threadIdx.x % 70;

    WHOLE(__popcll(q) + 128 * __clzll(q) + 16384 * __ffsll(q));
    WHOLE(__brevll(p));
    WHOLE(__mulhi(m, n));
    WHOLE(__mul64hi(p, q) + 3ULL * __umul64hi(p, q));
    WHOLE(__mul24(m, n));
    WHOLE(__umul24(m, n));
    WHOLE(__hadd(m, n));
    WHOLE(__rhadd(m, n));
    WHOLE(__uhadd(m, n));
    WHOLE(__urhadd(m, n));
    WHOLE(__sad(m, n, shift));
    WHOLE(__usad(m, n, shift));
    WHOLE(__byte_perm(m, n, (unsigned)p & 0x7777));
    WHOLE(__byte_perm(m, n, (unsigned)p));
    WHOLE(__funnelshift_l(m, n, shift) + 3ULL * __funnelshift_r(m, n, shift));
    WHOLE(__funnelshift_lc(m, n, shift));
    WHOLE(__funnelshift_rc(m, n, shift));
}

KERNEL(exact_maths)
{
    const float a = out.single(), b = out.single(), not_a_number = nanf("") * a;
    const double x = out.twice(), y = out.twice();
    int power;

    REAL(min(a, not_a_number) + 0.0F);
    REAL(max(not_a_number, b) + 0.0F);
    REAL(fmax(x, y) + 0.0);
    REAL(__saturatef(a) + 0.0F);
    REAL(__saturatef(not_a_number));
    REAL(round(a));
    REAL(rint(x));
    REAL(sqrt(a));
    REAL(a / b);
    REAL(x / y);
    REAL(nextafter(a, b));
    REAL(fdim(x, y));
    REAL(ldexp(a, (int)threadIdx.x - 128));
    REAL(frexp(a, &power));
    REAL(logb(x));
    WHOLE(isinf(a) + 2 * isfinite(x) + 4 * isnan(not_a_number) + 8 * signbit(y));
}

/* In groups of 32 lanes, which a warp of either size holds whole. */
KERNEL(lanes)
{
    const int n = (int)(out.random() % 1000);
    const double x = out.twice();

    WHOLE(__shfl_sync(~0u, n, n, 32));
    WHOLE(__shfl_sync(~0u, n, -1 - n, 8));
    WHOLE(__shfl_up_sync(~0u, n, n % 20, 16));
    WHOLE(__shfl_down_sync(~0u, n, n % 20, 16));
    WHOLE(__shfl_xor_sync(~0u, n, n % 32, 8));
    REAL(__shfl_down_sync(~0u, x, 5, 32));
    WHOLE(__syncthreads_count(n & 1) + 1000 * !!__syncthreads_and(n < 1000) + 2000 * !!__syncthreads_or(n == 7));
}

/* Each thread has a cell of its own, so the order is known. */
#define ATOMIC(name, first, ...)                                                                   \
    {                                                                                              \
        auto was = first;                                                                          \
        auto *cell = (decltype(was) *)out.at;                                                      \
        *cell = was;                                                                               \
        was = name(cell, __VA_ARGS__);                                                             \
        WHOLE(word_of(was) * 3 + word_of(*cell));                                                  \
    }

KERNEL(atomics)
{
    const long long p = out.integer(), q = out.integer();
    const unsigned m = out.random() % 8, n = out.random() % 8;
    const float a = (int)p, b = (int)q;

    ATOMIC(atomicMin, p, q);
    ATOMIC(atomicMax_system, (unsigned long long)p, (unsigned long long)q);
    ATOMIC(atomicMax_block, (int)p, (int)q);
    ATOMIC(atomicXor_system, (int)p, (int)q);
    ATOMIC(atomicSub_system, m, n);
    ATOMIC(atomicInc, m, n);
    ATOMIC(atomicDec_block, m, n);
    ATOMIC(atomicDec_system, m, n);
    ATOMIC(atomicCAS_system, m, n, 9U);
    ATOMIC(atomicCAS, (unsigned short)m, (unsigned short)n, (unsigned short)9);
    ATOMIC(atomicExch_system, a, b);
    ATOMIC(atomicAdd_system, (double)p, (double)q);
    ATOMIC(atomicMax, a, b);
}

KERNEL(dot_products)
{
    const unsigned m = (unsigned)out.random(), n = (unsigned)out.random();

    WHOLE(__dp2a_lo(m, n, m) + 3ULL * __dp2a_hi(m, n, 7U));
    WHOLE(__dp2a_lo((int)m, (int)n, -7) + 3ULL * __dp2a_hi((int)m, (int)n, (int)n));
}
