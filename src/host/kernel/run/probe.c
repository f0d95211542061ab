#include "host/kernel/run/probe.h"

#include "host/kernel/run/heap.h"
#include "host/kernel/run/runner.h"

#include <string.h>

#define NO_MEMORY "no host memory left to record what it touches"

void wr_probe_begin(wr_runner *runner)
{
    wr_probe *probe = &runner->probe;

    if (probe->sites_used)
        memset(probe->sites, 0, sizeof(probe->sites));
    probe->sites_used = false;
}

void wr_probe_end(wr_runner *runner)
{
    wr_grid *grid = runner->grid;

    if (runner->probe.footprint.count == 0)
        return;
    pthread_mutex_lock(&grid->footprint_lock);
    bool merged = wr_footprint_merge(&grid->footprint, &runner->probe.footprint);
    pthread_mutex_unlock(&grid->footprint_lock);
    if (!merged)
        wr_grid_fault(grid, NO_MEMORY);
}

WR_UNSANITIZED static inline bool covers(const wr_site *site, uintptr_t address, size_t size)
{
    uintptr_t offset = address - site->begin;

    return offset < site->length && size <= site->length - offset;
}

/* The memory that no other operation can name: the stack, shared memory and the arguments. */
static bool find_private(const wr_runner *runner, uintptr_t address, size_t size, wr_site *site)
{
    const wr_grid *grid = runner->grid;
    const wr_host_module *module = grid->function->module;
    const wr_site places[] = {
        {.begin = (uintptr_t)runner->fibers.bottom, .length = WR_FIBER_STACK_BYTES},
        {.begin = (uintptr_t)runner->place.thread - module->local_offset,
         .length = module->local_size},
        {.begin = (uintptr_t)grid->args, .length = grid->argument_bytes},
        {.length = grid->observer == NULL ? UINTPTR_MAX : 0}};

    for (size_t i = 0; i < WR_COUNT(places); i++) {
        if (covers(&places[i], address, size)) {
            *site = places[i];
            return true;
        }
    }
    return false;
}

typedef enum verdict { REFUSED, UNREPORTED, REPORTED } verdict;

static verdict judge(const wr_grid *grid, uintptr_t address, size_t size, unsigned kind,
                     uintptr_t *begin, uintptr_t *end)
{
    wr_module_part part = wr_host_module_part(grid->function->module, address, size, begin, end);
    unsigned access = wr_access_of(kind);

    if (part == WR_MODULE_VARIABLE)
        return REPORTED;
    if (part == WR_MODULE_CONSTANTS && !(access & WEIR_WRITE))
        return UNREPORTED;
    if (wr_heap_find(address, begin, end) && size <= *end - address)
        return UNREPORTED;
    if (grid->observer != NULL &&
        grid->observer->admit(grid->observer, address, size, access, begin, end))
        return REPORTED;
    return REFUSED;
}

/* Points the site at the memory that holds the access. False if it must not be carried out. */
static bool aim(wr_runner *runner, wr_site *site, uintptr_t address, size_t size, unsigned kind)
{
    wr_footprint *footprint = &runner->probe.footprint;
    wr_marks marks;

    runner->probe.sites_used = true;
    if (find_private(runner, address, size, site))
        return true;
    wr_region *region = wr_footprint_find(footprint, address, size);
    if (region == NULL) {
        uintptr_t begin = 0, end = 0;
        verdict found = judge(runner->grid, address, size, kind, &begin, &end);

        if (found == UNREPORTED)
            *site = (wr_site){.begin = begin, .length = end - begin};
        if (found != REPORTED)
            return found == UNREPORTED;
        region = wr_footprint_add(footprint, begin, end);
    }
    if (region == NULL || !wr_region_marks(region, kind, &marks)) {
        wr_grid_fault(runner->grid, NO_MEMORY);
        return false;
    }
    *site = (wr_site){region->begin, region->end - region->begin, marks};
    return true;
}

/* Calls to hooks are at least 8 bytes apart. */
WR_UNSANITIZED static inline wr_site *site_of(wr_runner *runner, unsigned kind, const void *code)
{
    return &runner->probe.sites[kind][((uintptr_t)code >> 3) % WR_PROBE_SITES];
}

WR_UNSANITIZED __attribute__((noinline)) void wr_probe_touch(const volatile void *ptr, size_t size,
                                                             unsigned kind, const void *code)
{
    wr_runner *runner = wr_current_runner;
    uintptr_t address = (uintptr_t)ptr;

    /* A module's destructors run outside any launch. */
    if (runner == NULL || size == 0)
        return;
    wr_site *site = site_of(runner, kind, code);
    if (!covers(site, address, size) && !aim(runner, site, address, size, kind))
        wr_runner_end_thread(runner);
    else if (site->marks.bits != 0)
        wr_marks_set(site->marks, address, size);
}

/* The whole cost of observing is here, so it handles only an aligned word in the expected place. */
WR_UNSANITIZED __attribute__((always_inline)) static inline void
touch_word(const void *ptr, size_t size, unsigned kind, const void *code)
{
    wr_runner *runner = wr_current_runner;
    uintptr_t address = (uintptr_t)ptr;

    if (WR_LIKELY(runner != NULL)) {
        const wr_site *site = site_of(runner, kind, code);
        wr_marks marks = site->marks;

        if (WR_LIKELY(covers(site, address, size) && address % size == 0)) {
            if (marks.bits == 0)
                return;
            *(unsigned char *)(marks.bits + (address >> 3)) |= ((1U << size) - 1) << (address & 7);
            *(unsigned char *)(marks.used + (address >> WR_CHUNK_SHIFT)) = 1;
            return;
        }
    }
    wr_probe_touch(ptr, size, kind, code);
}

#define WORD_HOOKS(size)                                                                           \
    WR_UNSANITIZED void wr_probe_read##size(const void *address, const void *site)                 \
    {                                                                                              \
        touch_word(address, size, WR_ABI_READ, site);                                              \
    }                                                                                              \
    WR_UNSANITIZED void wr_probe_write##size(const void *address, const void *site)                \
    {                                                                                              \
        touch_word(address, size, WR_ABI_WRITE, site);                                             \
    }

WORD_HOOKS(1)
WORD_HOOKS(2)
WORD_HOOKS(4)
WORD_HOOKS(8)
