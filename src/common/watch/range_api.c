/* Named ranges. They start nothing and cannot fail, so they work at any point in a process's life.
 */
#include "common/runtime/call.h"
#include "common/trace/file.h"
#include "common/watch/profiler.h"

static _Thread_local size_t depth;

/* A profiler is the vendor's code too, and its threads stayed in the parent. */
static bool may_call_profiler(void)
{
    return atomic_load(&wr_current_phase) != WR_PHASE_FORKED;
}

void weir_range_push(const char *name)
{
    if (name == NULL)
        name = "";
    depth++;
    if (may_call_profiler())
        wr_profiler_push(name);
    wr_trace_range_begin(name);
}

void weir_range_pop(void)
{
    if (depth == 0)
        return;
    depth--;
    wr_trace_range_end();
    if (may_call_profiler())
        wr_profiler_pop();
}
