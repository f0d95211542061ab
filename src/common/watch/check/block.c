#include "common/watch/check/block.h"

#include "common/watch/check/heap.h"

/* Freed blocks are remembered so that a use after free can name the free. */
enum { MAX_GRAVES = 4096 };

/* A tree of a million blocks misses the cache at every level, so live blocks that are no larger
 * than a region are spread over many trees, by the region that they start in. */
enum { REGION_BYTES = 16 * 1024, REGION_TREES = 16384 };

wr_block wr_elsewhere = {.kind = WEIR_MEMORY_PAGEABLE, .device = WEIR_HOST};

/* A freed block is dying while a step from before the free is open, and then a grave. Only dying
 * blocks overlap each other. */
static wr_tree live_small[REGION_TREES], live_large, dying, graves;
static wr_list dying_by_age = {&dying_by_age, &dying_by_age};
static wr_list graves_by_age = {&graves_by_age, &graves_by_age};
static size_t grave_count;

static wr_block *block_of(wr_node *node)
{
    return node != NULL ? WR_CONTAINER(node, wr_block, node) : NULL;
}

static wr_tree *live_home(const wr_block *block)
{
    if (block->node.end - block->node.start > REGION_BYTES)
        return &live_large;
    return &live_small[block->node.start / REGION_BYTES % REGION_TREES];
}

/* For a range of a few regions at most. */
static wr_node *search_live(const wr_search *search)
{
    uintptr_t last = search->end / REGION_BYTES;
    uintptr_t regions = search->start < search->end ? last - search->start / REGION_BYTES + 2 : 0;
    wr_node *node = NULL;

    for (uintptr_t back = 0; node == NULL && back < regions; back++)
        node = wr_tree_search(&live_small[(last - back) % REGION_TREES], search);
    return node != NULL ? node : wr_tree_search(&live_large, search);
}

static void move_to(wr_block *block, wr_tree *home)
{
    if (block->home != NULL)
        wr_tree_remove(block->home, &block->node);
    grave_count -= block->home == &graves;
    grave_count += home == &graves;
    wr_list_remove(&block->in_freed);
    block->home = home;
    if (home != NULL)
        wr_tree_insert(home, &block->node);
}

static void destroy(wr_block *block)
{
    move_to(block, NULL);
    wr_step_release(block->allocated);
    wr_step_release(block->freed);
    free(block);
}

void wr_block_add(const wr_extent *extent, wr_step *allocated)
{
    wr_block *block = wr_check_alloc(sizeof(*block));

    if (block == NULL)
        return;
    /* A module's variable is there before the program asks for its address. */
    uint64_t born = extent->origin == WR_ORIGIN_GLOBAL ? 0 : allocated->time;
    uintptr_t base = (uintptr_t)extent->base;
    *block = (wr_block){.node = {.start = base, .end = base + extent->size, .rank = born},
                        .kind = extent->kind,
                        .device = extent->device,
                        .origin = extent->origin,
                        .allocated = wr_step_retain(allocated)};
    wr_list_init(&block->in_freed);
    move_to(block, live_home(block));
}

wr_block *wr_block_live(const void *base)
{
    wr_node *node =
        search_live(&(wr_search){(uintptr_t)base, (uintptr_t)base + 1, UINT64_MAX, NULL, NULL});

    return node != NULL && node->start == (uintptr_t)base ? block_of(node) : NULL;
}

void wr_block_free(wr_block *block, wr_step *freed)
{
    block->freed = wr_step_retain(freed);
    move_to(block, &dying);
    wr_list_append(&dying_by_age, &block->in_freed);
}

void wr_block_revive(wr_block *block)
{
    wr_step_release(block->freed);
    block->freed = NULL;
    move_to(block, live_home(block));
}

static bool freed_later(wr_node *node, void *time)
{
    return block_of(node)->freed->time > *(uint64_t *)time;
}

wr_block *wr_block_within(wr_span bytes, const wr_step *step)
{
    uint64_t time = step->time;
    wr_search search = {bytes.start, bytes.end, time, NULL, &time};
    wr_node *node = search_live(&search);

    search.accept = freed_later;
    return block_of(node != NULL ? node : wr_tree_search(&dying, &search));
}

typedef struct latest_free {
    uint64_t until;
    wr_block *block;
} latest_free;

static bool keep_latest(wr_node *node, void *context)
{
    latest_free *latest = context;
    wr_block *block = block_of(node);

    if (block->freed->time <= latest->until &&
        (latest->block == NULL || block->freed->time > latest->block->freed->time))
        latest->block = block;
    return false;
}

wr_block *wr_block_freed_at(uintptr_t address, uint64_t time)
{
    latest_free latest = {time, NULL};
    wr_search search = {address, address + 1, time, keep_latest, &latest};

    wr_tree_search(&graves, &search);
    wr_tree_search(&dying, &search);
    /* Unregistered memory is still the program's. */
    return latest.block != NULL && latest.block->origin != WR_ORIGIN_REGISTERED ? latest.block
                                                                                : NULL;
}

void wr_block_forget(wr_block *block)
{
    if (block->home == &graves)
        destroy(block);
}

wr_block *wr_block_next_expired(void)
{
    if (wr_list_empty(&dying_by_age))
        return NULL;

    wr_block *block = WR_CONTAINER(dying_by_age.next, wr_block, in_freed);
    if (block->freed->time >= wr_oldest_open_time())
        return NULL;
    for (wr_node *old; (old = wr_tree_overlap(&graves, block->node.start, block->node.end));)
        destroy(block_of(old));
    if (grave_count == MAX_GRAVES)
        destroy(WR_CONTAINER(graves_by_age.next, wr_block, in_freed));
    move_to(block, &graves);
    wr_list_append(&graves_by_age, &block->in_freed);
    return block;
}

static void destroy_all(wr_tree *tree)
{
    while (tree->root != NULL)
        destroy(block_of(tree->root));
}

void wr_blocks_reset(void)
{
    for (size_t i = 0; i < REGION_TREES; i++)
        destroy_all(&live_small[i]);
    destroy_all(&live_large);
    destroy_all(&dying);
    destroy_all(&graves);
}
