#include "host/kernel/race.h"

#include <stdio.h>

#define ORDERED UINT64_MAX

typedef struct access {
    const wr_race_memory *memory;
    unsigned site, kind;
    uintptr_t address, end; /* what is left of it */
} access;

void wr_race_begin_block(wr_race_finder *finder, uint64_t block)
{
    finder->block = block;
    memset(finder->recent_reads, 0, sizeof(finder->recent_reads));
    wr_block_order_begin(&finder->order, block);
}

void wr_race_describe_shared(const wr_race_memory *memory, uintptr_t address, size_t size,
                             char *text, size_t text_size)
{
    const wr_shared_variable *variable = memory->shared;
    ptrdiff_t first = (ptrdiff_t)(address - memory->begin), last = first + (ptrdiff_t)size - 1;

    if (variable->role == WR_SHARED_DYNAMIC)
        (void)snprintf(text, text_size, "bytes %td to %td of dynamic shared memory", first, last);
    else
        (void)snprintf(text, text_size, "bytes %td to %td of __shared__ %.*s", first, last,
                       variable->name_length, variable->name);
}

static wr_sighting sighting(const wr_race_finder *finder, uint64_t stamp, uintptr_t address)
{
    bool own = wr_stamp_block(stamp) == wr_stamp_block(finder->order.first);

    return (wr_sighting){stamp, own ? finder->block : wr_stamp_block(stamp), address};
}

static void suspect(wr_race_finder *finder, const wr_race_memory *memory, uintptr_t address,
                    uint64_t earlier, uint64_t later)
{
    uint32_t pair = wr_stamp_site(earlier) * WR_STAMP_SITES + wr_stamp_site(later);
    uint32_t *recent = &finder->recent_races[pair % (WR_COUNT(finder->recent_races) - 1)];
    char detail[128] = "";

    /* The kind of a site that found no room is unknown. */
    if (*recent == pair || wr_stamp_site(earlier) == 0 || wr_stamp_site(later) == 0)
        return;
    *recent = pair;
    if (memory->shared != NULL)
        wr_race_describe_shared(memory, address, (size_t)1 << memory->view.shift, detail,
                                sizeof(detail));
    wr_sighting first = sighting(finder, earlier, address),
                second = sighting(finder, later, address);
    wr_inspection_suspect(finder->inspection, WR_KERNEL_RACE, &first, &second, detail);
}

static void excuse(wr_race_finder *finder, uint64_t stamp, unsigned char reason)
{
    atomic_uchar *excuses = &finder->inspection->sites[wr_stamp_site(stamp)].excuses;

    if (!(atomic_load_explicit(excuses, memory_order_relaxed) & reason))
        atomic_fetch_or(excuses, reason);
}

void wr_race_settle(wr_race_finder *finder)
{
    struct wr_doubtful_write *doubt = &finder->doubt;
    bool changed = false;

    if (doubt->size == 0)
        return;
    for (size_t i = 0; i < doubt->size; i++)
        changed |= doubt->before[i] != wr_peek(doubt->address + i);
    doubt->size = 0;
    if (!changed && doubt->other_write != ORDERED)
        excuse(finder, doubt->stamp, WR_SITE_AGREES);
    else if (changed && doubt->other_write != ORDERED && doubt->other_write_is_done)
        suspect(finder, &doubt->memory, doubt->address, doubt->other_write, doubt->stamp);
    if (changed && doubt->other_read != ORDERED)
        suspect(finder, &doubt->memory, doubt->address, doubt->other_read, doubt->stamp);
}

static void doubt(wr_race_finder *finder, const access *write, uint64_t other_write,
                  uint64_t other_read)
{
    struct wr_doubtful_write *doubt = &finder->doubt;
    uint64_t stamp = finder->order.stamp | write->site;

    if (doubt->size != 0 && doubt->stamp == stamp && doubt->address < write->address &&
        write->address - doubt->address < doubt->size)
        return; /* a later element of the same access */
    wr_race_settle(finder);
    *doubt = (struct wr_doubtful_write){
        .size = wr_min(write->end - write->address, sizeof(doubt->before)),
        .memory = *write->memory,
        .address = write->address,
        .stamp = stamp,
        .other_write = other_write,
        .other_read = other_read,
        .other_write_is_done =
            other_write != ORDERED && wr_block_order_is_done(&finder->order, other_write)};
    for (size_t i = 0; i < doubt->size; i++)
        doubt->before[i] = wr_peek(doubt->address + i);
}

static bool is_plain_kind(unsigned kind)
{
    return kind == WR_ABI_READ || kind == WR_ABI_WRITE;
}

static unsigned kind_of(const wr_race_finder *finder, uint64_t stamp)
{
    return finder->inspection->sites[wr_stamp_site(stamp)].kind;
}

/* The stamp if its access races with `now`, and otherwise ORDERED. */
static uint64_t rival(const wr_race_finder *finder, const access *now, uint64_t earlier)
{
    const wr_block_order *order = &finder->order;
    bool global = now->memory->shared == NULL;

    if (wr_race_is_plain(finder, earlier) || (global && wr_stamp_block(earlier) == WR_LAST_BLOCK))
        return ORDERED;
    /* On several cores, atomics may be made in another order than they were stamped in. */
    if (!is_plain_kind(kind_of(finder, earlier)) &&
        (!is_plain_kind(now->kind) || (global && wr_block_order_has_acquired(order))))
        return ORDERED;
    return wr_block_order_follows(order, earlier) ? ORDERED : earlier;
}

static void examine_element(wr_race_finder *finder, const access *now, size_t element)
{
    uint64_t bias, stamp = finder->order.stamp | now->site;
    wr_cell *cell = wr_race_cell(&now->memory->view, element, &bias);
    uint64_t write = wr_race_load(&cell->write, bias), read = wr_race_load(&cell->read, bias);
    uint64_t other_write = rival(finder, now, write);

    if (!(wr_access_of(now->kind) & WEIR_WRITE)) {
        if (other_write != ORDERED)
            suspect(finder, now->memory, now->address, other_write, stamp);
        if (now->kind == WR_ABI_READ && wr_race_is_plain(finder, read))
            wr_race_store(&cell->read, stamp + bias);
        return;
    }

    uint64_t other_read = rival(finder, now, read);
    if (now->kind == WR_ABI_UPDATE) {
        if (other_write != ORDERED || other_read != ORDERED)
            suspect(finder, now->memory, now->address, wr_min(other_write, other_read), stamp);
    } else if (other_write != ORDERED || other_read != ORDERED) {
        doubt(finder, now, other_write, other_read);
    }
    if (now->kind == WR_ABI_WRITE)
        wr_race_store(&cell->read, 0);
    /* A plain write stays, so that the atomics of other threads are held against it too. */
    if (now->kind == WR_ABI_WRITE || write >= finder->stamp_limit ||
        !is_plain_kind(kind_of(finder, write)) || wr_block_order_is_settled(&finder->order, write))
        wr_race_store(&cell->write, stamp + bias);
}

static void excuse_peek(wr_race_finder *finder, uintptr_t address)
{
    struct wr_recent_read read = finder->recent_reads[address / 4 % WR_COUNT(finder->recent_reads)];

    if (read.address / 4 == address / 4 &&
        wr_stamp_thread(read.stamp) == wr_stamp_thread(finder->order.stamp))
        excuse(finder, read.stamp, WR_SITE_PEEKS);
}

void wr_race_examine(wr_race_finder *finder, const wr_race_memory *memory, unsigned site,
                     unsigned kind, uintptr_t address, size_t size)
{
    access now = {memory, site, kind, address, address + size};
    size_t element = (address - memory->begin) >> memory->view.shift;

    if (kind == WR_ABI_READ)
        wr_race_note_read(finder, address, finder->order.stamp | site);
    /* An atomic releases what came before it, but not itself. */
    if (kind == WR_ABI_UPDATE) {
        excuse_peek(finder, address);
        wr_block_order_release(&finder->order);
    }
    while (memory->view.cells != NULL && now.address < now.end && element < WR_SHADOWED_ELEMENTS) {
        examine_element(finder, &now, element);
        now.address = memory->begin + (++element << memory->view.shift);
    }
    if (!is_plain_kind(kind) && wr_access_of(kind) & WEIR_READ)
        wr_block_order_acquire(&finder->order);
}
