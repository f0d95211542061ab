/* Lists of shapes: all that one operation reads, or writes. */
#ifndef WR_CHECK_PIECES_H
#define WR_CHECK_PIECES_H

#include "common/base/shape.h"

#define WR_NO_ITEM SIZE_MAX

typedef struct wr_piece {
    wr_shape shape;
    uintptr_t reach; /* in a byte set, the highest end of this piece and those before it */
    size_t item;     /* its index in a batch, or WR_NO_ITEM */
} wr_piece;

/* At least one piece, sorted by start, with `reach` set. */
typedef struct wr_byte_set {
    const wr_piece *pieces;
    size_t count;
} wr_byte_set;

/* A growing list whose first piece needs no heap, so it must not be moved. */
typedef struct wr_pieces {
    wr_piece *at;
    size_t count, capacity;
    wr_piece first;
} wr_pieces;

/* Where two byte sets share bytes, and the item on each side. */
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
wr_byte_set wr_byte_set_of(wr_piece *pieces, size_t count);

static inline wr_span wr_byte_set_bounds(wr_byte_set byte_set)
{
    return (wr_span){byte_set.pieces[0].shape.start, byte_set.pieces[byte_set.count - 1].reach};
}

bool wr_byte_sets_equal(wr_byte_set a, wr_byte_set b);
bool wr_byte_sets_meet(wr_byte_set a, wr_byte_set b, wr_meeting *meeting);
/* Whether two of its pieces share a byte. */
bool wr_byte_set_overlaps(wr_byte_set byte_set, wr_meeting *meeting);

#endif
