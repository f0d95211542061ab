/* The C++ text in prelude/, which libweir carries and writes out for each compile. */
#ifndef WR_TOOLCHAIN_HOST_PRELUDE_H
#define WR_TOOLCHAIN_HOST_PRELUDE_H

#include "common/base/digest.h"
#include "toolchain/host/scratch.h"

#define WR_PRELUDE_FILE "prelude.h"
#define WR_PRELUDE_HEADERS "include" /* stands in for the vendors' header folders */

/* Writes those two. */
weir_status wr_prelude_write(const wr_scratch *scratch);
/* Adds the source that is linked into every module to the file `name`. */
weir_status wr_prelude_write_support(const wr_scratch *scratch, const char *name);
const wr_digest *wr_prelude_digest(void);

#endif
