#include "options.h"

#include "common/base/error.h"
#include "common/base/file.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { MAX_OPTION_FILES = 256, MAX_OPTION_FILE_BYTES = 16 << 20 };

/* The runtime layer stands for the first few. A use of the rest fails earlier, at its header. */
#define VENDOR_LIBRARIES                                                                           \
    "cuda cudart cudart_static cudadevrt amdhip64 nvToolsExt roctx64 cublas cublasLt cufft "       \
    "curand cusolver "                                                                             \
    "cusparse nvrtc hipblas rocblas hiprand hipfft hipsparse"
#define NVCC_WARNINGS                                                                              \
    "all-warnings cross-execution-space-call reorder default-stream-launch "                       \
    "missing-launch-bounds ext-lambda-captures-this deprecated-declarations"

typedef enum action {
    IGNORE,
    REFUSE,
    GOAL,
    RELOCATABLE_OBJECTS,
    WRITE_RULES,
    CHECK,
    FAST_MATH,
    DEBUG_DEVICE,
    VERBOSE,
    RELOCATE,
    /* The rest take a value. */
    IGNORE_VALUE,
    COMMON,
    COMMON_LIST,
    HOST,
    FORCE,
    LINK_LIST,
    TO_COMPILER,
    TO_LINKER,
    OUTPUT,
    OUTPUT_FOLDER,
    RULE_FILE,
    RULE_TARGET,
    LANGUAGE,
    COMPILER,
    ARCH,
    RELOCATE_IF,
    DEFAULT_STREAM
} action;

typedef struct rule {
    const char *names; /* without their dashes */
    action action;
    nv_goal goal;
    const char *becomes;
} rule;

static const rule rules[] = {
    {"c compile", GOAL, .goal = NV_OBJECTS},
    {"E preprocess", GOAL, .goal = NV_PREPROCESSED},
    {"M MM generate-dependencies generate-nonsystem-dependencies", GOAL, .goal = NV_RULES},
    {"dlink device-link", GOAL, .goal = NV_DEVICE_LINK},
    {"lib", GOAL, .goal = NV_ARCHIVE},
    {"h help", GOAL, .goal = NV_HELP},
    {"V version", GOAL, .goal = NV_VERSION},
    {"dw device-w", GOAL, .goal = NV_OBJECTS},
    {"dc device-c", .action = RELOCATABLE_OBJECTS},
    {"fgpu-rdc", .action = RELOCATE},
    {"rdc relocatable-device-code", .action = RELOCATE_IF},
    {"MD MMD generate-dependencies-with-compile generate-nonsystem-dependencies-with-compile",
     .action = WRITE_RULES},
    {"MF dependency-output", .action = RULE_FILE},
    {"MT MQ dependency-target-name", .action = RULE_TARGET},
    {"o output-file", .action = OUTPUT},
    {"odir output-directory", .action = OUTPUT_FOLDER},
    {"x", .action = LANGUAGE},
    {"ccbin compiler-bindir", .action = COMPILER},
    {"D define-macro", COMMON, .becomes = "-D"},
    {"U undefine-macro", COMMON, .becomes = "-U"},
    {"std", COMMON, .becomes = "-std="},
    {"I include-path", COMMON_LIST, .becomes = "-I"},
    {"isystem system-include", COMMON_LIST, .becomes = "-isystem"},
    {"iquote", COMMON, .becomes = "-iquote"},
    {"include pre-include", .action = FORCE},
    {"optimize", HOST, .becomes = "-O"},
    {"l library", LINK_LIST, .becomes = "-l"},
    {"L library-path", LINK_LIST, .becomes = "-L"},
    {"Xcompiler compiler-options Xarch_host", .action = TO_COMPILER},
    {"Xlinker linker-options", .action = TO_LINKER},
    {"arch gpu-architecture gencode generate-code", .action = ARCH},
    {"default-stream fgpu-default-stream", .action = DEFAULT_STREAM},
    {"use_fast_math", .action = FAST_MATH},
    {"G device-debug", .action = DEBUG_DEVICE},
    {"v verbose", .action = VERBOSE},
    {"check", .action = CHECK},
    {"MP generate-dependency-targets lineinfo generate-line-info extended-lambda "
     "expt-extended-lambda expt-relaxed-constexpr restrict keep save-temps dlto res-usage "
     "resource-usage src-in-ptx source-in-ptx forward-unknown-to-host-compiler "
     "forward-unknown-to-host-linker forward-unknown-opts allow-unsupported-compiler "
     "Wno-deprecated-gpu-targets Wreorder Wdefault-stream-launch Wext-lambda-captures-this "
     "display-error-number err-no extra-device-vectorization no-compress m64 link hip-link "
     "fno-gpu-rdc munsafe-fp-atomics mno-unsafe-fp-atomics fgpu-flush-denormals-to-zero "
     "fhip-fp32-correctly-rounded-divide-sqrt mcumode mwavefrontsize64 mno-wavefrontsize64",
     .action = IGNORE},
    {"code gpu-code offload-arch amdgpu-target cuda-gpu-arch rocm-path hip-path Xptxas "
     "ptxas-options Xnvlink nvlink-options Xcudafe Xfatbin Xarch_device mllvm maxrregcount ftz "
     "prec-div prec-sqrt fmad t threads split-compile keep-dir cudart cudadevrt dopt machine "
     "diag-suppress diag-warn diag-error gpu-max-threads-per-block compress-mode "
     "static-global-template-stub device-entity-has-hidden-visibility",
     .action = IGNORE_VALUE},
    {"ptx cubin fatbin optix-ir cuda ltoir genco cuda-device-only offload-device-only S run dryrun",
     .action = REFUSE},
};

static bool is_among(const char *word, size_t length, const char *list)
{
    for (const char *at = list; *at != '\0'; at += *at == ' ') {
        size_t each = strcspn(at, " ");

        if (each == length && strncmp(at, word, length) == 0)
            return true;
        at += each;
    }
    return false;
}

/* Parts `text` at `breaks`, except in quotes and after a backslash. */
static void add_parts(wr_words *words, const char *prefix, const char *text, const char *breaks)
{
    char *part = malloc(strlen(text) + 1), quote = '\0';
    size_t length = 0;

    words->incomplete |= part == NULL;
    for (const char *at = text; part != NULL; at++) {
        if (*at == '\0' || (quote == '\0' && strchr(breaks, *at) != NULL)) {
            if (length != 0)
                wr_words_print(words, "%s%.*s", prefix, (int)length, part);
            length = 0;
        } else if (*at == quote || (quote == '\0' && strchr("\"'", *at) != NULL)) {
            quote = *at == quote ? '\0' : *at;
        } else {
            at += *at == '\\' && at[1] != '\0' && quote != '\'';
            part[length++] = *at;
        }
        if (*at == '\0')
            break;
    }
    free(part);
}

/* Puts the words of each file of options in its place. */
static weir_status expand(wr_words *arguments, char **argv, unsigned *files_read)
{
    for (; argv != NULL && *argv != NULL; argv++) {
        const char *name = *argv + strspn(*argv, "-"), *path = **argv == '@' ? *argv + 1 : NULL;
        size_t length = strcspn(name, "=");
        wr_words inner = {0};
        wr_bytes text;

        if (name != *argv && is_among(name, length, "optf options-file"))
            path = name[length] == '=' ? name + length + 1 : argv[1] != NULL ? *++argv : "";
        if (path == NULL) {
            WR_WORDS_ADD(arguments, *argv);
            continue;
        }
        if (++*files_read > MAX_OPTION_FILES)
            return wr_fail(WEIR_ERR_INVALID_VALUE, "%s: too many files of options", path);
        WR_TRY(wr_file_read(path, MAX_OPTION_FILE_BYTES, &text));
        add_parts(&inner, "", text.data, " \t\r\n");
        free(text.data);
        arguments->incomplete |= inner.incomplete;
        weir_status status = expand(arguments, inner.items, files_read);
        wr_words_free(&inner);
        WR_TRY(status);
    }
    return WEIR_OK;
}

/* Device code is optimised in its own way, but must agree with the host's on macros and types. */
static void add_compiler_option(nv_options *options, const char *option)
{
    static const char *const shared[] = {
        "-D",           "-U",         "-I",        "-std=",           "-stdlib=",      "-m",
        "-fopenmp",     "-pthread",   "--sysroot", "-funsigned-char", "-fsigned-char", "-fshort-",
        "-fpermissive", "-fms-exten", "-isystem",  "-ftemplate-",     "-fconstexpr-"};
    bool is_shared = false;

    for (size_t i = 0; i < WR_COUNT(shared); i++)
        is_shared |= wr_starts_with(option, shared[i]);
    if (wr_starts_with(option, "-g") && !wr_starts_with(option, "-gz"))
        options->debugs = strcmp(option, "-g0") != 0 && strcmp(option, "-g1") != 0;
    WR_WORDS_ADD(is_shared                        ? &options->common
                 : wr_starts_with(option, "-Wl,") ? &options->inputs
                                                  : &options->host,
                 option);
}

static void add_compiler_options(nv_options *options, const char *list)
{
    wr_words parts = {0};

    add_parts(&parts, "", list, wr_starts_with(list, "-Wl,") ? " " : " ,");
    for (size_t i = 0; i < parts.count; i++)
        add_compiler_option(options, parts.items[i]);
    options->host.incomplete |= parts.incomplete;
    wr_words_free(&parts);
}

static void add_libraries(nv_options *options, const char *flag, const char *list)
{
    for (size_t length; *list != '\0'; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (length != 0 && (flag[1] == 'L' || !is_among(list, length, VENDOR_LIBRARIES)))
            wr_words_print(&options->inputs, "%s%.*s", flag, (int)length, list);
    }
}

static weir_status set_language(nv_options *options, const char *name)
{
    static const char *const names[] = {[NV_NO_SOURCE] = "none",
                                        [NV_C] = "c",
                                        [NV_CXX] = "c++",
                                        [NV_CUDA] = "cu cuda",
                                        [NV_HIP] = "hip"};

    for (options->language = 0; options->language < WR_COUNT(names); options->language++)
        if (is_among(name, strlen(name), names[options->language]))
            return WEIR_OK;
    return wr_fail(WEIR_ERR_INVALID_VALUE, "-x takes cu, hip, c++ or c, and not `%s`", name);
}

static weir_status set_compiler(const char *path)
{
    char program[PATH_MAX];
    struct stat facts;
    bool is_folder = stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);

    if (snprintf(program, PATH_MAX, "%s%s", path, is_folder ? "/g++" : "") >= PATH_MAX ||
        setenv("WEIR_HOST_CXX", program, 1) != 0)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "cannot use the compiler %s", path);
    return WEIR_OK;
}

/* The first number of sm_80, or of arch=compute_80,code=sm_86. `native` and `all` have none. */
static void note_arch(nv_options *options, const char *value)
{
    unsigned long number = strtoul(value + strcspn(value, "0123456789"), NULL, 10);

    if (number < 1000)
        options->arch = (unsigned)wr_max(options->arch, 10 * number);
}

static weir_status choose(const char *value, const char *yes, const char *no, bool *chosen)
{
    *chosen = strcmp(value, yes) == 0;
    if (*chosen || is_among(value, strlen(value), no))
        return WEIR_OK;
    return wr_fail(WEIR_ERR_INVALID_VALUE, "`%s` is not one of: %s %s", value, yes, no);
}

static weir_status apply(nv_options *options, const rule *found, const char *value)
{
    bool per_thread = false;

    switch (found->action) {
    case IGNORE:
    case IGNORE_VALUE:
        break;
    case REFUSE:
        return wr_fail(WEIR_ERR_UNSUPPORTED, "it makes objects and programs for the CPU alone");
    case RELOCATABLE_OBJECTS:
        options->goal = NV_OBJECTS;
        options->relocatable = true;
        break;
    case GOAL:
        options->goal = found->goal;
        break;
    case RELOCATE:
        options->relocatable = true;
        break;
    case RELOCATE_IF:
        return choose(value, "true", "false", &options->relocatable);
    case WRITE_RULES:
        options->writes_rules = true;
        break;
    case CHECK:
        options->checks_host = true;
        break;
    case FAST_MATH:
        options->fast_math = true;
        break;
    case DEBUG_DEVICE:
        options->debugs_device = true;
        break;
    case VERBOSE:
        options->verbose = true;
        break;
    case COMMON:
    case HOST:
        wr_words_print(found->action == HOST ? &options->host : &options->common, "%s%s",
                       found->becomes, value);
        break;
    case COMMON_LIST:
        add_parts(&options->common, found->becomes, value, ",");
        break;
    case FORCE:
        add_parts(&options->forced, "", value, ",");
        break;
    case LINK_LIST:
        add_libraries(options, found->becomes, value);
        break;
    case TO_COMPILER:
        add_compiler_options(options, value);
        break;
    case TO_LINKER:
        add_parts(&options->inputs, "-Wl,", value, " ");
        break;
    case OUTPUT:
        options->output = value;
        break;
    case OUTPUT_FOLDER:
        options->output_folder = value;
        break;
    case RULE_FILE:
        options->rule_file = value;
        break;
    case RULE_TARGET:
        options->rule_target = value;
        break;
    case LANGUAGE:
        return set_language(options, value);
    case COMPILER:
        return set_compiler(value);
    case ARCH:
        note_arch(options, value);
        break;
    case DEFAULT_STREAM:
        WR_TRY(choose(value, "per-thread", "legacy null", &per_thread));
        if (per_thread)
            WR_WORDS_ADD(&options->common, "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1");
        break;
    }
    return WEIR_OK;
}

static const rule *find_rule(const char *name, size_t length)
{
    for (size_t i = 0; i < WR_COUNT(rules); i++)
        if (is_among(name, length, rules[i].names))
            return &rules[i];
    return NULL;
}

/* nvcc's -Werror takes kinds of its own, and a C++ compiler's stands alone or takes the compiler's.
 */
static bool takes_nvcc_warning(nv_options *options, const char *rest, char ***cursor)
{
    const char *kind = *rest == '=' ? rest + 1 : (*cursor)[1];

    if (kind == NULL || !is_among(kind, strcspn(kind, ","), NVCC_WARNINGS))
        return false;
    if (wr_starts_with(kind, "all-warnings"))
        WR_WORDS_ADD(&options->host, "-Werror");
    *cursor += *rest != '=';
    return true;
}

/* What is not nvcc's own goes to the host's compiler, which names any that it does not know. */
static weir_status take_option(nv_options *options, char ***cursor)
{
    const char *option = **cursor, *name = option + 1 + (option[1] == '-');
    size_t length = strcspn(name, "=");
    const rule *found = find_rule(name, length);
    const char *value = name[length] == '=' ? name + length + 1 : NULL;

    if (found == NULL && option[1] != '\0' && strchr("DUILlox", option[1]) != NULL) {
        found = find_rule(name, 1);
        value = name + 1;
    }
    if (found == NULL) {
        if (is_among(name, length, "debug disable-warnings shared"))
            add_compiler_option(options, name[0] == 's' ? "-shared" : name[1] == 'e' ? "-g" : "-w");
        else if (!is_among(name, length, "Werror") ||
                 !takes_nvcc_warning(options, name + length, cursor))
            add_compiler_option(options, option);
        return WEIR_OK;
    }
    if (found->action >= IGNORE_VALUE && value == NULL && (value = *++*cursor) == NULL)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "%s needs a value", option);
    weir_status status = apply(options, found, value);
    if (status != WEIR_OK)
        wr_error_prefix("cannot honour %s", option);
    return status;
}

weir_status nv_options_parse(char **argv, nv_options *options)
{
    const char *slash = strrchr(argv[0], '/');
    unsigned files_read = 0;

    *options = (nv_options){.is_hipcc = strstr(slash != NULL ? slash : argv[0], "hipcc") != NULL};
    WR_TRY(expand(&options->arguments, argv + 1, &files_read));
    for (char **cursor = options->arguments.items; cursor != NULL && *cursor != NULL; cursor++) {
        if (**cursor == '-')
            WR_TRY(take_option(options, &cursor));
        else if (**cursor != '\0')
            WR_WORDS_ADD(&options->inputs, *cursor);
    }
    if (options->arguments.incomplete || options->inputs.incomplete || options->common.incomplete ||
        options->forced.incomplete || options->host.incomplete)
        return wr_fail_memory("the options");
    return WEIR_OK;
}

void nv_options_free(nv_options *options)
{
    wr_words_free(&options->arguments);
    wr_words_free(&options->inputs);
    wr_words_free(&options->common);
    wr_words_free(&options->forced);
    wr_words_free(&options->host);
}

nv_language nv_language_of(const nv_options *options, const char *input)
{
    const char *dot = strrchr(input, '.'), *suffix = dot != NULL ? dot + 1 : "";
    size_t length = strlen(suffix);

    if (*input == '-' || is_among(suffix, length, "o obj a so") || strstr(input, ".so.") != NULL)
        return NV_NO_SOURCE;
    if (options->language != NV_NO_SOURCE)
        return options->language;
    if (is_among(suffix, length, options->is_hipcc ? "hip cu cpp cc cxx" : "hip"))
        return NV_HIP;
    if (is_among(suffix, length, "cpp cc cxx C c++"))
        return NV_CXX;
    return strcmp(suffix, "cu") == 0 ? NV_CUDA : strcmp(suffix, "c") == 0 ? NV_C : NV_NO_SOURCE;
}
