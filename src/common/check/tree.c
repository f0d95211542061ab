#include "common/check/tree.h"

wr_bounds wr_bounds_of(const wr_shape *shape)
{
    wr_bounds bounds = {shape->start, wr_shape_end(shape), shape->pitch, shape->width};

    if (shape->height == 1)
        bounds.pitch = 0;
    if (shape->depth > 1 && shape->slice % shape->pitch != 0)
        return (wr_bounds){bounds.start, bounds.end, shape->slice, wr_shape_plane_span(shape)};
    return bounds;
}

/* Bytes without gaps fit any pitch. 0 if there is none that both fit. */
static size_t common_pitch(const wr_bounds *a, const wr_bounds *b)
{
    return a->pitch == b->pitch || a->pitch == 0 || b->pitch == 0 ? a->pitch | b->pitch : 0;
}

/* Columns of one array start in its first row, and a division is slow. */
static size_t column_of(size_t offset, size_t pitch)
{
    return offset < pitch ? offset : offset % pitch;
}

bool wr_bounds_may_meet(const wr_bounds *a, const wr_bounds *b)
{
    const wr_bounds *low = a->start < b->start ? a : b, *high = low == a ? b : a;
    size_t pitch = common_pitch(a, b);

    if (high->start >= low->end || pitch == 0)
        return high->start < low->end;

    size_t column = column_of(high->start - low->start, pitch);
    return column < low->width || high->width > pitch - column;
}

static WR_NOINLINE wr_bounds join_with_gaps(const wr_bounds *a, const wr_bounds *b)
{
    const wr_bounds *low = a->start < b->start ? a : b, *high = low == a ? b : a;
    size_t pitch = common_pitch(a, b), end = wr_max(a->end, b->end);
    size_t width =
        pitch != 0 ? wr_max(low->width, column_of(high->start - low->start, pitch) + high->width)
                   : 0;

    return width < pitch ? (wr_bounds){low->start, end, pitch, width}
                         : wr_bounds_flat(low->start, end - low->start);
}

WR_INLINE void extend(wr_bounds *cover, const wr_bounds *bytes)
{
    uintptr_t start = wr_min(cover->start, bytes->start);

    *cover = (cover->pitch | bytes->pitch) != 0
                 ? join_with_gaps(cover, bytes)
                 : wr_bounds_flat(start, wr_max(cover->end, bytes->end) - start);
}

static uint64_t priority(const wr_node *node)
{
    return wr_mix((uintptr_t)node);
}

static bool precedes(const wr_node *a, const wr_node *b)
{
    if (a->bytes.start != b->bytes.start)
        return a->bytes.start < b->bytes.start;
    if (a->rank != b->rank)
        return a->rank < b->rank;
    return (uintptr_t)a < (uintptr_t)b;
}

WR_INLINE void include(wr_node *node, const wr_node *below)
{
    if (below == NULL)
        return;
    node->memo.time = 0;
    extend(&node->cover, &below->cover);
    if (below->min_rank < node->min_rank)
        node->min_rank = below->min_rank;
}

static wr_node *refresh(wr_node *node)
{
    node->cover = node->bytes;
    node->min_rank = node->rank;
    node->memo.time = 0;
    node->is_stale = false;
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

void wr_tree_insert(wr_tree *tree, wr_node *node)
{
    wr_node **link = &tree->root;
    uint64_t own = priority(node);

    node->cover = node->bytes;
    node->min_rank = node->rank;
    while (*link != NULL && priority(*link) > own) {
        include(*link, node);
        link = precedes(node, *link) ? &(*link)->left : &(*link)->right;
    }
    split(*link, node, &node->left, &node->right);
    *link = refresh(node);
}

void wr_tree_detach(wr_tree *tree, wr_node *node)
{
    wr_node **link = &tree->root, *before = node->left, *after = node->right;

    for (; *link != node; link = precedes(node, *link) ? &(*link)->left : &(*link)->right)
        (*link)->is_stale = true;
    while (before != NULL && after != NULL) {
        wr_node *top = *link = priority(before) > priority(after) ? before : after;

        top->is_stale = true;
        if (top == before)
            before = *(link = &top->right);
        else
            after = *(link = &top->left);
    }
    *link = before != NULL ? before : after;
}

static void refresh_stale(wr_node *node)
{
    if (node == NULL || !node->is_stale)
        return;
    refresh_stale(node->left);
    refresh_stale(node->right);
    refresh(node);
}

void wr_tree_settle(wr_tree *tree)
{
    refresh_stale(tree->root);
}

void wr_tree_remove(wr_tree *tree, wr_node *node)
{
    wr_tree_detach(tree, node);
    wr_tree_settle(tree);
}

void wr_tree_changed(wr_tree *tree, const wr_node *node)
{
    for (wr_node *at = tree->root;; at = precedes(node, at) ? at->left : at->right) {
        at->memo.time = 0;
        if (at == node)
            return;
    }
}

wr_node *wr_tree_find(const wr_tree *tree, uintptr_t start, uint64_t rank)
{
    wr_node *node = tree->root;

    while (node != NULL && (node->bytes.start != start || node->rank != rank)) {
        bool lower = node->bytes.start != start ? start < node->bytes.start : rank < node->rank;
        node = lower ? node->left : node->right;
    }
    return node;
}

static wr_node *search_below(wr_node *node, const wr_search *search)
{
    for (; node != NULL; node = node->left) {
        if (!wr_bounds_may_meet(&node->cover, &search->bytes) || node->min_rank > search->max_rank)
            break;
        if (node->bytes.start >= search->bytes.end)
            continue;
        wr_node *found = search_below(node->right, search);
        if (found != NULL)
            return found;
        if (wr_bounds_may_meet(&node->bytes, &search->bytes) && node->rank <= search->max_rank &&
            (search->accept == NULL || search->accept(node, search->context)))
            return node;
    }
    return NULL;
}

wr_node *wr_tree_search(const wr_tree *tree, const wr_search *search)
{
    return search_below(tree->root, search);
}
