/* Where the walk of split.c stands, and what it can tell about the statement there. */
#ifndef WEIR_NVCC_SPLITTER_H
#define WEIR_NVCC_SPLITTER_H

#include "split.h"
#include "syntax.h"

typedef struct nv_splitter {
    nv_source source;
    nv_split *split;
    size_t statement;       /* the first token of the one in progress */
    size_t declared;        /* markers before this token belong to a declaration that is done */
    size_t code_end;        /* the `}` of the outermost function or class in progress */
    size_t device_end;      /* that of the outermost function that a device can run */
    size_t device_only_end; /* that of one that the host cannot run */
    bool past_library;      /* the device library is behind, and the runtime is declared */
    bool seen_extern;       /* so a variable's definition may have to match a declaration */
} nv_splitter;

/* Whether one of `words` stands in the statement before `end`, outside brackets. */
bool nv_statement_has(const nv_splitter *s, size_t end, const char *words);
/* Whether what the statement declares is the file's own. */
bool nv_is_private(nv_splitter *s, size_t name);
/* Empty if the statement has none before `end`. */
wr_token_span nv_template_parameters(const nv_splitter *s, size_t end);
/* Adds the name of each parameter, between `open` and `close`, with commas between them. One that
 * has no name is given one. */
void nv_list_parameters(nv_source *source, wr_token_span list, const char *open, const char *close,
                        char **text);

#endif
