/* The public calls that make one copy. */
#include "common/copy/request.h"
#include "common/copy/route.h"
#include "common/runtime/call.h"

typedef struct copy_op {
    wr_op op;
    wr_transfer transfer;
} copy_op;

static weir_status run_planned(wr_op *op, wr_stream *stream)
{
    wr_route taken = WR_ROUTE_VENDOR;
    weir_status status = wr_route_copy(stream, &((copy_op *)op)->transfer, &taken);

    op->route = wr_route_name(taken);
    return status;
}

static weir_status run_plain(wr_op *op, wr_stream *stream)
{
    op->route = wr_route_name(WR_ROUTE_VENDOR);
    return wr_route_plain(stream, op->copy.flat, &((copy_op *)op)->transfer.src);
}

WR_INLINE bool is_plain(const wr_recent *sides, size_t size, const wr_stream *stream)
{
    wr_side dst = wr_side_of(&sides->dst);
    wr_side src = wr_side_of(&sides->src);

    return wr_plan_is_plain(&dst, &src, size, wr_traits_of(stream->device));
}

static WR_NOINLINE weir_status submit_flat(const weir_copy *copy, const wr_recent *sides,
                                           wr_stream *stream, bool waits)
{
    copy_op work = {.op = {.kind = WR_OP_COPY,
                           .run = is_plain(sides, copy->size, stream) ? run_plain : run_planned,
                           .bytes = copy->size,
                           .completes = sides->dst.kind == WEIR_MEMORY_PAGEABLE,
                           .copy = {.flat = copy, .count = 1}},
                    .transfer = {.box = wr_box_flat(copy->dst, copy->src, copy->size),
                                 .dst = wr_side_of(&sides->dst),
                                 .src = wr_side_of(&sides->src)}};

    return wr_submit_copy(stream, &work.op, waits);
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
    if (!waits && WR_LIKELY(is_plain(&sides, copy->size, stream)) &&
        wr_submit_would_only_run(stream, WR_OP_COPY))
        return wr_route_plain(stream, copy, &(wr_side){.kind = sides.src.kind});
    return WR_UNCANCELLED(submit_flat(copy, &sides, stream, waits));
}

static weir_status copy_box(const weir_copy3d *copy, weir_stream handle, bool waits)
{
    wr_stream *stream = NULL;
    wr_recent recent = {0};
    copy_op work;

    WR_REQUIRE(copy);
    WR_TRY(wr_stream_find_for_work(handle, &stream));
    if (wr_box_is_empty(copy))
        return WEIR_OK;
    WR_TRY(wr_check_box(copy, &recent, &work.transfer.box));
    if (wr_box_is_onto_itself(&work.transfer.box))
        return WEIR_OK;

    work.op = (wr_op){.kind = WR_OP_COPY,
                      .run = run_planned,
                      .bytes = wr_box_bytes(copy),
                      .completes = recent.dst.kind == WEIR_MEMORY_PAGEABLE,
                      .copy = {.boxes = copy, .count = 1}};
    work.transfer.dst = wr_side_of(&recent.dst);
    work.transfer.src = wr_side_of(&recent.src);
    return wr_submit_copy(stream, &work.op, waits);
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
