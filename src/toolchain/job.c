#include "toolchain/job.h"

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/base/file.h"
#include "toolchain/bounds.h"

#include <stdlib.h>

size_t wr_source_tidy(char *text, size_t size)
{
    size_t from = wr_has_magic(text, size, WR_BYTE_ORDER_MARK) ? strlen(WR_BYTE_ORDER_MARK) : 0;
    size_t length = 0;

    if (size > from && text[size - 1] == '\x1a')
        size--;
    for (; from < size; from++) {
        if (text[from] != '\r')
            text[length++] = text[from];
        else if (from + 1 == size || text[from + 1] != '\n')
            text[length++] = '\n';
    }
    text[length] = '\0';
    return length;
}

static weir_status set_source(wr_compile_job *job, const char *source)
{
    size_t length = strnlen(source, WR_MAX_SOURCE_BYTES + 1);
    wr_bytes copy;

    if (length > WR_MAX_SOURCE_BYTES)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "the source is longer than the limit of %zu bytes",
                       WR_MAX_SOURCE_BYTES);
    if (wr_starts_with(source, "\xff\xfe") || wr_starts_with(source, "\xfe\xff"))
        return wr_fail(WEIR_ERR_COMPILE, "%s is in UTF-16; save it as UTF-8", job->name);
    WR_TRY(wr_bytes_copy(source, length, &copy));
    wr_source_tidy(copy.data, length);
    job->source = copy.data;
    return WEIR_OK;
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

static weir_status append(wr_compile_job *job, const char *flag, const char *value)
{
    size_t size = strlen(flag) + strlen(value) + 1;
    char *option = malloc(size);

    if (option == NULL)
        return wr_fail_memory("options");
    snprintf(option, size, "%s%s", flag, value);
    ((char **)job->options)[job->option_count++] = option;
    return WEIR_OK;
}

/* Macros become lines of source for some compilers, where they must not spill into the next. */
static weir_status check_macro(const char *flag, const char *macro)
{
    size_t length =
        strspn(macro, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_$");
    char after = macro[length];
    bool may_follow = after == '\0' || (flag[1] == 'D' && (after == '=' || after == '('));

    if (length == 0 || (*macro >= '0' && *macro <= '9') || !may_follow)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "the option %s%s does not name a macro", flag,
                       macro);
    if (strpbrk(macro, "\r\n") != NULL)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "the option %s%.*s holds a line break", flag,
                       (int)length, macro);
    return WEIR_OK;
}

/* Takes -D, -U or -I, and its value from the next option if none is attached. */
static weir_status take_valued(wr_compile_job *job, const char *const *options, size_t *index)
{
    const char flag[] = {'-', options[*index][1], '\0'};
    const char *value = options[*index] + 2;

    if (*value == '\0')
        value = options[++*index];
    if (value == NULL || *value == '\0')
        return wr_fail(WEIR_ERR_INVALID_VALUE, "the option %s needs a value", flag);
    if (flag[1] != 'I')
        WR_TRY(check_macro(flag, value));
    return append(job, flag, value);
}

static weir_status count_options(const char *const *options, size_t *count)
{
    for (*count = 0; options != NULL && options[*count] != NULL; ++*count) {
        if (*count == WR_MAX_OPTIONS)
            return wr_fail(WEIR_ERR_INVALID_VALUE, "there are more than %d options",
                           WR_MAX_OPTIONS);
        if (strnlen(options[*count], WR_MAX_OPTION_BYTES + 1) > WR_MAX_OPTION_BYTES)
            return wr_fail(WEIR_ERR_INVALID_VALUE,
                           "option %zu is longer than the limit of %d bytes", *count,
                           WR_MAX_OPTION_BYTES);
    }
    return WEIR_OK;
}

static weir_status set_options(wr_compile_job *job, const char *const *options)
{
    const char *standard = "c++17";
    size_t count;

    WR_TRY(count_options(options, &count));
    job->options = calloc(count + 2, sizeof(*job->options));
    if (job->options == NULL)
        return wr_fail_memory("options");

    for (size_t i = 0; i < count; i++) {
        const char *option = options[i];

        if (strcmp(option, "--fast-math") == 0)
            job->fast_math = true;
        else if (strcmp(option, "--default-device") == 0)
            job->default_device = true;
        else if (wr_starts_with(option, "-std=") || wr_starts_with(option, "--std="))
            standard = strchr(option, '=') + 1;
        else if (option[0] == '-' && (option[1] == 'D' || option[1] == 'U' || option[1] == 'I'))
            WR_TRY(take_valued(job, options, &i));
        else if (*option != '\0')
            WR_TRY(append(job, "", option));
    }
    if (*standard == '\0')
        return wr_fail(WEIR_ERR_INVALID_VALUE, "the option -std= needs a value");
    return append(job, "-std=", standard);
}

weir_status wr_job_make(const char *source, const char *name, const char *const *options,
                        wr_compile_job *job)
{
    *job = (wr_compile_job){0};
    WR_REQUIRE(source);

    weir_status status = set_name(job, name);
    if (status == WEIR_OK)
        status = set_options(job, options);
    if (status == WEIR_OK)
        status = set_source(job, source);
    if (status != WEIR_OK)
        wr_job_free(job);
    return status;
}

void wr_job_free(wr_compile_job *job)
{
    for (size_t i = 0; i < job->option_count; i++)
        free((void *)job->options[i]);
    free((void *)job->options);
    free((void *)job->source);
    free((void *)job->name);
    free((void *)job->directory);
    *job = (wr_compile_job){0};
}

bool wr_option_is_macro(const char *option)
{
    return wr_starts_with(option, "-D") || wr_starts_with(option, "-U");
}

static void write_macro(FILE *out, const char *option)
{
    const char *macro = option + 2, *equals = strchr(macro, '=');

    fprintf(out, "#undef %.*s\n", (int)strcspn(macro, "=("), macro);
    if (option[1] == 'D' && equals != NULL)
        fprintf(out, "#define %.*s %s\n\n", (int)(equals - macro), macro, equals + 1);
    else if (option[1] == 'D')
        fprintf(out, "#define %s 1\n", macro);
}

void wr_job_write_macros(const wr_compile_job *job, FILE *out)
{
    for (size_t i = 0; i < job->option_count; i++)
        if (wr_option_is_macro(job->options[i]))
            write_macro(out, job->options[i]);
    fputs("#ifdef NDEBUG\n#undef assert\n#define assert(...) ((void)0)\n#endif\n", out);
}
