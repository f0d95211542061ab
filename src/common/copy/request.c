#include "common/copy/request.h"

#include "common/base/error.h"
#include "common/base/shape.h"

/* `prefix` begins the names of the side's strides. */
static weir_status measure(const weir_copy3d *box, const char *prefix, size_t pitch, size_t slice,
                           size_t *span)
{
    switch (wr_box_span(box, pitch, slice, span)) {
    case WR_SHAPE_SOUND:
        return WEIR_OK;
    case WR_SHAPE_SHORT_PITCH:
        return wr_fail(WEIR_ERR_INVALID_VALUE, "%spitch %zu is below the width, %zu bytes", prefix,
                       pitch, box->width);
    case WR_SHAPE_SHORT_SLICE:
        return wr_fail(WEIR_ERR_INVALID_VALUE, "%sslice %zu is below a plane's span, %zu bytes",
                       prefix, slice, *span);
    default:
        return wr_fail(WEIR_ERR_INVALID_VALUE,
                       "the extent of width %zu, height %zu and depth %zu overflows with %spitch "
                       "%zu and %sslice %zu",
                       box->width, box->height, box->depth, prefix, pitch, prefix, slice);
    }
}

static WR_NOINLINE weir_status check_sides_apart(const weir_copy3d *box)
{
    wr_shape dst = wr_shape_make((uintptr_t)box->dst, box->width, box->dst_pitch, box->height,
                                 box->dst_slice, box->depth);
    wr_shape src = wr_shape_make((uintptr_t)box->src, box->width, box->src_pitch, box->height,
                                 box->src_slice, box->depth);
    wr_span shared;

    if (!wr_shapes_meet(&dst, &src, &shared))
        return WEIR_OK;
    return wr_fail(WEIR_ERR_OVERLAP, "the rows at dst %p overlap those at src %p, first at %p",
                   box->dst, box->src, (void *)shared.start);
}

weir_status wr_check_box(const weir_copy3d *box, wr_recent *recent, weir_copy3d *folded)
{
    size_t dst_span = 0;
    size_t src_span = 0;

    WR_TRY(measure(box, "dst_", box->dst_pitch, box->dst_slice, &dst_span));
    WR_TRY(measure(box, "src_", box->src_pitch, box->src_slice, &src_span));
    WR_TRY(wr_check_range("dst", box->dst, dst_span, &recent->dst));
    WR_TRY(wr_check_range("src", box->src, src_span, &recent->src));
    *folded = *box;
    wr_box_fold(folded);

    uintptr_t dst = (uintptr_t)box->dst, src = (uintptr_t)box->src;
    bool spans_meet = dst - src < src_span || src - dst < dst_span;
    return spans_meet && !wr_box_is_onto_itself(folded) ? check_sides_apart(folded) : WEIR_OK;
}

weir_status wr_check_fill(const weir_copy3d *box, wr_fill *fill)
{
    size_t span = 0;
    wr_extent extent;

    WR_TRY(measure(box, "", box->dst_pitch, box->dst_slice, &span));
    WR_TRY(wr_extent_check("dst", box->dst, span, &extent));
    fill->dst = wr_side_of(&extent);
    fill->box = *box;
    wr_box_fold(&fill->box);
    return WEIR_OK;
}
