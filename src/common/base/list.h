/* A circular, intrusive, doubly linked list. A node that is in no list points to itself. */
#ifndef WR_BASE_LIST_H
#define WR_BASE_LIST_H

#include "common/base/macros.h"

typedef struct wr_list {
    struct wr_list *next, *previous;
} wr_list;

/* The body may remove `node`, but no other. */
#define WR_LIST_EACH(node, head)                                                                   \
    for (wr_list * (node) = (head)->next, *node##_after = (node)->next; (node) != (head);          \
         (node) = node##_after, node##_after = (node)->next)

static inline void wr_list_init(wr_list *list)
{
    list->next = list;
    list->previous = list;
}

static inline bool wr_list_empty(const wr_list *list)
{
    return list->next == list;
}

/* Puts `node` before `head`, which is the end of the list that `head` leads. */
static inline void wr_list_append(wr_list *head, wr_list *node)
{
    node->next = head;
    node->previous = head->previous;
    head->previous->next = node;
    head->previous = node;
}

static inline void wr_list_remove(wr_list *node)
{
    node->previous->next = node->next;
    node->next->previous = node->previous;
    wr_list_init(node);
}

#endif
