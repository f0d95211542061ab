/* Preprocessed text, and the changes to be made to it. No change moves a line, so the compiler's
 * messages and the debugging information stay true. */
#ifndef WEIR_NVCC_SOURCE_H
#define WEIR_NVCC_SOURCE_H

#include "common/base/bytes.h"
#include "toolchain/host/statement.h"

typedef struct nv_edit {
    char *before, *after;
    bool erased;
} nv_edit;

typedef struct nv_source {
    const wr_tokens *tokens;
    nv_edit *edits;  /* one for each token, and one for the end */
    bool incomplete; /* memory ran out, which nv_source_finish reports */
} nv_source;

weir_status nv_source_open(const wr_tokens *tokens, nv_source *source);
/* Frees the source. Unless `output` is NULL, it receives the changed text, with a NUL after it. */
weir_status nv_source_finish(nv_source *source, wr_bytes *output);

/* Whether the token is one of `spellings`, which are parted by spaces. */
bool nv_is(const nv_source *source, size_t at, const char *spellings);
/* Whether a :: starts at the token. */
bool nv_is_scope(const nv_source *source, size_t at);
size_t nv_partner(const nv_source *source, size_t at);
/* The first of `spellings` outside brackets, or WR_NO_TOKEN. */
size_t nv_find(const nv_source *source, wr_token_span within, const char *spellings);

/* `text` is an edit's `before` or `after`. Both add to its end. */
void nv_print(nv_source *source, char **text, const char *format, ...) WR_PRINTF(3, 4);
void nv_quote(nv_source *source, char **text, wr_token_span tokens);
void nv_erase(nv_source *source, wr_token_span tokens);
void nv_replace(nv_source *source, size_t at, const char *text);

#endif
