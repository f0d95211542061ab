/* The bytes of one allocation that an operation touches in one way. */
#ifndef WR_CHECK_ACCESS_H
#define WR_CHECK_ACCESS_H

#include "common/base/shape.h"

#include <stdatomic.h>

#define WR_NO_ITEM SIZE_MAX

/* Atomic accesses conflict with reads and writes, but not with each other. */
typedef enum wr_mode { WR_MODE_READ, WR_MODE_WRITE, WR_MODE_ATOMIC, WR_MODES } wr_mode;

enum { WR_MASK_BYTES = 4096 };

/* For accesses that have no shape: a bit for each byte of an aligned page. One thread may add bits
 * while others read them. */
typedef struct wr_mask {
    atomic_size_t references;
    _Atomic(uint64_t) words[WR_MASK_BYTES / 64];
} wr_mask;

typedef struct wr_access {
    wr_shape shape;
    wr_mode mode;
    size_t item;   /* its index in a batch, or WR_NO_ITEM */
    wr_mask *mask; /* unless NULL, only these bytes of the shape, which is a run within one page */
} wr_access;

static inline wr_access wr_access_flat(uintptr_t start, size_t size, wr_mode mode)
{
    return (wr_access){wr_shape_flat(start, size), mode, WR_NO_ITEM, NULL};
}

/* Finds the first run of bytes that is in both. */
bool wr_accesses_meet(const wr_access *a, const wr_access *b, wr_span *common);
bool wr_same_bytes(const wr_access *a, const wr_access *b);

/* Empty, with one reference; NULL if there is no memory. The other two take NULL. */
wr_mask *wr_mask_new(void);
wr_mask *wr_mask_retain(wr_mask *mask);
void wr_mask_release(wr_mask *mask);

/* The bytes lie within the mask's page. */
static inline void wr_mask_add(wr_mask *mask, uintptr_t address, size_t size)
{
    for (size_t at = address % WR_MASK_BYTES, bits; size != 0; at += bits, size -= bits) {
        _Atomic(uint64_t) *word = &mask->words[at / 64];

        bits = wr_min(size, 64 - at % 64);
        atomic_store_explicit(word,
                              atomic_load_explicit(word, memory_order_relaxed) |
                                  UINT64_MAX >> (64 - bits) << at % 64,
                              memory_order_relaxed);
    }
}

#endif
