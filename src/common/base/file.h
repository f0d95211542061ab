/* Whole files, and text that is built up in memory. */
#ifndef WR_BASE_FILE_H
#define WR_BASE_FILE_H

#include "common/kernel_ops.h"

#include <stdio.h>

/* Reads to the end, pipes too, and adds a NUL that `size` does not count. `path` is for messages.
 * More than `limit` bytes is WEIR_ERR_INVALID_VALUE. */
weir_status wr_file_read_open(int fd, const char *path, size_t limit, wr_bytes *content);
/* The same, by name. WEIR_ERR_NOT_FOUND if there is no such file. */
weir_status wr_file_read(const char *path, size_t limit, wr_bytes *content);

/* Writes a temporary file beside `name` and renames it, so that a reader sees all or nothing.
 * `directory` is an open folder or AT_FDCWD. */
weir_status wr_file_replace(int directory, const char *name, unsigned mode, const void *data,
                            size_t size);

/* Prints the file's real path, size and date, which tell one build of a library from another. */
void wr_file_describe(FILE *out, const char *path);

typedef struct wr_text {
    FILE *out;
    char *data;
    size_t size;
} wr_text;

weir_status wr_text_open(wr_text *text);
/* On success the caller frees `data`; on failure it is NULL. */
weir_status wr_text_close(wr_text *text);

/* A copy with a NUL after it, which `size` does not count. */
weir_status wr_bytes_copy(const void *data, size_t size, wr_bytes *copy);

#endif
