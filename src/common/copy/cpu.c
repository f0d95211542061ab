#include "common/copy/cpu.h"

#include "common/base/env.h"

#include <string.h>

enum { MAX_THREADS = 256 };
/* Outlasts the gap between two chunks, so that threads sleep only between transfers. */
enum { LINGER_NS = 200000 };

static uint64_t wanted_threads;

/* With many CPUs a quarter are left to the program and the vendor's threads. */
static unsigned choose_threads(void)
{
    unsigned cpus = wr_cpu_count();

    if (wanted_threads > 0)
        return (unsigned)wanted_threads;
    return (unsigned)wr_min(cpus > 4 ? cpus - cpus / 4 : cpus, wr_threshold.max_threads);
}

WR_THREAD_POOL(copy_threads, "weir-copy", choose_threads, LINGER_NS);

weir_status wr_cpu_configure(void)
{
    wanted_threads = 0;
    return wr_env_number("WEIR_COPY_THREADS", 1, MAX_THREADS, &wanted_threads);
}

void wr_cpu_stop(void)
{
    wr_thread_pool_stop(&copy_threads);
}

#ifdef __SSE2__
#include <emmintrin.h>

static void copy_uncached(char *dst, const char *src, size_t size)
{
    size_t done = wr_min(size, -(uintptr_t)dst % WR_CACHE_LINE);

    memcpy(dst, src, done);
    for (; size - done >= WR_CACHE_LINE; done += WR_CACHE_LINE) {
        const __m128i *from = (const void *)(src + done);
        __m128i *to = (void *)(dst + done);

        _mm_stream_si128(to, _mm_loadu_si128(from));
        _mm_stream_si128(to + 1, _mm_loadu_si128(from + 1));
        _mm_stream_si128(to + 2, _mm_loadu_si128(from + 2));
        _mm_stream_si128(to + 3, _mm_loadu_si128(from + 3));
    }
    memcpy(dst + done, src + done, size - done);
}

/* Streaming stores are not ordered by the release that ends a share. */
static void end_uncached(void)
{
    _mm_sfence();
}
#else
static void copy_uncached(char *dst, const char *src, size_t size)
{
    memcpy(dst, src, size);
}

static void end_uncached(void)
{
}
#endif

/* Inlined with a constant `move`, a narrow row becomes two moves that may overlap. */
__attribute__((always_inline)) static inline void copy_narrow_rows(weir_copy3d plane, size_t move)
{
    for (size_t row = 0; row < plane.height; row++) {
        char *dst = (char *)plane.dst + row * plane.dst_pitch;
        const char *src = (const char *)plane.src + row * plane.src_pitch;

        memcpy(dst, src, move);
        if (plane.width != move)
            memcpy(dst + plane.width - move, src + plane.width - move, move);
    }
}

static void copy_plane(const weir_copy3d *plane, bool uncached)
{
    if (plane->width > 32) {
        for (size_t row = 0; row < plane->height; row++) {
            char *dst = (char *)plane->dst + row * plane->dst_pitch;
            const char *src = (const char *)plane->src + row * plane->src_pitch;

            if (uncached)
                copy_uncached(dst, src, plane->width);
            else
                memcpy(dst, src, plane->width);
        }
    } else if (plane->width >= 16) {
        copy_narrow_rows(*plane, 16);
    } else if (plane->width >= 8) {
        copy_narrow_rows(*plane, 8);
    } else if (plane->width >= 4) {
        copy_narrow_rows(*plane, 4);
    } else if (plane->width >= 2) {
        copy_narrow_rows(*plane, 2);
    } else {
        copy_narrow_rows(*plane, 1);
    }
}

static void copy_share(wr_parallel_job *task, size_t share)
{
    const wr_cpu_job *job = WR_CONTAINER(task, wr_cpu_job, task);
    weir_copy3d piece = wr_cut_piece(&job->cut, share);

    for (size_t i = 0; i < piece.depth; i++) {
        weir_copy3d plane = piece;

        plane.dst = (char *)piece.dst + i * piece.dst_slice;
        plane.src = (const char *)piece.src + i * piece.src_slice;
        copy_plane(&plane, job->uncached);
    }
    if (job->uncached)
        end_uncached();
}

/* The first row is made from the pattern, and the others are copies of it. */
static void fill_share(wr_parallel_job *task, size_t share)
{
    const wr_cpu_job *job = WR_CONTAINER(task, wr_cpu_job, task);
    weir_copy3d piece = wr_cut_piece(&job->cut, share);

    wr_pattern_repeat(job->pattern, wr_cut_column(&job->cut, share), piece.dst, piece.width);
    for (size_t i = 0; i < piece.depth; i++) {
        size_t made = i == 0;

        if (piece.height > made)
            copy_plane(&(weir_copy3d){.dst = (char *)piece.dst + i * piece.dst_slice +
                                             made * piece.dst_pitch,
                                      .dst_pitch = piece.dst_pitch,
                                      .src = piece.dst,
                                      .width = piece.width,
                                      .height = piece.height - made},
                       false);
    }
}

static void start(wr_cpu_job *job, const weir_copy3d *box, wr_cpu_mode mode)
{
    size_t share = wr_threshold.share_bytes;

    if (box->width < wr_plan_row_cost(box))
        share = share / wr_plan_row_cost(box) * box->width;
    job->cut = wr_cut_box(box, mode.shared ? share : SIZE_MAX);
    job->uncached = mode.uncached;
    job->task.count = job->cut.count;
    wr_parallel_start(mode.shared ? &copy_threads : NULL, &job->task);
}

void wr_cpu_copy_start(wr_cpu_job *job, const weir_copy3d *box, wr_cpu_mode mode)
{
    job->task.work = copy_share;
    start(job, box, mode);
}

void wr_cpu_copy(const weir_copy3d *box, bool staging)
{
    wr_cpu_job job;

    if (wr_box_rows(box) == 1 && box->width < wr_threshold.uncached_upload_bytes) {
        memcpy(box->dst, box->src, box->width);
        return;
    }
    wr_cpu_copy_start(&job, box, wr_plan_cpu(box, staging));
    wr_parallel_finish(&job.task);
}

void wr_cpu_fill(const wr_fill *fill)
{
    wr_cpu_job job = {.task.work = fill_share, .pattern = &fill->pattern};

    start(&job, &fill->box, wr_plan_cpu(&fill->box, false));
    wr_parallel_finish(&job.task);
}
