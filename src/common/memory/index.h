/* The address ranges that weir knows: a treap under a sequence lock. Readers write nothing, so they
 * scale with the threads; they check the version as they go, and start again if it moved. Reading
 * is all inline, since every copy and fill starts here. */
#ifndef WR_MEMORY_INDEX_H
#define WR_MEMORY_INDEX_H

#include "common/base/extent.h"
#include "common/base/thread.h"
#include "common/memory/slab_map.h"

/* `map` is NULL unless the range is a slab. WEIR_ERR_OVERLAP if a byte is known already, but
 * imported ranges that overlap become one, which `range` is then set to. */
weir_status wr_index_insert(wr_extent *range, wr_slab_map *map);
/* Each acts on the range of that origin that starts at `base`, and is false if there is none. */
bool wr_index_erase(const void *base, wr_origin origin, wr_extent *erased);
bool wr_index_relabel(const void *base, wr_origin origin, wr_origin new_origin);

/* The range that holds `ptr`, which for a pool block is its slab. Gives a number that no other
 * range has had, or 0 if there is none. */
uint64_t wr_index_whole(const void *ptr, wr_extent *range, wr_slab_map **map);
bool wr_index_overlaps(const void *ptr, size_t size);
/* For shutdown: the range with the lowest base above `ptr`. */
bool wr_index_next(const void *ptr, wr_extent *range);

#define WR_LOAD(field) atomic_load_explicit(&(field), memory_order_acquire)
#define WR_STORE(field, value) atomic_store_explicit(&(field), (value), memory_order_release)

typedef _Atomic(struct wr_index_node *) wr_index_link;

typedef struct wr_index_node {
    wr_index_link below, above;
    _Atomic(uintptr_t) base;
    _Atomic(size_t) size;
    _Atomic(char *) device_base;
    _Atomic(wr_slab_map *) map;
    _Atomic(weir_memory) kind;
    _Atomic(int) device;
    _Atomic(wr_origin) origin;
    uint64_t serial; /* only under the writers' lock */
} wr_index_node;

typedef struct wr_index_tree {
    _Alignas(WR_CACHE_LINE) _Atomic(uint64_t) version; /* odd while the tree changes */
    wr_index_link root;
} wr_index_tree;

extern wr_index_tree wr_index;

/* A shortcut for ranges of a chunk or more, such as slabs, so that a look-up need not descend: for
 * each chunk of addresses, the node that last held its final byte. A stale one fails the range
 * check. */
enum { WR_CHUNK_SHIFT = 21, WR_SHORTCUTS = 1 << 16 };
extern wr_index_link wr_index_shortcuts[WR_SHORTCUTS];

WR_INLINE void wr_index_read(wr_index_node *entry, wr_extent *range)
{
    range->base = (char *)WR_LOAD(entry->base);
    range->size = WR_LOAD(entry->size);
    range->device_base = WR_LOAD(entry->device_base);
    range->kind = WR_LOAD(entry->kind);
    range->device = WR_LOAD(entry->device);
    range->origin = WR_LOAD(entry->origin);
}

/* A node with a byte in [first, last]. The answer holds only if the version is still `version`. */
WR_INLINE wr_index_node *wr_index_search(uintptr_t first, uintptr_t last, uint64_t version)
{
    wr_index_node *entry = WR_LOAD(wr_index.root);

    while (entry != NULL && WR_LOAD(wr_index.version) == version) {
        uintptr_t base = WR_LOAD(entry->base);

        if (last >= base && first < base + WR_LOAD(entry->size))
            return entry;
        entry = last < base ? WR_LOAD(entry->below) : WR_LOAD(entry->above);
    }
    return NULL;
}

/* Such a range holds the end of the address's own chunk, or else that of the chunk before. */
WR_INLINE wr_index_node *wr_index_try_shortcuts(uintptr_t address)
{
    for (uintptr_t back = 0; back < 2; back++) {
        wr_index_node *entry =
            WR_LOAD(wr_index_shortcuts[((address >> WR_CHUNK_SHIFT) - back) % WR_SHORTCUTS]);

        if (entry != NULL && address - WR_LOAD(entry->base) < WR_LOAD(entry->size))
            return entry;
    }
    return NULL;
}

WR_INLINE void wr_index_narrow(wr_extent *extent, wr_slab_map *map, uintptr_t address)
{
    size_t start = 0;
    size_t size = 0;

    if (map != NULL && wr_slab_map_find(map, address - (uintptr_t)extent->base, &start, &size)) {
        extent->base += start;
        extent->device_base = extent->base;
        extent->size = size;
    } else if (map != NULL || extent->origin == WR_ORIGIN_POOL_GAP) {
        *extent = (wr_extent){
            .kind = extent->kind, .device = extent->device, .origin = WR_ORIGIN_POOL_GAP};
    }
}

/* Like wr_extent_find. `*map` is the slab's, or NULL. */
WR_INLINE bool wr_index_find(const void *ptr, wr_extent *extent, wr_slab_map **map)
{
    uintptr_t address = (uintptr_t)ptr;

    for (unsigned round = 0;; wr_backoff(&round)) {
        uint64_t version = WR_LOAD(wr_index.version) & ~(uint64_t)1;
        wr_index_node *entry = wr_index_try_shortcuts(address);

        if (entry == NULL)
            entry = wr_index_search(address, address, version);
        if (entry != NULL) {
            wr_index_read(entry, extent);
            *map = WR_LOAD(entry->map);
            wr_index_narrow(extent, *map, address);
        }
        if (WR_LIKELY(WR_LOAD(wr_index.version) == version))
            return entry != NULL;
    }
}

#endif
