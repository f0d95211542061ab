#include "common/base/shape.h"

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

/* Runs of `width` bytes that start every `stride`, and together span `span`. */
typedef struct comb {
    wr_span span;
    size_t width, stride;
} comb;

static wr_span intersect(wr_span a, wr_span b)
{
    return (wr_span){wr_max(a.start, b.start), wr_min(a.end, b.end)};
}

/* The first run that ends after `at`. The caller knows that there is one. */
static wr_span run_at(comb runs, uintptr_t at)
{
    uintptr_t start = runs.span.start;

    if (at >= start + runs.width)
        start += ((at - start - runs.width) / runs.stride + 1) * runs.stride;
    return (wr_span){start, start + runs.width};
}

/* The least i below `count` for which (offset + i * step) % modulus < window, or else `count`.
 * That can only follow a wrap round the modulus. Which wrap is the same question modulo `step`, so
 * the numbers shrink as in Euclid's algorithm. */
static size_t first_hit(size_t offset, size_t step, size_t modulus, size_t window, size_t count)
{
    offset %= modulus; /* NOLINT(clang-analyzer-core.DivideZero): a shape's strides are not 0 */
    if (offset < window)
        return 0;
    step %= modulus;

    size_t wraps = (offset + (count - 1) * step) / modulus;
    if (step == 0 || wraps == 0)
        return count;

    size_t wrap = first_hit(modulus - offset + window - 1, modulus, step, window, wraps);
    return wrap == wraps ? count : ((wrap + 1) * modulus - offset - 1) / step + 1;
}

static bool combs_meet(comb a, comb b, wr_span *common)
{
    wr_span both = intersect(a.span, b.span);

    if (both.start >= both.end)
        return false;

    wr_span run = run_at(a, both.start);
    if (run.start >= both.end)
        return false;

    /* A run meets `b` if its last byte lies less than both widths past the start of one of b's. */
    size_t count = (wr_min(both.end - 1, a.span.end - a.width) - run.start) / a.stride + 1;
    size_t hit =
        first_hit(run.end - 1 - b.span.start, a.stride, b.stride, a.width + b.width - 1, count);
    if (hit == count)
        return false;
    run = (wr_span){run.start + hit * a.stride, run.end + hit * a.stride};
    *common = intersect(run, run_at(b, run.start));
    return true;
}

/* The rows of the first plane that ends after `at`. */
static comb plane_at(const wr_shape *shape, uintptr_t at)
{
    comb planes = {{shape->start, wr_shape_end(shape)}, wr_shape_plane_span(shape), shape->slice};

    return (comb){run_at(planes, at), shape->width, shape->pitch};
}

static bool meet_by_planes(const wr_shape *a, const wr_shape *b, wr_span range, wr_span *common)
{
    for (uintptr_t at = range.start; at < range.end;) {
        comb plane_a = plane_at(a, at), plane_b = plane_at(b, at);
        wr_span both = intersect(plane_a.span, plane_b.span);

        if (combs_meet(plane_a, plane_b, common))
            return true;
        at = wr_max(both.start, both.end);
    }
    return false;
}

static size_t layer_count(const wr_shape *shape)
{
    return shape->depth > 1 ? shape->height : 1;
}

/* One row of every plane. A shape of one plane is one layer. */
static comb layer_at(const wr_shape *shape, size_t row)
{
    size_t rows_after = layer_count(shape) - 1 - row;

    return (comb){
        {shape->start + row * shape->pitch, wr_shape_end(shape) - rows_after * shape->pitch},
        shape->width,
        shape->depth > 1 ? shape->slice : shape->pitch};
}

static bool meet_by_layers(const wr_shape *a, const wr_shape *b, wr_span *common)
{
    bool met = false;
    wr_span run;

    for (size_t i = 0; i < layer_count(a); i++) {
        for (size_t j = 0; j < layer_count(b); j++) {
            if (combs_meet(layer_at(a, i), layer_at(b, j), &run) &&
                (!met || run.start < common->start)) {
                *common = run;
                met = true;
            }
        }
    }
    return met;
}

/* SIZE_MAX if it overflows. */
static size_t least_common_multiple(size_t a, size_t b)
{
    size_t divisor = a, multiple;

    for (size_t rest = b; rest != 0;) {
        size_t next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    return __builtin_mul_overflow(a / divisor, b, &multiple) ? SIZE_MAX : multiple;
}

bool wr_shapes_meet(const wr_shape *a, const wr_shape *b, wr_span *common)
{
    wr_span range =
        intersect((wr_span){a->start, wr_shape_end(a)}, (wr_span){b->start, wr_shape_end(b)});

    if (range.start >= range.end)
        return false;

    /* The two patterns repeat together, so if they meet they do so within one common period. */
    size_t length = wr_min(range.end - range.start,
                           least_common_multiple(layer_at(a, 0).stride, layer_at(b, 0).stride));
    size_t planes = (a->depth > 1 ? length / a->slice : 0) + (b->depth > 1 ? length / b->slice : 0);
    if (planes / layer_count(a) >= layer_count(b))
        return meet_by_layers(a, b, common);
    return meet_by_planes(a, b, (wr_span){range.start, range.start + length}, common);
}
