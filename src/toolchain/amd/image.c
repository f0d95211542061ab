/* Checks AMD code objects, offload bundles and bitcode. The runtime takes no length, and ROCm 5.2
 * aborts on a bundle that has no code for the device. */
#include "toolchain/amd/amd.h"

#include "common/base/error.h"
#include "toolchain/elf.h"
#include "toolchain/signatures.h"

#include <hip/hip_version.h>
#include <inttypes.h>
#include <stdio.h>

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define COMPRESSED_MAGIC "CCOB"
#define BITCODE_MAGIC "BC\xc0\xde"
#define TRIPLE "amdgcn-amd-amdhsa-"

enum { TARGET_BYTES = 96, BUNDLE_ROW_BYTES = 24, COMPRESSED_HEADER_BYTES = 24 };

/* Text that has no NUL. */
typedef struct span {
    const char *start;
    size_t length;
} span;

/* A code object's metadata is MessagePack. Finds the next `key`, with its length byte, from
 * `*cursor`, and gives the string that follows it. */
static bool next_metadata(const char **cursor, const char *end, const char *key, span *value)
{
    const char *at = memmem(*cursor, (size_t)(end - *cursor), key, strlen(key));

    if (at == NULL || (at += strlen(key)) + 3 > end)
        return false;

    const unsigned char *code = (const unsigned char *)at;
    if (code[0] >= 0xa0 && code[0] <= 0xbf)
        *value = (span){at + 1, code[0] & 0x1fU};
    else if (code[0] == 0xd9)
        *value = (span){at + 2, code[1]};
    else if (code[0] == 0xda)
        *value = (span){at + 3, (size_t)code[1] << 8 | code[2]};
    else
        return false;
    if (value->length > (size_t)(end - value->start))
        return false;
    *cursor = value->start + value->length;
    return true;
}

/* "gfx90a:xnack-" from "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-". False for another triple. */
static bool parse_target(span id, char target[TARGET_BYTES])
{
    const char *end = id.start + id.length;
    const char *at = memmem(id.start, id.length, TRIPLE, strlen(TRIPLE));

    if (at == NULL || (at = memmem(at, (size_t)(end - at), "gfx", 3)) == NULL)
        return false;
    snprintf(target, TARGET_BYTES, "%.*s", (int)wr_min((size_t)(end - at), TARGET_BYTES - 1), at);
    return true;
}

/* Only the runtime knows which processors a family such as gfx11-generic covers. */
static bool is_family(const char *target)
{
    return strstr(target, "-generic") != NULL;
}

/* Code that sets a feature (":xnack-") runs only where the device does not set its opposite. */
static bool runs_on(const char *target, const char *device)
{
    size_t length = strcspn(target, ":");

    if (length != strcspn(device, ":") || strncmp(target, device, length) != 0)
        return false;
    for (const char *feature = target + length; *feature == ':'; feature += length) {
        char opposite[TARGET_BYTES];

        length = 1 + strcspn(feature + 1, ":");
        snprintf(opposite, sizeof(opposite), "%.*s%c", (int)length - 1, feature,
                 feature[length - 1] == '+' ? '-' : '+');
        if (strstr(device, opposite) != NULL)
            return false;
    }
    return true;
}

static weir_status check_code_object(const char *image, size_t size, const char *device)
{
    const char *cursor = image;
    char target[TARGET_BYTES];
    wr_elf elf;
    span id;

    WR_TRY(wr_elf_open(image, size, &elf));
    if (elf.header.e_machine != EM_AMDGPU)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the image is for %s, but the device is %s",
                       wr_elf_machine_name(&elf.header), device);

    /* Code objects before version 4 do not name their target, and are left to the runtime. */
    if (next_metadata(&cursor, image + size, "\255amdhsa.target", &id) &&
        parse_target(id, target) && !is_family(target) && !runs_on(target, device))
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the code object is for %s, but the device is %s",
                       target, device);
    return WEIR_OK;
}

bool wr_hip_is_bitcode(const void *image, size_t size)
{
    return wr_has_magic(image, size, BITCODE_MAGIC);
}

/* Bitcode is a series of blocks, each with its length in words, and ends with a string table. */
static weir_status check_bitcode(const void *image, size_t size)
{
    enum { BLOCK_HEADER_BYTES = 8, STRING_TABLE_BLOCK = 23 };
    uint64_t at = strlen(BITCODE_MAGIC), block = 0;

    while (wr_within(at, BLOCK_HEADER_BYTES, size) && wr_get_le(image, at, 4) != 0) {
        block = wr_get_le(image, at, 4) >> 2 & 0xff;
        at += BLOCK_HEADER_BYTES + 4 * wr_get_le(image, at + 4, 4);
    }
    if (at > size || block != STRING_TABLE_BLOCK)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the bitcode is cut short or damaged");
    return WEIR_OK;
}

static weir_status check_compressed(const void *image, size_t size)
{
    enum { AT_VERSION = 4, AT_TOTAL = 8 };

    if (size < COMPRESSED_HEADER_BYTES)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the bundle is cut short at %zu bytes", size);

    /* The first version of the format does not record its length. */
    uint64_t version = wr_get_le(image, AT_VERSION, 2);
    if (version < 2 || HIP_VERSION < 60200000)
        return wr_fail(WEIR_ERR_INVALID_IMAGE,
                       "this compressed bundle needs a later ROCm; build it without "
                       "--offload-compress");
    uint64_t total = wr_get_le(image, AT_TOTAL, version == 2 ? 4 : 8);
    if (total > size || total < COMPRESSED_HEADER_BYTES)
        return wr_fail(WEIR_ERR_INVALID_IMAGE,
                       "the bundle is cut short: it has %zu of its %" PRIu64 " bytes", size, total);
    return WEIR_OK;
}

static weir_status read_bundle_row(const char *image, size_t size, uint64_t *at, span *id,
                                   weir_image *entry)
{
    if (wr_within(*at, BUNDLE_ROW_BYTES, size)) {
        uint64_t offset = wr_get_le(image, *at, 8), length = wr_get_le(image, *at + 8, 8);
        uint64_t id_length = wr_get_le(image, *at + 16, 8);

        *at += BUNDLE_ROW_BYTES;
        if (wr_within(offset, length, size) && wr_within(*at, id_length, size)) {
            *id = (span){image + *at, id_length};
            *entry = (weir_image){image + offset, length};
            *at += id_length;
            return WEIR_OK;
        }
    }
    return wr_fail(WEIR_ERR_INVALID_IMAGE, "the bundle is cut short or damaged at %zu bytes", size);
}

static weir_status pick_from_bundle(const char *image, size_t size, const char *device,
                                    weir_image *code)
{
    char targets[256] = "", target[TARGET_BYTES];
    uint64_t at = strlen(BUNDLE_MAGIC) + 8;
    weir_image exact = {0};
    bool has_family = false;

    if (size < at)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the bundle is cut short at %zu bytes", size);
    for (uint64_t left = wr_get_le(image, at - 8, 8); left > 0; left--) {
        size_t used = strlen(targets);
        weir_image entry;
        wr_elf elf;
        span id;

        WR_TRY(read_bundle_row(image, size, &at, &id, &entry));
        if (!parse_target(id, target))
            continue;
        snprintf(targets + used, sizeof(targets) - used, "%s%s", used > 0 ? ", " : "", target);
        if (exact.data == NULL && runs_on(target, device)) {
            exact = entry;
        } else if (is_family(target) && HIP_VERSION_MAJOR >= 6) {
            WR_TRY(wr_elf_open(entry.data, entry.size, &elf));
            has_family = true;
        }
    }

    *code = exact.data != NULL ? exact : (weir_image){image, size};
    if (exact.data != NULL)
        return check_code_object(exact.data, exact.size, device);
    if (has_family)
        return WEIR_OK;
    return wr_fail(WEIR_ERR_INVALID_IMAGE, "the bundle is for %s, but the device is %s",
                   *targets != '\0' ? targets : "no AMD GPU", device);
}

weir_status wr_hip_pick_code(const void *image, size_t size, const char *target, weir_image *code)
{
    *code = (weir_image){image, size};
    if (wr_is_elf(image, size))
        return check_code_object(image, size, target);
    if (wr_has_magic(image, size, BUNDLE_MAGIC))
        return pick_from_bundle(image, size, target, code);
    if (wr_has_magic(image, size, COMPRESSED_MAGIC))
        return check_compressed(image, size);
    if (wr_hip_is_bitcode(image, size))
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "it is bitcode; give it to weir_module_link");
    return wr_fail(WEIR_ERR_INVALID_IMAGE,
                   "the image is not a code object, a bundle or from weir-cc, as %s needs", target);
}

weir_status wr_hip_check_image(const void *image, size_t size, const char *arch)
{
    weir_image code;

    if (wr_hip_is_bitcode(image, size))
        return check_bitcode(image, size);
    return wr_hip_pick_code(image, size, arch, &code);
}

/* As next_metadata, for a number below 2^16. */
static bool next_number(const char **cursor, const char *end, const char *key, size_t *value)
{
    const char *at = memmem(*cursor, (size_t)(end - *cursor), key, strlen(key));

    if (at == NULL || (at += strlen(key)) + 3 > end)
        return false;

    const unsigned char *code = (const unsigned char *)at;
    *value = code[0] == 0xcc ? code[1] : code[0] == 0xcd ? (size_t)code[1] << 8 | code[2] : code[0];
    *cursor = at;
    return code[0] < 0x80 || code[0] == 0xcc || code[0] == 0xcd;
}

/* The keys of the metadata are sorted, so a kernel's arguments lie between the previous kernel's
 * symbol and its own. The runtime's hidden ones come last. */
weir_status wr_hip_read_signatures(weir_image image, wr_signatures *list)
{
    const char *start = image.data, *cursor = start, *end = start + image.size;
    const size_t suffix = strlen(".kd");
    wr_parameters *parameters = NULL;
    size_t offset, size;
    span symbol, kind;

    for (; next_metadata(&cursor, end, "\247.symbol", &symbol); start = cursor) {
        if (symbol.length < suffix)
            continue;
        WR_TRY(wr_signatures_add(list, symbol.start, symbol.length - suffix, &parameters));
        while (next_number(&start, cursor, "\247.offset", &offset) &&
               next_number(&start, cursor, "\245.size", &size) &&
               next_metadata(&start, cursor, "\253.value_kind", &kind) &&
               !wr_has_magic(kind.start, kind.length, "hidden_"))
            WR_TRY(wr_parameters_add(parameters, offset, size));
    }
    return WEIR_OK;
}
