/* Native events, kept for reuse by each device. None is destroyed before weir_shutdown. */
#ifndef WR_STREAM_NATIVE_EVENT_H
#define WR_STREAM_NATIVE_EVENT_H

#include "common/runtime/device.h"

typedef struct wr_native_event {
    void *native;
    wr_device *device;
    unsigned flags; /* WEIR_EVENT_* */
    atomic_uint references;
    struct wr_native_event *next; /* for its holder's use */
    uint64_t ticket;              /* likewise */
    /* Of the latest record of a weir_event. */
    _Atomic(struct wr_stream *) recorded_in;
    _Atomic(uint64_t) recorded_at;
    struct wr_native_event *next_made;
} wr_native_event;

/* Counts the times that a stream has been marked as settled. */
extern _Atomic(uint64_t) wr_settlings;

/* Record an event before asking the backend about it: its last stream may be gone. */
weir_status wr_native_event_take(wr_device *device, unsigned flags, wr_native_event **event);
/* Drops a reference; takes NULL. Streams may still be waiting for the event. */
void wr_native_event_release(wr_native_event *event);

static inline weir_status wr_native_event_await(const wr_native_event *event)
{
    return wr_active->event_sync(event->device->index, event->native,
                                 (event->flags & WEIR_EVENT_SLEEP) != 0);
}

#endif
