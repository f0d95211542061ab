/* Barriers, fences and warp functions. Masks may be as wide as HIP's; a warp has 32 lanes. */
inline void __syncthreads()
{
    __weir_barrier(0);
}

inline int __syncthreads_count(int predicate)
{
    return (int)__weir_barrier(predicate);
}

inline int __syncthreads_and(int predicate)
{
    return __weir_barrier(!predicate) == 0;
}

inline int __syncthreads_or(int predicate)
{
    return __weir_barrier(predicate) != 0;
}

/* A block never leaves its core, so only the compiler needs telling. */
inline void __threadfence_block()
{
    __asm__ __volatile__("" ::: "memory");
}

__WEIR_UNOBSERVED inline void __threadfence()
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

inline void __threadfence_system()
{
    __threadfence();
}

inline void __nanosleep(unsigned)
{
    __weir_pause();
}

inline unsigned __lane_id()
{
    return ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % warpSize;
}

namespace __weir
{
typedef unsigned long long word;

template <class T> inline T shuffle(unsigned unmasked, word mask, T value, unsigned lane)
{
    static_assert(sizeof(T) <= sizeof(word), "a warp shuffle moves at most 8 bytes");
    return bits<T>(__weir_warp(WR_ABI_SHUFFLE + unmasked, (unsigned)mask, bits<word>(value), lane));
}

/* The lane that each kind of shuffle reads, in a warp cut into parts of `width` lanes. */
inline unsigned lane_at(unsigned lane, unsigned source, unsigned width)
{
    return (lane & ~(width - 1)) | (source & (width - 1));
}

inline unsigned lane_up(unsigned lane, unsigned delta, unsigned width)
{
    return (lane & (width - 1)) >= delta % 32 ? lane - delta % 32 : lane;
}

inline unsigned lane_down(unsigned lane, unsigned delta, unsigned width)
{
    return (lane & (width - 1)) + delta % 32 < width ? lane + delta % 32 : lane;
}

inline unsigned lane_xor(unsigned lane, unsigned flip, unsigned width)
{
    return (lane ^ flip % 32) <= (lane | (width - 1)) ? lane ^ flip % 32 : lane;
}

inline unsigned ballot(unsigned unmasked, word mask, bool vote)
{
    return (unsigned)__weir_warp(WR_ABI_BALLOT + unmasked, (unsigned)mask, vote, 0);
}
} // namespace __weir

#define __WEIR_SHUFFLE(name, source)                                                               \
    template <class T>                                                                             \
    inline T name##_sync(__weir::word mask, T value, unsigned lane, int width = warpSize)          \
    {                                                                                              \
        return __weir::shuffle(0, mask, value, __weir::source(__lane_id(), lane, width));          \
    }                                                                                              \
    template <class T>                                                                             \
    inline T name(T value, unsigned lane, int width = warpSize, int line = __builtin_LINE())       \
    {                                                                                              \
        return __weir::shuffle(WR_ABI_UNMASKED, line, value,                                       \
                               __weir::source(__lane_id(), lane, width));                          \
    }

__WEIR_SHUFFLE(__shfl, lane_at)
__WEIR_SHUFFLE(__shfl_up, lane_up)
__WEIR_SHUFFLE(__shfl_down, lane_down)
__WEIR_SHUFFLE(__shfl_xor, lane_xor)

inline void __syncwarp(__weir::word mask = 0xffffffff)
{
    __weir::shuffle(0, mask, 0, 0);
}

inline unsigned __ballot_sync(__weir::word mask, int predicate)
{
    return __weir::ballot(0, mask, predicate);
}

inline int __any_sync(__weir::word mask, int predicate)
{
    return __weir::ballot(0, mask, predicate) != 0;
}

inline int __all_sync(__weir::word mask, int predicate)
{
    return __weir::ballot(0, mask, !predicate) == 0;
}

inline int __uni_sync(__weir::word mask, int predicate)
{
    return __weir_warp(WR_ABI_SAME, (unsigned)mask, predicate != 0, 0) != 0;
}

inline unsigned __activemask(int line = __builtin_LINE())
{
    return __weir::ballot(WR_ABI_UNMASKED, line, true);
}

inline unsigned long long __ballot(int predicate, int line = __builtin_LINE())
{
    return __weir::ballot(WR_ABI_UNMASKED, line, predicate);
}

inline int __any(int predicate, int line = __builtin_LINE())
{
    return __weir::ballot(WR_ABI_UNMASKED, line, predicate) != 0;
}

inline int __all(int predicate, int line = __builtin_LINE())
{
    return __weir::ballot(WR_ABI_UNMASKED, line, !predicate) == 0;
}

template <class T> inline unsigned __match_any_sync(__weir::word mask, T value)
{
    return (unsigned)__weir_warp(WR_ABI_MATCH, (unsigned)mask, __weir::bits<__weir::word>(value),
                                 0);
}

template <class T> inline unsigned __match_all_sync(__weir::word mask, T value, int *same)
{
    *same = __weir_warp(WR_ABI_SAME, (unsigned)mask, __weir::bits<__weir::word>(value), 0) != 0;
    return *same ? (unsigned)mask : 0;
}

#define __WEIR_REDUCE(name, operation, T)                                                          \
    inline T __reduce_##name##_sync(__weir::word mask, T value)                                    \
    {                                                                                              \
        return (T)__weir_warp(operation, (unsigned)mask, (__weir::word)(long long)value, 0);       \
    }

__WEIR_REDUCE(add, WR_ABI_ADD, int)
__WEIR_REDUCE(add, WR_ABI_ADD, unsigned)
__WEIR_REDUCE(min, WR_ABI_MIN, int)
__WEIR_REDUCE(min, WR_ABI_MIN, unsigned)
__WEIR_REDUCE(max, WR_ABI_MAX, int)
__WEIR_REDUCE(max, WR_ABI_MAX, unsigned)
__WEIR_REDUCE(and, WR_ABI_AND, unsigned)
__WEIR_REDUCE(or, WR_ABI_OR, unsigned)
__WEIR_REDUCE(xor, WR_ABI_XOR, unsigned)
