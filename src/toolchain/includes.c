#include "toolchain/includes.h"

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/base/file.h"
#include "toolchain/bounds.h"
#include "toolchain/directives.h"
#include "toolchain/job.h"

#include <limits.h>
#include <search.h>
#include <stdlib.h>

enum { MAX_ENTRIES = 16384 };

/* clang-format off */
const char *const wr_prelude_headers[] = {
    "assert.h", "cassert", "cfloat", "climits", "cmath", "cstddef", "cstdint", "cstdio", "cstdlib",
    "cstring", "float.h", "limits.h", "math.h", "stddef.h", "stdint.h", "stdio.h", "stdlib.h",
    "string.h", "cuda.h", "cuda_runtime.h", "cuda_runtime_api.h", "device_functions.h",
    "device_launch_parameters.h", "vector_functions.h", "vector_types.h", "hip/hip_runtime.h",
    "hip/hip_runtime_api.h", NULL};
/* clang-format on */

typedef struct search {
    const wr_compile_job *job;
    const char *const *system_directories;
    wr_includes *includes;
    wr_hasher hasher;
    void *tried;           /* a tree of the paths looked at */
    char folder[PATH_MAX]; /* of the file being scanned */
    bool in_system;
} search;

static int compare_paths(const void *a, const void *b)
{
    return strcmp(a, b);
}

static weir_status note_tried(search *state, const char *path, bool *is_new)
{
    *is_new = tfind(path, &state->tried, compare_paths) == NULL;
    if (!*is_new)
        return WEIR_OK;

    char *copy = strdup(path);
    if (copy != NULL && tsearch(copy, &state->tried, compare_paths) != NULL)
        return WEIR_OK;
    free(copy);
    return wr_fail_memory("the list of included files");
}

static void copy_folder(char folder[PATH_MAX], const char *path)
{
    const char *slash = strrchr(path, '/');

    snprintf(folder, PATH_MAX, "%.*s", (int)wr_max((size_t)(slash - path), 1), path);
}

/* A file's quoted includes start in the folder that it was reached through, so a link to it from
 * another folder counts as another file. */
static size_t first_entry_for(const wr_includes *includes, const wr_include *entry)
{
    for (size_t i = 0; i < includes->count; i++) {
        const wr_include *other = &includes->entries[i];

        if (other->inode == entry->inode && other->device == entry->device &&
            other->folder_inode == entry->folder_inode &&
            other->folder_device == entry->folder_device)
            return i;
    }
    return includes->count;
}

static weir_status add_entry(wr_includes *includes, wr_include entry, const char *spelling,
                             const char *path)
{
    if (includes->count == includes->capacity) {
        size_t capacity = 2 * includes->capacity + 16;
        wr_include *grown = realloc(includes->entries, capacity * sizeof(*grown));

        if (grown == NULL)
            return wr_fail_memory("the list of included files");
        includes->entries = grown;
        includes->capacity = capacity;
    }
    entry.first = first_entry_for(includes, &entry);
    entry.spelling = strdup(spelling);
    entry.path = strdup(path);
    includes->entries[includes->count++] = entry;
    if (entry.spelling == NULL || entry.path == NULL)
        return wr_fail_memory("the list of included files");
    return WEIR_OK;
}

static weir_status try_folder(search *state, const char *folder, size_t folder_length,
                              const char *spelling, bool system)
{
    char path[PATH_MAX], parent[PATH_MAX], key[2 * PATH_MAX];
    struct stat file, holder;
    bool is_new;

    int length = snprintf(path, sizeof(path), "%.*s%s%s", (int)folder_length, folder,
                          *spelling == '/' ? "" : "/", spelling);
    if (length < 0 || (size_t)length >= sizeof(path))
        return WEIR_OK;
    snprintf(key, sizeof(key), "%s\n%zu", path, folder_length);
    WR_TRY(note_tried(state, key, &is_new));
    if (!is_new || stat(path, &file) != 0 || S_ISDIR(file.st_mode))
        return WEIR_OK;

    copy_folder(parent, path);
    if (!S_ISREG(file.st_mode) || stat(parent, &holder) != 0 ||
        state->includes->count == MAX_ENTRIES) {
        state->includes->opaque = true;
        return WEIR_OK;
    }
    wr_include entry = {.system = system,
                        .device = file.st_dev,
                        .inode = file.st_ino,
                        .folder_device = holder.st_dev,
                        .folder_inode = holder.st_ino};
    return add_entry(state->includes, entry, spelling, path);
}

static weir_status try_path_variable(search *state, const char *variable, const char *spelling)
{
    const char *list = getenv(variable);

    while (list != NULL) {
        size_t length = strcspn(list, ":");

        WR_TRY(try_folder(state, length > 0 ? list : ".", wr_max(length, 1), spelling, false));
        list = list[length] == ':' ? list + length + 1 : NULL;
    }
    return WEIR_OK;
}

static bool prelude_provides(const char *spelling)
{
    for (const char *const *header = wr_prelude_headers; *header != NULL; header++)
        if (strcmp(*header, spelling) == 0)
            return true;
    return false;
}

static weir_status look_everywhere(void *context, const char *name, size_t length, bool quoted)
{
    search *state = context;
    const wr_compile_job *job = state->job;
    char spelling[PATH_MAX];

    if (length == 0 || length >= sizeof(spelling))
        return WEIR_OK;
    memcpy(spelling, name, length);
    spelling[length] = '\0';
    if (*spelling == '/')
        return try_folder(state, "", 0, spelling, false);

    bool provided = prelude_provides(spelling);
    if (quoted && !(provided && state->in_system))
        WR_TRY(try_folder(state, state->folder, strlen(state->folder), spelling, state->in_system));
    if (quoted)
        WR_TRY(try_folder(state, job->directory, strlen(job->directory), spelling, false));
    for (size_t i = 0; i < job->option_count; i++)
        if (wr_starts_with(job->options[i], "-I"))
            WR_TRY(try_folder(state, job->options[i] + 2, strlen(job->options[i] + 2), spelling,
                              false));
    WR_TRY(try_path_variable(state, "CPATH", spelling));
    WR_TRY(try_path_variable(state, "CPLUS_INCLUDE_PATH", spelling));
    for (const char *const *folder = state->system_directories;
         !provided && folder != NULL && *folder != NULL; folder++)
        WR_TRY(try_folder(state, *folder, strlen(*folder), spelling, true));
    return WEIR_OK;
}

/* The vendor's own headers use macros to probe for one another, and change only with the vendor's
 * version, so they are followed as far as they can be and never make a compile opaque. */
static weir_status scan_and_free(search *state, wr_bytes *text)
{
    bool opaque = memchr(text->data, '\0', text->size) != NULL;

    wr_source_tidy(text->data, text->size);
    weir_status status = wr_directives_scan(text->data, look_everywhere, state, &opaque);
    state->includes->opaque |= opaque && !state->in_system;
    free(text->data);
    return status;
}

static weir_status scan_string(search *state, const char *string)
{
    wr_bytes copy;

    WR_TRY(wr_bytes_copy(string, strlen(string), &copy));
    return scan_and_free(state, &copy);
}

/* Whether an option for the backend's compiler could make it read a file that is not found here. */
static bool may_name_file(const char *option)
{
    static const char *const prefixes[] = {
        "-i",   "@",         "-Wp,",     "-Xclang",   "-Xpreprocessor", "-B",
        "-L",   "-l",        "-F",       "-specs",    "--specs",        "-Wl,",
        "-Wa,", "--sysroot", "-fplugin", "-fprofile", "--config"};
    const char *equals = strchr(option, '=');
    struct stat file;

    for (size_t i = 0; i < WR_COUNT(prefixes); i++)
        if (wr_starts_with(option, prefixes[i]))
            return true;
    return strchr(option, '/') != NULL || strstr(option, "include") != NULL ||
           strstr(option, "pch") != NULL || stat(equals != NULL ? equals + 1 : option, &file) == 0;
}

static weir_status scan_options(search *state)
{
    for (size_t i = 0; i < state->job->option_count; i++) {
        const char *option = state->job->options[i];

        if (wr_starts_with(option, "-D")) {
            /* A probe in a macro is answered where the macro is used, which is not known. */
            state->includes->opaque |= strstr(option, "__has_") != NULL;
            WR_TRY(scan_string(state, option + 2));
        } else if (!wr_starts_with(option, "-U") && !wr_starts_with(option, "-I") &&
                   !wr_starts_with(option, "-std=")) {
            state->includes->opaque |= may_name_file(option);
        }
    }
    return WEIR_OK;
}

static weir_status scan_entry(search *state, size_t index)
{
    wr_include *entry = &state->includes->entries[index];
    wr_bytes text;

    wr_hasher_add_text(&state->hasher, entry->path);
    wr_hasher_add_number(&state->hasher, entry->first);
    if (entry->first != index) {
        entry->has_byte_order_mark = state->includes->entries[entry->first].has_byte_order_mark;
        return WEIR_OK;
    }

    wr_error_mute();
    weir_status status = wr_file_read(entry->path, WR_MAX_SOURCE_BYTES, &text);
    wr_error_unmute();
    if (status != WEIR_OK) {
        state->includes->opaque = true;
        return WEIR_OK;
    }
    wr_hasher_add_number(&state->hasher, text.size);
    wr_hasher_add(&state->hasher, text.data, text.size);
    entry->has_byte_order_mark = wr_has_magic(text.data, text.size, WR_BYTE_ORDER_MARK);
    state->in_system = entry->system;
    copy_folder(state->folder, entry->path);
    return scan_and_free(state, &text);
}

/* Which of two files of one name wins is up to these lists. */
static void hash_path_variables(wr_hasher *hasher)
{
    static const char *const variables[] = {"CPATH", "CPLUS_INCLUDE_PATH"};

    for (size_t i = 0; i < WR_COUNT(variables); i++) {
        const char *value = getenv(variables[i]);

        wr_hasher_add_text(hasher, value != NULL ? value : "");
    }
}

weir_status wr_includes_find(const wr_compile_job *job, const char *const *system_directories,
                             wr_includes *includes)
{
    search state = {.job = job, .system_directories = system_directories, .includes = includes};

    *includes = (wr_includes){0};
    wr_hasher_init(&state.hasher);
    snprintf(state.folder, sizeof(state.folder), "%s", job->directory);

    weir_status status = scan_options(&state);
    if (status == WEIR_OK)
        status = scan_string(&state, job->source);
    for (size_t i = 0; status == WEIR_OK && i < includes->count; i++)
        status = scan_entry(&state, i);
    tdestroy(state.tried, free);
    if (includes->count > 0)
        hash_path_variables(&state.hasher);
    includes->digest = wr_hasher_finish(&state.hasher);
    return status;
}

void wr_includes_free(wr_includes *includes)
{
    for (size_t i = 0; i < includes->count; i++) {
        free(includes->entries[i].spelling);
        free(includes->entries[i].path);
    }
    free(includes->entries);
    *includes = (wr_includes){0};
}

bool wr_includes_cover(const wr_includes *includes, const struct stat *file)
{
    for (size_t i = 0; i < includes->count; i++)
        if (includes->entries[i].inode == file->st_ino &&
            includes->entries[i].device == file->st_dev)
            return true;
    return false;
}
