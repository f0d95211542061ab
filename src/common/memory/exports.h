/* The allocations and slabs that this process has exported (R14). Each has a ledger in shared
 * memory, which tells importers the vendor's handle and which shares are still good, and tells the
 * exporter whether anyone has the memory mapped. */
#ifndef WR_MEMORY_EXPORTS_H
#define WR_MEMORY_EXPORTS_H

#include "common/backend.h"
#include "common/base/extent.h"
#include "common/memory/slab_map.h"

typedef struct wr_ledger {
    _Atomic(uint64_t) secret; /* random, since segments' numbers are reused; 0 once it has ended */
    wr_ipc_handle handle;
    /* By the granule where a block starts: 0, or a number that no later block there will have. */
    _Atomic(uint64_t) serials[WR_SLAB_GRANULES];
} wr_ledger;

/* What a share says of its block. */
typedef struct wr_exported_block {
    uint64_t secret, serial;
    uint64_t offset; /* in the vendor's allocation */
    int32_t segment; /* of the ledger */
    uint32_t granule;
} wr_exported_block;

weir_status wr_exports_add(const wr_extent *block, wr_exported_block *exported);

/* For a share that this process made itself: its address, and the device that holds it. The block
 * cannot be freed before wr_exports_give_back. False for any other share. */
bool wr_exports_borrow(const wr_exported_block *exported, char **block, int *device);
void wr_exports_give_back(const wr_exported_block *exported);

/* Ends the shares of a block that is being freed, unless this process has imported one. `*held`, if
 * given, is set for as long as an importer may have the memory mapped. */
weir_status wr_exports_end(const void *block, atomic_bool *held);
bool wr_exports_include(const void *base);
/* Clears `held` for what has no share left and no importer, so that it can be released. */
void wr_exports_let_go(void);
/* For an allocation that is about to go back to the vendor. */
void wr_exports_forget(const void *base);
void wr_exports_close(int device);

#endif
