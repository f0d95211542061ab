/* The names that are the same on every target. */
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

/* C++17 dropped it, and nvcc only warns. */
#define register

/* HIP's older spellings. */
#ifndef hipThreadIdx_x
#define hipThreadIdx_x (threadIdx.x)
#define hipThreadIdx_y (threadIdx.y)
#define hipThreadIdx_z (threadIdx.z)
#define hipBlockIdx_x (blockIdx.x)
#define hipBlockIdx_y (blockIdx.y)
#define hipBlockIdx_z (blockIdx.z)
#define hipBlockDim_x (blockDim.x)
#define hipBlockDim_y (blockDim.y)
#define hipBlockDim_z (blockDim.z)
#define hipGridDim_x (gridDim.x)
#define hipGridDim_y (gridDim.y)
#define hipGridDim_z (gridDim.z)
#endif
#ifndef HIP_DYNAMIC_SHARED
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#endif

#ifndef M_PI
#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_PI 3.141592653589793
#define M_PI_2 1.5707963267948966
#define M_PI_4 0.7853981633974483
#define M_1_PI 0.3183098861837907
#define M_2_PI 0.6366197723675814
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 0.7071067811865476
#endif

/* The C library's maths functions whose parameters and result are all of one floating type. */
// clang-format off
#define __WEIR_EACH_UNARY(X)                                                                       \
    X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atanh) X(cbrt) X(ceil) X(cos) X(cosh) X(erf)       \
    X(erfc) X(exp) X(exp2) X(expm1) X(fabs) X(floor) X(lgamma) X(log) X(log10) X(log1p) X(log2)    \
    X(logb) X(nearbyint) X(rint) X(round) X(sin) X(sinh) X(sqrt) X(tan) X(tanh) X(tgamma) X(trunc)
#define __WEIR_EACH_BINARY(X)                                                                      \
    X(atan2) X(copysign) X(fdim) X(fmax) X(fmin) X(fmod) X(hypot) X(nextafter) X(pow) X(remainder)
// clang-format on

/* Marks a function for kernels, and for any host code in the file. */
#if defined(__CUDACC_RTC__) || defined(__HIPCC_RTC__)
#define __WEIR_ANYWHERE __device__
#elif defined(__NVCC__) || defined(__HIPCC__)
#define __WEIR_ANYWHERE __host__ __device__
#else
#define __WEIR_ANYWHERE
#endif

namespace __weir
{
template <bool Condition, class T = void> struct when {
};
template <class T> struct when<true, T> {
    typedef T type;
};
/* Keeps a parameter out of template argument deduction. */
template <class T> using given = typename when<true, T>::type;

template <unsigned Size> struct unsigned_of;
template <> struct unsigned_of<1> {
    typedef unsigned char type;
};
template <> struct unsigned_of<2> {
    typedef unsigned short type;
};
template <> struct unsigned_of<4> {
    typedef unsigned type;
};
template <> struct unsigned_of<8> {
    typedef unsigned long long type;
};

#if !defined(__NVCC__) && !defined(__CUDACC_RTC__)
template <class To, class From> __WEIR_ANYWHERE inline To bits(From from)
{
    To to = To();
    __builtin_memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
    return to;
}

/* Replaces *address by change(*address), and returns what it was. */
template <class T, class Change> __WEIR_ANYWHERE inline T update(T *address, Change change)
{
    typedef typename unsigned_of<sizeof(T)>::type U;
    U old = __atomic_load_n((U *)address, __ATOMIC_RELAXED);

    while (!__atomic_compare_exchange_n((U *)address, &old, bits<U>((T)change(bits<T>(old))), false,
                                        __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
    }
    return bits<T>(old);
}
#endif
} // namespace __weir
