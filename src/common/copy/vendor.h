/* Any folded box, in as few of the vendor's calls as their limits allow. */
#ifndef WR_COPY_VENDOR_H
#define WR_COPY_VENDOR_H

#include "common/stream/enqueue.h"

weir_status wr_vendor_copy(wr_target target, const weir_copy3d *box);
weir_status wr_vendor_memset(wr_target target, const weir_copy3d *box, unsigned char value);

#endif
