#include "toolchain/words.h"

#include "common/base/array.h"

#include <stdarg.h>
#include <stdio.h>

void wr_words_print(wr_words *words, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (WR_ARRAY_RESERVE(words, 2) &&
        vasprintf(&words->items[words->count], format, arguments) >= 0)
        words->count++;
    else
        words->incomplete = true;
    va_end(arguments);
    if (words->items != NULL)
        words->items[words->count] = NULL;
}

void wr_words_add(wr_words *words, const char *const *list)
{
    for (; list != NULL && *list != NULL; list++)
        wr_words_print(words, "%s", *list);
}

void wr_words_free(wr_words *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
    *words = (wr_words){0};
}
