/* Paths, whole files and formatted text. */
#include "runner.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>

/* Text stays on this list, so tests need not free it and LeakSanitizer does not report it. */
struct kept_text {
    struct kept_text *next;
    _Alignas(max_align_t) char text[];
};

static struct kept_text *_Atomic kept;

static char *keep_text(size_t length)
{
    struct kept_text *item = calloc(1, sizeof(*item) + length + 1);

    ASSERT(item);
    item->next = atomic_exchange(&kept, item);
    return item->text;
}

const char *test_format(const char *format, ...)
{
    va_list arguments;
    char *text = NULL;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    ASSERT(length >= 0);

    char *copy = memcpy(keep_text((size_t)length), text, (size_t)length + 1);
    free(text);
    return copy;
}

const char *test_scratch_path(const char *name)
{
    static char *folder;

    if (!folder) {
        const char *pattern = test_format("%s/scratch-XXXXXX", test_run_folder());
        folder = memcpy(keep_text(strlen(pattern)), pattern, strlen(pattern) + 1);
        ASSERT_MSG(mkdtemp(folder), "%s: %s", pattern, strerror(errno));
    }
    return test_format("%s/%s", folder, name);
}

static const char *path_under(const char *variable, const char *built_in, const char *name)
{
    const char *folder = getenv(variable);

    return test_format("%s/%s", folder && *folder ? folder : built_in, name);
}

const char *test_source_path(const char *name)
{
    return path_under("WEIR_SRCDIR", TEST_SRCDIR, name);
}

const char *test_build_path(const char *name)
{
    return path_under("WEIR_BUILDDIR", TEST_BUILDDIR, name);
}

const char *test_read_file(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    struct stat status;

    ASSERT_MSG(file && fstat(fileno(file), &status) == 0, "%s: %s", path, strerror(errno));
    size_t length = (size_t)status.st_size;
    char *text = keep_text(length);
    ASSERT_MSG(fread(text, 1, length, file) == length, "%s: cut short", path);
    (void)fclose(file);
    if (size)
        *size = length;
    return text;
}

void test_write_file(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "wb");

    ASSERT_MSG(file && fwrite(data, 1, size, file) == size && fclose(file) == 0, "%s: %s", path,
               strerror(errno));
}
