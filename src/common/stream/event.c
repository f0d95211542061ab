#include "common/stream/event.h"

#include "common/runtime/call.h"
#include "common/stream/private.h"
#include "common/stream/watcher.h"

wr_handles wr_event_handles = {.type = WR_HANDLE_EVENT, .object_size = sizeof(wr_event)};

static inline weir_status find_event(weir_event handle, wr_event **event)
{
    *event = wr_handles_find(&wr_event_handles, handle);
    return WR_LIKELY(*event != NULL) ? WEIR_OK : wr_handles_refuse(&wr_event_handles, handle);
}

/* The native event to ask the backend about; NULL if the event is known to be complete. */
static inline wr_native_event *pending_native(wr_event *event)
{
    wr_native_event *own = atomic_load_explicit(&event->latest, memory_order_acquire);

    return own == NULL || wr_native_event_is_settled(own) ? NULL : own;
}

/* Other threads get the event's last record that really ran. */
static inline weir_status find_to_observe(weir_event handle, wr_event **event)
{
    WR_TRY(find_event(handle, event));
    if (WR_UNLIKELY(atomic_load_explicit(&(*event)->recording, memory_order_acquire) != NULL) &&
        atomic_load(&(*event)->recording_thread) == wr_self.id)
        return wr_fail(WEIR_ERR_NOT_PERMITTED,
                       "event %p stands for work that this thread is recording in a graph",
                       (void *)handle);
    return wr_native_event_is_hidden(pending_native(*event)) ? wr_refuse_in_capture() : WEIR_OK;
}

weir_status wr_event_create(unsigned flags, weir_event *event)
{
    void *object = NULL;

    WR_REQUIRE(event);
    if (flags & ~(unsigned)WR_EVENT_FLAGS)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "flags %#x are not all WEIR_EVENT_ flags", flags);
    WR_TRY(wr_handles_take(&wr_event_handles, &object));

    wr_event *made = object;
    made->flags = flags;
    made->watch = NULL;
    atomic_store(&made->recording, NULL);
    *event = wr_handles_publish(&wr_event_handles, &made->slot);
    return WEIR_OK;
}

weir_status weir_event_create(unsigned flags, weir_event *event)
{
    WR_RETURN(wr_event_create(flags, event), "%#x, %p", flags, (void *)event);
}

weir_status wr_event_destroy(weir_event handle)
{
    wr_event *event = NULL;

    if (handle == NULL)
        return WEIR_OK;
    WR_TRY(find_event(handle, &event));
    if (!wr_handles_revoke(&event->slot, handle))
        return wr_handles_refuse(&wr_event_handles, handle);
    if (wr_watching != NULL)
        wr_watching->event_ended(event);
    atomic_store(&event->latest, NULL);
    for (wr_native_event *own = atomic_exchange(&event->natives, NULL), *next = NULL; own;
         own = next) {
        next = own->next;
        wr_native_event_release(own);
    }
    wr_handles_recycle(&wr_event_handles, &event->slot);
    return WEIR_OK;
}

weir_status weir_event_destroy(weir_event event)
{
    if (wr_is_exiting())
        return WEIR_OK;
    WR_RETURN(wr_event_destroy(event), "%p", (void *)event);
}

void wr_events_destroy_all(void)
{
    unsigned cursor = 0;

    for (wr_event *event = NULL; (event = wr_handles_next(&wr_event_handles, &cursor)) != NULL;)
        (void)wr_event_destroy((weir_event)atomic_load(&event->slot.handle));
}

/* A native event that a thread is waiting for is left alone, so that the wait is for the record it
 * saw. */
WR_INLINE weir_status native_to_record(wr_event *event, wr_device *device, wr_native_event **own)
{
    wr_native_event *first = atomic_load_explicit(&event->natives, memory_order_acquire);

    for (*own = first; *own != NULL; *own = (*own)->next)
        if (WR_LIKELY((*own)->device == device && atomic_load(&(*own)->references) == 1))
            return WEIR_OK;
    WR_TRY(wr_native_event_take(device, event->flags, own));
    do
        (*own)->next = first;
    while (!atomic_compare_exchange_weak(&event->natives, &first, *own));
    return WEIR_OK;
}

WR_INLINE weir_status run_record(wr_op *op, wr_stream *stream)
{
    wr_event *event = op->event;
    wr_native_event *own = NULL;

    WR_TRY(native_to_record(event, stream->device, &own));
    WR_TRY(wr_stream_record(stream, own));
    atomic_store_explicit(&own->recorded_in, stream, memory_order_relaxed);
    atomic_store_explicit(&own->recorded_at, wr_settlings, memory_order_relaxed);
    atomic_store_explicit(&event->recording, NULL, memory_order_relaxed);
    atomic_store_explicit(&event->latest, own, memory_order_release);
    return WEIR_OK;
}

WR_INLINE weir_status record(weir_event event_handle, weir_stream handle)
{
    wr_event *event = NULL;
    wr_stream *stream = NULL;

    WR_TRY(find_event(event_handle, &event));
    WR_TRY(wr_stream_find_for_work(handle, &stream));
    return wr_submit(stream, &(wr_op){.kind = WR_OP_RECORD, .run = run_record, .event = event});
}

weir_status wr_event_record(weir_event handle, wr_stream *stream)
{
    wr_op op = {.kind = WR_OP_RECORD, .run = run_record};

    WR_TRY(find_event(handle, &op.event));
    return wr_submit(stream, &op);
}

wr_native_event *wr_event_hold_latest(weir_event handle)
{
    wr_event *event = wr_handles_find(&wr_event_handles, handle);
    wr_native_event *own = event != NULL ? pending_native(event) : NULL;

    return own != NULL && wr_try_retain(&own->references) ? own : NULL;
}

WR_HOT weir_status weir_event_record(weir_event event, weir_stream stream)
{
    WR_RETURN_QUICKLY(record(event, stream), "%p, %p", (void *)event, (void *)stream);
}

static weir_status run_wait(wr_op *op, wr_stream *stream)
{
    const wr_native_event *own = pending_native(op->event);

    if (wr_native_event_is_hidden(own))
        return wr_refuse_in_capture();
    return own != NULL ? wr_enqueue_wait(wr_target_of(stream), own) : WEIR_OK;
}

/* weir may know that an event is complete when the program does not, so its wait still counts. */
static bool is_news_to_watcher(wr_stream *stream, wr_event *event)
{
    return wr_watching != NULL && event->latest != NULL && !wr_stream_is_captured(stream);
}

weir_status wr_stream_wait_event(wr_stream *stream, weir_event handle)
{
    wr_op op = {.kind = WR_OP_WAIT_EVENT, .run = run_wait};
    bool taken = false;

    WR_TRY(find_event(handle, &op.event));
    if (WR_UNLIKELY(op.event->recording != NULL || (stream->state & WR_STATE_RECORDING)))
        WR_TRY(wr_recording_by->submit(stream, &op, &taken));
    if (!taken && (pending_native(op.event) != NULL || is_news_to_watcher(stream, op.event)))
        return wr_submit(stream, &op);
    wr_owner_note_work(stream);
    return WEIR_OK;
}

static weir_status stream_wait(weir_stream handle, weir_event event)
{
    wr_stream *stream = NULL;
    wr_event *found = NULL;

    WR_TRY(find_event(event, &found));
    WR_TRY(wr_stream_find_for_work(handle, &stream));
    return wr_stream_wait_event(stream, event);
}

weir_status weir_stream_wait_event(weir_stream stream, weir_event event)
{
    WR_RETURN(stream_wait(stream, event), "%p, %p", (void *)stream, (void *)event);
}

static weir_status event_sync(weir_event handle)
{
    wr_wait wait = {.blocks = true};
    weir_status status = WEIR_OK;

    WR_TRY(find_to_observe(handle, &wait.event));

    void *token = wr_watch_wait_begin(&wait);
    wr_native_event *own = wr_event_hold_latest(handle);
    if (own != NULL) {
        status = wr_native_event_await(own);
        wr_native_event_release(own);
    }
    wr_watch_wait_end(&wait, token, status == WEIR_OK);
    return status;
}

weir_status weir_event_sync(weir_event event)
{
    WR_RETURN(event_sync(event), "%p", (void *)event);
}

WR_INLINE weir_status ask_backend(wr_event *event, bool *complete)
{
    const wr_native_event *own = pending_native(event);
    bool done = true;

    if (own != NULL)
        WR_TRY(wr_active->event_query(own->device->index, own->native, &done));
    *complete = done;
    return WEIR_OK;
}

static weir_status is_complete(wr_event *event, bool *complete)
{
    wr_wait wait = {.event = event};
    void *token = wr_watch_wait_begin(&wait);
    weir_status status = ask_backend(event, complete);

    wr_watch_wait_end(&wait, token, status == WEIR_OK && *complete);
    return status;
}

WR_INLINE weir_status query(weir_event handle, bool *done)
{
    wr_event *event = NULL;

    WR_TRY(find_to_observe(handle, &event));
    WR_REQUIRE(done);
    return WR_LIKELY(wr_watching == NULL) ? ask_backend(event, done)
                                          : WR_UNCANCELLED(is_complete(event, done));
}

WR_HOT weir_status weir_event_query(weir_event event, bool *done)
{
    WR_RETURN_QUICKLY(query(event, done), "%p, %p", (void *)event, (void *)done);
}

static weir_status latest_native(weir_event handle, wr_event *event, const wr_native_event **own)
{
    *own = atomic_load(&event->latest);
    if (*own == NULL)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "event %p has not been recorded", (void *)handle);
    return WEIR_OK;
}

static weir_status elapsed(weir_event start, weir_event stop, double *milliseconds)
{
    const weir_event handles[2] = {start, stop};
    wr_event *ends[2] = {NULL};
    const wr_native_event *natives[2] = {NULL};
    double found = 0;

    for (size_t i = 0; i < 2; i++)
        WR_TRY(find_to_observe(handles[i], &ends[i]));
    WR_REQUIRE(milliseconds);
    for (size_t i = 0; i < 2; i++) {
        if (!(ends[i]->flags & WEIR_EVENT_TIMING))
            return wr_fail(WEIR_ERR_INVALID_VALUE, "event %p was made without WEIR_EVENT_TIMING",
                           (void *)handles[i]);
        WR_TRY(latest_native(handles[i], ends[i], &natives[i]));
    }
    if (natives[0]->device != natives[1]->device)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "the events were recorded on devices %d and %d",
                       natives[0]->device->index, natives[1]->device->index);
    for (size_t i = 0; i < 2; i++) {
        bool done = false;

        WR_TRY(is_complete(ends[i], &done));
        if (!done)
            return wr_fail(WEIR_ERR_NOT_READY, "event %p is still pending", (void *)handles[i]);
    }
    WR_TRY(wr_active->event_elapsed(natives[0]->device->index, natives[0]->native,
                                    natives[1]->native, &found));
    *milliseconds = found;
    return WEIR_OK;
}

weir_status weir_event_elapsed(weir_event start, weir_event stop, double *milliseconds)
{
    WR_RETURN(elapsed(start, stop, milliseconds), "%p, %p, %p", (void *)start, (void *)stop,
              (void *)milliseconds);
}

static weir_status event_native(weir_event handle, void **native)
{
    const wr_native_event *own = NULL;
    wr_event *event = NULL;

    WR_TRY(find_event(handle, &event));
    WR_REQUIRE(native);
    WR_TRY(latest_native(handle, event, &own));
    *native = own->native;
    return WEIR_OK;
}

weir_status weir_event_native(weir_event event, void **native)
{
    WR_RETURN(event_native(event, native), "%p, %p", (void *)event, (void *)native);
}
