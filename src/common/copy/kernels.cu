/* The built-in kernels, for CUDA, HIP and the host. They assume no warp size, read nothing outside
 * the span of a source, and write nothing outside the rows of a destination. */
#ifndef WR_COPY_KERNEL_ARGS_H
#include "kernel_args.h"
#endif

#define WR_INLINE static __device__ __forceinline__

typedef unsigned long long u64;

struct alignas(WR_WORD_BYTES) word {
    u64 low, high;
};

/* Bytes `first` to `last` - 1 of the aligned word that starts `offset` bytes into a row. */
struct window {
    int offset, first, last;
};

struct position {
    unsigned column, row, plane;
};

WR_INLINE unsigned divide(unsigned n, const wr_divisor &by)
{
    return (unsigned)((u64)n * by.multiplier >> by.shift);
}

WR_INLINE position locate(const wr_kernel_box &box, unsigned cell)
{
    unsigned row = divide(cell, box.row_cells);
    unsigned plane = divide(row, box.height);

    return {cell - row * box.row_cells.value, row - plane * box.height.value, plane};
}

WR_INLINE char *dst_row(const wr_kernel_box &box, const position &at)
{
    return box.dst + at.plane * box.dst_slice + at.row * box.dst_pitch;
}

WR_INLINE const char *src_row(const wr_kernel_box &box, const position &at)
{
    return box.src + at.plane * box.src_slice + at.row * box.src_pitch;
}

WR_INLINE window window_at(const char *row, unsigned width, unsigned column, unsigned lead_mask)
{
    int offset = (int)(column * WR_WORD_BYTES) - (int)((unsigned)(u64)row & lead_mask);
    int rest = (int)width - offset;

    return {offset, offset < 0 ? -offset : 0, rest < WR_WORD_BYTES ? rest : (int)WR_WORD_BYTES};
}

/* The 16 bytes that start `skew` bytes, fewer than 8, into three adjacent halves. */
WR_INLINE word join(u64 a, u64 b, u64 c, unsigned skew)
{
    unsigned bits = skew * 8;

    return {a >> bits | b << 1 << (63 - bits), b >> bits | c << 1 << (63 - bits)};
}

WR_INLINE word load_bytes(const char *from, const window &part)
{
    word value = {0, 0};

#pragma unroll
    for (int i = 0; i < WR_WORD_BYTES; i++)
        if (i >= part.first && i < part.last)
            (i < 8 ? value.low : value.high) |= (u64)(unsigned char)from[i] << i % 8 * 8;
    return value;
}

/* The source's bytes for one word of the destination, as they lie in aligned words. */
struct fetched {
    word lower, upper;
    unsigned skew;
};

WR_INLINE fetched fetch(const char *row, const window &part, const char *begin, const char *end)
{
    const char *from = row + part.offset;
    unsigned skew = (unsigned)(u64)from % WR_WORD_BYTES;
    const char *aligned = from - skew;
    bool needs_upper = (int)skew + part.last > WR_WORD_BYTES;
    fetched got = {{0, 0}, {0, 0}, 0};

    if (aligned >= begin && aligned + (needs_upper ? 2 : 1) * WR_WORD_BYTES <= end) {
        got.skew = skew;
        got.lower = *(const word *)aligned;
        if (needs_upper)
            got.upper = *(const word *)(aligned + WR_WORD_BYTES);
    } else {
        got.lower = load_bytes(from, part);
    }
    return got;
}

WR_INLINE word realign(const fetched &got)
{
    bool late = got.skew >= 8;

    return join(late ? got.lower.high : got.lower.low, late ? got.upper.low : got.lower.high,
                late ? got.upper.high : got.upper.low, got.skew % 8);
}

/* Stores part of a word with the widest accesses that its bounds allow. */
WR_INLINE void store_part(char *to, const word &value, int first, int last)
{
    while (first < last) {
        u64 bits = (first < 8 ? value.low : value.high) >> first % 8 * 8;
        int rest = last - first;

        if (first % 8 == 0 && rest >= 8) {
            *(u64 *)(to + first) = bits;
            first += 8;
        } else if (first % 4 == 0 && rest >= 4) {
            *(unsigned *)(to + first) = (unsigned)bits;
            first += 4;
        } else if (first % 2 == 0 && rest >= 2) {
            *(unsigned short *)(to + first) = (unsigned short)bits;
            first += 2;
        } else {
            to[first++] = (char)bits;
        }
    }
}

WR_INLINE void store(char *row, const window &part, const word &value)
{
    if (part.last - part.first == WR_WORD_BYTES)
        *(word *)(row + part.offset) = value;
    else
        store_part(row + part.offset, value, part.first, part.last);
}

template <typename element> WR_INLINE void assign(element &to, const element &from)
{
    to = from;
}

/* Copied as a struct, an array of these stays in memory on AMD. */
WR_INLINE void assign(word &to, const word &from)
{
    u64 low = from.low;
    u64 high = from.high;

    to.low = low;
    to.high = high;
}

/* In each of the copies below, all of a thread's loads are issued before its first store. */
template <typename element> WR_INLINE void copy_elements(const wr_kernel_box &box, unsigned tile)
{
    unsigned first = tile * (WR_THREAD_ELEMENTS * WR_BLOCK_THREADS) + threadIdx.x;
    element values[WR_THREAD_ELEMENTS];
    element *targets[WR_THREAD_ELEMENTS];

#pragma unroll
    for (unsigned i = 0; i < WR_THREAD_ELEMENTS; i++) {
        if (first + i * WR_BLOCK_THREADS < box.cells) {
            position at = locate(box, first + i * WR_BLOCK_THREADS);
            targets[i] = (element *)dst_row(box, at) + at.column;
            assign(values[i], ((const element *)src_row(box, at))[at.column]);
        }
    }
#pragma unroll
    for (unsigned i = 0; i < WR_THREAD_ELEMENTS; i++)
        if (first + i * WR_BLOCK_THREADS < box.cells)
            assign(*targets[i], values[i]);
}

WR_INLINE void copy_words(const wr_kernel_box &box, unsigned tile)
{
    unsigned first = tile * (WR_THREAD_WORDS * WR_BLOCK_THREADS) + threadIdx.x;
    fetched values[WR_THREAD_WORDS];
    window parts[WR_THREAD_WORDS];
    char *rows[WR_THREAD_WORDS];

#pragma unroll
    for (unsigned i = 0; i < WR_THREAD_WORDS; i++) {
        parts[i] = {0, 0, 0};
        if (first + i * WR_BLOCK_THREADS < box.cells) {
            position at = locate(box, first + i * WR_BLOCK_THREADS);
            rows[i] = dst_row(box, at);
            parts[i] = window_at(rows[i], box.width, at.column, box.lead_mask);
            if (parts[i].first < parts[i].last)
                values[i] = fetch(src_row(box, at), parts[i], box.src, box.src_end);
        }
    }
#pragma unroll
    for (unsigned i = 0; i < WR_THREAD_WORDS; i++)
        if (parts[i].first < parts[i].last)
            store(rows[i], parts[i], realign(values[i]));
}

template <void (*copy_tile)(const wr_kernel_box &, unsigned)>
WR_INLINE void each_tile(const wr_kernel_box &box, unsigned first, unsigned end, unsigned step)
{
#pragma unroll 1
    for (unsigned tile = first; tile < end; tile += step)
        copy_tile(box, tile);
}

/* A loop in each branch: one around them all keeps every branch's constants in registers. */
WR_INLINE void copy_tiles(const wr_kernel_box &box, unsigned first, unsigned end, unsigned step)
{
    if (box.unit == 0)
        each_tile<copy_words>(box, first, end, step);
    else if (box.unit == 16)
        each_tile<copy_elements<word>>(box, first, end, step);
    else if (box.unit == 8)
        each_tile<copy_elements<u64>>(box, first, end, step);
    else if (box.unit == 4)
        each_tile<copy_elements<unsigned>>(box, first, end, step);
    else if (box.unit == 2)
        each_tile<copy_elements<unsigned short>>(box, first, end, step);
    else
        each_tile<copy_elements<unsigned char>>(box, first, end, step);
}

template <typename element>
WR_INLINE void fill_elements(const wr_kernel_box &box, unsigned first, unsigned end, unsigned step,
                             element value)
{
#pragma unroll 1
    for (unsigned tile = first; tile < end; tile += step) {
#pragma unroll
        for (unsigned i = 0; i < WR_THREAD_FILLS; i++) {
            unsigned cell = (tile * WR_THREAD_FILLS + i) * WR_BLOCK_THREADS + threadIdx.x;

            if (cell < box.cells) {
                position at = locate(box, cell);
                assign(((element *)dst_row(box, at))[at.column], value);
            }
        }
    }
}

WR_INLINE void fill_tiles(const wr_kernel_box &box, unsigned first, unsigned end, unsigned step,
                          u64 low, u64 high)
{
    if (box.unit == 16)
        fill_elements(box, first, end, step, word{low, high});
    else if (box.unit == 8)
        fill_elements(box, first, end, step, low);
    else if (box.unit == 4)
        fill_elements(box, first, end, step, (unsigned)low);
    else if (box.unit == 2)
        fill_elements(box, first, end, step, (unsigned short)low);
    else
        fill_elements(box, first, end, step, (unsigned char)low);
}

#define WR_KERNEL extern "C" __global__ void __launch_bounds__(WR_BLOCK_THREADS)

WR_KERNEL wr_copy_box(wr_kernel_box box, unsigned tiles)
{
    copy_tiles(box, blockIdx.x, tiles, gridDim.x);
}

/* A few boxes of any size: a block for each tile. */
WR_KERNEL wr_copy_table(wr_kernel_table table)
{
    unsigned index = 0;

#pragma unroll
    for (unsigned step = WR_TABLE_BOXES / 2; step > 0; step /= 2)
        if (table.tile_ends[index + step - 1] <= blockIdx.x)
            index += step;

    wr_kernel_box box = table.boxes[index];
    unsigned tile = blockIdx.x - (index > 0 ? table.tile_ends[index - 1] : 0);
    if (box.src != nullptr)
        copy_tiles(box, tile, tile + 1, 1);
    else
        fill_tiles(box, tile, tile + 1, 1, box.src_pitch, box.src_slice);
}

/* The two kernels below read their lists from pinned memory. Each read crosses the link, so a block
 * fetches its entries once. */
WR_INLINE void fetch_entries(u64 *shared, const void *entries, unsigned bytes)
{
    if (threadIdx.x < bytes / sizeof(u64))
        shared[threadIdx.x] = ((const u64 *)entries)[threadIdx.x];
    __syncthreads();
}

/* Many small boxes: a block for each. */
WR_KERNEL wr_copy_list(const wr_kernel_box *boxes)
{
    __shared__ wr_kernel_box entry;

    fetch_entries((u64 *)&entry, boxes + blockIdx.x, sizeof(entry));

    unsigned tile_cells = (entry.unit ? WR_THREAD_ELEMENTS : WR_THREAD_WORDS) * WR_BLOCK_THREADS;
    copy_tiles(entry, 0, (entry.cells + tile_cells - 1) / tile_cells, 1);
}

/* Many contiguous copies: 2^team_bits threads, at least 4, for each. */
WR_KERNEL wr_copy_spans(const wr_kernel_span *spans, unsigned count, unsigned team_bits)
{
    __shared__ wr_kernel_span entries[WR_BLOCK_THREADS / 4];
    unsigned team = 1U << team_bits;
    unsigned teams = WR_BLOCK_THREADS >> team_bits;
    unsigned first = blockIdx.x * teams;
    unsigned mine = count - first < teams ? count - first : teams;

    fetch_entries((u64 *)entries, spans + first, mine * sizeof(wr_kernel_span));
    if (threadIdx.x >> team_bits >= mine)
        return;

    wr_kernel_span span = entries[threadIdx.x >> team_bits];
    for (unsigned column = threadIdx.x & (team - 1);; column += WR_THREAD_SPAN_WORDS * team) {
        fetched values[WR_THREAD_SPAN_WORDS];
        window parts[WR_THREAD_SPAN_WORDS];

#pragma unroll
        for (unsigned i = 0; i < WR_THREAD_SPAN_WORDS; i++) {
            parts[i] =
                window_at(span.dst, (unsigned)span.size, column + i * team, WR_WORD_BYTES - 1);
            if (parts[i].last > 0)
                values[i] = fetch(span.src, parts[i], span.src, span.src + span.size);
        }
#pragma unroll
        for (unsigned i = 0; i < WR_THREAD_SPAN_WORDS; i++) {
            if (parts[i].last <= 0)
                return;
            store(span.dst, parts[i], realign(values[i]));
        }
    }
}

/* For narrow rows of elements that each hold whole patterns, and so are all alike. */
WR_KERNEL wr_fill_elements(wr_kernel_box box, unsigned tiles, u64 low, u64 high)
{
    fill_tiles(box, blockIdx.x, tiles, gridDim.x, low, high);
}

WR_KERNEL wr_fill_box(wr_kernel_box box, unsigned tiles, wr_kernel_pattern pattern)
{
    /* Arguments are slow to read at addresses that differ within a warp. */
    __shared__ u64 halves[WR_PATTERN_HALVES];

    if (threadIdx.x < WR_PATTERN_HALVES)
        halves[threadIdx.x] = pattern.halves[threadIdx.x];
    __syncthreads();

    for (unsigned tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
#pragma unroll
        for (unsigned i = 0; i < WR_THREAD_FILLS; i++) {
            unsigned cell = (tile * WR_THREAD_FILLS + i) * WR_BLOCK_THREADS + threadIdx.x;
            if (cell >= box.cells)
                return;

            position at =
                box.cells == box.row_cells.value ? position{cell, 0, 0} : locate(box, cell);
            char *row = dst_row(box, at);
            window part = window_at(row, box.width, at.column, box.lead_mask);
            if (part.first >= part.last)
                continue;

            /* Whole patterns are added to keep the offset of a row's first word positive. */
            unsigned ahead = (unsigned)part.offset + WR_WORD_BYTES * pattern.size.value;
            unsigned phase = ahead - divide(ahead, pattern.size) * pattern.size.value;
            const u64 *from = halves + phase / 8;
            store(row, part, join(from[0], from[1], from[2], phase % 8));
        }
    }
}
