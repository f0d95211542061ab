/* Checks PTX, cubins and fatbins. The driver takes no length, and crashes or hangs on a cut one. */
#include "toolchain/nvidia/nvidia.h"

#include "common/base/error.h"
#include "toolchain/elf.h"
#include "toolchain/signatures.h"

#include <inttypes.h>
#include <stdio.h>

#define FATBIN_MAGIC "\x50\xed\x55\xba"

enum { FATBIN_AT_HEADER_SIZE = 6, FATBIN_AT_SIZE = 8, FATBIN_HEADER_BYTES = 16 };
enum { ENTRY_AT_HEADER_SIZE = 4, ENTRY_AT_SIZE = 8, ENTRY_AT_PACKED_SIZE = 16, ENTRY_AT_ARCH = 28 };
enum { ENTRY_HEADER_BYTES = 64, ENTRY_PTX = 1, ENTRY_CUBIN = 2 };

/* From this version of the ELF ABI the architecture is in the second byte of the flags. */
enum { ABI_WITH_SHIFTED_ARCH = 8 };

static unsigned leading_number(const char *digits, size_t size)
{
    unsigned number = 0;

    for (size_t i = 0; i < size && i < 4 && digits[i] >= '0' && digits[i] <= '9'; i++)
        number = 10 * number + (unsigned)(digits[i] - '0');
    return number;
}

static unsigned arch_number(const char *text, size_t size)
{
    static const char *const prefixes[] = {"sm_", "compute_"};

    for (size_t i = 0; i < WR_COUNT(prefixes); i++)
        if (wr_has_magic(text, size, prefixes[i]))
            return leading_number(text + strlen(prefixes[i]), size - strlen(prefixes[i]));
    return 0;
}

unsigned wr_cuda_arch_number(const char *arch)
{
    return arch_number(arch, strlen(arch));
}

wr_cuda_format wr_cuda_format_of(const void *image, size_t size)
{
    if (wr_is_elf(image, size))
        return WR_CUDA_CUBIN;
    return wr_has_magic(image, size, FATBIN_MAGIC) ? WR_CUDA_FATBIN : WR_CUDA_PTX;
}

/* Machine code runs on later GPUs of its own major version, and PTX on all later ones. */
static bool runs_on(bool is_ptx, unsigned made_for, const char *arch)
{
    unsigned device = wr_cuda_arch_number(arch);

    return made_for <= device && (is_ptx || made_for / 10 == device / 10);
}

static weir_status check_cubin(const void *image, size_t size, const char *arch)
{
    wr_elf elf;

    WR_TRY(wr_elf_open(image, size, &elf));
    if (elf.header.e_machine != EM_CUDA)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the image is for %s, but the device is %s",
                       wr_elf_machine_name(&elf.header), arch);

    unsigned shift = elf.header.e_ident[EI_ABIVERSION] >= ABI_WITH_SHIFTED_ARCH ? 8 : 0;
    unsigned made_for = elf.header.e_flags >> shift & 0xff;
    if (!runs_on(false, made_for, arch))
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the cubin is for sm_%u, but the device is %s",
                       made_for, arch);
    return WEIR_OK;
}

/* `*length` receives the entry's size with its header. */
static weir_status check_fatbin_entry(const unsigned char *entry, size_t room, size_t *length)
{
    if (room < ENTRY_HEADER_BYTES)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the fatbin ends inside an entry");

    uint64_t header_size = wr_get_le(entry, ENTRY_AT_HEADER_SIZE, 4);
    uint64_t size = wr_get_le(entry, ENTRY_AT_SIZE, 8);
    uint64_t packed_size = wr_get_le(entry, ENTRY_AT_PACKED_SIZE, 4);
    if (header_size < ENTRY_HEADER_BYTES || !wr_within(header_size, size, room) || size == 0 ||
        packed_size > size)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "an entry of the fatbin is cut short or damaged");
    *length = header_size + size;

    if (packed_size == 0 && wr_get_le(entry, 0, 2) == ENTRY_CUBIN) {
        wr_elf elf;

        return wr_elf_open(entry + header_size, size, &elf);
    }
    /* Entries are padded with under 8 bytes. More zeros than that stand where code once did. */
    static const unsigned char zeros[32];
    if (size >= sizeof(zeros) && memcmp(entry + *length - sizeof(zeros), zeros, sizeof(zeros)) == 0)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "an entry of the fatbin is cut short");
    return WEIR_OK;
}

static weir_status check_fatbin(const unsigned char *image, size_t size, const char *arch)
{
    char targets[256] = "";
    bool runs = false;

    if (size < FATBIN_HEADER_BYTES)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the fatbin is cut short at %zu bytes", size);
    uint64_t at = wr_get_le(image, FATBIN_AT_HEADER_SIZE, 2);
    uint64_t body = wr_get_le(image, FATBIN_AT_SIZE, 8);
    if (at < FATBIN_HEADER_BYTES || !wr_within(at, body, size))
        return wr_fail(WEIR_ERR_INVALID_IMAGE,
                       "the fatbin is cut short: it has %zu of its %" PRIu64 " bytes", size,
                       at + body);

    for (size_t end = at + body, length = 0; at < end; at += length) {
        WR_TRY(check_fatbin_entry(image + at, end - at, &length));

        uint64_t kind = wr_get_le(image, at, 2);
        unsigned made_for = (unsigned)wr_get_le(image, at + ENTRY_AT_ARCH, 4);
        size_t used = strlen(targets);
        runs |= runs_on(kind != ENTRY_CUBIN, made_for, arch);
        snprintf(targets + used, sizeof(targets) - used, "%s%s_%u", used > 0 ? ", " : "",
                 kind == ENTRY_CUBIN ? "sm"
                 : kind == ENTRY_PTX ? "compute"
                                     : "lto",
                 made_for);
    }
    if (!runs)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the fatbin is for %s, but the device is %s",
                       *targets != '\0' ? targets : "nothing", arch);
    return WEIR_OK;
}

static const char *skip_past(const char *at, const char *end, const char *closer)
{
    const char *found = memmem(at, (size_t)(end - at), closer, strlen(closer));

    return found != NULL ? found + strlen(closer) : end;
}

/* This sees every byte of the PTX, so it tests for a slash before it compares strings. */
static const char *skip_blanks_and_comments(const char *at, const char *end)
{
    while (at < end) {
        if (*at == ' ' || (*at >= '\t' && *at <= '\r'))
            at++;
        else if (*at == '/' && wr_has_magic(at, (size_t)(end - at), "//"))
            at = skip_past(at, end, "\n");
        else if (*at == '/' && wr_has_magic(at, (size_t)(end - at), "/*"))
            at = skip_past(at + 2, end, "*/");
        else
            break;
    }
    return at;
}

static weir_status check_ptx(const char *text, size_t size, const char *arch)
{
    const char *end = text + strnlen(text, size);
    const char *at = skip_blanks_and_comments(text, end);
    unsigned made_for = 0;
    long depth = 0;

    if (!wr_has_magic(at, (size_t)(end - at), ".version"))
        return wr_fail(WEIR_ERR_INVALID_IMAGE,
                       "the image is not PTX, a cubin, a fatbin or from weir-cc, as %s needs",
                       arch);
    while (at < end) {
        if (made_for == 0 && wr_has_magic(at, (size_t)(end - at), ".target")) {
            const char *target = skip_blanks_and_comments(at + strlen(".target"), end);

            made_for = arch_number(target, (size_t)(end - target));
        }
        depth += (*at == '{' || *at == '(') - (*at == '}' || *at == ')');
        at = skip_blanks_and_comments(*at == '"' ? skip_past(at + 1, end, "\"") : at + 1, end);
    }
    if (depth != 0 || made_for == 0)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the PTX is cut short or damaged: %s",
                       depth != 0 ? "its brackets do not match" : "it has no .target");
    if (!runs_on(true, made_for, arch))
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the PTX is for sm_%u, but the device is %s",
                       made_for, arch);
    return WEIR_OK;
}

weir_status wr_cuda_check_image(const void *image, size_t size, const char *arch)
{
    switch (wr_cuda_format_of(image, size)) {
    case WR_CUDA_CUBIN:
        return check_cubin(image, size, arch);
    case WR_CUDA_FATBIN:
        return check_fatbin(image, size, arch);
    default:
        return check_ptx(image, size, arch);
    }
}

/* The section .nv.info.SYMBOL is a series of attributes: a format, a kind, and either a value or
 * the length of what follows. A parameter's has its position, its offset and its size. */
static weir_status read_parameters(weir_image info, wr_parameters *list)
{
    enum { WITH_LENGTH = 4, PARAMETER = 0x17, LARGE_PARAMETER = 0x45, PARAMETER_BYTES = 16 };

    for (size_t at = 0, length; wr_within(at, 4, info.size); at += length) {
        uint64_t kind = wr_get_le(info.data, at + 1, 1);

        length =
            4 + (wr_get_le(info.data, at, 1) == WITH_LENGTH ? wr_get_le(info.data, at + 2, 2) : 0);
        if ((kind != PARAMETER && kind != LARGE_PARAMETER) ||
            !wr_within(at, PARAMETER_BYTES, info.size))
            continue;
        size_t position = wr_get_le(info.data, at + 8, 2), rest = wr_get_le(info.data, at + 12, 4);
        while (list->count <= position)
            WR_TRY(wr_parameters_add(list, 0, 0));
        list->items[position] = (wr_parameter){wr_get_le(info.data, at + 10, 2),
                                               kind == PARAMETER ? rest >> 18 : rest & 0xffff};
    }
    return WEIR_OK;
}

weir_status wr_cuda_read_signatures(weir_image image, wr_signatures *list)
{
    static const char prefix[] = ".nv.info.";
    wr_parameters *parameters = NULL;
    wr_elf elf;

    if (wr_cuda_format_of(image.data, image.size) != WR_CUDA_CUBIN)
        return WEIR_OK;
    WR_TRY(wr_elf_open(image.data, image.size, &elf));
    for (size_t i = 1; i < elf.header.e_shnum; i++) {
        const char *name;
        weir_image info = wr_elf_section_contents(&elf, i, &name);

        if (!wr_starts_with(name, prefix))
            continue;
        name += strlen(prefix);
        WR_TRY(wr_signatures_add(list, name, strlen(name), &parameters));
        WR_TRY(read_parameters(info, parameters));
    }
    return WEIR_OK;
}
