/* A tree of named values, written to stdout as indented text or as JSON. */
#ifndef WEIR_TOOLS_REPORT_H
#define WEIR_TOOLS_REPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct report {
    bool json;
    bool at_start; /* of an item or a list */
    int depth;
} report;

report report_begin(bool json);
void report_end(report *out);

/* A list holds items, and an item holds values and lists. */
void report_begin_list(report *out, const char *key);
void report_end_list(report *out);
void report_begin_item(report *out);
void report_end_item(report *out);

void report_text(report *out, const char *key, const char *text);
void report_number(report *out, const char *key, int64_t number);
void report_bytes(report *out, const char *key, size_t bytes);
void report_flag(report *out, const char *key, bool flag);

#endif
