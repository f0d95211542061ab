/* Reads WEIR_CHECK and WEIR_TRACE, and shares what the hooks see between the checker and the trace.
 */
#include "common/base/env.h"
#include "common/runtime/part.h"
#include "common/watch/check/checker.h"
#include "common/watch/check/heap.h"
#include "common/watch/checking.h"
#include "common/watch/trace/file.h"
#include "common/watch/trace/timeline.h"

enum { CHECK_OFF, CHECK_ON, CHECK_ABORT };

static int check_mode;
static bool tracing;

/* What has not ended by shutdown is released there. */
static pthread_mutex_t lists_lock = PTHREAD_MUTEX_INITIALIZER;
static wr_list streams = {&streams, &streams}, events = {&events, &events};
static uint64_t streams_numbered;

bool wr_checking(void)
{
    return check_mode != CHECK_OFF;
}

/* Without memory the object goes unwatched: it has no track, and the checker gives up. */
static void *watched_new(size_t size)
{
    void *watched = calloc(1, size);

    if (watched == NULL && wr_checking())
        wr_check_give_up();
    return watched;
}

static void unlist(wr_list *node)
{
    pthread_mutex_lock(&lists_lock);
    wr_list_remove(node);
    pthread_mutex_unlock(&lists_lock);
}

static void stream_began(wr_stream *stream)
{
    wr_watched_stream *watched = watched_new(sizeof(*watched));
    wr_label label = {stream->order == WR_ORDER_NULL ? WR_ROLE_NULL : stream->role,
                      stream->device->index, 0};

    stream->watch = watched;
    if (watched == NULL)
        return;
    watched->stream = stream;
    pthread_mutex_lock(&lists_lock);
    wr_list_append(&streams, &watched->in_all);
    if (label.role != WR_ROLE_NULL)
        label.number = ++streams_numbered;
    pthread_mutex_unlock(&lists_lock);
    if (wr_checking())
        wr_check_stream_began(watched, &label);
    if (tracing)
        wr_trace_stream_began(watched, &label);
}

static void stream_named(wr_stream *stream, const char *name)
{
    if (stream->watch != NULL && wr_checking())
        wr_check_stream_named(stream->watch, name);
    if (stream->watch != NULL && tracing)
        wr_trace_stream_named(stream->watch, name);
}

static void stream_ended(wr_stream *stream)
{
    wr_watched_stream *watched = stream->watch;

    if (watched == NULL)
        return;
    if (wr_checking())
        wr_check_stream_ended(watched);
    if (tracing)
        wr_trace_stream_ended(watched);
    unlist(&watched->in_all);
    stream->watch = NULL;
    free(watched);
}

/* Threads may race to use an event first, so `watch` is only ever set under the lock, and before
 * either half of the watcher reads it. */
static void watch_event(wr_event *event)
{
    pthread_mutex_lock(&lists_lock);
    if (event->watch == NULL) {
        wr_watched_event *watched = watched_new(sizeof(*watched));

        if (watched != NULL) {
            watched->event = event;
            wr_list_append(&events, &watched->in_all);
            event->watch = watched;
        }
    }
    pthread_mutex_unlock(&lists_lock);
}

static void event_ended(wr_event *event)
{
    wr_watched_event *watched = event->watch;

    if (watched == NULL)
        return;
    if (wr_checking())
        wr_check_event_ended(watched);
    if (tracing)
        wr_trace_event_ended(watched);
    unlist(&watched->in_all);
    event->watch = NULL;
    free(watched);
}

static weir_status run_plainly(wr_stream *stream, wr_op *op)
{
    return op->run(op, stream);
}

static weir_status submit(wr_stream *stream, wr_op *op)
{
    wr_runner *run = tracing ? wr_trace_submit : run_plainly;

    if (op->kind == WR_OP_RECORD || op->kind == WR_OP_WAIT_EVENT)
        watch_event(op->event);
    return wr_checking() ? wr_check_submit(stream, op, run) : run(stream, op);
}

static void *wait_begin(const wr_wait *wait)
{
    if (wait->event != NULL)
        watch_event(wait->event);
    if (tracing)
        wr_trace_wait_begin();
    return wr_checking() ? wr_check_wait_begin(wait) : NULL;
}

static void wait_end(const wr_wait *wait, void *token, bool done)
{
    wr_check_wait_end(token, done);
    if (tracing && wait->blocks)
        wr_trace_wait_end(wait);
}

static void deferred_due(void *deferred_watch)
{
    wr_check_wait_end(deferred_watch, true);
}

static void memory_began(const wr_extent *extent)
{
    if (wr_checking())
        wr_check_memory_began(extent);
    if (tracing)
        wr_trace_memory(extent);
}

static void memory_ended(const wr_extent *extent)
{
    if (wr_checking())
        wr_check_memory_ended(extent);
    if (tracing)
        wr_trace_memory(extent);
}

static void gap_used(const void *ptr, size_t size)
{
    if (wr_checking())
        wr_check_gap_used(ptr, size);
}

static weir_status configure(void)
{
    static const char *const modes[] = {
        [CHECK_OFF] = "off", [CHECK_ON] = "on", [CHECK_ABORT] = "abort", NULL};

    check_mode = CHECK_OFF;
    WR_TRY(wr_env_word("WEIR_CHECK", modes, &check_mode));
    return wr_trace_file_configure(&tracing);
}

static weir_status start(void)
{
    static const wr_watcher watcher = {
        .submit = submit,
        .wait_begin = wait_begin,
        .wait_end = wait_end,
        .deferred_due = deferred_due,
        .stream_began = stream_began,
        .stream_named = stream_named,
        .stream_ended = stream_ended,
        .event_ended = event_ended,
        .memory_began = memory_began,
        .memory_ended = memory_ended,
        .gap_used = gap_used,
    };

    if (wr_checking())
        wr_check_start(check_mode == CHECK_ABORT);
    if (wr_checking() || tracing)
        wr_watching = &watcher;
    return WEIR_OK;
}

static weir_status open_device(wr_device *device)
{
    if (tracing)
        wr_trace_device_opened(device);
    return WEIR_OK;
}

static void close_device(wr_device *device)
{
    if (tracing)
        wr_trace_device_closing(device);
}

static void stop(void)
{
    wr_watching = NULL;
    WR_LIST_EACH (node, &events)
        event_ended(WR_CONTAINER(node, wr_watched_event, in_all)->event);
    WR_LIST_EACH (node, &streams)
        stream_ended(WR_CONTAINER(node, wr_watched_stream, in_all)->stream);
    if (wr_checking())
        wr_check_stop();
    if (tracing)
        wr_trace_file_flush();
}

static void exiting(void)
{
    if (wr_checking())
        wr_check_exiting();
    if (tracing)
        wr_trace_exiting();
}

const wr_part wr_watch_part = {
    .configure = configure,
    .start = start,
    .open_device = open_device,
    .close_device = close_device,
    .stop = stop,
    .exiting = exiting,
};
