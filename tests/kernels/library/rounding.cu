/* Arithmetic and conversions with a stated rounding. */
#include "seeded.cuh"

// clang-format off
#define MODES(STORE, name, ...)                                                                    \
    STORE(name##_rn(__VA_ARGS__)); STORE(name##_rz(__VA_ARGS__));                                  \
    STORE(name##_ru(__VA_ARGS__)); STORE(name##_rd(__VA_ARGS__))

KERNEL(rounding)
{
    const float a = out.single(), b = out.single(), c = out.single();
    const double x = out.twice(), y = out.twice(), z = out.twice();
    const long long n = out.integer();

    MODES(REAL, __fadd, a, b);
    MODES(REAL, __fsub, a, threadIdx.x % 8 ? b : a);
    MODES(REAL, __fmul, a, b);
    MODES(REAL, __fdiv, a, b);
    MODES(REAL, __frcp, a);
    MODES(REAL, __fsqrt, a);
    MODES(REAL, __fmaf, a, b, threadIdx.x % 4 ? c : -__fmul_rn(a, b));
    REAL(__fadd_rn(__fmul_rn(a, b), c));
    MODES(REAL, __dadd, x, y);
    MODES(REAL, __dmul, x, y);
    MODES(REAL, __ddiv, x, y);
    MODES(REAL, __dsqrt, x);
    MODES(REAL, __fma, x, y, threadIdx.x % 4 ? z : -__dmul_rn(x, y));
    MODES(REAL, __double2float, x);
    MODES(REAL, __int2float, (int)n);
    MODES(REAL, __ull2float, n);
    MODES(REAL, __ll2double, n);
    MODES(WHOLE, __float2int, a);
    MODES(WHOLE, __float2ull, a);
    MODES(WHOLE, __double2uint, x);
    MODES(WHOLE, __double2ll, x);
}
