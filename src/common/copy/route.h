/* Carrying out checked, folded work in a stream. These run inside an op's `run`. Each that has a
 * `taken` reports there the route that it took. */
#ifndef WR_COPY_ROUTE_H
#define WR_COPY_ROUTE_H

#include "common/copy/copier.h"
#include "common/copy/lane.h"

/* By whatever route the planner picks. A pageable destination is complete on return. */
weir_status wr_route_copy(wr_stream *stream, const wr_transfer *transfer, wr_route *taken);
weir_status wr_route_fill(wr_stream *stream, const wr_fill *fill, wr_route *taken);

/* The same, for one leg of a longer route. */
static inline weir_status wr_route_leg(wr_stream *stream, const wr_transfer *transfer)
{
    wr_route taken = WR_ROUTE_VENDOR;

    return wr_route_copy(stream, transfer, &taken);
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
