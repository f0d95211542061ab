/* Events: a stream and a count of its tasks. Only one with timing puts a task in the stream. */
#include "common/base/error.h"
#include "host/queue_private.h"

#include <stdlib.h>

typedef struct point {
    wr_host_stream *stream; /* NULL if never recorded */
    uint64_t count;
} point;

typedef struct host_event {
    wr_spin lock;
    bool timing;
    point latest;
    uint64_t records, stamped_record, stamp_ns;
} host_event;

typedef struct stamp_task {
    host_event *event;
    uint64_t record;
} stamp_task;

weir_status wr_host_event_create(int device, unsigned flags, void **event)
{
    host_event *made = calloc(1, sizeof(*made));

    (void)device;
    if (made == NULL)
        return wr_fail_memory("an event");
    made->timing = (flags & WEIR_EVENT_TIMING) != 0;
    *event = made;
    return WEIR_OK;
}

weir_status wr_host_event_destroy(int device, void *event)
{
    (void)device;
    free(event);
    return WEIR_OK;
}

/* An earlier record, on a slower stream, must not overwrite a later one's time. */
static const char *stamp(void *payload, bool skip)
{
    const stamp_task *task = payload;
    uint64_t now = wr_clock_ns();

    (void)skip;
    wr_spin_lock(&task->event->lock);
    if (task->record > task->event->stamped_record) {
        task->event->stamped_record = task->record;
        task->event->stamp_ns = now;
    }
    wr_spin_unlock(&task->event->lock);
    return NULL;
}

weir_status wr_host_event_record(int device, void *event, void *stream)
{
    host_event *own = event;
    wr_host_stream *queue = NULL;

    WR_TRY(wr_host_stream_find(device, stream, &queue));
    if (own->timing) {
        void *payload = NULL;

        WR_TRY(wr_host_task_new(device, stream, sizeof(stamp_task), &payload));
        wr_spin_lock(&own->lock);
        *(stamp_task *)payload = (stamp_task){own, ++own->records};
        wr_spin_unlock(&own->lock);
        wr_host_task_submit(payload, stamp);
    }
    wr_spin_lock(&own->lock);
    own->latest = (point){queue, atomic_load(&queue->submitted)};
    wr_spin_unlock(&own->lock);
    return WEIR_OK;
}

static point latest_of(host_event *event)
{
    wr_spin_lock(&event->lock);
    point latest = event->latest;
    wr_spin_unlock(&event->lock);
    return latest;
}

weir_status wr_host_event_sync(int device, void *event, bool sleep)
{
    point latest = latest_of(event);

    (void)device;
    (void)sleep;
    return latest.stream != NULL ? wr_host_stream_await(latest.stream, latest.count) : WEIR_OK;
}

weir_status wr_host_event_query(int device, void *event, bool *done)
{
    point latest = latest_of(event);

    (void)device;
    *done = true;
    return latest.stream ? wr_host_stream_has_reached(latest.stream, latest.count, done) : WEIR_OK;
}

weir_status wr_host_stream_wait(int device, void *stream, void *event)
{
    point latest = latest_of(event);

    return latest.stream ? wr_host_stream_follow(device, stream, latest.stream, latest.count)
                         : WEIR_OK;
}

static uint64_t stamp_of(host_event *event)
{
    wr_spin_lock(&event->lock);
    uint64_t stamp_ns = event->stamp_ns;
    wr_spin_unlock(&event->lock);
    return stamp_ns;
}

weir_status wr_host_event_elapsed(int device, void *start, void *stop, double *milliseconds)
{
    (void)device;
    *milliseconds = (double)(int64_t)(stamp_of(stop) - stamp_of(start)) / 1e6;
    return WEIR_OK;
}
