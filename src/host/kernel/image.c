#include "host/kernel/image.h"

#include "common/base/error.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

typedef struct image_header {
    char magic[8];
    uint32_t version, table_size;
    uint64_t code_size, checksum;
} image_header;

_Static_assert(sizeof(image_header) == WR_HOST_IMAGE_HEADER, "the header has no padding");

static const char magic[8] = {'W', 'E', 'I', 'R', 'H', 'O', 'S', 'T'};

uint64_t wr_host_hash(uint64_t hash, const void *data, size_t size)
{
    const unsigned char *bytes = data;

    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * UINT64_C(0x100000001b3);
    return hash;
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

    image_header header = {.version = htole32(WR_HOST_IMAGE_VERSION),
                           .table_size = htole32((uint32_t)table.size),
                           .code_size = htole64(code.size),
                           .checksum = htole64(wr_host_hash(WR_HOST_HASH_START, body, body_size))};
    memcpy(header.magic, magic, sizeof(magic));
    memcpy(data, &header, sizeof(header));
    *image = (wr_bytes){data, WR_HOST_IMAGE_HEADER + body_size};
    return WEIR_OK;
}

weir_status wr_host_image_open(const void *data, size_t size, wr_host_image *image)
{
    image_header header;

    if (size < sizeof(magic) || memcmp(data, magic, sizeof(magic)) != 0)
        return wr_fail(WEIR_ERR_INVALID_IMAGE,
                       "the image is not code for the host backend (%s); build one with "
                       "weir-cc --backend=host",
                       wr_elf_processor());
    if (size < sizeof(header))
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the host image is cut off at %zu bytes", size);
    memcpy(&header, data, sizeof(header));
    if (le32toh(header.version) != WR_HOST_IMAGE_VERSION)
        return wr_fail(
            WEIR_ERR_INVALID_IMAGE,
            "the host image has format %u, but this weir reads format %d; build it again",
            le32toh(header.version), WR_HOST_IMAGE_VERSION);

    const char *body = (const char *)data + sizeof(header);
    size_t room = size - sizeof(header), table_size = le32toh(header.table_size);
    uint64_t code_size = le64toh(header.code_size);
    if (code_size > room || table_size > room - code_size)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the host image is cut off at %zu bytes", size);
    if (wr_host_hash(WR_HOST_HASH_START, body, code_size + table_size) != le64toh(header.checksum))
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the host image is damaged: its checksum is wrong");

    WR_TRY(wr_elf_open(body, code_size, &image->code));
    image->relocatable = image->code.header.e_type == ET_REL;
    if (!image->relocatable && image->code.header.e_type != ET_DYN)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the host image holds no library or object file");
    image->table = body + code_size;
    image->table_size = table_size;
    return WEIR_OK;
}

size_t wr_host_image_shared_bytes(const wr_host_image *image, const char *symbol)
{
    const char *at = image->table, *end = at + image->table_size;
    size_t length = strlen(symbol);

    for (const char *line_end; (line_end = memchr(at, '\n', (size_t)(end - at))) != NULL;
         at = line_end + 1) {
        size_t bytes = 0;

        for (; *at >= '0' && *at <= '9'; at++)
            bytes = bytes * 10 + (size_t)(*at - '0');
        if ((size_t)(line_end - at) == length + 1 && memcmp(at + 1, symbol, length) == 0)
            return bytes;
    }
    return 0;
}
