/* Any bytes as the cache's entry for a key of zeros: a miss, or code that lies within them. */
#include "common/base/bytes.h"
#include "common/base/file.h"
#include "toolchain/cache.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void try_entry(const uint8_t *data, size_t size)
{
    const wr_digest key = {{0}};
    weir_image code;

    if (wr_cache_entry_read(data, size, &key, &code) &&
        !wr_within((uintptr_t)code.data - (uintptr_t)data, code.size, size))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    wr_bytes sealed;

    try_entry(data, size);

    /* With a right checksum, so that changes reach what lies behind it. */
    if (size > WR_DIGEST_BYTES && wr_bytes_copy(data, size, &sealed) == WEIR_OK) {
        size_t body = size - WR_DIGEST_BYTES;

        memcpy((char *)sealed.data + body, wr_digest_of(data, body).bytes, WR_DIGEST_BYTES);
        try_entry(sealed.data, size);
        free(sealed.data);
    }
    return 0;
}
