/* Any folded box, in as few of the vendor's calls as their limits allow. */
#ifndef WR_COPY_VENDOR_H
#define WR_COPY_VENDOR_H

#include "common/copy/lane.h"

weir_status wr_vendor_copy(const wr_lane *lane, const weir_copy3d *box);
weir_status wr_vendor_memset(const wr_lane *lane, const weir_copy3d *box, unsigned char value);

#endif
