/* A module's symbols, sorted for look-ups. */
#ifndef WR_HOST_KERNEL_SYMBOLS_H
#define WR_HOST_KERNEL_SYMBOLS_H

#include "common/base/array.h"
#include "toolchain/host/image.h"

typedef enum wr_shared_role {
    WR_SHARED_STATIC,
    WR_SHARED_DYNAMIC,
    WR_SHARED_INTERNAL /* weir's or the compiler's, such as threadIdx */
} wr_shared_role;

/* A module's thread-local variables are the shared memory of the block that the thread runs. */
typedef struct wr_shared_variable {
    size_t offset, size;
    wr_shared_role role;
    const char *name; /* as in the source, with no NUL */
    int name_length;
} wr_shared_variable;

typedef struct wr_host_symbol {
    wr_elf_symbol elf;
    size_t shared_bytes; /* static, that a function reaches */
} wr_host_symbol;

typedef struct wr_host_symbols {
    WR_ARRAY(wr_host_symbol) by_name;
    WR_ARRAY(wr_shared_variable) shared;
} wr_host_symbols;

/* Start from zero, and free it even after a failure. It points into the image. */
weir_status wr_host_symbols_read(const wr_host_image *image, wr_host_symbols *symbols);
void wr_host_symbols_free(wr_host_symbols *symbols);

/* NULL if there is none of that name and type. */
WR_PRINTF(3, 4)
const wr_host_symbol *wr_host_symbol_find(const wr_host_symbols *symbols, unsigned type,
                                          const char *format, ...);
/* The variable that holds an offset in thread-local storage, or else the nearest. */
const wr_shared_variable *wr_host_symbols_shared(const wr_host_symbols *symbols, size_t offset);

#endif
