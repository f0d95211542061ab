/* The contents of a weir_share. It holds no handle of the vendor's: that is in the ledger, which
 * only this user's processes can map. */
#ifndef WR_SHARE_SHARE_H
#define WR_SHARE_SHARE_H

#include "common/memory/exports.h"

typedef struct wr_share {
    char format[16]; /* with the backend's name */
    wr_exported_block block;
    uint64_t offset, size; /* of the range in the block */
} wr_share;

weir_status wr_share_read(const weir_share *bytes, wr_share *share);

#endif
