#include "toolchain/host/translate.h"

#include "common/base/error.h"
#include "device_library/host/abi.h"
#include "toolchain/device_library.h"
#include "toolchain/host/compiler.h"
#include "toolchain/host/lockstep.h"
#include "toolchain/host/profile.h"
#include "toolchain/host/reach.h"
#include "toolchain/host/rewrite.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A quoted include must find neither this file nor the others. */
#define SOURCE "source/__weir_source.cu"
#define REWRITTEN "kernels.ii"

#define FAILURE "the host's C++ compiler rejected the source"

typedef struct dialect {
    bool clang;
    long version;
    uint32_t stated_at; /* in the preprocessed text */
} dialect;

/* These come before the user's, which can override them. */
static void add_language_options(wr_words *command, const wr_compile_job *job)
{
    WR_WORDS_ADD(command, "-std=c++17", "-O2", "-fPIC", "-fno-exceptions", "-fno-rtti",
                 "-fno-threadsafe-statics", "-fno-math-errno", "-fno-stack-protector",
                 "-fdiagnostics-color=never", "-Wno-unknown-pragmas");
    if (job->as_nvcc) /* for the host code in the file */
        WR_WORDS_ADD(command, "-fexceptions", "-frtti");
    /* Less than -ffast-math, since a GPU's fast mode keeps NaNs, infinities and the order of sums.
     */
    if (job->fast_math)
        WR_WORDS_ADD(command, "-freciprocal-math", "-fno-trapping-math");
}

weir_status wr_preprocess(const wr_compile_job *job, const wr_scratch *scratch,
                          const char *const *options)
{
    wr_scratch_path source = wr_scratch_at(scratch, SOURCE);
    wr_scratch_path prelude = wr_scratch_at(scratch, WR_DEVICE_LIBRARY "/host/prelude.hpp");
    const wr_host_profile *profile;
    wr_words command = {0};

    WR_TRY(wr_host_profile_read(&profile));
    WR_TRY(wr_scratch_append(scratch, SOURCE, job->source, strlen(job->source)));
    add_language_options(&command, job);
    /* The checking forms of printf and memcpy would go round the module's own. */
    WR_WORDS_ADD(&command, "-E", "-U_FORTIFY_SOURCE", "-include", prelude.text);
    wr_words_print(&command, "-D__WEIR_WARP_SIZE=%u", profile->warp_size);
    if (job->as_nvcc)
        WR_WORDS_ADD(&command, "-include",
                     wr_scratch_at(scratch, WR_DEVICE_LIBRARY "/host/as_nvcc.hpp").text);
    wr_device_library_add_folders(scratch, job, &command);
    if (job->directory != NULL)
        WR_WORDS_ADD(&command, "-iquote", job->directory);
    if (job->observed)
        WR_WORDS_ADD(&command, "-D__WEIR_OBSERVED");
    wr_words_add(&command, options);
    wr_words_add(&command, (const char *const *)job->options.items);
    WR_WORDS_ADD(&command, "-x", "c++", source.text);
    return wr_host_compiler_run(scratch, &command, WR_PREPROCESSED, FAILURE);
}

/* What was read before the prelude stated the dialect belongs to the compiler. */
static weir_status report_includes(const wr_compile_job *job, const wr_scratch *scratch,
                                   const wr_tokens *tokens, uint32_t from)
{
    char path[PATH_MAX];

    for (size_t i = 0; job->depends_on != NULL && i < tokens->include_count; i++) {
        wr_tokens_file_name(tokens, tokens->includes[i], path, sizeof(path));
        if (tokens->includes[i] > from && path[0] != '<' && !wr_starts_with(path, scratch->folder))
            WR_TRY(job->depends_on(job->context, path));
    }
    return WEIR_OK;
}

/* The prelude leaves `__weir_clang = 14` or `__weir_gcc = 12`. */
static dialect find_dialect(const wr_tokens *tokens)
{
    for (size_t at = 0; at + 2 < tokens->count; at++) {
        bool clang = wr_token_is(tokens, at, "__weir_clang");

        if (clang || wr_token_is(tokens, at, "__weir_gcc"))
            return (dialect){clang, strtol(tokens->text + tokens->items[at + 2].start, NULL, 10),
                             tokens->items[at].start};
    }
    return (dialect){0};
}

/* Before these, neither compiler tells a volatile access from a plain one. */
static bool is_recent(dialect compiler)
{
    return compiler.version >= 11;
}

static weir_status rewrite_tokens(const wr_compile_job *job, const wr_scratch *scratch,
                                  const wr_tokens *tokens, dialect compiler)
{
    /* GCC does not instrument a structure that a call copies in or out, so leave no calls. */
    const char *attribute = job->observed && !compiler.clang ? "__attribute__((flatten))" : "";
    unsigned flags = WR_ABI_NARROW_WARPS | WR_ABI_WIDE_WARPS;
    const wr_host_profile *profile;
    wr_bytes output;

    WR_TRY(wr_host_profile_read(&profile));
    if (wr_names_warps(tokens))
        flags = wr_host_profile_warps(profile);
    if (job->observed && is_recent(compiler))
        flags |= WR_ABI_INSPECTABLE;
    WR_TRY(wr_rewrite(tokens, attribute, flags, &output));
    weir_status status = wr_scratch_append(scratch, REWRITTEN, output.data, output.size);
    free(output.data);
    return status;
}

static weir_status rewrite(const wr_compile_job *job, const wr_scratch *scratch, dialect *compiler)
{
    wr_bytes input, in_lockstep = {0};
    wr_tokens tokens = {0};

    WR_TRY(wr_scratch_read(scratch, WR_PREPROCESSED, &input));
    weir_status status = job->prepare != NULL ? job->prepare(job->context, &input) : WEIR_OK;
    if (status == WEIR_OK)
        status = wr_tokens_scan(input.data, input.size, &tokens);
    if (status == WEIR_OK) {
        *compiler = find_dialect(&tokens);
        status = report_includes(job, scratch, &tokens, compiler->stated_at);
    }
    if (status == WEIR_OK)
        status = wr_add_lockstep(&tokens, job->default_device, &in_lockstep);
    if (status == WEIR_OK && in_lockstep.data != NULL) {
        wr_tokens_free(&tokens);
        status = wr_tokens_scan(in_lockstep.data, in_lockstep.size, &tokens);
    }
    if (status == WEIR_OK)
        status = rewrite_tokens(job, scratch, &tokens, *compiler);
    wr_tokens_free(&tokens);
    free(in_lockstep.data);
    free(input.data);
    return status;
}

/* Every access is to reach a hook, and the compiler is to invent none. */
static void add_observing_options(wr_words *command, const wr_scratch *scratch, dialect compiler)
{
    WR_WORDS_ADD(command, "-fsanitize=thread,alignment,float-cast-overflow", "-g1",
                 "-fno-builtin-memcpy", "-fno-builtin-memmove", "-fno-builtin-memset",
                 "-fno-delete-null-pointer-checks", "-fno-optimize-sibling-calls");
    wr_words_print(command, "-fdebug-prefix-map=%s=.", scratch->folder);
    if (compiler.clang) {
        WR_WORDS_ADD(command, "-fno-sanitize-thread-func-entry-exit");
        if (is_recent(compiler))
            WR_WORDS_ADD(command, "-mllvm", "-tsan-instrument-read-before-write", "-mllvm",
                         "-tsan-distinguish-volatile");
    } else {
        WR_WORDS_ADD(command, "-fno-hoist-adjacent-loads", "-fno-tree-loop-im", "-Wno-tsan");
        if (is_recent(compiler))
            WR_WORDS_ADD(command, "--param=tsan-instrument-func-entry-exit=0",
                         "--param=tsan-distinguish-volatile=1");
    }
}

static weir_status compile(const wr_compile_job *job, const wr_scratch *scratch, dialect compiler,
                           const char *object)
{
    wr_scratch_path source = wr_scratch_at(scratch, REWRITTEN);
    wr_words command = {0};

    add_language_options(&command, job);
    /* GPU compilers accept the type punning and narrowing that kernels are full of. */
    WR_WORDS_ADD(&command, "-c", "-pipe", "-fno-strict-aliasing", "-Wno-narrowing",
                 "-Wno-attributes", "-fno-builtin-printf", "-ftls-model=local-dynamic",
                 "-ffunction-sections", "-fdata-sections", "-fcheck-new");
    /* A GPU comes back from a function that lacks its `return`. So does GCC's code, with this
     * sanitizer. A unique symbol is one for the whole process, and stops a module from unloading.
     */
    if (compiler.clang)
        WR_WORDS_ADD(&command, "-Qunused-arguments", "-fno-strict-return", "-Wno-pass-failed");
    else
        WR_WORDS_ADD(&command, "-fsanitize=unreachable", "-fno-gnu-unique");
    if (!compiler.clang || compiler.version >= 11)
        WR_WORDS_ADD(&command, "-fno-semantic-interposition");
#ifdef __x86_64__
    /* Otherwise each use of threadIdx or shared memory in a loop is a call. Other processors have
     * this by default. */
    if (!compiler.clang || compiler.version >= 19)
        WR_WORDS_ADD(&command, "-mtls-dialect=gnu2");
#endif
    if (job->observed)
        add_observing_options(&command, scratch, compiler);
    wr_words_add(&command, (const char *const *)job->options.items);
    /* weir reads the object's code, which -flto would put off until the link. */
    WR_WORDS_ADD(&command, "-fno-lto", source.text);
    return wr_host_compiler_run(scratch, &command, object, FAILURE);
}

weir_status wr_translate(const wr_compile_job *job, const wr_scratch *scratch, const char *object)
{
    dialect compiler = {0};

    WR_TRY(wr_preprocess(job, scratch, NULL));
    WR_TRY(rewrite(job, scratch, &compiler));
    return compile(job, scratch, compiler, object);
}
