/* The names of the kernels and variables in compiled code. */
#include "weir-cc.h"

#include "host/kernel/kernels.h"
#include "toolchain/archive.h"
#include "toolchain/elf.h"
#include "toolchain/host/image.h"
#include "toolchain/name.h"

#include <stdlib.h>

#define AMD_KERNEL_SUFFIX ".kd"

enum { NVIDIA_KERNEL_FLAG = 0x10 };

static bool is_the_sources(const char *name)
{
    return wr_name_may_hold(*name) && *name != '_' && strchr(name, '.') == NULL;
}

static weir_status add(wr_words *lines, const char *kind, const char *text, size_t length)
{
    char *symbol = strndup(text, length), *name = NULL;

    if (symbol == NULL)
        return wr_fail_memory("a name");
    weir_status status = wr_starts_with(symbol, "_Z") ? wr_name_plain(symbol, &name) : WEIR_OK;
    bool wanted = status == WEIR_OK && is_the_sources(name != NULL ? name : symbol);
    free(name);
    if (wanted && (status = wr_name_in_full(symbol, &name)) == WEIR_OK) {
        wr_words_print(lines, "%s %s", kind, name);
        free(name);
    }
    free(symbol);
    return status == WEIR_ERR_NOT_FOUND ? WEIR_OK : status;
}

/* Compilers declare each at the start of a line, with the name last before any bracket or value. */
static weir_status list_ptx(const char *text, size_t size, wr_words *lines)
{
    for (const char *end = text + size; text < end; text += strcspn(text, "\n") + 1) {
        size_t length = strcspn(text, "([=;\n");
        bool is_kernel = memmem(text, length, ".entry ", strlen(".entry ")) != NULL;

        if (*text != '.' || wr_starts_with(text, ".extern") ||
            !(is_kernel || memmem(text, length, ".global ", strlen(".global ")) != NULL ||
              memmem(text, length, ".const ", strlen(".const ")) != NULL))
            continue;
        length -= text[length - 1] == ' ';
        const char *blank = memrchr(text, ' ', length);
        if (blank != NULL)
            WR_TRY(add(lines, is_kernel ? "kernel" : "variable", blank + 1,
                       (size_t)(text + length - blank - 1)));
    }
    return WEIR_OK;
}

/* Host code tells its kernels from other functions only once it is loaded, as `host_module`. */
static weir_status list_elf(const wr_elf *code, void *host_module, wr_words *lines)
{
    for (size_t i = 1; i < code->symbol_count; i++) {
        wr_elf_symbol symbol = wr_elf_symbol_at(code, i);
        const char *suffix = strchrnul(symbol.name, '.');
        bool is_kernel = code->header.e_machine == EM_CUDA ? symbol.other & NVIDIA_KERNEL_FLAG
                                                           : strcmp(suffix, AMD_KERNEL_SUFFIX) == 0;
#ifdef WEIR_WITH_HOST
        void *function;

        if (host_module != NULL)
            is_kernel = wr_host_kernels.function(0, host_module, symbol.name, &function) == WEIR_OK;
#else
        (void)host_module;
#endif
        if (symbol.section != SHN_UNDEF &&
            (is_kernel || (symbol.type == STT_OBJECT && *suffix == '\0')))
            WR_TRY(add(lines, is_kernel ? "kernel" : "variable", symbol.name,
                       (size_t)(suffix - symbol.name)));
    }
    return WEIR_OK;
}

static weir_status list_code(const wr_bytes *code, wr_words *lines)
{
    wr_elf elf;

    if (wr_is_elf(code->data, code->size)) {
        WR_TRY(wr_elf_open(code->data, code->size, &elf));
        return list_elf(&elf, NULL, lines);
    }
    if (strstr(code->data, ".version") != NULL)
        return list_ptx(code->data, code->size, lines);
#ifdef WEIR_WITH_HOST
    wr_host_image image;
    void *module;

    WR_TRY(wr_host_image_open(code->data, code->size, &image));
    WR_TRY(wr_host_kernels.load(0, code->data, code->size, &module));
    weir_status status = list_elf(&image.code, module, lines);
    wr_host_kernels.unload(0, module);
    return status;
#else
    return wr_fail(WEIR_ERR_UNSUPPORTED, "this weir has no host backend, and cannot read its code");
#endif
}

static weir_status list_member(const wr_member *member, wr_words *lines)
{
    wr_bytes code;

    if (member->flags & WR_MEMBER_RELOCATABLE)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "--list does not read relocatable code");
    WR_TRY(wr_bytes_copy(member->data, member->size, &code));
    weir_status status = list_code(&code, lines);
    free(code.data);
    return status;
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

weir_status cc_list(const wr_bytes *image)
{
    weir_status status = WEIR_OK;
    wr_words lines = {0};
    wr_archive archive;

    WR_TRY(wr_archive_open(WR_IMAGE_MAGIC, image->data, image->size, &archive));
    for (size_t i = 0; i < archive.count && status == WEIR_OK; i++) {
        wr_member member = wr_archive_member(&archive, i);

        if (!(member.flags & WR_MEMBER_OBSERVED))
            status = list_member(&member, &lines);
    }
    if (status == WEIR_OK && lines.incomplete)
        status = wr_fail_memory("the names");
    if (status == WEIR_OK && lines.count > 0) {
        qsort(lines.items, lines.count, sizeof(*lines.items), compare_lines);
        for (size_t i = 0; i < lines.count; i++)
            if (i == 0 || strcmp(lines.items[i], lines.items[i - 1]) != 0)
                puts(lines.items[i]);
        if (fflush(stdout) != 0)
            status = wr_fail(WEIR_ERR_INVALID_VALUE, "cannot write the list: %m");
    }
    wr_words_free(&lines);
    return status;
}
