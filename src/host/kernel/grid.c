#include "host/kernel/grid.h"

#include "common/backend.h"
#include "common/base/loader.h"

#include <stdio.h>
#include <stdlib.h>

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
    } else {
        const char *symbol = atomic_load(&grid->function->name);
        char *readable = wr_demangle(symbol);

        (void)snprintf(descriptions[grid->device], FAULT_BYTES, "kernel `%.200s`: %s",
                       readable != NULL ? readable : symbol, reason);
        free(readable);
        grid->fault = descriptions[grid->device];
    }
    pthread_mutex_lock(&grid->lock);
    pthread_cond_broadcast(&grid->synced);
    pthread_mutex_unlock(&grid->lock);
}

void wr_grid_forget_faults(void)
{
    for (size_t i = 0; i < WR_MAX_DEVICES; i++)
        atomic_store(&described[i], false);
}

static void start_poll(wr_grid *grid)
{
    grid->poll++;
    grid->stalled_runners = 0;
}

static void count_runners(wr_grid *grid, int change)
{
    grid->runners += (unsigned)change;
    start_poll(grid);
}

void wr_grid_count_runner(wr_grid *grid, int change)
{
    pthread_mutex_lock(&grid->lock);
    count_runners(grid, change);
    pthread_mutex_unlock(&grid->lock);
}

bool wr_grid_all_stalled(wr_grid *grid, wr_stall *stall)
{
    pthread_mutex_lock(&grid->lock);
    bool all = stall->counted && stall->poll == grid->unanimous_poll;
    if (stall->poll == 0)
        start_poll(grid);
    if (stall->poll != grid->poll) {
        *stall = (wr_stall){.poll = grid->poll};
    } else if (!stall->counted) {
        stall->counted = true;
        if (++grid->stalled_runners == grid->runners) {
            grid->unanimous_poll = grid->poll;
            start_poll(grid);
        }
    }
    pthread_mutex_unlock(&grid->lock);
    return all;
}

/* Those that waited count as running from now, however long they take to wake. */
static void open_if_complete(wr_grid *grid)
{
    if (grid->arrived_blocks + grid->ended_blocks < grid->block_count)
        return;
    count_runners(grid, (int)grid->arrived_blocks);
    grid->arrived_blocks = 0;
    grid->syncs++;
    pthread_cond_broadcast(&grid->synced);
}

void wr_grid_sync(wr_grid *grid)
{
    pthread_mutex_lock(&grid->lock);
    uint64_t syncs = grid->syncs;
    grid->arrived_blocks++;
    count_runners(grid, -1);
    open_if_complete(grid);
    while (grid->syncs == syncs && !wr_grid_has_faulted(grid))
        pthread_cond_wait(&grid->synced, &grid->lock);
    pthread_mutex_unlock(&grid->lock);
}

void wr_grid_end_block(wr_grid *grid)
{
    pthread_mutex_lock(&grid->lock);
    grid->ended_blocks++;
    open_if_complete(grid);
    pthread_mutex_unlock(&grid->lock);
}
