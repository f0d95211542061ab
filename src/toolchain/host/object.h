/* What the object file of a module's kernels says about them. It has a section for each function
 * and each variable. */
#ifndef WR_TOOLCHAIN_HOST_OBJECT_H
#define WR_TOOLCHAIN_HOST_OBJECT_H

#include "toolchain/elf.h"
#include "toolchain/scratch.h"

/* Adds the table of image.h to the file `name`: the static shared memory that each function
 * reaches, by itself or through what it calls. */
weir_status wr_object_write_table(const wr_elf *object, const wr_scratch *scratch,
                                  const char *name);

/* Adds to the file `name` the macros that select what the object needs of the support code. */
weir_status wr_object_write_needs(const wr_elf *object, const wr_scratch *scratch, const char *name,
                                  bool *observed);
/* Leaves room after each shared variable, in which the checker sees an overrun. `data` holds the
 * object. */
void wr_object_add_gaps(const wr_elf *object, void *data);

#endif
