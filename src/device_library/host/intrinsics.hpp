/* Integer intrinsics, and casts of bits. */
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

#ifdef __WEIR_OBSERVED
/* The compiler would expand these in place, where the checker does not see them. */
#define __builtin_memcpy memcpy
#define __builtin_memmove memmove
#define __builtin_memset memset
#endif
