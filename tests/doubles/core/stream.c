/* Streams and events. */
#include "graph.h"

#include <string.h>
#include <time.h>

enum { LEGACY_HANDLE = 1, PER_THREAD_HANDLE = 2, NONBLOCKING_FLAG = 1 };

typedef struct sim_event {
    sim_object object;
    bool timing, covers_context;
    sim_capture_point captured;
    unsigned syncing;
    const sim_stream *stream; /* of the latest record */
    uint64_t number;
    struct timespec time;
} sim_event;

typedef struct record_op {
    sim_op op;
    sim_event *event;
} record_op;

sim_stream *sim_stream_new(sim_context *context, bool nonblocking)
{
    sim_stream *stream = sim_object_new(SIM_STREAM, sizeof(*stream), context);

    stream->nonblocking = nonblocking;
    STAILQ_INIT(&stream->ops);
    return stream;
}

int sim_stream_find(void *handle, sim_stream **stream)
{
    static SIM_THREAD_LOCAL sim_stream *per_thread[DOUBLE_DEVICES];
    sim_context *context;

    if ((uintptr_t)handle > PER_THREAD_HANDLE) {
        *stream = handle;
        return sim_object_check(handle, SIM_STREAM);
    }
    if ((uintptr_t)handle == LEGACY_HANDLE && sim_is_amd())
        sim_trap("hipStreamLegacy crashes or misses the blocking streams, by version");
    SIM_TRY(sim_context_get(&context));
    if ((uintptr_t)handle != PER_THREAD_HANDLE)
        return SIM_ANSWER(stream, context->null_stream);

    sim_stream **own = &per_thread[context->device];
    if (!*own || (*own)->object.destroyed)
        *own = sim_stream_new(context, false);
    return SIM_ANSWER(stream, *own);
}

static int take_stream(void *handle, sim_stream **stream)
{
    SIM_TRY(sim_stream_find(handle, stream));
    while (sim_is_amd() && !sim_replaying && (*stream)->locking_waits > 0)
        sim_await_progress();
    return sim_capture_allow_use(*stream);
}

int sim_stream_for_work(void *handle, sim_stream **stream)
{
    SIM_TRY(take_stream(handle, stream));

    int device = (*stream)->object.context->device;
    if (sim_current_device() >= 0 && sim_current_device() != device)
        sim_trap("the stream is of device %d, but device %d is current", device,
                 sim_current_device());
    return SIM_OK;
}

int sim_stream_create(void *handle_out, unsigned flags)
{
    sim_context *context;

    SIM_TRY(sim_context_get(&context));
    if (flags > NONBLOCKING_FLAG)
        return SIM_INVALID_VALUE;

    sim_stream *stream = sim_stream_new(context, flags == NONBLOCKING_FLAG);
    memcpy(handle_out, &stream, sizeof(stream));
    return SIM_OK;
}

int sim_stream_destroy(void *handle)
{
    sim_stream *stream = handle;

    if ((uintptr_t)handle <= PER_THREAD_HANDLE)
        return SIM_INVALID_HANDLE;
    SIM_TRY(sim_object_check(handle, SIM_STREAM));
    if (stream->capture)
        sim_trap("the stream is being captured");
    if (sim_is_amd())
        SIM_TRY(sim_await_stream(stream));
    sim_object_destroy(&stream->object);
    return SIM_OK;
}

int sim_stream_flags(void *handle, unsigned *flags)
{
    sim_stream *stream;

    if (!handle && sim_is_amd())
        return SIM_INVALID_VALUE;
    SIM_TRY(sim_stream_find(handle, &stream));
    return SIM_ANSWER(flags, stream->nonblocking ? NONBLOCKING_FLAG : 0);
}

int sim_stream_query(void *handle)
{
    sim_stream *stream;

    SIM_TRY(take_stream(handle, &stream));
    SIM_TRY(sim_capture_allow_sync(stream));
    if (sim.queries_wait)
        return sim_stream_sync(handle);
    return sim_covered(stream, sim_latest()) ? SIM_OK : SIM_NOT_READY;
}

int sim_stream_sync(void *handle)
{
    sim_stream *stream;

    SIM_TRY(sim_stream_find(handle, &stream));
    SIM_TRY(sim_capture_allow_sync(stream));
    return sim_await_stream(stream);
}

int sim_device_sync(void)
{
    sim_context *context;

    SIM_TRY(sim_context_get(&context));
    SIM_TRY(sim_capture_allow_device_sync(context));
    return sim_drain(context);
}

int sim_event_create(void *handle_out, bool timing)
{
    sim_context *context;

    SIM_TRY(sim_context_get(&context));

    sim_event *event = sim_object_new(SIM_EVENT, sizeof(*event), context);
    event->timing = timing;
    memcpy(handle_out, &event, sizeof(event));
    return SIM_OK;
}

int sim_event_destroy(void *handle)
{
    SIM_TRY(sim_object_check(handle, SIM_EVENT));
    sim_object_destroy(handle);
    return SIM_OK;
}

/* HIP holds an event's lock while a thread synchronises with it. */
static int take_event(sim_event *event)
{
    SIM_TRY(sim_object_check(event, SIM_EVENT));
    while (sim_is_amd() && event->syncing > 0)
        sim_await_progress();
    return SIM_OK;
}

static int take_record(sim_event *event)
{
    SIM_TRY(take_event(event));
    if (sim_is_amd() && event->stream && event->stream->object.destroyed)
        sim_trap("the stream that the event was last recorded on is gone");
    return SIM_OK;
}

static bool is_complete(const sim_event *event)
{
    if (event->covers_context)
        return sim_all_reached(event->object.context, event->number);
    return !event->stream || sim_reached(event->stream, event->number);
}

static void stamp(sim_op *op)
{
    sim_event *event = ((record_op *)op)->event;

    if (event->number == op->number)
        clock_gettime(CLOCK_MONOTONIC, &event->time);
}

int sim_event_record(void *handle, void *stream_handle)
{
    sim_event *event = handle;
    sim_stream *stream;

    SIM_TRY(take_event(event));
    /* CUDA asks only that the event and the stream share a context. */
    SIM_TRY(sim_is_amd() ? sim_stream_for_work(stream_handle, &stream)
                         : sim_stream_find(stream_handle, &stream));
    if (event->object.context != stream->object.context)
        return SIM_INVALID_HANDLE;
    SIM_TRY(sim_capture_record(stream, &event->captured));
    if (stream->capture)
        return SIM_OK;

    record_op *record = sim_new(sizeof(*record));
    *record = (record_op){{.is_record = true, .takes_room = event->timing, .finish = stamp}, event};
    event->number = sim_submit(stream, &record->op);
    event->stream = stream;
    event->covers_context = false;
    return SIM_OK;
}

int sim_event_record_all(void *handle, const sim_context *context)
{
    sim_event *event = handle;

    SIM_TRY(take_event(event));
    if (event->object.context != context)
        return SIM_INVALID_HANDLE;
    SIM_TRY(sim_capture_allow_device_sync(context));
    *event = (sim_event){event->object, event->timing, .covers_context = true,
                         .syncing = event->syncing, .number = sim_latest()};
    return SIM_OK;
}

int sim_stream_wait(void *handle, void *event_handle)
{
    sim_event *event = event_handle;
    sim_stream *stream;
    bool is_real;

    SIM_TRY(take_record(event));
    SIM_TRY(sim_stream_for_work(handle, &stream));
    SIM_TRY(sim_capture_wait(stream, event->captured, event->stream, &is_real));
    if (!is_real || is_complete(event))
        return SIM_OK;
    if (event->covers_context)
        sim_trap("the double cannot wait for a whole context");

    sim_op *wait = sim_new(sizeof(*wait));
    *wait = (sim_op){.after = event->stream, .after_number = event->number};
    sim_submit(stream, wait);
    return SIM_OK;
}

int sim_event_query(void *handle)
{
    const sim_event *event = handle;

    if (sim.queries_wait)
        return sim_event_sync(handle);
    SIM_TRY(take_record(handle));
    SIM_TRY(sim_capture_allow_event_sync(event->captured, event->stream));
    return is_complete(handle) ? SIM_OK : SIM_NOT_READY;
}

int sim_event_sync(void *handle)
{
    sim_event *event = handle;

    SIM_TRY(take_record(event));
    SIM_TRY(sim_capture_allow_event_sync(event->captured, event->stream));
    event->syncing++;
    for (sim_event record = *event; !is_complete(&record);)
        sim_await_progress();
    event->syncing--;
    sim_announce_progress();
    return event->object.context->fault;
}

int sim_event_elapsed(float *milliseconds, void *start_handle, void *stop_handle)
{
    const sim_event *start = start_handle;
    const sim_event *stop = stop_handle;

    SIM_TRY(sim_object_check(start, SIM_EVENT));
    SIM_TRY(sim_object_check(stop, SIM_EVENT));
    if (!start->timing || !stop->timing || !start->stream || !stop->stream ||
        start->object.context != stop->object.context)
        return SIM_INVALID_HANDLE;
    if (!is_complete(start) || !is_complete(stop))
        return SIM_NOT_READY;
    *milliseconds = (float)((double)(stop->time.tv_sec - start->time.tv_sec) * 1e3 +
                            (double)(stop->time.tv_nsec - start->time.tv_nsec) * 1e-6);
    return SIM_OK;
}
