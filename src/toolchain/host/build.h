/* From source to image: preprocess, rewrite, compile, and link with the support code. */
#ifndef WR_TOOLCHAIN_HOST_BUILD_H
#define WR_TOOLCHAIN_HOST_BUILD_H

#include "common/base/bytes.h"

/* `options` are as a job's `link_options`. */
weir_status wr_host_link(const weir_image *images, size_t count, const char *const *options,
                         wr_bytes *image);

#endif
