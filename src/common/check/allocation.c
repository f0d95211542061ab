#include "common/check/allocation.h"

#include "common/check/heap.h"

/* Freed allocations are remembered so that a use after free can name the free. */
enum { MAX_GRAVES = 4096, MOST_SIBLINGS = 15 };

/* A tree of a million allocations misses the cache at every level, so live allocations that are no
 * larger than a region are spread over many trees, by the region that they start in. */
enum { REGION_BYTES = 16 * 1024, REGION_TREES = 16384 };

wr_allocation wr_elsewhere = {.kind = WEIR_MEMORY_PAGEABLE, .device = WEIR_HOST};

/* A freed allocation is dying while a step from before the free is open, and then a grave. Only
 * dying allocations overlap each other. */
static wr_tree live_small[REGION_TREES], live_large, dying, graves;
static wr_list dying_by_age = {&dying_by_age, &dying_by_age};
static wr_list graves_by_age = {&graves_by_age, &graves_by_age};
static size_t grave_count;

static wr_allocation *allocation_of(wr_node *node)
{
    return node != NULL ? WR_CONTAINER(node, wr_allocation, node) : NULL;
}

static wr_tree *live_home(const wr_allocation *allocation)
{
    if (allocation->node.bytes.width > REGION_BYTES)
        return &live_large;
    return &live_small[allocation->node.bytes.start / REGION_BYTES % REGION_TREES];
}

/* For a range of a few regions at most. */
static wr_node *search_live(const wr_search *search)
{
    uintptr_t last = search->bytes.end / REGION_BYTES;
    uintptr_t regions = last - search->bytes.start / REGION_BYTES + 2;
    wr_node *node = NULL;

    for (uintptr_t back = 0; node == NULL && back < regions; back++)
        node = wr_tree_search(&live_small[(last - back) % REGION_TREES], search);
    return node != NULL ? node : wr_tree_search(&live_large, search);
}

static bool is_live_home(const wr_tree *home)
{
    return home != NULL && home != &dying && home != &graves;
}

static void move_to(wr_allocation *allocation, wr_tree *home)
{
    if (allocation->home != NULL)
        wr_tree_remove(allocation->home, &allocation->node);
    allocation->allocated->stack->live_allocations +=
        (size_t)is_live_home(home) - is_live_home(allocation->home);
    grave_count -= allocation->home == &graves;
    grave_count += home == &graves;
    wr_list_remove(&allocation->in_freed);
    allocation->home = home;
    if (home != NULL)
        wr_tree_insert(home, &allocation->node);
}

static void destroy(wr_allocation *allocation)
{
    move_to(allocation, NULL);
    wr_step_release(allocation->allocated);
    wr_step_release(allocation->freed);
    free(allocation);
}

void wr_allocation_add(const wr_extent *extent, wr_step *allocated)
{
    wr_allocation *allocation = wr_check_alloc(sizeof(*allocation));

    if (allocation == NULL)
        return;
    /* A module's variable is there before the program asks for its address. */
    uint64_t born = extent->origin == WR_ORIGIN_GLOBAL ? 0 : allocated->time;
    *allocation = (wr_allocation){
        .node = {.bytes = wr_bounds_flat((uintptr_t)extent->base, extent->size), .rank = born},
        .kind = extent->kind,
        .device = extent->device,
        .origin = extent->origin,
        .allocated = wr_step_retain(allocated),
        .sibling = (unsigned)wr_min(allocated->stack->live_allocations, MOST_SIBLINGS)};
    wr_list_init(&allocation->in_freed);
    move_to(allocation, live_home(allocation));
}

wr_allocation *wr_allocation_live(const void *base)
{
    wr_node *node =
        search_live(&(wr_search){wr_bounds_flat((uintptr_t)base, 1), UINT64_MAX, NULL, NULL});

    return node != NULL && node->bytes.start == (uintptr_t)base ? allocation_of(node) : NULL;
}

void wr_allocation_free(wr_allocation *allocation, wr_step *freed)
{
    allocation->freed = wr_step_retain(freed);
    move_to(allocation, &dying);
    wr_list_append(&dying_by_age, &allocation->in_freed);
}

void wr_allocation_revive(wr_allocation *allocation)
{
    wr_step_release(allocation->freed);
    allocation->freed = NULL;
    move_to(allocation, live_home(allocation));
}

static bool freed_later(wr_node *node, void *time)
{
    return allocation_of(node)->freed->time > *(uint64_t *)time;
}

wr_allocation *wr_allocation_within(wr_bounds bytes, uint64_t time)
{
    wr_search search = {bytes, time, NULL, &time};
    wr_node *node = bytes.start < bytes.end ? search_live(&search) : NULL;

    search.accept = freed_later;
    return allocation_of(node != NULL ? node : wr_tree_search(&dying, &search));
}

void wr_allocations_each_live(bool (*visit)(wr_node *node, void *context), void *context)
{
    wr_search search = {wr_bounds_flat(0, UINTPTR_MAX), UINT64_MAX, visit, context};

    wr_tree_search(&live_large, &search);
    for (size_t i = 0; i < REGION_TREES; i++)
        wr_tree_search(&live_small[i], &search);
}

typedef struct latest_free {
    uint64_t until;
    wr_allocation *allocation;
} latest_free;

static bool keep_latest(wr_node *node, void *context)
{
    latest_free *latest = context;
    wr_allocation *allocation = allocation_of(node);

    if (allocation->freed->time <= latest->until &&
        (latest->allocation == NULL || allocation->freed->time > latest->allocation->freed->time))
        latest->allocation = allocation;
    return false;
}

wr_allocation *wr_allocation_freed_at(uintptr_t address, uint64_t time)
{
    latest_free latest = {time, NULL};
    wr_search search = {wr_bounds_flat(address, 1), time, keep_latest, &latest};

    wr_tree_search(&graves, &search);
    wr_tree_search(&dying, &search);
    /* Unregistered memory is still the program's. */
    return latest.allocation != NULL && latest.allocation->origin != WR_ORIGIN_REGISTERED
               ? latest.allocation
               : NULL;
}

void wr_allocation_forget(wr_allocation *allocation)
{
    if (allocation->home == &graves)
        destroy(allocation);
}

wr_allocation *wr_allocation_next_expired(void)
{
    if (wr_list_empty(&dying_by_age))
        return NULL;

    wr_allocation *allocation = WR_CONTAINER(dying_by_age.next, wr_allocation, in_freed);
    if (allocation->freed->time >= wr_oldest_open_time())
        return NULL;
    for (wr_node *old; (old = wr_tree_overlap(&graves, allocation->node.bytes));)
        destroy(allocation_of(old));
    if (grave_count == MAX_GRAVES)
        destroy(WR_CONTAINER(graves_by_age.next, wr_allocation, in_freed));
    move_to(allocation, &graves);
    wr_list_append(&graves_by_age, &allocation->in_freed);
    return allocation;
}

static void destroy_all(wr_tree *tree)
{
    while (tree->root != NULL)
        destroy(allocation_of(tree->root));
}

void wr_allocations_reset(void)
{
    for (size_t i = 0; i < REGION_TREES; i++)
        destroy_all(&live_small[i]);
    destroy_all(&live_large);
    destroy_all(&dying);
    destroy_all(&graves);
}
