/* The life of a stream object.
 *
 * Native streams are kept for reuse and destroyed only at shutdown. That makes creation cheap, and
 * lets an event outlive its stream on HIP, which reads an event's last stream without checking. */
#include "common/base/error.h"
#include "common/runtime/layer.h"
#include "common/stream/private.h"
#include "common/stream/progress.h"
#include "common/stream/watcher.h"

#include <stdlib.h>

/* More than the one stream that each call adds, so that the backlog shrinks. */
enum { REAPED_PER_CALL = 3 };

typedef struct wr_native_stream {
    void *native;
    unsigned kind;
    struct wr_native_stream *next;
} wr_native_stream;

static weir_status take_native(wr_device *device, unsigned flags, wr_native_stream **taken)
{
    wr_device_streams *streams = device->streams;
    unsigned kind =
        (flags & WEIR_STREAM_NONBLOCKING ? 1U : 0U) + (flags & WEIR_STREAM_HIGH_PRIORITY ? 2U : 0U);

    pthread_mutex_lock(&streams->lock);
    *taken = streams->idle_natives[kind];
    if (*taken != NULL)
        streams->idle_natives[kind] = (*taken)->next;
    pthread_mutex_unlock(&streams->lock);
    if (*taken != NULL)
        return WEIR_OK;

    wr_native_stream *made = calloc(1, sizeof(*made));
    if (made == NULL)
        return wr_fail_memory("a stream");
    made->kind = kind;
    weir_status status = wr_active->stream_create(device->index, flags, &made->native);
    if (status != WEIR_OK) {
        free(made);
        return status;
    }
    *taken = made;
    return WEIR_OK;
}

static void give_native(wr_device *device, wr_native_stream *native)
{
    wr_device_streams *streams = device->streams;

    pthread_mutex_lock(&streams->lock);
    native->next = streams->idle_natives[native->kind];
    streams->idle_natives[native->kind] = native;
    pthread_mutex_unlock(&streams->lock);
}

weir_status wr_stream_stand_in(wr_stream *stream, void **native)
{
    if (stream->stand_in == NULL)
        WR_TRY(take_native(stream->device, WEIR_STREAM_NONBLOCKING, &stream->stand_in));
    *native = stream->stand_in->native;
    return WEIR_OK;
}

/* Field by field, since a thread with a stale handle may be reading the slot and the count. */
static void init_private_fields(wr_stream *stream)
{
    wr_list *lists[] = {&stream->in_device,   &stream->in_draining, &stream->in_deferring,
                        &stream->in_unjoined, &stream->deferred,    &stream->bindings};

    for (size_t i = 0; i < WR_COUNT(lists); i++)
        wr_list_init(lists[i]);
    wr_progress_init(&stream->progress);
    stream->watch = NULL;
    atomic_store(&stream->has_deferred, false);
    atomic_store(&stream->unjoined, false);
    atomic_store(&stream->null_work_seen, 0);
    atomic_store(&stream->references, 1);
}

typedef struct stream_plan {
    wr_native_stream *owned;
    void *native;
    wr_order order;
    wr_role role;
    unsigned flags;
} stream_plan;

static weir_status begin_stream(wr_device *device, stream_plan plan, wr_stream **made)
{
    bool shared =
        plan.order == WR_ORDER_NULL || plan.role == WR_ROLE_TRANSFER || plan.role == WR_ROLE_GRAPH;
    wr_native_event *link = NULL;
    void *object = NULL;

    if (!shared)
        WR_TRY(wr_owner_enlist());
    WR_TRY(wr_native_event_take(device, 0, &link));
    weir_status status = wr_handles_take(&wr_stream_handles, &object);
    if (status != WEIR_OK) {
        wr_native_event_release(link);
        return status;
    }

    wr_stream *stream = object;
    stream->device = device;
    stream->owned = plan.owned;
    stream->native = stream->own_native = plan.native;
    stream->state = (plan.owned == NULL ? wr_state_given_out() : 0U) |
                    (plan.order == WR_ORDER_NULL ? WR_STATE_NULL : 0U);
    stream->order = plan.order;
    stream->role = plan.role;
    stream->flags = plan.flags;
    stream->link = link;
    atomic_store(&stream->owner, shared ? WR_SHARED : wr_thread_id());
    init_private_fields(stream);
    (void)wr_handles_publish(&wr_stream_handles, &stream->slot);
    if (wr_watching != NULL)
        wr_watching->stream_began(stream);

    pthread_mutex_lock(&device->streams->lock);
    wr_list_append(&device->streams->all, &stream->in_device);
    device->streams->count++;
    pthread_mutex_unlock(&device->streams->lock);
    *made = stream;
    return WEIR_OK;
}

weir_status wr_stream_make(wr_device *device, wr_role role, unsigned flags, wr_stream **stream)
{
    stream_plan plan = {
        .order = flags & WEIR_STREAM_NONBLOCKING ? WR_ORDER_NONBLOCKING : WR_ORDER_BLOCKING,
        .role = role,
        .flags = flags,
    };

    wr_streams_reap(device, REAPED_PER_CALL);
    WR_TRY(take_native(device, flags, &plan.owned));
    plan.native = plan.owned->native;
    weir_status status = begin_stream(device, plan, stream);
    if (status != WEIR_OK)
        give_native(device, plan.owned);
    return status;
}

weir_status wr_stream_borrow(wr_device *device, void *native, wr_order order, unsigned flags,
                             wr_stream **stream)
{
    stream_plan plan = {.native = native, .order = order, .role = WR_ROLE_WRAPPED, .flags = flags};

    return begin_stream(device, plan, stream);
}

static void finish_stream(wr_stream *stream)
{
    wr_null_forget(stream);
    for (size_t i = 0; i < wr_layer_count; i++)
        if (wr_layers[i]->stream_finished != NULL)
            wr_layers[i]->stream_finished(stream);
    if (wr_watching != NULL)
        wr_watching->stream_ended(stream);
    wr_progress_clear(&stream->progress);
    wr_native_event_release(stream->link);
    wr_native_event_release(atomic_exchange(&stream->busy_evidence, NULL));
    if (stream->stand_in != NULL)
        give_native(stream->device, stream->stand_in);
    stream->stand_in = NULL;
    if (stream->owned != NULL)
        give_native(stream->device, stream->owned);
    wr_handles_recycle(&wr_stream_handles, &stream->slot);
}

void wr_stream_release(wr_stream *stream)
{
    if (atomic_fetch_sub(&stream->references, 1) == 1)
        finish_stream(stream);
}

void wr_stream_retire(wr_stream *stream)
{
    wr_device_streams *streams = stream->device->streams;

    pthread_mutex_lock(&streams->lock);
    wr_list_remove(&stream->in_device);
    streams->count--;
    pthread_mutex_unlock(&streams->lock);

    if (stream->role != WR_ROLE_WRAPPED) {
        wr_stream_release(stream);
        return;
    }
    /* A borrowed native stream may be destroyed as soon as this returns, so other threads that are
     * syncing or polling it must be out first. It is idle, so they soon are. */
    wr_stream_mark_settled(stream);
    for (unsigned round = 0, last = 1;
         !atomic_compare_exchange_strong(&stream->references, &last, 0); last = 1)
        wr_backoff(&round);
    finish_stream(stream);
}

static void add_draining(wr_stream *stream)
{
    wr_device_streams *streams = stream->device->streams;

    pthread_mutex_lock(&streams->lock);
    wr_list_append(&streams->draining, &stream->in_draining);
    pthread_mutex_unlock(&streams->lock);
}

void wr_stream_retire_later(wr_stream *stream)
{
    wr_device *device = stream->device;

    stream->last_ticket = wr_progress_ticket(stream);
    add_draining(stream);
    wr_streams_reap(device, REAPED_PER_CALL);
}

void wr_stream_discard(wr_stream *stream)
{
    if (wr_handles_revoke(&stream->slot, wr_stream_handle(stream)))
        wr_stream_retire_later(stream);
}

static wr_stream *take_draining(wr_device_streams *streams)
{
    wr_stream *stream = NULL;

    pthread_mutex_lock(&streams->lock);
    if (!wr_list_empty(&streams->draining)) {
        stream = WR_CONTAINER(streams->draining.next, wr_stream, in_draining);
        wr_list_remove(&stream->in_draining);
    }
    pthread_mutex_unlock(&streams->lock);
    return stream;
}

void wr_streams_reap(wr_device *device, size_t most)
{
    const wr_stream *first_busy = NULL;

    wr_error_mute(); /* a stream that cannot be polled stays listed */
    for (wr_stream *stream = NULL; most-- > 0 && (stream = take_draining(device->streams));) {
        bool came_round = stream == first_busy;

        (void)wr_progress_poll(stream);
        if (wr_progress_reached(stream, stream->last_ticket)) {
            wr_stream_retire(stream);
        } else {
            add_draining(stream);
            first_busy = first_busy != NULL ? first_busy : stream;
        }
        if (came_round)
            break;
    }
    wr_error_unmute();
}

weir_status wr_stream_find_retained(weir_stream handle, wr_stream **stream)
{
    WR_TRY(wr_stream_find(handle, stream));
    if (wr_stream_try_retain(*stream)) {
        if (handle == NULL || wr_stream_handle(*stream) == handle)
            return WEIR_OK;
        wr_stream_release(*stream);
    }
    return wr_handles_refuse(&wr_stream_handles, handle);
}

void wr_streams_each(wr_device *device, void (*visit)(wr_stream *stream))
{
    WR_LIST_EACH (node, &device->streams->all)
        visit(WR_CONTAINER(node, wr_stream, in_device));
}

void wr_streams_close(wr_device *device)
{
    wr_device_streams *streams = device->streams;

    while (!wr_list_empty(&streams->all)) {
        wr_stream *stream = WR_CONTAINER(streams->all.previous, wr_stream, in_device);

        (void)wr_handles_revoke(&stream->slot, wr_stream_handle(stream));
        wr_stream_retire(stream);
    }
    /* Only after a fault is a deferred function left: its work never finished. */
    WR_LIST_EACH (node, &streams->left_deferred)
        free(node);
    wr_native_events_destroy(device);
    for (size_t kind = 0; kind < WR_NATIVE_KINDS; kind++) {
        for (wr_native_stream *idle = streams->idle_natives[kind], *next = NULL; idle;
             idle = next) {
            next = idle->next;
            (void)wr_active->stream_destroy(device->index, idle->native);
            free(idle);
        }
    }
    pthread_mutex_destroy(&streams->lock);
    pthread_mutex_destroy(&streams->null_lock);
    pthread_mutex_destroy(&streams->defer_lock);
    pthread_mutex_destroy(&streams->queues.lock);
    free(streams);
    device->streams = NULL;
    device->null_stream = NULL;
}

weir_status wr_streams_open(wr_device *device)
{
    wr_device_streams *streams = calloc(1, sizeof(*streams));

    if (streams == NULL)
        return wr_fail_memory("a device's streams");
    pthread_mutex_init(&streams->lock, NULL);
    pthread_mutex_init(&streams->null_lock, NULL);
    pthread_mutex_init(&streams->defer_lock, NULL);
    pthread_mutex_init(&streams->queues.lock, NULL);
    wr_list_init(&streams->all);
    wr_list_init(&streams->draining);
    wr_list_init(&streams->unjoined);
    wr_list_init(&streams->deferring);
    wr_list_init(&streams->left_deferred);
    device->streams = streams;

    weir_status status = wr_native_event_take(device, 0, &streams->null_event);
    if (status == WEIR_OK)
        status = begin_stream(device, (stream_plan){.order = WR_ORDER_NULL, .role = WR_ROLE_NULL},
                              &device->null_stream);
    if (status != WEIR_OK) {
        wr_error_mute();
        wr_streams_close(device);
        wr_error_unmute();
    }
    return status;
}
