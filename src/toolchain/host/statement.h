/* As much of C++'s grammar as tokens show without their types. Any tokens are accepted. */
#ifndef WR_TOOLCHAIN_HOST_STATEMENT_H
#define WR_TOOLCHAIN_HOST_STATEMENT_H

#include "toolchain/host/tokens.h"

/* Tokens from `first` up to, but without, `end`. */
typedef struct wr_token_span {
    size_t first, end;
} wr_token_span;

/* Not a token, and safe to pass to wr_token_is. */
#define WR_NO_TOKEN (SIZE_MAX / 2)
/* Statements that nest deeper are taken whole. */
enum { WR_MAX_NESTING = 500 };

/* The first such token that is in no brackets within the span, or WR_NO_TOKEN. */
size_t wr_span_find(const wr_tokens *tokens, wr_token_span within, const char *spelling);
/* A word whose parentheses are not a list of parameters. */
bool wr_is_annotation(const wr_tokens *tokens, size_t at);
/* A `:` that is not half of `::`, and a `=` that ends an assignment operator. */
bool wr_is_colon(const wr_tokens *tokens, size_t at);
bool wr_is_assignment(const wr_tokens *tokens, size_t at);

/* Passes over labels and attributes. */
size_t wr_statement_start(const wr_tokens *tokens, wr_token_span within);
/* The end of the statement that starts the span. */
size_t wr_statement_end(const wr_tokens *tokens, wr_token_span within);

typedef struct wr_loop {
    wr_token_span header, test, body; /* the header is all that its parentheses hold */
    bool has_increment;
    size_t end;
} wr_loop;

/* False unless the span starts with a loop. */
bool wr_loop_parse(const wr_tokens *tokens, wr_token_span within, wr_loop *loop);
/* The `{` of the lambda that starts at `at`, or WR_NO_TOKEN. */
size_t wr_lambda_body(const wr_tokens *tokens, size_t at);
/* The `{` of the function whose declaration goes on at `at`, or WR_NO_TOKEN. `*name` is WR_NO_TOKEN
 * for an operator or a lambda. */
size_t wr_function_body(const wr_tokens *tokens, size_t at, size_t *name);

#endif
