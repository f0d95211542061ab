/* The checksummed container behind weir-cc's images and the cache's entries, which differ in their
 * magic. docs/kernels.md gives the layout. Version 1 of an image must stay readable for ever. */
#ifndef WR_TOOLCHAIN_ARCHIVE_H
#define WR_TOOLCHAIN_ARCHIVE_H

#include "common/base/bytes.h"

#define WR_IMAGE_MAGIC "\211WEIRIMG"
#define WR_CACHE_MAGIC "\211WEIRKCE"

enum { WR_MEMBER_KIND_BYTES = 16, WR_MEMBER_NAME_BYTES = 64 };
enum { WR_MEMBER_RELOCATABLE = 1, WR_MEMBER_OBSERVED = 2 };

/* In an image, `kind` is a backend and `name` an architecture. */
typedef struct wr_member {
    const char *kind, *name;
    uint32_t flags;
    const void *data;
    size_t size;
} wr_member;

/* A view of checked bytes, which it does not own. */
typedef struct wr_archive {
    const unsigned char *data;
    size_t count;
} wr_archive;

weir_status wr_archive_write(const char *magic, const wr_member *members, size_t count,
                             wr_bytes *archive);
/* WEIR_ERR_INVALID_IMAGE unless every length, name and byte is sound. More bytes may follow. */
weir_status wr_archive_open(const char *magic, const void *data, size_t size, wr_archive *archive);
wr_member wr_archive_member(const wr_archive *archive, size_t index);

#endif
