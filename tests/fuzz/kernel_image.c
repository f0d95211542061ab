/* Any bytes as an image, for each backend built: they are refused, or the code lies within them. */
#include "common/base/bytes.h"
#include "common/base/digest.h"
#include "common/base/file.h"
#include "toolchain/archive.h"
#include "toolchain/elf.h"
#include "toolchain/image.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void try_image(const uint8_t *data, size_t size)
{
    static const char *const archs[] = {"sm_90", "gfx90a:xnack-", "x86_64"};
    wr_elf elf;

    wr_elf_open(data, size, &elf);
    for (const wr_toolchain *const *toolchain = wr_toolchains; *toolchain != NULL; toolchain++) {
        for (size_t i = 0; i < WR_COUNT(archs); i++) {
            weir_image code;

            if (wr_image_select(*toolchain, archs[i], (weir_image){data, size}, 0, &code) !=
                WEIR_OK)
                continue;
            if (!wr_within((uintptr_t)code.data - (uintptr_t)data, code.size, size))
                abort();
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    wr_bytes sealed;

    try_image(data, size);

    /* With a right checksum, so that changes reach what lies behind it. */
    if (size > WR_DIGEST_BYTES && wr_has_magic(data, size, WR_IMAGE_MAGIC) &&
        wr_bytes_copy(data, size, &sealed) == WEIR_OK) {
        size_t body = size - WR_DIGEST_BYTES;

        memcpy((char *)sealed.data + body, wr_digest_of(data, body).bytes, WR_DIGEST_BYTES);
        try_image(sealed.data, size);
        free(sealed.data);
    }
    return 0;
}
