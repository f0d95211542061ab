#include "host/kernel/runner.h"

#include "common/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REASON_BYTES = 640, PLACE_BYTES = 128 };

WR_THREAD_LOCAL wr_runner *wr_current_runner;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t returned;
    wr_runner *idle;
    bool reserved;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .returned = PTHREAD_COND_INITIALIZER};

static void set_three(unsigned *numbers, weir_dim3 value)
{
    numbers[0] = value.x;
    numbers[1] = value.y;
    numbers[2] = value.z;
}

static weir_dim3 position(uint64_t number, weir_dim3 size)
{
    if (number < size.x)
        return (weir_dim3){(unsigned)number, 0, 0};
    uint64_t row = number / size.x;
    return (weir_dim3){(unsigned)(number % size.x), (unsigned)(row % size.y),
                       (unsigned)(row / size.y)};
}

static bool has_faulted(const wr_grid *grid)
{
    return atomic_load_explicit(&grid->faulted, memory_order_relaxed);
}

/* Blocks are handed out in rising order, so one that waits for an earlier one waits for a block
 * that has a core. */
static bool take_block(wr_runner *runner)
{
    wr_grid *grid = runner->grid;

    if (runner->next_block == runner->batch_end) {
        runner->next_block =
            atomic_fetch_add_explicit(&grid->next_block, grid->batch, memory_order_relaxed);
        runner->batch_end = runner->next_block + grid->batch;
    }
    if (runner->next_block >= grid->block_count || has_faulted(grid))
        return false;
    set_three(runner->place.block, position(runner->next_block++, grid->size));
    return true;
}

/* Returns early, when the thread does, if one has waited. */
WR_UNSANITIZED static void run_plain_block(wr_runner *runner)
{
    void (*invoke)(void *const *) = runner->grid->function->kernel.invoke;
    void *const *args = runner->grid->args;
    weir_dim3 size = runner->grid->block;
    unsigned *index = runner->place.thread;

    for (unsigned z = 0; z < size.z; z++) {
        index[2] = z;
        for (unsigned y = 0; y < size.y; y++) {
            index[1] = y;
            for (unsigned x = 0; x < size.x; x++) {
                index[0] = x;
                invoke(args);
                if (WR_UNLIKELY(runner->scheduled))
                    return;
            }
        }
    }
}

WR_UNSANITIZED static void body(wr_fibers *fibers)
{
    wr_runner *runner = WR_CONTAINER(fibers, wr_runner, fibers);

    if (runner->scheduled)
        runner->grid->function->kernel.invoke(runner->grid->args);
    while (!runner->scheduled && take_block(runner))
        run_plain_block(runner);
    runner->exited = true;
    wr_fibers_switch(fibers);
}

static void explain_deadlock(wr_runner *runner)
{
    unsigned waiting, missing;

    wr_schedule_blame(&runner->schedule, &waiting, &missing);
    set_three(runner->place.thread, position(waiting, runner->grid->block));
    wr_runner_fault(runner,
                    "deadlock: a warp function with mask 0x%08x waits for lane %u, which waits at "
                    "__syncthreads or under another mask",
                    runner->schedule.key[waiting], missing % WR_HOST_WARP_SIZE);
}

static bool put_away(wr_runner *runner, const void *frame)
{
    struct wr_waiter *waiter = &runner->waiters[runner->thread];

    if (runner->exited) {
        runner->exited = false;
        wr_schedule_exit(&runner->schedule, runner->thread);
        return !has_faulted(runner->grid);
    }
    if (WR_UNLIKELY(!wr_fiber_save(&runner->fibers, &waiter->fiber, frame))) {
        wr_runner_fault(runner, "no host memory left for the stack of a waiting thread");
        return false;
    }
    memcpy(waiter->index, runner->place.thread, sizeof(waiter->index));
    return true;
}

static void *choose(wr_fibers *fibers, void *frame)
{
    wr_runner *runner = WR_CONTAINER(fibers, wr_runner, fibers);

    if (frame == NULL)
        return wr_fiber_start(fibers);
    if (!runner->scheduled || !put_away(runner, frame))
        return fibers->home;

    int next = wr_schedule_next(&runner->schedule);
    if (next < 0) {
        if (next == WR_SCHEDULE_STUCK)
            explain_deadlock(runner);
        runner->scheduled = false;
        return wr_fiber_start(fibers);
    }
    runner->thread = (unsigned)next;
    if (runner->thread >= runner->started) {
        runner->started = runner->thread + 1;
        set_three(runner->place.thread, position(runner->thread, runner->grid->block));
        return wr_fiber_start(fibers);
    }
    const struct wr_waiter *waiter = &runner->waiters[next];
    memcpy(runner->place.thread, waiter->index, sizeof(waiter->index));
    return wr_fiber_restore(fibers, &waiter->fiber);
}

void wr_runner_will_wait(wr_runner *runner)
{
    if (WR_LIKELY(runner->scheduled))
        return;
    const unsigned *index = runner->place.thread;
    weir_dim3 size = runner->grid->block;
    runner->scheduled = true;
    runner->thread = (index[2] * size.y + index[1]) * size.x + index[0];
    runner->started = runner->thread + 1;
    wr_schedule_begin(&runner->schedule, size.x * size.y * size.z, runner->thread);
}

WR_UNSANITIZED void wr_runner_end_thread(wr_runner *runner)
{
    wr_runner_will_wait(runner);
    runner->exited = true;
    wr_fibers_switch(&runner->fibers);
}

void wr_runner_fault(wr_runner *runner, const char *format, ...)
{
    const unsigned *block = runner->place.block, *thread = runner->place.thread;
    char reason[REASON_BYTES + PLACE_BYTES];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(reason, REASON_BYTES, format, arguments);
    va_end(arguments);
    (void)snprintf(reason + strlen(reason), PLACE_BYTES, ", in block (%u,%u,%u), thread (%u,%u,%u)",
                   block[0], block[1], block[2], thread[0], thread[1], thread[2]);
    wr_grid_fault(runner->grid, reason);
}

static wr_runner *make_runner(void)
{
    wr_runner *runner = calloc(1, sizeof(*runner));

    if (runner == NULL || !wr_fibers_open(&runner->fibers)) {
        free(runner);
        return NULL;
    }
    runner->fibers.choose = choose;
    runner->fibers.body = body;
    runner->probe.stack = (uintptr_t)runner->fibers.bottom;
    runner->probe.stack_end = (uintptr_t)runner->fibers.top;
    return runner;
}

static wr_runner *take_idle(bool wait)
{
    pthread_mutex_lock(&pool.lock);
    while (wait && pool.idle == NULL)
        pthread_cond_wait(&pool.returned, &pool.lock);
    wr_runner *runner = pool.idle;
    if (runner != NULL)
        pool.idle = runner->next_idle;
    pthread_mutex_unlock(&pool.lock);
    return runner;
}

static void make_idle(wr_runner *runner)
{
    pthread_mutex_lock(&pool.lock);
    runner->next_idle = pool.idle;
    pool.idle = runner;
    pool.reserved = true;
    pthread_cond_signal(&pool.returned);
    pthread_mutex_unlock(&pool.lock);
}

weir_status wr_runner_reserve(void)
{
    pthread_mutex_lock(&pool.lock);
    bool reserved = pool.reserved;
    pthread_mutex_unlock(&pool.lock);
    if (reserved)
        return WEIR_OK;
    wr_runner *runner = make_runner();
    if (runner == NULL)
        return wr_fail_memory("the stack of host kernels");
    make_idle(runner);
    return WEIR_OK;
}

/* A thread inherits its starter's traps, rounding and flushing to zero, which -ffpe-trap and
 * -ffast-math set for a whole program. A GPU has none of them, and <fenv.h> would need libm. */
#if defined(__x86_64__)
enum { DEFAULT_ARITHMETIC = 0x1f80 };
#else
enum { DEFAULT_ARITHMETIC = 0 };
#endif

static uint64_t swap_arithmetic(uint64_t control)
{
    uint64_t old = 0;

#if defined(__x86_64__)
    old = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr((unsigned)control);
#elif defined(__aarch64__)
    __asm__ volatile("mrs %0, fpcr\nmsr fpcr, %1" : "=&r"(old) : "r"(control));
#else
    (void)control;
#endif
    return old;
}

void wr_runner_work(wr_grid *grid, bool must)
{
    wr_runner *runner = take_idle(false);

    if (runner == NULL)
        runner = make_runner();
    if (runner == NULL && (runner = take_idle(must)) == NULL)
        return;

    runner->grid = grid;
    runner->next_block = runner->batch_end = 0;
    runner->scheduled = runner->exited = false;
    grid->function->module->abi.locate(&runner->place);
    set_three(runner->place.block_size, grid->block);
    set_three(runner->place.grid_size, grid->size);

    runner->probe.grid = grid;
    runner->probe.shared = (uintptr_t)runner->place.thread - grid->function->module->local_offset;
    wr_current_runner = runner;
    uint64_t arithmetic = swap_arithmetic(DEFAULT_ARITHMETIC);
    wr_fibers_run(&runner->fibers);
    swap_arithmetic(arithmetic);
    wr_current_runner = NULL;
    wr_probe_end(&runner->probe);
    make_idle(runner);
}

void wr_runner_stop(void)
{
    for (wr_runner *runner; (runner = take_idle(false)) != NULL; free(runner)) {
        for (size_t i = 0; i < WR_COUNT(runner->waiters); i++)
            free(runner->waiters[i].fiber.bytes);
        wr_fibers_close(&runner->fibers);
    }
    pool.reserved = false;
}
