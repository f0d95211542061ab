/* The checker's heap. Once an allocation has failed its picture of the program has a hole, so it
 * reports nothing more rather than raise false alarms, and the program goes on. */
#ifndef WR_CHECK_HEAP_H
#define WR_CHECK_HEAP_H

#include "common/base/macros.h"

#include <stdatomic.h>
#include <stdlib.h>

extern atomic_bool wr_check_gave_up;

/* Says so on stderr, the first time. */
WR_COLD void wr_check_give_up(void);

static inline void *wr_check_resize(void *memory, size_t size)
{
    void *moved = memory == NULL ? malloc(size) : realloc(memory, size);

    if (WR_UNLIKELY(moved == NULL))
        wr_check_give_up();
    return moved;
}

static inline void *wr_check_alloc(size_t size)
{
    return wr_check_resize(NULL, size);
}

/* Freed objects of one size, under the checker's lock. A sync frees them by the hundred, which is
 * past what malloc does quickly. */
typedef struct wr_spares {
    struct wr_spare {
        struct wr_spare *next;
    } * first;
    size_t count;
} wr_spares;

#ifdef __SANITIZE_ADDRESS__
enum { WR_MOST_SPARES = 1 }; /* so that it sees a use after free */
#else
enum { WR_MOST_SPARES = 1024 };
#endif

static inline void *wr_spares_take(wr_spares *spares, size_t size)
{
    struct wr_spare *spare = spares->first;

    if (spare == NULL)
        return wr_check_alloc(size);
    spares->first = spare->next;
    spares->count--;
    return spare;
}

static inline void wr_spares_give(wr_spares *spares, void *object)
{
    struct wr_spare *spare = object;

    if (spares->count == WR_MOST_SPARES) {
        free(object);
        return;
    }
    spare->next = spares->first;
    spares->first = spare;
    spares->count++;
}

static inline void wr_spares_clear(wr_spares *spares)
{
    while (spares->first != NULL)
        free(wr_spares_take(spares, sizeof(*spares->first)));
}

/* Spreads the bits of `value`, for hash tables and tree priorities. */
static inline uint64_t wr_mix(uint64_t value)
{
    value = (value ^ value >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 29) * UINT64_C(0xd6e8feb86659fd93);
    return value ^ value >> 32;
}

#endif
