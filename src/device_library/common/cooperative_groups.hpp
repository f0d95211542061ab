/* Cooperative groups for the host and AMD. HIP's own lack the reductions, the scans and much of the
 * tiles, and differ with each ROCm, so a macro puts these in their place. */
#pragma once

/* The host tells one barrier from another by its line. */
#ifdef WEIR_ON_HOST
#define __WEIR_LINE int line = __builtin_LINE()
#define __WEIR_AT_LINE line
#else
#define cooperative_groups __weir_cooperative_groups
#define __WEIR_LINE int = 0
#define __WEIR_AT_LINE
#endif

// clang-format off
#define __WEIR_FACT(Result, name, ...) __device__ Result name() const { return __VA_ARGS__; }
#define __WEIR_FIXED(Result, name, ...) static __device__ Result name() { return __VA_ARGS__; }

namespace cooperative_groups
{
class thread_block
{
  public:
    static __device__ void sync(__WEIR_LINE) { __syncthreads(__WEIR_AT_LINE); }
    __WEIR_FIXED(unsigned, thread_rank, (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x)
    __WEIR_FIXED(unsigned, num_threads, blockDim.x * blockDim.y * blockDim.z)
    __WEIR_FIXED(unsigned, size, num_threads())
    __WEIR_FIXED(dim3, thread_index, dim3(threadIdx.x, threadIdx.y, threadIdx.z))
    __WEIR_FIXED(dim3, group_index, dim3(blockIdx.x, blockIdx.y, blockIdx.z))
    __WEIR_FIXED(dim3, dim_threads, dim3(blockDim.x, blockDim.y, blockDim.z))
    __WEIR_FIXED(dim3, group_dim, dim_threads())
};

class grid_group
{
    typedef unsigned long long count;

  public:
#ifdef WEIR_ON_HOST
    static __device__ void sync(__WEIR_LINE) { __weir_grid_sync(line); }
#else
    static __device__ void sync(__WEIR_LINE) { __ockl_grid_sync(); }
#endif
    __WEIR_FIXED(count, block_rank, (count(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x)
    __WEIR_FIXED(count, num_blocks, count(gridDim.x) * gridDim.y * gridDim.z)
    __WEIR_FIXED(count, thread_rank, block_rank() * thread_block::size() + thread_block::thread_rank())
    __WEIR_FIXED(count, num_threads, num_blocks() * thread_block::size())
    __WEIR_FIXED(count, size, num_threads())
    __WEIR_FIXED(dim3, block_index, thread_block::group_index())
    __WEIR_FIXED(dim3, dim_blocks, dim3(gridDim.x, gridDim.y, gridDim.z))
    __WEIR_FIXED(dim3, group_dim, dim_blocks())
};

namespace details
{
typedef unsigned long long lanes;

__device__ inline unsigned lane() { return thread_block::thread_rank() % warpSize; }
__device__ inline lanes lowest(unsigned count) { return count < 64 ? (lanes(1) << count) - 1 : ~lanes(0); }

template <class T> __device__ inline T from_lane(lanes mask, T value, unsigned source)
{
    int words[(sizeof(T) + 3) / 4] = {};

    __builtin_memcpy(words, (const void *)&value, sizeof(T));
    for (int &word : words)
        word = __shfl_sync(mask, word, source);
    __builtin_memcpy((void *)&value, words, sizeof(T));
    return value;
}

/* Some lanes of one warp: those of a tile, which are in a row, or any. */
template <bool InRow> class lane_group
{
  public:
    lanes mask;
    unsigned place, places; /* among its parent's parts */

    __WEIR_FACT(unsigned, thread_rank, __popcll(mask & lowest(lane())))
    __WEIR_FACT(unsigned, num_threads, __popcll(mask))
    __WEIR_FACT(unsigned, size, num_threads())
    __WEIR_FACT(unsigned, meta_group_rank, place)
    __WEIR_FACT(unsigned, meta_group_size, places)
    __device__ void sync(int = 0) const { __syncwarp(mask); }

    __device__ unsigned lane_of(unsigned rank) const
    {
        lanes left = mask;

        for (; !InRow && rank > 0; rank--)
            left &= left - 1;
        return __builtin_ctzll(left) + rank;
    }
    /* From a bit for each lane to a bit for each rank. */
    __device__ lanes by_rank(lanes set) const
    {
        lanes ranks = InRow ? (set & mask) >> lane_of(0) : 0, next = 1;

        for (lanes left = mask; !InRow && left != 0; left &= left - 1, next <<= 1)
            ranks |= set & left & -left ? next : 0;
        return ranks;
    }

    template <class T> __device__ T shfl(T value, unsigned rank) const { return from_lane(mask, value, lane_of(rank % size())); }
    template <class T> __device__ T shfl_up(T value, unsigned delta) const { return shfl(value, thread_rank() - (thread_rank() >= delta ? delta : 0)); }
    template <class T> __device__ T shfl_down(T value, unsigned delta) const { return shfl(value, thread_rank() + (delta < size() - thread_rank() ? delta : 0)); }
    template <class T> __device__ T shfl_xor(T value, unsigned flip) const { return shfl(value, thread_rank() ^ flip); }
    __device__ lanes ballot(int predicate) const { return by_rank(__ballot_sync(mask, predicate)); }
    __device__ int any(int predicate) const { return __any_sync(mask, predicate); }
    __device__ int all(int predicate) const { return __all_sync(mask, predicate); }
    template <class T> __device__ lanes match_any(T value) const { return by_rank(__match_any_sync(mask, value)); }
    template <class T> __device__ lanes match_all(T value, int &alike) const { return by_rank(__match_all_sync(mask, value, &alike)); }
};

template <class Group, class T, class Join> __device__ inline T scan(const Group &group, T value, Join join)
{
    for (unsigned distance = 1; distance < group.size(); distance *= 2) {
        T earlier = group.shfl_up(value, distance);

        if (group.thread_rank() >= distance)
            value = join(earlier, value);
    }
    return value;
}
} // namespace details

class coalesced_group : public details::lane_group<false>
{
  public:
    __device__ explicit coalesced_group(details::lanes members, unsigned part = 0, unsigned parts = 1)
        : lane_group{members, part, parts} {}
};

template <unsigned Size, class Parent = void> class thread_block_tile : public thread_block_tile<Size>
{
  public:
    __device__ thread_block_tile(const thread_block_tile<Size> &tile) : thread_block_tile<Size>(tile) {}
};

/* A tile of several warps meets through shared memory. */
template <unsigned Size> class thread_block_tile<Size, void> : public details::lane_group<true>
{
    static_assert(Size > 0 && Size <= 1024 && (Size & (Size - 1)) == 0, "a tile's size is a power of two");
    enum { most_warps = 32 };

    static __device__ bool is_wide() { return Size > 32 && Size > unsigned(warpSize); }
    static __device__ unsigned warp() { return thread_block::thread_rank() / warpSize; }
    static __device__ unsigned *arrivals()
    {
        __shared__ unsigned counts[1024 / Size];
        return &counts[thread_block::thread_rank() / Size];
    }
    template <class T> static __device__ T *slots()
    {
        __shared__ unsigned long long storage[most_warps * ((sizeof(T) + 7) / 8) + 1];
        return (T *)storage;
    }
    __device__ void meet() const
    {
        const unsigned warps = Size / warpSize;

        __threadfence_block();
        lane_group::sync();
        if (details::lane() == 0) {
            unsigned goal = (atomicAdd(arrivals(), 1u) / warps + 1) * warps;

            while (int(atomicAdd(arrivals(), 0u) - goal) < 0)
                __nanosleep(1);
            __threadfence_block();
        }
        lane_group::sync();
    }

  public:
    __device__ thread_block_tile(unsigned part, unsigned parts)
        : lane_group{details::lowest(is_wide() ? warpSize : Size) << (details::lane() & -Size), part, parts}
    {
        if (Size > 32 && is_wide()) {
            __syncthreads();
            if (thread_rank() == 0)
                *arrivals() = 0;
            __syncthreads();
        }
    }
    __WEIR_FIXED(unsigned, thread_rank, thread_block::thread_rank() % Size)
    static __device__ constexpr unsigned num_threads() { return Size; }
    static __device__ constexpr unsigned size() { return Size; }
    __device__ void sync(int = 0) const { Size > 32 && is_wide() ? meet() : lane_group::sync(); }

    /* Each warp offers one value, and all get what `join` makes of them. */
    template <class T, class Join> __device__ T across_warps(T value, Join join) const
    {
        if (Size <= 32 || !is_wide())
            return value;
        const unsigned warps = Size / warpSize, first = warp() & -warps;
        if (details::lane() == 0)
            slots<T>()[warp()] = value;
        meet();
        value = slots<T>()[first];
        for (unsigned other = 1; other < warps; other++)
            value = join(value, slots<T>()[first + other], other);
        meet();
        return value;
    }
    template <class T> __device__ T shfl(T value, unsigned rank) const
    {
        const unsigned source = rank % Size / warpSize;

        return across_warps(lane_group::shfl(value, rank), [=](T held, T next, unsigned other) { return other == source ? next : held; });
    }
    __device__ int any(int predicate) const { return across_warps(lane_group::any(predicate), [](int a, int b, unsigned) { return a | b; }); }
    __device__ int all(int predicate) const { return !any(!predicate); }
};

/* Any of the above, but a tile of several warps, behind one type. */
class thread_group
{
    enum { of_lanes, of_block, of_grid } kind;

  public:
    coalesced_group part;

    __device__ thread_group(const thread_block &) : kind(of_block), part(0) {}
    __device__ thread_group(const grid_group &) : kind(of_grid), part(0) {}
    __device__ thread_group(const coalesced_group &lanes) : kind(of_lanes), part(lanes) {}
    template <unsigned Size, class = typename __weir::when<Size <= 32>::type>
    __device__ thread_group(const thread_block_tile<Size> &tile) : kind(of_lanes), part(tile.mask) {}

    __WEIR_FACT(unsigned long long, thread_rank, kind == of_lanes ? part.thread_rank() : kind == of_block ? thread_block::thread_rank() : grid_group::thread_rank())
    __WEIR_FACT(unsigned long long, num_threads, kind == of_lanes ? part.size() : kind == of_block ? thread_block::size() : grid_group::size())
    __WEIR_FACT(unsigned long long, size, num_threads())
    __device__ void sync(int line = __builtin_LINE()) const
    {
        kind == of_lanes ? part.sync() : kind == of_block ? thread_block::sync(line) : grid_group::sync(line);
    }
    __device__ coalesced_group tile(unsigned size) const
    {
        const coalesced_group whole = kind == of_lanes ? part : coalesced_group(details::lowest(warpSize));
        const unsigned first = whole.thread_rank() & -size;
        details::lanes members = whole.mask & ~details::lowest(whole.lane_of(first));

        if (first + size < whole.size())
            members &= details::lowest(whole.lane_of(first + size));
        return coalesced_group(members, thread_rank() / size, (num_threads() + size - 1) / size);
    }
};

/* Before sm_80, CUDA's wide tiles need one in shared memory. These do not. */
template <unsigned MaxBlockSize = 1024> struct block_tile_memory {};

__device__ inline thread_block this_thread_block() { return {}; }
template <unsigned Size> __device__ inline thread_block this_thread_block(block_tile_memory<Size> &) { return {}; }
__device__ inline grid_group this_grid() { return {}; }
__device__ inline thread_block_tile<1> this_thread() { return {0, 1}; }
__device__ inline coalesced_group coalesced_threads(__WEIR_LINE) { return coalesced_group(__activemask(__WEIR_AT_LINE)); }

template <unsigned Size, class Parent> __device__ inline thread_block_tile<Size, Parent> tiled_partition(const Parent &parent)
{
    return thread_block_tile<Size>(parent.thread_rank() / Size, (parent.size() + Size - 1) / Size);
}
__device__ inline thread_group tiled_partition(const thread_group &parent, unsigned size) { return parent.tile(size); }
__device__ inline coalesced_group tiled_partition(const coalesced_group &parent, unsigned size) { return thread_group(parent).tile(size); }

template <class Group, class Label> __device__ inline coalesced_group labeled_partition(const Group &parent, Label label)
{
    const details::lanes alike = __match_any_sync(parent.mask, (unsigned long long)label);
    const unsigned leader = __builtin_ctzll(alike);
    const details::lanes leaders = __ballot_sync(parent.mask, leader == details::lane());

    return coalesced_group(alike, __popcll(leaders & details::lowest(leader)), __popcll(leaders));
}
template <class Group> __device__ inline coalesced_group binary_partition(const Group &parent, bool predicate)
{
    const details::lanes set = __ballot_sync(parent.mask, predicate), members = predicate ? set : parent.mask & ~set;
    const bool split = members != parent.mask;

    return coalesced_group(members, split && predicate, 1 + split);
}

template <class Group> __device__ inline void sync(const Group &group, int line = __builtin_LINE()) { group.sync(line); }
template <class Group> __device__ inline void wait(const Group &group, int line = __builtin_LINE()) { group.sync(line); }
template <class Group> __device__ inline unsigned long long thread_rank(const Group &group) { return group.thread_rank(); }
template <class Group> __device__ inline unsigned long long group_size(const Group &group) { return group.size(); }

template <class Group, class T> __device__ inline void memcpy_async(const Group &group, T *to, const T *from, size_t bytes)
{
    for (size_t i = group.thread_rank(); i < bytes; i += group.size())
        ((char *)to)[i] = ((const char *)from)[i];
}

#define __WEIR_JOIN(name, value)                                                                   \
    template <class T> struct name { __device__ T operator()(T a, T b) const { return value; } };
__WEIR_JOIN(plus, a + b) __WEIR_JOIN(less, b < a ? b : a) __WEIR_JOIN(greater, a < b ? b : a)
__WEIR_JOIN(bit_and, (a & b)) __WEIR_JOIN(bit_or, a | b) __WEIR_JOIN(bit_xor, a ^ b)

template <unsigned Size, class T, class Join> __device__ inline T reduce(const thread_block_tile<Size> &tile, T value, Join join)
{
    for (unsigned flip = (Size < unsigned(warpSize) ? Size : unsigned(warpSize)) / 2; flip > 0; flip /= 2)
        value = join(value, details::from_lane(tile.mask, value, details::lane() ^ flip));
    return tile.across_warps(value, [&](T a, T b, unsigned) { return join(a, b); });
}
template <class T, class Join> __device__ inline T reduce(const coalesced_group &group, T value, Join join)
{
    return group.shfl(details::scan(group, value, join), group.size() - 1);
}

template <class T, class Join = plus<T>> __device__ inline T inclusive_scan(const coalesced_group &group, T value, Join join = Join())
{
    return details::scan(group, value, join);
}
template <unsigned Size, class T, class Join = plus<T>> __device__ inline T inclusive_scan(const thread_block_tile<Size> &tile, T value, Join join = Join())
{
    static_assert(Size <= 32, "weir scans tiles of up to 32 threads");
    return details::scan(tile, value, join);
}
template <class Group, class T, class Join = plus<T>> __device__ inline T exclusive_scan(const Group &group, T value, Join join = Join())
{
    value = group.shfl_up(inclusive_scan(group, value, join), 1);
    return group.thread_rank() == 0 ? T() : value;
}
} // namespace cooperative_groups
// clang-format on
