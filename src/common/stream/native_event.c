#include "common/stream/native_event.h"

#include "common/base/error.h"
#include "common/stream/private.h"

#include <stdlib.h>

_Atomic(uint64_t) wr_settlings;

void wr_stream_mark_settled(wr_stream *stream)
{
    atomic_store(&stream->settled_at, atomic_fetch_add(&wr_settlings, 1) + 1);
}

static wr_native_event **idle_list(wr_device *device, unsigned flags)
{
    return &device->streams->idle_events[flags / WEIR_EVENT_TIMING];
}

static weir_status make_event(wr_device *device, unsigned flags, wr_native_event **made)
{
    wr_device_streams *streams = device->streams;
    wr_native_event *event = calloc(1, sizeof(*event));

    if (event == NULL)
        return wr_fail_memory("an event");
    weir_status status = wr_active->event_create(device->index, flags, &event->native);
    if (status != WEIR_OK) {
        free(event);
        return status;
    }
    event->device = device;
    event->flags = flags;
    wr_spin_lock(&streams->events_lock);
    event->next_made = streams->made_events;
    streams->made_events = event;
    wr_spin_unlock(&streams->events_lock);
    *made = event;
    return WEIR_OK;
}

weir_status wr_native_event_take(wr_device *device, unsigned flags, wr_native_event **event)
{
    wr_native_event **idle = idle_list(device, flags);

    wr_spin_lock(&device->streams->events_lock);
    wr_native_event *taken = *idle;
    if (taken != NULL)
        *idle = taken->next;
    wr_spin_unlock(&device->streams->events_lock);

    if (taken == NULL)
        WR_TRY(make_event(device, flags, &taken));
    taken->next = NULL;
    atomic_store_explicit(&taken->references, 1, memory_order_release);
    *event = taken;
    return WEIR_OK;
}

void wr_native_event_release(wr_native_event *event)
{
    if (event == NULL || atomic_fetch_sub(&event->references, 1) != 1)
        return;

    wr_native_event **idle = idle_list(event->device, event->flags);
    wr_spin_lock(&event->device->streams->events_lock);
    event->next = *idle;
    *idle = event;
    wr_spin_unlock(&event->device->streams->events_lock);
}

void wr_native_events_destroy(wr_device *device)
{
    for (wr_native_event *event = device->streams->made_events, *next = NULL; event != NULL;
         event = next) {
        next = event->next_made;
        (void)wr_active->event_destroy(device->index, event->native);
        free(event);
    }
}
