/* Work is timed by timestamps on its own stream, next to it. They stand where the work stands in
 * the null-stream rule, so they add no order to the program's. */
#include "common/trace/timeline.h"

#include "common/base/error.h"
#include "common/trace/device_time.h"
#include "common/trace/track.h"

typedef struct appearance {
    const char *name; /* on the stream's track; NULL if the device does nothing */
    bool is_point;
} appearance;

static const appearance appearances[] = {[WR_OP_COPY] = {"copy", false},
                                         [WR_OP_FILL] = {"fill", false},
                                         [WR_OP_PREFETCH] = {"prefetch", false},
                                         [WR_OP_LAUNCH] = {"kernel", false},
                                         [WR_OP_CALLBACK] = {"callback", false},
                                         [WR_OP_RECORD] = {"record", true},
                                         [WR_OP_WAIT_EVENT] = {"wait", true},
                                         [WR_OP_WAIT_STREAM] = {"wait", true},
                                         [WR_OP_DEFER] = {NULL, true},
                                         [WR_OP_ALLOC] = {NULL, true},
                                         [WR_OP_FREE] = {NULL, true},
                                         [WR_OP_ACCESS] = {NULL, true}};

static pthread_mutex_t timeline_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local uint64_t wait_began;

/* The trace's own failures cost it detail, and are not the program's. */
static void lock(void)
{
    wr_error_mute();
    pthread_mutex_lock(&timeline_lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&timeline_lock);
    wr_error_unmute();
}

static wr_track *track_of(const wr_watched_stream *watched)
{
    return watched != NULL ? watched->track : NULL;
}

/* The slice that a wait for the event, or else for the stream, ends with; or NULL. */
static wr_slice *awaited(const wr_watched_event *event, const wr_watched_stream *stream)
{
    const wr_track *track = track_of(stream);

    if (event != NULL)
        return event->slice;
    return track != NULL ? track->latest : NULL;
}

void wr_trace_device_opened(wr_device *device)
{
    /* Not under the lock: it waits, and nothing else can use the device yet. */
    wr_error_mute();
    wr_device_time_open(device);
    wr_error_unmute();
}

void wr_trace_device_closing(wr_device *device)
{
    lock();
    wr_tracks_collect(device, WR_ABANDON);
    unlock();
    wr_error_mute();
    wr_device_time_close(device);
    wr_error_unmute();
}

void wr_trace_exiting(void)
{
    lock();
    wr_tracks_collect(NULL, WR_ABANDON);
    unlock();
    wr_trace_file_flush();
}

void wr_trace_stream_began(wr_watched_stream *watched, const wr_label *label)
{
    watched->track = wr_track_new(watched->stream, label);
    wr_trace_stream_named(watched, NULL);
}

void wr_trace_stream_named(wr_watched_stream *watched, const char *name)
{
    char plain[80];
    wr_text_buffer text = wr_text_in(plain, sizeof(plain));

    if (watched->track == NULL)
        return;
    wr_label_describe(&watched->track->label, &text);
    wr_trace_name_track(watched->track->number, name != NULL && name[0] != '\0' ? name : plain);
}

void wr_trace_stream_ended(wr_watched_stream *watched)
{
    if (watched->track == NULL)
        return;
    lock();
    /* Now or never: a wrapped stream may be destroyed next, and HIP's events point to theirs. */
    wr_track_collect(watched->track, WR_SETTLE);
    wr_track_free(watched->track);
    unlock();
}

void wr_trace_event_ended(wr_watched_event *watched)
{
    lock();
    wr_slice_release(watched->slice);
    unlock();
}

/* NULL on failure. Not under the lock, since a full queue makes a record wait. */
static wr_native_event *record_timestamp(wr_stream *stream)
{
    wr_native_event *timestamp = NULL;

    wr_error_mute();
    if (wr_native_event_take(stream->device, WEIR_EVENT_TIMING, &timestamp) == WEIR_OK &&
        wr_enqueue_record(wr_target_of(stream), timestamp) != WEIR_OK) {
        wr_native_event_release(timestamp);
        timestamp = NULL;
    }
    wr_error_unmute();
    return timestamp;
}

static bool prepare_timing(wr_track *track)
{
    lock();
    bool timed = wr_device_time_refresh(track->device);
    wr_track_collect(track, WR_POLL);
    wr_tracks_poll_next();
    timed = timed && wr_tracks_have_room();
    unlock();
    return timed;
}

static void describe(const wr_op *op, wr_trace_slice *shown)
{
    bool moves = op->kind == WR_OP_COPY || op->kind == WR_OP_FILL;

    shown->call = wr_shown_call();
    shown->route = op->route;
    shown->bytes = op->bytes;
    shown->items = moves && op->copy.count > 1 ? op->copy.count : 0;
}

static void add_slice(const wr_work *work, uint64_t called, wr_native_event *begin,
                      wr_native_event *end)
{
    wr_track *track = track_of(work->watched.stream);
    wr_watched_event *event = work->watched.event;
    const wr_op *op = work->op;
    wr_trace_slice shown = {.track = track->number, .start = called};

    shown.category = appearances[op->kind].name;
    shown.name = op->kind == WR_OP_LAUNCH ? op->kernel.name : shown.category;
    describe(op, &shown);

    wr_slice *slice = wr_slice_new(&shown);
    if (slice == NULL) {
        wr_native_event_release(begin);
        wr_native_event_release(end);
        return;
    }
    slice->begin = begin;
    slice->end = end;

    lock();
    if (op->kind == WR_OP_RECORD && event != NULL) {
        wr_slice_release(event->slice);
        event->slice = slice;
        slice->references++;
    } else {
        slice->awaited = awaited(event, work->watched.other);
        slice->arrow_in = wr_slice_start_arrow(slice->awaited);
        if (slice->awaited != NULL)
            slice->awaited->references++;
    }
    wr_track_append(track, slice);
    unlock();
}

static weir_status run_timed(wr_track *track, const wr_work *work, uint64_t called)
{
    wr_stream *stream = work->stream;
    wr_op *op = work->op;
    bool timed = prepare_timing(track), is_point = appearances[op->kind].is_point;
    /* A record's timestamp goes first, so that a stream is idle once its last event is complete. */
    bool stamps_first = op->kind == WR_OP_RECORD;
    wr_native_event *before =
        timed && (stamps_first || !is_point) ? record_timestamp(stream) : NULL;
    weir_status status = op->run(op, stream);

    if (status != WEIR_OK) {
        wr_native_event_release(before);
        return status;
    }

    wr_native_event *after =
        timed && !stamps_first && (is_point || before) ? record_timestamp(stream) : NULL;
    /* Likewise: the program may rely on the stream being idle. */
    if (after != NULL && op->completes) {
        wr_error_mute();
        (void)wr_native_event_await(after);
        wr_error_unmute();
    }
    add_slice(work, called, stamps_first ? NULL : before, stamps_first ? before : after);
    return WEIR_OK;
}

static void write_call(wr_trace_slice *call)
{
    call->track = wr_trace_thread_track();
    call->end = wr_max(wr_clock_ns(), call->start + 2);
    call->category = "call";
    call->name = call->call = wr_shown_call();
    wr_trace_write_slice(call);
}

weir_status wr_trace_submit(const wr_work *work)
{
    wr_op *op = work->op;
    wr_track *track = track_of(work->watched.stream);
    wr_trace_slice call = {.start = wr_clock_ns(), .on_track = track != NULL ? track->number : 0};

    if (track != NULL && appearances[op->kind].name != NULL)
        WR_TRY(run_timed(track, work, call.start));
    else
        WR_TRY(op->run(op, work->stream));
    describe(op, &call);
    write_call(&call);
    return WEIR_OK;
}

void wr_trace_wait_begin(void)
{
    wait_began = wr_clock_ns();
}

void wr_trace_wait_end(const wr_wait *wait, const wr_subjects *watched)
{
    wr_track *track = track_of(watched->stream);
    wr_trace_slice call = {.start = wait_began, .on_track = track != NULL ? track->number : 0};

    lock();
    wr_slice *from = awaited(watched->event, watched->stream);
    if (from != NULL && !from->written)
        wr_track_collect(from->track, WR_POLL);
    else if (wait->device != NULL)
        wr_tracks_collect(wait->device, WR_POLL);

    /* Work that had ended before the call, or has not ended yet, was not waited for. */
    bool waited = from != NULL && from->written && from->shown.end > call.start;
    uint64_t arrow = waited ? wr_slice_start_arrow(from) : 0;
    unlock();

    write_call(&call);
    if (arrow != 0)
        wr_trace_write_arrow(arrow, true, call.track, call.end - 1);
}

void wr_trace_memory(const wr_extent *extent)
{
    write_call(&(wr_trace_slice){.start = wr_clock_ns(), .bytes = extent->size});
}
