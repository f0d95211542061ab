/* Integer intrinsics, casts of bits, and conversions and arithmetic with a stated rounding. */
#define __WEIR_DEFINE(signature, ...)                                                              \
    inline signature                                                                               \
    {                                                                                              \
        return __VA_ARGS__;                                                                        \
    }

// clang-format off
__WEIR_DEFINE(int __popc(unsigned x), __builtin_popcount(x))
__WEIR_DEFINE(int __popcll(unsigned long long x), __builtin_popcountll(x))
__WEIR_DEFINE(int __clz(int x), x == 0 ? 32 : __builtin_clz(x))
__WEIR_DEFINE(int __clzll(long long x), x == 0 ? 64 : __builtin_clzll(x))
__WEIR_DEFINE(int __ffs(int x), __builtin_ffs(x))
__WEIR_DEFINE(int __ffsll(long long x), __builtin_ffsll(x))
__WEIR_DEFINE(int __mulhi(int x, int y), (int)((int64_t)x * y >> 32))
__WEIR_DEFINE(unsigned __umulhi(unsigned x, unsigned y), (unsigned)((uint64_t)x * y >> 32))
#ifdef __SIZEOF_INT128__
__WEIR_DEFINE(long long __mul64hi(long long x, long long y), (long long)((__int128_t)x * y >> 64))
__WEIR_DEFINE(unsigned long long __umul64hi(unsigned long long x, unsigned long long y),
              (unsigned long long)((__uint128_t)x * y >> 64))
#endif
__WEIR_DEFINE(int __mul24(int x, int y),
              (int)((int64_t)((int)((unsigned)x << 8) >> 8) * ((int)((unsigned)y << 8) >> 8)))
__WEIR_DEFINE(unsigned __umul24(unsigned x, unsigned y), (x & 0xffffff) * (y & 0xffffff))
__WEIR_DEFINE(int __hadd(int x, int y), (int)(((int64_t)x + y) >> 1))
__WEIR_DEFINE(int __rhadd(int x, int y), (int)(((int64_t)x + y + 1) >> 1))
__WEIR_DEFINE(unsigned __uhadd(unsigned x, unsigned y), (unsigned)(((uint64_t)x + y) >> 1))
__WEIR_DEFINE(unsigned __urhadd(unsigned x, unsigned y), (unsigned)(((uint64_t)x + y + 1) >> 1))
__WEIR_DEFINE(unsigned __sad(int x, int y, unsigned z), z + (unsigned)llabs((int64_t)x - y))
__WEIR_DEFINE(unsigned __usad(unsigned x, unsigned y, unsigned z), z + (x > y ? x - y : y - x))
__WEIR_DEFINE(unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift),
              (unsigned)(((uint64_t)high << 32 | low) << umin(shift, 32) >> 32))
__WEIR_DEFINE(unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift),
              (unsigned)(((uint64_t)high << 32 | low) >> umin(shift, 32)))
__WEIR_DEFINE(unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift),
              __funnelshift_lc(low, high, shift % 32))
__WEIR_DEFINE(unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift),
              __funnelshift_rc(low, high, shift % 32))

__WEIR_DEFINE(int __float_as_int(float x), __weir::bits<int>(x))
__WEIR_DEFINE(unsigned __float_as_uint(float x), __weir::bits<unsigned>(x))
__WEIR_DEFINE(float __int_as_float(int x), __weir::bits<float>(x))
__WEIR_DEFINE(float __uint_as_float(unsigned x), __weir::bits<float>(x))
__WEIR_DEFINE(long long __double_as_longlong(double x), __weir::bits<long long>(x))
__WEIR_DEFINE(double __longlong_as_double(long long x), __weir::bits<double>(x))
__WEIR_DEFINE(int __double2hiint(double x), (int)(__double_as_longlong(x) >> 32))
__WEIR_DEFINE(int __double2loint(double x), (int)__double_as_longlong(x))
__WEIR_DEFINE(double __hiloint2double(int high, int low),
              __weir::bits<double>((uint64_t)(unsigned)high << 32 | (unsigned)low))
__WEIR_DEFINE(double __int2double_rn(int x), x)
__WEIR_DEFINE(double __uint2double_rn(unsigned x), x)
__WEIR_DEFINE(float __saturatef(float x), x > 0 ? (x < 1 ? x : 1.0f) : 0.0f)
__WEIR_DEFINE(float __frsqrt_rn(float x), rsqrtf(x))

inline unsigned long long __brevll(unsigned long long x)
// clang-format on
{
    x = (x >> 1 & 0x5555555555555555) | (x & 0x5555555555555555) << 1;
    x = (x >> 2 & 0x3333333333333333) | (x & 0x3333333333333333) << 2;
    x = (x >> 4 & 0x0f0f0f0f0f0f0f0f) | (x & 0x0f0f0f0f0f0f0f0f) << 4;
    return __builtin_bswap64(x);
}

inline unsigned __brev(unsigned x)
{
    return (unsigned)(__brevll(x) >> 32);
}

inline unsigned __byte_perm(unsigned x, unsigned y, unsigned selector)
{
    uint64_t bytes = (uint64_t)y << 32 | x;
    unsigned result = 0;

    for (int i = 0; i < 4; i++)
        result |= (unsigned)(bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}

#define __WEIR_DOT(T, Byte)                                                                        \
    inline T __dp4a(T x, T y, T sum)                                                               \
    {                                                                                              \
        for (int shift = 0; shift < 32; shift += 8)                                                \
            sum = (T)((unsigned)sum + (unsigned)((Byte)(x >> shift) * (Byte)(y >> shift)));        \
        return sum;                                                                                \
    }

__WEIR_DOT(int, signed char)
__WEIR_DOT(unsigned, unsigned char)

extern "C" int fesetround(int mode) noexcept;

namespace __weir
{
/* The values of FE_TONEAREST and its kin, where they are known without <fenv.h>. */
#if defined(__x86_64__) || defined(__i386__)
enum rounding { rn = 0, rd = 0x400, ru = 0x800, rz = 0xc00 };
#elif defined(__aarch64__) || defined(__arm__)
enum rounding { rn = 0, ru = 0x400000, rd = 0x800000, rz = 0xc00000 };
#elif defined(__riscv)
enum rounding { rn = 0, rz = 1, rd = 2, ru = 3 };
#else
enum rounding { rn = 0, rz = 1, ru = 2, rd = 3 };
#endif

/* Volatile values keep the operation between the changes of mode, and out of a fused one. */
template <class Result, class T, class Operation>
inline Result rounded(rounding mode, Operation operation, T x, T y = T(), T z = T())
{
    if (mode != rn)
        fesetround(mode);
    volatile T a = x, b = y, c = z;
    volatile Result result = (Result)operation(a, b, c);
    if (mode != rn)
        fesetround(rn);
    return result;
}

/* An NVIDIA GPU clamps what is out of range. A NaN gives the top bit, or 0 if both types are short.
 */
template <class Integer, class T> inline Integer clamped(T whole)
{
    const Integer top = (Integer)(1ULL << (8 * sizeof(Integer) - 1));
    const Integer least = (Integer)-1 < 0 ? top : 0, most = ~least;

    if (whole != whole)
        return sizeof(T) == 4 && sizeof(Integer) == 4 ? 0 : top;
    return whole <= (double)least ? least : whole >= (double)most ? most : (Integer)whole;
}
} // namespace __weir

#define __WEIR_ROUNDED(name, mode, Result, From, parameters, value, ...)                           \
    template <class = void, class T = From> inline Result name##_##mode parameters(From)           \
    {                                                                                              \
        return __weir::rounded<Result, T>(                                                         \
            __weir::mode, [](T a, T b, T c) { return (void)b, (void)c, value; }, __VA_ARGS__);     \
    }
#define __WEIR_ARITHMETIC(prefix, fused, mode, T)                                                  \
    __WEIR_ROUNDED(prefix##add, mode, T, T, __WEIR_XY, a + b, x, y)                                \
    __WEIR_ROUNDED(prefix##sub, mode, T, T, __WEIR_XY, a - b, x, y)                                \
    __WEIR_ROUNDED(prefix##mul, mode, T, T, __WEIR_XY, a *b, x, y)                                 \
    __WEIR_ROUNDED(prefix##div, mode, T, T, __WEIR_XY, a / b, x, y)                                \
    __WEIR_ROUNDED(prefix##rcp, mode, T, T, __WEIR_X, 1 / a, x)                                    \
    __WEIR_ROUNDED(prefix##sqrt, mode, T, T, __WEIR_X, sqrt(a), x)                                 \
    __WEIR_ROUNDED(fused, mode, T, T, __WEIR_XYZ, fma(a, b, c), x, y, z)
#define __WEIR_TO_INTEGER(name, Integer, mode, whole)                                              \
    __WEIR_DEFINE(Integer __float2##name##_##mode(float x), __weir::clamped<Integer>(whole(x)))    \
    __WEIR_DEFINE(Integer __double2##name##_##mode(double x), __weir::clamped<Integer>(whole(x)))  \
    __WEIR_ROUNDED(__##name##2float, mode, float, Integer, __WEIR_X, a, x)
#define __WEIR_MODE(mode, whole)                                                                   \
    __WEIR_ARITHMETIC(__f, __fmaf, mode, float)                                                    \
    __WEIR_ARITHMETIC(__d, __fma, mode, double)                                                    \
    __WEIR_TO_INTEGER(int, int, mode, whole)                                                       \
    __WEIR_TO_INTEGER(uint, unsigned, mode, whole)                                                 \
    __WEIR_TO_INTEGER(ll, long long, mode, whole)                                                  \
    __WEIR_TO_INTEGER(ull, unsigned long long, mode, whole)                                        \
    __WEIR_ROUNDED(__double2float, mode, float, double, __WEIR_X, a, x)                            \
    __WEIR_ROUNDED(__ll2double, mode, double, long long, __WEIR_X, a, x)                           \
    __WEIR_ROUNDED(__ull2double, mode, double, unsigned long long, __WEIR_X, a, x)

__WEIR_MODE(rn, rint)
__WEIR_MODE(rz, trunc)
__WEIR_MODE(ru, ceil)
__WEIR_MODE(rd, floor)

#ifdef __WEIR_OBSERVED
/* The compiler would expand these in place, where the checker does not see them. */
#define __builtin_memcpy memcpy
#define __builtin_memmove memmove
#define __builtin_memset memset
#endif
