#include "host/kernel/runner.h"

#include "common/base/error.h"

#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    REASON_BYTES = 640,
    PLACE_BYTES = 128,
    STALLED_ROUNDS = 16,
    ALONE_THREADS = 32768,
    MAX_EXTRA_THREADS = 2048 /* about as many blocks as the largest GPUs hold at once */
};

/* For so long, lanes wait for values from one that polls for what no thread of the grid does. */
#define PATIENCE_NS UINT64_C(2000000000)

#define NO_THREAD "it waits for a later block, and the host has no room to run that beside it"

/* Blocks that one runner has taken, and leaves to another. */
typedef struct share {
    wr_grid *grid;
    uint64_t next_block, batch_end;
} share;

static bool work(share blocks, bool must, uint64_t deadline);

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

static void end_block(wr_runner *runner)
{
    runner->in_block = false;
    if (runner->probe != NULL)
        wr_probe_end_block(runner->probe);
    if (runner->grid->cooperative)
        wr_grid_end_block(runner->grid);
}

static bool has_run_alone_enough(const wr_runner *runner)
{
    weir_dim3 size = runner->grid->block;

    return runner->batch_end * size.x * size.y * size.z >= ALONE_THREADS ||
           (runner->batch_end != 0 && wr_clock_ns() > runner->deadline);
}

/* Blocks are handed out in rising order, so one that waits for an earlier one waits for a block
 * that has a core. */
static bool take_block(wr_runner *runner)
{
    wr_grid *grid = runner->grid;

    if (runner->in_block)
        end_block(runner);
    if (runner->next_block == runner->batch_end) {
        uint64_t batch = runner->deadline != 0 ? 1 : grid->batch;

        if (runner->deadline != 0 && has_run_alone_enough(runner))
            return false;
        runner->next_block =
            atomic_fetch_add_explicit(&grid->next_block, batch, memory_order_relaxed);
        runner->batch_end = runner->next_block + batch;
    }
    if (runner->next_block >= grid->block_count || wr_grid_has_faulted(grid))
        return false;
    runner->in_block = true;
    if (runner->probe != NULL)
        wr_probe_begin_block(runner->probe, runner->next_block);
    set_three(runner->place.block, wr_position(runner->next_block++, grid->size));
    return true;
}

/* Returns early, when the thread does, if one has waited. */
WR_UNSANITIZED static void run_plain_block(wr_runner *runner)
{
    const wr_abi_kernel *kernel = &runner->grid->function->kernel;
    void *const *args = runner->grid->args;
    weir_dim3 size = runner->grid->block;
    unsigned *index = runner->place.thread, thread = 0;

    if (kernel->run_block != NULL && runner->probe == NULL) {
        kernel->run_block(args, &runner->scheduled);
        return;
    }
    for (unsigned z = 0; z < size.z; z++) {
        index[2] = z;
        for (unsigned y = 0; y < size.y; y++) {
            index[1] = y;
            for (unsigned x = 0; x < size.x; x++) {
                index[0] = x;
                if (runner->probe != NULL)
                    wr_probe_enter(runner->probe, thread++);
                kernel->invoke(args);
                if (WR_UNLIKELY(runner->scheduled))
                    return;
            }
        }
    }
}

WR_UNSANITIZED WR_NOINLINE static void run_plain_blocks(wr_runner *runner)
{
    while (!runner->scheduled && take_block(runner))
        run_plain_block(runner);
}

/* Its frame is copied at each switch, so it is kept small. */
WR_UNSANITIZED static void body(wr_fibers *fibers)
{
    wr_runner *runner = WR_CONTAINER(fibers, wr_runner, fibers);

    if (runner->scheduled)
        runner->grid->function->kernel.invoke(runner->grid->args);
    else
        run_plain_blocks(runner);
    runner->exited = true;
    wr_fibers_switch(fibers);
}

static void explain_deadlock(wr_runner *runner)
{
    unsigned waiting, missing;

    wr_schedule_blame(&runner->schedule, &waiting, &missing);
    set_three(runner->place.thread, wr_position(waiting, runner->grid->block));
    wr_runner_fault(runner,
                    "deadlock: a warp function with mask 0x%08x waits for lane %u, which waits at "
                    "__syncthreads or under another mask",
                    (unsigned)runner->schedule.offers[waiting].mask, missing);
}

static void *run_extra_thread(void *data)
{
    share blocks = *(share *)data;

    free(data);
    if (!work(blocks, false, 0))
        wr_grid_fault(blocks.grid, NO_THREAD);
    return NULL;
}

static bool blocks_are_left(const wr_runner *runner)
{
    const wr_grid *grid = runner->grid;

    return runner->next_block < wr_min(runner->batch_end, grid->block_count) ||
           atomic_load(&grid->next_block) < grid->block_count;
}

/* The thread inherits this one's mask of signals, and counts as running from now. */
static void start_extra_thread(wr_runner *runner)
{
    wr_grid *grid = runner->grid;
    share *blocks = malloc(sizeof(*blocks));

    wr_grid_count_runner(grid, 1);
    if (blocks != NULL && WR_ARRAY_RESERVE(&runner->extra_threads, 1)) {
        *blocks = (share){grid, runner->next_block, runner->batch_end};
        if (pthread_create(&runner->extra_threads.items[runner->extra_threads.count], NULL,
                           run_extra_thread, blocks) == 0) {
            runner->extra_threads.count++;
            runner->next_block = runner->batch_end;
            return;
        }
    }
    free(blocks);
    wr_grid_fault(grid, NO_THREAD);
}

/* No thread of the grid does anything but poll. They may wait for a lane that waits for them to
 * rejoin it, for a block that has not started, or for another kernel or the host. */
static void end_stall(wr_runner *runner)
{
    wr_grid *grid = runner->grid;
    bool holds_lanes = runner->schedule.held_rounds >= STALLED_ROUNDS;

    if (holds_lanes && runner->schedule.patience == WR_PATIENT)
        atomic_store(&grid->patience, WR_PATIENT_FOR_VALUES);
    else if (blocks_are_left(runner) &&
             atomic_fetch_add(&grid->extra_threads, 1) < MAX_EXTRA_THREADS)
        start_extra_thread(runner);
    else if (holds_lanes && runner->held_since == 0)
        runner->held_since = wr_clock_ns();
    else if (holds_lanes && wr_clock_ns() - runner->held_since > PATIENCE_NS)
        atomic_store(&grid->patience, WR_IMPATIENT);
}

static void note_polling(wr_runner *runner)
{
    if (runner->schedule.held_rounds == 0)
        runner->held_since = 0;
    if (++runner->polled_rounds % STALLED_ROUNDS == 0) {
        (void)sched_yield();
        if (wr_grid_all_stalled(runner->grid, &runner->stall))
            end_stall(runner);
    }
    runner->schedule.patience = atomic_load(&runner->grid->patience);
}

static void note_progress(wr_runner *runner)
{
    runner->polled_rounds = 0;
    runner->stall = (wr_stall){0};
}

static void wait_for_grid(wr_runner *runner)
{
    if (blocks_are_left(runner))
        start_extra_thread(runner);
    if (runner->probe != NULL) {
        wr_race_settle(&runner->probe->races);
        wr_block_order_reach_grid(&runner->probe->races.order);
    }
    wr_grid_sync(runner->grid);
    if (runner->probe != NULL)
        wr_block_order_pass_grid(&runner->probe->races.order);
    note_progress(runner);
}

/* The next thread after an outcome of the schedule that is none, or -1 if the block is over. */
WR_NOINLINE static int go_on(wr_runner *runner, int next)
{
    for (; next < 0; next = wr_schedule_next(&runner->schedule)) {
        if (next == WR_SCHEDULE_POLLED)
            note_polling(runner);
        else if (next == WR_SCHEDULE_GRID)
            wait_for_grid(runner);
        else if (next == WR_SCHEDULE_STUCK)
            explain_deadlock(runner);
        if (next == WR_SCHEDULE_DONE || wr_grid_has_faulted(runner->grid))
            return -1;
    }
    return next;
}

static inline bool put_away(wr_runner *runner, const void *frame)
{
    struct wr_waiter *waiter = &runner->waiters[runner->thread];

    if (runner->exited) {
        runner->exited = false;
        note_progress(runner);
        wr_schedule_exit(&runner->schedule, runner->thread);
        return !wr_grid_has_faulted(runner->grid);
    }
    if (WR_UNLIKELY(!wr_fiber_save(&runner->fibers, &waiter->fiber, frame))) {
        wr_runner_fault(runner, "no host memory left for the stack of a waiting thread");
        return false;
    }
    waiter->scope = *runner->place.scope;
    return true;
}

/* Threads start in order, so each one's place follows from that of the one before. */
static void start_thread(wr_runner *runner)
{
    unsigned *index = runner->waiters[runner->thread].index;
    weir_dim3 size = runner->grid->block;
    const unsigned *before = runner->waiters[runner->thread - 1].index;
    bool wraps_x = before[0] + 1 == size.x, wraps_y = wraps_x && before[1] + 1 == size.y;

    runner->started++;
    runner->place.thread[0] = index[0] = wraps_x ? 0 : before[0] + 1;
    runner->place.thread[1] = index[1] = wraps_y ? 0 : before[1] + wraps_x;
    runner->place.thread[2] = index[2] = before[2] + wraps_y;
    *runner->place.scope = NULL;
}

static inline void resume(wr_runner *runner, const struct wr_waiter *waiter)
{
    memcpy(runner->place.thread, waiter->index, sizeof(waiter->index));
    *runner->place.scope = waiter->scope;
    runner->fibers.result = *waiter->result;
}

WR_NOINLINE static void *choose_any(wr_runner *runner, void *frame)
{
    wr_fibers *fibers = &runner->fibers;

    if (WR_UNLIKELY(frame == NULL))
        return wr_fiber_start(fibers);
    if (WR_UNLIKELY(!runner->scheduled || !put_away(runner, frame)))
        return fibers->home;

    int next = wr_schedule_next(&runner->schedule);
    if (WR_UNLIKELY(next < 0) && (next = go_on(runner, next)) < 0) {
        runner->scheduled = false;
        *runner->place.scope = NULL;
        return wr_fiber_start(fibers);
    }
    runner->thread = (unsigned)next;
    if (runner->probe != NULL)
        wr_probe_enter(runner->probe, runner->thread);
    if (runner->thread == runner->started) {
        start_thread(runner);
        return wr_fiber_start(fibers);
    }
    resume(runner, &runner->waiters[next]);
    return wr_fiber_restore(fibers, &runner->waiters[next].fiber);
}

WR_NOINLINE static void *enter_probe(wr_runner *runner, void *frame)
{
    wr_probe_enter(runner->probe, runner->thread);
    return frame;
}

/* Nearly always, a thread waits where the next one does. */
static void *choose(wr_fibers *fibers, void *frame)
{
    wr_runner *runner = WR_CONTAINER(fibers, wr_runner, fibers);
    unsigned next = runner->thread + 1;
    struct wr_waiter *waiter = &runner->waiters[runner->thread];

    if (!runner->scheduled || runner->exited || next == runner->started ||
        !wr_schedule_is_next(&runner->schedule, next) ||
        !wr_fiber_can_swap(fibers, &waiter[0].fiber, &waiter[1].fiber, frame))
        return choose_any(runner, frame);
    wr_schedule_pass(&runner->schedule);
    waiter->scope = *runner->place.scope;
    runner->thread = next;
    resume(runner, &waiter[1]);
    wr_fiber_swap(fibers, &waiter[0].fiber, &waiter[1].fiber, frame);
    return WR_UNLIKELY(runner->probe != NULL) ? enter_probe(runner, frame) : frame;
}

void wr_runner_schedule(wr_runner *runner)
{
    const unsigned *index = runner->place.thread;
    weir_dim3 size = runner->grid->block;

    runner->scheduled = true;
    runner->thread = (index[2] * size.y + index[1]) * size.x + index[0];
    runner->started = runner->thread + 1;
    memcpy(runner->waiters[runner->thread].index, index, 3 * sizeof(*index));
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

static uintptr_t thread_locals(const wr_runner *runner)
{
    return (uintptr_t)runner->place.thread - runner->grid->function->module->local_offset;
}

static bool attach_probe(wr_runner *runner)
{
    wr_grid *grid = runner->grid;

    if (runner->own_probe == NULL && (runner->own_probe = calloc(1, sizeof(wr_probe))) == NULL) {
        wr_inspection_run_out(grid->inspection);
        return false;
    }
    wr_probe *probe = runner->probe = runner->own_probe;
    probe->stack = (uintptr_t)runner->fibers.bottom;
    probe->stack_end = (uintptr_t)runner->fibers.top;
    probe->thread_locals = thread_locals(runner);
    wr_probe_begin(probe, grid->inspection, runner->schedule.warp_shift);
    runner->schedule.order = &probe->races.order;
    return true;
}

static bool prepare(wr_runner *runner, share blocks)
{
    wr_grid *grid = runner->grid = blocks.grid;
    const wr_host_module *module = grid->function->module;

    runner->next_block = blocks.next_block;
    runner->batch_end = blocks.batch_end;
    runner->scheduled = runner->exited = runner->in_block = false;
    runner->held_since = 0;
    note_progress(runner);
    runner->place = (wr_abi_place){.scope = &runner->no_scope};
    module->abi.locate(&runner->place);
    /* On this thread's first visit. Later, as on a GPU, it holds what the last block left. */
    if (runner->place.block_size[0] == 0 && grid->function->kernel.flags != 0)
        wr_host_module_poison_shared(module, thread_locals(runner));
    set_three(runner->place.block_size, grid->block);
    set_three(runner->place.grid_size, grid->size);
    *runner->place.scope = NULL;
    runner->schedule.warp_shift = (unsigned)__builtin_ctz(grid->function->warp_size);
    runner->schedule.patience = WR_PATIENT;
    runner->schedule.order = NULL;
    runner->probe = NULL;
    return grid->inspection == NULL || attach_probe(runner);
}

/* The caller has counted it among the grid's runners. False if there was no runner for it. */
static bool work(share blocks, bool must, uint64_t deadline)
{
    wr_runner *runner = take_idle(false);

    if (runner == NULL && (runner = make_runner()) == NULL)
        runner = take_idle(must);
    if (runner != NULL && prepare(runner, blocks)) {
        runner->deadline = deadline;
        wr_current_runner = runner;
        uint64_t arithmetic = swap_arithmetic(DEFAULT_ARITHMETIC);
        wr_fibers_run(&runner->fibers);
        swap_arithmetic(arithmetic);
        wr_current_runner = NULL;
        if (runner->probe != NULL)
            wr_probe_end(runner->probe);
    }
    wr_grid_count_runner(blocks.grid, -1);
    if (runner == NULL)
        return false;
    while (runner->extra_threads.count != 0)
        pthread_join(runner->extra_threads.items[--runner->extra_threads.count], NULL);
    make_idle(runner);
    return true;
}

void wr_runner_work(wr_grid *grid, bool must, uint64_t deadline)
{
    wr_grid_count_runner(grid, 1);
    (void)work((share){.grid = grid}, must, deadline);
}

void wr_runner_stop(void)
{
    for (wr_runner *runner; (runner = take_idle(false)) != NULL; free(runner)) {
        for (size_t i = 0; i < WR_COUNT(runner->waiters); i++)
            free(runner->waiters[i].fiber.bytes);
        free(runner->extra_threads.items);
        free(runner->own_probe);
        wr_fibers_close(&runner->fibers);
    }
    pool.reserved = false;
}
