#include "toolchain/rtc.h"

#include "common/base/error.h"
#include "common/base/file.h"
#include "common/base/loader.h"
#include "toolchain/bounds.h"
#include "toolchain/device_library.h"
#include "toolchain/includes.h"

#include <dlfcn.h>
#include <limits.h>

enum { RTC_SUCCESS = 0, RTC_OUT_OF_MEMORY = 1, RTC_INVALID_OPTION = 5, RTC_COMPILATION = 6 };

bool wr_rtc_find(const wr_rtc *rtc, const char *name, void *function_pointer)
{
    char symbol[64];

    snprintf(symbol, sizeof(symbol), "%s%s", rtc->prefix, name);
    void *address = dlsym(rtc->library, symbol);
    memcpy(function_pointer, &address, sizeof(address));
    return address != NULL;
}

static weir_status open_and_bind(wr_rtc *rtc)
{
    wr_hasher identity;

    wr_hasher_init(&identity);
    WR_TRY(rtc->open(&identity));
    if (!wr_rtc_find(rtc, "CreateProgram", &rtc->create) ||
        !wr_rtc_find(rtc, "CompileProgram", &rtc->compile) ||
        !wr_rtc_find(rtc, "DestroyProgram", &rtc->destroy) ||
        !wr_rtc_find(rtc, "GetErrorString", &rtc->error_text))
        return wr_fail(WEIR_ERR_UNSUPPORTED, "%s lacks the %s functions",
                       wr_library_path(rtc->library), rtc->title);
    /* Neither tells its whole version, so the file stands for that. */
    wr_file_identify(wr_library_path(rtc->library), &identity);
    rtc->identity = wr_hasher_finish(&identity);
    rtc->is_open = true;
    return WEIR_OK;
}

weir_status wr_rtc_open(wr_rtc *rtc)
{
    pthread_mutex_lock(&rtc->opening);
    weir_status status = rtc->is_open ? WEIR_OK : open_and_bind(rtc);
    pthread_mutex_unlock(&rtc->opening);
    return status;
}

/* Headers that are handed over in memory. */
typedef struct headers {
    wr_words names, texts;
} headers;

static void add_header(headers *list, const char *name, const char *format, const char *text)
{
    for (size_t i = 0; i < list->names.count; i++)
        if (strcmp(list->names.items[i], name) == 0)
            return;
    WR_WORDS_ADD(&list->names, name);
    wr_words_print(&list->texts, format, text);
}

static bool names_one_file(const wr_includes *includes, const wr_include *entry)
{
    for (size_t i = 0; i < includes->entries.count; i++)
        if (includes->entries.items[i].first != entry->first &&
            strcmp(includes->entries.items[i].spelling, entry->spelling) == 0)
            return false;
    return true;
}

/* NVRTC refuses them. A header in memory is found by its spelling alone, and its own includes start
 * from its name. So the spelling leads to a second header, named by the file's full path. */
static weir_status hide_byte_order_marks(headers *list, const wr_compile_job *job)
{
    wr_includes includes;
    weir_status status = wr_includes_find(job, NULL, &includes);

    for (size_t i = 0; status == WEIR_OK && i < includes.entries.count; i++) {
        const wr_include *entry = &includes.entries.items[i];
        char full[PATH_MAX];
        wr_bytes text;

        if (!entry->has_byte_order_mark || !names_one_file(&includes, entry) ||
            realpath(entry->path, full) == NULL || strpbrk(full, "\"\n") != NULL ||
            (status = wr_file_read(full, WR_MAX_SOURCE_BYTES, &text)) != WEIR_OK)
            continue;
        wr_source_tidy(text.data);
        add_header(list, full, "%s", text.data);
        add_header(list, entry->spelling, "#include \"%s\"\n", full);
        free(text.data);
    }
    wr_includes_free(&includes);
    return status;
}

static weir_status fail_call(const wr_rtc *rtc, int result)
{
    if (result == RTC_OUT_OF_MEMORY)
        return wr_fail_native(WEIR_ERR_OUT_OF_MEMORY, result, "%s ran out of memory", rtc->title);
    return wr_fail_native(WEIR_ERR_BACKEND, result, "%s failed with %s", rtc->title,
                          rtc->error_text(result));
}

/* NVRTC's log ends in a NUL and hipRTC's does not, so one is always added. */
static weir_status fetch(const wr_rtc *rtc, void *program, const char *output, wr_bytes *bytes)
{
    int (*measure)(void *, size_t *), (*copy)(void *, char *);
    char measure_name[32], copy_name[32];
    size_t size = 0;

    snprintf(measure_name, sizeof(measure_name), "Get%sSize", output);
    snprintf(copy_name, sizeof(copy_name), "Get%s", output);
    if (!wr_rtc_find(rtc, measure_name, &measure) || !wr_rtc_find(rtc, copy_name, &copy))
        return wr_fail(WEIR_ERR_UNSUPPORTED, "%s lacks %s%s", wr_library_path(rtc->library),
                       rtc->prefix, copy_name);
    int result = measure(program, &size);
    if (result != RTC_SUCCESS)
        return fail_call(rtc, result);
    char *data = calloc(size + 1, 1);
    if (data == NULL)
        return wr_fail_memory("a compiler's output");
    if (size > 0 && (result = copy(program, data)) != RTC_SUCCESS) {
        free(data);
        return fail_call(rtc, result);
    }
    *bytes = (wr_bytes){data, size};
    return WEIR_OK;
}

static weir_status build(const wr_rtc *rtc, void *program, const wr_words *options,
                         const wr_compile_job *job)
{
    int result = rtc->compile(program, (int)options->count, (const char *const *)options->items);
    weir_status status = WEIR_OK;
    wr_bytes log;

    WR_TRY(fetch(rtc, program, "ProgramLog", &log));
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

static weir_status run(const wr_rtc *rtc, const wr_rtc_plan *plan, const headers *list,
                       const wr_compile_job *job, wr_bytes *image)
{
    void *program;
    wr_bytes source;

    if (plan->options.incomplete || list->names.incomplete || list->texts.incomplete)
        return wr_fail_memory("a compiler's input");
    WR_TRY(wr_device_library_frame(job, plan->toolchain, rtc->target, &source));
    int result =
        rtc->create(&program, source.data, plan->program_name, (int)list->names.count,
                    (const char *const *)list->texts.items, (const char *const *)list->names.items);
    free(source.data);
    if (result != RTC_SUCCESS)
        return fail_call(rtc, result);
    weir_status status = build(rtc, program, &plan->options, job);
    if (status == WEIR_OK)
        status = fetch(rtc, program, plan->output, image);
    rtc->destroy(&program);

    if (status == WEIR_OK && image->size == 0) {
        free(image->data);
        return wr_fail(WEIR_ERR_COMPILE, "with these options %s makes no %s code from %s",
                       rtc->title, job->arch, job->name);
    }
    return status;
}

weir_status wr_rtc_compile(const wr_rtc *rtc, wr_rtc_plan *plan, const wr_compile_job *job,
                           wr_bytes *image)
{
    headers list = {0};
    wr_scratch scratch;
    weir_status status = wr_scratch_open(&scratch);

    if (status == WEIR_OK) {
        wr_device_library_add_folders(&scratch, job, &plan->options);
        for (const char *const *folder = plan->system_folders; folder != NULL && *folder != NULL;
             folder++)
            wr_words_print(&plan->options, "-I%s", *folder);
        status = wr_device_library_write(&scratch, rtc->target);
        if (status == WEIR_OK && rtc->target == WR_TARGET_NVIDIA)
            status = hide_byte_order_marks(&list, job);
        if (status == WEIR_OK)
            status = run(rtc, plan, &list, job, image);
        wr_scratch_close(&scratch);
    }
    wr_words_free(&plan->options);
    wr_words_free(&list.names);
    wr_words_free(&list.texts);
    return status;
}
