/* Receives each access of a kernel that was compiled to be observed. */
#ifndef WR_HOST_KERNEL_PROBE_H
#define WR_HOST_KERNEL_PROBE_H

#include "host/kernel/grid.h"

enum { WR_PROBE_SITES = 256 };

/* The memory that one instruction touched last, which is nearly always what it touches next. */
typedef struct wr_probe_site {
    uintptr_t begin, end;
    uintptr_t run, run_end; /* bytes within it that are touched, but not yet marked */
    wr_marks marks;         /* zero for memory that is not reported */
} wr_probe_site;

typedef struct wr_probe {
    wr_grid *grid;
    uintptr_t stack, stack_end, shared;
    wr_probe_site sites[WR_ABI_ACCESS_KINDS * WR_PROBE_SITES];
    uint16_t used[WR_ABI_ACCESS_KINDS * WR_PROBE_SITES]; /* the sites that are not zero */
    size_t used_count;
    wr_footprint footprint;
} wr_probe;

/* False if the access must not be carried out. */
bool wr_probe_touch(wr_probe *probe, uintptr_t address, size_t size, unsigned kind,
                    const void *code);
/* Ends one thread's share of a launch, and adds its footprint to the grid's. */
void wr_probe_end(wr_probe *probe);

#endif
