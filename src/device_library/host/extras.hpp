/* The maths functions that GPUs add to the C library's. */
namespace __weir
{
/* The argument is reduced exactly, so whole and half turns give exact results. */
inline double sine_pi(double x)
{
    double turn = remainder(x, 2.0);

    if (fabs(turn) > 0.5)
        turn = copysign(1.0, turn) - turn;
    return turn == 0 ? copysign(0.0, x) : sin(3.14159265358979323846 * turn);
}

inline double cosine_pi(double x)
{
    return sine_pi(0.5 - fabs(remainder(x, 2.0)));
}

/* exp(x * x) * erfc(x), by its asymptotic series where those factors leave the range. */
inline double scaled_erfc(double x)
{
    if (x < 25)
        return exp(x * x) * (1 + fma(x, x, -(x * x))) * erfc(x);
    double sum = 1;
    for (int k = 8; k > 0; k--)
        sum = 1 - sum * (2 * k - 1) / (2 * x * x);
    return sum / (x * 1.77245385090551602730);
}

/* Newton's method on log(erfc(x)), which is concave, so it converges from any start. */
inline double inverse_erfc_tail(double y)
{
    if (y == 0)
        return __builtin_inf();
    double x = sqrt(-log(y));
    for (int step = 0; step < 7; step++) {
        double scaled = scaled_erfc(x);
        x += (log(scaled) - x * x - log(y)) * scaled * 0.88622692545275801365;
    }
    return x;
}

inline double inverse_erf(double y)
{
    if (fabs(y) > 0.5)
        return copysign(inverse_erfc_tail(1 - fabs(y)), y);
    double x = y;
    for (int step = 0; step < 5; step++)
        x -= (erf(x) - y) * exp(x * x) * 0.88622692545275801365;
    return x;
}

inline double inverse_erfc(double y)
{
    return y < 0.5 ? inverse_erfc_tail(y) : inverse_erf(1 - y);
}

template <class T> inline double length(int count, const T *parts)
{
    double total = 0;
    for (int i = 0; i < count; i++)
        total = hypot(total, (double)parts[i]);
    return total;
}
} // namespace __weir

/* Templates with a default argument behave as plain functions, but yield to the source's own and
 * to those that newer C libraries declare. */
#define __WEIR_EXTRA(name, parameters, value)                                                      \
    template <class = void> inline double name parameters(double)                                  \
    {                                                                                              \
        return value;                                                                              \
    }                                                                                              \
    template <class = void> inline float name##f parameters(float)                                 \
    {                                                                                              \
        return (float)(value);                                                                     \
    }
#define __WEIR_EXTRA_UNARY(name, value)                                                            \
    __WEIR_EXTRA(name, __WEIR_X, value)                                                            \
    template <class T, class = __weir::single<T>> inline float name(T x)                           \
    {                                                                                              \
        return name##f(x);                                                                         \
    }
#define __WEIR_XYZW(T) (T x, T y, T z, T w)
#define __WEIR_PARTS(T) (int count, const T *parts)

__WEIR_EXTRA_UNARY(rsqrt, 1 / sqrt((double)x))
__WEIR_EXTRA_UNARY(rcbrt, 1 / cbrt((double)x))
__WEIR_EXTRA_UNARY(sinpi, __weir::sine_pi(x))
__WEIR_EXTRA_UNARY(cospi, __weir::cosine_pi(x))
__WEIR_EXTRA_UNARY(erfcx, __weir::scaled_erfc(x))
__WEIR_EXTRA_UNARY(erfinv, __weir::inverse_erf(x))
__WEIR_EXTRA_UNARY(erfcinv, __weir::inverse_erfc(x))
__WEIR_EXTRA_UNARY(normcdf, 0.5 * erfc(-0.70710678118654752440 * x))
__WEIR_EXTRA_UNARY(normcdfinv, -1.41421356237309504880 * __weir::inverse_erfc(2.0 * x))
__WEIR_EXTRA(rhypot, __WEIR_XY, 1 / hypot((double)x, (double)y))
__WEIR_EXTRA(norm3d, __WEIR_XYZ, hypot(hypot((double)x, (double)y), (double)z))
__WEIR_EXTRA(rnorm3d, __WEIR_XYZ, 1 / norm3d(x, y, z))
__WEIR_EXTRA(norm4d, __WEIR_XYZW, hypot(norm3d(x, y, z), (double)w))
__WEIR_EXTRA(rnorm4d, __WEIR_XYZW, 1 / norm4d(x, y, z, w))
__WEIR_EXTRA(norm, __WEIR_PARTS, __weir::length(count, parts))
__WEIR_EXTRA(rnorm, __WEIR_PARTS, 1 / __weir::length(count, parts))
__WEIR_EXTRA(fdivide, __WEIR_XY, x / y)

template <class T> inline void sincospi(__weir::given<T> x, T *sine, T *cosine)
{
    *sine = sinpi(x);
    *cosine = cospi(x);
}

inline void sincospif(float x, float *sine, float *cosine)
{
    sincospi(x, sine, cosine);
}

/* The fast forms are the exact ones. They are macros because the C library's headers declare
 * functions of these names, which it does not export. */
#define __cosf cosf
#define __exp10f exp10f
#define __expf expf
#define __fdividef fdividef
#define __log10f log10f
#define __log2f log2f
#define __logf logf
#define __powf powf
#define __sincosf sincosf
#define __sinf sinf
#define __tanf tanf
#define __tanhf tanhf
