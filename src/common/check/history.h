/* The accesses that a step may still conflict with, and the verdict on each new one. Steps may
 * bring their accesses in any order: a kernel's arrive once it has run. Under the checker's lock.
 */
#ifndef WR_CHECK_HISTORY_H
#define WR_CHECK_HISTORY_H

#include "common/check/allocation.h"

/* Judges an access of the open `step`, and remembers it. */
void wr_history_add(wr_step *step, const wr_access *access);

/* Only judges it; and only says whether that would find a race. */
void wr_history_judge(wr_step *step, const wr_access *access);
bool wr_history_conflicts(wr_step *step, const wr_access *access);
/* A reference to a mask, within `bytes`, for what this thread touches from the step's call site
 * until a stream gets more work. It is remembered, but not judged. NULL if there is no memory. */
wr_mask *wr_history_open_mask(wr_step *step, const wr_access *bytes);

/* Reports each use of `bytes` that is not before `freed`, and says whether there is one. */
bool wr_history_judge_free(wr_allocation *allocation, wr_bounds bytes, wr_step *freed);

/* Drops what is remembered of memory that another library allocated, once that is freed. */
void wr_history_forget(wr_bounds bytes);

/* Drops what no open or future step can conflict with. */
void wr_history_prune(void);

#endif
