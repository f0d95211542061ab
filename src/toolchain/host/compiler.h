/* The system's C++ compiler: finding it and running it. */
#ifndef WR_TOOLCHAIN_HOST_COMPILER_H
#define WR_TOOLCHAIN_HOST_COMPILER_H

#include "toolchain/scratch.h"
#include "toolchain/words.h"

#include <limits.h>

/* The file in the scratch folder that gathers what the compiler prints. */
#define WR_COMPILER_LOG "log"

weir_status wr_host_compiler_find(char path[PATH_MAX]);
/* Runs the compiler to make the file `output` in `scratch`, and frees `arguments`. If it does not,
 * the result is WEIR_ERR_COMPILE with "<failure>:" and the log. */
weir_status wr_host_compiler_run(const wr_scratch *scratch, wr_words *arguments, const char *output,
                                 const char *failure);

#endif
