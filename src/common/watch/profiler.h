/* Ranges in the vendors' profilers, where one is present. They need no backend to have started. */
#ifndef WR_WATCH_PROFILER_H
#define WR_WATCH_PROFILER_H

void wr_profiler_push(const char *name);
void wr_profiler_pop(void);

#endif
