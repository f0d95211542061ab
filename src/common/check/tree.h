/* An intrusive interval tree (a treap). Intervals may overlap and repeat. They may have gaps, so
 * that a search for one column of an array passes over the other columns. */
#ifndef WR_CHECK_TREE_H
#define WR_CHECK_TREE_H

#include "common/base/shape.h"

/* The bytes from `start` to before `end`; unless `pitch` is 0, only `width` of every `pitch`. */
typedef struct wr_bounds {
    uintptr_t start, end;
    size_t pitch, width;
} wr_bounds;

/* For the tree's user to remember something of a whole subtree. Any change there makes it 0. */
typedef struct wr_memo {
    uint64_t time;
    uint32_t sequence;
} wr_memo;

typedef struct wr_node {
    wr_bounds bytes;
    uint64_t rank; /* orders the nodes that share a start */

    struct wr_node *left, *right;
    wr_bounds cover; /* of the subtree */
    uint64_t min_rank;
    wr_memo memo;
    bool is_stale; /* so are all above it */
} wr_node;

typedef struct wr_tree {
    wr_node *root;
} wr_tree;

/* The nodes whose rank is at most `max_rank` and that may share a byte with `bytes`. That is exact
 * if neither has gaps. */
typedef struct wr_search {
    wr_bounds bytes;
    uint64_t max_rank;
    /* Returns true to end the search, and must not change the tree. NULL takes the first node. */
    bool (*accept)(wr_node *node, void *context);
    void *context;
} wr_search;

static inline wr_bounds wr_bounds_flat(uintptr_t start, size_t size)
{
    return (wr_bounds){start, start + size, 0, size};
}

wr_bounds wr_bounds_of(const wr_shape *shape);
bool wr_bounds_may_meet(const wr_bounds *a, const wr_bounds *b);

void wr_tree_insert(wr_tree *tree, wr_node *node);
void wr_tree_remove(wr_tree *tree, wr_node *node);
/* The two halves of that, for many nodes at once. Only more of the first may come between them. */
void wr_tree_detach(wr_tree *tree, wr_node *node);
void wr_tree_settle(wr_tree *tree);
/* Clears the memos of the subtrees that hold the node. */
void wr_tree_changed(wr_tree *tree, const wr_node *node);
wr_node *wr_tree_find(const wr_tree *tree, uintptr_t start, uint64_t rank);
/* Goes from the highest start and rank down. Returns the node accepted, or NULL. */
wr_node *wr_tree_search(const wr_tree *tree, const wr_search *search);

static inline wr_node *wr_tree_overlap(const wr_tree *tree, wr_bounds bytes)
{
    return wr_tree_search(tree, &(wr_search){.bytes = bytes, .max_rank = UINT64_MAX});
}

/* Spreads the bits of `value`, for ranks and keys. */
static inline uint64_t wr_mix(uint64_t value)
{
    value = (value ^ value >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 29) * UINT64_C(0xd6e8feb86659fd93);
    return value ^ value >> 32;
}

static inline uint64_t wr_mix_text(const char *text)
{
    uint64_t hash = 0;

    while (*text != '\0')
        hash = hash * 131 + (unsigned char)*text++;
    return wr_mix(hash);
}

#endif
