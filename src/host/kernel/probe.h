/* Receives what a checked kernel does on one runner. It keeps the kernel's footprint for the
 * checker, and looks for the flaws that lie inside the kernel. */
#ifndef WR_HOST_KERNEL_PROBE_H
#define WR_HOST_KERNEL_PROBE_H

#include "common/base/poison.h"
#include "host/kernel/race.h"

/* One instruction's accesses to one piece of memory, which is nearly always the one that it touches
 * next. */
typedef struct wr_probe_site {
    uintptr_t key; /* of its code and kind */
    wr_race_memory memory;
    size_t length;
    uintptr_t run, run_end; /* bytes that are touched, but not yet marked */
    wr_marks marks;         /* zero for memory that is not reported */
    size_t element;         /* the size of access that has a quick way, or 0 */
    size_t starts;          /* such an access begins in so many of the memory's bytes */
    /* Memory that the launch has not written has its reads shadowed only so many times more. */
    uint32_t reads_left;
    uint16_t number;
    bool may_be_poison;
    uintptr_t lowest, highest;
    wr_kernel_access sample;
    struct wr_probe_site *next; /* in its slot */
} wr_probe_site;

/* A shared variable that the launch has used on this runner. */
typedef struct wr_shared_use {
    wr_race_memory memory;
    size_t length;
} wr_shared_use;

enum { WR_PROBE_SLOTS = 4096 };

typedef struct wr_probe {
    wr_inspection *inspection;
    uintptr_t stack, stack_end, thread_locals;
    unsigned shadow_changes;
    WR_ARRAY(wr_shared_use) shared;
    struct {
        uint64_t number; /* of the barrier, from 1 */
        unsigned line;
        const void *code;
        uint64_t stamp;
    } first_arrival;
    size_t used_count;
    uint16_t used[WR_PROBE_SLOTS]; /* the slots that are not NULL */
    wr_probe_site *slots[WR_PROBE_SLOTS];
    wr_race_finder races;
} wr_probe;

/* Around a runner's share of a launch. A probe starts from zero, and can be used again. The caller
 * has set the stack's bounds and `thread_locals`. */
void wr_probe_begin(wr_probe *probe, wr_inspection *inspection, unsigned warp_shift);
void wr_probe_end(wr_probe *probe);
void wr_probe_begin_block(wr_probe *probe, uint64_t block);
void wr_probe_end_block(wr_probe *probe);

/* Before a thread starts or goes on. */
static inline void wr_probe_enter(wr_probe *probe, unsigned thread)
{
    if (WR_UNLIKELY(probe->races.doubt.size != 0))
        wr_race_settle(&probe->races);
    wr_block_order_enter(&probe->races.order, thread);
}

/* These two give false if the access must not be carried out. */
bool wr_probe_touch(wr_probe *probe, uintptr_t address, size_t size, unsigned kind,
                    const void *code);
bool wr_probe_misaligned(wr_probe *probe, uintptr_t address, size_t alignment, bool writes,
                         const char *type, const void *code);
void wr_probe_bad_cast(wr_probe *probe, const char *type, const void *code);
void wr_probe_bad_mask(wr_probe *probe, wr_lanes mask, const void *code);
/* `passed` barriers lie behind the block. */
void wr_probe_arrive(wr_probe *probe, uint64_t passed, unsigned line, const void *code);

/* Marks the site's run, and starts another. */
void wr_probe_restart_run(wr_probe_site *site, uintptr_t address, size_t size);

static inline uintptr_t wr_probe_key(const void *code, unsigned kind)
{
    return (uintptr_t)code << 3 | kind;
}

/* Calls to hooks are at least 4 bytes apart. */
static inline size_t wr_probe_slot(const void *code)
{
    return (uintptr_t)code / 4 % WR_PROBE_SLOTS;
}

/* Nearly all the cost of checking is in these three, which are the quick way for a plain access.
 * NULL or false leaves it to wr_probe_touch. */
WR_INLINE wr_probe_site *wr_probe_known_site(const wr_probe *probe, uintptr_t address, size_t size,
                                             bool writes, const void *code)
{
    wr_probe_site *site = probe->slots[wr_probe_slot(code)];

    if (WR_UNLIKELY(site == NULL ||
                    site->key != wr_probe_key(code, writes ? WR_ABI_WRITE : WR_ABI_READ) ||
                    size != site->element || address - site->memory.begin >= site->starts))
        return NULL;
    if (!writes && WR_UNLIKELY(wr_peek(address) == (uint8_t)WR_POISON) && site->may_be_poison)
        return NULL;
    return site;
}

/* For a site whose memory has cells. */
WR_INLINE bool wr_probe_stamp(wr_probe *probe, wr_probe_site *site, uintptr_t address, size_t size,
                              bool writes)
{
    return WR_LIKELY((address & (size - 1)) == 0 && (writes || --site->reads_left != 0)) &&
           wr_race_try(&probe->races, &site->memory, site->number, writes, address);
}

WR_INLINE void wr_probe_mark(wr_probe_site *site, uintptr_t address, size_t size)
{
    if (WR_LIKELY(address == site->run_end))
        site->run_end += size;
    else if (site->marks.bits != 0 && (address < site->run || address + size > site->run_end))
        wr_probe_restart_run(site, address, size);
}

#endif
