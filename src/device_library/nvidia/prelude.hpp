/* What NVRTC lacks of nvcc, and what both lack of HIP. */
#ifdef __CUDACC_RTC__
#include "../gpu/c_library.hpp"

/* libcu++ defines the limits again, in other words. */
#pragma nv_diag_suppress 47

#define INFINITY __INFINITY__
#define NAN __NAN__
#ifndef offsetof
#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))
#endif
#else
#include "../gpu/system_library.hpp"
#endif

#include "../common/language.hpp"

/* CUDA 13 deprecates double4 and its kin. */
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1215, 1444
#include "../common/vector_operators.hpp"
#pragma nv_diagnostic pop

/* HIP's warp functions take no mask, and involve the lanes that call them together. NVIDIA dropped
 * the ones of these names at sm_70. */
#define __shfl(...) __shfl_sync(__activemask(), __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(__activemask(), __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(__activemask(), __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(__activemask(), __VA_ARGS__)

/* These three macros only rename, since libcu++ has types of the same names. */
#define __ballot weir_ballot
#define __any weir_any
#define __all weir_all

static __device__ __forceinline__ unsigned __ballot(int predicate)
{
    return __ballot_sync(__activemask(), predicate);
}

static __device__ __forceinline__ int __any(int predicate)
{
    return __any_sync(__activemask(), predicate);
}

static __device__ __forceinline__ int __all(int predicate)
{
    return __all_sync(__activemask(), predicate);
}

static __device__ __forceinline__ unsigned __lane_id()
{
    unsigned lane;

    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

/* HIP's atomics on floating types. They are templates, so that they yield to a source's own. */
#define WEIR_FLOATING_ATOMIC(name, T, Word, as_word, as_value, beats)                              \
    template <class V> __device__ inline T name(T *at, V given)                                    \
    {                                                                                              \
        const T value = given;                                                                     \
        Word seen = as_word(*(volatile T *)at), was;                                               \
        while (value beats as_value(was = seen) &&                                                 \
               (seen = atomicCAS((Word *)at, was, as_word(value))) != was) {                       \
        }                                                                                          \
        return as_value(seen);                                                                     \
    }
#define WEIR_FLOATING_ATOMICS(T, ...)                                                              \
    WEIR_FLOATING_ATOMIC(atomicMin, T, __VA_ARGS__, <)                                             \
    WEIR_FLOATING_ATOMIC(atomicMax, T, __VA_ARGS__, >)                                             \
    template <class = void> __device__ inline T unsafeAtomicAdd(T *at, T value)                    \
    {                                                                                              \
        return atomicAdd(at, value);                                                               \
    }
WEIR_FLOATING_ATOMICS(float, unsigned, __float_as_uint, __uint_as_float)
WEIR_FLOATING_ATOMICS(double, unsigned long long, __double_as_longlong, __longlong_as_double)
#undef WEIR_FLOATING_ATOMICS
#undef WEIR_FLOATING_ATOMIC

#ifdef __CUDACC_RTC__
/* nvcc takes integers and mixed types as doubles, as in sqrt(n) and pow(1.0F, 2.0). NVRTC finds
 * them ambiguous. Its own overloads still win where they match exactly. */
namespace weir_maths
{
template <class T> struct number {
};
template <> struct number<float> {
    typedef double real;
};
template <> struct number<double> {
    typedef double real;
};
#define WEIR_WHOLE(T)                                                                              \
    template <> struct number<T> {                                                                 \
        typedef double real, whole;                                                                \
    };
#define WEIR_WHOLES(T) WEIR_WHOLE(signed T) WEIR_WHOLE(unsigned T)
WEIR_WHOLES(char)
WEIR_WHOLES(short)
WEIR_WHOLES(int)
WEIR_WHOLES(long)
WEIR_WHOLES(long long)
#undef WEIR_WHOLES
#undef WEIR_WHOLE
} // namespace weir_maths

#define WEIR_UNARY(name)                                                                           \
    template <class T> __device__ inline typename weir_maths::number<T>::whole name(T x)           \
    {                                                                                              \
        return name((double)x);                                                                    \
    }
#define WEIR_CLASS(name)                                                                           \
    template <class T, class = typename weir_maths::number<T>::whole>                              \
    __device__ inline bool name(T x)                                                               \
    {                                                                                              \
        return name((double)x);                                                                    \
    }
#define WEIR_BINARY(name)                                                                          \
    template <class A, class B, class = typename weir_maths::number<A>::real>                      \
    __device__ inline typename weir_maths::number<B>::real name(A a, B b)                          \
    {                                                                                              \
        return name((double)a, (double)b);                                                         \
    }
__WEIR_EACH_UNARY(WEIR_UNARY)
__WEIR_EACH_BINARY(WEIR_BINARY)
WEIR_CLASS(isfinite)
WEIR_CLASS(isinf)
WEIR_CLASS(isnan)
WEIR_CLASS(signbit)
#undef WEIR_CLASS
#undef WEIR_UNARY
#undef WEIR_BINARY

#include "../common/std.hpp"
#endif
