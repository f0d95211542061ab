#include "toolchain/rtc.h"

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/base/file.h"
#include "common/base/loader.h"
#include "toolchain/bounds.h"
#include "toolchain/includes.h"
#include "toolchain/job.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>

enum { RTC_SUCCESS = 0, RTC_OUT_OF_MEMORY = 1, RTC_INVALID_OPTION = 5, RTC_COMPILATION = 6 };

static const unsigned char math_constants[] = {
#include "device_library/math_constants.cuh.inc"
    0};

static const unsigned char standard_prelude[] = {
#include "device_library/gpu.cuh.inc"
    0};

static bool bind_call(void *library, const char *prefix, const char *name, const char *suffix,
                      void *field)
{
    char symbol[64];

    snprintf(symbol, sizeof(symbol), "%s%s%s", prefix, name, suffix);
    void *address = dlsym(library, symbol);
    memcpy(field, &address, sizeof(address));
    return address != NULL;
}

bool wr_rtc_bind_output(void *library, const char *prefix, const char *what, wr_rtc_output *output)
{
    char name[32];

    snprintf(name, sizeof(name), "Get%s", what);
    return bind_call(library, prefix, name, "", &output->copy) &&
           bind_call(library, prefix, name, "Size", &output->size);
}

weir_status wr_rtc_bind(void *library, const char *prefix, wr_rtc *rtc)
{
    if (bind_call(library, prefix, "CreateProgram", "", &rtc->create) &&
        bind_call(library, prefix, "CompileProgram", "", &rtc->compile) &&
        bind_call(library, prefix, "DestroyProgram", "", &rtc->destroy) &&
        bind_call(library, prefix, "GetErrorString", "", &rtc->error_text) &&
        wr_rtc_bind_output(library, prefix, "ProgramLog", &rtc->log))
        return WEIR_OK;
    return wr_fail(WEIR_ERR_UNSUPPORTED, "%s lacks the %s functions", wr_library_path(library),
                   rtc->title);
}

void wr_rtc_describe_prelude(FILE *out, const char *prelude)
{
    char hex[WR_DIGEST_HEX_BYTES];
    wr_hasher hasher;

    wr_hasher_init(&hasher);
    wr_hasher_add_text(&hasher, (const char *)standard_prelude);
    wr_hasher_add_text(&hasher, (const char *)math_constants);
    wr_hasher_add_text(&hasher, prelude);
    wr_digest digest = wr_hasher_finish(&hasher);
    wr_digest_hex(&digest, hex);
    fprintf(out, "prelude %s\n", hex);
}

/* A growing list of strings that it owns. One failure to add is remembered until the end. */
typedef struct strings {
    char **items;
    int count;
    bool incomplete;
} strings;

static void add_string(strings *list, const char *text)
{
    char **grown = realloc(list->items, ((size_t)list->count + 1) * sizeof(*grown));
    char *copy = strdup(text);

    if (grown != NULL)
        list->items = grown;
    if (grown != NULL && copy != NULL) {
        list->items[list->count++] = copy;
        return;
    }
    free(copy);
    list->incomplete = true;
}

static void free_strings(strings *list)
{
    for (int i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
}

typedef struct inputs {
    wr_memfile source;
    strings options, header_names, headers;
} inputs;

static void add_header(inputs *in, const char *name, const char *text)
{
    for (int i = 0; i < in->header_names.count; i++)
        if (strcmp(in->header_names.items[i], name) == 0)
            return;
    add_string(&in->header_names, name);
    add_string(&in->headers, text);
}

static bool is_listed(const char *const *list, const char *option)
{
    for (; list != NULL && *list != NULL; list++)
        if (strcmp(*list, option) == 0)
            return true;
    return false;
}

static weir_status add_macros(inputs *in, const wr_compile_job *job)
{
    wr_memfile macros;

    WR_TRY(wr_memfile_open(&macros));
    wr_job_write_macros(job, macros.out);
    WR_TRY(wr_memfile_close(&macros));
    add_header(in, "weir-options.h", macros.data);
    free(macros.data);
    return WEIR_OK;
}

static bool names_one_file(const wr_includes *includes, const wr_include *entry)
{
    for (size_t i = 0; i < includes->count; i++)
        if (includes->entries[i].first != entry->first &&
            strcmp(includes->entries[i].spelling, entry->spelling) == 0)
            return false;
    return true;
}

/* A header in memory is found by its spelling alone, and its own includes start from its name. So
 * the spelling leads to a second header, which is named by the file's full path. */
static weir_status add_tidied_header(inputs *in, const wr_include *entry)
{
    char full[PATH_MAX], forward[PATH_MAX + 16];
    wr_bytes text;

    if (realpath(entry->path, full) == NULL || strpbrk(full, "\"\n") != NULL)
        return WEIR_OK;
    WR_TRY(wr_file_read(entry->path, WR_MAX_SOURCE_BYTES, &text));
    wr_source_tidy(text.data, text.size);
    add_header(in, full, text.data);
    free(text.data);
    snprintf(forward, sizeof(forward), "#include \"%s\"\n", full);
    add_header(in, entry->spelling, forward);
    return WEIR_OK;
}

static weir_status hide_byte_order_marks(inputs *in, const wr_compile_job *job)
{
    wr_includes includes;
    weir_status status = wr_includes_find(job, NULL, &includes);

    for (size_t i = 0; status == WEIR_OK && i < includes.count; i++)
        if (includes.entries[i].has_byte_order_mark &&
            names_one_file(&includes, &includes.entries[i]))
            status = add_tidied_header(in, &includes.entries[i]);
    wr_includes_free(&includes);
    return status;
}

static void write_line_directive(FILE *out, const char *name)
{
    fputs("#line 1 \"", out);
    for (; *name != '\0'; name++) {
        if (*name == '"' || *name == '\\' || *name == '?')
            fprintf(out, "\\%c", *name);
        else if ((unsigned char)*name < ' ')
            fprintf(out, "\\%03o", (unsigned)*name);
        else
            fputc(*name, out);
    }
    fputs("\"\n", out);
}

static weir_status write_source(inputs *in, const wr_rtc_plan *plan, const wr_compile_job *job)
{
    WR_TRY(wr_memfile_open(&in->source));
    FILE *out = in->source.out;

    fputs("#include <weir-standard.h>\n#include <weir-prelude.h>\n#include <weir-options.h>\n",
          out);
    if (plan->before != NULL)
        fputs(plan->before, out);
    write_line_directive(out, job->name);
    fputs(job->source, out);
    if (plan->after != NULL)
        fprintf(out, "\n\n%s", plan->after);
    return wr_memfile_close(&in->source);
}

static void add_flags(strings *options, const char *const *flags)
{
    for (; flags != NULL && *flags != NULL; flags++)
        add_string(options, *flags);
}

static weir_status gather(inputs *in, const wr_rtc_plan *plan, const wr_compile_job *job)
{
    add_flags(&in->options, plan->flags);
    for (size_t i = 0; i < job->option_count; i++)
        if (!wr_option_is_macro(job->options[i]) && !is_listed(plan->ignored, job->options[i]))
            add_string(&in->options, job->options[i]);
    add_flags(&in->options, plan->late_flags);

    add_header(in, "weir-standard.h", (const char *)standard_prelude);
    add_header(in, "weir-prelude.h", plan->prelude);
    /* The preludes hold what these would. hipRTC crashes on a header of no bytes. */
    for (const char *const *name = wr_prelude_headers; *name != NULL; name++)
        add_header(in, *name, "\n");
    if (plan->lacks_math_constants)
        add_header(in, "math_constants.h", (const char *)math_constants);
    WR_TRY(add_macros(in, job));
    if (plan->rejects_byte_order_marks)
        WR_TRY(hide_byte_order_marks(in, job));
    WR_TRY(write_source(in, plan, job));

    if (in->options.incomplete || in->header_names.incomplete || in->headers.incomplete)
        return wr_fail_memory("a compiler's input");
    return WEIR_OK;
}

static weir_status fail_call(const wr_rtc *rtc, int result)
{
    if (result == RTC_OUT_OF_MEMORY)
        return wr_fail_native(WEIR_ERR_OUT_OF_MEMORY, result, "%s ran out of memory", rtc->title);
    return wr_fail_native(WEIR_ERR_BACKEND, result, "%s failed with %s", rtc->title,
                          rtc->error_text(result));
}

/* NVRTC's log ends in a NUL and hipRTC's does not, so one is always added. */
static weir_status fetch(const wr_rtc *rtc, void *program, const wr_rtc_output *output,
                         wr_bytes *bytes)
{
    size_t size = 0;
    int result = output->size(program, &size);

    if (result != RTC_SUCCESS)
        return fail_call(rtc, result);
    char *data = calloc(size + 1, 1);
    if (data == NULL)
        return wr_fail_memory("a compiler's output");
    if (size > 0 && (result = output->copy(program, data)) != RTC_SUCCESS) {
        free(data);
        return fail_call(rtc, result);
    }
    *bytes = (wr_bytes){data, size};
    return WEIR_OK;
}

static weir_status build(const wr_rtc *rtc, void *program, const strings *options,
                         const wr_compile_job *job)
{
    int result = rtc->compile(program, options->count, (const char *const *)options->items);
    weir_status status = WEIR_OK;
    wr_bytes log;

    WR_TRY(fetch(rtc, program, &rtc->log, &log));
    char *text = log.data;
    for (size_t length = strlen(text); length > 0 && text[length - 1] == '\n'; length--)
        text[length - 1] = '\0';

    if (result == RTC_SUCCESS && *text != '\0' && job->warned != NULL)
        job->warned(job->context, text);
    else if (result == RTC_COMPILATION || result == RTC_INVALID_OPTION ||
             (result != RTC_SUCCESS && *text != '\0'))
        status =
            wr_fail_native(WEIR_ERR_COMPILE, result, "%s does not compile for %s:\n%s", job->name,
                           job->arch, *text != '\0' ? text : rtc->error_text(result));
    else if (result != RTC_SUCCESS)
        status = fail_call(rtc, result);
    free(log.data);
    return status;
}

static weir_status run(const wr_rtc *rtc, const wr_rtc_plan *plan, const inputs *in,
                       const wr_compile_job *job, wr_bytes *image)
{
    void *program;
    int result = rtc->create(&program, in->source.data, plan->program_name, in->headers.count,
                             (const char *const *)in->headers.items,
                             (const char *const *)in->header_names.items);

    if (result != RTC_SUCCESS)
        return fail_call(rtc, result);
    weir_status status = build(rtc, program, &in->options, job);
    if (status == WEIR_OK)
        status = fetch(rtc, program, plan->code, image);
    rtc->destroy(&program);

    if (status == WEIR_OK && image->size == 0) {
        free(image->data);
        return wr_fail(WEIR_ERR_COMPILE, "with these options %s makes no %s code from %s",
                       rtc->title, job->arch, job->name);
    }
    return status;
}

weir_status wr_rtc_compile(const wr_rtc *rtc, const wr_rtc_plan *plan, const wr_compile_job *job,
                           wr_bytes *image)
{
    inputs in = {0};
    weir_status status = gather(&in, plan, job);

    if (status == WEIR_OK)
        status = run(rtc, plan, &in, job, image);
    free(in.source.data);
    free_strings(&in.options);
    free_strings(&in.header_names);
    free_strings(&in.headers);
    return status;
}
