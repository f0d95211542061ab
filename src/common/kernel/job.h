/* Turns the arguments of weir_module_compile into the one form that every compiler is given. */
#ifndef WR_KERNEL_JOB_H
#define WR_KERNEL_JOB_H

#include "common/kernel/ops.h"

#define WR_BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The job holds its own copies, until wr_job_free. The caller then sets `arch`. */
weir_status wr_job_make(const char *source, const char *name, const char *const *options,
                        wr_compile_job *job);
void wr_job_free(wr_compile_job *job);

/* Ends every line in LF, and drops a byte-order mark and a final Ctrl-Z. Returns the new length. */
size_t wr_source_tidy(char *text, size_t size);

#endif
