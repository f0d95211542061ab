#include "common/copy/shape.h"

/* Extends `*span` to `count` repetitions, `stride` apart. */
static bool repeat_span(size_t *span, size_t count, size_t stride)
{
    size_t last = 0;

    return !__builtin_mul_overflow(count - 1, stride, &last) &&
           !__builtin_add_overflow(last, *span, span);
}

wr_shape_fault wr_box_span(const weir_copy3d *box, size_t pitch, size_t slice, size_t *span)
{
    *span = box->width;
    if (box->height > 1 && pitch < *span)
        return WR_SHAPE_SHORT_PITCH;
    if (!repeat_span(span, box->height, pitch))
        return WR_SHAPE_OVERFLOW;
    if (box->depth > 1 && slice < *span)
        return WR_SHAPE_SHORT_SLICE;
    return repeat_span(span, box->depth, slice) ? WR_SHAPE_SOUND : WR_SHAPE_OVERFLOW;
}

static bool rows_run_on(size_t height, size_t pitch, size_t slice)
{
    size_t plane = 0;

    return !__builtin_mul_overflow(height, pitch, &plane) && plane == slice;
}

static bool rows_are_joined(const weir_copy3d *box)
{
    return box->height == 1 || (box->dst_pitch == box->width && box->src_pitch == box->width);
}

void wr_box_fold(weir_copy3d *box)
{
    for (int round = 0; round < 2 && rows_are_joined(box); round++) {
        box->width *= box->height;
        box->height = box->depth;
        box->depth = 1;
        box->dst_pitch = box->dst_slice;
        box->src_pitch = box->src_slice;
    }
    if (box->depth > 1 && rows_run_on(box->height, box->dst_pitch, box->dst_slice) &&
        rows_run_on(box->height, box->src_pitch, box->src_slice)) {
        box->height *= box->depth;
        box->depth = 1;
    }
    if (box->height == 1)
        box->dst_pitch = box->src_pitch = box->width;
    if (box->depth == 1) {
        box->dst_slice = box->dst_pitch * box->height;
        box->src_slice = box->src_pitch * box->height;
    }
}

bool wr_box_is_onto_itself(const weir_copy3d *box)
{
    return box->dst == box->src && box->dst_pitch == box->src_pitch &&
           box->dst_slice == box->src_slice;
}

weir_copy3d wr_box_packed_into(const weir_copy3d *box, void *buffer)
{
    weir_copy3d packed = *box;

    packed.dst = buffer;
    packed.dst_pitch = box->width;
    packed.dst_slice = box->width * box->height;
    wr_box_fold(&packed);
    return packed;
}

weir_copy3d wr_box_unpacked_from(const weir_copy3d *box, const void *buffer)
{
    weir_copy3d packed = *box;

    packed.src = buffer;
    packed.src_pitch = box->width;
    packed.src_slice = box->width * box->height;
    wr_box_fold(&packed);
    return packed;
}

static size_t even_share(size_t total, size_t most)
{
    return wr_divide_up(total, wr_divide_up(total, most));
}

wr_cut wr_cut_box(const weir_copy3d *box, size_t max_bytes)
{
    /* Keeps the pieces of a row as well aligned as its start. */
    enum { ROW_STEP = 4096 };
    wr_cut cut = {*box, box->width, box->height, box->depth, 1, 1, 1};

    if (wr_box_bytes(box) <= max_bytes)
        return cut;
    if (box->width > max_bytes) {
        cut.width = wr_min(wr_round_up(even_share(box->width, max_bytes), ROW_STEP), max_bytes);
        cut.height = cut.depth = 1;
    } else if (box->width * box->height > max_bytes) {
        cut.height = even_share(box->height, max_bytes / box->width);
        cut.depth = 1;
    } else {
        cut.depth = even_share(box->depth, max_bytes / (box->width * box->height));
    }
    cut.across = wr_divide_up(box->width, cut.width);
    cut.down = wr_divide_up(box->height, cut.height);
    cut.count = cut.across * cut.down * wr_divide_up(box->depth, cut.depth);
    return cut;
}

weir_copy3d wr_cut_piece(const wr_cut *cut, size_t index)
{
    weir_copy3d piece = cut->box;

    if (cut->count == 1)
        return piece;

    size_t column = wr_cut_column(cut, index);
    size_t row = index / cut->across % cut->down * cut->height;
    size_t plane = index / cut->across / cut->down * cut->depth;
    piece.dst = (char *)piece.dst + plane * piece.dst_slice + row * piece.dst_pitch + column;
    if (piece.src)
        piece.src =
            (const char *)piece.src + plane * piece.src_slice + row * piece.src_pitch + column;
    piece.width = wr_min(cut->width, piece.width - column);
    piece.height = wr_min(cut->height, piece.height - row);
    piece.depth = wr_min(cut->depth, piece.depth - plane);
    return piece;
}
