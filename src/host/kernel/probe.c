#include "host/kernel/probe.h"

#include "host/kernel/heap.h"

#define NO_MEMORY "no host memory left to record what it touches"

static void mark_run(wr_probe_site *site)
{
    if (site->marks.bits != 0 && site->run != site->run_end)
        wr_marks_set(site->marks, site->run, site->run_end - site->run);
}

void wr_probe_end(wr_probe *probe)
{
    wr_grid *grid = probe->grid;

    while (probe->used_count != 0) {
        wr_probe_site *site = &probe->sites[probe->used[--probe->used_count]];

        mark_run(site);
        *site = (wr_probe_site){0};
    }
    if (probe->footprint.count == 0)
        return;
    pthread_mutex_lock(&grid->footprint_lock);
    bool merged = wr_footprint_merge(&grid->footprint, &probe->footprint);
    pthread_mutex_unlock(&grid->footprint_lock);
    if (!merged)
        wr_grid_fault(grid, NO_MEMORY);
}

static bool covers(const wr_probe_site *site, uintptr_t address, size_t size)
{
    return address >= site->begin && address < site->end && size <= site->end - address;
}

/* The memory that no other operation can name: the stack, shared memory and the arguments. */
static bool find_private(const wr_probe *probe, uintptr_t address, size_t size, wr_probe_site *site)
{
    const wr_grid *grid = probe->grid;
    const wr_probe_site places[] = {
        {.begin = probe->stack, .end = probe->stack_end},
        {.begin = probe->shared, .end = probe->shared + grid->function->module->local_size},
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
        grid->observer->admit(
            grid->observer, &(wr_kernel_access){.access = access, .address = address, .size = size},
            begin, end))
        return REPORTED;
    return REFUSED;
}

/* Points the site at the memory that holds the access. False if it must not be carried out. */
static bool aim(wr_probe *probe, wr_probe_site *site, uintptr_t address, size_t size, unsigned kind)
{
    wr_footprint *footprint = &probe->footprint;
    wr_marks marks;

    if (find_private(probe, address, size, site))
        return true;
    wr_region *region = wr_footprint_find(footprint, address, size);
    if (region == NULL) {
        uintptr_t begin = 0, end = 0;
        verdict found = judge(probe->grid, address, size, kind, &begin, &end);

        if (found == UNREPORTED)
            *site = (wr_probe_site){.begin = begin, .end = end};
        if (found != REPORTED)
            return found == UNREPORTED;
        region = wr_footprint_add(footprint, begin, end);
    }
    if (region == NULL || !wr_region_marks(region, kind, &marks)) {
        wr_grid_fault(probe->grid, NO_MEMORY);
        return false;
    }
    *site = (wr_probe_site){.begin = region->begin, .end = region->end, .marks = marks};
    return true;
}

bool wr_probe_touch(wr_probe *probe, uintptr_t address, size_t size, unsigned kind,
                    const void *code)
{
    /* Calls to hooks are at least 8 bytes apart. */
    size_t index = kind * WR_PROBE_SITES + ((uintptr_t)code >> 3) % WR_PROBE_SITES;
    wr_probe_site *site = &probe->sites[index];
    bool fresh = site->end == 0, known = covers(site, address, size);

    if (known && address == site->run_end) {
        site->run_end += size;
        return true;
    }
    mark_run(site);
    if (!known && !aim(probe, site, address, size, kind))
        return false;
    if (fresh)
        probe->used[probe->used_count++] = (uint16_t)index;
    site->run = address;
    site->run_end = address + size;
    return true;
}
