/* From the name that a kernel or variable has in its source to the backend's own. */
#ifndef WR_MODULE_SYMBOL_H
#define WR_MODULE_SYMBOL_H

#include "common/module/program.h"

typedef enum wr_definition_kind { WR_DEFINES_KERNEL, WR_DEFINES_VARIABLE } wr_definition_kind;

typedef struct wr_definition {
    const char *symbol; /* the name that was asked for, or else it lasts as long as the program */
    void *address;      /* a kernel's is the backend's function */
    size_t size;        /* of a variable */
} wr_definition;

/* `name` is a symbol, or fits exactly one definition. Calls on one program must not overlap. */
weir_status wr_symbol_find(wr_program *program, wr_definition_kind kind, const char *name,
                           wr_definition *found);

#endif
