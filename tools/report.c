#include "tools/report.h"

#include "common/base/text_buffer.h"

#include <inttypes.h>
#include <stdio.h>

enum { INDENT = 2, KEY_COLUMNS = 22 };

/* In JSON, ends the value before. */
static void begin_line(report *out)
{
    if (out->json)
        printf("%s\n", out->at_start ? "" : ",");
    printf("%*s", out->depth * INDENT, "");
    out->at_start = false;
}

static void begin_value(report *out, const char *key)
{
    begin_line(out);
    if (out->json)
        printf("\"%s\": ", key);
    else
        printf("%-*s", KEY_COLUMNS, key);
}

static void end_value(const report *out)
{
    if (!out->json)
        putchar('\n');
}

static void open_bracket(report *out, char bracket)
{
    putchar(bracket);
    out->depth++;
    out->at_start = true;
}

static void close_bracket(report *out, char bracket)
{
    out->depth--;
    if (!out->at_start)
        printf("\n%*s", out->depth * INDENT, "");
    putchar(bracket);
    out->at_start = false;
}

report report_begin(bool json)
{
    report out = {.json = json};

    if (json)
        open_bracket(&out, '{');
    return out;
}

void report_end(report *out)
{
    if (out->json) {
        close_bracket(out, '}');
        putchar('\n');
    }
}

void report_begin_list(report *out, const char *key)
{
    if (out->json) {
        begin_value(out, key);
        open_bracket(out, '[');
    } else {
        out->depth++;
    }
}

void report_end_list(report *out)
{
    if (out->json)
        close_bracket(out, ']');
    else
        out->depth--;
}

void report_begin_item(report *out)
{
    if (out->json) {
        begin_line(out);
        open_bracket(out, '{');
    } else {
        putchar('\n');
    }
}

void report_end_item(report *out)
{
    if (out->json)
        close_bracket(out, '}');
}

void report_text(report *out, const char *key, const char *text)
{
    char storage[WR_ESCAPED_NAME_BYTES];
    wr_text_buffer escaped = wr_text_in(storage, sizeof(storage));

    wr_text_add_name(&escaped, text);
    begin_value(out, key);
    if (out->json)
        printf("\"%s\"", storage);
    else
        printf("%s\n", text);
}

void report_number(report *out, const char *key, int64_t number)
{
    begin_value(out, key);
    printf("%" PRId64, number);
    end_value(out);
}

void report_bytes(report *out, const char *key, size_t bytes)
{
    begin_value(out, key);
    printf("%zu", bytes);
    if (!out->json)
        printf(" (%.1f GiB)\n", (double)bytes / (double)WR_GIB);
}

void report_flag(report *out, const char *key, bool flag)
{
    static const char *const words[2][2] = {{"no", "yes"}, {"false", "true"}};

    begin_value(out, key);
    printf("%s", words[out->json][flag]);
    end_value(out);
}
