/* weir-nvcc builds an unmodified CUDA or HIP program for the CPU. */
#include "common/base/bytes.h"
#include "common/base/error.h"
#include "compile.h"
#include "link.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EXIT_USAGE = 2 };

static const char help[] =
    "Usage: weir-nvcc [OPTION]... FILE...\n"
    "Build a CUDA or HIP program to run on the CPU, where WEIR_CHECK=1 finds its bugs.\n"
    "It takes the usual options of nvcc, or, by the name weir-hipcc, those of hipcc.\n"
    "\n"
    "  -c, -dc, -dlink, -lib, -shared, -E, -M   what to make, if not a program\n"
    "  -o FILE  -D -U -I -include -std -l -L    as for any compiler\n"
    "  -O, -g, -Xcompiler, -Xlinker, -ccbin     for the host's compiler\n"
    "  -rdc=true                                device code may use that of other files\n"
    "  -arch=sm_XY                              sets __CUDA_ARCH__\n"
    "  -G                                       leave device code unoptimised, for gdb\n"
    "  --check                                  check the host's own accesses too\n"
    "\n"
    "Options that only concern a GPU are ignored. See weir-nvcc(1).\n";

/* Build systems look for the last two lines. */
static const char version[] =
    "weir-nvcc " PACKAGE_VERSION ", which builds for the CPU in place of\n"
    "nvcc: NVIDIA (R) Cuda compiler driver\n"
    "Cuda compilation tools, release 12.8, V12.8.0\n";

/* It lies beside tools/ in the build folder. An installation may have been moved. */
static weir_status find_toolkit(char toolkit[PATH_MAX])
{
    static const char *const places[] = {"../toolkit", WEIR_TOOLKIT_FROM_BIN};
    char program[PATH_MAX], path[2 * PATH_MAX];

    if (realpath("/proc/self/exe", program) == NULL)
        return wr_fail(WEIR_ERR_NOT_FOUND, "cannot tell where this program is: %m");
    *strrchr(program, '/') = '\0';
    for (size_t i = 0; i < WR_COUNT(places); i++) {
        (void)snprintf(path, sizeof(path), "%s/%s/include/weir_runtime", program, places[i]);
        if (access(path, F_OK) != 0)
            continue;
        (void)snprintf(path, sizeof(path), "%s/%s", program, places[i]);
        if (realpath(path, toolkit) != NULL)
            return WEIR_OK;
    }
    return wr_fail(WEIR_ERR_NOT_FOUND, "the headers are missing: there is no %s", path);
}

/* In nvcc's form, from which CMake learns the folders, the default architecture and how to link. */
static void describe_toolkit(const char *toolkit)
{
    fprintf(stderr,
            "#$ TOP=%s\n#$ NVVMIR_LIBRARY_DIR=%s/nvvm/libdevice\n#$ INCLUDES=\"-I%s/include\"\n"
            "#$ LIBRARIES=-lweir-runtime -lweir\n#$ DEFAULT=-arch compute_75\n",
            toolkit, toolkit, toolkit);
}

/* `path`, with another suffix, and in another folder unless that is NULL. */
static weir_status rename_path(char renamed[PATH_MAX], const char *path, const char *folder,
                               const char *suffix)
{
    const char *slash = strrchr(path, '/'), *name = slash != NULL ? slash + 1 : path;
    const char *kept = folder != NULL ? name : path, *dot = strrchr(name, '.');
    int length = (int)(dot != NULL ? (size_t)(dot - kept) : strlen(kept));

    if (snprintf(renamed, PATH_MAX, "%s%s%.*s%s", folder != NULL ? folder : "",
                 folder != NULL && *folder != '\0' ? "/" : "", length, kept, suffix) >= PATH_MAX)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "the path %s is too long", path);
    return WEIR_OK;
}

static weir_status refuse_overwriting(const nv_options *options, const char *output)
{
    struct stat written, read;

    if (output == NULL || stat(output, &written) != 0 || !S_ISREG(written.st_mode))
        return WEIR_OK;
    for (size_t i = 0; i < options->inputs.count; i++)
        if (stat(options->inputs.items[i], &read) == 0 && read.st_dev == written.st_dev &&
            read.st_ino == written.st_ino)
            return wr_fail(WEIR_ERR_INVALID_VALUE, "the output %s is also an input", output);
    return WEIR_OK;
}

/* `temporary` is where the object goes if it is only a step towards a link. */
static weir_status compile(const nv_options *options, const char *source, const char *temporary)
{
    char object[PATH_MAX], rule_file[PATH_MAX];
    bool only_rules = options->goal == NV_RULES;
    nv_file file = {source, options->output, options->rule_file, options->rule_target};

    WR_TRY(rename_path(object, source, options->output_folder != NULL ? options->output_folder : "",
                       ".o"));
    const char *product = options->output != NULL && !only_rules ? options->output : object;
    WR_TRY(rename_path(rule_file, temporary != NULL ? object : product, NULL, ".d"));
    if (options->goal != NV_PREPROCESSED)
        file.output = temporary != NULL ? temporary : product;
    if (file.rule_target == NULL)
        file.rule_target = product;
    if (!only_rules && !options->writes_rules)
        file.rule_file = NULL;
    else if (file.rule_file == NULL)
        file.rule_file = !only_rules ? rule_file : options->output != NULL ? options->output : "-";
    return nv_compile(options, &file);
}

static weir_status compile_and_link(const nv_options *options, const wr_scratch *scratch)
{
    static const char *const outputs[] = {
        [NV_PROGRAM] = "a.out", [NV_DEVICE_LINK] = "a_dlink.o", [NV_ARCHIVE] = "a.a"};
    weir_status status = WEIR_OK;
    wr_words inputs = {0};

    for (size_t i = 0; i < options->inputs.count && status == WEIR_OK; i++) {
        const char *input = options->inputs.items[i], *name = strrchr(input, '/');

        if (nv_language_of(options, input) == NV_NO_SOURCE) {
            WR_WORDS_ADD(&inputs, input);
            continue;
        }
        wr_words_print(&inputs, "%s/%zu-%s.o", scratch->folder, i, name != NULL ? name + 1 : input);
        status = inputs.incomplete ? wr_fail_memory("the list of objects")
                                   : compile(options, input, inputs.items[inputs.count - 1]);
    }
    if (status == WEIR_OK)
        status = inputs.incomplete
                     ? wr_fail_memory("the list of objects")
                     : nv_link(options, &inputs,
                               options->output != NULL ? options->output : outputs[options->goal],
                               scratch);
    wr_words_free(&inputs);
    return status;
}

static weir_status build(nv_options *options)
{
    size_t sources = 0, files = 0;
    wr_scratch scratch;

    WR_TRY(find_toolkit(options->toolkit));
    if (options->verbose)
        describe_toolkit(options->toolkit);
    for (size_t i = 0; i < options->inputs.count; i++) {
        sources += nv_language_of(options, options->inputs.items[i]) != NV_NO_SOURCE;
        files += *options->inputs.items[i] != '-';
    }
    bool links = options->goal == NV_PROGRAM || options->goal == NV_DEVICE_LINK ||
                 options->goal == NV_ARCHIVE;
    if ((links ? files : sources) == 0)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "there is no %s file; try 'weir-nvcc --help'",
                       links ? "input" : "source");
    if (!links && sources > 1 && options->output != NULL)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "-o names one file, but there are %zu sources",
                       sources);
    WR_TRY(refuse_overwriting(options, options->output));
    WR_TRY(refuse_overwriting(options, options->rule_file));
    if (!links) {
        for (size_t i = 0; i < options->inputs.count; i++)
            if (nv_language_of(options, options->inputs.items[i]) != NV_NO_SOURCE)
                WR_TRY(compile(options, options->inputs.items[i], NULL));
        return WEIR_OK;
    }
    WR_TRY(wr_scratch_open(&scratch));
    weir_status status = compile_and_link(options, &scratch);
    wr_scratch_close(&scratch);
    return status;
}

/* A compiler's log, and an error at a line, speak for themselves. */
static void report(const char *cause)
{
    static const char rejected[] = "rejected the source:\n";
    const char *log = strstr(cause, rejected);

    if (log != NULL)
        fputs(log + strlen(rejected), stderr);
    else if (*cause != '\0')
        fprintf(stderr, "%s%s\n", strstr(cause, ": error: ") != NULL ? "" : "weir-nvcc: ", cause);
}

int main(int argc, char **argv)
{
    int exit_code = EXIT_SUCCESS;
    nv_options options;

    if (argc < 1)
        return EXIT_USAGE;
    (void)signal(SIGCHLD, SIG_DFL); /* where it is ignored, a command's status is lost */
    if (nv_options_parse(argv, &options) != WEIR_OK)
        exit_code = EXIT_USAGE;
    else if (options.goal == NV_HELP || options.goal == NV_VERSION)
        fputs(options.goal == NV_HELP ? help : version, stdout);
    else if (build(&options) != WEIR_OK)
        exit_code = EXIT_FAILURE;
    if (exit_code != EXIT_SUCCESS)
        report(wr_error_cause());
    nv_options_free(&options);
    return exit_code;
}
