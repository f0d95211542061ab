#include "common/check/pieces.h"

#include "common/check/heap.h"

#include <string.h>

/* Sorting a row costs about as much as this many tests of two shapes. */
enum { TESTS_PER_ROW = 8 };

void wr_pieces_free(wr_pieces *list)
{
    if (list->at != &list->first)
        free(list->at);
    wr_pieces_init(list);
}

void wr_pieces_add(wr_pieces *list, wr_shape shape, size_t item)
{
    if (list->count == list->capacity) {
        bool inside = list->at == &list->first;
        size_t capacity = inside ? 16 : 2 * list->capacity;
        wr_piece *grown = wr_check_resize(inside ? NULL : list->at, capacity * sizeof(*grown));

        if (grown == NULL)
            return;
        if (inside)
            grown[0] = list->first;
        list->at = grown;
        list->capacity = capacity;
    }
    list->at[list->count++] = (wr_piece){.shape = shape, .item = item};
}

static int compare(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

static int by_start(const void *left, const void *right)
{
    const wr_piece *a = left, *b = right;
    int order = compare(a->shape.start, b->shape.start);

    return order != 0 ? order : compare(a->item, b->item);
}

void wr_pieces_sort(wr_pieces *list)
{
    for (size_t i = 1; i < list->count; i++) {
        if (by_start(&list->at[i - 1], &list->at[i]) > 0) {
            qsort(list->at, list->count, sizeof(*list->at), by_start);
            return;
        }
    }
}

wr_byte_set wr_byte_set_of(wr_piece *pieces, size_t count)
{
    uintptr_t reach = 0;

    for (size_t i = 0; i < count; i++) {
        reach = wr_max(reach, wr_shape_end(&pieces[i].shape));
        pieces[i].reach = reach;
    }
    return (wr_byte_set){pieces, count};
}

bool wr_byte_sets_equal(wr_byte_set a, wr_byte_set b)
{
    return a.count == b.count && memcmp(a.pieces, b.pieces, a.count * sizeof(*a.pieces)) == 0;
}

/* The index of the first piece that reaches past `address`, or the count. */
static size_t first_reaching(wr_byte_set byte_set, uintptr_t address)
{
    size_t low = 0, high = byte_set.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (byte_set.pieces[middle].reach > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* `side` says which of the meeting's items is the piece's. */
static bool piece_meets(const wr_piece *piece, wr_byte_set others, int side, wr_meeting *meeting)
{
    uintptr_t end = wr_shape_end(&piece->shape);

    for (size_t i = first_reaching(others, piece->shape.start);
         i < others.count && others.pieces[i].shape.start < end; i++) {
        if (wr_shapes_meet(&piece->shape, &others.pieces[i].shape, &meeting->bytes)) {
            meeting->items[side] = piece->item;
            meeting->items[1 - side] = others.pieces[i].item;
            return true;
        }
    }
    return false;
}

bool wr_byte_sets_meet(wr_byte_set a, wr_byte_set b, wr_meeting *meeting)
{
    const wr_byte_set sides[] = {a, b};
    int fewer = a.count <= b.count ? 0 : 1;

    for (size_t i = 0; i < sides[fewer].count; i++)
        if (piece_meets(&sides[fewer].pieces[i], sides[1 - fewer], fewer, meeting))
            return true;
    return false;
}

static bool overlaps_by_pairs(wr_byte_set byte_set, wr_meeting *meeting)
{
    for (size_t i = 1; i < byte_set.count; i++) {
        const wr_piece *piece = &byte_set.pieces[i];

        if (piece[-1].reach > piece->shape.start &&
            piece_meets(piece, (wr_byte_set){byte_set.pieces, i}, 1, meeting))
            return true;
    }
    return false;
}

static bool overlaps_by_rows(wr_byte_set byte_set, wr_meeting *meeting)
{
    wr_pieces rows;

    wr_pieces_init(&rows);
    for (size_t i = 0; i < byte_set.count; i++) {
        const wr_shape *s = &byte_set.pieces[i].shape;

        for (size_t z = 0; z < s->depth; z++)
            for (size_t y = 0; y < s->height; y++)
                wr_pieces_add(&rows,
                              wr_shape_flat(s->start + z * s->slice + y * s->pitch, s->width),
                              byte_set.pieces[i].item);
    }
    wr_pieces_sort(&rows);
    bool found = overlaps_by_pairs(wr_byte_set_of(rows.at, rows.count), meeting);
    wr_pieces_free(&rows);
    return found;
}

bool wr_byte_set_overlaps(wr_byte_set byte_set, wr_meeting *meeting)
{
    size_t pairs = 0, rows = 0;

    /* Many short columns of one array all interleave, and are cheaper to take row by row. */
    for (size_t i = 0; i < byte_set.count; i++) {
        const wr_shape *shape = &byte_set.pieces[i].shape;

        rows += shape->height * shape->depth;
        if (i > 0 && byte_set.pieces[i - 1].reach > shape->start)
            pairs += i - first_reaching(byte_set, shape->start);
    }
    return rows < pairs / TESTS_PER_ROW ? overlaps_by_rows(byte_set, meeting)
                                        : overlaps_by_pairs(byte_set, meeting);
}
