#include "common/copy/route.h"

#include "common/copy/cpu.h"
#include "common/copy/detour.h"
#include "common/memory/staging.h"

/* Fills the first `size` bytes of the first row from staging memory. */
static weir_status plant_seed(wr_stream *stream, const wr_fill *fill, size_t size)
{
    void *staging = NULL;

    WR_TRY(wr_staging_take(stream, size, &staging));
    wr_pattern_repeat(&fill->pattern, 0, staging, size);

    wr_transfer seed = {wr_box_flat(fill->box.dst, staging, size), fill->dst,
                        wr_buffer_side(stream, WEIR_MEMORY_PINNED)};
    weir_status status = wr_route_leg(stream, &seed);
    wr_staging_give(stream, staging);
    return status;
}

/* `*extent` is the dimension of `filled` to double until it is `goal`; its step is `stride`. */
static weir_status grow(wr_stream *stream, wr_transfer *filled, size_t *extent, size_t goal,
                        size_t stride)
{
    for (size_t done = *extent; done < goal; done += *extent) {
        *extent = wr_min(done, goal - done);

        wr_transfer step = *filled;
        step.box.dst = (char *)step.box.dst + done * stride;
        wr_box_fold(&step.box);
        WR_TRY(wr_route_leg(stream, &step));
    }
    *extent = goal;
    return WEIR_OK;
}

static weir_status fill_by_doubling(wr_stream *stream, const wr_fill *fill)
{
    const weir_copy3d *box = &fill->box;
    size_t seed = wr_threshold.seed_bytes / fill->pattern.size * fill->pattern.size;
    wr_transfer filled = {*box, fill->dst, fill->dst};

    filled.box.src = box->dst;
    filled.box.width = wr_min(seed, box->width);
    filled.box.height = filled.box.depth = 1;
    WR_TRY(plant_seed(stream, fill, filled.box.width));
    WR_TRY(grow(stream, &filled, &filled.box.width, box->width, 1));
    WR_TRY(grow(stream, &filled, &filled.box.height, box->height, box->dst_pitch));
    return grow(stream, &filled, &filled.box.depth, box->depth, box->dst_slice);
}

weir_status wr_route_fill(wr_stream *stream, const wr_fill *fill, wr_route *taken)
{
    wr_device *owner = stream->device;
    wr_detour detour;

    if (fill->dst.kind == WEIR_MEMORY_DEVICE && fill->dst.device != owner->index)
        WR_TRY(wr_device_open(fill->dst.device, &owner));
    *taken = wr_plan_fill(fill, wr_traits_of(owner));
    if ((*taken == WR_ROUTE_HOST || *taken == WR_ROUTE_DOUBLE || owner != stream->device) &&
        wr_stream_is_captured(stream))
        return wr_refuse_in_capture();
    if (*taken == WR_ROUTE_HOST) {
        WR_TRY(wr_await_turn(stream));
        wr_cpu_fill(fill);
        return WEIR_OK;
    }
    if (*taken == WR_ROUTE_DOUBLE)
        return fill_by_doubling(stream, fill);

    WR_TRY(wr_detour_begin(stream, owner->index, &detour));
    weir_status status = *taken == WR_ROUTE_KERNEL
                             ? wr_launch_fill(detour.target, fill)
                             : wr_vendor_memset(detour.target, &fill->box, fill->pattern.bytes[0]);
    return wr_detour_end(stream, &detour, status);
}
