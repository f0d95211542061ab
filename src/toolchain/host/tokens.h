/* Splits the preprocessor's output into tokens. Any bytes are accepted: finding fault with the
 * language is the compiler's job. */
#ifndef WR_TOOLCHAIN_HOST_TOKENS_H
#define WR_TOOLCHAIN_HOST_TOKENS_H

#include "common/base/macros.h"

#define WR_MAX_PREPROCESSED_BYTES (256 * WR_MIB)

typedef enum wr_token_kind {
    WR_TOKEN_WORD,
    WR_TOKEN_LITERAL,
    WR_TOKEN_MARK, /* one character of punctuation */
    WR_TOKEN_END
} wr_token_kind;

typedef struct wr_token {
    uint32_t start, length;
    uint32_t partner; /* for a bracket, the index of the other; else the token's own */
    uint32_t line;
    uint32_t file; /* where the quoted name of its file starts in the text; 0 if there is none */
    uint8_t kind;
    bool in_system_header;
} wr_token;

typedef struct wr_tokens {
    const char *text;
    size_t size;
    wr_token *items; /* with one of WR_TOKEN_END after the last */
    size_t count;
    uint32_t *includes; /* as `file`, for each file that was entered */
    size_t include_count;
} wr_tokens;

/* A NUL must follow `text`, which must outlive the result. */
weir_status wr_tokens_scan(const char *text, size_t size, wr_tokens *tokens);
void wr_tokens_free(wr_tokens *tokens);

/* False for an index out of range, so that a caller can look to either side freely. */
bool wr_token_is(const wr_tokens *tokens, size_t index, const char *spelling);
bool wr_token_is_one_of(const wr_tokens *tokens, size_t index, const char *const *spellings);
#define WR_TOKEN_IS_ONE_OF(tokens, index, ...)                                                     \
    wr_token_is_one_of((tokens), (index), (const char *const[]){__VA_ARGS__, NULL})
bool wr_tokens_equal(const wr_tokens *tokens, size_t index, size_t other);

static inline bool wr_token_is_word(const wr_tokens *tokens, size_t index)
{
    return index < tokens->count && tokens->items[index].kind == WR_TOKEN_WORD;
}

/* The next token that is not within brackets which open at `index`. */
static inline size_t wr_token_step(const wr_tokens *tokens, size_t index)
{
    return (index < tokens->count ? wr_max(tokens->items[index].partner, index) : index) + 1;
}

/* The name, without quotes and escapes, and cut to fit. */
void wr_tokens_file_name(const wr_tokens *tokens, uint32_t file, char *name, size_t size);

#endif
