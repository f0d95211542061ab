#include "common/watch/check/shape.h"

wr_shape wr_shape_make(uintptr_t start, size_t width, size_t pitch, size_t height, size_t slice,
                       size_t depth)
{
    wr_shape shape = {start, width, pitch, height, slice, depth};

    for (int round = 0; round < 2; round++) {
        if (shape.height > 1 && shape.pitch <= shape.width) {
            shape.width = wr_shape_plane_span(&shape);
            shape.height = 1;
        }
        if (shape.height == 1) {
            shape.pitch = shape.slice;
            shape.height = shape.depth;
            shape.depth = 1;
        }
    }
    if (shape.depth > 1 && shape.slice == shape.pitch * shape.height) {
        shape.height *= shape.depth;
        shape.depth = 1;
    }
    if (shape.height == 1)
        shape.pitch = 1;
    if (shape.depth == 1)
        shape.slice = 1;
    return shape;
}

/* Of runs of `length` bytes every `stride` from `start`, the first that ends after `at`. The caller
 * knows that there is one. */
static wr_span run_at(uintptr_t start, size_t length, size_t stride, uintptr_t at)
{
    if (at >= start + length)
        start += ((at - start - length) / stride + 1) * stride;
    return (wr_span){start, start + length};
}

static wr_span intersect(wr_span a, wr_span b)
{
    return (wr_span){wr_max(a.start, b.start), wr_min(a.end, b.end)};
}

/* Two patterns repeat together after the least common multiple of their periods, so if they meet
 * within `range` they meet before the address returned. */
static uintptr_t horizon(wr_span range, size_t period_a, size_t period_b)
{
    size_t divisor = period_a, period;

    for (size_t rest = period_b; rest != 0;) {
        size_t next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    if (__builtin_mul_overflow(period_a / divisor, period_b, &period) ||
        period >= range.end - range.start)
        return range.end;
    return range.start + period;
}

static bool planes_meet(const wr_shape *a, wr_span plane_a, const wr_shape *b, wr_span plane_b,
                        wr_span *common)
{
    wr_span range = intersect(plane_a, plane_b);
    uintptr_t limit = horizon(range, a->pitch, b->pitch);

    for (uintptr_t at = range.start; at < limit; at = common->start) {
        *common = intersect(run_at(plane_a.start, a->width, a->pitch, at),
                            run_at(plane_b.start, b->width, b->pitch, at));
        if (common->start < common->end)
            return true;
    }
    return false;
}

static size_t period_of(const wr_shape *shape)
{
    return shape->depth > 1 ? shape->slice : shape->pitch;
}

bool wr_shapes_meet(const wr_shape *a, const wr_shape *b, wr_span *common)
{
    wr_span range =
        intersect((wr_span){a->start, wr_shape_end(a)}, (wr_span){b->start, wr_shape_end(b)});

    if (range.start >= range.end)
        return false;

    uintptr_t limit = horizon(range, period_of(a), period_of(b));
    for (uintptr_t at = range.start; at < limit;) {
        wr_span plane_a = run_at(a->start, wr_shape_plane_span(a), a->slice, at);
        wr_span plane_b = run_at(b->start, wr_shape_plane_span(b), b->slice, at);
        wr_span both = intersect(plane_a, plane_b);

        if (both.start < both.end && planes_meet(a, plane_a, b, plane_b, common))
            return true;
        at = wr_max(both.start, both.end);
    }
    return false;
}
