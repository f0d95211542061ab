/* Complex numbers in one vendor's spelling, for host and device code. The file that includes this
 * one defines WEIR_NAME(name), which adds the prefix, and WEIR_MAKE(name). */
typedef float2 WEIR_NAME(FloatComplex), WEIR_NAME(Complex);
typedef double2 WEIR_NAME(DoubleComplex);

// clang-format off
#define WEIR_BOTH_SIDES static inline __host__ __device__
#define WEIR_COMPLEX(Name, T, f)                                                                   \
    WEIR_BOTH_SIDES T##2 WEIR_MAKE(Name)(T real, T imag) { return make_##T##2(real, imag); }       \
    WEIR_BOTH_SIDES T WEIR_NAME(Creal##f)(T##2 a) { return a.x; }                                  \
    WEIR_BOTH_SIDES T WEIR_NAME(Cimag##f)(T##2 a) { return a.y; }                                  \
    WEIR_BOTH_SIDES T WEIR_NAME(Cabs##f)(T##2 a) { return __builtin_hypot##f(a.x, a.y); }          \
    WEIR_BOTH_SIDES T##2 WEIR_NAME(Conj##f)(T##2 a) { return make_##T##2(a.x, -a.y); }             \
    WEIR_BOTH_SIDES T##2 WEIR_NAME(Cadd##f)(T##2 a, T##2 b)                                        \
        { return make_##T##2(a.x + b.x, a.y + b.y); }                                              \
    WEIR_BOTH_SIDES T##2 WEIR_NAME(Csub##f)(T##2 a, T##2 b)                                        \
        { return make_##T##2(a.x - b.x, a.y - b.y); }                                              \
    WEIR_BOTH_SIDES T##2 WEIR_NAME(Cmul##f)(T##2 a, T##2 b)                                        \
        { return make_##T##2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }                      \
    WEIR_BOTH_SIDES T##2 WEIR_NAME(Cfma##f)(T##2 a, T##2 b, T##2 c)                                \
        { return WEIR_NAME(Cadd##f)(WEIR_NAME(Cmul##f)(a, b), c); }                                \
    /* By way of a divisor of length 1, since the square of the length may overflow. */            \
    WEIR_BOTH_SIDES T##2 WEIR_NAME(Cdiv##f)(T##2 a, T##2 b)                                        \
    {                                                                                              \
        T length = WEIR_NAME(Cabs##f)(b);                                                          \
        T##2 turned = WEIR_NAME(Cmul##f)(a, make_##T##2(b.x / length, -b.y / length));             \
        return make_##T##2(turned.x / length, turned.y / length);                                  \
    }

WEIR_COMPLEX(FloatComplex, float, f)
WEIR_COMPLEX(DoubleComplex, double, )
WEIR_BOTH_SIDES float2 WEIR_MAKE(Complex)(float real, float imag) { return make_float2(real, imag); }
WEIR_BOTH_SIDES double2 WEIR_NAME(ComplexFloatToDouble)(float2 a) { return make_double2(a.x, a.y); }
WEIR_BOTH_SIDES float2 WEIR_NAME(ComplexDoubleToFloat)(double2 a)
    { return make_float2((float)a.x, (float)a.y); }
// clang-format on

#undef WEIR_BOTH_SIDES
#undef WEIR_COMPLEX
#undef WEIR_NAME
#undef WEIR_MAKE
