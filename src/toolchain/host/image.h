/* The host backend's stored form of compiled code:
 *
 *     "WEIRHOST", version (4 bytes), table size (4), code size (8), digest (32), code, table
 *
 * Numbers are little-endian, and the digest covers the code and the table. The code is an ELF
 * shared library, or an object file if the image is relocatable. The table is text: a line
 * "BYTES SYMBOL" for each function that uses static shared memory. */
#ifndef WR_TOOLCHAIN_HOST_IMAGE_H
#define WR_TOOLCHAIN_HOST_IMAGE_H

#include "common/base/bytes.h"
#include "toolchain/elf.h"

enum { WR_HOST_IMAGE_VERSION = 1, WR_HOST_IMAGE_HEADER = 56 };

/* Compiled code has room for this much dynamic shared memory. */
enum { WR_HOST_MAX_SHARED_BYTES = 64 * 1024 };

/* Points into the bytes that it was opened from. */
typedef struct wr_host_image {
    wr_elf code;
    bool relocatable;
    const char *table;
    size_t table_size;
} wr_host_image;

/* The name of this processor, such as "x86_64". */
const char *wr_elf_processor(void);
/* As wr_elf_open, for code of this processor that has symbols. */
weir_status wr_host_code_open(const void *data, size_t size, wr_elf *code);

weir_status wr_host_image_make(wr_bytes code, wr_bytes table, wr_bytes *image);
weir_status wr_host_image_open(const void *data, size_t size, wr_host_image *image);

/* A line of the table. */
typedef struct wr_shared_need {
    size_t bytes;
    const char *symbol; /* with no NUL */
    size_t symbol_length;
} wr_shared_need;

/* Start from zero. False after the last. */
bool wr_host_image_next_need(const wr_host_image *image, wr_shared_need *need);

#endif
