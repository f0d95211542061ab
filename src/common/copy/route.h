/* Carrying out checked, folded work in a stream. These run inside an op's `run`. Each that has a
 * `taken` reports there the route that it took. */
#ifndef WR_COPY_ROUTE_H
#define WR_COPY_ROUTE_H

#include "common/copy/copier.h"
#include "common/copy/lane.h"

/* By whatever route the planner picks. A pageable destination is complete on return. */
weir_status wr_route_copy(wr_stream *stream, const wr_transfer *transfer, wr_route *taken);
weir_status wr_route_fill(wr_stream *stream, const wr_fill *fill, wr_route *taken);

static inline weir_status wr_route_prepare_source(wr_stream *stream, const wr_side *src)
{
    return src->kind == WEIR_MEMORY_DEVICE || src->is_buffer ? WEIR_OK
                                                             : wr_stream_show_null_order(stream);
}

/* For a copy that wr_plan_is_plain accepts. */
WR_INLINE weir_status wr_route_plain(wr_stream *stream, const weir_copy *copy, const wr_side *src)
{
    WR_TRY(wr_route_prepare_source(stream, src));
    return wr_active->copy(stream->device->index, copy->dst, copy->src, copy->size, stream->native);
}

/* As wr_route_copy, for one leg of a longer route. */
static inline weir_status wr_route_leg(wr_stream *stream, const wr_transfer *leg)
{
    const weir_copy3d *box = &leg->box;
    wr_route taken = WR_ROUTE_VENDOR;

    if (wr_box_rows(box) == 1 &&
        wr_plan_is_plain(&leg->dst, &leg->src, box->width, wr_traits_of(stream->device)))
        return wr_route_plain(stream, &(weir_copy){box->dst, box->src, box->width}, &leg->src);
    return wr_route_copy(stream, leg, &taken);
}

/* By the vendor's call or a kernel, between memory that the lane's device reaches. */
weir_status wr_route_direct(const wr_lane *lane, const wr_transfer *transfer, wr_route *taken);

/* WR_ROUTE_STAGED. An upload that may not wait takes staging memory for all its bytes. */
weir_status wr_staged_upload(wr_stream *stream, const wr_transfer *transfer, bool may_wait);
weir_status wr_staged_download(wr_stream *stream, const wr_transfer *transfer);

/* WR_ROUTE_BOUNCE and WR_ROUTE_RELAY. Neither makes the host wait. */
weir_status wr_bounce(wr_stream *stream, const wr_transfer *transfer);
weir_status wr_relay(wr_stream *stream, const wr_transfer *transfer);

/* weir's own pinned or device memory, taken for `stream`. */
static inline wr_side wr_buffer_side(const wr_stream *stream, weir_memory kind)
{
    return (wr_side){
        .kind = kind, .device = stream->device->index, .mapped = true, .is_buffer = true};
}

#endif
