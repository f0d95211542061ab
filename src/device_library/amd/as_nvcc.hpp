/* For source that HIP refuses as it stands. CUDA sources define for themselves what HIP has built
 * in: operators on vectors, and atomics on floating types. So HIP's are hidden behind macros, and
 * what takes their place yields to the source's own. The toolchain has renamed the vectors. */
#define __CUDACC__ 1 /* shared headers mark their functions for the device under it */
#define dim3 __weir_dim3
#define WEIR_TYPES_RENAMED
#include "../../weir/types.h"

#include "../common/runtime_types.hpp"
#include "../common/vector_operators.hpp"
#ifdef __HIPCC_RTC__
#include "../gpu/c_types.hpp"
#include "../gpu/long_int64.hpp"
#endif

/* In CUDA these convert to uint3 and dim3. */
#define __WEIR_PLACE(name)                                                                         \
    namespace __weir                                                                               \
    {                                                                                              \
    struct name##_type {                                                                           \
        __WEIR_COORDINATE(name, x)                                                                 \
        __WEIR_COORDINATE(name, y) __WEIR_COORDINATE(name, z) __device__ operator uint3() const    \
        {                                                                                          \
            return {x, y, z};                                                                      \
        }                                                                                          \
        __device__ operator dim3() const                                                           \
        {                                                                                          \
            return {x, y, z};                                                                      \
        }                                                                                          \
    };                                                                                             \
    }                                                                                              \
    static constexpr __device__ __weir::name##_type __weir_##name{};
#define __WEIR_COORDINATE(name, axis)                                                              \
    static __device__ unsigned get_##axis()                                                        \
    {                                                                                              \
        return ::name.axis;                                                                        \
    }                                                                                              \
    __declspec(property(get = get_##axis)) unsigned axis;

// clang-format off
__WEIR_PLACE(threadIdx) __WEIR_PLACE(blockIdx) __WEIR_PLACE(blockDim) __WEIR_PLACE(gridDim)
#define threadIdx __weir_threadIdx
#define blockIdx __weir_blockIdx
#define blockDim __weir_blockDim
#define gridDim __weir_gridDim

/* CUDA's own overloads are no templates, or a source's template could call itself for them. */
#define __WEIR_ATOMIC_ON(name, T) __device__ inline T __weir_##name(T *at, T x) { return name(at, x); }
#define __WEIR_HIDDEN_ATOMIC(name)                                                                 \
    __WEIR_ATOMIC_ON(name, int) __WEIR_ATOMIC_ON(name, unsigned)                                   \
    template <class T> __WEIR_ATOMIC_ON_ANY(name)
#define __WEIR_ATOMIC_ON_ANY(name) __device__ inline T __weir_##name(T *at, __weir::given<T> x) { return name(at, x); }
__WEIR_HIDDEN_ATOMIC(atomicAdd) __WEIR_HIDDEN_ATOMIC(atomicSub) __WEIR_HIDDEN_ATOMIC(atomicExch)
__WEIR_HIDDEN_ATOMIC(atomicMin) __WEIR_HIDDEN_ATOMIC(atomicMax)
__WEIR_ATOMIC_ON(atomicAdd, unsigned long long) __WEIR_ATOMIC_ON(atomicAdd, float)
__WEIR_ATOMIC_ON(atomicExch, unsigned long long) __WEIR_ATOMIC_ON(atomicExch, float)
#define atomicAdd __weir_atomicAdd
#define atomicSub __weir_atomicSub
#define atomicExch __weir_atomicExch
#define atomicMin __weir_atomicMin
#define atomicMax __weir_atomicMax

#ifdef __HIPCC_RTC__
__device__ inline void *operator new(size_t size) { return malloc(size); }
__device__ inline void *operator new[](size_t size) { return malloc(size); }
__device__ inline void *operator new(size_t, void *place) noexcept { return place; }
__device__ inline void *operator new[](size_t, void *place) noexcept { return place; }
__device__ inline void operator delete(void *block) noexcept { free(block); }
__device__ inline void operator delete[](void *block) noexcept { free(block); }
__device__ inline void operator delete(void *block, size_t) noexcept { free(block); }
__device__ inline void operator delete[](void *block, size_t) noexcept { free(block); }
#endif
// clang-format on
