#include "host/kernel/probe.h"

#include "host/kernel/heap.h"

#include <stdio.h>

enum { SITES_IN_A_SLOT = 8, SHADOWED_READS = 16384, DETAIL_BYTES = 160 };

#define FOR_SITES(site, probe)                                                                     \
    for (size_t slot = 0; slot < (probe)->used_count; slot++)                                      \
        for (wr_probe_site * (site) = (probe)->slots[(probe)->used[slot]]; (site) != NULL;         \
             (site) = (site)->next)

static wr_grid *grid_of(const wr_probe *probe)
{
    return probe->inspection->grid;
}

static wr_kernel_access describe(const wr_probe *probe, uintptr_t address, size_t size,
                                 unsigned kind, const void *code)
{
    const wr_grid *grid = grid_of(probe);

    return (wr_kernel_access){code,
                              wr_position(probe->races.block, grid->size),
                              wr_position(wr_stamp_thread(probe->races.order.stamp), grid->block),
                              wr_access_of(kind),
                              address,
                              size};
}

static wr_sighting sight(const wr_probe *probe, uint64_t stamp, const void *code, unsigned kind,
                         uintptr_t address, size_t size)
{
    return (wr_sighting){stamp | wr_inspection_site(probe->inspection, code, kind, size),
                         probe->races.block, address};
}

static void suspect(const wr_probe *probe, wr_kernel_flaw flaw, const void *code, unsigned kind,
                    uintptr_t address, size_t size, const char *detail)
{
    if (!wr_inspection_wants(probe->inspection, flaw))
        return;
    wr_sighting seen = sight(probe, probe->races.order.stamp, code, kind, address, size);
    wr_inspection_suspect(probe->inspection, flaw, &seen, NULL, detail);
}

void wr_probe_restart_run(wr_probe_site *site, uintptr_t address, size_t size)
{
    if (site->marks.bits != 0 && site->run != site->run_end) {
        wr_marks_set(site->marks, site->run, site->run_end - site->run);
        site->lowest = wr_min(site->lowest, site->run);
        site->highest = wr_max(site->highest, site->run_end);
    }
    site->run = address;
    site->run_end = address + size;
}

static void drop_sites(const wr_probe *probe, wr_probe_site **first)
{
    wr_observer *observer = grid_of(probe)->observer;

    for (wr_probe_site *site; (site = *first) != NULL; free(site)) {
        *first = site->next;
        wr_probe_restart_run(site, 0, 0);
        if (site->lowest < site->highest)
            observer->sampled(observer, &site->sample, site->lowest, site->highest);
    }
}

void wr_probe_begin(wr_probe *probe, wr_inspection *inspection, unsigned warp_shift)
{
    probe->inspection = probe->races.inspection = inspection;
    probe->shadow_changes = 0;
    probe->races.stamp_limit = inspection->stamp_limit;
    probe->races.order.blocks = inspection->blocks;
    probe->races.order.warp_shift = warp_shift;
    memset(probe->races.recent_races, 0, sizeof(probe->races.recent_races));
}

void wr_probe_end(wr_probe *probe)
{
    probe->races.doubt.size = 0; /* after a fault */
    while (probe->used_count != 0)
        drop_sites(probe, &probe->slots[probe->used[--probe->used_count]]);
    for (size_t i = 0; i < probe->shared.count; i++)
        free(probe->shared.items[i].memory.view.cells);
    free(probe->shared.items);
    memset(&probe->shared, 0, sizeof(probe->shared));
}

static size_t cell_bytes(const wr_shared_use *use, unsigned shift)
{
    return ((use->length >> shift) + 1) * sizeof(wr_cell);
}

static void renew(const wr_probe *probe, const wr_shared_use *use)
{
    /* Code that is not inspectable may keep other things there. */
    if (grid_of(probe)->function->kernel.flags & WR_ABI_INSPECTABLE)
        wr_poison((void *)use->memory.begin, use->length);
    if (use->memory.view.cells != NULL)
        memset(use->memory.view.cells, 0, cell_bytes(use, use->memory.view.shift));
}

/* Splits each cell, keeping its stamps. */
static bool narrow(wr_shared_use *use, unsigned shift)
{
    wr_shadow_view *view = &use->memory.view;
    wr_cell *cells = calloc(1, cell_bytes(use, shift));

    if (cells == NULL)
        return false;
    for (size_t i = 0; view->cells != NULL && i <= use->length >> shift; i++)
        memcpy(&cells[i], &view->cells[i >> (view->shift - shift)], sizeof(*cells));
    free(view->cells);
    *view = (wr_shadow_view){cells, UINT64_C(1) << WR_STAMP_BLOCK, shift};
    return true;
}

static wr_shared_use *use_of(const wr_probe *probe, uintptr_t begin)
{
    for (size_t i = 0; i < probe->shared.count; i++)
        if (probe->shared.items[i].memory.begin == begin)
            return &probe->shared.items[i];
    return NULL;
}

static bool is_shadowed(const wr_probe *probe, const wr_probe_site *site)
{
    return (site->marks.bits != 0 || site->memory.shared != NULL) &&
           wr_inspection_wants(probe->inspection, WR_KERNEL_RACE);
}

static void set_element(wr_probe_site *site, size_t element)
{
    site->element = element;
    site->starts = element <= site->length ? site->length - element + 1 : 0;
}

/* Gives the site its memory's shadow, with elements of at most `1 << shift` bytes. */
static void attach(wr_probe *probe, wr_probe_site *site, unsigned shift)
{
    bool written = site->sample.access & WEIR_WRITE;
    wr_shadow_view *view = &site->memory.view;

    if (site->memory.shared == NULL) {
        *view = wr_inspection_shadow(probe->inspection, site->memory.begin, shift, &written);
    } else {
        wr_shared_use *use = use_of(probe, site->memory.begin);

        if (use->memory.view.cells == NULL || shift < use->memory.view.shift) {
            if (!narrow(use, shift))
                wr_inspection_run_out(probe->inspection);
            wr_race_settle(&probe->races);
            probe->shadow_changes--;
        }
        *view = use->memory.view;
        written = true;
    }
    if (written)
        site->reads_left = UINT32_MAX;
    if (site->reads_left == 0)
        view->cells = NULL;
    if (view->cells == NULL)
        set_element(site, site->sample.size);
    else
        set_element(site,
                    site->length >> view->shift < WR_SHADOWED_ELEMENTS ? 1U << view->shift : 0);
}

static void follow_shadows(wr_probe *probe)
{
    unsigned changes = atomic_load(&probe->inspection->shadow_changes);

    if (probe->shadow_changes == changes)
        return;
    FOR_SITES(site, probe)
    if (is_shadowed(probe, site))
        attach(probe, site, WR_WIDEST_ELEMENT_SHIFT);
    probe->shadow_changes = changes;
}

void wr_probe_begin_block(wr_probe *probe, uint64_t block)
{
    for (size_t i = 0; i < probe->shared.count; i++)
        renew(probe, &probe->shared.items[i]);
    follow_shadows(probe);
    probe->first_arrival.number = 0;
    wr_race_begin_block(&probe->races, block);
}

void wr_probe_end_block(wr_probe *probe)
{
    wr_race_settle(&probe->races);
    wr_block_order_end(&probe->races.order);
}

static bool take_if_within(wr_probe_site *site, uintptr_t begin, size_t length)
{
    uintptr_t offset = site->sample.address - begin;

    site->memory.begin = begin;
    site->length = length;
    return offset < length && site->sample.size <= length - offset;
}

/* An overrun lands in the gap that follows each variable, so it can be carried out. */
static void aim_at_overrun(const wr_probe *probe, wr_probe_site *site, unsigned kind)
{
    const wr_kernel_access *access = &site->sample;
    char detail[DETAIL_BYTES];

    wr_race_describe_shared(&site->memory, access->address, access->size, detail, sizeof(detail));
    (void)snprintf(detail + strlen(detail), sizeof(detail) - strlen(detail),
                   ", which has %zu bytes", site->length);
    suspect(probe, WR_KERNEL_SHARED_OVERRUN, access->site, kind, access->address, access->size,
            detail);
    site->memory.shared = NULL;
    (void)take_if_within(site, access->address, access->size);
}

static bool aim_at_shared(wr_probe *probe, wr_probe_site *site, unsigned kind)
{
    const wr_grid *grid = grid_of(probe);
    const wr_shared_variable *variable = wr_host_symbols_shared(
        &grid->function->module->symbols, site->sample.address - probe->thread_locals);
    size_t length = variable->role == WR_SHARED_DYNAMIC ? grid->shared_bytes : variable->size;
    bool within = take_if_within(site, probe->thread_locals + variable->offset, length);

    if (variable->role == WR_SHARED_INTERNAL && within)
        return true;
    site->memory.shared = variable;
    if (!within) {
        aim_at_overrun(probe, site, kind);
        return true;
    }
    site->may_be_poison = true;
    if (use_of(probe, site->memory.begin) != NULL)
        return true;
    if (!WR_ARRAY_ADD(&probe->shared, (wr_shared_use){site->memory, length})) {
        wr_inspection_run_out(probe->inspection);
        return false;
    }
    renew(probe, &probe->shared.items[probe->shared.count - 1]);
    return true;
}

typedef enum verdict { REFUSED, UNREPORTED, REPORTED } verdict;

static verdict judge(const wr_probe *probe, const wr_kernel_access *access, uintptr_t *begin,
                     uintptr_t *end)
{
    const wr_grid *grid = grid_of(probe);
    wr_module_part part =
        wr_host_module_part(grid->function->module, access->address, access->size, begin, end);
    wr_heap_block block;

    if (part == WR_MODULE_VARIABLE)
        return REPORTED;
    if (part == WR_MODULE_CONSTANTS && !(access->access & WEIR_WRITE))
        return UNREPORTED;
    /* What this launch makes, it may free and get again. */
    if (wr_heap_find(access->address, &block) && !block.retired &&
        access->size <= block.end - access->address) {
        *begin = block.begin;
        *end = block.end;
        return block.launch == probe->inspection->number ? UNREPORTED : REPORTED;
    }
    return grid->observer->admit(grid->observer, access, begin, end) ? REPORTED : REFUSED;
}

static bool aim_at_global(const wr_probe *probe, wr_probe_site *site, unsigned kind)
{
    const wr_kernel_access *access = &site->sample;
    uintptr_t begin = 0, end = 0;
    verdict found =
        wr_inspection_knows(probe->inspection, access->address, access->size, &begin, &end)
            ? REPORTED
            : judge(probe, access, &begin, &end);

    if (found == REFUSED || (found == REPORTED && !wr_inspection_marks(probe->inspection, begin,
                                                                       end, kind, &site->marks)))
        return false;
    site->may_be_poison = true;
    return take_if_within(site, begin, end - begin);
}

/* Points the site at the memory that holds its sample. False if that must not be carried out. */
static bool aim(wr_probe *probe, wr_probe_site *site, unsigned kind)
{
    const wr_grid *grid = grid_of(probe);

    if (take_if_within(site, probe->stack, probe->stack_end - probe->stack) ||
        take_if_within(site, (uintptr_t)grid->args, grid->argument_bytes))
        return true;
    if (take_if_within(site, probe->thread_locals, grid->function->module->local_size))
        return aim_at_shared(probe, site, kind);
    return aim_at_global(probe, site, kind);
}

static wr_probe_site *make_site(wr_probe *probe, uintptr_t address, size_t size, unsigned kind,
                                const void *code)
{
    wr_probe_site *made, site = {.key = wr_probe_key(code, kind),
                                 .reads_left = SHADOWED_READS,
                                 .lowest = UINTPTR_MAX,
                                 .sample = describe(probe, address, size, kind, code)};

    if (!aim(probe, &site, kind))
        return NULL;
    set_element(&site, size);
    site.may_be_poison &= site.sample.access & WEIR_READ &&
                          wr_inspection_wants(probe->inspection, WR_KERNEL_UNINITIALISED);
    if ((made = malloc(sizeof(*made))) == NULL) {
        wr_inspection_run_out(probe->inspection);
        return NULL;
    }
    *made = site;
    return made;
}

/* Makes the site the first in its slot. */
static wr_probe_site *find_site(wr_probe *probe, uintptr_t address, size_t size, unsigned kind,
                                const void *code)
{
    wr_probe_site **first = &probe->slots[wr_probe_slot(code)], **link = first, *site;

    for (size_t passed = 0; (site = *link) != NULL; link = &site->next) {
        uintptr_t offset = address - site->memory.begin;

        if (site->key == wr_probe_key(code, kind) && offset < site->length &&
            size <= site->length - offset)
            break;
        if (++passed == SITES_IN_A_SLOT)
            drop_sites(probe, &site->next);
    }
    if (site != NULL)
        *link = site->next;
    else if ((site = make_site(probe, address, size, kind, code)) == NULL)
        return NULL;
    else if (*first == NULL)
        probe->used[probe->used_count++] = (uint16_t)wr_probe_slot(code);
    site->next = *first;
    return *first = site;
}

static void look_for_races(wr_probe *probe, wr_probe_site *site, uintptr_t address, size_t size,
                           unsigned kind)
{
    unsigned shift = (unsigned)__builtin_ctzll((address - site->memory.begin) | size |
                                               1U << WR_WIDEST_ELEMENT_SHIFT);
    bool has_cells = site->memory.view.cells != NULL, is_new = site->run_end == 0;

    if (is_new)
        site->number =
            (uint16_t)wr_inspection_site(probe->inspection, site->sample.site, kind, size);
    if (is_new || (has_cells && (shift < site->memory.view.shift || site->reads_left == 0))) {
        attach(probe, site, shift);
        follow_shadows(probe);
    }
    wr_race_examine(&probe->races, &site->memory, site->number, kind, address, size);
}

static void look_for_poison(const wr_probe *probe, wr_probe_site *site, uintptr_t address,
                            size_t size, unsigned kind)
{
    char detail[DETAIL_BYTES] = "";

    if (!wr_is_poison(address, size, site->memory.begin, site->memory.begin + site->length))
        return;
    if (site->memory.shared != NULL)
        wr_race_describe_shared(&site->memory, address, size, detail, sizeof(detail));
    suspect(probe, WR_KERNEL_UNINITIALISED, site->sample.site, kind, address, size, detail);
    site->may_be_poison = false;
}

bool wr_probe_touch(wr_probe *probe, uintptr_t address, size_t size, unsigned kind,
                    const void *code)
{
    wr_probe_site *site = find_site(probe, address, size, kind, code);

    if (site == NULL)
        return false;
    if (site->may_be_poison)
        look_for_poison(probe, site, address, size, kind);
    if (is_shadowed(probe, site))
        look_for_races(probe, site, address, size, kind);
    else if (kind != WR_ABI_READ && kind != WR_ABI_WRITE) /* for the order that it makes */
        wr_race_examine(&probe->races, &site->memory, 0, kind, address, size);
    if (address == site->run_end)
        site->run_end += size;
    else
        wr_probe_restart_run(site, address, size);
    return true;
}

bool wr_probe_misaligned(wr_probe *probe, uintptr_t address, size_t alignment, bool writes,
                         const char *type, const void *code)
{
    char detail[DETAIL_BYTES];

    /* A GPU's compiler lays out a thread's own variables to suit their use. */
    if (address - probe->stack < probe->stack_end - probe->stack ||
        !wr_inspection_wants(probe->inspection, WR_KERNEL_MISALIGNED))
        return true;
    (void)snprintf(detail, sizeof(detail),
                   "%.64s needs a multiple of %zu, and this is %zu past one", type, alignment,
                   address % alignment);
    suspect(probe, WR_KERNEL_MISALIGNED, code, writes ? WR_ABI_WRITE : WR_ABI_READ, address,
            alignment, detail);
    return false;
}

void wr_probe_bad_cast(wr_probe *probe, const char *type, const void *code)
{
    char detail[DETAIL_BYTES];

    (void)snprintf(detail, sizeof(detail), "the value does not fit in %.80s", type);
    suspect(probe, WR_KERNEL_CAST, code, WR_ABI_READ, 0, 0, detail);
}

void wr_probe_bad_mask(wr_probe *probe, wr_lanes mask, const void *code)
{
    const wr_block_order *order = &probe->races.order;
    unsigned lanes = 1U << order->warp_shift;
    char detail[DETAIL_BYTES];

    (void)snprintf(detail, sizeof(detail), "mask 0x%0*jx lacks lane %u", (int)lanes / 4,
                   (uintmax_t)(mask & WR_ALL_LANES >> (WR_HOST_MAX_WARP_SIZE - lanes)),
                   wr_stamp_thread(order->stamp) % lanes);
    suspect(probe, WR_KERNEL_MASK, code, WR_ABI_READ, 0, 0, detail);
}

void wr_probe_arrive(wr_probe *probe, uint64_t passed, unsigned line, const void *code)
{
    uint64_t stamp = probe->races.order.stamp;

    if (probe->first_arrival.number != passed + 1) {
        probe->first_arrival.number = passed + 1;
        probe->first_arrival.line = line;
        probe->first_arrival.code = code;
        probe->first_arrival.stamp = stamp;
    } else if (line != probe->first_arrival.line &&
               wr_inspection_wants(probe->inspection, WR_KERNEL_BARRIER)) {
        wr_sighting first =
            sight(probe, probe->first_arrival.stamp, probe->first_arrival.code, WR_ABI_READ, 0, 0);
        wr_sighting second = sight(probe, stamp, code, WR_ABI_READ, 0, 0);

        wr_inspection_suspect(probe->inspection, WR_KERNEL_BARRIER, &first, &second, NULL);
    }
}
