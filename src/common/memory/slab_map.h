/* Where a slab's blocks start, readable without a lock. Every live block is there, and a freed one
 * stays, with size 0, until it merges into the one before it.
 *
 * A reader finds the nearest start at or below an address. For an address in a live block that
 * answer cannot change, whatever happens to the slab's other blocks. Maps are reused but never
 * freed, so a reader that is late finds nonsense at worst, which the index's version then shows. */
#ifndef WR_MEMORY_SLAB_MAP_H
#define WR_MEMORY_SLAB_MAP_H

#include "common/base/macros.h"

#include <stdatomic.h>

enum { WR_SLAB_GRANULES = 8192, WR_SLAB_WORDS = WR_SLAB_GRANULES / 64 };

typedef struct wr_slab_map {
    _Atomic(struct wr_pool *) pool; /* whose lock guards writes; NULL while the map is unused */
    _Atomic(unsigned) shift;        /* a granule has 2^shift bytes */
    _Atomic(uintptr_t) base;
    atomic_bool exported; /* it has shares, or another process may have it mapped */
    struct wr_slab_map *next_unused;
    _Atomic(uint64_t) summary[WR_SLAB_WORDS / 64]; /* a bit for each word of `starts` in use */
    _Atomic(uint64_t) starts[WR_SLAB_WORDS];
    struct {
        _Atomic(size_t) requested;
        _Atomic(struct wr_block *) block; /* NULL unless one starts here */
    } granules[WR_SLAB_GRANULES];
} wr_slab_map;

/* The node may be followed only under the pool's lock. */
static inline struct wr_block *wr_slab_map_block(wr_slab_map *map, size_t granule)
{
    return atomic_load_explicit(&map->granules[granule].block, memory_order_relaxed);
}

/* Marks the live block that starts at `ptr` as freed, and gives its size. NULL if there is none. */
static inline struct wr_block *wr_slab_map_end(wr_slab_map *map, const void *ptr, size_t *requested)
{
    size_t offset = (uintptr_t)ptr - atomic_load(&map->base);
    unsigned shift = atomic_load(&map->shift);
    size_t granule = (offset >> shift) % WR_SLAB_GRANULES;

    if (granule << shift != offset)
        return NULL;
    *requested = atomic_load_explicit(&map->granules[granule].requested, memory_order_relaxed);
    atomic_store_explicit(&map->granules[granule].requested, 0, memory_order_release);
    return *requested > 0 ? wr_slab_map_block(map, granule) : NULL;
}

/* Only one thread writes at a time, so it needs no read-modify-write. */
static inline uint64_t wr_bit_put(_Atomic(uint64_t) *word, size_t bit, bool set)
{
    uint64_t mask = (uint64_t)1 << bit % 64;
    uint64_t old = atomic_load_explicit(word, memory_order_relaxed);
    uint64_t value = set ? old | mask : old & ~mask;

    atomic_store_explicit(word, value, memory_order_release);
    return value;
}

/* A NULL block clears the entry. */
static inline void wr_slab_map_put(wr_slab_map *map, size_t granule, struct wr_block *block,
                                   size_t requested)
{
    size_t word = granule / 64;
    bool had_start = wr_slab_map_block(map, granule) != NULL;

    atomic_store_explicit(&map->granules[granule].block, block, memory_order_relaxed);
    atomic_store_explicit(&map->granules[granule].requested, requested, memory_order_release);
    if (had_start == (block != NULL))
        return;
    uint64_t starts = wr_bit_put(&map->starts[word], granule, block != NULL);
    (void)wr_bit_put(&map->summary[word / 64], word, starts != 0);
}

/* The highest set bit below `end`, plus one; 0 if there is none. Reads from `first_word` up. */
static inline size_t wr_bits_below(_Atomic(uint64_t) *words, size_t first_word, size_t end)
{
    for (; end > first_word * 64; end = (end - 1) / 64 * 64) {
        size_t last = end - 1;
        uint64_t bits = atomic_load_explicit(&words[last / 64], memory_order_acquire)
                        << (63 - last % 64);
        if (bits != 0)
            return end - (size_t)__builtin_clzll(bits);
    }
    return 0;
}

/* The live block that holds `offset`: where it starts, and the size that was asked for. */
static inline bool wr_slab_map_find(wr_slab_map *map, size_t offset, size_t *start, size_t *size)
{
    unsigned shift = atomic_load_explicit(&map->shift, memory_order_acquire);
    size_t granule = (offset >> shift) % WR_SLAB_GRANULES;

    /* A block's own start, as in a free, spares the bitmap's cache misses. */
    if (granule << shift == offset) {
        *start = offset;
        *size = atomic_load_explicit(&map->granules[granule].requested, memory_order_acquire);
        if (*size > 0)
            return true;
    }

    size_t after = wr_bits_below(map->starts, granule / 64, granule + 1);
    if (after == 0) {
        size_t words = wr_bits_below(map->summary, 0, granule / 64);
        after = words > 0 ? wr_bits_below(map->starts, words - 1, words * 64) : 0;
    }
    if (after == 0)
        return false;
    *start = (after - 1) << shift;
    *size = atomic_load_explicit(&map->granules[after - 1].requested, memory_order_acquire);
    return offset - *start < *size;
}

#endif
