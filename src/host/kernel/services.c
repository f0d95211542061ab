#include "host/kernel/services.h"

#include "host/kernel/heap.h"
#include "host/kernel/runner.h"

#include <sched.h>
#include <stdarg.h>
#include <stdio.h>

WR_UNSANITIZED static unsigned barrier(int vote)
{
    wr_runner *runner = wr_current_runner;

    wr_runner_will_wait(runner);
    runner->schedule.votes += vote != 0;
    wr_fibers_switch(&runner->fibers);
    return runner->schedule.last_votes;
}

WR_UNSANITIZED static unsigned long long warp(unsigned operation, unsigned mask,
                                              unsigned long long value, unsigned source_lane)
{
    wr_runner *runner = wr_current_runner;

    wr_runner_will_wait(runner);
    wr_schedule_offer(&runner->schedule, runner->thread, operation, mask, value);
    wr_fibers_switch(&runner->fibers);
    return wr_schedule_result(&runner->schedule, runner->thread, operation, source_lane);
}

/* The thread polls for something that another thread, of this block or any other, is to do. */
WR_UNSANITIZED static void pause_thread(void)
{
    wr_runner *runner = wr_current_runner;

    if (atomic_load(&runner->grid->faulted))
        wr_runner_end_thread(runner);
    (void)sched_yield();
    wr_runner_will_wait(runner);
    wr_schedule_pause(&runner->schedule, runner->thread);
    wr_fibers_switch(&runner->fibers);
}

WR_UNSANITIZED static void fault(const char *condition, const char *file, unsigned line,
                                 const char *function)
{
    wr_runner *runner = wr_current_runner;

    if (condition != NULL)
        wr_runner_fault(runner, "%s:%u: %s: assertion `%s` failed", file, line, function,
                        condition);
    else if (file != NULL)
        wr_runner_fault(runner, "%s:%u: %s: trap", file, line, function);
    else
        wr_runner_fault(runner, "abort");
    wr_runner_end_thread(runner);
}

WR_PRINTF(1, 0) static int print(const char *format, va_list arguments)
{
    atomic_store(&wr_current_runner->grid->printed, true);
    return vprintf(format, arguments);
}

WR_UNSANITIZED static void release(void *ptr)
{
    if (ptr == NULL || wr_heap_release(ptr))
        return;
    wr_runner_fault(wr_current_runner, "free of %p, which is not from a kernel's malloc", ptr);
    wr_runner_end_thread(wr_current_runner);
}

WR_UNSANITIZED static void touch(const volatile void *ptr, size_t size, unsigned kind,
                                 const void *code)
{
    wr_runner *runner = wr_current_runner;

    /* A module's destructors run outside any launch. */
    if (runner != NULL && size != 0 &&
        !wr_probe_touch(&runner->probe, (uintptr_t)ptr, size, kind, code))
        wr_runner_end_thread(runner);
}

/* The simulated clock runs at 1 GHz. */
static unsigned long long read_clock(void)
{
    return wr_clock_ns();
}

wr_abi_services wr_host_services(void)
{
    return (wr_abi_services){.barrier = barrier,
                             .warp = warp,
                             .pause = pause_thread,
                             .fault = fault,
                             .print = print,
                             .allocate = wr_heap_allocate,
                             .release = release,
                             .clock = read_clock,
                             .touch = touch};
}
