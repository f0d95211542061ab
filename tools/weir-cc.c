#include "weir-cc.h"

#include "common/base/bytes.h"
#include "toolchain/archive.h"
#include "toolchain/bounds.h"
#include "toolchain/job.h"

#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/utsname.h>

enum { EXIT_USAGE = 2 };

typedef struct build {
    const cc_command *command;
    char output[PATH_MAX], rule_file[PATH_MAX];
    wr_compile_job job;
    wr_includes includes;
    wr_memfile files; /* for the make rule */
    bool only_host;
    wr_member members[WR_MAX_ARCHIVE_MEMBERS];
    size_t member_count;
} build;

static weir_status toolchain_for(const char *name, const wr_toolchain **toolchain)
{
    for (const wr_toolchain *const *each = wr_toolchains; *each != NULL; each++) {
        if (strcasecmp((*each)->backend, name) == 0) {
            *toolchain = *each;
            return WEIR_OK;
        }
    }
    return wr_fail(WEIR_ERR_UNSUPPORTED, "this weir has no backend \"%s\"; it was built with %s",
                   name, WEIR_BACKEND_ORDER);
}

static const char *backend_implied_by(const char *arch)
{
    if (wr_starts_with(arch, "gfx"))
        return "hip";
    if (!wr_starts_with(arch, "sm_") && !wr_starts_with(arch, "compute_"))
        return "host";
#if defined(WEIR_HIP_NVIDIA) && !defined(WEIR_WITH_CUDA)
    return "hip";
#else
    return "cuda";
#endif
}

/* The only case that starts weir, and so the only one that looks for a GPU. */
static weir_status find_native(const char **backend_name, const char **arch)
{
    static struct utsname machine;

    if (*backend_name != NULL && strcasecmp(*backend_name, "host") == 0 && uname(&machine) == 0) {
        *arch = machine.machine;
        return WEIR_OK;
    }
    if (*backend_name != NULL && setenv("WEIR_BACKEND", *backend_name, 1) != 0)
        return wr_fail_memory("the environment");

    weir_status status = weir_device_get_text(0, WEIR_DEVICE_ARCH, arch);
    if (status != WEIR_OK)
        wr_error_prefix("there is no device to take the architecture from, so give --arch");
    else
        *backend_name = weir_backend_name();
    return status;
}

static void print_warnings(void *context, const char *log)
{
    size_t length = strlen(log);

    (void)context;
    fprintf(stderr, "%s%s", log, length > 0 && log[length - 1] == '\n' ? "" : "\n");
}

static weir_status add_file(build *state, const char *path)
{
    fwrite(path, 1, strlen(path) + 1, state->files.out);
    return WEIR_OK;
}

static weir_status add_reported_file(void *context, const char *path)
{
    build *state = context;
    struct stat info;

    if (stat(path, &info) != 0 || wr_includes_cover(&state->includes, &info))
        return WEIR_OK;
    return add_file(state, path);
}

static weir_status add_member(build *state, const wr_toolchain *toolchain, const char *arch,
                              bool observed)
{
    wr_compile_job job = state->job;
    wr_bytes code;

    if (state->member_count == WR_MAX_ARCHIVE_MEMBERS)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "an image holds at most %d targets",
                       WR_MAX_ARCHIVE_MEMBERS);
    job.arch = arch;
    job.observed = observed;
    job.relocatable = state->command->relocatable;
    job.context = state;
    if (!observed) {
        job.warned = print_warnings;
        job.depends_on = state->command->writes_rule ? add_reported_file : NULL;
    }
    WR_TRY(cc_compile(toolchain, &job, &code));

    uint32_t flags =
        (job.relocatable ? WR_MEMBER_RELOCATABLE : 0U) | (observed ? WR_MEMBER_OBSERVED : 0U);
    state->members[state->member_count++] =
        (wr_member){toolchain->backend, arch, flags, code.data, code.size};
    return WEIR_OK;
}

static weir_status add_target(build *state, const char *arch)
{
    const char *backend_name = state->command->backend;
    const wr_toolchain *toolchain;

    if (backend_name != NULL)
        WR_TRY(toolchain_for(backend_name, &toolchain));
    if (strcmp(arch, "native") == 0)
        WR_TRY(find_native(&backend_name, &arch));
    WR_TRY(
        toolchain_for(backend_name != NULL ? backend_name : backend_implied_by(arch), &toolchain));

    for (size_t i = 0; i < state->member_count; i++)
        if (strcmp(state->members[i].name, arch) == 0)
            return WEIR_OK;
    state->only_host &= toolchain->target == WR_TARGET_HOST;
    WR_TRY(add_member(state, toolchain, arch, false));
    /* A second copy lets WEIR_CHECK see into these kernels without a rebuild. */
    bool observable = toolchain->target == WR_TARGET_HOST && !state->command->lists;
    return observable ? add_member(state, toolchain, arch, true) : WEIR_OK;
}

static weir_status set_path(char path[PATH_MAX], const char *name, const char *new_suffix)
{
    const char *slash = strrchr(name, '/'), *dot = strrchr(slash != NULL ? slash : name, '.');
    size_t kept = new_suffix != NULL && dot != NULL ? (size_t)(dot - name) : strlen(name);

    if (snprintf(path, PATH_MAX, "%.*s%s", (int)kept, name, new_suffix != NULL ? new_suffix : "") >=
        PATH_MAX)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "the path %s is too long", name);
    return WEIR_OK;
}

static weir_status refuse_overwriting(const build *state, const char *path)
{
    struct stat output, input;

    if (stat(path, &output) != 0 || !S_ISREG(output.st_mode))
        return WEIR_OK;
    if (wr_includes_cover(&state->includes, &output) ||
        (stat(state->command->input, &input) == 0 && input.st_ino == output.st_ino &&
         input.st_dev == output.st_dev))
        return wr_fail(WEIR_ERR_INVALID_VALUE, "the output %s is also an input", path);
    return WEIR_OK;
}

static weir_status name_outputs(build *state)
{
    const cc_command *command = state->command;
    const char *slash = strrchr(command->input, '/');

    if (command->output != NULL)
        WR_TRY(set_path(state->output, command->output, NULL));
    else
        WR_TRY(set_path(state->output, slash != NULL ? slash + 1 : command->input,
                        command->array_name != NULL ? ".img.c" : ".img"));
    WR_TRY(refuse_overwriting(state, state->output));
    if (!command->writes_rule)
        return WEIR_OK;

    if (command->rule_file != NULL)
        WR_TRY(set_path(state->rule_file, command->rule_file, NULL));
    else
        WR_TRY(set_path(state->rule_file, state->output, ".d"));
    if (strcmp(state->rule_file, state->output) == 0 || strcmp(state->rule_file, "-.d") == 0)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "with -o %s the rule needs a file: give -MF",
                       state->output);
    return refuse_overwriting(state, state->rule_file);
}

static weir_status prepare(build *state, wr_bytes *source)
{
    const cc_command *command = state->command;
    bool is_stdin = strcmp(command->input, "-") == 0;

    WR_TRY(cc_decode_source(command->input, source));
    WR_TRY(wr_job_make(source->data, is_stdin ? "<stdin>" : command->input, command->options,
                       &state->job));
    WR_TRY(wr_includes_find(&state->job, NULL, &state->includes));
    WR_TRY(name_outputs(state));
    WR_TRY(wr_memfile_open(&state->files));
    add_file(state, is_stdin ? "" : command->input);
    for (size_t i = 0; i < state->includes.entries.count; i++)
        if (state->includes.entries.items[i].first == i)
            add_file(state, state->includes.entries.items[i].path);
    return WEIR_OK;
}

static weir_status write_outputs(build *state)
{
    const cc_command *command = state->command;
    wr_bytes image;

    /* The rule goes first: beside an old image it is harmless, where an old rule would not be. Only
     * the host's compiler reports the files that the search for includes could not foresee. */
    WR_TRY(wr_memfile_close(&state->files));
    if (command->writes_rule)
        WR_TRY(cc_write_rule(state->rule_file,
                             command->rule_target != NULL ? command->rule_target : state->output,
                             &state->files, state->includes.opaque && !state->only_host));

    WR_TRY(wr_archive_write(WR_IMAGE_MAGIC, state->members, state->member_count, &image));
    weir_status status = command->lists ? cc_list(&image)
                         : command->array_name != NULL
                             ? cc_write_array(state->output, command->array_name, &image)
                             : cc_write(state->output, image.data, image.size);
    free(image.data);
    return status;
}

static weir_status compile(const cc_command *command, wr_bytes *source)
{
    build state = {.command = command, .only_host = true};
    weir_status status = prepare(&state, source);

    for (const char **arch = command->archs; status == WEIR_OK && *arch != NULL; arch++)
        status = add_target(&state, *arch);
    if (status == WEIR_OK)
        status = write_outputs(&state);

    for (size_t i = 0; i < state.member_count; i++)
        free((void *)state.members[i].data);
    if (state.files.out != NULL)
        fclose(state.files.out);
    free(state.files.data);
    wr_includes_free(&state.includes);
    wr_job_free(&state.job);
    return status;
}

static weir_status run(const cc_command *command)
{
    wr_bytes input;

    WR_TRY(
        cc_read(command->input, command->lists ? WR_MAX_IMAGE_BYTES : WR_MAX_SOURCE_BYTES, &input));
    weir_status status = command->lists && wr_has_magic(input.data, input.size, WR_IMAGE_MAGIC)
                             ? cc_list(&input)
                             : compile(command, &input);
    free(input.data);
    return status;
}

int main(int argc, char **argv)
{
    int exit_code = EXIT_SUCCESS;
    cc_command command;

    if (cc_command_parse(argc, argv, &command) != WEIR_OK) {
        fprintf(stderr, "weir-cc: %s\nTry 'weir-cc --help'.\n", wr_error_cause());
        exit_code = EXIT_USAGE;
    } else if (command.asks_help) {
        cc_print_help();
    } else if (command.asks_version) {
        printf("weir-cc %s (%s)\n", PACKAGE_VERSION, WEIR_BACKEND_ORDER);
    } else if (run(&command) != WEIR_OK) {
        fprintf(stderr, "weir-cc: %s\n", wr_error_cause());
        exit_code = EXIT_FAILURE;
    }
    cc_command_free(&command);
    return exit_code;
}
