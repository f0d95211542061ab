/* Finds races between the threads of one launch, from the stamps in a shadow's cells. */
#ifndef WR_HOST_KERNEL_RACE_H
#define WR_HOST_KERNEL_RACE_H

#include "host/kernel/inspection.h"

/* The memory that an access is in. */
typedef struct wr_race_memory {
    uintptr_t begin;
    wr_shadow_view view;
    const wr_shared_variable *shared; /* NULL for global memory */
} wr_race_memory;

/* One runner's. */
typedef struct wr_race_finder {
    wr_inspection *inspection;
    uint64_t stamp_limit, block;
    struct wr_recent_read {
        uintptr_t address;
        uint64_t stamp;
    } recent_reads[16];
    uint32_t recent_races[64];
    /* A write that races unless it stores what is there, which shows only once it is made. */
    struct wr_doubtful_write {
        size_t size; /* 0 if there is none */
        unsigned char before[32];
        wr_race_memory memory;
        uintptr_t address;
        uint64_t stamp, other_write, other_read; /* the others are UINT64_MAX if they are ordered */
        bool other_write_is_done;
    } doubt;
    wr_block_order order;
} wr_race_finder;

void wr_race_begin_block(wr_race_finder *finder, uint64_t block);
/* Judges the doubtful write. Call it before another thread runs. */
void wr_race_settle(wr_race_finder *finder);
/* Any access. It also follows the order that an atomic or a volatile one makes. */
void wr_race_examine(wr_race_finder *finder, const wr_race_memory *memory, unsigned site,
                     unsigned kind, uintptr_t address, size_t size);
/* For a report: which bytes of which variable. */
void wr_race_describe_shared(const wr_race_memory *memory, uintptr_t address, size_t size,
                             char *text, size_t text_size);

/* Kernels on other cores may be writing it. */
static inline unsigned char wr_peek(uintptr_t address)
{
    return __atomic_load_n((const unsigned char *)address, __ATOMIC_RELAXED);
}

/* The cell of an element, and what to take from its contents to get this launch's stamps. */
static inline wr_cell *wr_race_cell(const wr_shadow_view *view, size_t element, uint64_t *bias)
{
    *bias = view->bias + (element >> WR_CELL_BITS << WR_STAMP_BITS);
    return &view->cells[element % ((size_t)1 << WR_CELL_BITS)];
}

static inline uint64_t wr_race_load(const atomic_uint_least64_t *stamp, uint64_t bias)
{
    return atomic_load_explicit(stamp, memory_order_relaxed) - bias;
}

static inline void wr_race_store(atomic_uint_least64_t *stamp, uint64_t value)
{
    atomic_store_explicit(stamp, value, memory_order_relaxed);
}

static inline bool wr_race_is_plain(const wr_race_finder *finder, uint64_t earlier)
{
    return earlier >= finder->stamp_limit || wr_block_order_is_plain(&finder->order, earlier);
}

/* Keeps a read for an atomic that may follow. */
static inline void wr_race_note_read(wr_race_finder *finder, uintptr_t address, uint64_t stamp)
{
    finder->recent_reads[address / 4 % WR_COUNT(finder->recent_reads)] =
        (struct wr_recent_read){address, stamp};
}

/* The usual plain access, of one whole element. False leaves it to wr_race_examine. */
WR_INLINE bool wr_race_try(wr_race_finder *finder, const wr_race_memory *memory, unsigned site,
                           bool writes, uintptr_t address)
{
    uint64_t bias, stamp = finder->order.stamp | site;
    wr_cell *cell =
        wr_race_cell(&memory->view, (address - memory->begin) >> memory->view.shift, &bias);

    if (WR_UNLIKELY(!wr_race_is_plain(finder, wr_race_load(&cell->write, bias))))
        return false;
    bool no_other_reader = wr_race_is_plain(finder, wr_race_load(&cell->read, bias));
    if (!writes) {
        wr_race_note_read(finder, address, stamp);
        if (no_other_reader)
            wr_race_store(&cell->read, stamp + bias);
        return true;
    }
    if (WR_LIKELY(no_other_reader)) {
        wr_race_store(&cell->write, stamp + bias);
        wr_race_store(&cell->read, 0);
    }
    return no_other_reader;
}

#endif
