/* Copies that take two legs, piece by piece through a bounded buffer. The streams keep the pieces
 * in order, so the host never waits. */
#include "common/copy/route.h"

#include "common/base/error.h"
#include "common/copy/detour.h"
#include "common/memory/staging.h"

static weir_status bounce_pieces(wr_target target, const wr_cut *cut, void *scratch)
{
    for (size_t i = 0; i < cut->count; i++) {
        weir_copy3d piece = wr_cut_piece(cut, i);
        weir_copy3d in = wr_box_packed_into(&piece, scratch);
        weir_copy3d out = wr_box_unpacked_from(&piece, scratch);

        WR_TRY(wr_vendor_copy(target, &in));
        WR_TRY(wr_vendor_copy(target, &out));
    }
    return WEIR_OK;
}

weir_status wr_bounce(wr_stream *stream, const wr_transfer *transfer)
{
    wr_target target = wr_target_of(stream);
    wr_cut cut = wr_cut_box(&transfer->box, wr_threshold.two_leg_bytes);
    void *scratch = NULL;

    wr_error_mute();
    weir_status status = wr_scratch_take(stream, wr_cut_piece_bytes(&cut), &scratch);
    wr_error_unmute();
    /* A call may wait when memory has run out (R5). */
    if (status != WEIR_OK)
        return wr_vendor_copy(target, &transfer->box);
    status = bounce_pieces(target, &cut, scratch);
    wr_staging_give(stream, scratch);
    return status;
}

/* While one device fills a slot, the other empties the second. */
enum { RELAY_SLOTS = 2 };

typedef struct relay {
    wr_stream *stream;
    const wr_transfer *transfer;
    wr_cut cut;
    wr_detour sender, receiver;
    wr_side staging;
    char *slots;
    size_t slot_bytes;
    wr_native_event *filled, *emptied[RELAY_SLOTS];
} relay;

static weir_status relay_leg(const relay *run, wr_target target, const wr_transfer *leg)
{
    const wr_traits *traits = wr_traits_of(target.device);
    wr_parties alone = {.home = traits, .dst = traits, .src = traits};

    if (wr_plan_copy(leg, &alone).minds_busy)
        WR_TRY(wr_route_must_yield(run->stream, target.device, &alone.others_busy));
    return wr_route_direct(target, leg, wr_plan_copy(leg, &alone).route);
}

static weir_status relay_piece(relay *run, size_t index)
{
    weir_copy3d piece = wr_cut_piece(&run->cut, index);
    char *slot = run->slots + index % RELAY_SLOTS * run->slot_bytes;
    wr_native_event **emptied = &run->emptied[index % RELAY_SLOTS];
    wr_transfer in = {wr_box_packed_into(&piece, slot), run->staging, run->transfer->src};
    wr_transfer out = {wr_box_unpacked_from(&piece, slot), run->transfer->dst, run->staging};

    if (index >= RELAY_SLOTS)
        WR_TRY(wr_enqueue_wait(run->sender.target, *emptied));
    WR_TRY(relay_leg(run, run->sender.target, &in));
    WR_TRY(wr_enqueue_record(run->sender.target, run->filled));
    WR_TRY(wr_enqueue_wait(run->receiver.target, run->filled));
    WR_TRY(relay_leg(run, run->receiver.target, &out));
    if (index + RELAY_SLOTS >= run->cut.count)
        return WEIR_OK;
    if (!*emptied)
        WR_TRY(wr_native_event_take(run->receiver.target.device, 0, emptied));
    return wr_enqueue_record(run->receiver.target, *emptied);
}

static weir_status relay_pieces(relay *run)
{
    weir_status status = wr_native_event_take(run->sender.target.device, 0, &run->filled);

    for (size_t i = 0; i < run->cut.count && status == WEIR_OK; i++)
        status = relay_piece(run, i);
    wr_native_event_release(run->filled);
    for (size_t i = 0; i < RELAY_SLOTS; i++)
        wr_native_event_release(run->emptied[i]);
    return status;
}

static weir_status relay_on_both_devices(wr_stream *stream, relay *run)
{
    WR_TRY(wr_detour_begin(stream, run->transfer->src.device, &run->sender));

    weir_status status = wr_detour_begin(stream, run->transfer->dst.device, &run->receiver);
    if (status == WEIR_OK)
        status = wr_detour_end(stream, &run->receiver, relay_pieces(run));
    return wr_detour_end(stream, &run->sender, status);
}

weir_status wr_relay(wr_stream *stream, const wr_transfer *transfer)
{
    relay run = {.stream = stream,
                 .transfer = transfer,
                 .cut = wr_cut_box(&transfer->box, wr_threshold.two_leg_bytes),
                 .staging = wr_buffer_side(stream, WEIR_MEMORY_PINNED)};
    void *slots = NULL;

    run.slot_bytes = wr_round_up(wr_cut_piece_bytes(&run.cut), WR_ALIGNMENT);
    WR_TRY(wr_staging_take(stream, wr_min(run.cut.count, RELAY_SLOTS) * run.slot_bytes, &slots));
    run.slots = slots;

    weir_status status = relay_on_both_devices(stream, &run);
    wr_staging_give(stream, slots);
    return status;
}
