#include "common/trace/track.h"

#include "common/base/thread.h"
#include "common/trace/device_time.h"

enum {
    MAX_WAITING_SLICES = 65536,
    /* A viewer attaches an arrow to the slice around its end, so even a point needs some width. */
    MIN_SLICE_NS = 2,
    MAX_COLLECT_DEPTH = 64
};

static wr_list busy_tracks = {&busy_tracks, &busy_tracks};
static size_t waiting_slices;

wr_track *wr_track_new(wr_stream *stream, const wr_label *label)
{
    wr_track *track = malloc(sizeof(*track));

    if (track == NULL)
        return NULL;
    *track = (wr_track){.number = wr_trace_new_track(),
                        .label = *label,
                        .device = stream->device,
                        .stream = stream};
    wr_list_init(&track->in_busy);
    return track;
}

void wr_track_free(wr_track *track)
{
    wr_slice_release(track->latest);
    free(track);
}

wr_slice *wr_slice_new(const wr_trace_slice *shown)
{
    size_t length = strnlen(shown->name, WR_NAME_BYTES + 4);
    wr_slice *slice = malloc(sizeof(*slice) + length + 1);

    if (slice == NULL)
        return NULL;
    *slice = (wr_slice){.shown = *shown, .references = 1};
    memcpy(slice->name, shown->name, length);
    slice->name[length] = '\0';
    slice->shown.name = slice->name;
    return slice;
}

void wr_slice_release(wr_slice *slice)
{
    if (slice != NULL && --slice->references == 0)
        free(slice);
}

bool wr_tracks_have_room(void)
{
    return waiting_slices < MAX_WAITING_SLICES;
}

static void write_tail(const wr_slice *slice, uint64_t id)
{
    wr_trace_write_arrow(id, false, slice->shown.track, slice->shown.end - 1);
}

uint64_t wr_slice_start_arrow(wr_slice *from)
{
    static uint64_t arrows;

    if (from == NULL)
        return 0;
    if (from->written) {
        write_tail(from, ++arrows);
        return arrows;
    }
    return WR_ARRAY_ADD(&from->arrows_out, ++arrows) ? arrows : 0;
}

static bool measure(wr_slice *slice)
{
    uint64_t start, duration = 0, now = wr_clock_ns();

    if (!wr_device_time_of(slice->begin != NULL ? slice->begin : slice->end, &start) ||
        (slice->begin != NULL && !wr_device_time_between(slice->begin, slice->end, &duration)))
        return false;
    /* The clocks agree only roughly, but the work certainly ran between its call and now. */
    slice->shown.start = wr_min(wr_max(start, slice->shown.start), now);
    slice->shown.end = wr_min(slice->shown.start + duration, now);
    return true;
}

/* Drops a reference. */
static void write_slice(wr_track *track, wr_slice *slice, bool complete)
{
    wr_trace_slice *shown = &slice->shown;

    shown->untimed = !complete || !measure(slice);
    if (shown->untimed)
        shown->end = shown->start;
    if (slice->awaited != NULL && slice->awaited->written)
        shown->start = wr_max(shown->start, slice->awaited->shown.end);
    shown->start = wr_max(shown->start, track->free_from);
    shown->end = wr_max(shown->end, shown->start + MIN_SLICE_NS);
    track->free_from = shown->end;
    wr_trace_write_slice(shown);
    slice->written = true;

    if (slice->arrow_in != 0)
        wr_trace_write_arrow(slice->arrow_in, true, shown->track, shown->end - 1);
    for (size_t i = 0; i < slice->arrows_out.count; i++)
        write_tail(slice, slice->arrows_out.items[i]);
    free(slice->arrows_out.items);
    wr_slice_release(slice->awaited);
    wr_native_event_release(slice->begin);
    wr_native_event_release(slice->end);
    wr_slice_release(slice);
}

void wr_track_append(wr_track *track, wr_slice *slice)
{
    wr_slice_release(track->latest);
    track->latest = slice;
    slice->track = track;
    slice->references++;
    if (slice->end == NULL) {
        /* Out of turn, so it must not push the earlier slices that are still waiting. */
        uint64_t free_from = track->free_from;

        write_slice(track, slice, false);
        if (track->oldest != NULL)
            track->free_from = free_from;
        return;
    }
    if (track->oldest == NULL) {
        track->oldest = slice;
        wr_list_append(&busy_tracks, &track->in_busy);
    } else {
        track->newest->next = slice;
    }
    track->newest = slice;
    waiting_slices++;
}

static void collect(wr_track *track, wr_patience patience, unsigned depth);

/* A wait is written after what it waited for, so that its arrow cannot run backwards. */
static bool follows_awaited(const wr_slice *slice, unsigned depth)
{
    const wr_slice *awaited = slice->awaited;

    if (awaited == NULL || awaited->written)
        return true;
    if (depth < MAX_COLLECT_DEPTH && !awaited->track->collecting)
        collect(awaited->track, WR_POLL, depth + 1);
    return awaited->written;
}

/* On AMD a question about a stream's earlier events spoils its capture. So they wait until that
 * has ended, and no capture of weir's begins while they are asked about. */
static bool begin_asking(wr_stream *stream)
{
    if (!wr_whole_device_begin())
        return false;
    if (!wr_stream_is_captured(stream))
        return true;
    wr_whole_device_end();
    return false;
}

static void collect(wr_track *track, wr_patience patience, unsigned depth)
{
    int device = track->device->index;
    bool is_delicate = wr_active->is_amd && patience != WR_SETTLE && track->oldest != NULL &&
                       (track->stream->state & WR_STATE_CAPTURABLE);
    bool may_ask = !is_delicate || begin_asking(track->stream);

    track->collecting = true;
    while (track->oldest != NULL) {
        wr_slice *slice = track->oldest;
        bool done = patience == WR_SETTLE;
        weir_status status = WEIR_OK;

        if (done)
            status = wr_active->event_sync(device, slice->end->native, false);
        else if (may_ask)
            status = wr_active->event_query(device, slice->end->native, &done);
        if (status == WEIR_OK && !(done && follows_awaited(slice, depth)) && patience == WR_POLL)
            break;
        track->oldest = slice->next;
        waiting_slices--;
        write_slice(track, slice, status == WEIR_OK && done);
    }
    track->collecting = false;
    if (is_delicate && may_ask)
        wr_whole_device_end();
    if (track->oldest == NULL)
        wr_list_remove(&track->in_busy);
}

void wr_track_collect(wr_track *track, wr_patience patience)
{
    collect(track, patience, 0);
}

void wr_tracks_poll_next(void)
{
    wr_list *node = busy_tracks.next;

    if (node == &busy_tracks)
        return;
    wr_list_remove(node);
    wr_list_append(&busy_tracks, node);
    wr_track_collect(WR_CONTAINER(node, wr_track, in_busy), WR_POLL);
}

void wr_tracks_collect(const wr_device *device, wr_patience patience)
{
    wr_list end_of_round;

    /* Collecting one track may empty others, so each goes to the back as its turn comes. */
    wr_list_append(&busy_tracks, &end_of_round);
    while (busy_tracks.next != &end_of_round) {
        wr_track *track = WR_CONTAINER(busy_tracks.next, wr_track, in_busy);

        wr_list_remove(&track->in_busy);
        wr_list_append(&busy_tracks, &track->in_busy);
        if (device == NULL || track->device == device)
            wr_track_collect(track, patience);
    }
    wr_list_remove(&end_of_round);
}
