#include "toolchain/directives.h"

#include "common/base/bytes.h"

/* No search goes further than this, which keeps the scan linear whatever the text. */
enum { REACH = 4096 };

typedef struct scan {
    const char *text;
    wr_include_found *found;
    void *context;
    bool opaque;
} scan;

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\f' || c == '\v';
}

static bool is_word(char c)
{
    return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static size_t word_length(const char *at)
{
    size_t length = 0;

    while (is_word(at[length]))
        length++;
    return length;
}

static bool is_one_of(const char *word, size_t length, const char *const *words)
{
    for (; *words != NULL; words++)
        if (strlen(*words) == length && memcmp(word, *words, length) == 0)
            return true;
    return false;
}

/* Joins each line that ends in a backslash to the next. Compilers allow blanks in between. */
static void splice_lines(char *text)
{
    char *to = text;

    for (const char *from = text; *from != '\0';) {
        const char *after = from + 1;

        while (*from == '\\' && is_blank(*after))
            after++;
        if (*from == '\\' && *after == '\n')
            from = after + 1;
        else
            *to++ = *from++;
    }
    *to = '\0';
}

static const char *skip_space(scan *state, const char *at)
{
    for (const char *start = at; at - start < REACH;) {
        if (is_blank(*at)) {
            at++;
            continue;
        }
        if (!wr_starts_with(at, "/*"))
            return at;
        const char *end = memmem(at + 2, strnlen(at + 2, REACH), "*/", 2);
        if (end == NULL)
            break;
        at = end + 2;
    }
    state->opaque = true;
    return "";
}

static bool ends_with(const scan *state, const char *end, const char *suffix)
{
    size_t length = strlen(suffix);

    return (size_t)(end - state->text) >= length && memcmp(end - length, suffix, length) == 0;
}

static const char *back_over(const scan *state, const char *at, const char *characters)
{
    while (at > state->text && strchr(characters, at[-1]) != NULL)
        at--;
    return at;
}

/* Reports the "name" or <name> at `at`, and counts anything else as a macro. */
static weir_status take_name(scan *state, const char *at)
{
    if (*at == '"' || *at == '<') {
        char close = *at == '"' ? '"' : '>';

        for (size_t length = 0; length < REACH; length++) {
            char c = at[1 + length];

            if (c == close)
                return state->found(state->context, at + 1, length, close == '"');
            if (c == '\n' || c == '\0')
                break;
        }
    }
    state->opaque = true;
    return WEIR_OK;
}

static weir_status take_directive(scan *state, const char *hash, const char *after)
{
    static const char *const including[] = {"include", "include_next", "import", "embed", NULL};
    const char *before = back_over(state, hash, " \t\f\v");

    if (before != state->text && before[-1] != '\n' && !ends_with(state, before, "*/"))
        return WEIR_OK;

    const char *word = skip_space(state, after);
    size_t length = word_length(word);
    if (!is_one_of(word, length, including))
        return WEIR_OK;
    return take_name(state, skip_space(state, word + length));
}

/* Whether the word at `at` is only being named, as in `#ifdef __has_include`. */
static bool is_mention(const scan *state, const char *at)
{
    static const char *const leads[] = {"defined", "define", "ifdef", "ifndef", "//", "/*"};
    const char *before = back_over(state, at, " \t(");

    for (size_t i = 0; i < WR_COUNT(leads); i++) {
        if (!ends_with(state, before, leads[i]))
            continue;
        const char *lead = before - strlen(leads[i]);
        if (!is_word(*lead) || lead == state->text || !is_word(lead[-1]))
            return true;
    }
    return false;
}

/* A probe in a macro is answered in the folder of whichever file uses the macro. */
static bool may_be_in_macro(const scan *state, const char *at)
{
    size_t reach = wr_min((size_t)(at - state->text), REACH);
    const char *line = memrchr(at - reach, '\n', reach);

    if (line == NULL && reach == REACH)
        return true;
    if (line == NULL)
        line = state->text;
    return memmem(line, (size_t)(at - line), "define ", 7) != NULL ||
           memmem(line, (size_t)(at - line), "define\t", 7) != NULL;
}

static weir_status take_word(scan *state, const char *word, size_t length)
{
    static const char *const probes[] = {"__has_include", "__has_include_next", "__has_embed",
                                         NULL};
    static const char *const unforeseeable[] = {"__DATE__", "__TIME__", "__TIMESTAMP__", "incbin",
                                                NULL};

    if (is_one_of(word, length, unforeseeable))
        state->opaque = true;
    if (!is_one_of(word, length, probes) || is_mention(state, word))
        return WEIR_OK;

    state->opaque |= may_be_in_macro(state, word);
    const char *open = skip_space(state, word + length);
    return take_name(state, *open == '(' ? skip_space(state, open + 1) : "");
}

weir_status wr_directives_scan(char *text, wr_include_found *found, void *context, bool *opaque)
{
    scan state = {text, found, context, false};

    splice_lines(text);
    for (const char *at = text; *at != '\0';) {
        size_t length = word_length(at);

        if (length > 0 && (*at == '_' || *at == 'i'))
            WR_TRY(take_word(&state, at, length));
        else if (*at == '#')
            WR_TRY(take_directive(&state, at, at + 1));
        else if (*at == '%' && at[1] == ':')
            WR_TRY(take_directive(&state, at, at + 2));
        else if (*at == '?' && at[1] == '?' && (at[2] == '=' || at[2] == '/'))
            state.opaque = true; /* a trigraph for # or a backslash */
        at += wr_max(length, 1);
    }
    *opaque |= state.opaque;
    return WEIR_OK;
}
