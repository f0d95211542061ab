/* Turning checked, folded work into commands in a stream. These run inside an op's `run`, and each
 * uses only those before it. Each that has a `taken` reports there the route that it took. */
#ifndef WR_COPY_ROUTE_H
#define WR_COPY_ROUTE_H

#include "common/copy/launch.h"
#include "common/copy/vendor.h"

/* weir's own pinned or device memory, taken for `stream`. */
static inline wr_side wr_buffer_side(const wr_stream *stream, weir_memory kind)
{
    return (wr_side){
        .kind = kind, .device = stream->device->index, .mapped = true, .is_buffer = true};
}

static inline weir_status wr_route_prepare_source(wr_stream *stream, const wr_side *src)
{
    return src->kind == WEIR_MEMORY_DEVICE || src->kind == WEIR_MEMORY_PAGEABLE || src->is_buffer
               ? WEIR_OK
               : wr_stream_show_null_order(stream);
}

/* For a copy that wr_plan_is_plain accepts. */
WR_INLINE weir_status wr_route_plain(wr_stream *stream, const weir_copy *copy, const wr_side *src)
{
    WR_TRY(wr_route_prepare_source(stream, src));
    return wr_enqueue(wr_target_of(stream), (wr_command){WR_COMMAND_COPY, .range = copy});
}

/* WR_ROUTE_VENDOR or WR_ROUTE_KERNEL, between memory that the target's device reaches. */
static inline weir_status wr_route_direct(wr_target target, const wr_transfer *transfer,
                                          wr_route route)
{
    return route == WR_ROUTE_KERNEL ? wr_launch_copy(target, transfer)
                                    : wr_vendor_copy(target, &transfer->box);
}

/* Whether a kernel on `worker` for `stream` would risk queuing behind other streams' (R10). A
 * stream of high priority has asked to overtake them, and a capture's work does not run now. */
static inline weir_status wr_route_must_yield(wr_stream *stream, wr_device *worker, bool *busy)
{
    bool idle = true;

    *busy = false;
    if (wr_traits_of(worker)->forced != WR_FORCE_NOTHING || wr_stream_is_captured(stream))
        return WEIR_OK;
    if (worker == stream->device)
        return stream->flags & WEIR_STREAM_HIGH_PRIORITY ? WEIR_OK
                                                         : wr_others_are_busy(stream, busy);
    WR_TRY(wr_device_is_idle(worker, &idle));
    *busy = !idle;
    return WEIR_OK;
}

/* WR_ROUTE_BOUNCE and WR_ROUTE_RELAY. Neither makes the host wait. */
weir_status wr_bounce(wr_stream *stream, const wr_transfer *transfer);
weir_status wr_relay(wr_stream *stream, const wr_transfer *transfer);

weir_status wr_route_choose(wr_stream *stream, const wr_transfer *transfer, wr_plan *plan);
weir_status wr_route_follow(wr_stream *stream, const wr_transfer *transfer, const wr_plan *plan);

/* A transfer with no pageable side, such as one leg of a longer route. */
static inline weir_status wr_route_leg(wr_stream *stream, const wr_transfer *leg)
{
    const weir_copy3d *box = &leg->box;
    wr_plan plan;

    if (wr_box_rows(box) == 1 &&
        wr_plan_is_plain(&leg->dst, &leg->src, box->width, wr_traits_of(stream->device)))
        return wr_route_plain(stream, &(weir_copy){box->dst, box->src, box->width}, &leg->src);
    WR_TRY(wr_route_choose(stream, leg, &plan));
    return wr_route_follow(stream, leg, &plan);
}

/* WR_ROUTE_STAGED. An upload that may not wait takes staging memory for all its bytes. */
weir_status wr_staged_upload(wr_stream *stream, const wr_transfer *transfer, bool may_wait);
weir_status wr_staged_download(wr_stream *stream, const wr_transfer *transfer);

/* Any transfer. A pageable destination is complete on return. */
static inline weir_status wr_route_copy(wr_stream *stream, const wr_transfer *transfer,
                                        wr_route *taken)
{
    wr_plan plan;

    WR_TRY(wr_route_choose(stream, transfer, &plan));
    *taken = plan.route;
    if (plan.route != WR_ROUTE_STAGED)
        return wr_route_follow(stream, transfer, &plan);
    if (transfer->dst.kind == WEIR_MEMORY_PAGEABLE)
        return wr_staged_download(stream, transfer);
    return wr_staged_upload(stream, transfer,
                            wr_box_bytes(&transfer->box) > WR_UNWAITING_UPLOAD_BYTES);
}

weir_status wr_route_fill(wr_stream *stream, const wr_fill *fill, wr_route *taken);

#endif
