/* The system's C++ compiler. */
#ifndef WR_TOOLCHAIN_HOST_COMPILER_H
#define WR_TOOLCHAIN_HOST_COMPILER_H

#include "toolchain/driver.h"

weir_status wr_host_compiler_find(char path[PATH_MAX]);
/* As wr_driver_run. */
weir_status wr_host_compiler_run(const wr_scratch *scratch, wr_words *arguments, const char *output,
                                 const char *failure);

#endif
