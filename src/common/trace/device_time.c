/* A vendor gives only the time between two events, as a float. So times are measured from an
 * anchor: a timestamp whose moment on the host's clock is known. It is renewed often, which keeps
 * the float precise and bounds the drift between the clocks. Anchors have a non-blocking stream to
 * themselves, so they neither wait for the program's work nor order it. */
#include "common/trace/device_time.h"

#include "common/base/thread.h"
#include "common/stream/enqueue.h"

#define ANCHOR_LIFE_NS UINT64_C(500000000)
/* The sooner a new anchor is seen to be complete, the tighter its bounds. */
#define ANCHOR_POLL_NS UINT64_C(20000)

typedef struct anchors {
    bool usable;
    void *stream;
    wr_native_event *current, *next;
    uint64_t current_time;
    uint64_t next_recorded; /* 0 unless `next` is in flight */
} anchors;

static anchors devices[WR_MAX_DEVICES];

static bool offset_between(const wr_native_event *first, const wr_native_event *second,
                           int64_t *nanoseconds)
{
    double milliseconds = 0;

    if (wr_active->event_elapsed(first->device->index, first->native, second->native,
                                 &milliseconds) != WEIR_OK)
        return false;
    *nanoseconds = (int64_t)(milliseconds * 1e6);
    return true;
}

bool wr_device_time_of(const wr_native_event *timestamp, uint64_t *time)
{
    const anchors *own = &devices[timestamp->device->index];
    int64_t offset;

    if (!own->usable || !offset_between(own->current, timestamp, &offset))
        return false;
    *time = own->current_time + (uint64_t)offset;
    return true;
}

bool wr_device_time_between(const wr_native_event *first, const wr_native_event *second,
                            uint64_t *nanoseconds)
{
    int64_t offset;

    if (!offset_between(first, second, &offset))
        return false;
    *nanoseconds = offset > 0 ? (uint64_t)offset : 0;
    return true;
}

static weir_status place_first_anchor(wr_device *device, anchors *own)
{
    WR_TRY(wr_active->stream_create(device->index, WEIR_STREAM_NONBLOCKING, &own->stream));
    WR_TRY(wr_native_event_take(device, WEIR_EVENT_TIMING, &own->current));
    WR_TRY(wr_native_event_take(device, WEIR_EVENT_TIMING, &own->next));
    /* Twice, as a stream's first work is slow to start. The time before the record is the tighter
     * bound: this thread may be slow to wake. */
    for (int round = 0; round < 2; round++) {
        own->current_time = wr_clock_ns();
        WR_TRY(wr_enqueue_record((wr_target){device, own->stream, NULL}, own->current));
        WR_TRY(wr_native_event_await(own->current));
    }
    return WEIR_OK;
}

void wr_device_time_open(wr_device *device)
{
    anchors *own = &devices[device->index];

    own->usable = place_first_anchor(device, own) == WEIR_OK;
}

void wr_device_time_close(wr_device *device)
{
    anchors *own = &devices[device->index];

    if (own->stream != NULL) {
        (void)wr_active->stream_sync(device->index, own->stream);
        (void)wr_active->stream_destroy(device->index, own->stream);
    }
    wr_native_event_release(own->current);
    wr_native_event_release(own->next);
    *own = (anchors){0};
}

static bool adopt_next(wr_device *device, anchors *own)
{
    wr_native_event *next = own->next;
    bool done = false;
    uint64_t time;

    if (wr_active->event_query(device->index, next->native, &done) != WEIR_OK || !done ||
        !wr_device_time_of(next, &time))
        return false;
    own->current_time = wr_min(wr_max(time, own->next_recorded), wr_clock_ns());
    own->next = own->current;
    own->current = next;
    own->next_recorded = 0;
    return true;
}

bool wr_device_time_refresh(wr_device *device)
{
    anchors *own = &devices[device->index];
    uint64_t now = wr_clock_ns();

    if (!own->usable)
        return false;
    if (own->next_recorded == 0 && now > own->current_time + ANCHOR_LIFE_NS &&
        wr_enqueue_record((wr_target){device, own->stream, NULL}, own->next) == WEIR_OK)
        own->next_recorded = now;
    while (own->next_recorded != 0 && !adopt_next(device, own) &&
           wr_clock_ns() < own->next_recorded + ANCHOR_POLL_NS)
        continue;
    return true;
}
