/* Copies that take two hops, piece by piece through a bounded buffer. The streams keep the pieces
 * in order, so the host never waits. */
#include "common/copy/route.h"

#include "common/base/error.h"
#include "common/copy/vendor.h"
#include "common/memory/alloc.h"

static weir_status bounce_pieces(const wr_lane *lane, const wr_cut *cut, void *scratch)
{
    for (size_t i = 0; i < cut->count; i++) {
        weir_copy3d piece = wr_cut_piece(cut, i);
        weir_copy3d in = wr_box_packed_into(&piece, scratch);
        weir_copy3d out = wr_box_unpacked_from(&piece, scratch);

        WR_TRY(wr_vendor_copy(lane, &in));
        WR_TRY(wr_vendor_copy(lane, &out));
    }
    return WEIR_OK;
}

weir_status wr_bounce(wr_stream *stream, const wr_transfer *transfer)
{
    wr_lane lane = wr_lane_of(stream);
    wr_cut cut = wr_cut_box(&transfer->box, wr_threshold.hop_bytes);
    void *scratch = NULL;

    wr_error_mute();
    weir_status status = wr_scratch_take(stream, wr_cut_piece_bytes(&cut), &scratch);
    wr_error_unmute();
    /* A call may wait when memory has run out (R5). */
    if (status != WEIR_OK)
        return wr_vendor_copy(&lane, &transfer->box);
    status = bounce_pieces(&lane, &cut, scratch);
    wr_staging_give(stream, scratch);
    return status;
}

/* While one device fills a slot, the other empties the second. */
enum { RELAY_SLOTS = 2 };

typedef struct relay {
    const wr_transfer *transfer;
    wr_cut cut;
    wr_lane sender, receiver;
    wr_side staging;
    char *slots;
    size_t slot_bytes;
    wr_mark *filled, *emptied[RELAY_SLOTS];
} relay;

static weir_status relay_piece(relay *run, size_t index)
{
    weir_copy3d piece = wr_cut_piece(&run->cut, index);
    char *slot = run->slots + index % RELAY_SLOTS * run->slot_bytes;
    wr_mark **emptied = &run->emptied[index % RELAY_SLOTS];
    wr_transfer in = {wr_box_packed_into(&piece, slot), run->staging, run->transfer->src};
    wr_transfer out = {wr_box_unpacked_from(&piece, slot), run->transfer->dst, run->staging};
    wr_route taken = WR_ROUTE_VENDOR;

    if (index >= RELAY_SLOTS)
        WR_TRY(wr_lane_wait(&run->sender, *emptied));
    WR_TRY(wr_route_direct(&run->sender, &in, &taken));
    WR_TRY(wr_lane_record(&run->sender, run->filled));
    WR_TRY(wr_lane_wait(&run->receiver, run->filled));
    WR_TRY(wr_route_direct(&run->receiver, &out, &taken));
    if (index + RELAY_SLOTS >= run->cut.count)
        return WEIR_OK;
    if (!*emptied)
        WR_TRY(wr_mark_take(run->receiver.device, 0, emptied));
    return wr_lane_record(&run->receiver, *emptied);
}

static weir_status relay_pieces(relay *run)
{
    weir_status status = wr_mark_take(run->sender.device, 0, &run->filled);

    for (size_t i = 0; i < run->cut.count && status == WEIR_OK; i++)
        status = relay_piece(run, i);
    wr_mark_release(run->filled);
    for (size_t i = 0; i < RELAY_SLOTS; i++)
        wr_mark_release(run->emptied[i]);
    return status;
}

static weir_status relay_in_lanes(wr_stream *stream, relay *run)
{
    WR_TRY(wr_lane_fork(stream, run->transfer->src.device, &run->sender));

    weir_status status = wr_lane_fork(stream, run->transfer->dst.device, &run->receiver);
    if (status == WEIR_OK)
        status = wr_lane_join(stream, &run->receiver, relay_pieces(run));
    return wr_lane_join(stream, &run->sender, status);
}

weir_status wr_relay(wr_stream *stream, const wr_transfer *transfer)
{
    relay run = {.transfer = transfer,
                 .cut = wr_cut_box(&transfer->box, wr_threshold.hop_bytes),
                 .staging = wr_buffer_side(stream, WEIR_MEMORY_PINNED)};
    void *slots = NULL;

    run.slot_bytes = wr_round_up(wr_cut_piece_bytes(&run.cut), WR_ALIGNMENT);
    WR_TRY(
        wr_staging_take(stream, wr_min(run.cut.count, RELAY_SLOTS) * run.slot_bytes, true, &slots));
    run.slots = slots;

    weir_status status = relay_in_lanes(stream, &run);
    wr_staging_give(stream, slots);
    return status;
}
