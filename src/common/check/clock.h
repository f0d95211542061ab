/* Vector clocks: for each sequence, by its number, the time of the latest step that is known to be
 * done.
 *
 * A clock is a trie whose nodes are shared and copied on write, so that a snapshot is free and a
 * join costs only as much as the two sides differ, however many streams there are. NULL is the
 * empty clock. What the host has learnt orders all later steps anyway, so a clock may forget it. */
#ifndef WR_CHECK_CLOCK_H
#define WR_CHECK_CLOCK_H

#include "common/base/macros.h"

typedef struct wr_clock wr_clock;

wr_clock *wr_clock_retain(wr_clock *clock);
void wr_clock_release(wr_clock *clock);

uint64_t wr_clock_get(const wr_clock *clock, uint32_t sequence);
/* These two replace the caller's reference, and leave other holders' view as it was. */
void wr_clock_advance(wr_clock **clock, uint32_t sequence, uint64_t time);
void wr_clock_join(wr_clock **clock, wr_clock *other);

/* The host learns all that `clock` knows: calls `learn` at least for each entry that is news. */
void wr_clock_absorb(wr_clock *clock, void (*learn)(uint32_t sequence, uint64_t time));

#endif
