/* Asks the planner, and follows its plan by every route but WR_ROUTE_STAGED. */
#include "common/copy/route.h"

#include "common/copy/cpu.h"
#include "common/copy/detour.h"

static weir_status find_party(wr_stream *stream, const wr_side *side, wr_device **device)
{
    *device = stream->device;
    return side->kind == WEIR_MEMORY_DEVICE && side->device != stream->device->index
               ? wr_device_open(side->device, device)
               : WEIR_OK;
}

static weir_status ask_turn(wr_stream *stream, wr_plan *plan)
{
    if (plan->route_if_idle != plan->route)
        WR_TRY(wr_has_turn(stream, &plan->has_turn));
    if (plan->has_turn)
        plan->route = plan->route_if_idle;
    return WEIR_OK;
}

/* A capture would replay any other route's buffers and host copies wrongly. */
static bool is_capturable(const wr_stream *stream, const wr_transfer *transfer, const wr_plan *plan)
{
    return (plan->route == WR_ROUTE_VENDOR || plan->route == WR_ROUTE_KERNEL) &&
           plan->device == stream->device->index && transfer->src.kind != WEIR_MEMORY_PAGEABLE;
}

weir_status wr_route_choose(wr_stream *stream, const wr_transfer *transfer, wr_plan *plan)
{
    wr_device *dst = NULL;
    wr_device *src = NULL;

    WR_TRY(find_party(stream, &transfer->dst, &dst));
    WR_TRY(find_party(stream, &transfer->src, &src));

    wr_parties parties = {.home = wr_traits_of(stream->device),
                          .dst = wr_traits_of(dst),
                          .src = wr_traits_of(src),
                          .dst_reaches_src = wr_device_reaches(dst, src->index),
                          .src_reaches_dst = wr_device_reaches(src, dst->index)};
    *plan = wr_plan_copy(transfer, &parties);

    bool is_final = plan->route_if_idle == plan->route && is_capturable(stream, transfer, plan);
    if (!is_final && wr_stream_is_captured(stream))
        return is_capturable(stream, transfer, plan) ? WEIR_OK : wr_refuse_in_capture();
    WR_TRY(ask_turn(stream, plan));
    if (!plan->minds_busy || plan->has_turn)
        return WEIR_OK;
    WR_TRY(
        wr_route_must_yield(stream, plan->device == dst->index ? dst : src, &parties.others_busy));
    if (!parties.others_busy)
        return WEIR_OK;
    *plan = wr_plan_copy(transfer, &parties);
    return ask_turn(stream, plan);
}

weir_status wr_route_follow(wr_stream *stream, const wr_transfer *transfer, const wr_plan *plan)
{
    wr_detour detour;

    if (plan->route == WR_ROUTE_HOST) {
        if (!plan->has_turn)
            WR_TRY(wr_await_turn(stream));
        wr_cpu_copy(&transfer->box, false);
        return WEIR_OK;
    }
    WR_TRY(wr_route_prepare_source(stream, &transfer->src));
    if (plan->route == WR_ROUTE_RELAY)
        return wr_relay(stream, transfer);
    if (plan->route == WR_ROUTE_BOUNCE)
        return wr_bounce(stream, transfer);
    WR_TRY(wr_detour_begin(stream, plan->device, &detour));
    return wr_detour_end(stream, &detour, wr_route_direct(detour.target, transfer, plan->route));
}
