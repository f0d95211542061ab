/* Which file a trace goes to, among processes that were all given the same name. */
#ifndef WR_TRACE_DESTINATION_H
#define WR_TRACE_DESTINATION_H

#include "common/base/text_buffer.h"

/* Opens `wanted`, empty and for this process alone. If another process of this run has or had it,
 * opens a new file next to it, whose path goes to the empty `beside`. Returns a descriptor above
 * the standard three, or -1 with errno. */
int wr_trace_destination_open(const char *wanted, wr_text_buffer *beside);
/* After the last write, so that others can tell which run a regular file belongs to. */
void wr_trace_destination_date(int file);

#endif
