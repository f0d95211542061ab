/* The accesses that a step may still conflict with, and the verdict on each new one. Steps may
 * bring their accesses in any order: a kernel's arrive once it has run. Under the checker's lock.
 */
#ifndef WR_CHECK_HISTORY_H
#define WR_CHECK_HISTORY_H

#include "common/check/allocation.h"

/* Bytes of one allocation that an operation touches in one way. */
typedef struct wr_access {
    wr_shape shape;
    wr_mode mode;
    size_t item; /* its index in a batch, or WR_NO_ITEM */
} wr_access;

/* Judges an access of the open `step`, and remembers it. */
void wr_history_add(wr_step *step, const wr_access *access);

/* Reports each use of `bytes` that is not before `freed`, and says whether there is one. */
bool wr_history_judge_free(wr_allocation *allocation, wr_bounds bytes, wr_step *freed);

/* Drops what is remembered of memory that another library allocated, once that is freed. */
void wr_history_forget(wr_bounds bytes);

/* Drops what no open or future step can conflict with. */
void wr_history_prune(void);

#endif
