/* From what a user calls an image to the checked code that a backend is given. */
#ifndef WR_TOOLCHAIN_IMAGE_H
#define WR_TOOLCHAIN_IMAGE_H

#include "toolchain/toolchain.h"

/* `image` is a vendor's or weir-cc's, and `code` lies within it. `wanted` holds WR_MEMBER_* flags:
 * relocatable code is a must, and observed code a preference. */
weir_status wr_image_select(const wr_toolchain *toolchain, const char *arch, weir_image image,
                            unsigned wanted, weir_image *code);

#endif
