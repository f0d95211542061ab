/* The bytes that a kernel has touched: for each allocation and kind of access, a bit for each byte.
 * A mark costs the same whatever the pattern, and a byte that is touched again adds nothing.
 * Only the chunks in use cost memory or time. */
#ifndef WR_HOST_KERNEL_ACCESS_MAP_H
#define WR_HOST_KERNEL_ACCESS_MAP_H

#include "common/base/array.h"
#include "common/observer.h"
#include "device_library/host/abi.h"

typedef struct wr_region {
    uintptr_t begin, end;
    unsigned char *maps[WR_ABI_ACCESS_KINDS]; /* NULL until the first access of that kind */
} wr_region;

/* In order of address. */
typedef WR_ARRAY(wr_region) wr_footprint;

/* A map, offset so that an address finds its own bit, and the flag that its chunk is in use. */
typedef struct wr_marks {
    uintptr_t bits, used;
} wr_marks;

/* The region that holds all of a range, or NULL. Regions move when one is added. */
wr_region *wr_footprint_find(const wr_footprint *footprint, uintptr_t address, size_t size);
/* These three fail, with NULL or false, only when there is no memory. */
wr_region *wr_footprint_add(wr_footprint *footprint, uintptr_t begin, uintptr_t end);
bool wr_region_marks(wr_region *region, unsigned kind, wr_marks *marks);
/* Leaves `from` empty in either case. */
bool wr_footprint_merge(wr_footprint *into, wr_footprint *from);

void wr_marks_set(wr_marks marks, uintptr_t address, size_t size);
/* Passes on the marked bytes, with runs of one width and spacing folded together. */
void wr_footprint_report(const wr_footprint *footprint, wr_observer *observer);
void wr_footprint_clear(wr_footprint *footprint);

/* The observer's form of WR_ABI_READ and its kin. */
unsigned wr_access_of(unsigned kind);

#endif
