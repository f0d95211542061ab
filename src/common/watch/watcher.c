/* Reads WEIR_CHECK and WEIR_TRACE, and shares what the hooks see between the checker and the trace.
 */
#include "common/base/env.h"
#include "common/check/checker.h"
#include "common/check/heap.h"
#include "common/check/options.h"
#include "common/runtime/layer.h"
#include "common/trace/file.h"
#include "common/trace/timeline.h"

enum { CHECK_OFF, CHECK_ON, CHECK_ABORT };

static int check_mode;
static bool tracing;

/* Over the lists, the `watch` members and the counts of references. What has not ended by shutdown
 * is released there. */
static pthread_mutex_t lists_lock = PTHREAD_MUTEX_INITIALIZER;
static wr_list streams = {&streams, &streams}, events = {&events, &events};
static _Atomic(uint64_t) streams_numbered;

static bool checking(void)
{
    return check_mode != CHECK_OFF;
}

/* Without memory the object goes unwatched: it has no track, and the checker gives up. */
static void *watched_new(size_t size)
{
    void *watched = calloc(1, size);

    if (checking())
        wr_check_allocated(watched != NULL);
    return watched;
}

static void free_stream(wr_watched_stream *watched)
{
    if (checking())
        wr_check_stream_ended(watched);
    if (tracing)
        wr_trace_stream_ended(watched);
    free(watched->name);
    free(watched);
}

static void free_event(wr_watched_event *watched)
{
    if (checking())
        wr_check_event_ended(watched);
    if (tracing)
        wr_trace_event_ended(watched);
    free(watched);
}

static wr_watched_stream *hold_stream(const wr_stream *stream)
{
    wr_watched_stream *watched = stream != NULL ? stream->watch : NULL;

    if (watched != NULL)
        watched->references++;
    return watched;
}

/* An event is watched from its first use, unless it has just been destroyed. */
static wr_watched_event *hold_event(wr_event *event)
{
    if (event == NULL || atomic_load(&event->slot.handle) == 0)
        return NULL;

    wr_watched_event *watched = event->watch;
    if (watched == NULL) {
        watched = watched_new(sizeof(*watched));
        if (watched == NULL)
            return NULL;
        *watched = (wr_watched_event){.event = event, .references = 1};
        wr_list_append(&events, &watched->in_all);
        event->watch = watched;
    }
    watched->references++;
    return watched;
}

wr_subjects wr_subjects_hold(wr_stream *stream, wr_stream *other, wr_event *event)
{
    pthread_mutex_lock(&lists_lock);
    wr_subjects subjects = {hold_stream(stream), hold_stream(other), hold_event(event)};
    pthread_mutex_unlock(&lists_lock);
    return subjects;
}

void wr_subjects_release(const wr_subjects *subjects)
{
    pthread_mutex_lock(&lists_lock);
    bool stream_ends = subjects->stream != NULL && --subjects->stream->references == 0;
    bool other_ends = subjects->other != NULL && --subjects->other->references == 0;
    bool event_ends = subjects->event != NULL && --subjects->event->references == 0;
    pthread_mutex_unlock(&lists_lock);

    if (stream_ends)
        free_stream(subjects->stream);
    if (other_ends)
        free_stream(subjects->other);
    if (event_ends)
        free_event(subjects->event);
}

static void stream_began(wr_stream *stream)
{
    wr_watched_stream *watched = watched_new(sizeof(*watched));
    wr_label label = {stream->order == WR_ORDER_NULL ? WR_ROLE_NULL : stream->role,
                      stream->device->index, 0};

    if (watched == NULL)
        return;
    *watched = (wr_watched_stream){.stream = stream, .references = 1};
    if (label.role != WR_ROLE_NULL)
        label.number = atomic_fetch_add(&streams_numbered, 1) + 1;
    if (checking())
        wr_check_stream_began(watched, &label);
    if (tracing)
        wr_trace_stream_began(watched, &label);
    pthread_mutex_lock(&lists_lock);
    wr_list_append(&streams, &watched->in_all);
    stream->watch = watched;
    pthread_mutex_unlock(&lists_lock);
}

static void stream_named(wr_stream *stream, const char *name)
{
    wr_subjects watched = wr_subjects_hold(stream, NULL, NULL);

    if (watched.stream == NULL)
        return;
    pthread_mutex_lock(&lists_lock);
    free(watched.stream->name);
    watched.stream->name = name[0] != '\0' ? wr_name_copy(name) : NULL;
    pthread_mutex_unlock(&lists_lock);
    if (checking())
        wr_check_stream_named(watched.stream, name);
    if (tracing)
        wr_trace_stream_named(watched.stream, name);
    wr_subjects_release(&watched);
}

static char *stream_name(wr_stream *stream)
{
    pthread_mutex_lock(&lists_lock);
    const wr_watched_stream *watched = stream->watch;
    char *name = watched != NULL && watched->name != NULL ? strdup(watched->name) : NULL;
    pthread_mutex_unlock(&lists_lock);
    return name;
}

static void stream_ended(wr_stream *stream)
{
    pthread_mutex_lock(&lists_lock);
    wr_subjects ended = {.stream = stream->watch};
    if (ended.stream != NULL)
        wr_list_remove(&ended.stream->in_all);
    stream->watch = NULL;
    pthread_mutex_unlock(&lists_lock);
    wr_subjects_release(&ended);
}

static void event_ended(wr_event *event)
{
    pthread_mutex_lock(&lists_lock);
    wr_subjects ended = {.event = event->watch};
    if (ended.event != NULL)
        wr_list_remove(&ended.event->in_all);
    event->watch = NULL;
    pthread_mutex_unlock(&lists_lock);
    wr_subjects_release(&ended);
}

static weir_status run_plainly(const wr_work *work)
{
    return work->op->run(work->op, work->stream);
}

static weir_status submit(wr_stream *stream, wr_op *op)
{
    if (wr_op_is_poisoning(op))
        return op->run(op, stream);

    wr_pass_on *run = tracing ? wr_trace_submit : run_plainly;
    bool has_event = op->kind == WR_OP_RECORD || op->kind == WR_OP_WAIT_EVENT;
    wr_work work = {stream, op,
                    wr_subjects_hold(stream, op->kind == WR_OP_WAIT_STREAM ? op->other : NULL,
                                     has_event ? op->event : NULL)};
    weir_status status = checking() ? wr_check_submit(&work, run) : run(&work);

    wr_subjects_release(&work.watched);
    return status;
}

static weir_status record(wr_stream *stream, wr_op *op, bool *taken)
{
    return checking() ? wr_check_record(stream, op, taken)
                      : wr_recording_by->submit(stream, op, taken);
}

static void *wait_begin(const wr_wait *wait)
{
    if (tracing)
        wr_trace_wait_begin();
    if (!checking())
        return NULL;

    wr_subjects watched = wr_subjects_hold(wait->stream, NULL, wait->event);
    void *token = wr_check_wait_begin(wait, &watched);
    wr_subjects_release(&watched);
    return token;
}

static void wait_end(const wr_wait *wait, void *token, bool done)
{
    wr_check_wait_end(token, done);
    if (!tracing || !wait->blocks)
        return;

    wr_subjects watched = wr_subjects_hold(wait->stream, NULL, wait->event);
    wr_trace_wait_end(wait, &watched);
    wr_subjects_release(&watched);
}

static void thread_covered(wr_device *device, wr_stream *waiter)
{
    wr_subjects watched = wr_subjects_hold(waiter, NULL, NULL);

    if (checking())
        wr_check_thread_covered(device, watched.stream);
    wr_subjects_release(&watched);
}

static void thread_ended(wr_device *device)
{
    if (checking())
        wr_check_thread_ended(device);
}

static void deferred_due(void *watch)
{
    wr_check_wait_end(watch, true);
}

static void memory_began(const wr_extent *extent)
{
    if (checking())
        wr_check_memory_began(extent);
    if (tracing)
        wr_trace_memory(extent);
}

static void memory_ended(const wr_extent *extent)
{
    if (checking())
        wr_check_memory_ended(extent);
    if (tracing)
        wr_trace_memory(extent);
}

static void gap_used(const void *ptr, size_t size)
{
    if (checking())
        wr_check_gap_used(ptr, size);
}

static void freed_at_exit(const void *ptr)
{
    if (checking())
        wr_check_freed_at_exit(ptr);
}

static struct wr_stack *call_stack(void)
{
    return checking() ? wr_check_call_stack() : NULL;
}

static weir_status configure(void)
{
    static const char *const modes[] = {
        [CHECK_OFF] = "off", [CHECK_ON] = "on", [CHECK_ABORT] = "abort", NULL};

    check_mode = CHECK_OFF;
    WR_TRY(wr_env_word("WEIR_CHECK", modes, &check_mode));
    if (checking())
        WR_TRY(wr_check_options_read());
    return wr_trace_file_configure(&tracing);
}

static weir_status start(void)
{
    static wr_watcher watcher = {
        .submit = submit,
        .record = record,
        .wait_begin = wait_begin,
        .wait_end = wait_end,
        .thread_covered = thread_covered,
        .thread_ended = thread_ended,
        .deferred_due = deferred_due,
        .stream_began = stream_began,
        .stream_named = stream_named,
        .stream_name = stream_name,
        .stream_ended = stream_ended,
        .event_ended = event_ended,
        .memory_began = memory_began,
        .memory_ended = memory_ended,
        .gap_used = gap_used,
        .freed_at_exit = freed_at_exit,
        .call_stack = call_stack,
    };

    watcher.checks = checking();
    if (checking())
        wr_check_start(check_mode == CHECK_ABORT);
    if (checking() || tracing)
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
    if (checking())
        wr_check_leaks(); /* before the shutdown frees them */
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
    if (checking())
        wr_check_stop();
    if (tracing)
        wr_trace_file_flush();
}

static void exiting(void)
{
    if (tracing)
        wr_trace_exiting();
}

const wr_layer wr_watch_layer = {
    .configure = configure,
    .start = start,
    .open_device = open_device,
    .close_device = close_device,
    .stop = stop,
    .exiting = exiting,
};
