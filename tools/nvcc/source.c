#include "source.h"

#include "common/base/error.h"
#include "common/base/file.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>

weir_status nv_source_open(const wr_tokens *tokens, nv_source *source)
{
    *source = (nv_source){tokens, calloc(tokens->count + 1, sizeof(nv_edit)), false};
    if (source->edits == NULL)
        return wr_fail_memory("the rewritten source");
    return WEIR_OK;
}

/* A pragma goes with the statement that it stands before. */
static void write_without_pragmas(FILE *out, const char *gap, const char *end)
{
    for (bool in_pragma = false; gap < end; gap++) {
        if (*gap == '#' && gap[-1] == '\n')
            in_pragma = !(gap[1] == ' ' && isdigit((unsigned char)gap[2]));
        in_pragma &= *gap != '\n';
        if (!in_pragma)
            (void)fputc(*gap, out);
    }
}

static weir_status write_text(const nv_source *source, wr_bytes *output)
{
    const char *text = source->tokens->text, *copied = text;
    wr_memfile file;

    WR_TRY(wr_memfile_open(&file));
    for (size_t at = 0; at <= source->tokens->count; at++) {
        const nv_edit *edit = &source->edits[at];
        const char *start = text + source->tokens->items[at].start;
        const char *end = start + source->tokens->items[at].length;

        if (at > 0 && edit[-1].erased)
            write_without_pragmas(file.out, copied, start);
        else
            (void)fwrite(copied, 1, (size_t)(start - copied), file.out);
        if (edit->before != NULL)
            (void)fprintf(file.out, " %s ", edit->before);
        if (!edit->erased)
            (void)fwrite(start, 1, (size_t)(end - start), file.out);
        for (; edit->erased && start < end; start++)
            (void)fputc(*start == '\n' ? '\n' : ' ', file.out);
        if (edit->after != NULL)
            (void)fprintf(file.out, " %s ", edit->after);
        copied = end;
    }
    WR_TRY(wr_memfile_close(&file));
    *output = (wr_bytes){file.data, file.size};
    return WEIR_OK;
}

weir_status nv_source_finish(nv_source *source, wr_bytes *output)
{
    weir_status status = WEIR_OK;

    if (output != NULL)
        status = source->incomplete ? wr_fail_memory("the rewritten source")
                                    : write_text(source, output);
    for (size_t at = 0; at <= source->tokens->count; at++) {
        free(source->edits[at].before);
        free(source->edits[at].after);
    }
    free(source->edits);
    return status;
}

bool nv_is(const nv_source *source, size_t at, const char *spellings)
{
    if (at >= source->tokens->count)
        return false;
    const char *text = source->tokens->text + source->tokens->items[at].start;
    size_t length = source->tokens->items[at].length;
    for (const char *word = spellings; (word = strchr(word, *text)) != NULL && *word != '\0';
         word++)
        if ((word == spellings || word[-1] == ' ') && strncmp(word, text, length) == 0 &&
            (word[length] == ' ' || word[length] == '\0'))
            return true;
    return false;
}

bool nv_is_scope(const nv_source *source, size_t at)
{
    return nv_is(source, at, ":") && nv_is(source, at + 1, ":") &&
           source->tokens->items[at + 1].start == source->tokens->items[at].start + 1;
}

size_t nv_partner(const nv_source *source, size_t at)
{
    return at < source->tokens->count ? source->tokens->items[at].partner : at;
}

size_t nv_find(const nv_source *source, wr_token_span within, const char *spellings)
{
    size_t end = wr_min(within.end, source->tokens->count);

    for (size_t at = within.first; at < end; at = wr_token_step(source->tokens, at))
        if (nv_is(source, at, spellings))
            return at;
    return WR_NO_TOKEN;
}

void nv_print(nv_source *source, char **text, const char *format, ...)
{
    char *added, *joined;
    va_list arguments;

    va_start(arguments, format);
    int length = vasprintf(&added, format, arguments);
    va_end(arguments);
    if (length >= 0) {
        length = asprintf(&joined, "%s%s", *text != NULL ? *text : "", added);
        free(added);
    }
    source->incomplete |= length < 0;
    if (length >= 0) {
        free(*text);
        *text = joined;
    }
}

void nv_quote(nv_source *source, char **text, wr_token_span tokens)
{
    for (size_t at = tokens.first; at < wr_min(tokens.end, source->tokens->count); at++) {
        const wr_token *token = &source->tokens->items[at];
        bool apart = at + 1 < tokens.end && token[1].start != token->start + token->length;

        nv_print(source, text, "%.*s%s", (int)token->length, source->tokens->text + token->start,
                 apart ? " " : "");
    }
}

void nv_erase(nv_source *source, wr_token_span tokens)
{
    for (size_t at = tokens.first; at < wr_min(tokens.end, source->tokens->count); at++)
        source->edits[at].erased = true;
}

void nv_replace(nv_source *source, size_t at, const char *text)
{
    source->edits[at].erased = true;
    nv_print(source, &source->edits[at].before, "%s", text);
}
