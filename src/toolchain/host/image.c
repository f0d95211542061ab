#include "toolchain/host/image.h"

#include "common/base/bytes.h"
#include "common/base/digest.h"
#include "common/base/error.h"

#include <stdlib.h>

#define MAGIC "WEIRHOST"

enum { VERSION_AT = 8, TABLE_SIZE_AT = 12, CODE_SIZE_AT = 16, DIGEST_AT = 24 };

/* The linker's name for the header of the file that holds this code. */
extern const wr_elf_header __ehdr_start __attribute__((visibility("hidden")));

const char *wr_elf_processor(void)
{
    return wr_elf_machine_name(&__ehdr_start);
}

weir_status wr_host_code_open(const void *data, size_t size, wr_elf *code)
{
    WR_TRY(wr_elf_open(data, size, code));
    if (code->header.e_machine != __ehdr_start.e_machine)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the host code is for %s, but this is %s",
                       wr_elf_machine_name(&code->header), wr_elf_processor());
    if (code->symbol_count == 0 || code->header.e_shnum == 0)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the host code has no sound table of symbols");
    return WEIR_OK;
}

weir_status wr_host_image_make(wr_bytes code, wr_bytes table, wr_bytes *image)
{
    size_t body_size = code.size + table.size;
    unsigned char *data = malloc(WR_HOST_IMAGE_HEADER + body_size);

    if (data == NULL)
        return wr_fail_memory("the compiled image");
    unsigned char *body = data + WR_HOST_IMAGE_HEADER;
    memcpy(body, code.data, code.size);
    if (table.size != 0)
        memcpy(body + code.size, table.data, table.size);

    wr_digest digest = wr_digest_of(body, body_size);
    memcpy(data, MAGIC, sizeof(MAGIC));
    wr_put_le(data, VERSION_AT, 4, WR_HOST_IMAGE_VERSION);
    wr_put_le(data, TABLE_SIZE_AT, 4, table.size);
    wr_put_le(data, CODE_SIZE_AT, 8, code.size);
    memcpy(data + DIGEST_AT, &digest, sizeof(digest));
    *image = (wr_bytes){data, WR_HOST_IMAGE_HEADER + body_size};
    return WEIR_OK;
}

weir_status wr_host_image_open(const void *data, size_t size, wr_host_image *image)
{
    if (!wr_has_magic(data, size, MAGIC))
        return wr_fail(WEIR_ERR_INVALID_IMAGE,
                       "the image is not code for the host backend (%s); build one with "
                       "weir-cc --backend=host",
                       wr_elf_processor());
    if (size < WR_HOST_IMAGE_HEADER)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the host image is cut off at %zu bytes", size);
    unsigned version = (unsigned)wr_get_le(data, VERSION_AT, 4);
    if (version != WR_HOST_IMAGE_VERSION)
        return wr_fail(
            WEIR_ERR_INVALID_IMAGE,
            "the host image has format %u, but this weir reads format %d; build it again", version,
            WR_HOST_IMAGE_VERSION);

    const char *body = (const char *)data + WR_HOST_IMAGE_HEADER;
    size_t code_size = wr_get_le(data, CODE_SIZE_AT, 8);
    size_t table_size = wr_get_le(data, TABLE_SIZE_AT, 4);
    if (!wr_within(code_size, table_size, size - WR_HOST_IMAGE_HEADER))
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the host image is cut off at %zu bytes", size);
    wr_digest digest = wr_digest_of(body, code_size + table_size);
    if (memcmp((const char *)data + DIGEST_AT, &digest, sizeof(digest)) != 0)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the host image is damaged: its checksum is wrong");

    WR_TRY(wr_host_code_open(body, code_size, &image->code));
    image->relocatable = image->code.header.e_type == ET_REL;
    if (!image->relocatable && image->code.header.e_type != ET_DYN)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the host image holds no library or object file");
    image->table = body + code_size;
    image->table_size = table_size;
    return WEIR_OK;
}

bool wr_host_image_next_need(const wr_host_image *image, wr_shared_need *need)
{
    const char *at = need->symbol != NULL ? need->symbol + need->symbol_length + 1 : image->table;
    const char *end = memchr(at, '\n', (size_t)(image->table + image->table_size - at));

    if (end == NULL)
        return false;
    for (need->bytes = 0; *at >= '0' && *at <= '9'; at++)
        need->bytes = need->bytes * 10 + (size_t)(*at - '0');
    need->symbol = at + (at < end);
    need->symbol_length = (size_t)(end - need->symbol);
    return true;
}
