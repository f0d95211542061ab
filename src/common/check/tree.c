#include "common/check/tree.h"

#include "common/check/heap.h"

static uint64_t priority(const wr_node *node)
{
    return wr_mix((uintptr_t)node);
}

static bool precedes(const wr_node *a, const wr_node *b)
{
    if (a->start != b->start)
        return a->start < b->start;
    if (a->rank != b->rank)
        return a->rank < b->rank;
    return (uintptr_t)a < (uintptr_t)b;
}

static void include(wr_node *node, const wr_node *below)
{
    if (below == NULL)
        return;
    if (below->max_end > node->max_end)
        node->max_end = below->max_end;
    if (below->min_rank < node->min_rank)
        node->min_rank = below->min_rank;
}

static wr_node *refresh(wr_node *node)
{
    node->max_end = node->end;
    node->min_rank = node->rank;
    include(node, node->left);
    include(node, node->right);
    return node;
}

static void split(wr_node *root, const wr_node *key, wr_node **before, wr_node **after)
{
    if (root == NULL) {
        *before = NULL;
        *after = NULL;
    } else if (precedes(root, key)) {
        split(root->right, key, &root->right, after);
        *before = refresh(root);
    } else {
        split(root->left, key, before, &root->left);
        *after = refresh(root);
    }
}

static wr_node *merge(wr_node *before, wr_node *after)
{
    if (before == NULL || after == NULL)
        return before != NULL ? before : after;
    if (priority(before) > priority(after)) {
        before->right = merge(before->right, after);
        return refresh(before);
    }
    after->left = merge(before, after->left);
    return refresh(after);
}

void wr_tree_insert(wr_tree *tree, wr_node *node)
{
    wr_node **link = &tree->root;
    uint64_t own = priority(node);

    node->max_end = node->end;
    node->min_rank = node->rank;
    while (*link != NULL && priority(*link) > own) {
        include(*link, node);
        link = precedes(node, *link) ? &(*link)->left : &(*link)->right;
    }
    split(*link, node, &node->left, &node->right);
    *link = refresh(node);
}

static wr_node *without(wr_node *root, const wr_node *node)
{
    if (root == node)
        return merge(root->left, root->right);
    if (precedes(node, root))
        root->left = without(root->left, node);
    else
        root->right = without(root->right, node);
    /* Reading the other child is a cache miss, and seldom needed. */
    return root->max_end == node->end || root->min_rank == node->rank ? refresh(root) : root;
}

void wr_tree_remove(wr_tree *tree, wr_node *node)
{
    tree->root = without(tree->root, node);
}

wr_node *wr_tree_find(const wr_tree *tree, uintptr_t start, uint64_t rank)
{
    wr_node *node = tree->root;

    while (node != NULL && (node->start != start || node->rank != rank)) {
        bool lower = node->start != start ? start < node->start : rank < node->rank;
        node = lower ? node->left : node->right;
    }
    return node;
}

static wr_node *search_below(wr_node *node, const wr_search *search)
{
    for (; node != NULL; node = node->left) {
        if (node->max_end <= search->start || node->min_rank > search->max_rank)
            break;
        if (node->start >= search->end)
            continue;
        wr_node *found = search_below(node->right, search);
        if (found != NULL)
            return found;
        if (node->end > search->start && node->rank <= search->max_rank &&
            (search->accept == NULL || search->accept(node, search->context)))
            return node;
    }
    return NULL;
}

wr_node *wr_tree_search(const wr_tree *tree, const wr_search *search)
{
    return search_below(tree->root, search);
}
