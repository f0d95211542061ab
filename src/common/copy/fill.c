/* The public calls that set bytes or repeat a pattern. */
#include "common/copy/request.h"
#include "common/copy/route.h"
#include "common/runtime/call.h"

static weir_status run_planned(wr_op *op, wr_stream *stream)
{
    wr_route taken = WR_ROUTE_VENDOR;
    weir_status status = wr_route_fill(stream, op->copy.fill, &taken);

    op->route = wr_route_name(taken);
    return status;
}

WR_INLINE weir_status run_plain(wr_op *op, wr_stream *stream)
{
    op->route = wr_route_name(WR_ROUTE_VENDOR);
    return wr_enqueue(
        wr_target_of(stream),
        (wr_command){WR_COMMAND_MEMSET, op->copy.fill->pattern.bytes[0], .range = op->copy.flat});
}

/* One of the two is the request as the caller gave it. */
static WR_NOINLINE weir_status submit_planned(const weir_copy *flat, const weir_copy3d *box,
                                              const wr_fill *fill, wr_stream *stream, bool waits)
{
    wr_op op = {.kind = WR_OP_FILL,
                .completes = fill->dst.kind == WEIR_MEMORY_PAGEABLE,
                .capturable = true,
                .run = run_planned,
                .bytes = wr_box_bytes(&fill->box),
                .copy = {flat, box, 1, .fill = fill}};

    return wr_submit_copy(stream, &op, waits);
}

WR_INLINE weir_status set_flat(void *dst, int value, size_t size, weir_stream handle, bool waits)
{
    weir_copy range = {dst, NULL, size};
    wr_stream *stream = NULL;
    wr_extent extent;
    wr_fill fill;

    WR_TRY(wr_stream_find_for_work(handle, &stream));
    if (size == 0)
        return WEIR_OK;
    WR_TRY(wr_extent_check("dst", dst, size, &extent));
    fill.box = wr_box_flat(dst, NULL, size);
    fill.dst = wr_side_of(&extent);
    fill.given.size = 0;
    fill.pattern.size = 1;
    fill.pattern.bytes[0] = (unsigned char)value;
    if (!wr_plan_is_plain_memset(&fill.dst, wr_traits_of(stream->device)))
        return WR_UNCANCELLED(submit_planned(&range, NULL, &fill, stream, waits));

    wr_op op = {.kind = WR_OP_FILL,
                .capturable = true,
                .run = run_plain,
                .bytes = size,
                .copy = {&range, NULL, 1, .fill = &fill}};
    return wr_submit_copy(stream, &op, waits);
}

static weir_status fill_box(void *dst, size_t pitch, size_t slice, const void *pattern,
                            size_t pattern_size, size_t count, size_t height, size_t depth,
                            weir_stream handle)
{
    weir_copy3d box = {dst, pitch, slice, NULL, pitch, slice, 0, height, depth};
    wr_stream *stream = NULL;
    wr_extent extent;
    wr_fill fill;

    WR_TRY(wr_stream_find_for_work(handle, &stream));
    if (pattern_size < 1 || pattern_size > WR_MAX_PATTERN)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "pattern_size %zu is not from 1 to %d", pattern_size,
                       WR_MAX_PATTERN);
    if (count == 0 || height == 0 || depth == 0)
        return WEIR_OK;
    if (__builtin_mul_overflow(count, pattern_size, &box.width))
        return wr_fail(WEIR_ERR_INVALID_VALUE, "count %zu times pattern_size %zu overflows", count,
                       pattern_size);
    WR_REQUIRE(pattern);
    WR_TRY(wr_check_fill(&box, &fill));
    /* Only weir's own index is asked: the vendor's answer would cost every fill a call. */
    if (wr_extent_find(pattern, &extent) && extent.kind == WEIR_MEMORY_DEVICE)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "pattern %p is device memory, not host memory",
                       pattern);
    wr_pattern_set(&fill.pattern, pattern, pattern_size);
    fill.given = (weir_copy){NULL, pattern, pattern_size};
    return submit_planned(NULL, &box, &fill, stream, false);
}

weir_status weir_memset(void *dst, int value, size_t size)
{
    WR_RETURN(set_flat(dst, value, size, NULL, true), "%p, %d, %zu", dst, value, size);
}

WR_HOT weir_status weir_memset_async(void *dst, int value, size_t size, weir_stream stream)
{
    WR_RETURN_QUICKLY(set_flat(dst, value, size, stream, false), "%p, %d, %zu, %p", dst, value,
                      size, (void *)stream);
}

weir_status weir_memset2d_async(void *dst, size_t pitch, int value, size_t width, size_t height,
                                weir_stream stream)
{
    unsigned char byte = (unsigned char)value;

    WR_RETURN(fill_box(dst, pitch, 0, &byte, 1, width, height, 1, stream),
              "%p, %zu, %d, %zu, %zu, %p", dst, pitch, value, width, height, (void *)stream);
}

weir_status weir_fill_async(void *dst, const void *pattern, size_t pattern_size, size_t count,
                            weir_stream stream)
{
    WR_RETURN(fill_box(dst, 0, 0, pattern, pattern_size, count, 1, 1, stream),
              "%p, %p, %zu, %zu, %p", dst, pattern, pattern_size, count, (void *)stream);
}

weir_status weir_fill3d_async(void *dst, size_t pitch, size_t slice, const void *pattern,
                              size_t pattern_size, size_t count, size_t height, size_t depth,
                              weir_stream stream)
{
    WR_RETURN(fill_box(dst, pitch, slice, pattern, pattern_size, count, height, depth, stream),
              "%p, %zu, %zu, %p, %zu, %zu, %zu, %zu, %p", dst, pitch, slice, pattern, pattern_size,
              count, height, depth, (void *)stream);
}
