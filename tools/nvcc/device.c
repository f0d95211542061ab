#include "device.h"

#include "common/base/array.h"
#include "common/base/error.h"
#include "common/base/file.h"
#include "split.h"
#include "toolchain/archive.h"
#include "toolchain/bounds.h"
#include "toolchain/host/build.h"
#include "toolchain/host/image.h"
#include "toolchain/toolchain.h"

#include <fcntl.h>
#include <pthread.h>

/* Relocatable code is found by this, wherever in an object or archive it lies. */
#define RELOCATABLE_MAGIC "\211WEIRRDC"
#define IMAGE "device.img"
#define SCRIPT "device.ld"

/* The device pass compiles the whole file. Only what kernels and variables reach is linked, so
 * what the host's code refers to is not missed. */
static const char script[] =
    "VERSION { { global: __weir_module; local: *; }; }\n"
    "SECTIONS {\n"
    "  weir_kernels : { KEEP(*(weir_kernels)) KEEP(*(.data*._ZN6__weir6listed*)) }\n"
    "  weir_variables : { KEEP(*(weir_variables .data*._ZN6__weir15listed_instance*)) }\n"
    "} INSERT AFTER .data;\n";

/* One of the two copies, which are made side by side. */
typedef struct variant {
    wr_compile_job job;
    nv_split split;
    WR_ARRAY(weir_image) parts; /* to link, if there are any, and not to compile */
    wr_bytes code;
    weir_status status;
    char *failure;
} variant;

static weir_status prepare(void *context, wr_bytes *text)
{
    wr_bytes whole = *text;
    wr_tokens tokens;

    WR_TRY(wr_tokens_scan(whole.data, whole.size, &tokens));
    weir_status status = nv_split_source(&tokens, &((variant *)context)->split, text);
    wr_tokens_free(&tokens);
    if (status == WEIR_OK)
        free(whole.data);
    return status;
}

/* Device variables have no constructors, and the host's must not run a second time. */
static weir_status drop_constructors(const char *object_path)
{
    wr_bytes bytes;
    wr_elf object;

    WR_TRY(wr_file_read(object_path, WR_MAX_IMAGE_BYTES, &bytes));
    weir_status status = wr_host_code_open(bytes.data, bytes.size, &object);
    for (size_t i = 0; status == WEIR_OK && i < object.header.e_shnum; i++) {
        wr_elf_section section = wr_elf_section_at(&object, i);

        if (section.sh_type == SHT_INIT_ARRAY || section.sh_type == SHT_FINI_ARRAY)
            section.sh_flags |= SHF_EXCLUDE;
        memcpy((char *)bytes.data + object.header.e_shoff + i * sizeof(section), &section,
               sizeof(section));
    }
    if (status == WEIR_OK)
        status = wr_file_replace(AT_FDCWD, object_path, S_IRUSR, bytes.data, bytes.size);
    free(bytes.data);
    return status;
}

static void *make_variant(void *data)
{
    variant *v = data;

    v->job.prepare = prepare;
    v->job.amend = drop_constructors;
    v->job.context = v;
    v->status = v->parts.count != 0
                    ? wr_host_link(v->parts.items, v->parts.count, v->job.link_options, &v->code)
                    : wr_host_toolchain.compile(&v->job, &v->code);
    if (v->status != WEIR_OK)
        v->failure = strdup(wr_error_cause());
    return NULL;
}

static weir_status write_image(const variant both[2], const wr_scratch *scratch)
{
    wr_member members[2];
    wr_bytes image;

    for (int i = 0; i < 2; i++) {
        if (both[i].status != WEIR_OK)
            return wr_fail(both[i].status, "%s",
                           both[i].failure != NULL ? both[i].failure : "no memory is left");
        members[i] = (wr_member){"host", wr_elf_processor(), i == 1 ? WR_MEMBER_OBSERVED : 0U,
                                 both[i].code.data, both[i].code.size};
    }
    WR_TRY(wr_archive_write(both->job.relocatable ? RELOCATABLE_MAGIC : WR_IMAGE_MAGIC, members, 2,
                            &image));
    weir_status status = wr_scratch_append(scratch, IMAGE, image.data, image.size);
    free(image.data);
    return status;
}

static weir_status make_image(variant both[2], const wr_scratch *scratch)
{
    wr_scratch_path path = wr_scratch_at(scratch, SCRIPT);
    const char *const options[] = {"-Wl,--gc-sections", "-T",      path.text, "-Wl,--as-needed",
                                   "-lstdc++",          "-lgcc_s", NULL};
    pthread_t helper;

    WR_TRY(wr_scratch_print(scratch, SCRIPT, "%s", script));
    both[0].job.link_options = both[1].job.link_options = options;
    both[1].job.observed = true;
    bool helped = pthread_create(&helper, NULL, make_variant, &both[1]) == 0;
    make_variant(&both[0]);
    if (helped)
        pthread_join(helper, NULL);
    else
        make_variant(&both[1]);
    weir_status status = write_image(both, scratch);
    for (int i = 0; i < 2; i++) {
        both[i].job.link_options = NULL;
        free(both[i].code.data);
        free(both[i].failure);
    }
    return status;
}

/* The assembler finds the image through -I, so the folder's name needs no quoting. */
static weir_status define_unit(const wr_scratch *scratch, bool for_all_files)
{
    return wr_scratch_print(scratch, NV_DEVICE_ASSEMBLY,
                            ".pushsection .rodata\n.balign 16\n"
                            ".Lweir_image: .incbin \"" IMAGE "\"\n.Lweir_image_end:\n.popsection\n"
                            ".pushsection .data\n.balign 8\n%s"
                            "__weir_unit: .quad .Lweir_image, .Lweir_image_end, 0\n.popsection\n",
                            for_all_files ? ".weak __weir_unit\n.hidden __weir_unit\n" : "");
}

weir_status nv_device_compile(const wr_compile_job *job, const char *unit,
                              const wr_scratch *scratch)
{
    variant both[2] = {{.job = *job, .split = {.for_device = true, .unit = unit}}};

    both[0].job.relocatable = unit != NULL;
    both[1] = both[0];
    WR_TRY(make_image(both, scratch));
    if (unit == NULL)
        return define_unit(scratch, false);
    /* The linker leaves a section with the flag e out of the program. */
    return wr_scratch_print(scratch, NV_DEVICE_ASSEMBLY,
                            ".pushsection .weir_relocatable,\"e\"\n.incbin \"" IMAGE
                            "\"\n.popsection\n");
}

/* An archive may be named twice. */
static bool is_known(const variant *v, wr_member member)
{
    for (size_t i = 0; i < v->parts.count; i++)
        if (v->parts.items[i].size == member.size &&
            memcmp(v->parts.items[i].data, member.data, member.size) == 0)
            return true;
    return false;
}

static weir_status gather(variant both[2], wr_bytes file)
{
    const char *at = file.data, *end = at + file.size;

    for (; (at = memmem(at, (size_t)(end - at), RELOCATABLE_MAGIC, strlen(RELOCATABLE_MAGIC)));
         at++) {
        wr_archive archive;

        WR_TRY(wr_archive_open(RELOCATABLE_MAGIC, at, (size_t)(end - at), &archive));
        if (archive.count != 2 || is_known(both, wr_archive_member(&archive, 0)))
            continue;
        for (size_t i = 0; i < 2; i++) {
            wr_member member = wr_archive_member(&archive, i);

            if (!WR_ARRAY_ADD(&both[i].parts, (weir_image){member.data, member.size}))
                return wr_fail_memory("the device code");
        }
    }
    return WEIR_OK;
}

weir_status nv_device_link(const wr_words *paths, const wr_scratch *scratch, bool *found)
{
    wr_bytes *files = calloc(paths->count + 1, sizeof(*files));
    weir_status status = files != NULL ? WEIR_OK : wr_fail_memory("the list of objects");
    variant both[2] = {0};

    for (size_t i = 0; i < paths->count && status == WEIR_OK; i++) {
        size_t before = both->parts.count;

        status = wr_file_read(paths->items[i], SIZE_MAX / 2, &files[i]);
        if (status == WEIR_OK && (status = gather(both, files[i])) != WEIR_OK)
            wr_error_prefix("%s", paths->items[i]);
        if (both->parts.count == before) {
            free(files[i].data);
            files[i].data = NULL;
        }
    }
    *found = both->parts.count != 0;
    if (status == WEIR_OK && *found)
        status = make_image(both, scratch);
    if (status == WEIR_OK)
        status = *found ? define_unit(scratch, true)
                        : wr_scratch_append(scratch, NV_DEVICE_ASSEMBLY, "", 0);
    for (size_t i = 0; files != NULL && i < paths->count; i++)
        free(files[i].data);
    free(files);
    free(both[0].parts.items);
    free(both[1].parts.items);
    return status;
}
