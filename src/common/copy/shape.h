/* The geometry of boxes. Everything here is a pure function, and no box is empty unless it says so.
 * A fill is a box whose source strides are those of its destination. */
#ifndef WR_COPY_SHAPE_H
#define WR_COPY_SHAPE_H

#include "common/base/macros.h"

static inline weir_copy3d wr_box_flat(void *dst, const void *src, size_t size)
{
    return (weir_copy3d){dst, size, size, src, size, size, size, 1, 1};
}

static inline bool wr_box_is_empty(const weir_copy3d *box)
{
    return box->width == 0 || box->height == 0 || box->depth == 0;
}

static inline size_t wr_box_rows(const weir_copy3d *box)
{
    return box->height * box->depth;
}

static inline size_t wr_box_bytes(const weir_copy3d *box)
{
    return box->width * wr_box_rows(box);
}

/* Whether two ranges of `size` bytes share one. */
static inline bool wr_ranges_meet(const void *a, const void *b, size_t size)
{
    return (uintptr_t)a - (uintptr_t)b < size || (uintptr_t)b - (uintptr_t)a < size;
}

typedef enum wr_shape_fault {
    WR_SHAPE_SOUND,
    WR_SHAPE_SHORT_PITCH,
    WR_SHAPE_SHORT_SLICE,
    WR_SHAPE_OVERFLOW
} wr_shape_fault;

/* The distance from the first byte of one side to the end of its last row. With
 * WR_SHAPE_SHORT_SLICE, `*span` is that of a plane. The functions below need sound sides. */
wr_shape_fault wr_box_span(const weir_copy3d *box, size_t pitch, size_t slice, size_t *span);

/* Rewrites a box with the fewest dimensions that name the same bytes in the same order. Strides
 * that are then unused are set as if the box were packed. */
void wr_box_fold(weir_copy3d *box);

/* Takes a folded box. */
bool wr_box_is_onto_itself(const weir_copy3d *box);

/* The same box with one side replaced by a buffer without gaps. */
weir_copy3d wr_box_packed_into(const weir_copy3d *box, void *buffer);
weir_copy3d wr_box_unpacked_from(const weir_copy3d *box, const void *buffer);

/* A box divided into pieces of nearly equal size: of whole planes if one fits, else of whole rows
 * if one fits, else of parts of a row. */
typedef struct wr_cut {
    weir_copy3d box;
    size_t width, height, depth; /* of the largest piece */
    size_t across, down;         /* pieces in a row; in a plane's height */
    size_t count;
} wr_cut;

wr_cut wr_cut_box(const weir_copy3d *box, size_t max_bytes);
/* Pieces are numbered in the order of their bytes, and are not folded. */
weir_copy3d wr_cut_piece(const wr_cut *cut, size_t index);

/* How far into its rows a piece starts. */
static inline size_t wr_cut_column(const wr_cut *cut, size_t index)
{
    return index % cut->across * cut->width;
}

static inline size_t wr_cut_piece_bytes(const wr_cut *cut)
{
    return cut->width * cut->height * cut->depth;
}

static inline size_t wr_divide_up(size_t value, size_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

#endif
