#include "host/kernel/launch.h"

#include "common/base/error.h"
#include "host/kernel/runner.h"
#include "host/queue.h"

#include <stdio.h>
#include <string.h>

/* Enough to even out blocks of unequal cost, and few enough that a core's blocks are neighbours. */
enum { BATCHES_PER_THREAD = 16 };

/* A checked launch starts on one core, so that a small one gives the same verdict each time. */
#define ALONE_NS UINT64_C(20000000)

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
        wr_runner_work(grid, share == 0, 0);
}

static void share_out(wr_grid *grid)
{
    unsigned threads = wr_thread_pool_size(&helpers);

    grid->batch = grid->cooperative ? 1 : grid->block_count / threads / BATCHES_PER_THREAD + 1;
    if (grid->inspection != NULL)
        wr_runner_work(grid, true, wr_clock_ns() + ALONE_NS);
    uint64_t left = grid->block_count - wr_min(atomic_load(&grid->next_block), grid->block_count);
    if (left == 0)
        return;
    grid->job = (wr_parallel_job){.work = run_blocks, .count = wr_min(left, threads)};
    wr_parallel_start(left > 1 ? &helpers : NULL, &grid->job);
    wr_parallel_finish(&grid->job);
}

static void run(wr_grid *grid)
{
    bool inspected = grid->observer != NULL && grid->function->module->code != NULL;

    grid->block_count = (uint64_t)grid->size.x * grid->size.y * grid->size.z;
    pthread_mutex_init(&grid->lock, NULL);
    pthread_cond_init(&grid->synced, NULL);
    if (inspected && (grid->inspection = wr_inspection_begin(grid)) == NULL)
        wr_grid_fault(grid, WR_NO_MEMORY_TO_CHECK);
    else
        share_out(grid);
    if (grid->inspection != NULL)
        wr_inspection_end(grid->inspection);
    pthread_cond_destroy(&grid->synced);
    pthread_mutex_destroy(&grid->lock);
    /* As on a GPU, the text is out by the time that a wait for the kernel returns. */
    if (atomic_load(&grid->printed))
        (void)fflush(stdout);
}

static const char *run_task(void *payload, bool skip)
{
    wr_grid *grid = payload;

    if (!skip)
        run(grid);
    if (grid->observer != NULL)
        grid->observer->finished(grid->observer);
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

    if ((uint64_t)launch->grid.x * launch->block.x > wr_host_shape->max_axis_threads)
        return wr_fail(WEIR_ERR_INVALID_VALUE,
                       "grid.x * block.x is %u * %u, and %s needs it below 2^32", launch->grid.x,
                       launch->block.x, wr_host_shape->name);
    WR_TRY(measure_arguments(launch->function, launch->args, &argument_bytes));
    WR_TRY(wr_host_task_new(device, stream, sizeof(wr_grid) + argument_bytes, &payload));
    wr_grid *grid = payload;
    *grid = (wr_grid){.function = launch->function,
                      .size = launch->grid,
                      .block = launch->block,
                      .shared_bytes = launch->shared_bytes,
                      .cooperative = launch->cooperative,
                      .observer = launch->observer,
                      .device = device,
                      .argument_bytes = argument_bytes};
    copy_arguments(grid, launch->args);
    if (grid->observer != NULL)
        grid->observer->code = wr_kernel_code_retain(grid->function->module->code);
    wr_host_task_submit(payload, run_task);
    return WEIR_OK;
}
