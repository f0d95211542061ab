#include "toolchain/archive.h"

#include "common/base/bytes.h"
#include "common/base/digest.h"
#include "common/base/error.h"
#include "toolchain/bounds.h"

#include <inttypes.h>
#include <stdlib.h>

enum { FORMAT_VERSION = 1, PAYLOAD_ALIGNMENT = 8 };
enum { AT_VERSION = 8, AT_COUNT = 12, AT_TOTAL = 16, HEADER_BYTES = 24 };
enum { AT_KIND = 0, AT_NAME = 16, AT_FLAGS = 80, AT_OFFSET = 88, AT_SIZE = 96, ROW_BYTES = 104 };

static size_t row_offset(size_t index)
{
    return HEADER_BYTES + index * ROW_BYTES;
}

weir_status wr_archive_write(const char *magic, const wr_member *members, size_t count,
                             wr_bytes *archive)
{
    size_t total = row_offset(count) + WR_DIGEST_BYTES;

    if (count > WR_MAX_ARCHIVE_MEMBERS)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "an image holds at most %d targets, not %zu",
                       WR_MAX_ARCHIVE_MEMBERS, count);
    for (size_t i = 0; i < count; i++) {
        if (strlen(members[i].kind) >= WR_MEMBER_KIND_BYTES ||
            strlen(members[i].name) >= WR_MEMBER_NAME_BYTES)
            return wr_fail(WEIR_ERR_INVALID_VALUE, "the target's name %s %s is too long",
                           members[i].kind, members[i].name);
        total += wr_round_up(members[i].size, PAYLOAD_ALIGNMENT);
    }
    if (total > WR_MAX_IMAGE_BYTES)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "the image would have %zu bytes; the limit is %zu",
                       total, WR_MAX_IMAGE_BYTES);

    unsigned char *data = calloc(1, total);
    if (data == NULL)
        return wr_fail_memory("an image");
    memcpy(data, magic, AT_VERSION);
    wr_put_le(data, AT_VERSION, 4, FORMAT_VERSION);
    wr_put_le(data, AT_COUNT, 4, count);
    wr_put_le(data, AT_TOTAL, 8, total);

    size_t offset = row_offset(count);
    for (size_t i = 0; i < count; i++) {
        unsigned char *row = data + row_offset(i);

        memcpy(row + AT_KIND, members[i].kind, strlen(members[i].kind) + 1);
        memcpy(row + AT_NAME, members[i].name, strlen(members[i].name) + 1);
        wr_put_le(row, AT_FLAGS, 4, members[i].flags);
        wr_put_le(row, AT_OFFSET, 8, offset);
        wr_put_le(row, AT_SIZE, 8, members[i].size);
        if (members[i].size > 0)
            memcpy(data + offset, members[i].data, members[i].size);
        offset += wr_round_up(members[i].size, PAYLOAD_ALIGNMENT);
    }
    memcpy(data + offset, wr_digest_of(data, offset).bytes, WR_DIGEST_BYTES);
    *archive = (wr_bytes){data, total};
    return WEIR_OK;
}

static bool row_is_sound(const unsigned char *row, size_t sealed_bytes)
{
    return row[AT_KIND + WR_MEMBER_KIND_BYTES - 1] == '\0' &&
           row[AT_NAME + WR_MEMBER_NAME_BYTES - 1] == '\0' &&
           wr_within(wr_get_le(row, AT_OFFSET, 8), wr_get_le(row, AT_SIZE, 8), sealed_bytes);
}

weir_status wr_archive_open(const char *magic, const void *data, size_t size, wr_archive *archive)
{
    const unsigned char *bytes = data;

    if (!wr_has_magic(data, size, magic))
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the image was not written by weir");
    if (size < HEADER_BYTES)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the image is cut short at %zu bytes", size);

    uint64_t version = wr_get_le(data, AT_VERSION, 4);
    uint64_t count = wr_get_le(data, AT_COUNT, 4);
    uint64_t total = wr_get_le(data, AT_TOTAL, 8);
    if (version != FORMAT_VERSION)
        return wr_fail(WEIR_ERR_INVALID_IMAGE,
                       "the image has format version %" PRIu64 ", and weir %s reads version %d",
                       version, PACKAGE_VERSION, FORMAT_VERSION);
    if (total > size)
        return wr_fail(WEIR_ERR_INVALID_IMAGE,
                       "the image is cut short: it has %zu of its %" PRIu64 " bytes", size, total);
    if (count > WR_MAX_ARCHIVE_MEMBERS || total < row_offset(count) + WR_DIGEST_BYTES)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the image's header is damaged");

    size_t sealed = total - WR_DIGEST_BYTES;
    if (memcmp(bytes + sealed, wr_digest_of(data, sealed).bytes, WR_DIGEST_BYTES) != 0)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the image is damaged: its checksum is wrong");
    for (size_t i = 0; i < count; i++)
        if (!row_is_sound(bytes + row_offset(i), sealed))
            return wr_fail(WEIR_ERR_INVALID_IMAGE, "entry %zu of the image is damaged", i);
    *archive = (wr_archive){bytes, count};
    return WEIR_OK;
}

wr_member wr_archive_member(const wr_archive *archive, size_t index)
{
    const unsigned char *row = archive->data + row_offset(index);

    return (wr_member){.kind = (const char *)row + AT_KIND,
                       .name = (const char *)row + AT_NAME,
                       .flags = (uint32_t)wr_get_le(row, AT_FLAGS, 4),
                       .data = archive->data + wr_get_le(row, AT_OFFSET, 8),
                       .size = wr_get_le(row, AT_SIZE, 8)};
}
