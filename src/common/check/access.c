#include "common/check/access.h"

#include "common/check/heap.h"

static uint64_t word_of(const wr_access *access, size_t index)
{
    return access->mask != NULL
               ? atomic_load_explicit(&access->mask->words[index], memory_order_relaxed)
               : UINT64_MAX;
}

/* The first byte of the page from `at` on that is in both masks, or if not `inside`, that is not.
 */
static size_t next_byte(const wr_access *a, const wr_access *b, size_t at, bool inside)
{
    for (; at < WR_MASK_BYTES; at = (at / 64 + 1) * 64) {
        uint64_t both = word_of(a, at / 64) & word_of(b, at / 64);
        uint64_t sought = (inside ? both : ~both) >> at % 64;

        if (sought != 0)
            return at + (size_t)__builtin_ctzll(sought);
    }
    return WR_MASK_BYTES;
}

bool wr_accesses_meet(const wr_access *a, const wr_access *b, wr_span *common)
{
    const wr_access *masked = a->mask != NULL ? a : b, *other = masked == a ? b : a;
    uintptr_t page = masked->shape.start / WR_MASK_BYTES * WR_MASK_BYTES;

    if (!wr_shapes_meet(&a->shape, &b->shape, common))
        return false;
    if (masked->mask == NULL)
        return true;
    for (size_t at = common->start - page, end; (at = next_byte(a, b, at, true)) < WR_MASK_BYTES;
         at = end) {
        end = next_byte(a, b, at, false);

        wr_shape run = wr_shape_flat(page + at, end - at);
        if (wr_shapes_meet(&run, &other->shape, common))
            return true;
    }
    return false;
}

bool wr_same_bytes(const wr_access *a, const wr_access *b)
{
    if (memcmp(&a->shape, &b->shape, sizeof(a->shape)) != 0)
        return false;
    for (size_t i = 0; a->mask != b->mask && i < WR_MASK_BYTES / 64; i++)
        if (word_of(a, i) != word_of(b, i))
            return false;
    return true;
}

wr_mask *wr_mask_new(void)
{
    wr_mask *mask = calloc(1, sizeof(*mask));

    wr_check_allocated(mask != NULL);
    return wr_mask_retain(mask);
}

wr_mask *wr_mask_retain(wr_mask *mask)
{
    if (mask != NULL)
        atomic_fetch_add(&mask->references, 1);
    return mask;
}

void wr_mask_release(wr_mask *mask)
{
    if (mask != NULL && atomic_fetch_sub(&mask->references, 1) == 1)
        free(mask);
}
