/* Checking what the caller asked for (R6). */
#ifndef WR_COPY_REQUEST_H
#define WR_COPY_REQUEST_H

#include "common/copy/plan.h"
#include "common/memory/extent.h"
#include "common/stream/op.h"

/* The allocations that the previous item of a batch was in, which spare most items a look-up. Start
 * it zeroed, and keep it for one call only. */
typedef struct wr_recent {
    wr_extent dst, src;
} wr_recent;

static inline wr_side wr_side_of(const wr_extent *extent)
{
    bool mapped = extent->device_base != NULL;

    return (wr_side){.kind = extent->kind,
                     .device = extent->device,
                     .mapped = mapped,
                     .kernel_shift =
                         mapped ? (uintptr_t)extent->device_base - (uintptr_t)extent->base : 0};
}

/* These take requests that are not empty, and leave the sides' allocations in `recent`. A copy onto
 * itself is sound. `folded` receives the box in its simplest shape. */
weir_status wr_check_box(const weir_copy3d *box, wr_recent *recent, weir_copy3d *folded);
weir_status wr_check_fill(const weir_copy3d *box, wr_fill *fill);

WR_INLINE weir_status wr_check_range(const char *what, const void *ptr, size_t span,
                                     wr_extent *recent)
{
    return wr_extent_holds(recent, ptr, span) ? WEIR_OK : wr_extent_check(what, ptr, span, recent);
}

WR_INLINE weir_status wr_check_flat(const weir_copy *copy, wr_recent *recent)
{
    WR_TRY(wr_check_range("dst", copy->dst, copy->size, &recent->dst));
    WR_TRY(wr_check_range("src", copy->src, copy->size, &recent->src));
    if (WR_UNLIKELY(wr_ranges_meet(copy->dst, copy->src, copy->size) && copy->dst != copy->src))
        return wr_fail(WEIR_ERR_OVERLAP, "the %zu bytes at dst %p overlap those at src %p",
                       copy->size, copy->dst, copy->src);
    return WEIR_OK;
}

/* Submits, and with `waits` then finishes the stream, as a call without `_async` does. */
WR_INLINE weir_status wr_submit_copy(wr_stream *stream, wr_op *op, bool waits)
{
    WR_TRY(wr_submit(stream, op));
    return waits ? wr_stream_finish(stream) : WEIR_OK;
}

#endif
