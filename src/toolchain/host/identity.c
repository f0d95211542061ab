#include "toolchain/host/identity.h"

#include "common/base/env.h"
#include "common/base/file.h"
#include "toolchain/device_library.h"
#include "toolchain/elf.h"
#include "toolchain/host/compiler.h"
#include "toolchain/host/profile.h"
#include "toolchain/host/translate.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* Whether the file is a compiler itself, which an upgrade replaces, and not a wrapper of one. */
static bool is_driver(const char *path)
{
    char real[PATH_MAX], start[SELFMAG] = "";
    const char *name = realpath(path, real) != NULL ? strrchr(real, '/') : "";
    int file = strstr(name, "g++") != NULL || strstr(name, "clang") != NULL
                   ? wr_file_open(AT_FDCWD, real, O_RDONLY, 0)
                   : -1;

    if (file < 0)
        return false;
    bool binary = read(file, start, SELFMAG) == SELFMAG && wr_is_elf(start, SELFMAG);
    (void)close(file);
    return binary;
}

/* Leaves out the folder's name, which is new each time. */
static weir_status add_file(const wr_scratch *scratch, const char *name, wr_hasher *hasher)
{
    wr_bytes text;

    WR_TRY(wr_scratch_read(scratch, name, &text));
    const char *at = text.data, *end = at + text.size;
    for (const char *next; (next = strstr(at, scratch->folder)) != NULL;
         at = next + strlen(scratch->folder))
        wr_hasher_add(hasher, at, (size_t)(next - at));
    wr_hasher_add(hasher, at, (size_t)(end - at));
    free(text.data);
    return WEIR_OK;
}

/* The preprocessor's output holds the system's headers, and its log the options as it took them. */
static weir_status ask(const wr_compile_job *job, const wr_scratch *scratch, wr_hasher *hasher)
{
    WR_TRY(wr_device_library_write(scratch, WR_TARGET_HOST));
    WR_TRY(wr_preprocess(job, scratch, (const char *const[]){"-v", "-dD", NULL}));
    WR_TRY(add_file(scratch, WR_PREPROCESSED, hasher));
    return add_file(scratch, WR_COMPILER_LOG, hasher);
}

/* Starting the compiler takes longer than all the rest of a cache hit, so it is asked only about
 * what nothing else can tell: the system's headers, the meaning of -march=native, and a wrapper. */
weir_status wr_host_identify(const wr_compile_job *job, bool reads_more, wr_hasher *hasher)
{
    static const char *const variables[] = {"GCC_EXEC_PREFIX", "COMPILER_PATH", "LIBRARY_PATH"};
    const wr_host_profile *profile;
    char compiler[PATH_MAX];
    wr_scratch scratch;

    WR_TRY(wr_host_profile_read(&profile));
    wr_hasher_add_text(hasher, profile->name);
    WR_TRY(wr_host_compiler_find(compiler));
    wr_file_identify(compiler, hasher);
    for (size_t i = 0; i < WR_COUNT(variables); i++)
        wr_hasher_add_text(hasher,
                           wr_env_text(variables[i]) != NULL ? wr_env_text(variables[i]) : "");
    for (size_t i = 0; i < job->options.count; i++)
        reads_more |= strstr(job->options.items[i], "native") != NULL;
    if (!reads_more && is_driver(compiler))
        return WEIR_OK;

    WR_TRY(wr_scratch_open(&scratch));
    weir_status status = ask(job, &scratch, hasher);
    wr_scratch_close(&scratch);
    return status;
}
