/* Barriers, fences and warp functions. A call's line tells it from the others. */
inline void __syncthreads(int line = __builtin_LINE())
{
    __weir_barrier_at(0, line);
}

inline int __syncthreads_count(int predicate, int line = __builtin_LINE())
{
    return (int)__weir_barrier_at(predicate, line);
}

inline int __syncthreads_and(int predicate, int line = __builtin_LINE())
{
    return __weir_barrier_at(!predicate, line) == 0;
}

inline int __syncthreads_or(int predicate, int line = __builtin_LINE())
{
    return __weir_barrier_at(predicate, line) != 0;
}

inline void __weir_grid_sync(int line = __builtin_LINE())
{
    __weir_grid_barrier(line);
}

/* A block never leaves its core, so only the compiler and the checker need telling. */
inline void __threadfence_block()
{
#ifdef __WEIR_OBSERVED
    __weir_fence();
#endif
    __asm__ __volatile__("" ::: "memory");
}

__WEIR_UNOBSERVED inline void __threadfence()
{
    __threadfence_block();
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
    return ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) & (warpSize - 1);
}

namespace __weir
{
typedef unsigned long long word;
#if __WEIR_WARP_SIZE == 64
typedef word lanes;
enum { __weir_masks_are_ignored }; /* a marker for the rewriter */
#else
typedef unsigned lanes;
#endif

/* As on AMD's GPUs, a mask of 32 bits stands for both halves of a wider warp. */
struct mask {
    word bits;

    template <class T>
    mask(T given) : bits(sizeof(T) == 8 ? word(given) : unsigned(given) * 0x100000001ULL)
    {
    }
};

/* A call of a warp function: with a mask, or else at a line. */
struct call {
    unsigned flags;
    word bits;

    call(mask given) : flags(0), bits(given.bits)
    {
#ifdef __WEIR_OBSERVED
        if (!(bits >> __lane_id() & 1))
            __weir_bad_mask(bits);
#endif
    }
    explicit call(int line) : flags(WR_ABI_UNMASKED | line << WR_ABI_LINE_SHIFT), bits(~word(0))
    {
    }
    word offer(unsigned operation, word value, unsigned lane = 0) const
    {
        return __weir_wide_warp(operation | flags, bits, value, lane);
    }
    word ballot(bool vote) const
    {
        return offer(WR_ABI_BALLOT, vote);
    }
    template <class T> T shuffle(T value, unsigned lane) const
    {
        word parts[(sizeof(T) + sizeof(word) - 1) / sizeof(word)] = {};

        __builtin_memcpy(parts, (const void *)&value, sizeof(T));
        for (word &part : parts)
            part = offer(WR_ABI_SHUFFLE, part, lane);
        __builtin_memcpy((void *)&value, parts, sizeof(T));
        return value;
    }
};

/* A GPU has no shuffle for integers narrower than an int, and so promotes them. */
template <class T> T shuffled(const T &);
int shuffled(bool), shuffled(char), shuffled(signed char), shuffled(unsigned char), shuffled(short),
    shuffled(unsigned short);

/* The lane that each kind of shuffle reads, in a warp cut into parts of `width` lanes. */
inline unsigned lane_at(unsigned lane, unsigned source, unsigned width)
{
    return (lane & ~(width - 1)) | (source & (width - 1));
}

inline unsigned lane_up(unsigned lane, unsigned delta, unsigned width)
{
    delta &= warpSize - 1;
    return (lane & (width - 1)) >= delta ? lane - delta : lane;
}

inline unsigned lane_down(unsigned lane, unsigned delta, unsigned width)
{
    delta &= warpSize - 1;
    return (lane & (width - 1)) + delta < width ? lane + delta : lane;
}

inline unsigned lane_xor(unsigned lane, unsigned flip, unsigned width)
{
    flip &= warpSize - 1;
    return (lane ^ flip) <= (lane | (width - 1)) ? lane ^ flip : lane;
}
} // namespace __weir

#define __WEIR_SHUFFLE(name, source)                                                               \
    template <class T>                                                                             \
    inline auto name##_sync(__weir::mask mask, T value, unsigned lane, int width = warpSize)       \
        ->decltype(__weir::shuffled(value))                                                        \
    {                                                                                              \
        return __weir::call(mask).shuffle(value, __weir::source(__lane_id(), lane, width));        \
    }                                                                                              \
    template <class T>                                                                             \
    inline auto name(T value, unsigned lane, int width = warpSize, int line = __builtin_LINE())    \
        ->decltype(__weir::shuffled(value))                                                        \
    {                                                                                              \
        return __weir::call(line).shuffle(value, __weir::source(__lane_id(), lane, width));        \
    }

__WEIR_SHUFFLE(__shfl, lane_at)
__WEIR_SHUFFLE(__shfl_up, lane_up)
__WEIR_SHUFFLE(__shfl_down, lane_down)
__WEIR_SHUFFLE(__shfl_xor, lane_xor)

inline void __syncwarp(__weir::mask mask = 0xffffffff)
{
    __weir::call(mask).offer(WR_ABI_ACTIVE, 0);
}

inline __weir::lanes __ballot_sync(__weir::mask mask, int predicate)
{
    return (__weir::lanes)__weir::call(mask).ballot(predicate);
}

inline int __any_sync(__weir::mask mask, int predicate)
{
    return __weir::call(mask).ballot(predicate) != 0;
}

inline int __all_sync(__weir::mask mask, int predicate)
{
    return __weir::call(mask).ballot(!predicate) == 0;
}

inline int __uni_sync(__weir::mask mask, int predicate)
{
    return __weir::call(mask).offer(WR_ABI_SAME, predicate != 0) != 0;
}

inline __weir::lanes __activemask(int line = __builtin_LINE())
{
    return (__weir::lanes)__weir::call(line).offer(WR_ABI_ACTIVE, 0);
}

inline unsigned long long __ballot(int predicate, int line = __builtin_LINE())
{
    return __weir::call(line).ballot(predicate);
}

inline int __any(int predicate, int line = __builtin_LINE())
{
    return __weir::call(line).ballot(predicate) != 0;
}

inline int __all(int predicate, int line = __builtin_LINE())
{
    return __weir::call(line).ballot(!predicate) == 0;
}

template <class T> inline __weir::lanes __match_any_sync(__weir::mask mask, T value)
{
    return (__weir::lanes)__weir::call(mask).offer(WR_ABI_MATCH, __weir::bits<__weir::word>(value));
}

template <class T> inline __weir::lanes __match_all_sync(__weir::mask mask, T value, int *same)
{
    *same = __weir::call(mask).offer(WR_ABI_SAME, __weir::bits<__weir::word>(value)) != 0;
    return *same ? (__weir::lanes)mask.bits : 0;
}

#define __WEIR_REDUCE(name, operation, T)                                                          \
    inline T __reduce_##name##_sync(__weir::mask mask, T value)                                    \
    {                                                                                              \
        return (T)__weir::call(mask).offer(operation, (__weir::word)(long long)value);             \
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
