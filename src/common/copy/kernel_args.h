/* The arguments of the built-in kernels. C and the kernels' C++ both read this file, and a run-time
 * compiler gets it as the start of the source, so it includes nothing. */
#ifndef WR_COPY_KERNEL_ARGS_H
#define WR_COPY_KERNEL_ARGS_H

enum {
    WR_BLOCK_THREADS = 256,
    WR_WORD_BYTES = 16,
    /* The cells that a thread has in flight. A tile is that many for each thread of a block. */
    WR_THREAD_ELEMENTS = 4,
    WR_THREAD_WORDS = 2,
    WR_THREAD_SPAN_WORDS = 4,
    WR_THREAD_FILLS = 4,
    WR_TABLE_BOXES = 32,    /* within the 4 KiB of arguments that every GPU takes */
    WR_PATTERN_HALVES = 19, /* the longest pattern, and enough to read a word from its last byte */
    WR_KERNEL_MAX_BYTES = 1 << 30 /* in a box, so that cells are counted in 31 bits */
};

/* n / value is n * multiplier >> shift, for n below 2^31. */
typedef struct wr_divisor {
    unsigned value, multiplier, shift;
} wr_divisor;

/* A box as a numbered run of cells. A cell is an element of `unit` bytes or, if that is 0, the part
 * of a row that lies in one aligned word of the destination. */
typedef struct wr_kernel_box {
    char *dst;
    const char *src, *src_end;
    unsigned long long dst_pitch, dst_slice, src_pitch, src_slice;
    wr_divisor row_cells, height;
    unsigned width, cells, unit;
    unsigned lead_mask; /* a row's words are counted from its address less these bits */
} wr_kernel_box;

/* A box without `src` is a fill by elements, whose value is in `src_pitch` and `src_slice`. */
typedef struct wr_kernel_table {
    unsigned tile_ends[WR_TABLE_BOXES]; /* running totals; the last is repeated to the end */
    wr_kernel_box boxes[WR_TABLE_BOXES];
} wr_kernel_table;

typedef struct wr_kernel_span {
    char *dst;
    const char *src;
    unsigned long long size;
} wr_kernel_span;

typedef struct wr_kernel_pattern {
    unsigned long long halves[WR_PATTERN_HALVES]; /* the pattern, repeated */
    wr_divisor size;
} wr_kernel_pattern;

#endif
