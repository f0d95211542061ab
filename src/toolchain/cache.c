/* The key covers all that is known before compiling, the user's headers included. Files that only
 * the compiler knows of, such as the system's headers, are listed in the entry with their dates. */
#include "toolchain/cache.h"

#include "common/base/error.h"
#include "common/base/file.h"
#include "toolchain/archive.h"
#include "toolchain/bounds.h"
#include "toolchain/includes.h"
#include "toolchain/store.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { ENTRY_KEY, ENTRY_PATHS, ENTRY_STAMP, ENTRY_CODE, ENTRY_MEMBERS };

/* Files' dates are coarse, so one that is this new may have changed while it was compiled. */
enum { SETTLING_SECONDS = 2 };

static bool make_key(const wr_backend *backend, const wr_compile_job *job, wr_includes *includes,
                     wr_digest *key)
{
    const wr_kernel_ops *ops = backend->kernels;
    char identity[WR_IDENTITY_BYTES];
    wr_hasher hasher;

    *includes = (wr_includes){0};
    if (ops->identify(identity, sizeof(identity)) != WEIR_OK ||
        wr_includes_find(job, ops->system_directories != NULL ? ops->system_directories() : NULL,
                         includes) != WEIR_OK ||
        includes->opaque)
        return false;

    const char *const texts[] = {PACKAGE_VERSION, backend->name, identity,
                                 job->arch,       job->name,     job->source};
    const bool switches[] = {job->fast_math, job->default_device, job->relocatable, job->observed};
    wr_hasher_init(&hasher);
    for (size_t i = 0; i < WR_COUNT(texts); i++)
        wr_hasher_add_text(&hasher, texts[i]);
    wr_hasher_add(&hasher, switches, sizeof(switches));
    wr_hasher_add(&hasher, &includes->digest, sizeof(includes->digest));
    for (size_t i = 0; i < job->option_count; i++)
        wr_hasher_add_text(&hasher, job->options[i]);
    *key = wr_hasher_finish(&hasher);
    return true;
}

/* `paths` each end in a NUL. Inode numbers are left out, so that like nodes can share a cache. */
static bool stamp_files(const char *paths, size_t size, time_t *newest, wr_digest *stamp)
{
    wr_hasher hasher;

    *newest = 0;
    if (size > 0 && paths[size - 1] != '\0')
        return false;
    wr_hasher_init(&hasher);
    for (size_t at = 0; at < size; at += strlen(paths + at) + 1) {
        struct stat info;

        if (stat(paths + at, &info) != 0)
            return false;
        wr_hasher_add_number(&hasher, (uint64_t)info.st_size);
        wr_hasher_add_number(&hasher, (uint64_t)info.st_mtim.tv_sec);
        wr_hasher_add_number(&hasher, (uint64_t)info.st_mtim.tv_nsec);
        if (info.st_mtime > *newest)
            *newest = info.st_mtime;
    }
    *stamp = wr_hasher_finish(&hasher);
    return true;
}

static bool holds_digest(const wr_member *member, const wr_digest *digest)
{
    return member->size == sizeof(*digest) && memcmp(member->data, digest, sizeof(*digest)) == 0;
}

bool wr_cache_entry_read(const void *data, size_t size, const wr_digest *key, weir_image *code)
{
    wr_member members[ENTRY_MEMBERS];
    wr_archive entry;
    wr_digest stamp;
    time_t newest;

    if (wr_archive_open(WR_CACHE_MAGIC, data, size, &entry) != WEIR_OK ||
        entry.count != ENTRY_MEMBERS)
        return false;
    for (size_t i = 0; i < ENTRY_MEMBERS; i++)
        members[i] = wr_archive_member(&entry, i);
    *code = (weir_image){members[ENTRY_CODE].data, members[ENTRY_CODE].size};
    return holds_digest(&members[ENTRY_KEY], key) &&
           stamp_files(members[ENTRY_PATHS].data, members[ENTRY_PATHS].size, &newest, &stamp) &&
           holds_digest(&members[ENTRY_STAMP], &stamp);
}

static bool fetch(int store, const wr_digest *key, wr_bytes *image)
{
    wr_bytes entry = {0};
    weir_image code;

    wr_error_mute();
    bool hit = wr_store_get(store, key, &entry) &&
               wr_cache_entry_read(entry.data, entry.size, key, &code) &&
               wr_bytes_copy(code.data, code.size, image) == WEIR_OK;
    wr_error_unmute();
    free(entry.data);
    return hit;
}

typedef struct miss {
    const wr_backend *backend;
    const wr_compile_job *job;
    int store;
    wr_digest key;
    wr_includes includes;
    wr_memfile paths;
    time_t started;
} miss;

static weir_status note_dependency(void *context, const char *path)
{
    miss *state = context;
    struct stat info;

    if (stat(path, &info) != 0 || !wr_includes_cover(&state->includes, &info))
        fwrite(path, 1, strlen(path) + 1, state->paths.out);
    return WEIR_OK;
}

/* Nothing is stored if a file changed during the compile: the code might be of either version. */
static void store_if_unchanged(const miss *state, const wr_bytes *image)
{
    wr_includes includes;
    wr_digest key, stamp;
    wr_bytes entry;
    time_t newest;

    bool unchanged = make_key(state->backend, state->job, &includes, &key) &&
                     memcmp(&key, &state->key, sizeof(key)) == 0 &&
                     stamp_files(state->paths.data, state->paths.size, &newest, &stamp) &&
                     newest < state->started - SETTLING_SECONDS;
    wr_includes_free(&includes);
    if (!unchanged)
        return;

    const wr_member members[ENTRY_MEMBERS] = {
        [ENTRY_KEY] = {"key", "", 0, &key, sizeof(key)},
        [ENTRY_PATHS] = {"paths", "", 0, state->paths.data, state->paths.size},
        [ENTRY_STAMP] = {"stamp", "", 0, &stamp, sizeof(stamp)},
        [ENTRY_CODE] = {"code", "", 0, image->data, image->size}};
    if (wr_archive_write(WR_CACHE_MAGIC, members, ENTRY_MEMBERS, &entry) == WEIR_OK) {
        wr_store_put(state->store, &key, &entry);
        free(entry.data);
    }
}

static weir_status compile_and_store(miss *state, wr_bytes *image)
{
    wr_compile_job job = *state->job;

    job.depends_on = note_dependency;
    job.warned = NULL;
    job.context = state;
    state->started = time(NULL);
    WR_TRY(wr_memfile_open(&state->paths));
    weir_status status = state->backend->kernels->compile(&job, image);

    wr_error_mute();
    if (wr_memfile_close(&state->paths) == WEIR_OK && status == WEIR_OK)
        store_if_unchanged(state, image);
    wr_error_unmute();
    free(state->paths.data);
    return status;
}

weir_status wr_cache_compile(const wr_backend *backend, const wr_compile_job *job, wr_bytes *image)
{
    miss state = {.backend = backend, .job = job, .store = wr_store_open()};
    weir_status status = WEIR_OK;

    wr_error_mute();
    bool cacheable = state.store >= 0 && make_key(backend, job, &state.includes, &state.key);
    wr_error_unmute();

    if (!cacheable) {
        status = backend->kernels->compile(job, image);
    } else if (!fetch(state.store, &state.key, image)) {
        int claim = wr_store_claim(state.store, &state.key);

        if (!fetch(state.store, &state.key, image))
            status = compile_and_store(&state, image);
        wr_store_release(state.store, &state.key, claim);
    }
    wr_includes_free(&state.includes);
    if (state.store >= 0)
        close(state.store);
    return status;
}
