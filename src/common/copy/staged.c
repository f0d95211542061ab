/* Pageable transfers, in chunks through a ring of pinned slots. The calling thread makes every
 * vendor call, in the program's own stream, while the copy threads fill or empty the slots. Two
 * chunks are always on offer to them, so that they have work while the caller talks to the vendor.
 */
#include "common/copy/route.h"

#include "common/copy/cpu.h"
#include "common/memory/staging.h"

enum { OFFERED = 2 };

typedef struct pipeline {
    wr_stream *stream;
    const wr_transfer *transfer;
    wr_cut cut;
    wr_cpu_mode mode;
    char *ring;
    size_t slots, slot_bytes;
    wr_native_event *leg_ends[WR_RING_SLOTS]; /* after the latest device leg of each slot */
    wr_cpu_job jobs[OFFERED];
    size_t started, finished; /* chunks whose host leg has */
} pipeline;

static weir_status open_pipeline(pipeline *pipe, wr_stream *stream, const wr_transfer *transfer,
                                 bool may_wait)
{
    size_t bytes = wr_box_bytes(&transfer->box);
    void *ring = NULL;

    pipe->stream = stream;
    pipe->transfer = transfer;
    pipe->cut = wr_cut_box(&transfer->box, wr_plan_chunk(bytes));
    pipe->slots = may_wait ? wr_min(pipe->cut.count, WR_RING_SLOTS) : pipe->cut.count;
    pipe->slot_bytes = wr_round_up(wr_cut_piece_bytes(&pipe->cut), WR_ALIGNMENT);
    WR_TRY(wr_staging_take(stream, pipe->slots * pipe->slot_bytes, &ring));
    pipe->ring = ring;
    return WEIR_OK;
}

static void finish_host_leg(pipeline *pipe)
{
    wr_parallel_finish(&pipe->jobs[pipe->finished++ % OFFERED].task);
}

/* `awaited` says that success leaves the device nothing to do with the ring. */
static weir_status close_pipeline(pipeline *pipe, weir_status status, bool awaited)
{
    while (pipe->finished < pipe->started)
        finish_host_leg(pipe);
    for (size_t i = 0; i < WR_RING_SLOTS; i++)
        wr_native_event_release(pipe->leg_ends[i]);
    wr_staging_give(status == WEIR_OK && awaited ? NULL : pipe->stream, pipe->ring);
    return status;
}

static weir_copy3d leg_box(const pipeline *pipe, size_t chunk, bool into_slot)
{
    weir_copy3d piece = wr_cut_piece(&pipe->cut, chunk);
    char *slot = pipe->ring + chunk % pipe->slots * pipe->slot_bytes;

    return into_slot ? wr_box_packed_into(&piece, slot) : wr_box_unpacked_from(&piece, slot);
}

static void start_host_leg(pipeline *pipe, bool into_slot)
{
    weir_copy3d box = leg_box(pipe, pipe->started, into_slot);

    wr_cpu_copy_start(&pipe->jobs[pipe->started++ % OFFERED], &box, pipe->mode);
}

static weir_status enqueue_device_leg(pipeline *pipe, size_t chunk, bool into_slot)
{
    wr_side slot = wr_buffer_side(pipe->stream, WEIR_MEMORY_PINNED);
    wr_transfer leg = {leg_box(pipe, chunk, into_slot), into_slot ? slot : pipe->transfer->dst,
                       into_slot ? pipe->transfer->src : slot};

    return wr_route_leg(pipe->stream, &leg);
}

static weir_status record_device_leg(pipeline *pipe, size_t chunk)
{
    wr_native_event **event = &pipe->leg_ends[chunk % WR_RING_SLOTS];

    if (!*event)
        WR_TRY(wr_native_event_take(pipe->stream->device, 0, event));
    return wr_enqueue_record(wr_target_of(pipe->stream), *event);
}

static weir_status upload(pipeline *pipe)
{
    for (size_t chunk = 0; chunk < pipe->cut.count; chunk++) {
        while (pipe->started < wr_min(chunk + OFFERED, pipe->cut.count)) {
            if (pipe->started >= pipe->slots)
                WR_TRY(wr_native_event_await(pipe->leg_ends[pipe->started % WR_RING_SLOTS]));
            start_host_leg(pipe, true);
        }
        finish_host_leg(pipe);
        WR_TRY(enqueue_device_leg(pipe, chunk, false));
        if (chunk + pipe->slots < pipe->cut.count)
            WR_TRY(record_device_leg(pipe, chunk));
    }
    return WEIR_OK;
}

static weir_status download(pipeline *pipe)
{
    size_t enqueued = 0;

    for (size_t chunk = 0; chunk < pipe->cut.count; chunk++) {
        for (; enqueued < wr_min(pipe->finished + pipe->slots, pipe->cut.count); enqueued++) {
            WR_TRY(enqueue_device_leg(pipe, enqueued, true));
            WR_TRY(record_device_leg(pipe, enqueued));
        }
        WR_TRY(wr_native_event_await(pipe->leg_ends[chunk % WR_RING_SLOTS]));
        start_host_leg(pipe, false);
        if (!pipe->mode.shared || pipe->started - pipe->finished == OFFERED)
            finish_host_leg(pipe);
    }
    return WEIR_OK;
}

/* A transfer of one chunk, which has nothing to overlap and in which every step shows. */
static weir_status upload_whole(wr_stream *stream, const wr_transfer *transfer)
{
    void *buffer = NULL;

    WR_TRY(wr_staging_take(stream, wr_box_bytes(&transfer->box), &buffer));

    weir_copy3d host_leg = wr_box_packed_into(&transfer->box, buffer);
    wr_transfer device_leg = {wr_box_unpacked_from(&transfer->box, buffer), transfer->dst,
                              wr_buffer_side(stream, WEIR_MEMORY_PINNED)};
    wr_cpu_copy(&host_leg, true);
    weir_status status = wr_route_leg(stream, &device_leg);
    wr_staging_give(stream, buffer);
    return status;
}

static weir_status download_whole(wr_stream *stream, const wr_transfer *transfer)
{
    void *buffer = NULL;

    WR_TRY(wr_staging_take(stream, wr_box_bytes(&transfer->box), &buffer));

    wr_transfer device_leg = {wr_box_packed_into(&transfer->box, buffer),
                              wr_buffer_side(stream, WEIR_MEMORY_PINNED), transfer->src};
    weir_status status = wr_route_leg(stream, &device_leg);
    weir_copy3d host_leg = wr_box_unpacked_from(&transfer->box, buffer);
    if (status == WEIR_OK)
        status = wr_stream_drain(stream);
    if (status == WEIR_OK)
        wr_cpu_copy(&host_leg, false);
    wr_staging_give(status == WEIR_OK ? NULL : stream, buffer);
    return status;
}

weir_status wr_staged_upload(wr_stream *stream, const wr_transfer *transfer, bool may_wait)
{
    if (wr_box_bytes(&transfer->box) <= wr_threshold.min_chunk_bytes)
        return upload_whole(stream, transfer);

    weir_copy3d host_leg = wr_box_packed_into(&transfer->box, NULL);
    pipeline pipe = {.mode = wr_plan_cpu(&host_leg, true)};
    WR_TRY(open_pipeline(&pipe, stream, transfer, may_wait));
    return close_pipeline(&pipe, upload(&pipe), false);
}

weir_status wr_staged_download(wr_stream *stream, const wr_transfer *transfer)
{
    if (wr_box_bytes(&transfer->box) <= wr_threshold.min_chunk_bytes)
        return download_whole(stream, transfer);

    weir_copy3d host_leg = wr_box_unpacked_from(&transfer->box, NULL);
    pipeline pipe = {.mode = wr_plan_cpu(&host_leg, false)};
    WR_TRY(open_pipeline(&pipe, stream, transfer, true));
    return close_pipeline(&pipe, download(&pipe), true);
}
