#include "toolchain/host/tokens.h"

#include "common/base/array.h"
#include "common/base/error.h"

enum { MAX_RAW_DELIMITER = 16, ENTERS_FILE = '1', SYSTEM_HEADER = '3' };

typedef struct scanner {
    wr_tokens *tokens;
    const char *at, *end;
    wr_token place; /* the file and line of `at` */
    WR_ARRAY(wr_token) items;
    WR_ARRAY(uint32_t) includes;
} scanner;

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_word_part(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' ||
           c == '$' || (unsigned char)c >= 0x80;
}

static const char *find(const scanner *s, const char *from, const char *wanted, size_t length)
{
    const char *found = memmem(from, (size_t)(s->end - from), wanted, length);

    return found != NULL ? found + length : s->end;
}

static const char *line_end(const scanner *s, const char *from)
{
    const char *found = memchr(from, '\n', (size_t)(s->end - from));

    return found != NULL ? found : s->end;
}

/* One that is not closed ends with its line. */
static const char *skip_quoted(const scanner *s, const char *at)
{
    char quote = *at++;

    for (; at < s->end && *at != '\n'; at++) {
        if (*at == quote)
            return at + 1;
        if (*at == '\\' && at + 1 < s->end)
            at++;
    }
    return at;
}

static const char *skip_raw_string(const scanner *s, const char *quote)
{
    char closing[MAX_RAW_DELIMITER + 2] = ")";
    size_t length = 1;
    const char *at = quote + 1;

    for (; at < s->end && *at != '(' && length <= MAX_RAW_DELIMITER; at++)
        closing[length++] = *at;
    if (*at != '(')
        return skip_quoted(s, quote);
    closing[length++] = '"';
    return find(s, at, closing, length);
}

static bool is_raw_prefix(const char *word, size_t length)
{
    static const char *const prefixes[] = {"R", "LR", "uR", "UR", "u8R"};

    for (size_t i = 0; i < WR_COUNT(prefixes); i++)
        if (strlen(prefixes[i]) == length && memcmp(prefixes[i], word, length) == 0)
            return true;
    return false;
}

static const char *skip_token(const scanner *s, uint8_t *kind)
{
    const char *at = s->at;

    *kind = WR_TOKEN_LITERAL;
    if (*at == '"' || *at == '\'')
        return skip_quoted(s, at);
    if (is_digit(*at)) {
        while (is_word_part(*at) || *at == '.' || (*at == '\'' && is_word_part(at[1])))
            at++;
        return at;
    }
    if (!is_word_part(*at)) {
        *kind = WR_TOKEN_MARK;
        return at + 1;
    }
    while (is_word_part(*at))
        at++;
    if (*at == '"' && is_raw_prefix(s->at, (size_t)(at - s->at)))
        return skip_raw_string(s, at);
    *kind = WR_TOKEN_WORD;
    return at;
}

static void advance(scanner *s, const char *to)
{
    for (; s->at < to; s->at++)
        s->place.line += *s->at == '\n';
}

static weir_status add_token(scanner *s, uint8_t kind, const char *end)
{
    wr_token token = s->place;

    token.kind = kind;
    token.start = (uint32_t)(s->at - s->tokens->text);
    token.length = (uint32_t)(end - s->at);
    advance(s, end);
    return WR_ARRAY_ADD(&s->items, token) ? WEIR_OK : wr_fail_memory("the preprocessed source");
}

/* A pragma, or a line marker such as: # 12 "file.h" 1 3 */
static weir_status scan_directive(scanner *s)
{
    const char *at = s->at + 1, *end = line_end(s, s->at);
    uint32_t line = 0;

    s->at = end;
    at += *at == ' ';
    if (!is_digit(*at))
        return WEIR_OK;
    for (; is_digit(*at); at++)
        line = line * 10 + (uint32_t)(*at - '0');
    s->place.line = line - 1; /* the marker's own newline is still to come */
    if (at[0] != ' ' || at[1] != '"')
        return WEIR_OK;
    s->place.file = (uint32_t)(at + 1 - s->tokens->text);
    s->place.in_system_header = false;
    for (at = skip_quoted(s, at + 1); at < end; at++) {
        s->place.in_system_header |= *at == SYSTEM_HEADER;
        if (*at == ENTERS_FILE && !WR_ARRAY_ADD(&s->includes, s->place.file))
            return wr_fail_memory("the list of included files");
    }
    return WEIR_OK;
}

static weir_status scan(scanner *s)
{
    bool line_is_empty = true;

    while (s->at < s->end) {
        const char *at = s->at;

        if (*at == ' ' || (*at >= '\t' && *at <= '\r')) {
            line_is_empty |= *at == '\n';
            advance(s, at + 1);
        } else if (*at == '#' && line_is_empty) {
            WR_TRY(scan_directive(s));
        } else if (at[0] == '/' && at[1] == '/') {
            s->at = line_end(s, at);
        } else if (at[0] == '/' && at[1] == '*') {
            advance(s, find(s, at + 2, "*/", 2));
        } else {
            uint8_t kind;
            const char *end = skip_token(s, &kind);

            WR_TRY(add_token(s, kind, end));
            line_is_empty = false;
        }
    }
    return add_token(s, WR_TOKEN_END, s->end);
}

/* An open bracket holds the index of the one around it until it is closed. */
static void pair_brackets(wr_tokens *tokens)
{
    uint32_t count = (uint32_t)tokens->count, open = count;
    wr_token *items = tokens->items;

    for (uint32_t at = 0; at <= count; at++) {
        items[at].partner = at;
        if (WR_TOKEN_IS_ONE_OF(tokens, at, "(", "[", "{")) {
            items[at].partner = open;
            open = at;
        } else if (open != count && WR_TOKEN_IS_ONE_OF(tokens, at, ")", "]", "}")) {
            items[at].partner = open;
            open = items[open].partner;
            items[items[at].partner].partner = at;
        }
    }
    while (open != count) {
        uint32_t outer = items[open].partner;

        items[open].partner = open;
        open = outer;
    }
}

weir_status wr_tokens_scan(const char *text, size_t size, wr_tokens *tokens)
{
    scanner s = {.tokens = tokens, .at = text, .end = text + size, .place = {.line = 1}};

    *tokens = (wr_tokens){.text = text, .size = size};
    if (size > WR_MAX_PREPROCESSED_BYTES)
        return wr_fail(WEIR_ERR_COMPILE,
                       "the source is %zu bytes with all that it includes; the limit is %zu", size,
                       WR_MAX_PREPROCESSED_BYTES);
    weir_status status = scan(&s);
    *tokens = (wr_tokens){
        text, size, s.items.items, s.items.count - 1, s.includes.items, s.includes.count};
    if (status == WEIR_OK)
        pair_brackets(tokens);
    else
        wr_tokens_free(tokens);
    return status;
}

void wr_tokens_free(wr_tokens *tokens)
{
    free(tokens->items);
    free(tokens->includes);
    *tokens = (wr_tokens){0};
}

bool wr_token_is(const wr_tokens *tokens, size_t index, const char *spelling)
{
    if (index >= tokens->count)
        return false;
    const wr_token *token = &tokens->items[index];
    const char *text = tokens->text + token->start;
    return *text == *spelling && strlen(spelling) == token->length &&
           memcmp(text, spelling, token->length) == 0;
}

bool wr_token_is_one_of(const wr_tokens *tokens, size_t index, const char *const *spellings)
{
    for (; *spellings != NULL; spellings++)
        if (wr_token_is(tokens, index, *spellings))
            return true;
    return false;
}

bool wr_tokens_equal(const wr_tokens *tokens, size_t index, size_t other)
{
    if (index >= tokens->count || other >= tokens->count)
        return false;
    const wr_token *a = &tokens->items[index], *b = &tokens->items[other];
    return a->length == b->length &&
           memcmp(tokens->text + a->start, tokens->text + b->start, a->length) == 0;
}

static char unescape(const char **cursor)
{
    const char *at = *cursor;
    unsigned value = 0;

    while (at < *cursor + 3 && *at >= '0' && *at <= '7')
        value = value * 8 + (unsigned)(*at++ - '0');
    if (at == *cursor) {
        value = *at == 'n' ? '\n' : *at == 't' ? '\t' : (unsigned char)*at;
        at++;
    }
    *cursor = at;
    return (char)value;
}

void wr_tokens_file_name(const wr_tokens *tokens, uint32_t file, char *name, size_t size)
{
    const char *at = file != 0 ? tokens->text + file + 1 : "";
    size_t length = 0;

    while (length + 1 < size && *at != '\0' && *at != '"' && *at != '\n') {
        char c = *at++;

        if (c == '\\' && *at != '\0')
            c = unescape(&at);
        name[length++] = c;
    }
    name[length] = '\0';
}
