#include "compile.h"

#include "../weir-cc.h"
#include "common/base/digest.h"
#include "device.h"
#include "libraries.h"
#include "run.h"
#include "split.h"
#include "toolchain/bounds.h"
#include "toolchain/device_library.h"
#include "toolchain/host/compiler.h"
#include "toolchain/host/translate.h"

#include <stdlib.h>
#include <unistd.h>

#define HOST_SOURCE "host.ii"

enum { DEFAULT_ARCH = 750, UNIT_DIGITS = 12 };

typedef struct compilation {
    const nv_options *options;
    const nv_file *file;
    wr_scratch scratch;
    char *text; /* the source, after the headers that precede it */
    char unit[WR_DIGEST_HEX_BYTES + 1];
    bool is_clang, has_device_code;
} compilation;

/* With lines, and with no calls turned into jumps, a finding can name the program's own line. */
static void add_host_options(const nv_options *options, wr_words *command)
{
    WR_WORDS_ADD(command, "-O0", "-g1", "-fno-optimize-sibling-calls");
    wr_words_add(command, (const char *const *)options->host.items);
    if (options->checks_host)
        WR_WORDS_ADD(command, WEIR_CHECK_CFLAGS);
}

/* The toolkit stands before the vendors' own folders, and after the program's. */
static weir_status make_job(const compilation *c, wr_words *words, wr_compile_job *job)
{
    wr_words_print(words, "-I%s/include", c->options->toolkit);
    wr_words_add(words, (const char *const *)c->options->common.items);
    weir_status status = words->incomplete ? wr_fail_memory("the options")
                                           : wr_job_make(c->text, c->file->source,
                                                         (const char *const *)words->items, job);
    wr_words_free(words);
    return status;
}

static weir_status make_pass(const compilation *c, bool for_device, wr_compile_job *job)
{
    const nv_options *options = c->options;
    wr_words words = {0};

    WR_WORDS_ADD(&words, "-Wp,-D__WEIR_PROGRAM", "-fexceptions", "-frtti");
    if (nv_language_of(options, c->file->source) == NV_HIP)
        WR_WORDS_ADD(&words, "-D__HIP__");
    else
        WR_WORDS_ADD(&words, "-D__NVCC__", "-D__CUDACC_VER_MAJOR__=12", "-D__CUDACC_VER_MINOR__=8",
                     "-D__CUDACC_VER_BUILD__=0");
    WR_WORDS_ADD(&words, "-D__CUDACC_EXTENDED_LAMBDA__");
    if (options->relocatable)
        WR_WORDS_ADD(&words, "-D__CUDACC_RDC__");
    if (!for_device)
        return make_job(c, &words, job);

    wr_words_print(&words, "-D__CUDA_ARCH__=%u", options->arch != 0 ? options->arch : DEFAULT_ARCH);
    WR_WORDS_ADD(&words, "-w", options->debugs || options->debugs_device ? "-g" : "-g1");
    if (options->debugs_device)
        WR_WORDS_ADD(&words, "-O0");
    if (options->fast_math)
        WR_WORDS_ADD(&words, "--fast-math");
    /* GCC then spends no time on the host's functions. */
    if (!options->relocatable && !c->is_clang)
        WR_WORDS_ADD(&words, "-fwhole-program");
    return make_job(c, &words, job);
}

static weir_status read_source(compilation *c)
{
    const wr_words *forced = &c->options->forced;
    wr_memfile text;
    wr_bytes source;

    WR_TRY(wr_memfile_open(&text));
    fputs("#include <weir_runtime/program.hpp>\n", text.out);
    for (size_t i = 0; i < forced->count; i++) {
        char *path = realpath(forced->items[i], NULL);

        fprintf(text.out, "#include \"%s\"\n", path != NULL ? path : forced->items[i]);
        free(path);
    }
    weir_status status = cc_read_source(c->file->source, &source);
    if (status == WEIR_OK) {
        wr_source_tidy(source.data);
        fprintf(text.out, "#line 1\n%s\n", (const char *)source.data);
        free(source.data);
    }
    WR_TRY(wr_memfile_close(&text));
    c->text = text.data;
    return status;
}

/* One file may be compiled twice into a program, with other macros. */
static void name_unit(compilation *c)
{
    char *path = realpath(c->file->source, NULL);
    wr_hasher hasher;

    wr_hasher_init(&hasher);
    wr_hasher_add_text(&hasher, path != NULL ? path : c->file->source);
    free(path);
    for (size_t i = 0; i < c->options->common.count; i++)
        wr_hasher_add_text(&hasher, c->options->common.items[i]);
    wr_digest digest = wr_hasher_finish(&hasher);
    c->unit[0] = '_';
    wr_digest_hex(&digest, c->unit + 1);
    c->unit[UNIT_DIGITS + 1] = '\0';
}

static weir_status write_rule(const compilation *c, const wr_tokens *tokens)
{
    char path[PATH_MAX];
    wr_memfile files;

    WR_TRY(wr_memfile_open(&files));
    fprintf(files.out, "%s%c", c->file->source, '\0');
    for (size_t i = 0; i < tokens->include_count; i++) {
        wr_tokens_file_name(tokens, tokens->includes[i], path, sizeof(path));
        if (!wr_starts_with(path, c->scratch.folder) && access(path, F_OK) == 0)
            fprintf(files.out, "%s%c", path, '\0');
    }
    WR_TRY(wr_memfile_close(&files));
    weir_status status = cc_write_rule(c->file->rule_file, c->file->rule_target, &files, false);
    free(files.data);
    return status;
}

static weir_status split_for_host(compilation *c, const wr_tokens *tokens)
{
    nv_split split = {.unit = c->options->relocatable ? c->unit : NULL};
    wr_bytes host;

    c->is_clang =
        memmem(tokens->text, tokens->size, "__weir_clang", strlen("__weir_clang")) != NULL;
    if (c->file->rule_file != NULL)
        WR_TRY(write_rule(c, tokens));
    if (c->options->goal == NV_PREPROCESSED)
        return cc_write(c->file->output != NULL ? c->file->output : "-", tokens->text,
                        tokens->size);
    WR_TRY(nv_refuse_libraries(tokens));
    WR_TRY(nv_split_source(tokens, &split, &host));
    c->has_device_code = split.has_device_code;
    weir_status status = wr_scratch_append(&c->scratch, HOST_SOURCE, host.data, host.size);
    free(host.data);
    return status;
}

static weir_status preprocess_for_host(compilation *c, const wr_compile_job *job)
{
    wr_words options = {0};
    wr_bytes text;
    wr_tokens tokens;

    WR_TRY(wr_device_library_write(&c->scratch, WR_TARGET_HOST));
    add_host_options(c->options, &options);
    weir_status status = options.incomplete
                             ? wr_fail_memory("the options")
                             : wr_preprocess(job, &c->scratch, (const char *const *)options.items);
    wr_words_free(&options);
    if (status != WEIR_OK)
        return nv_explain_missing_library(status);
    WR_TRY(wr_scratch_read(&c->scratch, WR_COMPILER_LOG, &text));
    fputs(text.data, stderr);
    free(text.data);

    WR_TRY(wr_scratch_read(&c->scratch, WR_PREPROCESSED, &text));
    status = wr_tokens_scan(text.data, text.size, &tokens);
    if (status == WEIR_OK)
        status = split_for_host(c, &tokens);
    wr_tokens_free(&tokens);
    free(text.data);
    return status;
}

static weir_status compile_for_device(compilation *c)
{
    wr_compile_job job;

    WR_TRY(make_pass(c, true, &job));
    weir_status status =
        nv_device_compile(&job, c->options->relocatable ? c->unit : NULL, &c->scratch);
    wr_job_free(&job);
    WR_TRY(status);
    return wr_scratch_print(&c->scratch, HOST_SOURCE,
                            "\n__asm__(\".include \\\"" NV_DEVICE_ASSEMBLY "\\\"\");\n");
}

static weir_status compile_for_host(const compilation *c, const wr_compile_job *job)
{
    wr_words command;

    WR_TRY(nv_compiler_command(&command));
    add_host_options(c->options, &command);
    wr_words_add(&command, (const char *const *)job->options.items);
    /* Device functions have lost their bodies, and nvcc accepts what the other options name. */
    WR_WORDS_ADD(&command, "-Wno-unused-parameter", "-Wno-unused-function", "-Wno-unknown-pragmas",
                 "-Wno-attributes", "-Wno-narrowing", "-Wno-register", "-fno-lto");
    if (c->options->checks_host)
        WR_WORDS_ADD(&command, "-fsanitize=thread"); /* preprocessed text gets no -Wp option */
    if (c->is_clang)
        WR_WORDS_ADD(&command, "-Qunused-arguments", "-fno-integrated-as");
    WR_WORDS_ADD(&command, "-Xassembler", "-I", "-Xassembler", c->scratch.folder, "-c",
                 wr_scratch_at(&c->scratch, HOST_SOURCE).text, "-o", c->file->output);
    return nv_run(c->options, &command);
}

static weir_status compile_both_passes(compilation *c)
{
    bool makes_code = c->options->goal != NV_PREPROCESSED && c->options->goal != NV_RULES;
    wr_compile_job job;

    name_unit(c);
    WR_TRY(read_source(c));
    WR_TRY(make_pass(c, false, &job));
    weir_status status = preprocess_for_host(c, &job);
    if (status == WEIR_OK && makes_code && c->has_device_code)
        status = compile_for_device(c);
    if (status == WEIR_OK && makes_code)
        status = compile_for_host(c, &job);
    wr_job_free(&job);
    return status;
}

/* C and C++ see the runtime's headers only if they include them, and no device library. */
static weir_status compile_plain(compilation *c, bool is_c)
{
    const nv_options *options = c->options;
    const nv_file *file = c->file;
    wr_words command, folders = {0};

    WR_TRY(nv_compiler_command(&command));
    add_host_options(options, &command);
    wr_words_print(&folders, "%s/include", options->toolkit);
    for (size_t i = 0; i < options->common.count; i++) {
        const char *option = options->common.items[i];

        if (wr_starts_with(option, "-I"))
            WR_WORDS_ADD(&folders, option + 2);
        else if (!is_c || strstr(option, "++") == NULL || !wr_starts_with(option, "-std"))
            WR_WORDS_ADD(&command, option);
    }
    wr_device_library_add_folders(&c->scratch, &(wr_compile_job){.folders = folders}, &command);
    command.incomplete |= folders.incomplete;
    wr_words_free(&folders);
    for (size_t i = 0; i < options->forced.count; i++)
        WR_WORDS_ADD(&command, "-include", options->forced.items[i]);
    if (file->rule_file != NULL)
        WR_WORDS_ADD(&command, options->goal == NV_RULES ? "-M" : "-MD", "-MP", "-MF",
                     file->rule_file, "-MQ", file->rule_target);
    if (options->goal != NV_RULES)
        WR_WORDS_ADD(&command, options->goal == NV_PREPROCESSED ? "-E" : "-c", "-o",
                     file->output != NULL ? file->output : "-");
    WR_WORDS_ADD(&command, "-x", is_c ? "c" : "c++", file->source);
    return nv_run(options, &command);
}

weir_status nv_compile(const nv_options *options, const nv_file *file)
{
    nv_language language = nv_language_of(options, file->source);
    compilation c = {.options = options, .file = file};

    WR_TRY(wr_scratch_open(&c.scratch));
    weir_status status = language == NV_C || language == NV_CXX
                             ? compile_plain(&c, language == NV_C)
                             : compile_both_passes(&c);
    wr_scratch_close(&c.scratch);
    free(c.text);
    return status;
}
