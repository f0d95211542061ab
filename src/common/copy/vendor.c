#include "common/copy/vendor.h"

#include "common/copy/copier.h"

/* Keeps widths, heights and depths within the 32 bits that some of the vendors' calls have. */
#define MAX_STRIDED_BYTES WR_GIB

/* Each function copies, or sets bytes if `value` is not NULL. */
static weir_status do_row(wr_target target, const weir_copy3d *box, const unsigned char *value)
{
    weir_copy row = {box->dst, box->src, box->width};

    return value ? wr_enqueue(target, (wr_command){WR_COMMAND_MEMSET, *value, .range = &row})
                 : wr_enqueue(target, (wr_command){WR_COMMAND_COPY, .range = &row});
}

static void advance(weir_copy3d *box, size_t dst_step, size_t src_step)
{
    box->dst = (char *)box->dst + dst_step;
    if (box->src)
        box->src = (const char *)box->src + src_step;
}

static weir_status do_plane(wr_target target, weir_copy3d plane, const unsigned char *value)
{
    if (plane.height > 1 && value && wr_vendor_takes_rows(&plane))
        return wr_enqueue(target, (wr_command){WR_COMMAND_MEMSET2D, *value, .box = &plane});
    if (plane.height > 1 && !value && wr_vendor_copies_rows(&plane, wr_traits_of(target.device)))
        return wr_enqueue(target, (wr_command){WR_COMMAND_COPY2D, .box = &plane});
    for (size_t row = 0; row < plane.height; row++) {
        if (row > 0)
            advance(&plane, plane.dst_pitch, plane.src_pitch);
        WR_TRY(do_row(target, &plane, value));
    }
    return WEIR_OK;
}

static weir_status do_box(wr_target target, const weir_copy3d *box, const unsigned char *value)
{
    weir_copy3d plane = *box;
    size_t count = box->depth;
    size_t dst_step = box->dst_slice;
    size_t src_step = box->src_slice;

    if (!value && count > 1 && wr_vendor_takes_planes(box, wr_traits_of(target.device)))
        return wr_enqueue(target, (wr_command){WR_COMMAND_COPY3D, .box = box});
    /* Where planes outnumber rows, a call takes the same row of every plane. */
    if (count > box->height && wr_max(dst_step, src_step) < WR_VENDOR_PITCH_LIMIT) {
        plane.height = box->depth;
        plane.dst_pitch = dst_step;
        plane.src_pitch = src_step;
        count = box->height;
        dst_step = box->dst_pitch;
        src_step = box->src_pitch;
    }
    plane.depth = 1;
    plane.dst_slice = plane.dst_pitch * plane.height;
    plane.src_slice = plane.src_pitch * plane.height;
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            advance(&plane, dst_step, src_step);
        WR_TRY(do_plane(target, plane, value));
    }
    return WEIR_OK;
}

static weir_status do_pieces(wr_target target, const weir_copy3d *box, const unsigned char *value)
{
    if (wr_box_rows(box) == 1)
        return do_row(target, box, value);
    if (wr_box_bytes(box) <= MAX_STRIDED_BYTES)
        return box->depth == 1 ? do_plane(target, *box, value) : do_box(target, box, value);

    wr_cut cut = wr_cut_box(box, MAX_STRIDED_BYTES);
    for (size_t i = 0; i < cut.count; i++) {
        weir_copy3d piece = wr_cut_piece(&cut, i);

        wr_box_fold(&piece);
        WR_TRY(do_box(target, &piece, value));
    }
    return WEIR_OK;
}

weir_status wr_vendor_copy(wr_target target, const weir_copy3d *box)
{
    return do_pieces(target, box, NULL);
}

weir_status wr_vendor_memset(wr_target target, const weir_copy3d *box, unsigned char value)
{
    return do_pieces(target, box, &value);
}
