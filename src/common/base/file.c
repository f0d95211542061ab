#include "common/base/file.h"

#include "common/base/error.h"
#include "common/base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static weir_status fail_errno(const char *verb, const char *path)
{
    int error = errno;
    char buffer[128];

    if (error == ENOENT || error == ENOTDIR)
        return wr_fail(WEIR_ERR_NOT_FOUND, "cannot %s %s: %s", verb, path,
                       strerror_r(error, buffer, sizeof(buffer)));
    return wr_fail(WEIR_ERR_INVALID_VALUE, "cannot %s %s: %s", verb, path,
                   strerror_r(error, buffer, sizeof(buffer)));
}

static weir_status too_large(const char *path, size_t limit)
{
    return wr_fail(WEIR_ERR_INVALID_VALUE, "%s is larger than the limit of %zu bytes", path, limit);
}

/* `content` holds whatever was read, on failure too. */
static weir_status read_to_end(int fd, const char *path, size_t limit, size_t expected,
                               wr_bytes *content)
{
    size_t capacity = 0;

    for (;;) {
        if (content->size == capacity) {
            capacity = capacity == 0 ? expected + 1 : wr_min(2 * capacity + 4096, limit + 1);
            void *grown = realloc(content->data, capacity);
            if (grown == NULL)
                return wr_fail_memory(path);
            content->data = grown;
        }
        char *end = (char *)content->data + content->size;
        ssize_t count = read(fd, end, capacity - content->size);
        if (count == 0) {
            *end = '\0';
            return WEIR_OK;
        }
        if (count < 0 && errno != EINTR)
            return fail_errno("read", path);
        if (count > 0)
            content->size += (size_t)count;
        if (content->size > limit)
            return too_large(path, limit);
    }
}

weir_status wr_file_read_open(int fd, const char *path, size_t limit, wr_bytes *content)
{
    struct stat info;
    wr_bytes bytes = {0};

    if (fstat(fd, &info) != 0)
        return fail_errno("read", path);
    size_t expected = S_ISREG(info.st_mode) ? (size_t)info.st_size : 0;
    if (expected > limit)
        return too_large(path, limit);

    weir_status status = read_to_end(fd, path, limit, expected, &bytes);
    if (status == WEIR_OK)
        *content = bytes;
    else
        free(bytes.data);
    return status;
}

weir_status wr_file_read(const char *path, size_t limit, wr_bytes *content)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return fail_errno("open", path);
    weir_status status = wr_file_read_open(fd, path, limit, content);
    close(fd);
    return status;
}

static bool write_all(int fd, const char *data, size_t size)
{
    while (size > 0) {
        ssize_t count = write(fd, data, size);

        if (count < 0 && errno != EINTR)
            return false;
        if (count > 0) {
            data += count;
            size -= (size_t)count;
        }
    }
    return true;
}

weir_status wr_file_replace(int directory, const char *name, unsigned mode, const void *data,
                            size_t size)
{
    char temporary[PATH_MAX + 64];

    /* The clock tells apart threads of one number on nodes that share the folder. */
    snprintf(temporary, sizeof(temporary), "%s.%ld-%" PRIu64 "-%" PRIx64 ".tmp", name,
             (long)getpid(), wr_thread_id(), wr_clock_ns());
    int fd = openat(directory, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (mode_t)mode);
    if (fd < 0)
        return fail_errno("write", name);

    weir_status status = write_all(fd, data, size) ? WEIR_OK : fail_errno("write", name);
    if (close(fd) != 0 && status == WEIR_OK)
        status = fail_errno("write", name);
    if (status == WEIR_OK && renameat(directory, temporary, directory, name) != 0)
        status = fail_errno("write", name);
    if (status != WEIR_OK)
        unlinkat(directory, temporary, 0);
    return status;
}

void wr_file_describe(FILE *out, const char *path)
{
    char real[PATH_MAX];
    struct stat info;

    if (realpath(path, real) == NULL || stat(real, &info) != 0)
        fprintf(out, "%s\n", path);
    else
        fprintf(out, "%s %jd %jd\n", real, (intmax_t)info.st_size, (intmax_t)info.st_mtime);
}

weir_status wr_text_open(wr_text *text)
{
    *text = (wr_text){0};
    text->out = open_memstream(&text->data, &text->size);
    return text->out != NULL ? WEIR_OK : wr_fail_memory("text");
}

weir_status wr_text_close(wr_text *text)
{
    bool failed = ferror(text->out) != 0;

    failed |= fclose(text->out) != 0;
    text->out = NULL;
    if (!failed && text->data != NULL)
        return WEIR_OK;
    free(text->data);
    text->data = NULL;
    return wr_fail_memory("text");
}

weir_status wr_bytes_copy(const void *data, size_t size, wr_bytes *copy)
{
    char *bytes = malloc(size + 1);

    if (bytes == NULL)
        return wr_fail_memory("a copy of kernel code");
    memcpy(bytes, data, size);
    bytes[size] = '\0';
    *copy = (wr_bytes){bytes, size};
    return WEIR_OK;
}
