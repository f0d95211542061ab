/* The public calls that make one copy. */
#include "common/copy/request.h"
#include "common/copy/route.h"
#include "common/runtime/call.h"

static weir_status run_planned(wr_op *op, wr_stream *stream)
{
    wr_route taken = WR_ROUTE_VENDOR;
    weir_status status = wr_route_copy(stream, op->copy.transfer, &taken);

    op->route = wr_route_name(taken);
    return status;
}

WR_INLINE weir_status run_plain(wr_op *op, wr_stream *stream)
{
    op->route = wr_route_name(WR_ROUTE_VENDOR);
    return wr_route_plain(stream, op->copy.flat, &op->copy.transfer->src);
}

/* One of the two is the request as the caller gave it. */
static WR_NOINLINE weir_status submit_planned(const weir_copy *flat, const weir_copy3d *box,
                                              const wr_transfer *transfer, wr_stream *stream,
                                              bool waits)
{
    wr_op op = {.kind = WR_OP_COPY,
                .completes = transfer->dst.kind == WEIR_MEMORY_PAGEABLE,
                .capturable = true,
                .run = run_planned,
                .bytes = wr_box_bytes(&transfer->box),
                .copy = {flat, box, 1, .transfer = transfer}};

    return wr_submit_copy(stream, &op, waits);
}

WR_INLINE weir_status copy_flat(const weir_copy *copy, weir_stream handle, bool waits)
{
    wr_stream *stream = NULL;
    wr_recent sides;

    WR_TRY(wr_stream_find_for_work(handle, &stream));
    if (copy->size == 0)
        return WEIR_OK;
    sides.dst.base = sides.src.base = NULL;
    sides.dst.size = sides.src.size = 0;
    WR_TRY(wr_check_flat(copy, &sides));
    if (copy->dst == copy->src)
        return WEIR_OK;

    wr_transfer transfer = {wr_box_flat(copy->dst, copy->src, copy->size), wr_side_of(&sides.dst),
                            wr_side_of(&sides.src)};
    if (!wr_plan_is_plain(&transfer.dst, &transfer.src, copy->size, wr_traits_of(stream->device)))
        return WR_UNCANCELLED(submit_planned(copy, NULL, &transfer, stream, waits));

    wr_op op = {.kind = WR_OP_COPY,
                .capturable = transfer.src.kind != WEIR_MEMORY_PAGEABLE,
                .run = run_plain,
                .bytes = copy->size,
                .copy = {copy, NULL, 1, .transfer = &transfer}};
    return wr_submit_copy(stream, &op, waits);
}

static weir_status copy_box(const weir_copy3d *copy, weir_stream handle, bool waits)
{
    wr_stream *stream = NULL;
    wr_recent recent = {0};
    wr_transfer transfer;

    WR_REQUIRE(copy);
    WR_TRY(wr_stream_find_for_work(handle, &stream));
    if (wr_box_is_empty(copy))
        return WEIR_OK;
    WR_TRY(wr_check_box(copy, &recent, &transfer.box));
    if (wr_box_is_onto_itself(&transfer.box))
        return WEIR_OK;
    transfer.dst = wr_side_of(&recent.dst);
    transfer.src = wr_side_of(&recent.src);
    return submit_planned(NULL, copy, &transfer, stream, waits);
}

weir_status weir_memcpy(void *dst, const void *src, size_t size)
{
    WR_RETURN(copy_flat(&(weir_copy){dst, src, size}, NULL, true), "%p, %p, %zu", dst, src, size);
}

WR_HOT weir_status weir_memcpy_async(void *dst, const void *src, size_t size, weir_stream stream)
{
    WR_RETURN_QUICKLY(copy_flat(&(weir_copy){dst, src, size}, stream, false), "%p, %p, %zu, %p",
                      dst, src, size, (void *)stream);
}

weir_status weir_memcpy2d(void *dst, size_t dst_pitch, const void *src, size_t src_pitch,
                          size_t width, size_t height)
{
    weir_copy3d box = {dst, dst_pitch, 0, src, src_pitch, 0, width, height, 1};

    WR_RETURN(copy_box(&box, NULL, true), "%p, %zu, %p, %zu, %zu, %zu", dst, dst_pitch, src,
              src_pitch, width, height);
}

weir_status weir_memcpy2d_async(void *dst, size_t dst_pitch, const void *src, size_t src_pitch,
                                size_t width, size_t height, weir_stream stream)
{
    weir_copy3d box = {dst, dst_pitch, 0, src, src_pitch, 0, width, height, 1};

    WR_RETURN(copy_box(&box, stream, false), "%p, %zu, %p, %zu, %zu, %zu, %p", dst, dst_pitch, src,
              src_pitch, width, height, (void *)stream);
}

static const weir_copy3d no_box;

#define BOX_FORMAT "{%p, %zu, %zu, %p, %zu, %zu, %zu, %zu, %zu}"
#define BOX_FIELDS(box)                                                                            \
    (box)->dst, (box)->dst_pitch, (box)->dst_slice, (box)->src, (box)->src_pitch,                  \
        (box)->src_slice, (box)->width, (box)->height, (box)->depth

weir_status weir_memcpy3d(const weir_copy3d *copy)
{
    const weir_copy3d *logged = copy ? copy : &no_box;

    WR_RETURN(copy_box(copy, NULL, true), BOX_FORMAT, BOX_FIELDS(logged));
}

weir_status weir_memcpy3d_async(const weir_copy3d *copy, weir_stream stream)
{
    const weir_copy3d *logged = copy ? copy : &no_box;

    WR_RETURN(copy_box(copy, stream, false), BOX_FORMAT ", %p", BOX_FIELDS(logged), (void *)stream);
}
