#include "host/kernel/probe.h"

#include "host/kernel/heap.h"
#include "host/kernel/runner.h"

#define NO_MEMORY "no host memory left to record what it touches"

/* Static thread-local storage is at the same offset in every thread. */
static WR_THREAD_LOCAL wr_abi_site *current_sites;

void wr_probe_begin(wr_runner *runner)
{
    current_sites = runner->probe.sites;
}

static void mark_run(wr_abi_site *site)
{
    if (site->marks.bits != 0 && site->run != site->run_end)
        wr_marks_set(site->marks, site->run, site->run_end - site->run);
}

void wr_probe_end(wr_runner *runner)
{
    wr_probe *probe = &runner->probe;
    wr_grid *grid = runner->grid;

    current_sites = NULL;
    while (probe->used_count != 0) {
        wr_abi_site *site = &probe->sites[probe->used[--probe->used_count]];

        mark_run(site);
        *site = (wr_abi_site){0};
    }
    if (runner->probe.footprint.count == 0)
        return;
    pthread_mutex_lock(&grid->footprint_lock);
    bool merged = wr_footprint_merge(&grid->footprint, &runner->probe.footprint);
    pthread_mutex_unlock(&grid->footprint_lock);
    if (!merged)
        wr_grid_fault(grid, NO_MEMORY);
}

static bool covers(const wr_abi_site *site, uintptr_t address, size_t size)
{
    return address >= site->begin && address < site->end && size <= site->end - address;
}

/* The memory that no other operation can name: the stack, shared memory and the arguments. */
static bool find_private(const wr_runner *runner, uintptr_t address, size_t size, wr_abi_site *site)
{
    const wr_grid *grid = runner->grid;
    const wr_host_module *module = grid->function->module;
    uintptr_t shared = (uintptr_t)runner->place.thread - module->local_offset;
    const wr_abi_site places[] = {
        {.begin = (uintptr_t)runner->fibers.bottom, .end = (uintptr_t)runner->fibers.top},
        {.begin = shared, .end = shared + module->local_size},
        {.begin = (uintptr_t)grid->args, .end = (uintptr_t)grid->args + grid->argument_bytes},
        {.end = grid->observer == NULL ? UINTPTR_MAX : 0}};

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
static bool aim(wr_runner *runner, wr_abi_site *site, uintptr_t address, size_t size, unsigned kind)
{
    wr_footprint *footprint = &runner->probe.footprint;
    wr_abi_marks marks;

    if (find_private(runner, address, size, site))
        return true;
    wr_region *region = wr_footprint_find(footprint, address, size);
    if (region == NULL) {
        uintptr_t begin = 0, end = 0;
        verdict found = judge(runner->grid, address, size, kind, &begin, &end);

        if (found == UNREPORTED)
            *site = (wr_abi_site){.begin = begin, .end = end};
        if (found != REPORTED)
            return found == UNREPORTED;
        region = wr_footprint_add(footprint, begin, end);
    }
    if (region == NULL || !wr_region_marks(region, kind, &marks)) {
        wr_grid_fault(runner->grid, NO_MEMORY);
        return false;
    }
    *site = (wr_abi_site){.begin = region->begin, .end = region->end, .marks = marks};
    return true;
}

static bool record(wr_runner *runner, size_t index, uintptr_t address, size_t size, unsigned kind)
{
    wr_probe *probe = &runner->probe;
    wr_abi_site *site = &probe->sites[index];
    bool fresh = site->end == 0, known = covers(site, address, size);

    if (known && address == site->run_end) {
        site->run_end += size;
        return true;
    }
    mark_run(site);
    if (!known && !aim(runner, site, address, size, kind))
        return false;
    if (fresh)
        probe->used[probe->used_count++] = (uint16_t)index;
    /* The run starts empty, so that the module marks by itself an access that does not extend it.
     */
    if (site->marks.bits != 0)
        wr_marks_set(site->marks, address, size);
    site->run = site->run_end = address + size;
    return true;
}

WR_UNSANITIZED void wr_probe_touch(const volatile void *ptr, size_t size, unsigned kind,
                                   const void *code)
{
    wr_runner *runner = wr_current_runner;

    /* A module's destructors run outside any launch. */
    if (runner != NULL && size != 0 &&
        !record(runner, WR_ABI_SITE(kind, code), (uintptr_t)ptr, size, kind))
        wr_runner_end_thread(runner);
}

ptrdiff_t wr_probe_sites_offset(void)
{
#ifdef WR_ABI_THREAD_POINTER
    uintptr_t thread;

    WR_ABI_THREAD_POINTER(thread);
    return (ptrdiff_t)((uintptr_t)&current_sites - thread);
#else
    return 0;
#endif
}
