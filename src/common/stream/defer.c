/* Deferred functions. Each has a ticket, and runs in a later call that finds the ticket reached. */
#include "common/runtime/call.h"
#include "common/stream/private.h"
#include "common/stream/progress.h"
#include "common/stream/watcher.h"

#include <stdlib.h>

typedef struct deferred {
    wr_list node; /* first, so that it can be freed by that */
    weir_callback fn;
    void *data;
    uint64_t ticket;
    wr_order order; /* of its stream, which it may outlive */
    void *watch;
} deferred;

/* Bounds on what functions defer while weir_shutdown runs them, or it might never end. */
enum { MOST_SHUTDOWN_ROUNDS = 1024, MOST_SHUTDOWN_DEFERRALS = 1 << 20 };

static atomic_uint shutdown_rounds, shutdown_deferrals;

static weir_status run_defer(wr_op *op, wr_stream *stream)
{
    wr_device_streams *streams = stream->device->streams;
    deferred *entry = malloc(sizeof(*entry));

    if (entry == NULL)
        return wr_fail_memory("a deferred function");
    *entry = (deferred){.fn = op->function.fn,
                        .data = op->function.data,
                        .ticket = wr_progress_ticket(stream),
                        .order = stream->order,
                        .watch = op->function.watch};
    weir_status status = wr_progress_settle(stream);
    if (status != WEIR_OK) {
        free(entry);
        return status;
    }
    pthread_mutex_lock(&streams->defer_lock);
    if (wr_list_empty(&stream->deferred))
        wr_list_append(&streams->deferring, &stream->in_deferring);
    wr_list_append(&stream->deferred, &entry->node);
    atomic_store(&stream->has_deferred, true);
    pthread_mutex_unlock(&streams->defer_lock);
    return WEIR_OK;
}

static weir_status defer(weir_stream handle, weir_callback fn, void *data)
{
    wr_op op = {.kind = WR_OP_DEFER, .run = run_defer, .function = {fn, data, NULL}};
    wr_stream *stream = NULL;

    WR_TRY(wr_stream_find_for_work(handle, &stream));
    WR_REQUIRE(fn);

    unsigned rounds = atomic_load(&shutdown_rounds);
    if (rounds > MOST_SHUTDOWN_ROUNDS ||
        (rounds > 0 && atomic_fetch_add(&shutdown_deferrals, 1) >= MOST_SHUTDOWN_DEFERRALS))
        return wr_fail(WEIR_ERR_NOT_PERMITTED,
                       "weir is shutting down, and deferred functions keep deferring more");
    return wr_submit(stream, &op);
}

weir_status weir_stream_defer(weir_stream stream, weir_callback fn, void *data)
{
    WR_RETURN(defer(stream, fn, data), "%p, %#zx, %p", (void *)stream, (size_t)fn, data);
}

/* With defer_lock held. */
static void move_functions(wr_stream *stream, bool all, wr_list *to)
{
    WR_LIST_EACH (node, &stream->deferred) {
        if (!all && !wr_progress_reached(stream, WR_CONTAINER(node, deferred, node)->ticket))
            return;
        wr_list_remove(node);
        wr_list_append(to, node);
    }
    wr_list_remove(&stream->in_deferring);
    atomic_store(&stream->has_deferred, false);
}

weir_status wr_deferred_collect_all(wr_device *device, wr_cover cover, wr_list *due)
{
    wr_device_streams *streams = device->streams;
    weir_status status = WEIR_OK;

    if (wr_self.in_deferred)
        return WEIR_OK;
    pthread_mutex_lock(&streams->defer_lock);
    WR_LIST_EACH (node, &streams->left_deferred) {
        wr_order order = WR_CONTAINER(node, deferred, node)->order;

        if ((cover == WR_COVER_NULL && !wr_order_follows(WR_ORDER_NULL, order)) ||
            (cover == WR_COVER_THREAD && order == WR_ORDER_NULL))
            continue;
        wr_list_remove(node);
        wr_list_append(due, node);
    }
    WR_LIST_EACH (node, &streams->deferring) {
        wr_stream *stream = WR_CONTAINER(node, wr_stream, in_deferring);

        if (status != WEIR_OK || !wr_owner_covers(cover, stream))
            continue;
        status = wr_progress_poll(stream);
        move_functions(stream, false, due);
    }
    pthread_mutex_unlock(&streams->defer_lock);
    return status;
}

weir_status wr_deferred_collect(wr_stream *stream, wr_list *due)
{
    if (stream->order == WR_ORDER_NULL)
        return wr_deferred_collect_all(stream->device, WR_COVER_NULL, due);
    if (WR_LIKELY(!atomic_load(&stream->has_deferred)) || wr_self.in_deferred)
        return WEIR_OK;
    WR_TRY(wr_progress_poll(stream));
    pthread_mutex_lock(&stream->device->streams->defer_lock);
    move_functions(stream, false, due);
    pthread_mutex_unlock(&stream->device->streams->defer_lock);
    return WEIR_OK;
}

void wr_deferred_run(wr_list *due)
{
    const char *call = wr_self.call;
    void *call_site = wr_self.call_site;

    WR_LIST_EACH (node, due) {
        deferred entry = *WR_CONTAINER(node, deferred, node);

        free(WR_CONTAINER(node, deferred, node));
        if (wr_watching != NULL)
            wr_watching->deferred_due(entry.watch);
        wr_self.in_deferred = true;
        entry.fn(entry.data);
        wr_self.in_deferred = false;
        wr_self.call = call;
        wr_self.call_site = call_site;
    }
    wr_list_init(due);
}

static bool remain(wr_device *device)
{
    wr_device_streams *streams = device->streams;

    pthread_mutex_lock(&streams->defer_lock);
    bool any = !wr_list_empty(&streams->deferring) || !wr_list_empty(&streams->left_deferred);
    pthread_mutex_unlock(&streams->defer_lock);
    return any;
}

/* Deferred functions may enqueue and defer more, on any device. */
void wr_deferred_finish_all(weir_status (*sync)(wr_device *device))
{
    for (bool again = true; again;) {
        again = false;
        atomic_fetch_add(&shutdown_rounds, 1);
        for (int i = 0; i < wr_device_count; i++) {
            wr_device *device = wr_device_if_open(i);
            if (device == NULL)
                continue;
            bool had_deferred = remain(device);
            again |= sync(device) == WEIR_OK && had_deferred;
        }
    }
    atomic_store(&shutdown_rounds, 0);
    atomic_store(&shutdown_deferrals, 0);
}

void wr_deferred_leave(wr_stream *stream)
{
    wr_device_streams *streams = stream->device->streams;

    pthread_mutex_lock(&streams->defer_lock);
    move_functions(stream, true, &streams->left_deferred);
    pthread_mutex_unlock(&streams->defer_lock);
}
