/* From the name that a kernel has in its source to the backend's function. */
#ifndef WR_MODULE_SYMBOL_H
#define WR_MODULE_SYMBOL_H

#include "common/module/program.h"

/* `name` is a symbol, or the C++ name of exactly one kernel. The caller frees `symbol`. */
weir_status wr_symbol_find(const wr_program *program, const char *name, char **symbol,
                           void **function);

#endif
