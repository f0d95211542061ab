#include "host/kernel/access_map.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    WORD_SHIFT = 6, /* a word of bits covers 64 bytes */
    /* From this size a map comes from the system, whose pages are zeroed only when touched. */
    MAPPED_BYTES = 64 * 1024,
    BATCH = 128
};

/* A map holds words of bits, then flags. */
typedef struct layout {
    uintptr_t first_word, words, first_chunk, chunks;
    size_t bytes;
} layout;

static layout layout_of(const wr_region *region)
{
    layout l = {.first_word = region->begin >> WORD_SHIFT,
                .first_chunk = region->begin >> WR_CHUNK_SHIFT};

    l.words = ((region->end - 1) >> WORD_SHIFT) - l.first_word + 1;
    l.chunks = ((region->end - 1) >> WR_CHUNK_SHIFT) - l.first_chunk + 1;
    l.bytes = l.words * sizeof(uint64_t) + l.chunks;
    return l;
}

/* Moves `*chunk` to the next in use, and gives its words, counted from the start of the map. */
static bool next_chunk(const layout *l, const unsigned char *map, size_t *chunk, size_t *first,
                       size_t *end)
{
    const unsigned char *flags = map + l->words * sizeof(uint64_t);
    const unsigned char *found = memchr(flags + *chunk, 1, l->chunks - *chunk);

    if (found == NULL)
        return false;
    *chunk = (size_t)(found - flags);
    uintptr_t words = (uintptr_t)1 << (WR_CHUNK_SHIFT - WORD_SHIFT);
    uintptr_t word = (l->first_chunk + *chunk) * words;
    *first = wr_max(word, l->first_word) - l->first_word;
    *end = wr_min(word + words - l->first_word, l->words);
    return true;
}

/* How many regions start at or before `address`. */
static size_t rank(const wr_footprint *footprint, uintptr_t address)
{
    size_t low = 0, high = footprint->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (footprint->items[middle].begin <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

wr_region *wr_footprint_find(const wr_footprint *footprint, uintptr_t address, size_t size)
{
    size_t at = rank(footprint, address);
    wr_region *region = at != 0 ? &footprint->items[at - 1] : NULL;

    return region != NULL && address < region->end && size <= region->end - address ? region : NULL;
}

wr_region *wr_footprint_add(wr_footprint *footprint, uintptr_t begin, uintptr_t end)
{
    if (!WR_ARRAY_RESERVE(footprint, 1))
        return NULL;
    size_t at = rank(footprint, begin);
    wr_region *region = &footprint->items[at];
    memmove(region + 1, region, (footprint->count++ - at) * sizeof(*region));
    *region = (wr_region){.begin = begin, .end = end};
    return region;
}

static unsigned char *new_map(size_t bytes)
{
    if (bytes < MAPPED_BYTES)
        return calloc(1, bytes);
    void *map = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return map != MAP_FAILED ? map : NULL;
}

bool wr_region_marks(wr_region *region, unsigned kind, wr_marks *marks)
{
    layout l = layout_of(region);

    kind %= WR_MAPS;
    if (region->maps[kind] == NULL && (region->maps[kind] = new_map(l.bytes)) == NULL)
        return false;
    uintptr_t map = (uintptr_t)region->maps[kind];
    marks->bits = map - l.first_word * sizeof(uint64_t);
    marks->used = map + l.words * sizeof(uint64_t) - l.first_chunk;
    return true;
}

void wr_footprint_clear(wr_footprint *footprint)
{
    for (size_t i = 0; i < footprint->count; i++) {
        wr_region *region = &footprint->items[i];
        size_t bytes = layout_of(region).bytes;

        for (unsigned kind = 0; kind < WR_MAPS; kind++) {
            if (bytes < MAPPED_BYTES)
                free(region->maps[kind]);
            else if (region->maps[kind] != NULL)
                (void)munmap(region->maps[kind], bytes);
        }
    }
    free(footprint->items);
    *footprint = (wr_footprint){0};
}

typedef struct reporter {
    wr_observer *observer;
    unsigned access;
    uintptr_t run_begin, run_end; /* a run that may still grow */
    size_t count;
    wr_touch touches[BATCH];
} reporter;

static void flush(reporter *r)
{
    if (r->count != 0)
        r->observer->touched(r->observer, r->touches, r->count, r->access);
    r->count = 0;
}

static void end_run(reporter *r)
{
    size_t width = r->run_end - r->run_begin;

    if (width == 0)
        return;
    if (r->count != 0) {
        wr_touch *last = &r->touches[r->count - 1];
        size_t distance = r->run_begin - last->start;

        if (last->width == width && (last->count == 1 || distance == last->count * last->stride)) {
            last->stride = last->count++ == 1 ? distance : last->stride;
            return;
        }
    }
    if (r->count == BATCH)
        flush(r);
    r->touches[r->count++] = (wr_touch){r->run_begin, width, width, 1};
}

static void add_word(reporter *r, uintptr_t address, uint64_t bits)
{
    while (bits != 0) {
        uint64_t carried = bits + (bits & -bits); /* the carry runs to the end of the first run */
        uintptr_t begin = address + (unsigned)__builtin_ctzll(bits);

        if (begin != r->run_end) {
            end_run(r);
            r->run_begin = begin;
        }
        r->run_end = address + (carried != 0 ? (unsigned)__builtin_ctzll(carried) : 64);
        bits &= carried;
    }
}

static void report_map(const layout *l, const unsigned char *map, reporter *r)
{
    const uint64_t *words = (const void *)map;
    size_t first, end;

    r->run_begin = r->run_end = 0;
    for (size_t chunk = 0; next_chunk(l, map, &chunk, &first, &end); chunk++)
        for (size_t i = first; i < end; i++)
            add_word(r, (l->first_word + i) << WORD_SHIFT, le64toh(words[i]));
    end_run(r);
    flush(r);
}

void wr_footprint_report(const wr_footprint *footprint, wr_observer *observer)
{
    reporter r = {.observer = observer};

    for (size_t i = 0; i < footprint->count; i++) {
        const wr_region *region = &footprint->items[i];
        layout l = layout_of(region);

        for (unsigned kind = 0; kind < WR_MAPS; kind++) {
            r.access = wr_access_of(kind);
            if (region->maps[kind] != NULL)
                report_map(&l, region->maps[kind], &r);
        }
    }
}
