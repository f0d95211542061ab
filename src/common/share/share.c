/* Making shares, and reading them back. */
#include "common/share/share.h"

#include "common/base/digest.h"
#include "common/memory/extent.h"
#include "common/runtime/call.h"
#include "common/runtime/device.h"

#include <stdio.h>
#include <string.h>

/* The bytes before the checksum. */
enum { BODY_BYTES = sizeof(weir_share) - WR_DIGEST_BYTES };

_Static_assert(sizeof(wr_share) <= BODY_BYTES, "a share must fit its bytes");

/* The number changes with the layout of a share or a ledger. */
static wr_share blank_share(void)
{
    wr_share share = {0};

    (void)snprintf(share.format, sizeof(share.format), "weir 1 %s", wr_active->name);
    return share;
}

weir_status wr_share_read(const weir_share *bytes, wr_share *share)
{
    wr_digest checksum = wr_digest_of(bytes->bytes, BODY_BYTES);
    wr_share ours = blank_share();

    memcpy(share, bytes->bytes, sizeof(*share));
    if (memcmp(checksum.bytes, bytes->bytes + BODY_BYTES, WR_DIGEST_BYTES) != 0 ||
        share->block.granule >= WR_SLAB_GRANULES)
        return wr_fail(WEIR_ERR_INVALID_VALUE,
                       "the share is damaged, or did not come from weir_memory_export");
    if (memcmp(share->format, ours.format, sizeof(ours.format)) != 0)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "the share is for \"%.16s\", and this is \"%s\"",
                       share->format, ours.format);
    return WEIR_OK;
}

static weir_status export_range(const void *ptr, wr_share *share)
{
    wr_device *device = NULL;
    wr_extent block;

    WR_TRY(wr_extent_check("ptr", ptr, share->size, &block));
    if (block.kind != WEIR_MEMORY_DEVICE)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "%p is %s memory, not device memory", ptr,
                       wr_memory_name(block.kind));
    if (block.origin == WR_ORIGIN_GLOBAL || block.origin == WR_ORIGIN_IMPORTED)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "%p is %s, which cannot be exported", ptr,
                       block.origin == WR_ORIGIN_GLOBAL ? "a module's global" : "imported memory");
    WR_TRY(wr_device_open(block.device, &device));
    share->offset = (uint64_t)((const char *)ptr - block.base);
    return wr_exports_add(&block, &share->block);
}

static weir_status export_memory(const void *ptr, size_t size, weir_share *share)
{
    int device = 0;

    WR_REQUIRE(share);
    if (wr_active == NULL)
        return wr_device_current(&device); /* which says why there is none */

    wr_share made = blank_share();
    made.size = size;
    if (size > 0)
        WR_TRY(export_range(ptr, &made));
    memset(share, 0, sizeof(*share));
    memcpy(share->bytes, &made, sizeof(made));
    memcpy(share->bytes + BODY_BYTES, wr_digest_of(share->bytes, BODY_BYTES).bytes,
           WR_DIGEST_BYTES);
    return WEIR_OK;
}

weir_status weir_memory_export(const void *ptr, size_t size, weir_share *share)
{
    WR_RETURN(export_memory(ptr, size, share), "%p, %zu, %p", ptr, size, (void *)share);
}
