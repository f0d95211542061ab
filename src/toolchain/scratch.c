#include "toolchain/scratch.h"

#include "common/base/env.h"
#include "common/base/error.h"
#include "common/base/file.h"
#include "toolchain/bounds.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 8 };

static weir_status file_failure(const char *action, const char *path)
{
    weir_status status = errno == ENOMEM ? WEIR_ERR_OUT_OF_MEMORY : WEIR_ERR_BACKEND;

    return wr_fail(status, "cannot %s %s: %m", action, path);
}

weir_status wr_scratch_open(wr_scratch *scratch)
{
    const char *const places[] = {wr_env_text("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"};

    for (size_t i = 0; i < WR_COUNT(places); i++) {
        /* A relative path could pass for an option, or move with the working directory. */
        if (places[i] == NULL || places[i][0] != '/')
            continue;
        size_t room = sizeof(scratch->folder);
        if ((size_t)snprintf(scratch->folder, room, "%s/weir-XXXXXX", places[i]) < room &&
            mkdtemp(scratch->folder) != NULL)
            return WEIR_OK;
    }
    return file_failure("make a temporary folder under", "TMPDIR, /tmp, /var/tmp or /dev/shm");
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk)
{
    (void)facts;
    (void)kind;
    (void)walk;
    (void)remove(path);
    return 0;
}

void wr_scratch_close(const wr_scratch *scratch)
{
    /* The walk needs memory, so a failure is worth a second try. */
    for (int attempt = 0; attempt < 2; attempt++)
        if (nftw(scratch->folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0)
            return;
}

wr_scratch_path wr_scratch_at(const wr_scratch *scratch, const char *name)
{
    wr_scratch_path path;

    (void)snprintf(path.text, sizeof(path.text), "%s/%.*s", scratch->folder,
                   WR_SCRATCH_NAME_BYTES - 1, name);
    return path;
}

weir_status wr_scratch_append(const wr_scratch *scratch, const char *name, const void *data,
                              size_t size)
{
    wr_scratch_path path = wr_scratch_at(scratch, name);

    if (strchr(name, '/') != NULL)
        wr_file_make_parents(path.text);
    int file = wr_file_open(AT_FDCWD, path.text, O_WRONLY | O_CREAT | O_APPEND, S_IRUSR | S_IWUSR);
    return wr_write_and_close(file, data, size) ? WEIR_OK : file_failure("write", path.text);
}

weir_status wr_scratch_print(const wr_scratch *scratch, const char *name, const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return wr_fail_memory("the compiler's input");
    weir_status status = wr_scratch_append(scratch, name, text, (size_t)length);
    free(text);
    return status;
}

weir_status wr_scratch_read(const wr_scratch *scratch, const char *name, wr_bytes *content)
{
    wr_scratch_path path = wr_scratch_at(scratch, name);

    return wr_file_read(path.text, WR_MAX_IMAGE_BYTES, content);
}
