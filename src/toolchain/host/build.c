#include "toolchain/host/build.h"

#include "common/base/error.h"
#include "toolchain/device_library.h"
#include "toolchain/host/compiler.h"
#include "toolchain/host/identity.h"
#include "toolchain/host/image.h"
#include "toolchain/host/object.h"
#include "toolchain/host/translate.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#define OBJECT "kernels.o"
#define SPACED_OBJECT "spaced.o"
#define SUPPORT "support.cpp"
#define SCRIPT "device-code.ld"
#define TABLE "table"
#define LIBRARY "module.so"

#define FAILURE "the kernels do not link"

/* The functions that the support code has its own versions of. */
#define WRAPPED                                                                                    \
    "-Wl,--wrap=printf,--wrap=malloc,--wrap=calloc,--wrap=free,"                                   \
    "--wrap=clock,--wrap=abort,--wrap=__assert_fail"
#define WRAPPED_IF_OBSERVED                                                                        \
    "-Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset,--wrap=sincos,--wrap=sincosf,--wrap=modf,"     \
    "--wrap=modff,--wrap=frexp,--wrap=frexpf,--wrap=remquo,--wrap=remquof"

static weir_status pack(const wr_scratch *scratch, const char *code_file, wr_bytes *image)
{
    wr_bytes code = {0}, table = {0};
    wr_elf checked;
    weir_status status = wr_scratch_read(scratch, code_file, &code);

    if (status == WEIR_OK)
        status = wr_scratch_read(scratch, TABLE, &table);
    if (status == WEIR_OK)
        status = wr_host_code_open(code.data, code.size, &checked);
    if (status == WEIR_OK)
        status = wr_host_image_make(code, table, image);
    free(code.data);
    free(table.data);
    return status;
}

static weir_status examine_object(const wr_scratch *scratch, bool *observed)
{
    wr_bytes bytes;
    wr_elf object;

    WR_TRY(wr_scratch_read(scratch, OBJECT, &bytes));
    weir_status status = wr_host_code_open(bytes.data, bytes.size, &object);
    if (status != WEIR_OK)
        status = wr_fail(WEIR_ERR_COMPILE,
                         "the host's C++ compiler did not make an ELF object "
                         "file for %s",
                         wr_elf_processor());
    if (status == WEIR_OK)
        status = wr_object_write_table(&object, scratch, TABLE);
    if (status == WEIR_OK)
        status = wr_object_write_needs(&object, scratch, SUPPORT, observed);
    if (status == WEIR_OK && *observed) {
        wr_object_add_gaps(&object, bytes.data);
        status = wr_scratch_append(scratch, SPACED_OBJECT, bytes.data, bytes.size);
    }
    free(bytes.data);
    return status;
}

static weir_status link_library(const wr_scratch *scratch, bool observed,
                                const char *const *options)
{
    wr_scratch_path support = wr_scratch_at(scratch, SUPPORT);
    wr_scratch_path object = wr_scratch_at(scratch, observed ? SPACED_OBJECT : OBJECT);
    wr_words command = {0};

    WR_WORDS_ADD(&command, "-std=c++11", "-O2", "-w", "-pipe", "-fPIC", "-fno-exceptions",
                 "-fno-stack-protector", "-ftls-model=local-dynamic", support.text, object.text);
    /* -Bsymbolic keeps the module's names its own, whatever the program exports. */
    WR_WORDS_ADD(&command, "-shared",
                 "-Wl,-Bsymbolic,-z,defs,-z,noexecstack,-z,relro,-z,separate-code", WRAPPED);
    if (observed)
        WR_WORDS_ADD(&command, WRAPPED_IF_OBSERVED, "-Wl,--sort-section=name");
    wr_words_add(&command, options);
    WR_WORDS_ADD(&command, "-nodefaultlibs", "-lm", "-lc", "-lgcc");
    return wr_host_compiler_run(scratch, &command, LIBRARY, FAILURE);
}

/* A file with host code fails the plain link: it needs the C++ library, or functions from
 * elsewhere, or has an object to destroy at exit. Then only what kernels and variables reach is
 * kept. Device variables have no constructors, so none runs. */
static weir_status link_device_code(const wr_scratch *scratch, bool observed)
{
    wr_scratch_path script = wr_scratch_at(scratch, SCRIPT);

    wr_error_mute();
    weir_status status =
        link_library(scratch, observed, (const char *const[]){"-Wl,--wrap=__cxa_atexit", NULL});
    wr_error_unmute();
    if (status == WEIR_OK)
        return WEIR_OK;
    (void)remove(wr_scratch_at(scratch, WR_COMPILER_LOG).text);
    WR_TRY(wr_scratch_print(
        scratch, SCRIPT,
        "VERSION { { global: __weir_module; local: *; }; }\n"
        "SECTIONS {\n  weir_kernels : { KEEP(*(weir_kernels)) }\n"
        "  /DISCARD/ : { *(.init_array .init_array.*) }\n} INSERT AFTER .data;\n"));
    return link_library(scratch, observed,
                        (const char *const[]){"-Wl,--gc-sections", "-T", script.text,
                                              "-Wl,--as-needed", "-lstdc++", "-lgcc_s", NULL});
}

static weir_status make_module(const wr_scratch *scratch, const char *const *options,
                               wr_bytes *image)
{
    bool observed = false;

    WR_TRY(examine_object(scratch, &observed));
    WR_TRY(wr_scratch_print(scratch, SUPPORT,
                            "#include \"" WR_DEVICE_LIBRARY "/host/support.hpp\"\n"));
    WR_TRY(options != NULL ? link_library(scratch, observed, options)
                           : link_device_code(scratch, observed));
    return pack(scratch, LIBRARY, image);
}

static weir_status compile_in(const wr_scratch *scratch, const wr_compile_job *job, wr_bytes *image)
{
    WR_TRY(wr_device_library_write(scratch, WR_TARGET_HOST));
    WR_TRY(wr_translate(job, scratch, OBJECT));
    WR_TRY(wr_driver_report_warnings(job, scratch));
    if (job->amend != NULL)
        WR_TRY(job->amend(wr_scratch_at(scratch, OBJECT).text));
    if (!job->relocatable)
        return make_module(scratch, job->link_options, image);
    WR_TRY(wr_scratch_append(scratch, TABLE, "", 0));
    return pack(scratch, OBJECT, image);
}

static weir_status attempt(const wr_toolchain *toolchain, const wr_compile_job *job,
                           wr_bytes *image)
{
    wr_scratch scratch;

    (void)toolchain;
    WR_TRY(wr_scratch_open(&scratch));
    weir_status status = compile_in(&scratch, job, image);
    wr_scratch_close(&scratch);
    return status;
}

static weir_status compile(const wr_compile_job *job, wr_bytes *image)
{
    struct utsname system;

    if (job->arch != NULL && uname(&system) == 0 && strcmp(job->arch, system.machine) != 0)
        return wr_fail(WEIR_ERR_INVALID_VALUE,
                       "the host backend compiles for this processor, %s, and not for `%s`; a "
                       "GPU's name looks like sm_90 or gfx90a",
                       system.machine, job->arch);
    /* A job that prepares the text has seen to its host code. */
    return job->prepare != NULL ? attempt(&wr_host_toolchain, job, image)
                                : wr_compile_either_way(attempt, &wr_host_toolchain, job, image);
}

/* An image says which processor it is for, and only this one can be asked about. */
static weir_status check_image(const void *data, size_t size, const char *arch)
{
    wr_host_image image;

    (void)arch;
    return wr_host_image_open(data, size, &image);
}

const wr_toolchain wr_host_toolchain = {"host", WR_TARGET_HOST, wr_host_identify,
                                        NULL,   compile,        check_image};

static weir_status add_object(const wr_scratch *scratch, const weir_image *image, size_t index,
                              wr_words *command)
{
    char name[WR_SCRATCH_NAME_BYTES];
    wr_host_image opened;

    WR_TRY(wr_host_image_open(image->data, image->size, &opened));
    if (!opened.relocatable)
        return wr_fail(WEIR_ERR_INVALID_IMAGE,
                       "image %zu is not relocatable; build it with weir-cc -c", index);
    (void)snprintf(name, sizeof(name), "image-%zu.o", index);
    WR_WORDS_ADD(command, wr_scratch_at(scratch, name).text);
    return wr_scratch_append(scratch, name, opened.code.data, opened.code.size);
}

/* One object is made first, so that shared memory is counted across the images. */
weir_status wr_host_link(const weir_image *images, size_t count, const char *const *options,
                         wr_bytes *image)
{
    wr_words command = {0};
    wr_scratch scratch;

    WR_TRY(wr_scratch_open(&scratch));
    WR_WORDS_ADD(&command, "-r", "-nostdlib", "-no-pie");
    weir_status status = wr_device_library_write(&scratch, WR_TARGET_HOST);
    for (size_t i = 0; i < count && status == WEIR_OK; i++)
        status = add_object(&scratch, &images[i], i, &command);
    if (status == WEIR_OK)
        status = wr_host_compiler_run(&scratch, &command, OBJECT, FAILURE);
    if (status == WEIR_OK)
        status = make_module(&scratch, options, image);
    wr_words_free(&command);
    wr_scratch_close(&scratch);
    return status;
}
