/* What the copy benchmarks share: large buffers, and a case that is verified and then timed from
 * the call to its completion. */
#ifndef WEIR_BENCH_COPY_CASE_H
#define WEIR_BENCH_COPY_CASE_H

#include "bench/harness.h"

/* Every source holds the same random bytes. Sides in a case are offsets into these. */
struct copy_buffers {
    char *src[3], *dst[3]; /* by weir_memory: pageable, pinned, device */
    size_t size;
    weir_stream stream;
    void *native;
};

extern struct copy_buffers copy_buffers;

struct copy_case {
    const char *name;
    weir_memory to, from;
    const weir_copy3d *boxes; /* more than one make a batch */
    size_t count;
    const void *pattern; /* makes it a fill of one box */
    size_t pattern_size;
    bench_fn vendor; /* if not the vendor's best single call for each box */
    const char *against;
    double min_ratio;
    int turns;
    bool quiet;
    void (*before)(void *data); /* if set, runs untimed before every single copy */
};

/* What a `vendor` function gets as its data. */
struct copy_run {
    const struct copy_case *spec;
    weir_copy *flat; /* the boxes, if all are contiguous */
    void **dsts, **srcs;
    size_t *sizes;
};

/* Also measures the limits of the memory and the link. */
void copy_start(size_t size);
void copy_finish(void);
struct bench_result copy_bench(const struct copy_case *spec);

weir_copy3d copy_flat(weir_memory to, size_t dst_offset, weir_memory from, size_t src_offset,
                      size_t size);
void copy_vendor_sync(void);

__attribute__((format(printf, 1, 2))) const char *copy_name(const char *format, ...);

#endif
