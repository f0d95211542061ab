#include "common/base/file.h"

#include "common/base/array.h"
#include "common/base/error.h"
#include "common/base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

int wr_file_avoid_standard(int fd)
{
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

int wr_file_open(int folder, const char *path, int flags, unsigned mode)
{
    return wr_file_avoid_standard(openat(folder, path, flags | O_CLOEXEC, (mode_t)mode));
}

void wr_write_signals_block(sigset_t *before)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGXFSZ);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signals, before);
}

void wr_write_signals_restore(const sigset_t *before)
{
    int error = errno;
    sigset_t ours;

    /* One that the program had blocked itself is left for it to find. */
    sigemptyset(&ours);
    if (!sigismember(before, SIGXFSZ))
        sigaddset(&ours, SIGXFSZ);
    if (!sigismember(before, SIGPIPE))
        sigaddset(&ours, SIGPIPE);
    while (sigtimedwait(&ours, NULL, &(struct timespec){0}) > 0 || errno == EINTR)
        continue;
    pthread_sigmask(SIG_SETMASK, before, NULL);
    errno = error;
}

void wr_print_stderr(const char *format, ...)
{
    va_list arguments;
    sigset_t before;
    int cancellable;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable);
    wr_write_signals_block(&before);
    va_start(arguments, format);
    (void)vfprintf(stderr, format, arguments);
    va_end(arguments);
    (void)fflush(stderr);
    wr_write_signals_restore(&before);
    pthread_setcancelstate(cancellable, NULL);
}

bool wr_write_all(int fd, const void *data, size_t size)
{
    size_t done = 0;
    sigset_t before;

    wr_write_signals_block(&before);
    while (done < size) {
        ssize_t count = write(fd, (const char *)data + done, size - done);

        if (count < 0 && errno != EINTR)
            break;
        done += count < 0 ? 0 : (size_t)count;
    }
    wr_write_signals_restore(&before);
    return done == size;
}

bool wr_write_and_close(int fd, const void *data, size_t size)
{
    bool written = fd >= 0 && wr_write_all(fd, data, size);

    return fd >= 0 && close(fd) == 0 && written;
}

static weir_status fail_errno(const char *verb, const char *path)
{
    weir_status status =
        errno == ENOENT || errno == ENOTDIR ? WEIR_ERR_NOT_FOUND : WEIR_ERR_INVALID_VALUE;

    return wr_fail(status, "cannot %s %s: %m", verb, path);
}

typedef WR_ARRAY(char) buffer;

/* `expected` is the file's size, where it has one. Adds a NUL. */
static weir_status read_to_end(int fd, const char *path, size_t limit, size_t expected,
                               buffer *content)
{
    while (wr_max(expected, content->count) <= limit) {
        if (!WR_ARRAY_RESERVE(content, content->count == 0 ? expected + 1 : 1) ||
            content->items == NULL)
            return wr_fail_memory(path);
        ssize_t count =
            read(fd, content->items + content->count, content->capacity - content->count);
        if (count == 0) {
            content->items[content->count] = '\0';
            return WEIR_OK;
        }
        if (count < 0 && errno != EINTR)
            return fail_errno("read", path);
        content->count += count < 0 ? 0 : (size_t)count;
    }
    return wr_fail(WEIR_ERR_INVALID_VALUE, "%s is larger than the limit of %zu bytes", path, limit);
}

weir_status wr_file_read_open(int fd, const char *path, size_t limit, wr_bytes *content)
{
    struct stat info;
    buffer bytes = {0};

    if (fstat(fd, &info) != 0)
        return fail_errno("read", path);
    weir_status status =
        read_to_end(fd, path, limit, S_ISREG(info.st_mode) ? (size_t)info.st_size : 0, &bytes);
    if (status != WEIR_OK) {
        free(bytes.items);
        return status;
    }
    *content = (wr_bytes){bytes.items, bytes.count};
    return WEIR_OK;
}

weir_status wr_file_read(const char *path, size_t limit, wr_bytes *content)
{
    int fd = wr_file_open(AT_FDCWD, path, O_RDONLY, 0);

    if (fd < 0)
        return fail_errno("open", path);
    weir_status status = wr_file_read_open(fd, path, limit, content);
    close(fd);
    return status;
}

weir_status wr_file_replace(int folder, const char *name, unsigned mode, const void *data,
                            size_t size)
{
    char temporary[PATH_MAX + 64];

    /* The clock tells apart threads of one number on nodes that share the folder. */
    snprintf(temporary, sizeof(temporary), "%s.%ld-%" PRIu64 "-%" PRIx64 ".tmp", name,
             (long)getpid(), wr_thread_id(), wr_clock_ns());
    int fd = wr_file_open(folder, temporary, O_WRONLY | O_CREAT | O_EXCL, mode);
    if (wr_write_and_close(fd, data, size) && renameat(folder, temporary, folder, name) == 0)
        return WEIR_OK;

    weir_status status = fail_errno("write", name);
    unlinkat(folder, temporary, 0);
    return status;
}

void wr_file_make_parents(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU); /* a failure that matters shows when the path is opened */
    }
}

void wr_file_identify(const char *path, wr_hasher *hasher)
{
    char real[PATH_MAX];
    struct stat info = {0};

    wr_hasher_add_text(hasher,
                       realpath(path, real) != NULL && stat(real, &info) == 0 ? real : path);
    wr_hasher_add_number(hasher, (uint64_t)info.st_size);
    wr_hasher_add_number(hasher, (uint64_t)info.st_mtime);
}

weir_status wr_memfile_open(wr_memfile *text)
{
    *text = (wr_memfile){0};
    text->out = open_memstream(&text->data, &text->size);
    return text->out != NULL ? WEIR_OK : wr_fail_memory("text");
}

weir_status wr_memfile_close(wr_memfile *text)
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
