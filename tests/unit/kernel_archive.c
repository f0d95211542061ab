/* The digest and the image format, which must never change for a version that has been released. */
#include "tests/suite/kernel_support.h"

#include "common/base/bytes.h"
#include "common/base/digest.h"
#include "toolchain/archive.h"
#include "toolchain/image.h"

TEST(kernel_archive, the_digest_is_blake2b_256, NEEDS_NOTHING)
{
    /* From `b2sum -l 256`, of this many letters a. */
    const struct {
        size_t length;
        const char *hex;
    } known[] = {{0, "0e5751c026e543b2e8ab2eb06099daa1d1e5df47778f7787faab45cdf12fe3a8"},
                 {3, "c8ed3cbe4acb99aeb94515ad89a6228f3f5d8f82dec429df135adafcea639416"},
                 {128, "ae2aa48507885c4c950fb809b2076f959cde9f8ea6da260d9a3587df33dac450"},
                 {129, "2f64744a6de0d2c0b56e64cf6e29a5aaa255010d415d51c75ccc82f73dccd865"},
                 {1000, "e00b0ddbf1e2cdaf5c898e1a5e8826ea3a2c339bcf2a478da2e5fca9ff126672"}};
    char hex[WR_DIGEST_HEX_BYTES], text[1000];

    memset(text, 'a', sizeof(text));
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        size_t part = known[i].length / 3;
        wr_hasher hasher;

        wr_hasher_init(&hasher);
        wr_hasher_add(&hasher, text, part);
        wr_hasher_add(&hasher, text, known[i].length - part);
        wr_digest digest = wr_hasher_finish(&hasher);
        wr_digest_hex(&digest, hex);
        ASSERT_CONTAINS(hex, known[i].hex);
    }
}

/* weir-cc 0.1.0 wrote the file from tests/kernels/answer.cu. Never make it again. */
TEST(kernel_archive, a_version_1_image_opens_and_is_written_alike, NEEDS_NOTHING)
{
    size_t size;
    const char *file = test_read_file(test_source_path("tests/kernels/version1.img"), &size);
    wr_archive archive;
    wr_bytes again;

    ASSERT_OK(wr_archive_open(WR_IMAGE_MAGIC, file, size, &archive));
    ASSERT_EQ(archive.count, 2);

    const wr_member members[] = {wr_archive_member(&archive, 0), wr_archive_member(&archive, 1)};
    ASSERT(strcmp(members[0].kind, "cuda") == 0 && strcmp(members[0].name, "sm_110") == 0);
    ASSERT(strcmp(members[1].kind, "hip") == 0 && strcmp(members[1].name, "gfx803") == 0);
    for (size_t i = 0; i < COUNT_OF(members); i++)
        ASSERT(members[i].flags == 0 && wr_has_magic(members[i].data, members[i].size, "\177ELF"));

    ASSERT_OK(wr_archive_write(WR_IMAGE_MAGIC, members, COUNT_OF(members), &again));
    ASSERT(again.size == size && memcmp(again.data, file, size) == 0);
    free(again.data);
}

TEST(kernel_archive, a_bad_field_is_refused_even_under_a_right_checksum, NEEDS_NOTHING)
{
    const struct {
        size_t offset, width;
        uint64_t value;
        const char *message;
    } faults[] = {{8, 4, 2, "version 2"},       {12, 4, 2, "header"},
                  {16, 8, 8, "header"},         {16, 8, UINT64_MAX, "cut short"},
                  {24 + 15, 1, 'x', "entry 0"}, {24 + 79, 1, 'x', "entry 0"},
                  {24 + 88, 8, 137, "entry 0"}, {24 + 96, 8, UINT64_MAX, "entry 0"}};
    const wr_member member = {"cuda", "sm_90", 0, "code", 4};
    wr_archive archive;
    wr_bytes image;

    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        ASSERT_OK(wr_archive_write(WR_IMAGE_MAGIC, &member, 1, &image));
        size_t sealed = image.size - WR_DIGEST_BYTES;

        wr_put_le(image.data, faults[i].offset, faults[i].width, faults[i].value);
        memcpy((char *)image.data + sealed, wr_digest_of(image.data, sealed).bytes,
               WR_DIGEST_BYTES);
        ASSERT_STATUS(wr_archive_open(WR_IMAGE_MAGIC, image.data, image.size, &archive),
                      WEIR_ERR_INVALID_IMAGE);
        ASSERT_MESSAGE(faults[i].message);
        free(image.data);
    }
}

/* Code runs on the architectures whose names start with its first letter. */
static weir_status check_letter(const void *image, size_t size, const char *arch)
{
    return size > 0 && *(const char *)image == *arch ? WEIR_OK : WEIR_ERR_INVALID_IMAGE;
}

TEST(kernel_archive, the_closest_member_is_chosen, NEEDS_NOTHING)
{
    static const wr_toolchain toolchain = {.backend = "mine", .check_image = check_letter};
    const wr_member members[] = {{"theirs", "a2", 0, "a other backend", 16},
                                 {"mine", "a2", 0x80, "a unknown flag", 15},
                                 {"mine", "a1", 0, "a first", 8},
                                 {"mine", "a2", 0, "a exact", 8},
                                 {"mine", "a2", WR_MEMBER_OBSERVED, "a observed", 11}};
    const struct {
        const char *arch;
        unsigned wanted;
        const char *code;
    } picks[] = {{"a2", 0, "exact"},
                 {"a2", WR_MEMBER_OBSERVED, "observed"},
                 {"a3", 0, "first"},
                 {"a1", WR_MEMBER_OBSERVED, "first"}};
    weir_image code;
    wr_bytes bytes;

    ASSERT_OK(wr_archive_write(WR_IMAGE_MAGIC, members, COUNT_OF(members), &bytes));
    weir_image image = {bytes.data, bytes.size};
    for (size_t i = 0; i < COUNT_OF(picks); i++) {
        ASSERT_OK(wr_image_select(&toolchain, picks[i].arch, image, picks[i].wanted, &code));
        ASSERT_CONTAINS(code.data, picks[i].code);
    }
    ASSERT_STATUS(wr_image_select(&toolchain, "b1", image, 0, &code), WEIR_ERR_INVALID_IMAGE);
    ASSERT_MESSAGE("a1 (mine)");
    ASSERT_MESSAGE("b1");
    free(bytes.data);
}
