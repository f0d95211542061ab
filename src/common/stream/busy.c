/* Whether a kernel that is enqueued now might queue behind those of other streams (R10). */
#include "common/stream/private.h"

typedef struct search {
    wr_stream *asker;
    bool asks_given_out; /* streams, too, that weir has seen no launch in */
    bool busy;
} search;

static weir_status ask_stream(wr_stream *stream, void *context)
{
    search *found = context;
    const wr_stream *asker = found->asker;
    unsigned state = atomic_load_explicit(&stream->state, memory_order_relaxed);
    bool idle = true;

    /* Work that the asker must follow anyway does not count. */
    if (found->busy || stream->own_native == asker->own_native ||
        wr_order_follows(asker->order, stream->order))
        return WEIR_OK;
    if (!atomic_exchange(&stream->has_launched, false) &&
        !(found->asks_given_out && (state & WR_STATE_GIVEN_OUT)))
        return WEIR_OK;
    WR_TRY(wr_stream_is_idle(stream, &idle));
    if (!idle)
        atomic_store(&stream->has_launched, true);
    found->busy = !idle;
    return WEIR_OK;
}

static weir_status ask_streams(wr_stream *asker, bool given_out, bool *busy)
{
    search found = {asker, given_out, false};

    WR_TRY(wr_streams_visit(asker->device, WR_COVER_DEVICE, ask_stream, &found));
    *busy = found.busy;
    return WEIR_OK;
}

static weir_status is_pending(const wr_native_event *event, bool *pending)
{
    bool done = true;

    WR_TRY(wr_active->event_query(event->device->index, event->native, &done));
    *pending = !done;
    return WEIR_OK;
}

/* The driver's answer covers streams that weir has never seen, but also the asker's own work, and
 * asking spoils every capture on the device. `*busy` stays as it is without an answer. */
static weir_status ask_driver(wr_stream *stream, wr_native_event **probe, bool *busy)
{
    wr_device *device = stream->device;

    if (wr_active->device_record == NULL || wr_captures_seen() || wr_device_is_captured(device))
        return WEIR_OK;
    WR_TRY(wr_native_event_take(device, 0, probe));

    weir_status status = WEIR_OK;
    bool recorded = false;
    if (wr_whole_device_begin()) {
        status = wr_active->device_record(device->index, (*probe)->native, &recorded);
        wr_whole_device_end();
    }
    if (status == WEIR_OK && recorded)
        return is_pending(*probe, busy);
    wr_native_event_release(*probe);
    *probe = NULL;
    return status;
}

/* Leaves in `*evidence` an event that is pending while the work that it found is. */
static weir_status find_out(wr_stream *stream, wr_native_event **evidence, bool *busy)
{
    bool device_busy = true;

    if (*evidence != NULL)
        WR_TRY(is_pending(*evidence, busy));
    if (!*busy) /* a query costs much less than the driver's answer */
        WR_TRY(ask_streams(stream, false, busy));
    if (*busy)
        return WEIR_OK;
    wr_native_event_release(*evidence);
    *evidence = NULL;
    WR_TRY(ask_driver(stream, evidence, &device_busy));
    if (*evidence != NULL && device_busy) {
        /* The stream's own work may have been all that there was, and have ended since. */
        WR_TRY(wr_has_turn(stream, busy));
        if (*busy)
            WR_TRY(is_pending(*evidence, busy));
    }
    if (*busy)
        return WEIR_OK;
    wr_native_event_release(*evidence);
    *evidence = NULL;
    return device_busy ? ask_streams(stream, true, busy) : WEIR_OK;
}

weir_status wr_others_are_busy(wr_stream *stream, bool *busy)
{
    /* Later copies of a burst find their own stream busy, and go by what the first one saw. */
    wr_native_event *evidence = atomic_exchange(&stream->busy_evidence, NULL);

    *busy = false;
    weir_status status = find_out(stream, &evidence, busy);
    if (status == WEIR_OK)
        evidence = atomic_exchange(&stream->busy_evidence, evidence);
    wr_native_event_release(evidence);
    return status;
}
