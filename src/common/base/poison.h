/* What new memory holds on the host backend: 0x7ff5 again and again. That is a NaN in every
 * floating type, close to the largest value of every integer of two bytes or more, and no address.
 */
#ifndef WR_BASE_POISON_H
#define WR_BASE_POISON_H

#include "common/base/macros.h"

#include <string.h>

#define WR_POISON UINT64_C(0x7ff57ff57ff57ff5)

/* So many bytes of it in a row do not occur by chance, even in random data. */
enum { WR_POISON_RUN = 8 };

static inline bool wr_byte_is_poison(uintptr_t address)
{
    static const uint16_t pair = (uint16_t)WR_POISON;

    return *(const unsigned char *)address == ((const unsigned char *)&pair)[address & 1];
}

/* `base` is even. */
static inline void *wr_poison(void *base, size_t size)
{
    const uint64_t words[] = {WR_POISON, WR_POISON, WR_POISON, WR_POISON};
    size_t done = 0;

    for (; size - done >= sizeof(words); done += sizeof(words))
        memcpy((char *)base + done, words, sizeof(words));
    memcpy((char *)base + done, words, size - done);
    return base;
}

/* Whether a read finds only bytes that nothing has written. It looks no further than `begin` and
 * `end`, the bounds of the memory. It goes by the bytes alone, so a write that the checker cannot
 * see is no false alarm. */
static inline bool wr_is_poison(uintptr_t address, size_t size, uintptr_t begin, uintptr_t end)
{
    size_t run = wr_max(size, wr_min(WR_POISON_RUN, end - begin));
    uintptr_t low = address, high = address;

    while (high < end && high - low < run && wr_byte_is_poison(high))
        high++;
    if (high - low < size)
        return false;
    while (low > begin && high - low < run && wr_byte_is_poison(low - 1))
        low--;
    return high - low == run && run >= sizeof(uint32_t);
}

#endif
