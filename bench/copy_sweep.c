/* Sizes, row widths and directions, to show that weir is nowhere slower than the vendor's call. */
#include "bench/copy_case.h"

#include <stdio.h>

#define FLOOR 0.95

static const struct direction {
    const char *name;
    weir_memory to, from;
} directions[] = {{"device to device", WEIR_MEMORY_DEVICE, WEIR_MEMORY_DEVICE},
                  {"pinned to device", WEIR_MEMORY_DEVICE, WEIR_MEMORY_PINNED},
                  {"device to pinned", WEIR_MEMORY_PINNED, WEIR_MEMORY_DEVICE},
                  {"pageable to device", WEIR_MEMORY_DEVICE, WEIR_MEMORY_PAGEABLE},
                  {"device to pageable", WEIR_MEMORY_PAGEABLE, WEIR_MEMORY_DEVICE},
                  {"pinned to pinned", WEIR_MEMORY_PINNED, WEIR_MEMORY_PINNED}};

static double worst_ratio;
static char worst_name[96];

static void point(const char *name, const struct direction *way, weir_copy3d box)
{
    size_t bytes = box.width * box.height;
    struct bench_result result = copy_bench(&(struct copy_case){
        name, way->to, way->from, &box, 1, .min_ratio = FLOOR,
        .turns = bytes > 32 * MIB || !bench_vendor ? 5 : 41, .quiet = bench_vendor != NULL});

    if (result.ratio > 0 && (worst_ratio == 0 || result.ratio < worst_ratio)) {
        worst_ratio = result.ratio;
        (void)snprintf(worst_name, sizeof(worst_name), "%s", name);
    }
}

/* Powers of 8 at aligned addresses, and between them odd sizes at odd ones. */
static void sweep_sizes(const struct direction *way, size_t largest)
{
    for (size_t size = 8; size <= largest; size *= 8) {
        size_t odd = 3 * size - 1;

        point(copy_name("size, %s, %zu", way->name, size), way,
              copy_flat(way->to, 0, way->from, 0, size));
        if (odd < largest / 8)
            point(copy_name("size, %s, %zu", way->name, odd), way,
                  copy_flat(way->to, 6, way->from, 1, odd));
    }
}

/* The device's side has gaps, or the source if both or neither are on it. */
static void sweep_widths(const struct direction *way, const char *series, size_t most_rows)
{
    static const size_t widths[] = {1, 8, 24, 101, 256, 1000, 4096, 65537};

    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        weir_copy3d box = copy_flat(way->to, 0, way->from, 0, widths[i]);
        bool scatters = way->to == WEIR_MEMORY_DEVICE && way->from != WEIR_MEMORY_DEVICE;

        box.height = 8 * MIB / box.width < most_rows ? 8 * MIB / box.width : most_rows;
        box.dst_pitch = box.src_pitch = box.width;
        *(scatters ? &box.dst_pitch : &box.src_pitch) += 256;
        point(copy_name("%s, %s, %zu", series, way->name, box.width), way, box);
    }
}

int main(int argc, char **argv)
{
    bench_start(argc, argv);

    size_t largest = bench_vendor ? GIB : 16 * MIB;
    copy_start(largest);
    for (size_t i = 0; i < COUNT_OF(directions); i++) {
        sweep_sizes(&directions[i], largest);
        sweep_widths(&directions[i], "many rows", 32768);
        sweep_widths(&directions[i], "few rows", 24);
    }
    if (worst_ratio > 0)
        bench_figure(copy_name("worst point: %s", worst_name), worst_ratio, "x", BENCH_AT_LEAST,
                     FLOOR);
    copy_finish();
    return bench_finish();
}
