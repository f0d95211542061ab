/* Turns the arguments of weir_module_compile into the one form that every compiler is given. */
#ifndef WR_TOOLCHAIN_JOB_H
#define WR_TOOLCHAIN_JOB_H

#include "common/kernel_ops.h"

#include <stdio.h>

#define WR_BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The job holds its own copies, until wr_job_free. The caller then sets `arch`. */
weir_status wr_job_make(const char *source, const char *name, const char *const *options,
                        wr_compile_job *job);
void wr_job_free(wr_compile_job *job);

/* Compilers get -D and -U as lines that follow the prelude. That applies them in order, and keeps a
 * macro such as -DT=float out of the prelude and the vendor's built-in header. */
bool wr_option_is_macro(const char *option);
void wr_job_write_macros(const wr_compile_job *job, FILE *out);

/* Ends every line in LF, and drops a byte-order mark and a final Ctrl-Z. Returns the new length. */
size_t wr_source_tidy(char *text, size_t size);

#endif
