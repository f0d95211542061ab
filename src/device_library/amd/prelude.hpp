/* What hipRTC and hipcc lack of CUDA, in any ROCm from 5.2. */
#ifdef __HIPCC_RTC__
#include "../gpu/c_library.hpp"
#else
#include <hip/hip_runtime.h>

#include "../gpu/system_library.hpp"
#endif

#include "../common/language.hpp"

#define WEIR_ON_HIP 1
#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__ 1
#endif

#undef INFINITY
#undef NAN
#define INFINITY __builtin_huge_valf()
#define NAN __builtin_nanf("")
#ifndef offsetof
#define offsetof(type, member) __builtin_offsetof(type, member)
#endif
#ifndef assert
#define assert(...)                                                                                \
    ((__VA_ARGS__) ? (void)0 : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __func__))
#endif
#define __tanhf tanhf
#define __brkpt() __trap()
#define __trap() __builtin_trap()
#ifndef __grid_constant__
#define __grid_constant__
#endif
#ifndef __maxnreg__
#define __maxnreg__(count)
#endif

/* These are templates so that they yield to a ROCm, or a source, that has its own. */
template <class = void> __device__ inline void __nanosleep(unsigned)
{
    __builtin_amdgcn_s_sleep(1);
}

template <class = void> __device__ inline unsigned atomicInc_system(unsigned *at, unsigned most)
{
    return __weir::update(at, [=](unsigned old) { return old >= most ? 0 : old + 1; });
}

template <class = void> __device__ inline unsigned atomicDec_system(unsigned *at, unsigned most)
{
    return __weir::update(at,
                          [=](unsigned old) { return old == 0 || old > most ? most : old - 1; });
}

template <class = void> __device__ inline long long atomicMin(long long *at, long long value)
{
    return __atomic_fetch_min(at, value, __ATOMIC_RELAXED);
}

template <class = void> __device__ inline long long atomicMax(long long *at, long long value)
{
    return __atomic_fetch_max(at, value, __ATOMIC_RELAXED);
}

template <class = void>
__device__ inline unsigned short atomicCAS(unsigned short *at, unsigned short expected,
                                           unsigned short value)
{
    return __sync_val_compare_and_swap(at, expected, value);
}

namespace __weir
{
/* A volatile load passes the first cache. */
template <class T> __device__ inline T load_afresh(const T *address)
{
    struct parts {
        typename unsigned_of<alignof(T) < 8 ? alignof(T) : 8>::type
            each[sizeof(T) / (alignof(T) < 8 ? alignof(T) : 8)];
    } loaded;

    for (auto &part : loaded.each)
        part = ((const volatile parts *)address)->each[&part - loaded.each];
    return bits<T>(loaded);
}
} // namespace __weir

/* An atomic for the whole device serves a block too. */
#define WEIR_BLOCK_ATOMIC(name)                                                                    \
    template <class T, class... Values> __device__ inline T name##_block(T *at, Values... values)  \
    {                                                                                              \
        return name(at, T(values)...);                                                             \
    }
// clang-format off
WEIR_BLOCK_ATOMIC(atomicAdd) WEIR_BLOCK_ATOMIC(atomicSub) WEIR_BLOCK_ATOMIC(atomicExch)
WEIR_BLOCK_ATOMIC(atomicMin) WEIR_BLOCK_ATOMIC(atomicMax) WEIR_BLOCK_ATOMIC(atomicInc)
WEIR_BLOCK_ATOMIC(atomicDec) WEIR_BLOCK_ATOMIC(atomicCAS) WEIR_BLOCK_ATOMIC(atomicAnd)
WEIR_BLOCK_ATOMIC(atomicOr) WEIR_BLOCK_ATOMIC(atomicXor)
// clang-format on
#undef WEIR_BLOCK_ATOMIC

    /* The _sync functions are absent before ROCm 6.2, and later ones refuse the 32-bit masks that
     * CUDA code passes. Macros put these in their place on every version. */
    namespace weir_warp
{
    typedef unsigned long long lanes;

    /* A 32-bit mask applies to both halves of a 64-lane wavefront, so 0xffffffff is still all. */
    template <class Mask> __device__ inline lanes widen(Mask mask)
    {
        return sizeof(Mask) == 8 ? lanes(mask) : lanes(unsigned(mask)) * 0x100000001ULL;
    }

    /* Lanes run in lockstep, so a shuffle has no use for its mask. */
    template <class T>
    __device__ inline auto shfl(lanes, T value, int lane, int width = warpSize)
        ->decltype(__shfl(value, 0))
    {
        return __shfl(value, lane & (width - 1), width);
    }

    template <class T>
    __device__ inline auto shfl_up(lanes, T value, unsigned delta, int width = warpSize)
        ->decltype(__shfl(value, 0))
    {
        return __shfl_up(value, delta, width);
    }

    template <class T>
    __device__ inline auto shfl_down(lanes, T value, unsigned delta, int width = warpSize)
        ->decltype(__shfl(value, 0))
    {
        return __shfl_down(value, delta, width);
    }

    template <class T>
    __device__ inline auto shfl_xor(lanes, T value, int flip, int width = warpSize)
        ->decltype(__shfl(value, 0))
    {
        return __shfl_xor(value, flip, width);
    }

    template <class Mask> __device__ inline lanes ballot(Mask mask, int predicate)
    {
        return __ballot(predicate) & widen(mask);
    }

    template <class Mask> __device__ inline int any(Mask mask, int predicate)
    {
        return ballot(mask, predicate) != 0;
    }

    template <class Mask> __device__ inline int all(Mask mask, int predicate)
    {
        return ballot(mask, !predicate) == 0;
    }

    template <class Mask> __device__ inline int uniform(Mask mask, int predicate)
    {
        return all(mask, predicate) || !any(mask, predicate);
    }

    template <class Mask, class T> __device__ inline lanes match_any(Mask mask, T value)
    {
        unsigned long long bits = 0;
        lanes same = 0;

        __builtin_memcpy(&bits, &value, sizeof(T));
        for (lanes left = ballot(mask, 1); left != 0; left &= left - 1) {
            int lane = __builtin_ctzll(left);

            if (__shfl(bits, lane) == bits)
                same |= 1ULL << lane;
        }
        return same;
    }

    template <class Mask, class T> __device__ inline lanes match_all(Mask mask, T value, int *alike)
    {
        lanes present = ballot(mask, 1);

        *alike = match_any(mask, value) == present;
        return *alike ? present : 0;
    }

    template <class Mask, class T, class Join>
    __device__ inline T reduce(Mask mask, T value, Join join)
    {
        lanes left = ballot(mask, 1);
        T result = __shfl(value, __builtin_ctzll(left));

        for (left &= left - 1; left != 0; left &= left - 1)
            result = join(result, __shfl(value, __builtin_ctzll(left)));
        return result;
    }

#define WEIR_WARP_REDUCTION(name, joined)                                                          \
    template <class Mask, class T> __device__ inline T name(Mask mask, T value)                    \
    {                                                                                              \
        return reduce(mask, value, [](T a, T b) { return joined; });                               \
    }
    WEIR_WARP_REDUCTION(reduce_add, a + b)
    WEIR_WARP_REDUCTION(reduce_min, a < b ? a : b)
    WEIR_WARP_REDUCTION(reduce_max, a < b ? b : a)
    WEIR_WARP_REDUCTION(reduce_and, (a & b))
    WEIR_WARP_REDUCTION(reduce_or, a | b)
    WEIR_WARP_REDUCTION(reduce_xor, a ^ b)
#undef WEIR_WARP_REDUCTION

    __device__ inline void sync(lanes = ~0ULL)
    {
        __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
        __builtin_amdgcn_wave_barrier();
        __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
    }
} // namespace weir_warp

#define __shfl_sync weir_warp::shfl
#define __shfl_up_sync weir_warp::shfl_up
#define __shfl_down_sync weir_warp::shfl_down
#define __shfl_xor_sync weir_warp::shfl_xor
#define __ballot_sync weir_warp::ballot
#define __any_sync weir_warp::any
#define __all_sync weir_warp::all
#define __uni_sync weir_warp::uniform
#define __match_any_sync weir_warp::match_any
#define __match_all_sync weir_warp::match_all
#define __reduce_add_sync weir_warp::reduce_add
#define __reduce_min_sync weir_warp::reduce_min
#define __reduce_max_sync weir_warp::reduce_max
#define __reduce_and_sync weir_warp::reduce_and
#define __reduce_or_sync weir_warp::reduce_or
#define __reduce_xor_sync weir_warp::reduce_xor
#define __syncwarp weir_warp::sync
#define __activemask(...) __ballot(1)

#include "../common/cuda_intrinsics.hpp"
#include "../common/rounding.hpp"
#include "overloads.hpp"
#ifdef __HIPCC_RTC__
#include "../common/std.hpp"
#endif
