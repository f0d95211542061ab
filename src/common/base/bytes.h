/* Blocks of bytes, and little-endian fields in them at any alignment. */
#ifndef WR_BASE_BYTES_H
#define WR_BASE_BYTES_H

#include "common/base/macros.h"

#include <string.h>

/* Allocated with malloc; the caller frees `data`. */
typedef struct wr_bytes {
    void *data;
    size_t size;
} wr_bytes;

static inline uint64_t wr_get_le(const void *base, size_t offset, size_t width)
{
    const unsigned char *bytes = (const unsigned char *)base + offset;
    uint64_t value = 0;

    while (width > 0)
        value = value << 8 | bytes[--width];
    return value;
}

static inline void wr_put_le(void *base, size_t offset, size_t width, uint64_t value)
{
    unsigned char *bytes = (unsigned char *)base + offset;

    for (size_t i = 0; i < width; i++)
        bytes[i] = (unsigned char)(value >> 8 * i);
}

/* Whether `length` bytes at `offset` lie within `size`, whatever the three values. */
static inline bool wr_within(uint64_t offset, uint64_t length, uint64_t size)
{
    return offset <= size && length <= size - offset;
}

static inline bool wr_has_magic(const void *data, size_t size, const char *magic)
{
    return size >= strlen(magic) && memcmp(data, magic, strlen(magic)) == 0;
}

static inline bool wr_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

#endif
