/* Lines on stderr: one for each call under WEIR_LOG, and one if a GPU was wanted but is missing. */
#include "common/base/file.h"
#include "common/runtime/call.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { ARGUMENT_BYTES = 512, LINE_BYTES = 4096, ESCAPE_BYTES = sizeof("\\x00") };

atomic_bool wr_logging;

/* Users' text must not break the line or drive the terminal. */
static void append_escaped(char line[LINE_BYTES], const char *text)
{
    size_t used = strlen(line);

    for (; *text != '\0' && used + ESCAPE_BYTES < LINE_BYTES; text++) {
        unsigned char byte = (unsigned char)*text;
        if (byte < ' ' || byte == 0x7f)
            used += (size_t)snprintf(line + used, ESCAPE_BYTES, "\\x%02x", byte);
        else
            line[used++] = *text;
    }
    line[used] = '\0';
}

void wr_log_call(weir_status status, const char *format, ...)
{
    char given[ARGUMENT_BYTES];
    char line[LINE_BYTES] = "";
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(given, sizeof(given), format, arguments);
    va_end(arguments);

    append_escaped(line, given);
    append_escaped(line, ") = ");
    append_escaped(line, weir_status_name(status));
    if (status != WEIR_OK) {
        append_escaped(line, ": ");
        append_escaped(line, wr_error_cause());
    }
    wr_print_stderr("weir[%" PRIu64 "]: %s(%s\n", wr_thread_id(), wr_self.call, line);
}

void wr_log_no_gpu(const char *why)
{
    char line[LINE_BYTES] = "";

    append_escaped(line, why);
    wr_print_stderr("weir: running on the CPU, since no GPU was found (%s)\n", line);
}
