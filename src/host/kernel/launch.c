#include "host/kernel/launch.h"

#include "common/base/error.h"
#include "host/kernel/runner.h"
#include "host/queue.h"

#include <stdio.h>
#include <string.h>

/* Enough to even out blocks of unequal cost, and few enough that a core's blocks are neighbours. */
enum { BATCHES_PER_THREAD = 16 };

WR_THREAD_POOL(helpers, "weir-kernel", wr_cpu_count, 0);

void wr_host_launch_stop(void)
{
    wr_thread_pool_stop(&helpers);
}

/* A share is one thread's stay in the grid, which lasts until no block is left. */
static void run_blocks(wr_parallel_job *job, size_t share)
{
    wr_grid *grid = WR_CONTAINER(job, wr_grid, job);

    if (atomic_load_explicit(&grid->next_block, memory_order_relaxed) < grid->block_count)
        wr_runner_work(grid, share == 0);
}

static void run(wr_grid *grid)
{
    unsigned threads = wr_thread_pool_size(&helpers);

    grid->block_count = (uint64_t)grid->size.x * grid->size.y * grid->size.z;
    grid->batch = grid->block_count / threads / BATCHES_PER_THREAD + 1;
    grid->job = (wr_parallel_job){.work = run_blocks, .count = wr_min(grid->block_count, threads)};
    pthread_mutex_init(&grid->footprint_lock, NULL);
    wr_parallel_start(grid->block_count > 1 ? &helpers : NULL, &grid->job);
    wr_parallel_finish(&grid->job);
    pthread_mutex_destroy(&grid->footprint_lock);
    /* As on a GPU, the text is out by the time that a wait for the kernel returns. */
    if (atomic_load(&grid->printed))
        (void)fflush(stdout);
}

static const char *run_task(void *payload, bool skip)
{
    wr_grid *grid = payload;

    if (!skip)
        run(grid);
    if (grid->observer != NULL) {
        wr_footprint_report(&grid->footprint, grid->observer);
        wr_footprint_clear(&grid->footprint);
        grid->observer->finished(grid->observer);
    }
    return grid->fault;
}

static weir_status measure_arguments(const wr_host_function *function, void *const *args,
                                     size_t *bytes)
{
    const wr_abi_kernel *kernel = &function->kernel;

    *bytes = kernel->parameter_count * sizeof(void *);
    for (unsigned i = 0; i < kernel->parameter_count; i++) {
        if (args == NULL)
            return wr_fail(WEIR_ERR_INVALID_VALUE, "`args` is NULL, but kernel `%s` takes %u",
                           atomic_load(&function->name), kernel->parameter_count);
        if (args[i] == NULL)
            return wr_fail(WEIR_ERR_INVALID_VALUE, "`args[%u]` is NULL, but kernel `%s` takes %u",
                           i, atomic_load(&function->name), kernel->parameter_count);
        *bytes += kernel->parameters[i].size + kernel->parameters[i].alignment - 1;
    }
    return WEIR_OK;
}

static void copy_arguments(wr_grid *grid, void *const *args)
{
    const wr_abi_kernel *kernel = &grid->function->kernel;
    char *at = (char *)&grid->args[kernel->parameter_count];

    for (unsigned i = 0; i < kernel->parameter_count; i++) {
        at += -(uintptr_t)at & (kernel->parameters[i].alignment - 1);
        grid->args[i] = memcpy(at, args[i], kernel->parameters[i].size);
        at += kernel->parameters[i].size;
    }
}

weir_status wr_host_launch(int device, const wr_launch *launch, void *stream)
{
    size_t argument_bytes;
    void *payload;

    WR_TRY(measure_arguments(launch->function, launch->args, &argument_bytes));
    WR_TRY(wr_host_task_new(device, stream, sizeof(wr_grid) + argument_bytes, &payload));
    wr_grid *grid = payload;
    *grid = (wr_grid){.function = launch->function,
                      .size = launch->grid,
                      .block = launch->block,
                      .observer = launch->observer,
                      .device = device,
                      .argument_bytes = argument_bytes};
    copy_arguments(grid, launch->args);
    wr_host_task_submit(payload, run_task);
    return WEIR_OK;
}
