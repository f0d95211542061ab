/* CUDA's types, where HIP's would change a result. */

/* HIP's are unsigned, so that __ffs(0) - 1 is not negative. */
#define __popc __builtin_popcount
#define __popcll __builtin_popcountll
#define __ffs __builtin_ffs
#define __ffsll __builtin_ffsll

// clang-format off
/* HIP makes a double of two different integers, so that min(byte, 255) / 2 has a fraction. Pairs
 * that CUDA refuses keep that meaning. */
#define WEIR_NARROW_EXTREME(name, T) __WEIR_OVERRIDE(int name(T a, T b)) { return name(int(a), int(b)); }
#define WEIR_EXTREME(name, beats)                                                                  \
    template <class A, class B, class T = decltype(A() + B()),                                     \
              class = typename __weir::when<__is_integral(A) && __is_integral(B) &&                \
                                            sizeof(+A()) == sizeof(+B())>::type>                   \
    __WEIR_OVERRIDE(T name(A a, B b)) { return T(b) beats T(a) ? T(b) : T(a); }                    \
    WEIR_NARROW_EXTREME(name, char) WEIR_NARROW_EXTREME(name, unsigned char)                       \
    WEIR_NARROW_EXTREME(name, signed char) WEIR_NARROW_EXTREME(name, short)                        \
    WEIR_NARROW_EXTREME(name, unsigned short)
WEIR_EXTREME(min, <)
WEIR_EXTREME(max, >)
#undef WEIR_EXTREME
#undef WEIR_NARROW_EXTREME

/* HIP has these for double alone. The empty pack yields to a source's own template. */
#define WEIR_SINGLE(name)                                                                          \
    template <class T, class... None, class = typename __weir::when<__is_same(T, float)>::type>    \
    __device__ inline float name(T x, None...) { return name##f(x); }
WEIR_SINGLE(rsqrt) WEIR_SINGLE(rcbrt) WEIR_SINGLE(exp10) WEIR_SINGLE(sinpi) WEIR_SINGLE(cospi)
WEIR_SINGLE(erfinv) WEIR_SINGLE(erfcinv) WEIR_SINGLE(erfcx) WEIR_SINGLE(normcdf)
WEIR_SINGLE(normcdfinv) WEIR_SINGLE(j0) WEIR_SINGLE(j1) WEIR_SINGLE(y0) WEIR_SINGLE(y1)
#undef WEIR_SINGLE
    // clang-format on
