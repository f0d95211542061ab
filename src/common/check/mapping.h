/* What the operating system knows of an address. */
#ifndef WR_CHECK_MAPPING_H
#define WR_CHECK_MAPPING_H

#include "common/base/macros.h"

bool wr_is_inaccessible(uintptr_t address);

/* The inode of the file or shared memory that is mapped there; 0 for private memory, or if the
 * system does not say. */
uint64_t wr_mapped_file(uintptr_t address);

#endif
