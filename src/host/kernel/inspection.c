#include "host/kernel/inspection.h"

#include "host/kernel/heap.h"

#include <stdio.h>
#include <sys/mman.h>

enum { MAX_SHADOWS = 256, MAX_SUSPICIONS = 256, DETAIL_BYTES = 160 };

#define SHADOW_BYTES (sizeof(wr_cell) << WR_CELL_BITS)
#define FIRST_BIAS (UINT64_C(1) << WR_STAMP_BLOCK) /* so that zero is no stamp */

typedef struct wr_suspicion {
    wr_kernel_flaw flaw;
    wr_sighting sightings[2];
    size_t count;
    char detail[DETAIL_BYTES];
} wr_suspicion;

/* Fresh pages would cost a launch more than its accesses do. */
static struct {
    pthread_mutex_t lock;
    wr_shadow *shadows;
} spare = {.lock = PTHREAD_MUTEX_INITIALIZER};

static atomic_uint_least64_t launches;

wr_inspection *wr_inspection_begin(wr_grid *grid)
{
    size_t blocks = wr_min(grid->block_count, WR_LAST_BLOCK + 1);
    wr_inspection *inspection = calloc(1, sizeof(*inspection) + blocks * sizeof(wr_block_progress));

    if (inspection == NULL)
        return NULL;
    inspection->grid = grid;
    inspection->number = atomic_fetch_add(&launches, 1) + 1;
    inspection->stamp_limit = (uint64_t)blocks << WR_STAMP_BLOCK;
    inspection->blocks = (wr_block_progress *)(inspection + 1);
    pthread_mutex_init(&inspection->lock, NULL);
    return inspection;
}

void wr_inspection_run_out(wr_inspection *inspection)
{
    wr_grid_fault(inspection->grid, WR_NO_MEMORY_TO_CHECK);
}

unsigned wr_inspection_site(wr_inspection *inspection, const void *code, unsigned kind, size_t size)
{
    unsigned found = 0;

    pthread_mutex_lock(&inspection->lock);
    for (uintptr_t step = 0; step < WR_STAMP_SITES && found == 0; step++) {
        unsigned number = 1 + (unsigned)(((uintptr_t)code + step) % (WR_STAMP_SITES - 1));
        wr_code_site *site = &inspection->sites[number];

        if (site->code == NULL)
            *site = (wr_code_site){code, (uint32_t)wr_min(size, UINT32_MAX), (uint8_t)kind, 0};
        if (site->code == code && site->kind == kind)
            found = number;
    }
    pthread_mutex_unlock(&inspection->lock);
    return found;
}

static wr_shadow *make_shadow(void)
{
    wr_shadow *shadow = malloc(sizeof(*shadow));
    void *cells = shadow == NULL ? MAP_FAILED
                                 : mmap(NULL, SHADOW_BYTES, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (cells == MAP_FAILED) {
        free(shadow);
        return NULL;
    }
    *shadow = (wr_shadow){.view.cells = cells, .next_bias = FIRST_BIAS};
    return shadow;
}

static wr_shadow *add_shadow(wr_inspection *inspection, uintptr_t begin)
{
    pthread_mutex_lock(&spare.lock);
    wr_shadow *shadow = spare.shadows;
    if (shadow != NULL)
        spare.shadows = shadow->next;
    pthread_mutex_unlock(&spare.lock);
    if (shadow == NULL && (shadow = make_shadow()) == NULL)
        return NULL;

    /* Each width of element takes a bias. */
    if ((shadow->next_bias + (WR_WIDEST_ELEMENT_SHIFT + 1) * inspection->stamp_limit) >>
        WR_STAMP_BITS) {
        if (madvise(shadow->view.cells, SHADOW_BYTES, MADV_DONTNEED) != 0)
            memset(shadow->view.cells, 0, SHADOW_BYTES);
        shadow->next_bias = FIRST_BIAS;
    }
    shadow->begin = begin;
    shadow->view.shift = WR_WIDEST_ELEMENT_SHIFT + 1;
    shadow->written = false;
    shadow->next = inspection->shadows;
    inspection->shadow_count++;
    return inspection->shadows = shadow;
}

wr_shadow_view wr_inspection_shadow(wr_inspection *inspection, uintptr_t begin, unsigned shift,
                                    bool *written)
{
    wr_shadow_view view = {0};

    pthread_mutex_lock(&inspection->lock);
    wr_shadow *shadow = inspection->shadows;
    while (shadow != NULL && shadow->begin != begin)
        shadow = shadow->next;
    if (shadow == NULL && inspection->shadow_count < MAX_SHADOWS &&
        (shadow = add_shadow(inspection, begin)) == NULL)
        wr_inspection_run_out(inspection);
    if (shadow != NULL) {
        if (shift < shadow->view.shift || (*written && !shadow->written))
            atomic_fetch_add(&inspection->shadow_changes, 1);
        if (shift < shadow->view.shift) {
            shadow->view = (wr_shadow_view){shadow->view.cells, shadow->next_bias, shift};
            shadow->next_bias += inspection->stamp_limit;
        }
        *written = shadow->written |= *written;
        view = shadow->view;
    }
    pthread_mutex_unlock(&inspection->lock);
    return view;
}

static const wr_code_site *site_of(const wr_inspection *inspection, const wr_sighting *sighting)
{
    return &inspection->sites[wr_stamp_site(sighting->stamp)];
}

static bool involves(const wr_suspicion *suspicion, const wr_sighting *sighting)
{
    return wr_stamp_site(suspicion->sightings[0].stamp) == wr_stamp_site(sighting->stamp) ||
           wr_stamp_site(suspicion->sightings[1].stamp) == wr_stamp_site(sighting->stamp);
}

static bool is_same(const wr_suspicion *a, const wr_suspicion *b)
{
    return a->flaw == b->flaw && involves(a, &b->sightings[0]) && involves(a, &b->sightings[1]) &&
           involves(b, &a->sightings[0]) && involves(b, &a->sightings[1]);
}

void wr_inspection_suspect(wr_inspection *inspection, wr_kernel_flaw flaw, const wr_sighting *first,
                           const wr_sighting *second, const char *detail)
{
    wr_suspicion new = {
        flaw, {*first, second != NULL ? *second : *first}, 1 + (second != NULL), ""};
    size_t known = 0;

    (void)snprintf(new.detail, sizeof(new.detail), "%s", detail != NULL ? detail : "");
    pthread_mutex_lock(&inspection->lock);
    while (known < inspection->suspicions.count &&
           !is_same(&inspection->suspicions.items[known], &new))
        known++;
    if (known == inspection->suspicions.count && known < MAX_SUSPICIONS &&
        !WR_ARRAY_ADD(&inspection->suspicions, new))
        wr_inspection_run_out(inspection);
    pthread_mutex_unlock(&inspection->lock);
}

bool wr_inspection_knows(wr_inspection *inspection, uintptr_t address, size_t size,
                         uintptr_t *begin, uintptr_t *end)
{
    pthread_mutex_lock(&inspection->lock);
    const wr_region *region = wr_footprint_find(&inspection->footprint, address, size);
    if (region != NULL) {
        *begin = region->begin;
        *end = region->end;
    }
    pthread_mutex_unlock(&inspection->lock);
    return region != NULL;
}

bool wr_inspection_marks(wr_inspection *inspection, uintptr_t begin, uintptr_t end, unsigned kind,
                         wr_marks *marks)
{
    pthread_mutex_lock(&inspection->lock);
    wr_region *region = wr_footprint_find(&inspection->footprint, begin, end - begin);
    if (region == NULL)
        region = wr_footprint_add(&inspection->footprint, begin, end);
    bool made = region != NULL && wr_region_marks(region, kind, marks);
    pthread_mutex_unlock(&inspection->lock);
    if (!made)
        wr_inspection_run_out(inspection);
    return made;
}

bool wr_inspection_free_later(wr_inspection *inspection, void *ptr)
{
    wr_heap_block block;

    if (!wr_heap_find((uintptr_t)ptr, &block) || block.begin != (uintptr_t)ptr ||
        block.launch == inspection->number || block.retired)
        return false;
    pthread_mutex_lock(&inspection->lock);
    bool listed = WR_ARRAY_ADD(&inspection->freed, ptr);
    pthread_mutex_unlock(&inspection->lock);
    if (listed)
        wr_heap_retire(ptr);
    return listed;
}

static bool is_benign_race(const wr_inspection *inspection, const wr_suspicion *race)
{
    const wr_code_site *first = site_of(inspection, &race->sightings[0]);
    const wr_code_site *second = site_of(inspection, &race->sightings[1]);

    if (first->kind == WR_ABI_READ)
        return second->kind == WR_ABI_UPDATE && first->excuses & WR_SITE_PEEKS;
    if (first->kind == WR_ABI_UPDATE)
        return second->kind == WR_ABI_READ && second->excuses & WR_SITE_PEEKS;
    return second->kind == WR_ABI_READ && first->excuses & WR_SITE_AGREES;
}

static bool is_excused(const wr_inspection *inspection, const wr_suspicion *suspicion)
{
    if (suspicion->flaw == WR_KERNEL_RACE)
        return is_benign_race(inspection, suspicion);
    /* A read that came too early is reported as the race that it is. */
    for (size_t i = 0;
         suspicion->flaw == WR_KERNEL_UNINITIALISED && i < inspection->suspicions.count; i++) {
        const wr_suspicion *other = &inspection->suspicions.items[i];

        if (other->flaw == WR_KERNEL_RACE && involves(other, &suspicion->sightings[0]) &&
            !is_benign_race(inspection, other))
            return true;
    }
    return false;
}

static void report(const wr_inspection *inspection, const wr_suspicion *suspicion)
{
    const wr_grid *grid = inspection->grid;
    wr_kernel_access accesses[2];

    for (size_t i = 0; i < WR_COUNT(accesses); i++) {
        const wr_sighting *seen = &suspicion->sightings[i];
        const wr_code_site *site = site_of(inspection, seen);

        accesses[i] = (wr_kernel_access){site->code,
                                         wr_position(seen->block, grid->size),
                                         wr_position(wr_stamp_thread(seen->stamp), grid->block),
                                         site->size != 0 ? wr_access_of(site->kind) : 0,
                                         seen->address,
                                         site->size};
    }
    grid->observer->report(grid->observer, suspicion->flaw, &accesses[0],
                           suspicion->count > 1 ? &accesses[1] : NULL,
                           suspicion->detail[0] != '\0' ? suspicion->detail : NULL);
}

void wr_inspection_end(wr_inspection *inspection)
{
    wr_observer *observer = inspection->grid->observer;
    wr_heap_block block;

    for (size_t i = 0; i < inspection->suspicions.count; i++)
        if (!is_excused(inspection, &inspection->suspicions.items[i]))
            report(inspection, &inspection->suspicions.items[i]);
    wr_footprint_report(&inspection->footprint, observer);
    wr_footprint_clear(&inspection->footprint);
    for (size_t i = 0; i < inspection->freed.count; i++) {
        if (wr_heap_find((uintptr_t)inspection->freed.items[i], &block))
            observer->released(observer, block.begin, block.end);
        wr_heap_release_retired(inspection->freed.items[i]);
    }
    pthread_mutex_lock(&spare.lock);
    for (wr_shadow *shadow; (shadow = inspection->shadows) != NULL; spare.shadows = shadow) {
        inspection->shadows = shadow->next;
        shadow->next = spare.shadows;
    }
    pthread_mutex_unlock(&spare.lock);
    pthread_mutex_destroy(&inspection->lock);
    free(inspection->suspicions.items);
    free(inspection->freed.items);
    free(inspection);
}

void wr_inspection_stop(void)
{
    for (wr_shadow *shadow; (shadow = spare.shadows) != NULL; free(shadow)) {
        spare.shadows = shadow->next;
        (void)munmap(shadow->view.cells, SHADOW_BYTES);
    }
}
