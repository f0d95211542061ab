#include "weir-cc.h"

#include "common/base/bytes.h"

#include <stdlib.h>

void cc_print_help(void)
{
    puts("Usage: weir-cc [OPTION]... FILE\n"
         "Compile CUDA or HIP kernels to an image for weir_module_load. No GPU is needed.\n"
         "\n"
         "  --arch=ARCH       sm_90, compute_80, gfx90a, x86_64, or native for device 0 (the\n"
         "                    default); repeat it, or use commas, for several in one image\n"
         "  --backend=NAME    cuda, hip or host; by default each ARCH implies one\n"
         "  -o FILE           the output; by default FILE's name with .img, in this folder\n"
         "  -c                make a relocatable image, for weir_module_link\n"
         "  --c-array=NAME    write a C file that defines NAME[] and NAME_size\n"
         "  --list            only print the kernels and variables of FILE, a source or an image\n"
         "  -D NAME[=VALUE], -U NAME, -I FOLDER, -std=STANDARD (default c++17)\n"
         "  --fast-math       trade accuracy for speed\n"
         "  --default-device  treat functions without __device__ as if they had it\n"
         "  -MD               also write a make rule, to the output's name with .d\n"
         "  -MF FILE          the rule's file\n"
         "  -MT TARGET        the rule's target\n"
         "  -Xcompiler WORD   give WORD to the backend's compiler, as any other option is\n"
         "  --help, --version\n"
         "\n"
         "A FILE of - is the standard input or output.\n"
         "The exit status is 0 on success, 1 on failure and 2 for a bad command line.");
}

typedef struct parser {
    char **next;
    cc_command *command;
    size_t arch_count, option_count;
} parser;

/* Matches -oVALUE and -o VALUE, or --name=VALUE and --name VALUE. A missing value is left NULL. */
static bool take_value(parser *state, const char *flag, char **value)
{
    if (!wr_starts_with(*state->next, flag))
        return false;

    char *rest = *state->next + strlen(flag);
    bool is_long = strlen(flag) > strlen("-MF");
    if (*rest == '\0')
        *value = state->next[1] != NULL ? *++state->next : NULL;
    else if (!is_long || *rest == '=')
        *value = rest + is_long;
    else
        return false;
    return true;
}

static weir_status require_value(const char *flag, const char *value)
{
    if (value == NULL || *value == '\0')
        return wr_fail(WEIR_ERR_INVALID_VALUE, "%s needs a value", flag);
    return WEIR_OK;
}

static weir_status add_archs(parser *state, char *list)
{
    WR_TRY(require_value("--arch", list));
    while (list != NULL) {
        const char *arch = strsep(&list, ",");

        WR_TRY(require_value("--arch", arch));
        state->command->archs[state->arch_count++] = arch;
    }
    return WEIR_OK;
}

static bool take_switch(parser *state)
{
    cc_command *command = state->command;
    bool always; /* every header gets an empty rule */
    const struct {
        const char *flag;
        bool *value;
    } switches[] = {{"-c", &command->relocatable},         {"-MD", &command->writes_rule},
                    {"-MMD", &command->writes_rule},       {"-MP", &always},
                    {"--help", &command->asks_help},       {"-h", &command->asks_help},
                    {"--version", &command->asks_version}, {"--list", &command->lists}};

    for (size_t i = 0; i < WR_COUNT(switches); i++) {
        if (strcmp(*state->next, switches[i].flag) == 0) {
            *switches[i].value = true;
            return true;
        }
    }
    return false;
}

static weir_status take_option(parser *state)
{
    static const char *const passed_on[] = {"-D", "-U", "-I", "-Xcompiler"};
    cc_command *command = state->command;
    const struct {
        const char *flag;
        const char **value;
    } settings[] = {{"-o", &command->output},
                    {"--backend", &command->backend},
                    {"--c-array", &command->array_name},
                    {"-MF", &command->rule_file},
                    {"-MT", &command->rule_target}};
    char *value;

    if (take_switch(state))
        return WEIR_OK;
    /* The second spelling is nvcc's, and the third hipcc's. */
    if (take_value(state, "--arch", &value) || take_value(state, "-arch", &value) ||
        take_value(state, "--offload-arch", &value))
        return add_archs(state, value);
    for (size_t i = 0; i < WR_COUNT(settings); i++) {
        if (take_value(state, settings[i].flag, &value)) {
            *settings[i].value = value;
            return require_value(settings[i].flag, value);
        }
    }
    for (size_t i = 0; i < WR_COUNT(passed_on); i++) {
        if (take_value(state, passed_on[i], &value)) {
            if (passed_on[i][1] != 'X')
                command->options[state->option_count++] = passed_on[i];
            command->options[state->option_count++] = value;
            return require_value(passed_on[i], value);
        }
    }
    command->options[state->option_count++] = *state->next;
    return WEIR_OK;
}

static bool is_identifier(const char *name)
{
    const char *allowed = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789";

    return name[strspn(name, allowed)] == '\0' && !(*name >= '0' && *name <= '9');
}

static weir_status check_command(const cc_command *command)
{
    if (command->input == NULL)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "no source file was given");
    if (command->lists && (command->output != NULL || command->array_name != NULL ||
                           command->writes_rule || command->relocatable))
        return wr_fail(WEIR_ERR_INVALID_VALUE,
                       "--list writes no file, so it takes no -o, -c, -MD or --c-array");
    if (command->output == NULL && !command->lists && strcmp(command->input, "-") == 0)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "the standard input needs -o");
    if (command->array_name != NULL && !is_identifier(command->array_name))
        return wr_fail(WEIR_ERR_INVALID_VALUE, "--c-array=%s is not a C identifier",
                       command->array_name);
    return WEIR_OK;
}

weir_status cc_command_parse(int argc, char **argv, cc_command *command)
{
    parser state = {.next = argv + (argc > 0), .command = command};
    size_t most_archs = 2;
    bool only_files = false;

    for (int i = 1; i < argc; i++)
        most_archs += strlen(argv[i]);
    *command = (cc_command){.archs = calloc(most_archs, sizeof(char *)),
                            .options = calloc(2 * (size_t)argc + 1, sizeof(char *))};
    if (command->archs == NULL || command->options == NULL)
        return wr_fail_memory("the command line");

    for (; *state.next != NULL; state.next++) {
        const char *word = *state.next;

        if (!only_files && strcmp(word, "--") == 0)
            only_files = true;
        else if (!only_files && word[0] == '-' && word[1] != '\0')
            WR_TRY(take_option(&state));
        else if (command->input == NULL)
            command->input = word;
        else
            return wr_fail(WEIR_ERR_INVALID_VALUE,
                           "%s and %s: give one source file; weir_module_link joins images made "
                           "with -c",
                           command->input, word);
    }
    if (state.arch_count == 0)
        command->archs[0] = "native";
    return command->asks_help || command->asks_version ? WEIR_OK : check_command(command);
}

void cc_command_free(cc_command *command)
{
    free(command->archs);
    free(command->options);
}
