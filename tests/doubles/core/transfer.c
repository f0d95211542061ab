/* Copies and fills, with the cases in which each vendor's "asynchronous" call waits. */
#include "graph.h"

#include <stdlib.h>
#include <string.h>

/* How much pageable memory the CUDA driver takes in before an upload waits. */
enum { STAGING_BYTES = 2 << 20, LATE_READ_BYTES = 1 << 20, EARLY_READ_BYTES = 4096 };

typedef struct place {
    sim_block *block; /* NULL for pageable memory */
    char *bytes;
    size_t pitch, slice;
} place;

typedef struct transfer {
    sim_op op;
    place dst, src; /* a fill has no source */
    sim_extent extent;
    uint32_t value;
    size_t value_size;
    size_t staged_bytes; /* if not 0, it owns `src.bytes` */
} transfer;

static size_t staged_bytes;

static size_t bytes_of(sim_extent extent)
{
    return extent.width * extent.height * extent.depth;
}

static size_t span_of(size_t pitch, size_t slice, sim_extent extent)
{
    return (extent.depth - 1) * slice + (extent.height - 1) * pitch + extent.width;
}

static bool is_on_device(const place *side)
{
    return side->block && side->block->kind == SIM_DEVICE;
}

static int locate(sim_side side, sim_extent extent, place *found)
{
    *found = (place){sim_block_at(side.ptr), (char *)side.ptr, side.pitch, side.slice};
    if (!side.ptr || side.pitch < extent.width)
        return SIM_INVALID_VALUE;
    if (!found->block)
        return SIM_OK;
    if (is_on_device(found))
        SIM_TRY(found->block->context->fault);

    size_t offset = (size_t)(found->bytes - found->block->base);
    found->bytes = found->block->bytes + offset;
    return span_of(side.pitch, side.slice, extent) <= found->block->size - offset
               ? SIM_OK
               : SIM_INVALID_VALUE;
}

int sim_side_check(sim_side side, sim_extent extent)
{
    return locate(side, extent, &(place){0});
}

static void move_rows(sim_op *op)
{
    const transfer *job = (transfer *)op;
    size_t width = job->extent.width;

    for (size_t z = 0; z < job->extent.depth; z++) {
        for (size_t y = 0; y < job->extent.height; y++) {
            char *row = job->dst.bytes + z * job->dst.slice + y * job->dst.pitch;

            if (job->src.bytes)
                memmove(row, job->src.bytes + z * job->src.slice + y * job->src.pitch, width);
            else if (job->value_size == 1)
                memset(row, (int)job->value, width);
            else
                for (size_t x = 0; x < width; x += job->value_size)
                    memcpy(row + x, &job->value, job->value_size);
        }
    }
}

static void let_go(sim_op *op)
{
    const transfer *job = (transfer *)op;

    if (job->dst.block)
        job->dst.block->users--;
    if (job->src.block)
        job->src.block->users--;
    if (job->staged_bytes > 0)
        free(job->src.bytes);
    staged_bytes -= job->staged_bytes;
}

static int enqueue(sim_stream *stream, transfer description, bool wait)
{
    transfer *job = sim_new(sizeof(*job));

    *job = description;
    job->op = (sim_op){.takes_room = true, .run = move_rows, .finish = let_go};
    if (job->dst.block)
        job->dst.block->users++;
    if (job->src.block)
        job->src.block->users++;
    for (uint64_t number = sim_submit(stream, &job->op); wait && !sim_reached(stream, number);)
        sim_await_progress();
    return stream->object.context->fault;
}

static void stage_source(transfer *job)
{
    sim_extent extent = job->extent;
    transfer packing = *job;

    job->staged_bytes = bytes_of(extent);
    staged_bytes += job->staged_bytes;
    packing.dst =
        (place){NULL, sim_new(job->staged_bytes), extent.width, extent.width * extent.height};
    move_rows(&packing.op);
    job->src = packing.dst;
}

/* The CUDA driver takes a small pinned source at once, whatever the legacy-stream rule puts first.
 * A record counts as work only in the legacy stream. */
static bool cuda_reads_early(const transfer *job, const sim_stream *stream)
{
    return job->src.block && job->src.block->kind == SIM_PINNED && is_on_device(&job->dst) &&
           bytes_of(job->extent) <= EARLY_READ_BYTES &&
           (stream == stream->object.context->null_stream ? STAILQ_EMPTY(&stream->ops)
                                                          : sim_holds_only_records(stream));
}

static bool cuda_waits(transfer *job)
{
    const sim_block *dst = job->dst.block;
    const sim_block *src = job->src.block;
    bool to_host = !dst || dst->kind == SIM_PINNED || dst->kind == SIM_REGISTERED;

    if (src)
        return !dst || (to_host && (src->kind == SIM_PINNED || src->kind == SIM_REGISTERED));
    if (to_host || staged_bytes + bytes_of(job->extent) > STAGING_BYTES)
        return true;
    stage_source(job);
    return false;
}

/* From 6.4 a small upload does not wait, and nothing promises that its source has been read. */
static bool hip_waits(const transfer *job)
{
    if (sim.rocm < 604)
        return !job->dst.block || !job->src.block;
    if (!job->src.block)
        return !is_on_device(&job->dst) || bytes_of(job->extent) > LATE_READ_BYTES;
    return !job->dst.block || (!is_on_device(&job->dst) && !is_on_device(&job->src));
}

static bool is_foreign(const place *side, const sim_stream *stream)
{
    return is_on_device(side) && side->block->context->device != stream->object.context->device;
}

static void check_copy(const transfer *job, const sim_stream *stream)
{
    uintptr_t dst = (uintptr_t)job->dst.bytes;
    uintptr_t src = (uintptr_t)job->src.bytes;
    bool between_devices = is_on_device(&job->dst) && is_on_device(&job->src) &&
                           job->dst.block->context->device != job->src.block->context->device;

    if (dst != src && (dst > src ? dst - src : src - dst) < job->extent.width)
        sim_trap("the source and the destination overlap");
    if (sim_is_amd() && !between_devices &&
        (is_foreign(&job->dst, stream) || is_foreign(&job->src, stream)))
        sim_trap("HIP moves a copy of another device's memory to that device's null stream");
    sim.peer_copies += between_devices;
}

int sim_copy(sim_side dst, sim_side src, sim_extent extent, void *stream_handle)
{
    transfer job = {.extent = extent};
    sim_stream *stream;

    SIM_TRY(sim_stream_for_work(stream_handle, &stream));
    if (bytes_of(extent) == 0)
        return SIM_OK;
    SIM_TRY(locate(dst, extent, &job.dst));
    SIM_TRY(locate(src, extent, &job.src));
    check_copy(&job, stream);
    if (stream->capture)
        return sim_capture_add(stream,
                               (sim_work){SIM_COPY, .dst = dst, .src = src, .extent = extent});
    if (sim_replaying)
        return enqueue(stream, job, false);
    if (!sim_is_amd() && cuda_reads_early(&job, stream)) {
        stage_source(&job);
        return enqueue(stream, job, false);
    }

    bool wait = sim_is_amd() ? hip_waits(&job) : cuda_waits(&job);
    return enqueue(stream, job, wait);
}

int sim_copy_row(const void *dst, const void *src, size_t size, void *stream)
{
    return sim_copy((sim_side){dst, size, 0}, (sim_side){src, size, 0}, (sim_extent){size, 1, 1},
                    stream);
}

int sim_fill(sim_side dst, uint32_t value, size_t value_size, sim_extent extent,
             void *stream_handle)
{
    transfer job = {.extent = extent, .value = value, .value_size = value_size};
    sim_stream *stream;

    SIM_TRY(sim_stream_for_work(stream_handle, &stream));
    if (bytes_of(extent) == 0)
        return SIM_OK;

    bool aligned = (uintptr_t)dst.ptr % value_size == 0;
    int code = locate(dst, extent, &job.dst);
    if (sim_is_amd() && !aligned)
        sim_trap("a misaligned wide fill aborts the process");
    if (sim_is_amd() && code != SIM_OK && job.dst.block && extent.height > 1)
        sim_trap("the fill leaves its allocation, which HIP's check misses");
    if (code != SIM_OK || !job.dst.block || !aligned)
        return SIM_INVALID_VALUE;
    if (is_foreign(&job.dst, stream) && !stream->object.context->reaches_peer)
        sim_trap("the stream's device cannot reach the memory to fill");
    if (stream->capture)
        return sim_capture_add(stream, (sim_work){SIM_FILL, .dst = dst, .extent = extent,
                                                  .value = value, .value_size = value_size});
    return enqueue(stream, job, false);
}

int sim_prefetch(const void *ptr, size_t size, int to_device, void *stream_handle)
{
    sim_stream *stream;
    place range;

    SIM_TRY(sim_stream_for_work(stream_handle, &stream));
    SIM_TRY(locate((sim_side){ptr, size, 0}, (sim_extent){size, 1, 1}, &range));
    if (size == 0 || !range.block || range.block->kind != SIM_MANAGED)
        return SIM_INVALID_VALUE;
    if (to_device != -1)
        SIM_TRY(sim_check_device(to_device));
    if (sim_is_amd() && !stream_handle && to_device != -1) {
        sim_context_start(sim_primary(to_device));
        stream = sim_primary(to_device)->null_stream;
    }

    /* HIP's escapes a capture. */
    if (!sim_is_amd())
        SIM_TRY(sim_capture_allow_sync(stream));

    /* It moves no bytes, but the memory must stay until its turn. */
    return enqueue(stream, (transfer){.dst = range}, false);
}
