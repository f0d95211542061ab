/* Conversions and arithmetic with a stated rounding, for the host and AMD. Each takes the nearest
 * result, finds exactly on which side of it the true one lies, and steps there if the mode says so.
 */
namespace __weir
{
enum rounding { rn, rz, ru, rd };

/* The compiler can neither fuse nor reorder what passes through this. */
template <class T> __WEIR_ANYWHERE inline T kept(T value)
{
#ifdef __AMDGCN__
    __asm__("" : "+v"(value));
    return value;
#else
    volatile T stored = value;
    return stored;
#endif
}

/* Turns a + b into its rounded sum in `a`, and what that lost in `b`. */
template <class = void> __WEIR_ANYWHERE inline void add_exactly(double &a, double &b)
{
    double sum = kept(a + b), from_b = kept(sum - a);

    b = kept(kept(a - kept(sum - from_b)) + kept(b - from_b));
    a = sum;
}

/* A number with the sign of a * b + c - result. The terms are scaled into range, and one that is
 * far smaller than the other keeps only its sign. */
template <class = void>
__WEIR_ANYWHERE inline double excess(double a, double b, double c, double result)
{
    enum { negligible = -200 };
    int a_power, b_power, c_power;

    if (!__builtin_isfinite(a) || !__builtin_isfinite(b) || !__builtin_isfinite(c))
        return 0;
    if (a == 0 || b == 0 || !__builtin_isfinite(result))
        return c - result;
    a = frexp(a, &a_power), b = frexp(b, &b_power), c = frexp(c, &c_power);
    int power = a_power + b_power, top = c != 0 && c_power > power ? c_power : power;
    b = ldexp(b, power - top > negligible ? power - top : negligible);
    c = ldexp(c, c_power - top > negligible ? c_power - top : negligible);

    double product = kept(a * b);
    double terms[] = {__builtin_fma(a, b, -product), product, c, -ldexp(result, -top)};
    for (int last = 2; last < 4; last++)
        for (int i = 0; i < last; i++)
            add_exactly(terms[last], terms[i]);
    return terms[3] != 0   ? terms[3]
           : terms[2] != 0 ? terms[2]
           : terms[1] != 0 ? terms[1]
                           : terms[0];
}

__WEIR_ANYWHERE constexpr bool leaves_zero(rounding mode, bool negative)
{
    return mode == (negative ? rd : ru);
}

template <class T> __WEIR_ANYWHERE inline T stepped(rounding mode, T nearest, double excess)
{
    typedef typename unsigned_of<sizeof(T)>::type U;
    U word = bits<U>(nearest);
    bool negative = word >> (8 * sizeof(T) - 1), further = (excess < 0) == negative;

    if (mode == rn || !(excess < 0 || excess > 0) || further != leaves_zero(mode, negative))
        return nearest;
    return bits<T>(U(further ? word + 1 : word - 1));
}

/* A sum that cancels is -0 when it is rounded down. */
template <class T> __WEIR_ANYWHERE inline T directed_sum(rounding mode, T nearest, T a, T b, T c)
{
    if (mode == rn)
        return nearest;
    double beyond = excess(a, b, c, nearest);
    if (mode == rd && nearest == 0 && beyond == 0)
        return T(-kept(__builtin_fma(kept(-double(a)), double(b), kept(-double(c)))));
    return stepped(mode, nearest, beyond);
}

template <class T> __WEIR_ANYWHERE inline T product(rounding mode, T a, T b)
{
    T nearest = kept(kept(a) * b);
    return mode == rn ? nearest : stepped(mode, nearest, excess(a, b, 0, nearest));
}

/* A float that is rounded twice, through a double, is still the nearest quotient or root. */
template <class T> __WEIR_ANYWHERE inline T quotient(rounding mode, T a, T b)
{
    T nearest = T(kept(kept(double(a)) / kept(double(b))));

    if (mode == rn || b == 0 || !__builtin_isfinite(a))
        return nearest;
    double left = excess(-nearest, b, a, 0);
    return stepped(mode, nearest, __builtin_isinf(nearest) ? -nearest : b < 0 ? -left : left);
}

template <class T> __WEIR_ANYWHERE inline T root(rounding mode, T a)
{
    T nearest = T(kept(sqrt(double(a))));
    return mode == rn ? nearest : stepped(mode, nearest, excess(-nearest, nearest, a, 0));
}

template <class To> __WEIR_ANYWHERE inline To converted(rounding mode, double x)
{
    To nearest = To(x);
    return stepped(mode, nearest, x - nearest);
}

template <class To, class Integer> __WEIR_ANYWHERE inline To from_integer(rounding mode, Integer x)
{
    const Integer low = x & 0xffff;
    To nearest = To(x);

    return stepped(mode, nearest, kept(double(x - low) - nearest) + double(low));
}

/* An NVIDIA GPU clamps what is out of range. A NaN gives the top bit, or 0 if both types are short.
 */
template <class Integer, class T> __WEIR_ANYWHERE inline Integer to_integer(rounding mode, T x)
{
    const Integer top = Integer(1ULL << (8 * sizeof(Integer) - 1));
    const Integer least = Integer(-1) < 0 ? top : 0, most = Integer(~least);
    T whole = mode == rn ? rint(x) : mode == rz ? trunc(x) : mode == ru ? ceil(x) : floor(x);

    if (whole != whole)
        return sizeof(T) == 4 && sizeof(Integer) <= 4 ? 0 : top;
    return whole <= T(least) ? least : whole >= T(most) ? most : Integer(whole);
}
} // namespace __weir

/* HIP has some of these, but fuses them or ignores the mode. */
#define __WEIR_ROUNDED(Result, name, how, parameters, ...)                                         \
    __WEIR_OVERRIDE(Result name##_##how parameters)                                                \
    {                                                                                              \
        const __weir::rounding mode = __weir::how;                                                 \
        return (void)mode, __VA_ARGS__;                                                            \
    }
#define __WEIR_EACH_MODE(X, ...)                                                                   \
    X(rn, __VA_ARGS__) X(rz, __VA_ARGS__) X(ru, __VA_ARGS__) X(rd, __VA_ARGS__)

// clang-format off
#define __WEIR_ARITHMETIC(how, prefix, fused, T)                                                   \
    __WEIR_ROUNDED(T, prefix##add, how, (T x, T y),                                                \
                   __weir::directed_sum(mode, __weir::kept(__weir::kept(x) + __weir::kept(y)), x, T(1), y)) \
    __WEIR_ROUNDED(T, prefix##sub, how, (T x, T y), prefix##add_##how(x, -y))                \
    __WEIR_ROUNDED(T, prefix##mul, how, (T x, T y), __weir::product(mode, x, y))                   \
    __WEIR_ROUNDED(T, prefix##div, how, (T x, T y), __weir::quotient(mode, x, y))                  \
    __WEIR_ROUNDED(T, prefix##rcp, how, (T x), __weir::quotient(mode, T(1), x))                    \
    __WEIR_ROUNDED(T, prefix##sqrt, how, (T x), __weir::root(mode, x))                             \
    __WEIR_ROUNDED(T, fused, how, (T x, T y, T z), __weir::directed_sum(mode, fma(x, y, z), x, y, z))
#define __WEIR_CONVERSIONS(how, name, Integer)                                                     \
    __WEIR_ROUNDED(Integer, __float2##name, how, (float x), __weir::to_integer<Integer>(mode, x))  \
    __WEIR_ROUNDED(Integer, __double2##name, how, (double x), __weir::to_integer<Integer>(mode, x))\
    __WEIR_ROUNDED(float, __##name##2float, how, (Integer x), __weir::from_integer<float>(mode, x))
#define __WEIR_NARROWINGS(how, unused)                                                             \
    __WEIR_ROUNDED(float, __double2float, how, (double x), __weir::converted<float>(mode, x))      \
    __WEIR_ROUNDED(double, __ll2double, how, (long long x), __weir::from_integer<double>(mode, x)) \
    __WEIR_ROUNDED(double, __ull2double, how, (unsigned long long x), __weir::from_integer<double>(mode, x))

__WEIR_EACH_MODE(__WEIR_ARITHMETIC, __f, __fmaf, float)
__WEIR_EACH_MODE(__WEIR_ARITHMETIC, __d, __fma, double)
__WEIR_EACH_MODE(__WEIR_CONVERSIONS, int, int)
__WEIR_EACH_MODE(__WEIR_CONVERSIONS, uint, unsigned)
__WEIR_EACH_MODE(__WEIR_CONVERSIONS, ll, long long)
__WEIR_EACH_MODE(__WEIR_CONVERSIONS, ull, unsigned long long)
__WEIR_EACH_MODE(__WEIR_NARROWINGS, )
// clang-format on
