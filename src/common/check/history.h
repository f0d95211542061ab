/* The accesses that a step may still conflict with, and the verdict on each new one. Steps may
 * bring their accesses in any order: a kernel's arrive once it has run. Under the checker's lock.
 */
#ifndef WR_CHECK_HISTORY_H
#define WR_CHECK_HISTORY_H

#include "common/check/allocation.h"
#include "common/check/pieces.h"

/* Judges what the open `step` touches, a sorted list, and remembers it. */
void wr_history_add(wr_step *step, wr_mode mode, wr_pieces *pieces);

/* Reports each use of `bytes` that is not before `freed`, and says whether there is one. */
bool wr_history_judge_free(wr_allocation *allocation, wr_span bytes, wr_step *freed);

/* Drops what is remembered of memory that another library allocated, once that is freed. */
void wr_history_forget(wr_span bytes);

/* Drops what no open or future step can conflict with. */
void wr_history_prune(void);
/* The same at shutdown, when that is everything. */
void wr_history_reset(void);

#endif
