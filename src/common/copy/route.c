#include "common/copy/route.h"

#include "common/copy/cpu.h"
#include "common/copy/launch.h"
#include "common/copy/vendor.h"

weir_status wr_route_direct(const wr_lane *lane, const wr_transfer *transfer, wr_route *taken)
{
    *taken = wr_plan_copy(transfer, wr_traits_of(lane->device));
    return *taken == WR_ROUTE_KERNEL ? wr_launch_copy(lane, transfer)
                                     : wr_vendor_copy(lane, &transfer->box);
}

static weir_status copy_pageable(wr_stream *stream, const wr_transfer *transfer, wr_route *taken)
{
    *taken = wr_plan_copy(transfer, wr_traits_of(stream->device));
    if (*taken == WR_ROUTE_HOST) {
        WR_TRY(wr_await_turn(stream));
        wr_cpu_copy(&transfer->box, false);
        return WEIR_OK;
    }
    if (transfer->dst.kind == WEIR_MEMORY_PAGEABLE)
        return wr_staged_download(stream, transfer);
    return wr_staged_upload(stream, transfer,
                            wr_box_bytes(&transfer->box) > WR_UNWAITING_UPLOAD_BYTES);
}

static bool owner_reaches(const wr_side *side, const wr_side *other)
{
    if (side->kind != WEIR_MEMORY_DEVICE || other->kind != WEIR_MEMORY_DEVICE)
        return false;

    wr_device *owner = wr_device_if_open(side->device);
    return owner && wr_traits_of(owner)->forced != WR_FORCE_STAGED &&
           wr_device_reaches(owner, other->device);
}

weir_status wr_route_copy(wr_stream *stream, const wr_transfer *transfer, wr_route *taken)
{
    const wr_traits *traits = wr_traits_of(stream->device);
    const wr_side *dst = &transfer->dst;
    const wr_side *src = &transfer->src;
    bool idle = false;
    wr_lane lane;

    if (wr_plan_is_host_when_idle(transfer, traits))
        WR_TRY(wr_has_turn(stream, &idle));
    if (idle) {
        *taken = WR_ROUTE_HOST;
        wr_cpu_copy(&transfer->box, false);
        return WEIR_OK;
    }
    if (dst->kind == WEIR_MEMORY_PAGEABLE || src->kind == WEIR_MEMORY_PAGEABLE)
        return copy_pageable(stream, transfer, taken);
    WR_TRY(wr_route_prepare_source(stream, src));

    int runner =
        wr_plan_runner(transfer, traits->device, owner_reaches(dst, src), owner_reaches(src, dst));
    if (runner == WR_NO_RUNNER) {
        *taken = WR_ROUTE_RELAY;
        return wr_relay(stream, transfer);
    }
    if (dst->kind != WEIR_MEMORY_DEVICE && src->kind != WEIR_MEMORY_DEVICE &&
        wr_plan_copy(transfer, traits) == WR_ROUTE_BOUNCE) {
        *taken = WR_ROUTE_BOUNCE;
        return wr_bounce(stream, transfer);
    }
    WR_TRY(wr_lane_fork(stream, runner, &lane));
    return wr_lane_join(stream, &lane, wr_route_direct(&lane, transfer, taken));
}
