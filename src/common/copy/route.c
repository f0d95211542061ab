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

weir_status wr_route_choose(wr_stream *stream, const wr_transfer *transfer, wr_plan *plan)
{
    wr_device *dst = NULL;
    wr_device *src = NULL;

    WR_TRY(find_party(stream, &transfer->dst, &dst));
    WR_TRY(find_party(stream, &transfer->src, &src));
    *plan =
        wr_plan_copy(transfer, &(wr_parties){wr_traits_of(stream->device), wr_traits_of(dst),
                                             wr_traits_of(src), wr_device_reaches(dst, src->index),
                                             wr_device_reaches(src, dst->index)});
    if (plan->route_if_idle != plan->route)
        WR_TRY(wr_has_turn(stream, &plan->has_turn));
    if (plan->has_turn)
        plan->route = plan->route_if_idle;
    return WEIR_OK;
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
