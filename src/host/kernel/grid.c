#include "host/kernel/grid.h"

#include "common/backend.h"

#include <stdio.h>

enum { FAULT_BYTES = 1024 };

/* A fault's text has to last as long as the device stays lost, so only its first gets one. */
static atomic_bool described[WR_MAX_DEVICES];
static char descriptions[WR_MAX_DEVICES][FAULT_BYTES];

void wr_grid_fault(wr_grid *grid, const char *reason)
{
    if (atomic_exchange(&grid->faulted, true))
        return;
    if (atomic_exchange(&described[grid->device], true)) {
        grid->fault = "several kernels faulted at once";
        return;
    }
    (void)snprintf(descriptions[grid->device], FAULT_BYTES, "kernel `%.200s`: %s",
                   atomic_load(&grid->function->name), reason);
    grid->fault = descriptions[grid->device];
}

void wr_grid_forget_faults(void)
{
    for (size_t i = 0; i < WR_MAX_DEVICES; i++)
        atomic_store(&described[i], false);
}
