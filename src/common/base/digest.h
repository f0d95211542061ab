/* BLAKE2b-256 (RFC 7693), for cache keys and checksums. `b2sum -l 256` gives the same values. */
#ifndef WR_BASE_DIGEST_H
#define WR_BASE_DIGEST_H

#include "common/base/macros.h"

enum { WR_DIGEST_BYTES = 32, WR_DIGEST_BLOCK = 128, WR_DIGEST_HEX_BYTES = 2 * WR_DIGEST_BYTES + 1 };

typedef struct wr_digest {
    unsigned char bytes[WR_DIGEST_BYTES];
} wr_digest;

typedef struct wr_hasher {
    uint64_t state[8];
    uint64_t length;
    size_t buffered;
    unsigned char block[WR_DIGEST_BLOCK];
} wr_hasher;

void wr_hasher_init(wr_hasher *hasher);
void wr_hasher_add(wr_hasher *hasher, const void *data, size_t size);
/* These two delimit what they add, so that different sequences never give the same bytes. */
void wr_hasher_add_number(wr_hasher *hasher, uint64_t number);
void wr_hasher_add_text(wr_hasher *hasher, const char *text);
wr_digest wr_hasher_finish(wr_hasher *hasher);

wr_digest wr_digest_of(const void *data, size_t size);
void wr_digest_hex(const wr_digest *digest, char hex[WR_DIGEST_HEX_BYTES]);

#endif
