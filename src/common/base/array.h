/* A growable array. Zeroed memory is an empty one, and its owner frees `items`. Items move when it
 * grows. The macros give false, and change nothing, if there is no memory. */
#ifndef WR_BASE_ARRAY_H
#define WR_BASE_ARRAY_H

#include "common/base/macros.h"

#include <stdlib.h>
#include <string.h>

#define WR_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* Makes room for `more` items after the last. */
#define WR_ARRAY_RESERVE(array, more)                                                              \
    ((more) <= (array)->capacity - (array)->count ||                                               \
     wr_array_grow(&(array)->items, &(array)->capacity, (array)->count + (more),                   \
                   sizeof(__typeof__(*(array)->items))))

/* The item is evaluated only if there is room for it. */
#define WR_ARRAY_ADD(array, ...)                                                                   \
    (WR_ARRAY_RESERVE(array, 1) &&                                                                 \
     ((array)->items[(array)->count] = (__VA_ARGS__), (array)->count++, true))

static inline bool wr_array_grow(void *items_address, size_t *capacity, size_t count, size_t size)
{
    size_t wanted = wr_max(count, 2 * *capacity + 8), bytes;
    void *items;

    memcpy(&items, items_address, sizeof(items));
    if (__builtin_mul_overflow(wanted, size, &bytes) || (items = realloc(items, bytes)) == NULL)
        return false;
    memcpy(items_address, &items, sizeof(items));
    *capacity = wanted;
    return true;
}

#endif
