/* The C maths library as device code has it. The declarations agree with the system's, and the
 * overloads are templates, which yield to those of <cmath>: so that header can still be included.
 */
namespace __weir
{
/* `single` exists for float, and `real` for both floating types. */
template <class T, class Result = T> struct floating {
};
template <class Result> struct floating<float, Result> {
    typedef Result single, real;
};
template <class Result> struct floating<double, Result> {
    typedef Result real;
};
template <class T, class Result = T> using single = typename floating<T, Result>::single;
template <class T, class Result = T> using real = typename floating<T, Result>::real;
} // namespace __weir

/* `result` and `parameters` are written in terms of T, the floating type. */
#define __WEIR_LIBM(name, result, parameters, arguments)                                           \
    extern "C" result(double) name parameters(double) noexcept;                                    \
    extern "C" result(float) name##f parameters(float) noexcept;                                   \
    template <class T> inline __weir::single<T, result(T)> name parameters(T)                      \
    {                                                                                              \
        return name##f arguments;                                                                  \
    }
#define __WEIR_T(T) T
#define __WEIR_VOID(T) void
#define __WEIR_INT(T) int
#define __WEIR_LONG(T) long
#define __WEIR_LLONG(T) long long
#define __WEIR_X(T) (T x)
#define __WEIR_XY(T) (T x, T y)
#define __WEIR_XYZ(T) (T x, T y, T z)
#define __WEIR_XN(T) (T x, int n)
#define __WEIR_XL(T) (T x, long n)
#define __WEIR_X_OUT(T) (T x, T * out)
#define __WEIR_X_OUTS(T) (T x, T * out, T * other)
#define __WEIR_X_INT(T) (T x, int *out)
#define __WEIR_XY_INT(T) (T x, T y, int *out)
#define __WEIR_UNARY(name) __WEIR_LIBM(name, __WEIR_T, __WEIR_X, (x))
#define __WEIR_BINARY(name) __WEIR_LIBM(name, __WEIR_T, __WEIR_XY, (x, y))

// clang-format off
__WEIR_EACH_UNARY(__WEIR_UNARY) __WEIR_EACH_BINARY(__WEIR_BINARY)
__WEIR_UNARY(exp10) __WEIR_UNARY(j0) __WEIR_UNARY(j1) __WEIR_UNARY(y0) __WEIR_UNARY(y1)
__WEIR_LIBM(fma, __WEIR_T, __WEIR_XYZ, (x, y, z))
__WEIR_LIBM(ldexp, __WEIR_T, __WEIR_XN, (x, n))
__WEIR_LIBM(scalbn, __WEIR_T, __WEIR_XN, (x, n))
__WEIR_LIBM(scalbln, __WEIR_T, __WEIR_XL, (x, n))
__WEIR_LIBM(frexp, __WEIR_T, __WEIR_X_INT, (x, out))
__WEIR_LIBM(modf, __WEIR_T, __WEIR_X_OUT, (x, out))
__WEIR_LIBM(remquo, __WEIR_T, __WEIR_XY_INT, (x, y, out))
__WEIR_LIBM(sincos, __WEIR_VOID, __WEIR_X_OUTS, (x, out, other))
__WEIR_LIBM(ilogb, __WEIR_INT, __WEIR_X, (x))
__WEIR_LIBM(lrint, __WEIR_LONG, __WEIR_X, (x))
__WEIR_LIBM(lround, __WEIR_LONG, __WEIR_X, (x))
__WEIR_LIBM(llrint, __WEIR_LLONG, __WEIR_X, (x))
__WEIR_LIBM(llround, __WEIR_LLONG, __WEIR_X, (x))

extern "C" {
double jn(int order, double x) noexcept;
double yn(int order, double x) noexcept;
float jnf(int order, float x) noexcept;
float ynf(int order, float x) noexcept;
double nan(const char *tag) noexcept;
float nanf(const char *tag) noexcept;
int abs(int x) noexcept;
long labs(long x) noexcept;
long long llabs(long long x) noexcept;
}
// clang-format on

/* NVRTC and HIP keep a float with an int for its exponent, which C++ and nvcc make a double. The
 * second keeps the other types from becoming floats, and its empty pack yields to <cmath>. */
#if !defined(__WEIR_PROGRAM) || defined(__HIP__)
template <class N, class = typename __weir::when<__is_same(N, int)>::type>
inline float pow(float x, N n)
{
    return (float)pow((double)x, (double)n);
}

template <class T, class N, class... None,
          class = typename __weir::when<__is_same(N, int) && !__is_same(T, float) &&
                                        !__is_class(T)>::type>
inline double pow(T x, N n, None...)
{
    return pow((double)x, (double)n);
}
#endif

template <class T> inline __weir::real<T> abs(T x)
{
    return fabs(x);
}

template <class T>
inline typename __weir::when<(sizeof(T) > sizeof(int)), decltype(T() % 2)>::type abs(T x)
{
    return x < 0 ? -x : x;
}

#define __WEIR_CLASS(name)                                                                         \
    template <class T> inline __weir::real<T, bool> name(T x)                                      \
    {                                                                                              \
        return __builtin_##name(x);                                                                \
    }                                                                                              \
    template <class T, class... None,                                                              \
              class = typename __weir::when<!__is_class(T), decltype(T() % 2)>::type>              \
    inline bool name(T x, None...)                                                                 \
    {                                                                                              \
        return __builtin_##name((double)x);                                                        \
    }

__WEIR_CLASS(isfinite)
__WEIR_CLASS(isinf)
__WEIR_CLASS(isnan)
__WEIR_CLASS(isnormal)
__WEIR_CLASS(signbit)

/* Mixed arguments convert as in arithmetic, and a NaN loses, as in fmin. */
#define __WEIR_EXTREME(name, beats)                                                                \
    template <class A, class B> constexpr auto name(A a, B b)->decltype(A() * 1 + B() * 1)         \
    {                                                                                              \
        typedef decltype(a + b) T;                                                                 \
        return (T)b beats(T) a || a != a ? (T)b : (T)a;                                            \
    }

__WEIR_EXTREME(min, <)
__WEIR_EXTREME(max, >)

#define INFINITY (__builtin_inff())
#define NAN (__builtin_nanf(""))
#define HUGE_VAL (__builtin_huge_val())
#define HUGE_VALF (__builtin_huge_valf())
