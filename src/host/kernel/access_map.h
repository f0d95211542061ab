/* The bytes that a kernel has touched: for each allocation and kind of access, a bit for each byte.
 * A mark costs the same whatever the pattern, and a byte that is touched again adds nothing.
 * Only the chunks in use cost memory or time. */
#ifndef WR_HOST_KERNEL_ACCESS_MAP_H
#define WR_HOST_KERNEL_ACCESS_MAP_H

#include "common/base/array.h"
#include "common/observer.h"
#include "device_library/host/abi.h"

#include <stdatomic.h>

/* A volatile access goes in the map of a plain one. */
enum { WR_MAPS = WR_ABI_UPDATE + 1 };
/* A chunk is as many bytes as one page of bits covers. */
enum { WR_CHUNK_SHIFT = 15 };

typedef struct wr_region {
    uintptr_t begin, end;
    unsigned char *maps[WR_MAPS]; /* NULL until the first access of that kind */
} wr_region;

/* In order of address. */
typedef WR_ARRAY(wr_region) wr_footprint;

/* A map, offset so that an address finds its own bit, and the flag that its chunk is in use. */
typedef struct wr_marks {
    uintptr_t bits, used;
} wr_marks;

/* The region that holds all of a range, or NULL. Regions move when one is added. */
wr_region *wr_footprint_find(const wr_footprint *footprint, uintptr_t address, size_t size);
/* These two fail, with NULL or false, only when there is no memory. */
wr_region *wr_footprint_add(wr_footprint *footprint, uintptr_t begin, uintptr_t end);
bool wr_region_marks(wr_region *region, unsigned kind, wr_marks *marks);

/* It looks first, so that cores which touch the same bytes do not fight for the line. */
static inline void wr_marks_add(uintptr_t byte, unsigned char bits)
{
    if ((atomic_load_explicit((atomic_uchar *)byte, memory_order_relaxed) & bits) != bits)
        atomic_fetch_or_explicit((atomic_uchar *)byte, bits, memory_order_relaxed);
}

/* Any number of threads may mark one map at once. */
static inline void wr_marks_set(wr_marks marks, uintptr_t address, size_t size)
{
    uintptr_t last = address + size - 1;
    uintptr_t first_byte = marks.bits + (address >> 3), last_byte = marks.bits + (last >> 3);
    unsigned head = 0xffU << (address & 7), tail = 0xffU >> (7 - (last & 7));

    if (first_byte == last_byte) {
        wr_marks_add(first_byte, (unsigned char)(head & tail));
    } else {
        for (uintptr_t byte = first_byte + 1; byte < last_byte; byte++)
            atomic_store_explicit((atomic_uchar *)byte, 0xff, memory_order_relaxed);
        wr_marks_add(first_byte, (unsigned char)head);
        wr_marks_add(last_byte, (unsigned char)tail);
    }
    for (uintptr_t chunk = address >> WR_CHUNK_SHIFT; chunk <= last >> WR_CHUNK_SHIFT; chunk++)
        wr_marks_add(marks.used + chunk, 1);
}

/* Passes on the marked bytes, with runs of one width and spacing folded together. */
void wr_footprint_report(const wr_footprint *footprint, wr_observer *observer);
void wr_footprint_clear(wr_footprint *footprint);

/* The observer's form of WR_ABI_READ and its kin. */
static inline unsigned wr_access_of(unsigned kind)
{
    static const unsigned char access[] = {[WR_ABI_READ] = WEIR_READ,
                                           [WR_ABI_WRITE] = WEIR_WRITE,
                                           [WR_ABI_ATOMIC_READ] = WEIR_READ | WR_ATOMIC,
                                           [WR_ABI_UPDATE] = WEIR_READ | WEIR_WRITE | WR_ATOMIC,
                                           [WR_ABI_VOLATILE_READ] = WEIR_READ,
                                           [WR_ABI_VOLATILE_WRITE] = WEIR_WRITE};

    return access[kind];
}

#endif
