/* The most that the kernel calls take. Each is far above real use, and is refused at once. */
#ifndef WR_TOOLCHAIN_BOUNDS_H
#define WR_TOOLCHAIN_BOUNDS_H

#include "common/base/macros.h"

#define WR_MAX_SOURCE_BYTES (64 * WR_MIB)
#define WR_MAX_IMAGE_BYTES (2 * WR_GIB)

enum {
    WR_MAX_NAME_BYTES = 4095, /* of a source's name */
    WR_MAX_OPTIONS = 4096,
    WR_MAX_OPTION_BYTES = 65535,
    WR_MAX_LINK_IMAGES = 65536,
    WR_MAX_ARCHIVE_MEMBERS = 256
};

#endif
