/* The value that a fill repeats. */
#ifndef WR_COPY_PATTERN_H
#define WR_COPY_PATTERN_H

#include "common/base/macros.h"

enum { WR_MAX_PATTERN = 128 };

typedef struct wr_pattern {
    size_t size; /* 1 if all its bytes are alike */
    unsigned char bytes[WR_MAX_PATTERN];
} wr_pattern;

/* `size` is from 1 to WR_MAX_PATTERN. */
void wr_pattern_set(wr_pattern *pattern, const void *bytes, size_t size);

/* Writes to host memory the `size` bytes that start `column` bytes into a filled row. */
void wr_pattern_repeat(const wr_pattern *pattern, size_t column, void *dst, size_t size);

#endif
