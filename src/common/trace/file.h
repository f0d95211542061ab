/* The file that WEIR_TRACE names, in Chrome's trace event format. It stays open until the process
 * exits, so it spans weir_shutdown and holds ranges from before weir's first call. Thread-safe. */
#ifndef WR_TRACE_FILE_H
#define WR_TRACE_FILE_H

#include "common/base/text_buffer.h"

/* Follows the variable: opens its file, unless that is open already. */
weir_status wr_trace_file_configure(bool *tracing);
/* Writes what is buffered. A regular file is valid JSON after each flush. */
void wr_trace_file_flush(void);

/* Numbers for tracks. A thread's is its id in the kernel, and gets its name on first use. */
uint64_t wr_trace_thread_track(void);
uint64_t wr_trace_new_track(void);
void wr_trace_name_track(uint64_t track, const char *name);

/* Times are wr_clock_ns's. */
typedef struct wr_trace_slice {
    uint64_t track, start, end;
    const char *category;     /* a constant */
    const char *name;         /* any bytes */
    const char *call, *route; /* constants, or NULL */
    size_t bytes, items;      /* or 0 */
    uint64_t on_track;        /* for a call, its stream's track; or 0 */
    bool untimed;             /* the device's times are unknown */
} wr_trace_slice;

void wr_trace_write_slice(const wr_trace_slice *slice);
/* The two ends of arrow `id`, each within a slice, in either order. */
void wr_trace_write_arrow(uint64_t id, bool is_head, uint64_t track, uint64_t time);

void wr_trace_range_begin(const char *name);
void wr_trace_range_end(void);

#endif
