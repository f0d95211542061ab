#include "common/base/digest.h"

#include "common/base/bytes.h"

#include <endian.h>

static const uint64_t initial_state[8] = {
    0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
    0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179};

static const unsigned char schedules[10][16] = {
    {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
    {14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3},
    {11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4},
    {7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8},
    {9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13},
    {2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9},
    {12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11},
    {13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10},
    {6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5},
    {10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0}};

static inline uint64_t rotate(uint64_t value, unsigned bits)
{
    return value >> bits | value << (64 - bits);
}

/* Inlined, so that the indices are constants and the words stay in registers. */
__attribute__((always_inline)) static inline void mix(uint64_t work[16], int a, int b, int c, int d,
                                                      uint64_t first, uint64_t second)
{
    work[a] += work[b] + first;
    work[d] = rotate(work[d] ^ work[a], 32);
    work[c] += work[d];
    work[b] = rotate(work[b] ^ work[c], 24);
    work[a] += work[b] + second;
    work[d] = rotate(work[d] ^ work[a], 16);
    work[c] += work[d];
    work[b] = rotate(work[b] ^ work[c], 63);
}

static void absorb(wr_hasher *hasher, bool last)
{
    uint64_t work[16], words[16];

    memcpy(words, hasher->block, sizeof(words));
    for (int i = 0; i < 16; i++) {
        words[i] = le64toh(words[i]);
        work[i] = i < 8 ? hasher->state[i] : initial_state[i - 8];
    }
    hasher->length += hasher->buffered;
    hasher->buffered = 0;
    work[12] ^= hasher->length;
    if (last)
        work[14] = ~work[14];

    for (int round = 0; round < 12; round++) {
        const unsigned char *pick = schedules[round % 10];

        mix(work, 0, 4, 8, 12, words[pick[0]], words[pick[1]]);
        mix(work, 1, 5, 9, 13, words[pick[2]], words[pick[3]]);
        mix(work, 2, 6, 10, 14, words[pick[4]], words[pick[5]]);
        mix(work, 3, 7, 11, 15, words[pick[6]], words[pick[7]]);
        mix(work, 0, 5, 10, 15, words[pick[8]], words[pick[9]]);
        mix(work, 1, 6, 11, 12, words[pick[10]], words[pick[11]]);
        mix(work, 2, 7, 8, 13, words[pick[12]], words[pick[13]]);
        mix(work, 3, 4, 9, 14, words[pick[14]], words[pick[15]]);
    }
    for (int i = 0; i < 8; i++)
        hasher->state[i] ^= work[i] ^ work[i + 8];
}

void wr_hasher_init(wr_hasher *hasher)
{
    const uint64_t sequential_unkeyed = 0x01010000;

    *hasher = (wr_hasher){0};
    memcpy(hasher->state, initial_state, sizeof(initial_state));
    hasher->state[0] ^= sequential_unkeyed | WR_DIGEST_BYTES;
}

void wr_hasher_add(wr_hasher *hasher, const void *data, size_t size)
{
    const unsigned char *next = data;

    while (size > 0) {
        /* A full block waits for more input, since the last one is treated differently. */
        if (hasher->buffered == WR_DIGEST_BLOCK)
            absorb(hasher, false);
        size_t step = wr_min(size, WR_DIGEST_BLOCK - hasher->buffered);
        memcpy(hasher->block + hasher->buffered, next, step);
        hasher->buffered += step;
        next += step;
        size -= step;
    }
}

void wr_hasher_add_number(wr_hasher *hasher, uint64_t number)
{
    uint64_t stored = htole64(number);

    wr_hasher_add(hasher, &stored, sizeof(stored));
}

void wr_hasher_add_text(wr_hasher *hasher, const char *text)
{
    wr_hasher_add(hasher, text, strlen(text) + 1);
}

wr_digest wr_hasher_finish(wr_hasher *hasher)
{
    wr_digest digest;

    memset(hasher->block + hasher->buffered, 0, WR_DIGEST_BLOCK - hasher->buffered);
    absorb(hasher, true);
    for (size_t i = 0; i < WR_DIGEST_BYTES / 8; i++)
        wr_put_le(digest.bytes, 8 * i, 8, hasher->state[i]);
    return digest;
}

wr_digest wr_digest_of(const void *data, size_t size)
{
    wr_hasher hasher;

    wr_hasher_init(&hasher);
    wr_hasher_add(&hasher, data, size);
    return wr_hasher_finish(&hasher);
}

void wr_digest_hex(const wr_digest *digest, char hex[WR_DIGEST_HEX_BYTES])
{
    static const char digits[] = "0123456789abcdef";

    for (size_t i = 0; i < WR_DIGEST_BYTES; i++) {
        hex[2 * i] = digits[digest->bytes[i] >> 4];
        hex[2 * i + 1] = digits[digest->bytes[i] & 15];
    }
    hex[WR_DIGEST_HEX_BYTES - 1] = '\0';
}
