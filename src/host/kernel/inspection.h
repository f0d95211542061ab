/* What the runners of one checked launch share: the sites of its code, the shadows of the memory
 * that it uses, and its findings. Those wait for its end, since a later access can excuse one. */
#ifndef WR_HOST_KERNEL_INSPECTION_H
#define WR_HOST_KERNEL_INSPECTION_H

#include "host/kernel/access_map.h"
#include "host/kernel/block_order.h"
#include "host/kernel/grid.h"

/* The stamps of an element's latest write, and of the first read that nothing is known to follow.
 */
typedef struct wr_cell {
    atomic_uint_least64_t write, read;
} wr_cell;

/* In large memory, elements so far apart share a cell, and the bits above a stamp tell which one it
 * is for. That bounds a shadow at 8 MiB, and keeps it in the cache. */
enum { WR_CELL_BITS = 19, WR_WIDEST_ELEMENT_SHIFT = 3 };
#define WR_SHADOWED_ELEMENTS ((size_t)1 << (WR_CELL_BITS + 64 - WR_STAMP_BITS))

/* Cells are not cleared between launches. Each adds a bias to its stamps that no other has used. */
typedef struct wr_shadow_view {
    wr_cell *cells;
    uint64_t bias;
    unsigned shift; /* an element is as wide as the narrowest access so far */
} wr_shadow_view;

typedef struct wr_shadow {
    uintptr_t begin;
    wr_shadow_view view;
    bool written;
    uint64_t next_bias;
    struct wr_shadow *next;
} wr_shadow;

/* What shows that a site's races are of a kind that GPUs define. */
enum {
    WR_SITE_PEEKS = 1, /* it reads a value, and its thread then updates that atomically */
    WR_SITE_AGREES = 2 /* it stores what another thread has stored */
};

typedef struct wr_code_site {
    const void *code;
    uint32_t size;
    uint8_t kind;
    atomic_uchar excuses;
} wr_code_site;

/* An access, as a report needs it. */
typedef struct wr_sighting {
    uint64_t stamp, block;
    uintptr_t address;
} wr_sighting;

typedef struct wr_inspection {
    wr_grid *grid;
    uint64_t number; /* no other launch has it */
    uint64_t stamp_limit;
    wr_block_progress *blocks;
    atomic_uint shadow_changes;

    pthread_mutex_t lock;
    wr_footprint footprint;
    wr_shadow *shadows;
    size_t shadow_count;
    WR_ARRAY(struct wr_suspicion) suspicions;
    WR_ARRAY(void *) freed;
    wr_code_site sites[WR_STAMP_SITES]; /* the first stands for those that found no room */
} wr_inspection;

/* NULL if there is no memory. */
wr_inspection *wr_inspection_begin(wr_grid *grid);
/* Tells the observer all that is left to tell. */
void wr_inspection_end(wr_inspection *inspection);
void wr_inspection_stop(void);

static inline bool wr_inspection_wants(const wr_inspection *inspection, wr_kernel_flaw flaw)
{
    const wr_grid *grid = inspection->grid;

    return grid->function->kernel.flags & WR_ABI_INSPECTABLE && grid->observer->wanted & 1U << flaw;
}

unsigned wr_inspection_site(wr_inspection *inspection, const void *code, unsigned kind,
                            size_t size);
/* The shadow of the allocation at `begin`, made fit for an access of elements this wide. Its cells
 * are NULL if it has none. `*written` tells whether this access writes, and then whether any has.
 */
wr_shadow_view wr_inspection_shadow(wr_inspection *inspection, uintptr_t begin, unsigned shift,
                                    bool *written);
/* `second` and `detail` may be NULL. */
void wr_inspection_suspect(wr_inspection *inspection, wr_kernel_flaw flaw, const wr_sighting *first,
                           const wr_sighting *second, const char *detail);
/* Gives the bounds of the memory that holds a range, if the launch has touched that memory. */
bool wr_inspection_knows(wr_inspection *inspection, uintptr_t address, size_t size,
                         uintptr_t *begin, uintptr_t *end);
/* Where to mark accesses of a kind to that memory, or to a new one. False if there is no room. */
bool wr_inspection_marks(wr_inspection *inspection, uintptr_t begin, uintptr_t end, unsigned kind,
                         wr_marks *marks);
/* Frees a block of the kernels' heap that an earlier launch made, once the observer has this one's
 * touches of it. False unless it is such a block. */
bool wr_inspection_free_later(wr_inspection *inspection, void *ptr);

#define WR_NO_MEMORY_TO_CHECK "no host memory left to check it"
void wr_inspection_run_out(wr_inspection *inspection);

#endif
