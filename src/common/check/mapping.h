/* What the operating system knows of an address. */
#ifndef WR_CHECK_MAPPING_H
#define WR_CHECK_MAPPING_H

#include "common/base/macros.h"

#include <weir.h>

bool wr_is_inaccessible(uintptr_t address);

/* What tells a driver's mapping of this kind of memory from a later one at that address: its inode,
 * or its start where device memory is private and readable, as on an emulator. Otherwise 0. */
uint64_t wr_mapping_of(uintptr_t address, weir_memory kind);

#endif
