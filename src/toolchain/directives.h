/* Finds the names of the files that a text might include.
 *
 * It evaluates no condition and does not skip comments or strings, so it may find too many. It
 * never misses one without saying so. */
#ifndef WR_TOOLCHAIN_DIRECTIVES_H
#define WR_TOOLCHAIN_DIRECTIVES_H

#include "common/base/macros.h"

typedef weir_status wr_include_found(void *context, const char *name, size_t length, bool quoted);

/* `text` is tidy (job.h), and is changed. Sets `*opaque` if what it compiles to could depend on
 * more than the files found: on a name that a macro gives, or on the clock. */
weir_status wr_directives_scan(char *text, wr_include_found *found, void *context, bool *opaque);

#endif
