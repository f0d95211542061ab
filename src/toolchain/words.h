/* A list of strings that it owns, such as a command line. Zeroed memory is an empty one. */
#ifndef WR_TOOLCHAIN_WORDS_H
#define WR_TOOLCHAIN_WORDS_H

#include "common/base/macros.h"

typedef struct wr_words {
    char **items; /* a NULL follows the last, unless there is none */
    size_t count, capacity;
    bool incomplete; /* memory ran out, which whoever uses the list reports */
} wr_words;

void wr_words_print(wr_words *words, const char *format, ...) WR_PRINTF(2, 3);
/* `list` ends with NULL, or is NULL. */
void wr_words_add(wr_words *words, const char *const *list);
#define WR_WORDS_ADD(words, ...) wr_words_add((words), (const char *const[]){__VA_ARGS__, NULL})
void wr_words_free(wr_words *words);

#endif
