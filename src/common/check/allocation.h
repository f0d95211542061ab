/* Allocations, as they were at any time that an open step may ask about. Under the checker's lock.
 */
#ifndef WR_CHECK_ALLOCATION_H
#define WR_CHECK_ALLOCATION_H

#include "common/check/order.h"

/* Each allocation has a history of its own, so memory that is allocated again starts afresh. */
typedef struct wr_allocation {
    wr_node node; /* its bytes; the rank is the time of its allocation */
    weir_memory kind;
    int device;
    wr_origin origin;
    wr_step *allocated, *freed;
    /* Tells it from those of its call stack that were live before it, up to a bound. A loop that
     * allocates and frees makes the same finding again, but one that only allocates does not. */
    unsigned sibling;
    bool freed_at_exit;
    uint64_t mapping; /* as it was freed; see wr_mapping_of */
    wr_tree records[WR_MODES];
    unsigned kernels;     /* that are running and have been admitted to it */
    uint64_t last_kernel; /* the time of the latest of those */

    wr_tree *home;
    wr_list in_freed;
} wr_allocation;

/* Stands for all memory that weir did not allocate or register. It has no steps. */
extern wr_allocation wr_elsewhere;

void wr_allocation_add(const wr_extent *extent, wr_step *allocated);
/* The live allocation that starts at `base`, or NULL. */
wr_allocation *wr_allocation_live(const void *base);
void wr_allocation_free(wr_allocation *allocation, wr_step *freed);
/* Undoes wr_allocation_free while `freed` is still open. */
void wr_allocation_revive(wr_allocation *allocation);

/* An allocation that held some of `bytes` at `time`, which is an open step's or UINT64_MAX; or
 * NULL.
 */
wr_allocation *wr_allocation_within(wr_bounds bytes, uint64_t time);

static inline wr_allocation *wr_allocation_at(uintptr_t address, uint64_t time)
{
    return wr_allocation_within(wr_bounds_flat(address, 1), time);
}

/* For an address that is in none. */
static inline wr_allocation *wr_allocation_ending_within(uintptr_t address, size_t distance,
                                                         uint64_t time)
{
    distance = wr_min(distance, address);
    return wr_allocation_within(wr_bounds_flat(address - distance, distance), time);
}

/* Which of the two explains an access that is in a freed allocation and just past a live one. */
static inline bool wr_is_after_free(const wr_allocation *freed, const wr_allocation *overrun)
{
    return freed != NULL && (overrun == NULL || freed->freed->time > overrun->node.rank);
}

/* `visit` returns false, and changes no allocation. */
void wr_allocations_each_live(bool (*visit)(wr_node *node, void *context), void *context);

/* The last allocation to hold `address` that was freed by `time`, if it is recent; or NULL. */
wr_allocation *wr_allocation_freed_at(uintptr_t address, uint64_t time);
/* For an allocation from wr_allocation_freed_at whose address has gone to somebody else. */
void wr_allocation_forget(wr_allocation *allocation);

/* A freed allocation that no open step can have used, whose history the caller must clear; or NULL.
 */
wr_allocation *wr_allocation_next_expired(void);
/* At shutdown, once no history is left. */
void wr_allocations_reset(void);

#endif
