/* The kernels' vector types and dim3, for host C and C++, and for headers that host code shares
 * with kernels. Where a vendor's header has declared them, this adds nothing: so include it after
 * those. <weir.h> leaves it out. */
#ifndef WEIR_TYPES_H
#define WEIR_TYPES_H

/* The device library sets WEIR_TYPES_RENAMED to have them beside HIP's, under other names. */
#if defined(__HIPCC__) && !defined(__HIPCC_RTC__) && !defined(__CUDACC__) &&                       \
    !defined(WEIR_TYPES_RENAMED)
#include <hip/hip_runtime.h>
#elif defined(WEIR_TYPES_RENAMED) ||                                                               \
    !(defined(__CUDACC__) || defined(__HIPCC_RTC__) || defined(__VECTOR_TYPES_H__) ||              \
      defined(HIP_INCLUDE_HIP_AMD_DETAIL_HIP_VECTOR_TYPES_H))

#ifndef __host__
#define __host__
#endif
#ifndef __device__
#define __device__
#endif
#ifndef __forceinline__
#define __forceinline__ inline
#endif
#ifndef __align__
#define __align__(bytes) __attribute__((aligned(bytes)))
#endif

/* The vendors differ only in the alignment of double4 and the others of 32 bytes. */
#ifdef __HIP_PLATFORM_AMD__
#define WEIR_VECTOR_MAX_ALIGNMENT 32
#else
#define WEIR_VECTOR_MAX_ALIGNMENT 16
#endif

#ifdef __cplusplus
#define WEIR_VECTOR_MAKER(type, parameters, ...)                                                   \
    constexpr type make_##type parameters                                                          \
    {                                                                                              \
        return {__VA_ARGS__};                                                                      \
    }
#else
#define WEIR_VECTOR_MAKER(type, parameters, ...)                                                   \
    static inline type make_##type parameters                                                      \
    {                                                                                              \
        return (type){__VA_ARGS__};                                                                \
    }
#endif

#define WEIR_VECTOR(type, T, alignment, parameters, ...)                                           \
    typedef struct __attribute__((aligned(alignment))) type {                                      \
        T __VA_ARGS__;                                                                             \
    } type;                                                                                        \
    WEIR_VECTOR_MAKER(type, parameters, __VA_ARGS__)

#define WEIR_VECTORS(name, T)                                                                      \
    WEIR_VECTOR(name##1, T, sizeof(T), (T x), x)                                                   \
    WEIR_VECTOR(name##2, T, 2 * sizeof(T), (T x, T y), x, y)                                       \
    WEIR_VECTOR(name##3, T, sizeof(T), (T x, T y, T z), x, y, z)                                   \
    WEIR_VECTOR(name##4, T, sizeof(T) < 8 ? 4 * sizeof(T) : WEIR_VECTOR_MAX_ALIGNMENT,             \
                (T x, T y, T z, T w), x, y, z, w)

WEIR_VECTORS(char, signed char)
WEIR_VECTORS(uchar, unsigned char)
WEIR_VECTORS(short, short)
WEIR_VECTORS(ushort, unsigned short)
WEIR_VECTORS(int, int)
WEIR_VECTORS(uint, unsigned)
WEIR_VECTORS(long, long)
WEIR_VECTORS(ulong, unsigned long)
WEIR_VECTORS(longlong, long long)
WEIR_VECTORS(ulonglong, unsigned long long)
WEIR_VECTORS(float, float)
WEIR_VECTORS(double, double)

typedef struct dim3 {
    unsigned x, y, z;

#ifdef __cplusplus
    constexpr dim3(unsigned nx = 1, unsigned ny = 1, unsigned nz = 1) : x(nx), y(ny), z(nz)
    {
    }
    constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z)
    {
    }
    constexpr operator uint3() const
    {
        return {x, y, z};
    }
#endif
} dim3;

#endif
#endif
