/* One spelling for a C++ name, whichever compiler mangled it and however a caller wrote it. It has
 * no unnamed namespace, no cast or suffix on a number, and the vectors' usual names. The caller
 * frees each result. */
#ifndef WR_TOOLCHAIN_NAME_H
#define WR_TOOLCHAIN_NAME_H

#include "common/base/macros.h"

/* "md::step". WEIR_ERR_NOT_FOUND, with no message, if the symbol is not mangled as the name of a
 * function or variable in a namespace is. */
weir_status wr_name_plain(const char *symbol, char **name);
/* "md::step<double, double3, true>(const double*, int)". It needs libstdc++. */
weir_status wr_name_in_full(const char *symbol, char **name);
weir_status wr_name_respell(const char *written, char **name);

/* Whether it has template arguments or parameters. */
bool wr_name_is_full(const char *name);
/* As strcmp, but `name` may go on with parameters where `wanted` ends. */
int wr_name_compare(const char *name, const char *wanted);

bool wr_name_may_hold(char letter);

#endif
