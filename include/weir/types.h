/* For headers that host code shares with kernels: the vector types and dim3, with the layouts that
 * kernels give them, and an empty __host__ and __device__. It adds nothing where a vendor's header
 * has come first, or in device code. <weir.h> leaves it out. */
#ifndef WEIR_TYPES_H
#define WEIR_TYPES_H

#if defined(__HIPCC__) && !defined(__CUDACC__)
#include <hip/hip_runtime.h>
#elif !defined(__CUDACC__) && !defined(__VECTOR_TYPES_H__) &&                                      \
    !defined(HIP_INCLUDE_HIP_HIP_VECTOR_TYPES_H)

#ifndef __host__
#define __host__
#endif
#ifndef __device__
#define __device__
#endif

// clang-format off
#define WEIR_VECTOR(name, alignment, members, parameters, ...)                                     \
    typedef struct __attribute__((aligned(alignment))) name { members; } name;                     \
    static inline name make_##name parameters { name made = {__VA_ARGS__}; return made; }
#define WEIR_VECTORS(name, T)                                                                      \
    WEIR_VECTOR(name##1, sizeof(T), T x, (T x), x)                                                 \
    WEIR_VECTOR(name##2, 2 * sizeof(T), T x; T y, (T x, T y), x, y)                                \
    WEIR_VECTOR(name##3, sizeof(T), T x; T y; T z, (T x, T y, T z), x, y, z)                       \
    WEIR_VECTOR(name##4, sizeof(T) < 4 ? 4 * sizeof(T) : 16, T x; T y; T z; T w,                   \
                (T x, T y, T z, T w), x, y, z, w)
// clang-format on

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
#undef WEIR_VECTORS
#undef WEIR_VECTOR

typedef struct dim3 {
    unsigned x, y, z;
#ifdef __cplusplus
    constexpr dim3(unsigned nx = 1, unsigned ny = 1, unsigned nz = 1) : x(nx), y(ny), z(nz)
    {
    }
    constexpr dim3(uint3 from) : x(from.x), y(from.y), z(from.z)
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
