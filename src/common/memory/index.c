/* Changing the index. Nodes are reused but never freed, since a reader may still be on one. */
#include "common/memory/index.h"

#include "common/base/error.h"

#include <stdlib.h>

wr_index_tree wr_index;
wr_index_link wr_index_shortcuts[WR_SHORTCUTS];

static pthread_mutex_t writer = PTHREAD_MUTEX_INITIALIZER;
static wr_index_node *unused; /* linked by `above` */

/* A hash of the address, which stands in for a random priority. */
static uint64_t priority(wr_index_node *entry)
{
    uint64_t mixed = WR_LOAD(entry->base) * UINT64_C(0x9e3779b97f4a7c15);

    return (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

static void add_shortcuts(wr_index_node *entry)
{
    uintptr_t first = WR_LOAD(entry->base) >> WR_CHUNK_SHIFT;
    uintptr_t end = (WR_LOAD(entry->base) + WR_LOAD(entry->size)) >> WR_CHUNK_SHIFT;

    for (uintptr_t chunk = first; chunk < end && chunk - first < WR_SHORTCUTS; chunk++)
        WR_STORE(wr_index_shortcuts[chunk % WR_SHORTCUTS], entry);
}

static wr_index_node *search_locked(const void *ptr, size_t size)
{
    return wr_index_search((uintptr_t)ptr, (uintptr_t)ptr + (size - 1), WR_LOAD(wr_index.version));
}

bool wr_index_overlaps(const void *ptr, size_t size)
{
    pthread_mutex_lock(&writer);
    bool overlaps = search_locked(ptr, size) != NULL;
    pthread_mutex_unlock(&writer);
    return overlaps;
}

uint64_t wr_index_whole(const void *ptr, wr_extent *range, wr_slab_map **map)
{
    pthread_mutex_lock(&writer);
    wr_index_node *entry = search_locked(ptr, 1);
    uint64_t serial = entry != NULL ? entry->serial : 0;
    if (entry != NULL) {
        wr_index_read(entry, range);
        *map = WR_LOAD(entry->map);
    }
    pthread_mutex_unlock(&writer);
    return serial;
}

static wr_index_link *toward(wr_index_node *from, wr_index_node *to)
{
    return WR_LOAD(to->base) < WR_LOAD(from->base) ? &from->below : &from->above;
}

/* The new node takes the place of the first one of lower priority, whose subtree it splits. */
static void link_node(wr_index_node *entry)
{
    wr_index_link *place = &wr_index.root;
    wr_index_link *below = &entry->below;
    wr_index_link *above = &entry->above;

    while (WR_LOAD(*place) != NULL && priority(WR_LOAD(*place)) > priority(entry))
        place = toward(WR_LOAD(*place), entry);
    for (wr_index_node *rest = WR_LOAD(*place); rest != NULL;) {
        wr_index_link **side = WR_LOAD(rest->base) < WR_LOAD(entry->base) ? &below : &above;

        WR_STORE(**side, rest);
        *side = toward(rest, entry);
        rest = WR_LOAD(**side);
    }
    WR_STORE(*below, NULL);
    WR_STORE(*above, NULL);
    WR_STORE(*place, entry);
}

/* Its two subtrees are zipped together in its place. */
static void unlink_node(wr_index_node *entry)
{
    wr_index_link *place = &wr_index.root;
    wr_index_node *below = WR_LOAD(entry->below);
    wr_index_node *above = WR_LOAD(entry->above);

    while (WR_LOAD(*place) != entry)
        place = toward(WR_LOAD(*place), entry);
    while (below != NULL && above != NULL) {
        wr_index_node **top = priority(below) > priority(above) ? &below : &above;

        WR_STORE(*place, *top);
        place = toward(*top, entry);
        *top = WR_LOAD(*place);
    }
    WR_STORE(*place, below != NULL ? below : above);
}

static void remove_node(wr_index_node *entry)
{
    unlink_node(entry);
    WR_STORE(entry->size, 0); /* for the shortcuts that lead here */
    WR_STORE(entry->above, unused);
    unused = entry;
}

static void absorb(wr_extent *range, wr_index_node *entry)
{
    size_t end =
        wr_max((uintptr_t)range->base + range->size, WR_LOAD(entry->base) + WR_LOAD(entry->size));

    range->device_base = range->base = (char *)wr_min((uintptr_t)range->base, WR_LOAD(entry->base));
    range->size = end - (uintptr_t)range->base;
    remove_node(entry);
}

static weir_status insert_locked(wr_extent *range, wr_slab_map *map)
{
    wr_index_node *known = search_locked(range->base, range->size);

    if (known != NULL &&
        (range->origin != WR_ORIGIN_IMPORTED || WR_LOAD(known->origin) != range->origin))
        return wr_fail(WEIR_ERR_OVERLAP, "the %zu bytes at %p overlap the %zu that weir has at %p",
                       range->size, (void *)range->base, WR_LOAD(known->size),
                       (void *)WR_LOAD(known->base));

    wr_index_node *entry = unused != NULL ? unused : calloc(1, sizeof(*entry));
    if (entry == NULL)
        return wr_fail_memory("the index of allocations");
    unused = WR_LOAD(entry->above);
    entry->serial = atomic_fetch_add(&wr_index.version, 1) + 1;
    for (; known != NULL; known = search_locked(range->base, range->size))
        absorb(range, known);
    WR_STORE(entry->base, (uintptr_t)range->base);
    WR_STORE(entry->size, range->size);
    WR_STORE(entry->device_base, range->device_base);
    WR_STORE(entry->kind, range->kind);
    WR_STORE(entry->device, range->device);
    WR_STORE(entry->origin, range->origin);
    WR_STORE(entry->map, map);
    link_node(entry);
    add_shortcuts(entry);
    atomic_fetch_add(&wr_index.version, 1);
    return WEIR_OK;
}

weir_status wr_index_insert(wr_extent *range, wr_slab_map *map)
{
    pthread_mutex_lock(&writer);
    weir_status status = insert_locked(range, map);
    pthread_mutex_unlock(&writer);
    return status;
}

static wr_index_node *starting_at(const void *base, wr_origin origin)
{
    wr_index_node *entry = search_locked(base, 1);

    return entry && WR_LOAD(entry->base) == (uintptr_t)base && WR_LOAD(entry->origin) == origin
               ? entry
               : NULL;
}

bool wr_index_erase(const void *base, wr_origin origin, wr_extent *erased)
{
    pthread_mutex_lock(&writer);
    wr_index_node *entry = starting_at(base, origin);
    if (entry != NULL) {
        wr_index_read(entry, erased);
        atomic_fetch_add(&wr_index.version, 1);
        remove_node(entry);
        atomic_fetch_add(&wr_index.version, 1);
    }
    pthread_mutex_unlock(&writer);
    return entry != NULL;
}

bool wr_index_relabel(const void *base, wr_origin origin, wr_origin new_origin)
{
    pthread_mutex_lock(&writer);
    wr_index_node *entry = starting_at(base, origin);
    if (entry != NULL)
        WR_STORE(entry->origin, new_origin);
    pthread_mutex_unlock(&writer);
    return entry != NULL;
}

bool wr_index_next(const void *ptr, wr_extent *range)
{
    bool found = false;

    pthread_mutex_lock(&writer);
    for (wr_index_node *entry = WR_LOAD(wr_index.root); entry != NULL;) {
        bool is_above = WR_LOAD(entry->base) > (uintptr_t)ptr;

        if (is_above)
            wr_index_read(entry, range);
        found |= is_above;
        entry = is_above ? WR_LOAD(entry->below) : WR_LOAD(entry->above);
    }
    pthread_mutex_unlock(&writer);
    return found;
}
