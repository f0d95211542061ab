/* An intrusive interval tree (a treap). Intervals may overlap and repeat. */
#ifndef WR_CHECK_TREE_H
#define WR_CHECK_TREE_H

#include "common/base/macros.h"

typedef struct wr_node {
    uintptr_t start, end; /* `end` is exclusive */
    uint64_t rank;        /* orders the nodes that share a start */

    struct wr_node *left, *right;
    uintptr_t max_end; /* over the subtree */
    uint64_t min_rank;
} wr_node;

typedef struct wr_tree {
    wr_node *root;
} wr_tree;

/* The nodes that share a byte with [start, end) and whose rank is at most `max_rank`. */
typedef struct wr_search {
    uintptr_t start, end;
    uint64_t max_rank;
    /* Returns true to end the search, and must not change the tree. NULL takes the first node. */
    bool (*accept)(wr_node *node, void *context);
    void *context;
} wr_search;

void wr_tree_insert(wr_tree *tree, wr_node *node);
void wr_tree_remove(wr_tree *tree, wr_node *node);
wr_node *wr_tree_find(const wr_tree *tree, uintptr_t start, uint64_t rank);
/* Goes from the highest start and rank down. Returns the node accepted, or NULL. */
wr_node *wr_tree_search(const wr_tree *tree, const wr_search *search);

static inline wr_node *wr_tree_overlap(const wr_tree *tree, uintptr_t start, uintptr_t end)
{
    return wr_tree_search(tree, &(wr_search){.start = start, .end = end, .max_rank = UINT64_MAX});
}

#endif
