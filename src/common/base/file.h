/* Files, written and read whole, without harm to the program around them. */
#ifndef WR_BASE_FILE_H
#define WR_BASE_FILE_H

#include "common/base/bytes.h"
#include "common/base/digest.h"

#include <signal.h>
#include <stdio.h>

/* As openat, with O_CLOEXEC. The result is never 0, 1 or 2, where it would receive what a program
 * prints to a standard stream that is closed. */
int wr_file_open(int folder, const char *path, int flags, unsigned mode);
/* Moves a descriptor from elsewhere likewise; -1 stays. */
int wr_file_avoid_standard(int fd);

/* Between these two, a write past the file size limit or to a broken pipe fails on this thread,
 * where it would kill the process. */
void wr_write_signals_block(sigset_t *before);
void wr_write_signals_restore(const sigset_t *before);

/* All that libweir prints goes through this. It raises no signal, and is no cancellation point. */
void wr_print_stderr(const char *format, ...) WR_PRINTF(1, 2);

/* False, with errno set, unless all was written. It raises no signal. */
bool wr_write_all(int fd, const void *data, size_t size);
/* The same, and closes `fd`, which may be the -1 of a failed open. */
bool wr_write_and_close(int fd, const void *data, size_t size);

/* Reads to the end, pipes too, and adds a NUL that `size` does not count. `path` is for messages.
 * More than `limit` bytes is WEIR_ERR_INVALID_VALUE. */
weir_status wr_file_read_open(int fd, const char *path, size_t limit, wr_bytes *content);
/* The same, by name. WEIR_ERR_NOT_FOUND if there is no such file. */
weir_status wr_file_read(const char *path, size_t limit, wr_bytes *content);

/* Writes a temporary file beside `name` and renames it, so that a reader sees all or nothing.
 * `folder` is an open one or AT_FDCWD. */
weir_status wr_file_replace(int folder, const char *name, unsigned mode, const void *data,
                            size_t size);
/* Makes the missing folders above `path`, for this user alone. */
void wr_file_make_parents(char *path);

/* Text that is built up in memory by printing to `out`. */
typedef struct wr_memfile {
    FILE *out;
    char *data;
    size_t size;
} wr_memfile;

weir_status wr_memfile_open(wr_memfile *text);
/* On success the caller frees `data`; on failure it is NULL. */
weir_status wr_memfile_close(wr_memfile *text);

/* A copy with a NUL after it, which `size` does not count. */
weir_status wr_bytes_copy(const void *data, size_t size, wr_bytes *copy);

/* Adds the file's real path, size and date, which tell one build of a library from another. */
void wr_file_identify(const char *path, wr_hasher *hasher);

#endif
