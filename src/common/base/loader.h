/* Opens a vendor's library at run time. Libraries are never closed: their exit handlers and threads
 * would outlive their code. */
#ifndef WR_BASE_LOADER_H
#define WR_BASE_LOADER_H

#include "common/base/macros.h"

typedef struct wr_symbol {
    const char *name;
    size_t offset; /* of its pointer in the caller's table */
    bool optional; /* then a missing one is left NULL */
} wr_symbol;

/* For X-macro lists. The name is expanded before it is quoted, since vendors' headers redirect
 * plain names to versioned ones and dlsym does not. */
#define WR_QUOTE(name) #name
#define WR_SYMBOL_FIELD(name) __typeof__(name) *(name);
#define WR_SYMBOL(table_type, name, is_optional)                                                   \
    {WR_QUOTE(name), offsetof(table_type, name), (is_optional)},

/* Tries each of `sonames`, which ends with NULL: among the libraries already loaded, then on the
 * system's path, then in `directory` unless that is NULL or empty. WEIR_ERR_NOT_FOUND lists every
 * attempt. */
weir_status wr_library_open(const char *const *sonames, const char *directory, void **library);

/* Fills `table`. WEIR_ERR_BACKEND names the library and the first required symbol that it lacks. */
weir_status wr_library_bind(void *library, const wr_symbol *symbols, size_t count, void *table);

/* The file behind an open library. */
const char *wr_library_path(void *library);

/* A C++ symbol as the source has it, to be freed; NULL for any other name, or without libstdc++. */
char *wr_demangle(const char *symbol);

#endif
