#include "toolchain/includes.h"

#include "common/base/error.h"
#include "common/base/file.h"
#include "toolchain/bounds.h"
#include "toolchain/device_library.h"
#include "toolchain/directives.h"

#include <limits.h>

enum { MAX_ENTRIES = 16384 };

typedef struct search {
    const wr_compile_job *job;
    const char *const *system_folders;
    unsigned target;
    wr_words folders; /* of -I and the environment */
    wr_includes *includes;
    wr_hasher hasher;
    char folder[PATH_MAX]; /* of the file being scanned */
    bool in_system, found;
} search;

static void copy_folder(char folder[PATH_MAX], const char *path)
{
    const char *slash = strrchr(path, '/');

    snprintf(folder, PATH_MAX, "%.*s", (int)wr_max((size_t)(slash - path), 1), path);
}

/* A file's quoted includes start in the folder that it was reached through, so a link to it from
 * another folder counts as another file. */
static weir_status add_entry(wr_includes *includes, wr_include entry, const char *spelling,
                             const char *path)
{
    entry.first = includes->entries.count;
    for (size_t i = 0; i < includes->entries.count; i++) {
        const wr_include *other = &includes->entries.items[i];

        if (other->inode != entry.inode || other->device != entry.device ||
            other->folder_inode != entry.folder_inode ||
            other->folder_device != entry.folder_device)
            continue;
        if (strcmp(other->spelling, spelling) == 0)
            return WEIR_OK;
        entry.first = other->first;
    }
    entry.spelling = strdup(spelling);
    entry.path = strdup(path);
    if (entry.spelling != NULL && entry.path != NULL && WR_ARRAY_ADD(&includes->entries, entry))
        return WEIR_OK;
    free(entry.spelling);
    free(entry.path);
    return wr_fail_memory("the list of included files");
}

static weir_status try_folder(search *state, const char *folder, const char *spelling, bool system)
{
    char path[PATH_MAX], parent[PATH_MAX];
    struct stat file, holder;

    if (snprintf(path, PATH_MAX, "%s%s%s", folder, *spelling == '/' ? "" : "/", spelling) >=
            PATH_MAX ||
        stat(path, &file) != 0 || S_ISDIR(file.st_mode))
        return WEIR_OK;
    state->found = true;
    wr_hasher_add_text(&state->hasher, path);
    copy_folder(parent, path);
    if (!S_ISREG(file.st_mode) || stat(parent, &holder) != 0 ||
        state->includes->entries.count == MAX_ENTRIES) {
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

static weir_status look_everywhere(void *context, const char *name, size_t length, bool quoted)
{
    search *state = context;
    char spelling[PATH_MAX];

    if (length == 0 || snprintf(spelling, PATH_MAX, "%.*s", (int)length, name) >= PATH_MAX)
        return WEIR_OK;
    if (*spelling == '/')
        return try_folder(state, "", spelling, false);

    bool provided = state->found = wr_device_library_has(spelling, state->target);
    if (quoted) {
        WR_TRY(try_folder(state, state->folder, spelling, state->in_system));
        WR_TRY(try_folder(state, state->job->directory, spelling, false));
    }
    for (size_t i = 0; i < state->folders.count; i++)
        WR_TRY(try_folder(state, state->folders.items[i], spelling, false));
    for (const char *const *folder = state->system_folders;
         !provided && folder != NULL && *folder != NULL; folder++)
        WR_TRY(try_folder(state, *folder, spelling, true));
    state->includes->reads_more |= !state->found;
    return WEIR_OK;
}

/* The vendor's own headers use macros to probe for one another, and change only with the vendor's
 * version, so they are followed as far as they can be and never make a compile opaque. */
static weir_status scan_and_free(search *state, wr_bytes *text)
{
    bool opaque = memchr(text->data, '\0', text->size) != NULL;

    wr_source_tidy(text->data);
    state->includes->reads_more |= strstr(text->data, "include_next") != NULL;
    weir_status status = wr_directives_scan(text->data, look_everywhere, state, &opaque);
    state->includes->opaque |= opaque && !state->in_system;
    free(text->data);
    return status;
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

static weir_status scan_entry(search *state, size_t index)
{
    wr_include *entry = &state->includes->entries.items[index];
    wr_bytes text;

    wr_hasher_add_number(&state->hasher, entry->first);
    if (entry->first != index) {
        entry->has_byte_order_mark =
            state->includes->entries.items[entry->first].has_byte_order_mark;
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

static void add_path_variable(wr_words *folders, const char *variable)
{
    for (const char *list = getenv(variable); list != NULL;) {
        int length = (int)strcspn(list, ":");

        wr_words_print(folders, "%.*s", length > 0 ? length : 1, length > 0 ? list : ".");
        list = list[length] == ':' ? list + length + 1 : NULL;
    }
}

weir_status wr_includes_find(const wr_compile_job *job, const wr_toolchain *toolchain,
                             wr_includes *includes)
{
    search state = {
        .job = job, .target = toolchain != NULL ? toolchain->target : 0, .includes = includes};
    wr_bytes source;

    *includes = (wr_includes){0};
    WR_TRY(wr_bytes_copy(job->source, strlen(job->source), &source));
    if (toolchain != NULL && toolchain->system_folders != NULL)
        state.system_folders = toolchain->system_folders();
    wr_hasher_init(&state.hasher);
    snprintf(state.folder, sizeof(state.folder), "%s", job->directory);
    wr_words_add(&state.folders, (const char *const *)job->folders.items);
    add_path_variable(&state.folders, "CPATH");
    add_path_variable(&state.folders, "CPLUS_INCLUDE_PATH");
    includes->opaque = state.folders.incomplete;
    for (size_t i = 0; i < job->options.count; i++)
        includes->opaque |= may_name_file(job->options.items[i]);

    weir_status status = scan_and_free(&state, &source);
    for (size_t i = 0; status == WEIR_OK && i < includes->entries.count; i++)
        status = scan_entry(&state, i);
    wr_words_free(&state.folders);
    includes->digest = wr_hasher_finish(&state.hasher);
    return status;
}

void wr_includes_free(wr_includes *includes)
{
    for (size_t i = 0; i < includes->entries.count; i++) {
        free(includes->entries.items[i].spelling);
        free(includes->entries.items[i].path);
    }
    free(includes->entries.items);
    *includes = (wr_includes){0};
}

bool wr_includes_cover(const wr_includes *includes, const struct stat *file)
{
    for (size_t i = 0; i < includes->entries.count; i++)
        if (includes->entries.items[i].inode == file->st_ino &&
            includes->entries.items[i].device == file->st_dev)
            return true;
    return false;
}
