#include "toolchain/image.h"

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/base/file.h"
#include "toolchain/archive.h"
#include "toolchain/bounds.h"

#include <stdlib.h>

static bool is_for(const wr_member *member, const wr_toolchain *toolchain)
{
    const uint32_t known = WR_MEMBER_RELOCATABLE | WR_MEMBER_OBSERVED;

    return strcmp(member->kind, toolchain->backend) == 0 && (member->flags & ~known) == 0;
}

/* 0 if the code cannot run. Code for the very architecture beats code that is only compatible. */
static int rank(const wr_member *member, const wr_toolchain *toolchain, const char *arch,
                unsigned wanted)
{
    if (!is_for(member, toolchain))
        return 0;

    bool exact = strcmp(member->name, arch) == 0;
    if (!exact) {
        wr_error_mute();
        weir_status status = toolchain->check_image(member->data, member->size, arch);
        wr_error_unmute();
        if (status != WEIR_OK)
            return 0;
    }
    return 1 + 2 * exact + (((member->flags ^ wanted) & WR_MEMBER_OBSERVED) == 0);
}

static weir_status refuse_targets(const wr_archive *archive, const wr_toolchain *toolchain,
                                  const char *arch)
{
    wr_memfile targets;

    WR_TRY(wr_memfile_open(&targets));
    for (size_t i = 0; i < archive->count; i++) {
        wr_member member = wr_archive_member(archive, i);

        if ((member.flags & WR_MEMBER_OBSERVED) == 0)
            fprintf(targets.out, "%s%s (%s)", i > 0 ? ", " : "", member.name, member.kind);
    }
    WR_TRY(wr_memfile_close(&targets));
    wr_error_set(WEIR_ERR_INVALID_IMAGE, 0,
                 "the image has code for %s, but the device is %s (%s); add --arch=%s to weir-cc",
                 targets.size > 0 ? targets.data : "nothing", arch, toolchain->backend, arch);
    free(targets.data);
    return WEIR_ERR_INVALID_IMAGE;
}

static weir_status select_member(const wr_toolchain *toolchain, const char *arch, unsigned wanted,
                                 weir_image *image)
{
    wr_member best = {0};
    wr_archive archive;
    int best_rank = 0;

    WR_TRY(wr_archive_open(WR_IMAGE_MAGIC, image->data, image->size, &archive));
    for (size_t i = 0; i < archive.count; i++) {
        wr_member member = wr_archive_member(&archive, i);
        int member_rank = rank(&member, toolchain, arch, wanted);

        if (member_rank > best_rank) {
            best = member;
            best_rank = member_rank;
        }
    }
    if (best_rank == 0)
        return refuse_targets(&archive, toolchain, arch);
    if ((best.flags & ~wanted & WR_MEMBER_RELOCATABLE) != 0)
        return wr_fail(WEIR_ERR_INVALID_IMAGE,
                       "the image is relocatable (weir-cc -c); give it to weir_module_link");
    if ((wanted & ~best.flags & WR_MEMBER_RELOCATABLE) != 0)
        return wr_fail(WEIR_ERR_INVALID_IMAGE,
                       "the image is not relocatable; compile it with weir-cc -c");
    *image = (weir_image){best.data, best.size};
    return WEIR_OK;
}

weir_status wr_image_select(const wr_toolchain *toolchain, const char *arch, weir_image image,
                            unsigned wanted, weir_image *code)
{
    if (image.data == NULL)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "the image is NULL");
    if (image.size == 0)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the image is empty");
    if (image.size > WR_MAX_IMAGE_BYTES)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "the image's %zu bytes exceed the limit of %zu",
                       image.size, WR_MAX_IMAGE_BYTES);
    if (wr_has_magic(image.data, image.size, WR_IMAGE_MAGIC))
        WR_TRY(select_member(toolchain, arch, wanted, &image));
    WR_TRY(toolchain->check_image(image.data, image.size, arch));
    *code = image;
    return WEIR_OK;
}
