#include "bench/copy_case.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD = 0xA5, GUARD_BYTES = 256 };

struct copy_buffers copy_buffers;

/* In bytes a second. The memory's is for reading and writing together. */
static double memory_limit, upload_limit, download_limit;
static char *expected;

const char *copy_name(const char *format, ...)
{
    static char name[96];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(name, sizeof(name), format, arguments);
    va_end(arguments);
    return name;
}

weir_copy3d copy_flat(weir_memory to, size_t dst_offset, weir_memory from, size_t src_offset,
                      size_t size)
{
    return (weir_copy3d){.dst = copy_buffers.dst[to] + dst_offset,
                         .src = copy_buffers.src[from] + src_offset,
                         .width = size,
                         .height = 1,
                         .depth = 1};
}

void copy_vendor_sync(void)
{
    BENCH_VENDOR_OK(bench_vendor->stream_sync(copy_buffers.native));
}

/* By the vendor where there is one, so that weir does not vouch for itself. */
static void plain_copy(void *dst, const void *src, size_t size)
{
    if (!bench_vendor) {
        BENCH_OK(weir_memcpy(dst, src, size));
        return;
    }
    BENCH_VENDOR_OK(bench_vendor->copy(dst, src, size, copy_buffers.native));
    copy_vendor_sync();
}

static double best_rate(void *dst, const void *src, size_t size)
{
    double best = 0;

    for (int turn = 0; turn < 5; turn++) {
        double start = bench_now_ns();
        plain_copy(dst, src, size);
        double rate = (double)size * 1e9 / (bench_now_ns() - start);
        best = rate > best ? rate : best;
    }
    return best;
}

static char *allocate(weir_memory kind, size_t size)
{
    void *ptr = NULL;

    if (kind == WEIR_MEMORY_PAGEABLE)
        ptr = malloc(size);
    else
        BENCH_OK(weir_malloc(0, kind, size, &ptr));
    BENCH_VERIFY(ptr);
    return ptr;
}

void copy_start(size_t size)
{
    struct copy_buffers *all = &copy_buffers;
    struct test_random random = test_random_seed(1);
    size_t sample = size < 256 * MIB ? size : 256 * MIB;

    all->size = size;
    for (weir_memory kind = WEIR_MEMORY_PAGEABLE; kind <= WEIR_MEMORY_DEVICE; kind++) {
        all->src[kind] = allocate(kind, size);
        all->dst[kind] = allocate(kind, size);
    }
    expected = allocate(WEIR_MEMORY_PAGEABLE, size);
    BENCH_OK(weir_stream_create(0, WEIR_STREAM_NONBLOCKING, &all->stream));
    BENCH_OK(weir_stream_native(all->stream, &all->native));
    test_random_fill(&random, all->src[WEIR_MEMORY_PINNED], size);
    memcpy(all->src[WEIR_MEMORY_PAGEABLE], all->src[WEIR_MEMORY_PINNED], size);
    plain_copy(all->src[WEIR_MEMORY_DEVICE], all->src[WEIR_MEMORY_PINNED], size);
    if (!bench_vendor)
        return;
    BENCH_VENDOR_OK(bench_vendor->memory_peak_rate(0, &memory_limit));
    upload_limit = best_rate(all->dst[WEIR_MEMORY_DEVICE], all->src[WEIR_MEMORY_PINNED], sample);
    download_limit = best_rate(all->dst[WEIR_MEMORY_PINNED], all->src[WEIR_MEMORY_DEVICE], sample);
}

void copy_finish(void)
{
    free(copy_buffers.src[WEIR_MEMORY_PAGEABLE]);
    free(copy_buffers.dst[WEIR_MEMORY_PAGEABLE]);
    free(expected);
}

static weir_status by_weir_once(const struct copy_run *run)
{
    const struct copy_case *spec = run->spec;
    const weir_copy3d *box = spec->boxes;
    weir_stream stream = copy_buffers.stream;

    if (spec->pattern && spec->pattern_size > 1)
        return weir_fill_async(box->dst, spec->pattern, spec->pattern_size,
                               box->width / spec->pattern_size, stream);
    if (spec->pattern && run->flat)
        return weir_memset_async(box->dst, *(const char *)spec->pattern, box->width, stream);
    if (spec->pattern)
        return weir_memset2d_async(box->dst, box->dst_pitch, *(const char *)spec->pattern,
                                   box->width, box->height, stream);
    if (spec->count > 1)
        return run->flat ? weir_memcpy_batch_async(run->flat, spec->count, stream)
                         : weir_memcpy3d_batch_async(box, spec->count, stream);
    return run->flat ? weir_memcpy_async(box->dst, box->src, box->width, stream)
                     : weir_memcpy3d_async(box, stream);
}

static void by_weir(void *data, size_t count)
{
    while (count-- > 0) {
        BENCH_OK(by_weir_once(data));
        BENCH_OK(weir_stream_sync(copy_buffers.stream));
    }
}

static int by_vendor_once(const struct copy_case *spec, const weir_copy3d *box)
{
    void *stream = copy_buffers.native;

    if (spec->pattern && box->height == 1)
        return bench_vendor->set(box->dst, *(const char *)spec->pattern, box->width, stream);
    if (spec->pattern)
        return bench_vendor->set2d(box->dst, box->dst_pitch, *(const char *)spec->pattern,
                                   box->width, box->height, stream);
    if (box->depth > 1)
        return bench_vendor->copy3d(box, stream);
    if (box->height > 1)
        return bench_vendor->copy2d(box->dst, box->dst_pitch, box->src, box->src_pitch, box->width,
                                    box->height, stream);
    return bench_vendor->copy(box->dst, box->src, box->width, stream);
}

static void by_vendor(void *data, size_t count)
{
    const struct copy_case *spec = ((const struct copy_run *)data)->spec;

    while (count-- > 0) {
        for (size_t i = 0; i < spec->count; i++)
            BENCH_VENDOR_OK(by_vendor_once(spec, &spec->boxes[i]));
        copy_vendor_sync();
    }
}

static size_t dst_end(const struct copy_case *spec, const weir_copy3d *box)
{
    return (size_t)((char *)box->dst - copy_buffers.dst[spec->to]) +
           (box->depth - 1) * box->dst_slice + (box->height - 1) * box->dst_pitch + box->width;
}

static void expect_box(const struct copy_case *spec, const weir_copy3d *box)
{
    char *dst = expected + ((char *)box->dst - copy_buffers.dst[spec->to]);

    for (size_t z = 0; z < box->depth; z++) {
        for (size_t y = 0; y < box->height; y++) {
            char *row = dst + z * box->dst_slice + y * box->dst_pitch;

            if (!spec->pattern) {
                size_t offset = (size_t)((const char *)box->src - copy_buffers.src[spec->from]) +
                                z * box->src_slice + y * box->src_pitch;
                memcpy(row, copy_buffers.src[WEIR_MEMORY_PAGEABLE] + offset, box->width);
                continue;
            }
            memcpy(row, spec->pattern, spec->pattern_size);
            for (size_t done = spec->pattern_size; done < box->width; done *= 2)
                memcpy(row + done, row, done < box->width - done ? done : box->width - done);
        }
    }
}

/* Checks the destination from its start to past the last box, gaps included. */
static void verify(struct copy_run *run)
{
    const struct copy_case *spec = run->spec;
    char *got = copy_buffers.dst[spec->to];
    size_t size = 0;

    for (size_t i = 0; i < spec->count; i++)
        size = dst_end(spec, &spec->boxes[i]) > size ? dst_end(spec, &spec->boxes[i]) : size;
    BENCH_VERIFY(size <= copy_buffers.size);
    size = size + GUARD_BYTES < copy_buffers.size ? size + GUARD_BYTES : copy_buffers.size;
    memset(expected, GUARD, size);
    for (size_t i = 0; i < spec->count; i++)
        expect_box(spec, &spec->boxes[i]);

    BENCH_OK(weir_memset(got, GUARD, size));
    if (spec->before)
        spec->before(run);
    by_weir(run, 1);
    if (spec->to == WEIR_MEMORY_DEVICE) {
        plain_copy(copy_buffers.dst[WEIR_MEMORY_PINNED], got, size);
        got = copy_buffers.dst[WEIR_MEMORY_PINNED];
    }
    if (memcmp(got, expected, size) != 0)
        bench_fail(__FILE__, __LINE__, "%s: wrong bytes", spec->name);
}

static void list_flat(struct copy_run *run)
{
    size_t count = run->spec->count;

    run->flat = calloc(count, sizeof(*run->flat));
    run->dsts = calloc(count, sizeof(*run->dsts));
    run->srcs = calloc(count, sizeof(*run->srcs));
    run->sizes = calloc(count, sizeof(*run->sizes));
    BENCH_VERIFY(run->flat && run->dsts && run->srcs && run->sizes);
    for (size_t i = 0; i < count; i++) {
        const weir_copy3d *box = &run->spec->boxes[i];

        run->flat[i] = (weir_copy){box->dst, box->src, box->width};
        run->dsts[i] = box->dst;
        run->srcs[i] = (void *)box->src;
        run->sizes[i] = box->width;
    }
}

/* Rates count each byte once, so a copy on the device has half the memory's rate. */
static double limit_of(const struct copy_case *spec)
{
    if (spec->to != WEIR_MEMORY_DEVICE)
        return spec->from == WEIR_MEMORY_DEVICE ? download_limit : 0;
    if (spec->pattern)
        return memory_limit;
    return spec->from == WEIR_MEMORY_DEVICE ? memory_limit / 2 : upload_limit;
}

struct bench_result copy_bench(const struct copy_case *spec)
{
    struct copy_run run = {.spec = spec};
    size_t bytes = 0;
    bool flat = true;

    if (!bench_selected(spec->name))
        return (struct bench_result){0};
    for (const weir_copy3d *box = spec->boxes; box < spec->boxes + spec->count; box++) {
        bytes += box->width * box->height * box->depth;
        flat &= box->height * box->depth == 1;
    }
    if (flat)
        list_flat(&run);
    verify(&run);

    struct bench_result result =
        bench_run(&(struct bench_case){.name = spec->name,
                                       .data = &run,
                                       .weir = by_weir,
                                       .vendor = spec->vendor ? spec->vendor : by_vendor,
                                       .against = spec->against,
                                       .settle = spec->before,
                                       .count = spec->before ? 1 : 0,
                                       .turns = spec->turns,
                                       .bytes = (double)bytes,
                                       .limit = limit_of(spec),
                                       .min_ratio = spec->min_ratio,
                                       .quiet = spec->quiet});
    free(run.flat);
    free(run.dsts);
    free(run.srcs);
    free(run.sizes);
    return result;
}
