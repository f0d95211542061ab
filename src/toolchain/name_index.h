/* Finds the mangled symbols of an image that fit a name, in logarithmic time. Every format keeps
 * its symbols as plain text, so they are sought in the image's bytes, and some may name nothing. */
#ifndef WR_TOOLCHAIN_NAME_INDEX_H
#define WR_TOOLCHAIN_NAME_INDEX_H

#include "common/base/array.h"

typedef struct wr_named_symbol {
    char *symbol, *name;
} wr_named_symbol;

typedef WR_ARRAY(wr_named_symbol) wr_named_symbols;

/* Zeroed memory is a new one. Each list is sorted, and is made when it is first needed. */
typedef struct wr_name_index {
    wr_named_symbols by_plain_name, by_full_name;
} wr_name_index;

/* It takes long long for long, since compilers differ on int64_t. `image` is followed by a NUL. */
weir_status wr_name_index_find(wr_name_index *index, weir_image image, const char *name,
                               const wr_named_symbol **first, size_t *count);
void wr_name_index_free(wr_name_index *index);

#endif
