/* Lists of shapes: all that one operation reads, or writes. */
#ifndef WR_CHECK_PIECES_H
#define WR_CHECK_PIECES_H

#include "common/base/shape.h"

#define WR_NO_ITEM SIZE_MAX

typedef struct wr_piece {
    wr_shape shape;
    uintptr_t reach; /* in a footprint, the highest end of this piece and those before it */
    size_t item;     /* its index in a batch, or WR_NO_ITEM */
} wr_piece;

/* At least one piece, sorted by start, with `reach` set. */
typedef struct wr_footprint {
    const wr_piece *pieces;
    size_t count;
} wr_footprint;

/* A growing list whose first piece needs no heap, so it must not be moved. */
typedef struct wr_pieces {
    wr_piece *at;
    size_t count, capacity;
    wr_piece first;
} wr_pieces;

/* Where two footprints share bytes, and the item on each side. */
typedef struct wr_meeting {
    wr_span bytes;
    size_t items[2];
} wr_meeting;

static inline void wr_pieces_init(wr_pieces *list)
{
    list->at = &list->first;
    list->count = 0;
    list->capacity = 1;
}

void wr_pieces_free(wr_pieces *list);
void wr_pieces_add(wr_pieces *list, wr_shape shape, size_t item);
void wr_pieces_sort(wr_pieces *list);

/* Sets `reach` over some of a sorted list. */
wr_footprint wr_footprint_of(wr_piece *pieces, size_t count);

static inline wr_span wr_footprint_bounds(wr_footprint footprint)
{
    return (wr_span){footprint.pieces[0].shape.start, footprint.pieces[footprint.count - 1].reach};
}

bool wr_footprints_equal(wr_footprint a, wr_footprint b);
bool wr_footprints_meet(wr_footprint a, wr_footprint b, wr_meeting *meeting);
/* Whether two of its pieces share a byte. */
bool wr_footprint_overlaps(wr_footprint footprint, wr_meeting *meeting);

#endif
