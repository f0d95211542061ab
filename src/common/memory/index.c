/* A treap under a sequence lock. Readers write nothing, so they scale with the threads; they check
 * the version as they go, and start again if it moved. Nodes are reused but never freed. */
#include "common/memory/index.h"

#include "common/base/error.h"
#include "common/base/thread.h"

#include <stdlib.h>

#define LOAD(field) atomic_load_explicit(&(field), memory_order_acquire)
#define STORE(field, value) atomic_store_explicit(&(field), (value), memory_order_release)

typedef _Atomic(struct node *) node_link;

typedef struct node {
    node_link below, above;
    _Atomic(uintptr_t) base;
    _Atomic(size_t) size;
    _Atomic(char *) device_base;
    _Atomic(wr_slab_map *) map;
    _Atomic(weir_memory) kind;
    _Atomic(int) device;
    _Atomic(wr_origin) origin;
} node;

static struct {
    _Alignas(WR_CACHE_LINE) _Atomic(uint64_t) version; /* odd while the tree changes */
    node_link root;
} tree;

/* A shortcut for ranges of a chunk or more, such as slabs, so that a look-up need not descend: for
 * each chunk of addresses, the node that last held its final byte. A stale one fails the range
 * check. */
enum { CHUNK_SHIFT = 21, SHORTCUTS = 1 << 16 };
static node_link shortcuts[SHORTCUTS];

static pthread_mutex_t writer = PTHREAD_MUTEX_INITIALIZER;
static node *unused; /* linked by `above` */

/* A hash of the address, which stands in for a random priority. */
static uint64_t priority(node *entry)
{
    uint64_t mixed = LOAD(entry->base) * UINT64_C(0x9e3779b97f4a7c15);

    return (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

static inline void read_range(node *entry, wr_extent *range)
{
    range->base = (char *)LOAD(entry->base);
    range->size = LOAD(entry->size);
    range->device_base = LOAD(entry->device_base);
    range->kind = LOAD(entry->kind);
    range->device = LOAD(entry->device);
    range->origin = LOAD(entry->origin);
}

/* A node with a byte in [first, last]. The answer holds only if the version is still `version`. */
static inline node *search(uintptr_t first, uintptr_t last, uint64_t version)
{
    node *entry = LOAD(tree.root);

    while (entry != NULL && LOAD(tree.version) == version) {
        uintptr_t base = LOAD(entry->base);

        if (last >= base && first < base + LOAD(entry->size))
            return entry;
        entry = last < base ? LOAD(entry->below) : LOAD(entry->above);
    }
    return NULL;
}

static void add_shortcuts(node *entry)
{
    uintptr_t first = LOAD(entry->base) >> CHUNK_SHIFT;
    uintptr_t end = (LOAD(entry->base) + LOAD(entry->size)) >> CHUNK_SHIFT;

    for (uintptr_t chunk = first; chunk < end && chunk - first < SHORTCUTS; chunk++)
        STORE(shortcuts[chunk % SHORTCUTS], entry);
}

/* Such a range holds the end of the address's own chunk, or else that of the chunk before. */
static inline node *search_shortcuts(uintptr_t address)
{
    for (uintptr_t back = 0; back < 2; back++) {
        node *entry = LOAD(shortcuts[((address >> CHUNK_SHIFT) - back) % SHORTCUTS]);

        if (entry != NULL && address - LOAD(entry->base) < LOAD(entry->size))
            return entry;
    }
    return NULL;
}

static inline void narrow_to_block(wr_extent *extent, wr_slab_map *map, uintptr_t address)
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

bool wr_index_find(const void *ptr, wr_extent *extent, wr_slab_map **map)
{
    uintptr_t address = (uintptr_t)ptr;

    for (unsigned round = 0;; wr_backoff(&round)) {
        uint64_t version = LOAD(tree.version) & ~(uint64_t)1;
        node *entry = search_shortcuts(address);

        if (entry == NULL)
            entry = search(address, address, version);
        if (entry != NULL) {
            read_range(entry, extent);
            *map = LOAD(entry->map);
            narrow_to_block(extent, *map, address);
        }
        if (WR_LIKELY(LOAD(tree.version) == version))
            return entry != NULL;
    }
}

static node *search_locked(const void *ptr, size_t size)
{
    return search((uintptr_t)ptr, (uintptr_t)ptr + (size - 1), LOAD(tree.version));
}

bool wr_index_overlaps(const void *ptr, size_t size)
{
    pthread_mutex_lock(&writer);
    bool overlaps = search_locked(ptr, size) != NULL;
    pthread_mutex_unlock(&writer);
    return overlaps;
}

static node_link *toward(node *from, node *to)
{
    return LOAD(to->base) < LOAD(from->base) ? &from->below : &from->above;
}

/* The new node takes the place of the first one of lower priority, whose subtree it splits. */
static void link_node(node *entry)
{
    node_link *place = &tree.root;
    node_link *below = &entry->below;
    node_link *above = &entry->above;

    while (LOAD(*place) != NULL && priority(LOAD(*place)) > priority(entry))
        place = toward(LOAD(*place), entry);
    for (node *rest = LOAD(*place); rest != NULL;) {
        node_link **side = LOAD(rest->base) < LOAD(entry->base) ? &below : &above;

        STORE(**side, rest);
        *side = toward(rest, entry);
        rest = LOAD(**side);
    }
    STORE(*below, NULL);
    STORE(*above, NULL);
    STORE(*place, entry);
}

/* Its two subtrees are zipped together in its place. */
static void unlink_node(node *entry)
{
    node_link *place = &tree.root;
    node *below = LOAD(entry->below);
    node *above = LOAD(entry->above);

    while (LOAD(*place) != entry)
        place = toward(LOAD(*place), entry);
    while (below != NULL && above != NULL) {
        node **top = priority(below) > priority(above) ? &below : &above;

        STORE(*place, *top);
        place = toward(*top, entry);
        *top = LOAD(*place);
    }
    STORE(*place, below != NULL ? below : above);
}

static weir_status insert_locked(const wr_extent *range, wr_slab_map *map)
{
    node *known = search_locked(range->base, range->size);

    if (known != NULL)
        return wr_fail(WEIR_ERR_OVERLAP, "the %zu bytes at %p overlap the %zu that weir has at %p",
                       range->size, (void *)range->base, LOAD(known->size),
                       (void *)LOAD(known->base));

    node *entry = unused != NULL ? unused : calloc(1, sizeof(*entry));
    if (entry == NULL)
        return wr_fail_memory("the index of allocations");
    unused = LOAD(entry->above);
    atomic_fetch_add(&tree.version, 1);
    STORE(entry->base, (uintptr_t)range->base);
    STORE(entry->size, range->size);
    STORE(entry->device_base, range->device_base);
    STORE(entry->kind, range->kind);
    STORE(entry->device, range->device);
    STORE(entry->origin, range->origin);
    STORE(entry->map, map);
    link_node(entry);
    add_shortcuts(entry);
    atomic_fetch_add(&tree.version, 1);
    return WEIR_OK;
}

weir_status wr_index_insert(const wr_extent *range, wr_slab_map *map)
{
    pthread_mutex_lock(&writer);
    weir_status status = insert_locked(range, map);
    pthread_mutex_unlock(&writer);
    return status;
}

static node *starting_at(const void *base, wr_origin origin)
{
    node *entry = search_locked(base, 1);

    return entry && LOAD(entry->base) == (uintptr_t)base && LOAD(entry->origin) == origin ? entry
                                                                                          : NULL;
}

bool wr_index_erase(const void *base, wr_origin origin, wr_extent *erased)
{
    pthread_mutex_lock(&writer);
    node *entry = starting_at(base, origin);
    if (entry != NULL) {
        read_range(entry, erased);
        atomic_fetch_add(&tree.version, 1);
        unlink_node(entry);
        STORE(entry->size, 0); /* for the shortcuts that lead here */
        STORE(entry->above, unused);
        unused = entry;
        atomic_fetch_add(&tree.version, 1);
    }
    pthread_mutex_unlock(&writer);
    return entry != NULL;
}

bool wr_index_relabel(const void *base, wr_origin origin, wr_origin new_origin)
{
    pthread_mutex_lock(&writer);
    node *entry = starting_at(base, origin);
    if (entry != NULL)
        STORE(entry->origin, new_origin);
    pthread_mutex_unlock(&writer);
    return entry != NULL;
}

bool wr_index_next(const void *ptr, wr_extent *range)
{
    bool found = false;

    pthread_mutex_lock(&writer);
    for (node *entry = LOAD(tree.root); entry != NULL;) {
        bool is_above = LOAD(entry->base) > (uintptr_t)ptr;

        if (is_above)
            read_range(entry, range);
        found |= is_above;
        entry = is_above ? LOAD(entry->below) : LOAD(entry->above);
    }
    pthread_mutex_unlock(&writer);
    return found;
}
