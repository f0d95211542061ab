/* As much of C++'s syntax as the rewriter needs. It knows no names, so it goes by the shape of
 * valid code, and leaves invalid code for the compiler to explain. */
#ifndef WEIR_NVCC_SYNTAX_H
#define WEIR_NVCC_SYNTAX_H

#include "source.h"

#define NV_MARKERS "__weir_global __weir_device __weir_host __weir_managed __weir_shared"

typedef struct nv_function {
    wr_token_span name, parameters;
    size_t body; /* its `{`, or WR_NO_TOKEN */
} nv_function;

typedef struct nv_declarator {
    size_t name; /* or, if there is none, the token before which it would stand */
    size_t end;  /* of the declarator, before any attribute or initialiser */
    bool is_named, is_pack;
} nv_declarator;

/* As wr_token_step, and passes over template arguments too. */
size_t nv_step_angles(const nv_source *source, size_t at);
/* Where the item that starts a list with commas ends. */
size_t nv_item_end(const nv_source *source, wr_token_span list);
/* For a parameter, of a function or a template, or a variable. Only the first variable of a
 * declaration `has_type`. */
nv_declarator nv_parse_declarator(const nv_source *source, wr_token_span item, bool has_type);
/* False if the declaration that goes on at `from` is not a function's. */
bool nv_parse_function(const nv_source *source, size_t from, nv_function *function);
/* The `[` of the lambda that a marker belongs to, or WR_NO_TOKEN. */
size_t nv_lambda_start(const nv_source *source, size_t marker);
/* Where an expression such as a::b<int> or table[i].kernel starts, or WR_NO_TOKEN. */
size_t nv_callee_start(const nv_source *source, size_t last);
/* Adds `a::b::` for the namespaces around a token, unless `text` is NULL. True if one of them has
 * no name. */
bool nv_qualify(nv_source *source, size_t at, char **text);

#endif
