#include "link.h"

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "device.h"
#include "run.h"

#include <stdio.h>
#include <unistd.h>

#define DEVICE_OBJECT "device.o"

/* The archive that -lNAME means, unless the linker would take a shared library, which has linked
 * its own device code. */
static void add_library(const wr_words *inputs, const char *name, wr_words *paths)
{
    char path[PATH_MAX];

    for (size_t i = 0; i < inputs->count; i++) {
        for (int archive = 0; archive <= 1 && wr_starts_with(inputs->items[i], "-L"); archive++) {
            if (snprintf(path, PATH_MAX, "%s/lib%s.%s", inputs->items[i] + 2, name,
                         archive ? "a" : "so") >= PATH_MAX ||
                access(path, R_OK) != 0)
                continue;
            if (archive)
                WR_WORDS_ADD(paths, path);
            return;
        }
    }
}

static weir_status link_device_code(const wr_words *inputs, const wr_scratch *scratch, bool *found)
{
    wr_words paths = {0};

    for (size_t i = 0; i < inputs->count; i++) {
        const char *input = inputs->items[i];

        if (wr_starts_with(input, "-l"))
            add_library(inputs, input + 2, &paths);
        else if (*input != '-')
            WR_WORDS_ADD(&paths, input);
    }
    weir_status status = paths.incomplete ? wr_fail_memory("the list of objects")
                                          : nv_device_link(&paths, scratch, found);
    wr_words_free(&paths);
    return status;
}

static weir_status assemble(const nv_options *options, const wr_scratch *scratch,
                            const char *output)
{
    wr_words command;

    WR_TRY(nv_compiler_command(&command));
    WR_WORDS_ADD(&command, "-Wa,--noexecstack", "-I", scratch->folder, "-c",
                 wr_scratch_at(scratch, NV_DEVICE_ASSEMBLY).text, "-o", output);
    return nv_run(options, &command);
}

static weir_status make_archive(const nv_options *options, const wr_words *inputs,
                                const char *output)
{
    wr_words command = {0};

    /* With q, two objects of one name both stay. */
    (void)unlink(output);
    WR_WORDS_ADD(&command, "ar", "qcs", output);
    for (size_t i = 0; i < inputs->count; i++)
        if (*inputs->items[i] != '-')
            WR_WORDS_ADD(&command, inputs->items[i]);
    return nv_run(options, &command);
}

weir_status nv_link(const nv_options *options, const wr_words *inputs, const char *output,
                    const wr_scratch *scratch)
{
    wr_scratch_path device_object = wr_scratch_at(scratch, DEVICE_OBJECT);
    bool has_device_code = false;
    wr_words command;

    if (options->goal == NV_ARCHIVE)
        return make_archive(options, inputs, output);
    WR_TRY(link_device_code(inputs, scratch, &has_device_code));
    if (options->goal == NV_DEVICE_LINK)
        return assemble(options, scratch, output);
    if (has_device_code)
        WR_TRY(assemble(options, scratch, device_object.text));

    WR_TRY(nv_compiler_command(&command));
    wr_words_add(&command, (const char *const *)options->host.items);
    for (size_t i = 0; i < options->common.count; i++)
        if (!wr_starts_with(options->common.items[i], "-std="))
            WR_WORDS_ADD(&command, options->common.items[i]);
    wr_words_add(&command, (const char *const *)inputs->items);
    if (has_device_code)
        WR_WORDS_ADD(&command, device_object.text);
    wr_words_print(&command, "-L%s/lib64", options->toolkit);
    if (options->checks_host)
        WR_WORDS_ADD(&command, WEIR_CHECK_LIBS);
    WR_WORDS_ADD(&command, "-lweir-runtime", "-lweir", "-lstdc++", "-lm", "-pthread", "-Xlinker",
                 "-rpath", "-Xlinker");
    wr_words_print(&command, "%s/lib64", options->toolkit);
    WR_WORDS_ADD(&command, "-o", output);
    return nv_run(options, &command);
}
