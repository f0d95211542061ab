/* Slabs: the vendor allocations that pools cut up. */
#ifndef WR_MEMORY_SLAB_H
#define WR_MEMORY_SLAB_H

#include "common/memory/block.h"

/* A slab from the backend, in the index but not yet in the pool; its one block is in no cache. */
weir_status wr_slab_make(wr_pool *pool, wr_tier tier, size_t size, wr_slab **slab);
/* The same around memory that exists. Undo it with wr_slab_unwrap. */
weir_status wr_slab_wrap(void *base, size_t size, weir_memory kind, wr_slab **slab);
void wr_slab_unwrap(wr_slab *slab);
void wr_slab_destroy(wr_pool *pool, wr_slab *slab);

/* A slab on its way from or to the vendor is memory that nobody can have. So an allocation that
 * finds no room while other threads move slabs tries again, up to this many times. */
enum { WR_ROOM_ATTEMPTS = 64 };

void wr_slabs_begin_move(void);
void wr_slabs_end_move(bool made);
uint64_t wr_slabs_moves(void);
/* Whether a move has been made since wr_slabs_moves gave `moves`. It waits for those under way. */
bool wr_slabs_moved_since(uint64_t moves);

#endif
