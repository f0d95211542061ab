/* What half and bfloat16 share, for the host and AMD. Both compute in float and round, which gives
 * the nearest result of the four operations and the root. */
#pragma once

namespace __weir
{
/* A format of 16 bits, with `Fraction` of them after the point. */
template <int Fraction> struct small_format {
    enum {
        fraction = Fraction,
        infinity = 0x7fff >> Fraction << Fraction,
        bias = 0x3fff >> Fraction
    };

    static __WEIR_ANYWHERE unsigned short narrow(rounding mode, double x)
    {
        typedef unsigned long long word;
        const word one = 1, all = bits<word>(x), sign = all >> 63 << 15;
        const int biased = all >> 52 & 0x7ff, power = biased - 1023 + bias;

        if (biased == 0x7ff)
            return x != x ? 0x7fff : sign | infinity;
        int shift = 52 - Fraction + (power < 1 ? 1 - power : 0);
        shift = shift < 63 ? shift : 63;
        word digits = (all & ((one << 52) - 1)) | word(biased != 0) << 52;
        word rest = digits & ((one << shift) - 1), result = digits >> shift;
        bool outward = leaves_zero(mode, sign != 0);

        result += mode == rn ? rest + (result & 1) > one << (shift - 1) : outward && rest != 0;
        result += power < 1 ? 0 : word(power - 1) << Fraction;
        return sign | (result < infinity ? result : infinity - (mode != rn && !outward));
    }
    static __WEIR_ANYWHERE unsigned short narrow(rounding mode, float x)
    {
        unsigned all = bits<unsigned>(x);

        if (Fraction != 7 || mode != rn)
            return narrow(mode, double(x));
        return x != x ? 0x7fff : (all + 0x7fff + (all >> 16 & 1)) >> 16;
    }
    /* A last bit that is set stands for whatever a double cannot hold. */
    template <class Integer> static __WEIR_ANYWHERE unsigned short narrow(rounding mode, Integer x)
    {
        double inner = from_integer<double>(rz, x + 0);

        return narrow(mode, bits<double>(bits<unsigned long long>(inner) | (Integer(inner) != x)));
    }
    static __WEIR_ANYWHERE float widen(unsigned short x)
    {
        unsigned size = x & 0x7fff;

        if (Fraction == 7)
            return bits<float>(unsigned(x) << 16);
        float magnitude = size >= infinity       ? bits<float>(0x7f800000 | size << 13)
                          : size < 1 << Fraction ? size / 16777216.0f
                                                 : bits<float>((size << 13) + (112 << 23));
        return x >> 15 ? -magnitude : magnitude;
    }
};

template <class T> struct format_of;
template <class T> using if_number = typename when<!__is_class(T), decltype(T() * 1.0)>::type;

template <class T, class From> __WEIR_ANYWHERE inline T small(rounding mode, From x)
{
    return bits<T>(format_of<T>::narrow(mode, x));
}

/* The product is exact. An inexact sum is made odd, so that it cannot pass for a tie. */
template <class = void> __WEIR_ANYWHERE inline double fused(double a, double b, double c)
{
    double sum = a * b;

    add_exactly(sum, c);
    return bits<unsigned long long>(sum) % 2 == 0 ? stepped(c < 0 ? rd : ru, sum, c) : sum;
}

/* A NaN loses, or with `nan_wins` it wins, and -0 is less than 0. */
template <class T> __WEIR_ANYWHERE inline T extreme(T a, T b, bool greatest, bool nan_wins)
{
    float x = a, y = b;

    if (x != x || y != y)
        return nan_wins || (x != x && y != y) ? bits<T>((unsigned short)0x7fff) : x != x ? b : a;
    return (x == y ? bits<short>(a) >= 0 : x > y) == greatest ? a : b;
}
} // namespace __weir

// clang-format off
#define __WEIR_SMALL(Result, name, parameters, ...)                                                \
    template <class = void> __WEIR_ANYWHERE inline Result name parameters { return __VA_ARGS__; }
/* For those of HIP's own that treat a NaN, or the sign of zero, in another way than CUDA's. */
#define __WEIR_SMALL_OURS(Result, name, parameters, ...)                                           \
    __WEIR_OVERRIDE(Result name parameters) { return __VA_ARGS__; }

#define __WEIR_SMALL_OPERATOR(T, op, value)                                                        \
    friend __WEIR_ANYWHERE T operator op(const T &a, const T &b) { return value(op); }             \
    friend __WEIR_ANYWHERE T &operator op##=(T &a, const T &b) { return a = a op b; }
#define __WEIR_SMALL_OPERATORS(T, value, one)                                                      \
    __WEIR_SMALL_OPERATOR(T, +, value) __WEIR_SMALL_OPERATOR(T, -, value)                          \
    __WEIR_SMALL_OPERATOR(T, *, value) __WEIR_SMALL_OPERATOR(T, /, value)                          \
    friend __WEIR_ANYWHERE T operator+(const T &a) { return a; }                                   \
    friend __WEIR_ANYWHERE T &operator++(T &a) { return a += one; }                                \
    friend __WEIR_ANYWHERE T &operator--(T &a) { return a -= one; }                                \
    friend __WEIR_ANYWHERE T operator++(T &a, int) { T old = a; ++a; return old; }                 \
    friend __WEIR_ANYWHERE T operator--(T &a, int) { T old = a; --a; return old; }
#define __WEIR_IN_FLOAT(op) float(a) op float(b)
#define __WEIR_IN_PAIRS(op) {a.x op b.x, a.y op b.y}
#define __WEIR_SMALL_ORDER(T, op, holds)                                                           \
    friend __WEIR_ANYWHERE bool operator op(const T &a, const T &b) { return holds(op); }
#define __WEIR_SMALL_ORDERS(T, holds)                                                              \
    __WEIR_SMALL_ORDER(T, ==, holds) __WEIR_SMALL_ORDER(T, !=, holds) __WEIR_SMALL_ORDER(T, <, holds) \
    __WEIR_SMALL_ORDER(T, <=, holds) __WEIR_SMALL_ORDER(T, >, holds) __WEIR_SMALL_ORDER(T, >=, holds)
#define __WEIR_FOR_BOTH(op) a.x op b.x && a.y op b.y

/* The types T and T2, with their raw forms. */
#define __WEIR_SMALL_TYPES(T, T2, Format)                                                          \
    struct alignas(2) T##_raw { unsigned short x; };                                               \
    struct alignas(4) T2##_raw { unsigned short x, y; };                                           \
    struct alignas(2) T {                                                                          \
        T() = default;                                                                             \
        __WEIR_ANYWHERE constexpr T(const T##_raw &raw) : __x(raw.x) {}                            \
        template <class From, class = __weir::if_number<From>>                                     \
        __WEIR_ANYWHERE T(From x) : __x(Format::narrow(__weir::rn, x)) {}                          \
        __WEIR_ANYWHERE operator float() const volatile { return Format::widen(__x); }             \
        __WEIR_ANYWHERE operator float() const { return Format::widen(__x); }                      \
        __WEIR_ANYWHERE operator T##_raw() const { return {__x}; }                                 \
        friend __WEIR_ANYWHERE T operator-(const T &a) { return T##_raw{(unsigned short)(a.__x ^ 0x8000)}; } \
        __WEIR_SMALL_OPERATORS(T, __WEIR_IN_FLOAT, T(1))                                           \
        __WEIR_SMALL_ORDERS(T, __WEIR_IN_FLOAT)                                                    \
        unsigned short __x;                                                                        \
    };                                                                                             \
    struct alignas(4) T2 {                                                                         \
        T x, y;                                                                                    \
        T2() = default;                                                                            \
        __WEIR_ANYWHERE constexpr T2(const T &low, const T &high) : x(low), y(high) {}             \
        __WEIR_ANYWHERE constexpr T2(const T2##_raw &raw) : x(T##_raw{raw.x}), y(T##_raw{raw.y}) {} \
        __WEIR_ANYWHERE operator T2##_raw() const { return {x.__x, y.__x}; }                       \
        friend __WEIR_ANYWHERE T2 operator-(const T2 &a) { return {-a.x, -a.y}; }                  \
        __WEIR_SMALL_OPERATORS(T2, __WEIR_IN_PAIRS, T2(1, 1))                                      \
        __WEIR_SMALL_ORDERS(T2, __WEIR_FOR_BOTH)                                                   \
    };

/* HIP has these for half, but ignores the rounding. `name` is half or bfloat16. */
#define __WEIR_SMALL_INTEGER(how, T, name, kind, Integer)                                          \
    __WEIR_ROUNDED(T, __##kind##2##name, how, (Integer x), __weir::small<T>(mode, x))              \
    __WEIR_ROUNDED(Integer, __##name##2##kind, how, (T x), __weir::to_integer<Integer>(mode, float(x)))
#define __WEIR_SMALL_ROUNDED(how, T, name)                                                         \
    __WEIR_SMALL_INTEGER(how, T, name, short, short)                                               \
    __WEIR_SMALL_INTEGER(how, T, name, ushort, unsigned short)                                     \
    __WEIR_SMALL_INTEGER(how, T, name, int, int)                                                   \
    __WEIR_SMALL_INTEGER(how, T, name, uint, unsigned)                                             \
    __WEIR_SMALL_INTEGER(how, T, name, ll, long long)                                              \
    __WEIR_SMALL_INTEGER(how, T, name, ull, unsigned long long)
#define __WEIR_SMALL_FROM_FLOAT(how, T, name)                                                      \
    __WEIR_ROUNDED(T, __float2##name, how, (float x), __weir::small<T>(mode, x))

/* The rest yields to HIP's own, where it has them. */
#define __WEIR_SMALL_1(T, T2, name, name2, value)                                                  \
    __WEIR_SMALL(T, name, (T a), T(value))                                                         \
    __WEIR_SMALL(T2, name2, (T2 a), T2(name(__weir::low(a)), name(__weir::high(a))))
#define __WEIR_SMALL_2(whose, T, T2, name, name2, value)                                           \
    __WEIR_SMALL##whose(T, name, (T a, T b), T(value))                                             \
    __WEIR_SMALL##whose(T2, name2, (T2 a, T2 b), T2(name(__weir::low(a), __weir::low(b)), name(__weir::high(a), __weir::high(b))))
#define __WEIR_SMALL_3(whose, T, T2, name, name2, value)                                           \
    __WEIR_SMALL##whose(T, name, (T a, T b, T c), T(value))                                        \
    __WEIR_SMALL##whose(T2, name2, (T2 a, T2 b, T2 c),                                             \
                 T2(name(__weir::low(a), __weir::low(b), __weir::low(c)), name(__weir::high(a), __weir::high(b), __weir::high(c))))
#define __WEIR_SMALL_ARITHMETIC(T, T2, name, op)                                                   \
    __WEIR_SMALL_2(, T, T2, name, name##2, a op b)                                                 \
    __WEIR_SMALL_2(, T, T2, name##_rn, name##2_rn, __weir::kept(float(a) op float(b)))             \
    __WEIR_SMALL_2(_OURS, T, T2, name##_sat, name##2_sat, __saturatef(float(a op b)))
#define __WEIR_SMALL_TEST(T, T2, name, holds)                                                      \
    __WEIR_SMALL_OURS(bool, __h##name, (T a, T b), holds)                                          \
    __WEIR_SMALL_OURS(T2, __h##name##2, (T2 a, T2 b),                                              \
                 T2(T(int(__h##name(__weir::low(a), __weir::low(b)))), T(int(__h##name(__weir::high(a), __weir::high(b)))))) \
    __WEIR_SMALL_OURS(unsigned, __h##name##2_mask, (T2 a, T2 b),                                   \
                 0xffffU * __h##name(__weir::low(a), __weir::low(b)) + 0xffff0000U * __h##name(__weir::high(a), __weir::high(b))) \
    __WEIR_SMALL_OURS(bool, __hb##name##2, (T2 a, T2 b), __h##name(__weir::low(a), __weir::low(b)) && __h##name(__weir::high(a), __weir::high(b)))
#define __WEIR_SMALL_TESTS(T, T2, name, holds)                                                     \
    __WEIR_SMALL_TEST(T, T2, name, holds)                                                          \
    __WEIR_SMALL_TEST(T, T2, name##u, __hisnan(a) || __hisnan(b) || (holds))
#define __WEIR_SMALL_MATHS(T, T2, name) __WEIR_SMALL_1(T, T2, h##name, h2##name, name##f(float(a)))
#define __WEIR_SMALL_ATOMIC(T, name)                                                               \
    __WEIR_SMALL(T, name, (T *at, T x), __weir::update(at, [=](T old) { return old + x; }))
#define __WEIR_SMALL_ATOMICS(T)                                                                    \
    __WEIR_SMALL_ATOMIC(T, atomicAdd) __WEIR_SMALL_ATOMIC(T, atomicAdd_block)                      \
    __WEIR_SMALL_ATOMIC(T, atomicAdd_system) __WEIR_SMALL_ATOMIC(T, unsafeAtomicAdd)

#define __WEIR_SMALL_FUNCTIONS(T, T2, name)                                                        \
    namespace __weir {                                                                             \
    __WEIR_ANYWHERE inline T low(T2 a) { return bits<T>(a); }                                      \
    __WEIR_ANYWHERE inline T high(T2 a) { return bits<T>(bits<unsigned>(a) >> 16); }               \
    }                                                                                              \
    __WEIR_EACH_MODE(__WEIR_SMALL_ROUNDED, T, name)                                                \
    __WEIR_SMALL_FROM_FLOAT(rz, T, name) __WEIR_SMALL_FROM_FLOAT(ru, T, name)                      \
    __WEIR_SMALL_FROM_FLOAT(rd, T, name)                                                           \
    __WEIR_SMALL(T, __float2##name, (float x), T(x))                                               \
    __WEIR_SMALL(T, __float2##name##_rn, (float x), T(x))                                          \
    __WEIR_SMALL(T, __double2##name, (double x), __weir::small<T>(__weir::rn, x))                  \
    __WEIR_SMALL(float, __##name##2float, (T x), float(x))                                         \
    __WEIR_SMALL(short, __##name##_as_short, (T x), __weir::bits<short>(x))                        \
    __WEIR_SMALL(unsigned short, __##name##_as_ushort, (T x), __weir::bits<unsigned short>(x))     \
    __WEIR_SMALL(T, __short_as_##name, (short x), __weir::bits<T>(x))                              \
    __WEIR_SMALL(T, __ushort_as_##name, (unsigned short x), __weir::bits<T>(x))                    \
    __WEIR_SMALL(T2, make_##name##2, (T x, T y), T2(x, y))                                         \
    __WEIR_SMALL(T2, __halves2##name##2, (T x, T y), T2(x, y))                                     \
    __WEIR_SMALL(T2, __##name##2##name##2, (T x), T2(x, x))                                        \
    __WEIR_SMALL(T2, __float2##name##2_rn, (float x), T2(T(x), T(x)))                              \
    __WEIR_SMALL(T2, __floats2##name##2_rn, (float x, float y), T2(T(x), T(y)))                    \
    __WEIR_SMALL(T2, __float22##name##2_rn, (float2 v), T2(T(float(v.x)), T(float(v.y))))          \
    __WEIR_OVERRIDE(float2 __##name##22float2(T2 a)) { return make_float2(__weir::low(a), __weir::high(a)); } \
    __WEIR_SMALL(float, __low2float, (T2 a), __weir::low(a))                                       \
    __WEIR_SMALL(float, __high2float, (T2 a), __weir::high(a))                                     \
    __WEIR_SMALL(T, __low2##name, (T2 a), __weir::low(a))                                          \
    __WEIR_SMALL(T, __high2##name, (T2 a), __weir::high(a))                                        \
    __WEIR_SMALL(T2, __low2##name##2, (T2 a), T2(__weir::low(a), __weir::low(a)))                  \
    __WEIR_SMALL(T2, __high2##name##2, (T2 a), T2(__weir::high(a), __weir::high(a)))               \
    __WEIR_SMALL(T2, __lows2##name##2, (T2 a, T2 b), T2(__weir::low(a), __weir::low(b)))           \
    __WEIR_SMALL(T2, __highs2##name##2, (T2 a, T2 b), T2(__weir::high(a), __weir::high(b)))        \
    __WEIR_SMALL(T2, __lowhigh2highlow, (T2 a), T2(__weir::high(a), __weir::low(a)))               \
    __WEIR_SMALL(bool, __hisnan, (T a), float(a) != float(a))                                      \
    __WEIR_SMALL(T2, __hisnan2, (T2 a), T2(T(int(__hisnan(__weir::low(a)))), T(int(__hisnan(__weir::high(a)))))) \
    __WEIR_OVERRIDE(int __hisinf(T a)) { return __builtin_isinf(float(a)) ? float(a) < 0 ? -1 : 1 : 0; } \
    __WEIR_SMALL_ARITHMETIC(T, T2, __hadd, +) __WEIR_SMALL_ARITHMETIC(T, T2, __hsub, -)            \
    __WEIR_SMALL_ARITHMETIC(T, T2, __hmul, *) __WEIR_SMALL_2(, T, T2, __hdiv, __h2div, a / b)      \
    __WEIR_SMALL_2(_OURS, T, T2, __hmax, __hmax2, __weir::extreme(a, b, true, false))              \
    __WEIR_SMALL_2(_OURS, T, T2, __hmin, __hmin2, __weir::extreme(a, b, false, false))             \
    __WEIR_SMALL_2(_OURS, T, T2, __hmax_nan, __hmax2_nan, __weir::extreme(a, b, true, true))       \
    __WEIR_SMALL_2(_OURS, T, T2, __hmin_nan, __hmin2_nan, __weir::extreme(a, b, false, true))      \
    __WEIR_SMALL_3(, T, T2, __hfma, __hfma2, __weir::fused(float(a), float(b), float(c)))          \
    __WEIR_SMALL_3(_OURS, T, T2, __hfma_sat, __hfma2_sat, __saturatef(float(__hfma(a, b, c))))     \
    __WEIR_SMALL_3(, T, T2, __hfma_relu, __hfma2_relu, __hmax_nan(__hfma(a, b, c), T(0)))          \
    __WEIR_SMALL_1(T, T2, __hneg, __hneg2, -a)                                                     \
    __WEIR_SMALL_1(T, T2, __habs, __habs2, fabsf(float(a)))                                        \
    __WEIR_SMALL_1(T, T2, hrcp, h2rcp, 1 / float(a))                                               \
    __WEIR_SMALL_TESTS(T, T2, eq, a == b) __WEIR_SMALL_TESTS(T, T2, ne, a < b || a > b)            \
    __WEIR_SMALL_TESTS(T, T2, lt, a < b) __WEIR_SMALL_TESTS(T, T2, le, a <= b)                     \
    __WEIR_SMALL_TESTS(T, T2, gt, a > b) __WEIR_SMALL_TESTS(T, T2, ge, a >= b)                     \
    __WEIR_SMALL_MATHS(T, T2, sqrt) __WEIR_SMALL_MATHS(T, T2, rsqrt) __WEIR_SMALL_MATHS(T, T2, exp) \
    __WEIR_SMALL_MATHS(T, T2, exp2) __WEIR_SMALL_MATHS(T, T2, exp10) __WEIR_SMALL_MATHS(T, T2, log) \
    __WEIR_SMALL_MATHS(T, T2, log2) __WEIR_SMALL_MATHS(T, T2, log10) __WEIR_SMALL_MATHS(T, T2, sin) \
    __WEIR_SMALL_MATHS(T, T2, cos) __WEIR_SMALL_MATHS(T, T2, tanh) __WEIR_SMALL_MATHS(T, T2, ceil) \
    __WEIR_SMALL_MATHS(T, T2, floor) __WEIR_SMALL_MATHS(T, T2, trunc) __WEIR_SMALL_MATHS(T, T2, rint) \
    __WEIR_SMALL_ATOMICS(T) __WEIR_SMALL_ATOMICS(T2)                                               \
    __WEIR_SMALL_SHUFFLES(T) __WEIR_SMALL_SHUFFLES(T2)

/* The host shuffles any type. */
#ifdef WEIR_ON_HOST
#define __WEIR_SMALL_SHUFFLES(T)
#else
#define __WEIR_SMALL_SHUFFLE(T, name, Lane)                                                        \
    template <class = void> __device__ inline T name(T x, Lane lane, int width = warpSize)         \
    { return __weir::bits<T>(name(__weir::bits<int>(x), lane, width)); }
#define __WEIR_SMALL_SHUFFLES(T)                                                                   \
    __WEIR_SMALL_SHUFFLE(T, __shfl, int) __WEIR_SMALL_SHUFFLE(T, __shfl_up, unsigned)              \
    __WEIR_SMALL_SHUFFLE(T, __shfl_down, unsigned) __WEIR_SMALL_SHUFFLE(T, __shfl_xor, int)
#endif
// clang-format on
