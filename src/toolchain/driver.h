/* A compiler that is a program of its own: finding it and running it. */
#ifndef WR_TOOLCHAIN_DRIVER_H
#define WR_TOOLCHAIN_DRIVER_H

#include "toolchain/job.h"
#include "toolchain/scratch.h"

#include <limits.h>

/* The file in the scratch folder that gathers what the compiler prints. */
#define WR_COMPILER_LOG "log"

/* `name` is a path, or is sought in PATH. */
bool wr_driver_find(const char *name, char path[PATH_MAX]);
/* Runs the compiler to make the file `output` in `scratch`, and frees `arguments`. If it does not,
 * the result is WEIR_ERR_COMPILE with "<failure>:" and the log. */
weir_status wr_driver_run(const char *compiler, const wr_scratch *scratch, wr_words *arguments,
                          const char *output, const char *failure);
/* Gives the log, if it holds anything, to the job's `warned`. */
weir_status wr_driver_report_warnings(const wr_compile_job *job, const wr_scratch *scratch);

#endif
