/* Vector types, with CUDA's sizes and alignments, and the variables that place a thread. */
#define __WEIR_VECTORS(name, T)                                                                    \
    struct name##1                                                                                 \
    {                                                                                              \
        T x;                                                                                       \
    };                                                                                             \
    struct alignas(2 * sizeof(T)) name##2                                                          \
    {                                                                                              \
        T x, y;                                                                                    \
    };                                                                                             \
    struct name##3                                                                                 \
    {                                                                                              \
        T x, y, z;                                                                                 \
    };                                                                                             \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4                                     \
    {                                                                                              \
        T x, y, z, w;                                                                              \
    };                                                                                             \
    constexpr name##1 make_##name##1(T x)                                                          \
    {                                                                                              \
        return {x};                                                                                \
    }                                                                                              \
    constexpr name##2 make_##name##2(T x, T y)                                                     \
    {                                                                                              \
        return {x, y};                                                                             \
    }                                                                                              \
    constexpr name##3 make_##name##3(T x, T y, T z)                                                \
    {                                                                                              \
        return {x, y, z};                                                                          \
    }                                                                                              \
    constexpr name##4 make_##name##4(T x, T y, T z, T w)                                           \
    {                                                                                              \
        return {x, y, z, w};                                                                       \
    }

__WEIR_VECTORS(char, signed char)
__WEIR_VECTORS(uchar, unsigned char)
__WEIR_VECTORS(short, short)
__WEIR_VECTORS(ushort, unsigned short)
__WEIR_VECTORS(int, int)
__WEIR_VECTORS(uint, unsigned)
__WEIR_VECTORS(long, long)
__WEIR_VECTORS(ulong, unsigned long)
__WEIR_VECTORS(longlong, long long)
__WEIR_VECTORS(ulonglong, unsigned long long)
__WEIR_VECTORS(float, float)
__WEIR_VECTORS(double, double)

struct dim3 {
    unsigned x, y, z;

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
};

/* libweir writes these between threads. No thread sees them change, so they can be const: the
 * compiler then reads them once, and does not report the reads to the checker. GCC would, for a
 * type with a constructor such as dim3. */
extern "C" {
__WEIR_HIDDEN extern const __thread uint3 threadIdx, blockIdx, blockDim, gridDim;
}
constexpr int warpSize = 32;
