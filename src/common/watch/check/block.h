/* Allocations, as they were at any time that an open step may ask about. Under the checker's lock.
 */
#ifndef WR_CHECK_BLOCK_H
#define WR_CHECK_BLOCK_H

#include "common/base/shape.h"
#include "common/watch/check/order.h"

/* Atomic accesses conflict with reads and writes, but not with each other. */
typedef enum wr_mode { WR_MODE_READ, WR_MODE_WRITE, WR_MODE_ATOMIC, WR_MODES } wr_mode;

/* Each block has a history of its own, so memory that is allocated again starts afresh. */
typedef struct wr_block {
    wr_node node; /* its bytes; the rank is the time of its allocation */
    weir_memory kind;
    int device;
    wr_origin origin;
    wr_step *allocated, *freed;
    uint64_t mapped_file; /* of pinned memory as it was freed; see wr_mapped_file */
    wr_tree records[WR_MODES];
    unsigned kernels;     /* that are running and have been admitted to it */
    uint64_t last_kernel; /* the time of the latest of those */

    wr_tree *home;
    wr_list in_freed;
} wr_block;

/* Stands for all memory that weir did not allocate or register. It has no steps. */
extern wr_block wr_elsewhere;

void wr_block_add(const wr_extent *extent, wr_step *allocated);
/* The live block that starts at `base`, or NULL. */
wr_block *wr_block_live(const void *base);
void wr_block_free(wr_block *block, wr_step *freed);
/* Undoes wr_block_free while `freed` is still open. */
void wr_block_revive(wr_block *block);

/* A block that held some of `bytes` when the open `step` was made, or NULL. */
wr_block *wr_block_within(wr_span bytes, const wr_step *step);

static inline wr_block *wr_block_at(uintptr_t address, const wr_step *step)
{
    return wr_block_within((wr_span){address, address + 1}, step);
}

/* The last block to hold `address` that was freed by `time`, if it is recent; or NULL. */
wr_block *wr_block_freed_at(uintptr_t address, uint64_t time);
/* For a block from wr_block_freed_at whose address has gone to somebody else. */
void wr_block_forget(wr_block *block);

/* A freed block that no open step can have used, whose history the caller must clear; or NULL. */
wr_block *wr_block_next_expired(void);
/* At shutdown, once no history is left. */
void wr_blocks_reset(void);

#endif
