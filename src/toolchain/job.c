#include "toolchain/job.h"

#include "common/base/error.h"
#include "common/base/file.h"
#include "toolchain/bounds.h"

#include <stdlib.h>

void wr_source_tidy(char *text)
{
    const char *from =
        text + (wr_starts_with(text, WR_BYTE_ORDER_MARK) ? strlen(WR_BYTE_ORDER_MARK) : 0);

    for (; *from != '\0'; from++)
        if (*from != '\r' || from[1] != '\n')
            *text++ = *from == '\r' ? '\n' : *from;
    *text = '\0';
}

static weir_status set_name(wr_compile_job *job, const char *name)
{
    if (name == NULL || *name == '\0')
        name = "kernel.cu";
    if (strnlen(name, WR_MAX_NAME_BYTES + 1) > WR_MAX_NAME_BYTES)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "`name` is longer than the limit of %d bytes",
                       WR_MAX_NAME_BYTES);

    const char *slash = strrchr(name, '/');
    job->name = strdup(name);
    job->directory = slash == NULL ? strdup(".") : strndup(name, wr_max((size_t)(slash - name), 1));
    return job->name != NULL && job->directory != NULL ? WEIR_OK : wr_fail_memory("a name");
}

/* Whether the text opens a comment or a raw string that would run on into the next line. */
static bool spills(const char *at)
{
    for (char quote = '\0'; *at != '\0'; at++) {
        if (quote != '\0' && *at == '\\' && at[1] != '\0')
            at++;
        else if (quote != '\0')
            quote = *at == quote ? '\0' : quote;
        else if (wr_starts_with(at, "//"))
            break;
        else if ((wr_starts_with(at, "/*") && (at = strstr(at + 2, "*/")) == NULL) ||
                 (wr_starts_with(at, "R\"") && strchr(at, ')') == NULL))
            return true;
        else if (*at == '"' || (*at == '\'' && (at[1] == '\\' || (at[1] != '\0' && at[2] == '\''))))
            quote = *at;
        else
            at += *at == '*' && at[1] == '/';
    }
    return false;
}

static weir_status write_macro(FILE *out, char flag, const char *macro)
{
    int length =
        (int)strspn(macro, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_$");
    char after = macro[length];
    bool may_follow = after == '\0' || (flag == 'D' && (after == '=' || after == '('));
    const char *equals = strchrnul(macro, '=');

    if (length == 0 || (*macro >= '0' && *macro <= '9') || !may_follow)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "the option -%c%s does not name a macro", flag,
                       macro);
    if (strpbrk(macro, "\r\n") != NULL || spills(macro))
        return wr_fail(
            WEIR_ERR_INVALID_VALUE,
            "the option -%c%.*s holds a line break, or a comment or raw string with no end", flag,
            length, macro);
    fprintf(out, "#undef %.*s\n", length, macro);
    if (flag == 'D')
        fprintf(out, "#define %.*s %s\n\n", (int)(equals - macro), macro,
                *equals != '\0' ? equals + 1 : "1");
    return WEIR_OK;
}

/* Takes -D, -U or -I, and its value from the next option if none is attached. */
static weir_status take_valued(wr_compile_job *job, const char *const *options, size_t *index,
                               FILE *macros)
{
    char flag = options[*index][1];
    const char *value = options[*index] + 2;

    if (*value == '\0')
        value = options[++*index];
    if (value == NULL || *value == '\0')
        return wr_fail(WEIR_ERR_INVALID_VALUE, "the option -%c needs a value", flag);
    if (flag != 'I')
        return write_macro(macros, flag, value);
    WR_WORDS_ADD(&job->folders, value);
    return WEIR_OK;
}

static weir_status set_options(wr_compile_job *job, const char *const *options, FILE *macros)
{
    const char *standard = "c++17";
    size_t count = 0;

    for (; options != NULL && options[count] != NULL; count++) {
        if (count == WR_MAX_OPTIONS)
            return wr_fail(WEIR_ERR_INVALID_VALUE, "there are more than %d options",
                           WR_MAX_OPTIONS);
        if (strnlen(options[count], WR_MAX_OPTION_BYTES + 1) > WR_MAX_OPTION_BYTES)
            return wr_fail(WEIR_ERR_INVALID_VALUE,
                           "option %zu is longer than the limit of %d bytes", count,
                           WR_MAX_OPTION_BYTES);
    }
    for (size_t i = 0; i < count; i++) {
        const char *option = options[i];

        if (strcmp(option, "--fast-math") == 0)
            job->fast_math = true;
        else if (strcmp(option, "--default-device") == 0)
            job->default_device = true;
        else if (wr_starts_with(option, "-std=") || wr_starts_with(option, "--std="))
            standard = strchr(option, '=') + 1;
        else if (option[0] == '-' && (option[1] == 'D' || option[1] == 'U' || option[1] == 'I'))
            WR_TRY(take_valued(job, options, &i, macros));
        else if (*option != '\0')
            WR_WORDS_ADD(&job->options, option);
    }
    if (*standard == '\0')
        return wr_fail(WEIR_ERR_INVALID_VALUE, "the option -std= needs a value");
    wr_words_print(&job->options, "-std=%s", standard);
    return job->options.incomplete || job->folders.incomplete ? wr_fail_memory("options") : WEIR_OK;
}

static weir_status write_source(wr_compile_job *job, const char *source, const char *const *options,
                                FILE *out)
{
    fputs("#line 1 \"<options>\"\n", out);
    WR_TRY(set_options(job, options, out));
    if (strnlen(source, WR_MAX_SOURCE_BYTES + 1) > WR_MAX_SOURCE_BYTES)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "the source is longer than the limit of %zu bytes",
                       WR_MAX_SOURCE_BYTES);
    if (wr_starts_with(source, "\xff\xfe") || wr_starts_with(source, "\xfe\xff"))
        return wr_fail(WEIR_ERR_COMPILE, "%s is in UTF-16; save it as UTF-8", job->name);

    /* The name is escaped in octal, so that it stays a name whatever it holds. */
    fputs("#ifdef NDEBUG\n#undef assert\n#define assert(...) ((void)0)\n#endif\n#line 1 \"", out);
    for (const unsigned char *at = (const unsigned char *)job->name; *at != '\0'; at++)
        fprintf(out, *at < ' ' || strchr("\"\\?", *at) != NULL ? "\\%03o" : "%c", *at);
    fprintf(out, "\"\n%s",
            source + (wr_starts_with(source, WR_BYTE_ORDER_MARK) ? strlen(WR_BYTE_ORDER_MARK) : 0));
    return WEIR_OK;
}

weir_status wr_job_make(const char *source, const char *name, const char *const *options,
                        wr_compile_job *job)
{
    wr_memfile text;

    *job = (wr_compile_job){0};
    WR_REQUIRE(source);
    WR_TRY(wr_memfile_open(&text));

    weir_status status = set_name(job, name);
    if (status == WEIR_OK)
        status = write_source(job, source, options, text.out);
    if (wr_memfile_close(&text) != WEIR_OK)
        status = WEIR_ERR_OUT_OF_MEMORY;
    job->source = text.data;
    if (status == WEIR_OK)
        wr_source_tidy(text.data);
    else
        wr_job_free(job);
    return status;
}

void wr_job_free(wr_compile_job *job)
{
    wr_words_free(&job->folders);
    wr_words_free(&job->options);
    free((void *)job->source);
    free((void *)job->name);
    free((void *)job->directory);
    *job = (wr_compile_job){0};
}
