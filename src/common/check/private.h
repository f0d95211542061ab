/* What the checker's entry points share. */
#ifndef WR_CHECK_PRIVATE_H
#define WR_CHECK_PRIVATE_H

#include "common/check/checker.h"
#include "common/check/finding.h"
#include "common/check/history.h"

/* The one lock over the checker's picture of the program. It is never held while work is enqueued
 * or waited for. Unlocking prunes the history, and prints what was found under the lock. */
void wr_check_lock(void);
void wr_check_unlock(void);
/* These also set wr_current_caller, for new steps: to the public call, or to a load or store. */
void wr_check_lock_for_call(void);
void wr_check_lock_for_host_code(const void *site);
/* Counts the times that the lock was taken, but for loads and stores. */
extern _Atomic(uint64_t) wr_check_changes;

/* NULL if the stream has ended, or the checker ran out of memory when it began. */
static inline wr_sequence *wr_sequence_of(const wr_watched_stream *watched)
{
    return watched != NULL ? watched->sequence : NULL;
}

static inline wr_step *wr_step_of(const wr_work *work)
{
    return wr_step_on_sequence(wr_sequence_of(work->watched.stream), work->op->kind);
}

/* Each handles one kind of operation, and takes the lock. */
weir_status wr_check_copy(const wr_work *work, wr_pass_on *run); /* NULL if it is being recorded */
weir_status wr_check_launch(const wr_work *work, wr_pass_on *run);
weir_status wr_check_callback(const wr_work *work, wr_pass_on *run);
weir_status wr_check_alloc_async(const wr_work *work, wr_pass_on *run);
weir_status wr_check_free_async(const wr_work *work, wr_pass_on *run);

/* Under the lock, for bytes that are in no live allocation. Reports them, and gives the status to
 * refuse them with, if they are a pool's, an allocation's padding, or freed and now inaccessible.
 * `sequence` is NULL for the host. */
weir_status wr_judge_stray(wr_sequence *sequence, wr_deed deed, size_t item, wr_span bytes,
                           bool in_pool);

/* Without the lock. The work that it submits is none of the program's, and is not watched. */
void wr_poison_pool_block(wr_stream *stream, wr_extent *block);
/* Likewise, ahead of a copy: reports bytes that go from a device to the host and were never set. */
void wr_check_download(const wr_work *work, const wr_access *source, const void *dst);

/* Without the lock: a callback is about to write at `address`, or with NULL to wake some thread;
 * and any other code is about to read at `address`, or with NULL to do something else. */
void wr_signal_send(const void *address);
void wr_signal_receive(const void *address);

/* Under the lock, at shutdown. */
void wr_signals_reset(void);
void wr_declared_reset(void);

#endif
