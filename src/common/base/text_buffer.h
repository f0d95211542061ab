/* Text for reports and traces, in which users' names stay text whatever bytes they hold. */
#ifndef WR_BASE_TEXT_BUFFER_H
#define WR_BASE_TEXT_BUFFER_H

#include "common/base/macros.h"

enum {
    WR_NAME_BYTES = 1024, /* of a name; the rest is left out */
    WR_ESCAPED_NAME_BYTES = 6 * WR_NAME_BYTES + 8
};

/* A string in the caller's array. What does not fit is dropped. */
typedef struct wr_text_buffer {
    char *data;
    size_t capacity, length;
} wr_text_buffer;

static inline wr_text_buffer wr_text_in(char *data, size_t capacity)
{
    data[0] = '\0';
    return (wr_text_buffer){data, capacity, 0};
}

void wr_text_add(wr_text_buffer *text, const char *format, ...) WR_PRINTF(2, 3);

/* Adds `name` as the inside of a JSON string, which is also safe on a terminal: quotes and control
 * characters are escaped, and each byte that is not UTF-8 becomes U+FFFD. */
void wr_text_add_name(wr_text_buffer *text, const char *name);

/* A copy of as much of `name` as is ever shown; NULL if there is no memory. */
char *wr_name_copy(const char *name);

#endif
