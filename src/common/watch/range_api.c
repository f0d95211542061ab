/* Named ranges. They start nothing and cannot fail, so they work at any point in a process's life.
 */
#include "common/watch/profiler.h"
#include "common/watch/trace/file.h"

static _Thread_local size_t depth;

void weir_range_push(const char *name)
{
    if (name == NULL)
        name = "";
    depth++;
    wr_profiler_push(name);
    wr_trace_range_begin(name);
}

void weir_range_pop(void)
{
    if (depth == 0)
        return;
    depth--;
    wr_trace_range_end();
    wr_profiler_pop();
}
