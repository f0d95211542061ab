/* nvcc and hipcc, for source that a run-time compiler cannot take. */
#include "weir-cc.h"

#include "common/base/env.h"
#include "toolchain/device_library.h"
#include "toolchain/driver.h"

#include <stdlib.h>
#include <unistd.h>

#define SOURCE "source/__weir_source.cu"
#define OUTPUT "code"

static bool find_compiler(const wr_toolchain *toolchain, char path[PATH_MAX])
{
    bool is_amd = toolchain->target == WR_TARGET_AMD;
    const char *name = is_amd ? wr_env_text("WEIR_HIPCC") : wr_env_text("WEIR_NVCC");

    return wr_driver_find(name != NULL ? name : is_amd ? "hipcc" : "nvcc", path);
}

/* Both compilers pass their arguments through a shell. */
static bool is_plain(const char *word)
{
    return word[strspn(word,
                       "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_./=:+-")] ==
           '\0';
}

/* A folder whose name is not plain is reached through a link. */
static weir_status add_folder(const wr_scratch *scratch, const char *folder, wr_words *folders)
{
    char name[WR_SCRATCH_NAME_BYTES], real[PATH_MAX];

    if (is_plain(folder) && *folder != '-') {
        WR_WORDS_ADD(folders, folder);
        return WEIR_OK;
    }
    snprintf(name, sizeof(name), "folder-%zu", folders->count);
    wr_scratch_path link = wr_scratch_at(scratch, name);
    if (realpath(folder, real) != NULL && symlink(real, link.text) != 0)
        return wr_fail(WEIR_ERR_BACKEND, "cannot make the link %s: %m", link.text);
    WR_WORDS_ADD(folders, link.text);
    return WEIR_OK;
}

static void add_nvcc_options(const wr_compile_job *job, const char *directory, wr_words *command)
{
    WR_WORDS_ADD(command, "-x", "cu", wr_starts_with(job->arch, "sm_") ? "-cubin" : "-ptx",
                 "--expt-relaxed-constexpr", "--extended-lambda");
    wr_words_print(command, "-arch=%s", job->arch);
    wr_words_print(command, "-Xcompiler=-iquote%s", directory);
    if (job->fast_math)
        WR_WORDS_ADD(command, "--use_fast_math");
    if (job->relocatable)
        WR_WORDS_ADD(command, "-rdc=true");
}

static void add_hipcc_options(const wr_compile_job *job, const char *directory, wr_words *command)
{
    WR_WORDS_ADD(command, "-x", "hip", "--cuda-device-only", "--no-gpu-bundle-output", "-c", "-O3");
    wr_words_print(command, "--offload-arch=%s", job->arch);
    wr_words_print(command, "-iquote%s", directory);
    if (job->fast_math)
        WR_WORDS_ADD(command, "-ffast-math", "-fno-finite-math-only");
    if (job->relocatable)
        WR_WORDS_ADD(command, "-fgpu-rdc", "-emit-llvm");
}

static weir_status make_command(const wr_scratch *scratch, bool is_amd, const wr_compile_job *job,
                                wr_words *command)
{
    wr_words folders = {0};
    weir_status status = add_folder(scratch, job->directory, &folders);

    for (size_t i = 0; i < job->folders.count && status == WEIR_OK; i++)
        status = add_folder(scratch, job->folders.items[i], &folders);
    if (status == WEIR_OK && folders.incomplete)
        status = wr_fail_memory("the folders");
    if (status == WEIR_OK) {
        wr_compile_job searched = {.folders = {folders.items + 1, folders.count - 1, 0, false}};

        (is_amd ? add_hipcc_options : add_nvcc_options)(job, folders.items[0], command);
        wr_device_library_add_folders(scratch, &searched, command);
        wr_words_add(command, (const char *const *)job->options.items);
        WR_WORDS_ADD(command, wr_scratch_at(scratch, SOURCE).text);
    }
    wr_words_free(&folders);
    for (size_t i = 0; i < command->count && status == WEIR_OK; i++)
        if (!is_plain(command->items[i]))
            status =
                wr_fail(WEIR_ERR_COMPILE, "it would give \"%s\" to a shell", command->items[i]);
    return status;
}

static weir_status compile_in(const wr_scratch *scratch, const wr_toolchain *toolchain,
                              const wr_compile_job *job, wr_bytes *image)
{
    bool is_amd = toolchain->target == WR_TARGET_AMD;
    unsigned reader = is_amd ? WR_READER_HIPCC : WR_READER_NVCC;
    char compiler[PATH_MAX];
    wr_words command = {0};
    wr_bytes source;

    WR_TRY(wr_device_library_write(scratch, reader));
    WR_TRY(wr_device_library_frame(job, toolchain, reader, &source));
    weir_status status = wr_scratch_append(scratch, SOURCE, source.data, source.size);
    free(source.data);
    if (status == WEIR_OK)
        status = make_command(scratch, is_amd, job, &command);
    if (status == WEIR_OK && find_compiler(toolchain, compiler))
        status = wr_driver_run(compiler, scratch, &command, OUTPUT, "it rejected the source");
    wr_words_free(&command);
    WR_TRY(status);
    WR_TRY(wr_driver_report_warnings(job, scratch));
    return wr_scratch_read(scratch, OUTPUT, image);
}

static weir_status attempt(const wr_toolchain *toolchain, const wr_compile_job *job,
                           wr_bytes *image)
{
    wr_scratch scratch;

    WR_TRY(wr_scratch_open(&scratch));
    weir_status status = compile_in(&scratch, toolchain, job, image);
    wr_scratch_close(&scratch);
    return status;
}

weir_status cc_compile(const wr_toolchain *toolchain, const wr_compile_job *job, wr_bytes *image)
{
    weir_status status = toolchain->compile(job, image);
    char compiler[PATH_MAX];

    if ((status != WEIR_ERR_COMPILE && status != WEIR_ERR_UNSUPPORTED) ||
        toolchain->target == WR_TARGET_HOST || !find_compiler(toolchain, compiler))
        return status;

    char *complaint = strdup(wr_error_cause());
    if (complaint == NULL)
        return wr_fail_memory("a compiler's log");
    status = toolchain->target == WR_TARGET_AMD
                 ? wr_compile_either_way(attempt, toolchain, job, image)
                 : attempt(toolchain, job, image);
    if (status != WEIR_OK)
        wr_error_prefix("%s\nweir-cc: nor with %s", complaint, compiler);
    free(complaint);
    return status;
}
