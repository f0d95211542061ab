#include "common/base/text_buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void wr_text_add(wr_text_buffer *text, const char *format, ...)
{
    size_t room = text->capacity - text->length;
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(text->data + text->length, room, format, arguments);
    va_end(arguments);
    if (length > 0)
        text->length += wr_min((size_t)length, room - 1);
}

static void add_bytes(wr_text_buffer *text, const void *bytes, size_t count)
{
    if (count >= text->capacity - text->length)
        return;
    memcpy(text->data + text->length, bytes, count);
    text->length += count;
    text->data[text->length] = '\0';
}

/* The length of the character at `at`, or 0 unless it is well-formed UTF-8. */
static size_t decode(const unsigned char *at, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};

    *code = at[0];
    if (at[0] < 0x80)
        return 1;
    if (at[0] < 0xc0 || at[0] >= 0xf8)
        return 0;
    size_t length = at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (at[i] & 0x3fU);
    }
    bool surrogate = *code >= 0xd800 && *code < 0xe000;
    return *code < least[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

void wr_text_add_name(wr_text_buffer *text, const char *name)
{
    const unsigned char *bytes = (const unsigned char *)name;
    size_t at = 0;

    while (bytes[at] != 0 && at < WR_NAME_BYTES) {
        uint32_t code;
        size_t length = decode(bytes + at, &code);

        if (length == 0)
            wr_text_add(text, "\\ufffd");
        else if (code == '"' || code == '\\')
            wr_text_add(text, "\\%c", (char)code);
        else if (code < 0x20 || (code >= 0x7f && code < 0xa0))
            wr_text_add(text, "\\u%04x", (unsigned)code);
        else
            add_bytes(text, bytes + at, length);
        at += wr_max(length, 1);
    }
    if (bytes[at] != 0)
        wr_text_add(text, "...");
}

char *wr_name_copy(const char *name)
{
    /* Four more: the last character may straddle the limit, and a cut must still show. */
    return strndup(name, WR_NAME_BYTES + 4);
}
