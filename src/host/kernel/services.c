#include "host/kernel/services.h"

#include "host/kernel/heap.h"
#include "host/kernel/runner.h"

#include <stdarg.h>
#include <stdio.h>

/* NULL also while a module's destructors run, outside any launch. */
static wr_probe *current_probe(void)
{
    return wr_current_runner != NULL ? wr_current_runner->probe : NULL;
}

/* Here and below, the rare cases have functions of their own, so that the usual one saves no
 * registers. */
WR_UNSANITIZED WR_INLINE uint64_t wait_at_barrier(wr_runner *runner, int vote)
{
    if (vote != 0)
        runner->schedule.votes++;
    runner->waiters[runner->thread].result = &runner->schedule.last_votes;
    return wr_fibers_switch(&runner->fibers);
}

WR_UNSANITIZED WR_NOINLINE static uint64_t reach_barrier_slowly(int vote, unsigned line,
                                                                const void *code)
{
    wr_runner *runner = wr_current_runner;

    wr_runner_will_wait(runner);
    if (runner->probe != NULL && code != NULL)
        wr_probe_arrive(runner->probe, runner->schedule.barriers, line, code);
    return wait_at_barrier(runner, vote);
}

WR_UNSANITIZED static unsigned long long barrier_at(int vote, unsigned line, const void *code)
{
    wr_runner *runner = wr_current_runner;

    if (WR_UNLIKELY(!runner->scheduled || runner->probe != NULL))
        return reach_barrier_slowly(vote, line, code);
    return wait_at_barrier(runner, vote);
}

WR_UNSANITIZED static unsigned barrier(int vote)
{
    return (unsigned)barrier_at(vote, 0, NULL);
}

WR_UNSANITIZED static void grid_barrier(unsigned line, const void *code)
{
    wr_runner *runner = wr_current_runner;

    if (!runner->grid->cooperative) {
        wr_runner_fault(runner, "the grid's barrier needs a cooperative launch");
        wr_runner_end_thread(runner);
    }
    wr_runner_will_wait(runner);
    runner->schedule.for_grid = true;
    (void)barrier_at(0, line, code);
}

WR_INLINE void fill_offer(wr_runner *runner, unsigned operation, wr_lanes mask, uint64_t value,
                          unsigned source_lane)
{
    wr_offer *offer = &runner->schedule.offers[runner->thread];

    offer->value = value;
    offer->mask = mask;
    offer->operation = operation;
    offer->source = source_lane & ((1U << runner->schedule.warp_shift) - 1);
    runner->waiters[runner->thread].result = &offer->result;
}

WR_UNSANITIZED WR_NOINLINE static uint64_t offer_slowly(unsigned operation, wr_lanes mask,
                                                        uint64_t value, unsigned source_lane)
{
    wr_runner *runner = wr_current_runner;

    wr_runner_will_wait(runner);
    fill_offer(runner, operation, mask, value, source_lane);
    if (wr_schedule_heeds_mask(&runner->schedule, operation))
        wr_schedule_offer_masked(&runner->schedule, runner->thread);
    else
        wr_schedule_offer_unmasked(&runner->schedule, runner->thread, *runner->place.scope);
    return wr_fibers_switch(&runner->fibers);
}

WR_UNSANITIZED static unsigned long long wide_warp(unsigned operation, unsigned long long mask,
                                                   unsigned long long value, unsigned source_lane)
{
    wr_runner *runner = wr_current_runner;

    if (WR_UNLIKELY(!runner->scheduled || !wr_schedule_heeds_mask(&runner->schedule, operation)))
        return offer_slowly(operation, mask, value, source_lane);
    fill_offer(runner, operation, mask, value, source_lane);
    wr_schedule_offer_masked(&runner->schedule, runner->thread);
    return wr_fibers_switch(&runner->fibers);
}

WR_UNSANITIZED static unsigned long long warp(unsigned operation, unsigned mask,
                                              unsigned long long value, unsigned source_lane)
{
    if (operation & WR_ABI_UNMASKED)
        return wide_warp(operation | mask << WR_ABI_LINE_SHIFT, WR_ALL_LANES, value, source_lane);
    return wide_warp(operation, mask, value, source_lane);
}

/* The thread polls for something that another thread, of this block or any other, is to do. */
WR_UNSANITIZED static void pause_thread(void)
{
    wr_runner *runner = wr_current_runner;

    wr_runner_will_wait(runner);
    runner->waiters[runner->thread].result = &runner->schedule.last_votes; /* any will do */
    wr_schedule_pause(&runner->schedule, runner->thread, *runner->place.scope);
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

static void *allocate_aligned(size_t size, size_t alignment)
{
    const wr_probe *probe = current_probe();
    void *block = wr_heap_allocate(size, alignment, probe != NULL ? probe->inspection->number : 0);

    return probe != NULL && block != NULL ? wr_poison(block, size) : block;
}

static void *allocate(size_t size)
{
    return allocate_aligned(size, 1);
}

WR_UNSANITIZED static void release(void *ptr)
{
    const wr_probe *probe = current_probe();

    if (ptr == NULL || (probe != NULL && wr_inspection_free_later(probe->inspection, ptr)) ||
        wr_heap_release(ptr))
        return;
    wr_runner_fault(wr_current_runner, "free of %p, which is not from a kernel's malloc", ptr);
    wr_runner_end_thread(wr_current_runner);
}

WR_UNSANITIZED WR_NOINLINE static void touch_slowly(uintptr_t address, size_t size, unsigned kind,
                                                    const void *code)
{
    if (size != 0 && !wr_probe_touch(current_probe(), address, size, kind, code))
        wr_runner_end_thread(wr_current_runner);
}

WR_UNSANITIZED WR_NOINLINE static void touch_shadowed(uintptr_t address, size_t size, unsigned kind,
                                                      const void *code, wr_probe *probe,
                                                      wr_probe_site *site)
{
    if (kind == WR_ABI_READ ? wr_probe_stamp(probe, site, address, size, false)
                            : wr_probe_stamp(probe, site, address, size, true))
        wr_probe_mark(site, address, size);
    else
        touch_slowly(address, size, kind, code);
}

WR_UNSANITIZED static void touch(const volatile void *ptr, size_t size, unsigned kind,
                                 const void *code)
{
    wr_probe *probe = current_probe();
    uintptr_t address = (uintptr_t)ptr;
    wr_probe_site *site = NULL;

    if (WR_UNLIKELY(probe == NULL))
        return;
    if (kind == WR_ABI_READ)
        site = wr_probe_known_site(probe, address, size, false, code);
    else if (kind == WR_ABI_WRITE)
        site = wr_probe_known_site(probe, address, size, true, code);
    if (WR_UNLIKELY(site == NULL))
        touch_slowly(address, size, kind, code);
    else if (site->memory.view.cells == NULL)
        wr_probe_mark(site, address, size);
    else
        touch_shadowed(address, size, kind, code, probe, site);
}

static void fence(void)
{
    if (current_probe() != NULL)
        wr_block_order_release(&current_probe()->races.order);
}

WR_UNSANITIZED static void misaligned(const void *ptr, size_t alignment, int writes,
                                      const char *type, const void *code)
{
    if (current_probe() != NULL &&
        !wr_probe_misaligned(current_probe(), (uintptr_t)ptr, alignment, writes, type, code))
        wr_runner_end_thread(wr_current_runner);
}

static void bad_cast(const char *type, const void *code)
{
    if (current_probe() != NULL)
        wr_probe_bad_cast(current_probe(), type, code);
}

static void bad_mask(unsigned long long mask, const void *code)
{
    if (current_probe() != NULL)
        wr_probe_bad_mask(current_probe(), mask, code);
}

/* The simulated clock runs at 1 GHz. */
static unsigned long long read_clock(void)
{
    return wr_clock_ns();
}

const wr_abi_services wr_host_services = {.barrier = barrier,
                                          .warp = warp,
                                          .pause = pause_thread,
                                          .fault = fault,
                                          .print = print,
                                          .allocate = allocate,
                                          .release = release,
                                          .clock = read_clock,
                                          .touch = touch,
                                          .barrier_at = barrier_at,
                                          .grid_barrier = grid_barrier,
                                          .wide_warp = wide_warp,
                                          .allocate_aligned = allocate_aligned,
                                          .fence = fence,
                                          .misaligned = misaligned,
                                          .bad_cast = bad_cast,
                                          .bad_mask = bad_mask};
