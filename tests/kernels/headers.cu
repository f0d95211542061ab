/* The headers that every backend must accept, and what they must hold. */
#include <assert.h>
#include <cuda_runtime.h>
#include <float.h>
#include <hip/hip_runtime.h>
#include <limits.h>
#include <math.h>
#include <math_constants.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cfloat>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>

#if defined(WEIR_ON_CUDA) + defined(WEIR_ON_HIP) + defined(WEIR_ON_HOST) != 1
#error "exactly one WEIR_ON_ macro must be defined"
#endif
#if INT_MAX != 2147483647 || UINT64_MAX != 0xffffffffffffffff || SIZE_MAX != UINT64_MAX
#error "the limits must work in the preprocessor"
#endif

struct Padded {
    char tag;
    double value;
};

static_assert(sizeof(int8_t) == 1 && sizeof(uint16_t) == 2 && sizeof(std::int32_t) == 4, "");
static_assert(sizeof(uint64_t) == 8 && sizeof(uintptr_t) == 8 && sizeof(std::size_t) == 8, "");
static_assert(int8_t(-1) < 0 && ptrdiff_t(-1) < 0 && uint32_t(-1) == UINT32_MAX, "");
static_assert(INT64_MIN < 0 && UINT64_C(1) << 63 > 0 && LLONG_MAX == INT64_MAX, "");
static_assert(CHAR_BIT == 8 && SHRT_MIN == -32768 && INT_MIN + INT_MAX == -1, "");
static_assert(offsetof(Padded, value) == 8, "");

constexpr float far_away = INFINITY;

extern "C" __global__ void constants(double *out)
{
    const double values[] = {FLT_EPSILON, FLT_MIN, FLT_MAX, DBL_EPSILON, DBL_MIN,  DBL_MAX,
                             M_PI,        M_E,     M_SQRT2, M_LN2,       far_away, HUGE_VAL};

    assert(out != NULL);
    for (size_t i = 0; i < sizeof(values) / sizeof(values[0]); i++)
        out[i] = values[i];
}

extern "C" __global__ void which_backend(int *out)
{
#if defined(WEIR_ON_CUDA)
    *out = 'c';
#elif defined(WEIR_ON_HIP)
    *out = 'i';
#else
    *out = 'o';
#endif
}

/* x is 4, and is a parameter so that the functions are really called. */
extern "C" __global__ void maths(double *out, double x)
{
    const float f = (float)x;

    *out++ = sqrt(x);
    *out++ = std::pow(x, 1.5);
    *out++ = exp(log(x));
    *out++ = sin(x) * sin(x) + std::cos(x) * std::cos(x);
    *out++ = rsqrtf(f);
    *out++ = fmaf(f, f, 1.0F);
    *out++ = std::fabs(-x) + floor(x + 0.5) + fmin(x, 1.0);
    *out++ = min((int)x, 3) + max((int)x, 3) + abs(-(int)x);
    *out++ = isnan(NAN * f) && isinf(INFINITY * f) && std::isfinite(x);
    *out++ = __popc((unsigned)x + 3) + __clz((int)x) + __ffs((int)x);
    *out++ = __float_as_int(f) == 0x40800000;
    *out++ = make_float4(1, 2, 3, f).w + make_int2(5, 6).y;
    if (x < 0)
        printf("%f\n", x);
}

/* What nvcc takes, so every backend must. n is 16. */
extern "C" __global__ void habits(double *out, const __grid_constant__ int n)
{
    __shared__ unsigned count;
    const float two = 2;

    static_assert(sizeof(pow(two, two)) == 4 && sizeof(sqrt(two)) == 4, "floats stay floats");
    static_assert(sizeof(pow(two, 2.0)) == 8 && sizeof(sqrt(n)) == 8, "the others are doubles");
    count = 1;
    __nanosleep(1);
    atomicAdd_block(&count, 2U);
    *out++ = sqrt(n) + std::sqrt((size_t)n) + fabs(-n) + fmax(two, 1.0) + fmod(n, 5) + count;
    *out++ = pow(two, 3.0) + std::pow(2, n / 4) + log2(n);
    *out++ = CUDART_PI_F;
    *out++ = -CUDART_INF_F;
}
