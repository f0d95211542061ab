/* Strided sets of bytes, and whether two of them share one. */
#ifndef WR_BASE_SHAPE_H
#define WR_BASE_SHAPE_H

#include "common/base/macros.h"

/* `depth` planes of `height` rows of `width` bytes, in ascending order. Always in its simplest
 * form: rows do not touch, and the stride of a dimension that has one element is 1. */
typedef struct wr_shape {
    uintptr_t start;
    size_t width, pitch, height, slice, depth;
} wr_shape;

/* A run of bytes; `end` is exclusive. */
typedef struct wr_span {
    uintptr_t start, end;
} wr_span;

/* No extent is 0, and a slice is at least a plane's span. Rows may overlap. */
wr_shape wr_shape_make(uintptr_t start, size_t width, size_t pitch, size_t height, size_t slice,
                       size_t depth);

static inline wr_shape wr_shape_flat(uintptr_t start, size_t size)
{
    return (wr_shape){start, size, 1, 1, 1, 1};
}

static inline size_t wr_shape_plane_span(const wr_shape *shape)
{
    return (shape->height - 1) * shape->pitch + shape->width;
}

static inline uintptr_t wr_shape_end(const wr_shape *shape)
{
    return shape->start + (shape->depth - 1) * shape->slice + wr_shape_plane_span(shape);
}

/* Finds the first run of bytes that is in both. Shapes of one plane each, and boxes of one array,
 * take a few steps whatever their size. Others take a few for each plane, or for each pair of rows
 * of two planes if that is less. */
bool wr_shapes_meet(const wr_shape *a, const wr_shape *b, wr_span *common);

#endif
