/* The one lock over the checker's picture of the program. It is never held while work is enqueued
 * or waited for. */
#ifndef WR_CHECK_LOCK_H
#define WR_CHECK_LOCK_H

void wr_check_lock(void);
/* Also prunes the history, and prints what was found under the lock. */
void wr_check_unlock(void);

#endif
