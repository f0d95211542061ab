/* Turns the calls on some streams into steps, and their events and waits into edges. */
#include "common/graph/graph.h"
#include "common/stream/watcher.h"

typedef struct branch {
    wr_stream *stream;
    wr_indices ends; /* the steps that its next one follows; at most one of each branch */
    bool captures;   /* other code's work in the native stream */
} branch;

typedef struct recorded_event {
    weir_event handle;
    wr_indices ends;
} recorded_event;

/* It lives in a slot, so another thread may lock one that has just ended. */
typedef struct wr_recording {
    wr_slot slot;
    pthread_mutex_t lock;
    bool has_lock;
    uint64_t thread;
    wr_contents *contents;
    WR_ARRAY(branch) branches;
    WR_ARRAY(recorded_event) events;
    bool lost_work; /* other code's, when the vendor's capture failed */
} wr_recording;

static wr_handles recordings = {.type = WR_HANDLE_RECORDING, .object_size = sizeof(wr_recording)};

static weir_status no_room(void)
{
    return wr_fail_memory("a recording");
}

/* NULL if there is none. */
static wr_recording *lock_recording(_Atomic(wr_recording *) *link)
{
    for (wr_recording *found = NULL; (found = atomic_load(link)) != NULL;) {
        pthread_mutex_lock(&found->lock);
        if (atomic_load(link) == found)
            return found;
        pthread_mutex_unlock(&found->lock);
    }
    return NULL;
}

static branch *branch_of(const wr_recording *recording, const wr_stream *stream)
{
    for (size_t i = 0; i < recording->branches.count; i++)
        if (recording->branches.items[i].stream == stream)
            return &recording->branches.items[i];
    return NULL;
}

static weir_status merge_ends(const wr_contents *contents, wr_indices *into, wr_indices from)
{
    const wr_graph_step *steps = contents->steps.items;

    if (!WR_ARRAY_RESERVE(into, from.count))
        return no_room();
    for (size_t i = 0; i < from.count; i++) {
        size_t at = 0;

        while (at < into->count && steps[into->items[at]].branch != steps[from.items[i]].branch)
            at++;
        into->items[at] = at < into->count ? wr_max(into->items[at], from.items[i]) : from.items[i];
        into->count += at == into->count;
    }
    return WEIR_OK;
}

/* Makes room for a step and `spare` more, so that `append` cannot fail once it has taken effect. */
static weir_status prepare(wr_recording *recording, branch *in, size_t spare, wr_graph_step *step)
{
    wr_contents *contents = recording->contents;

    *step = (wr_graph_step){.branch = (size_t)(in - recording->branches.items),
                            .call = wr_shown_call(),
                            .call_site = wr_shown_call_site(),
                            .stack = wr_watching != NULL ? wr_watching->call_stack() : NULL};
    return WR_ARRAY_RESERVE(&contents->steps, 1 + spare) &&
                   WR_ARRAY_RESERVE(&contents->edges, in->ends.count + spare) &&
                   WR_ARRAY_RESERVE(&in->ends, 1)
               ? WEIR_OK
               : no_room();
}

static void append(wr_contents *contents, branch *in, wr_graph_step *step)
{
    size_t index = contents->steps.count++;

    step->first_edge = contents->edges.count;
    step->edge_count = in->ends.count;
    for (size_t i = 0; i < in->ends.count; i++) {
        wr_graph_step *earlier = &contents->steps.items[in->ends.items[i]];

        contents->edges.items[contents->edges.count++] = in->ends.items[i];
        earlier->follower_count++;
        earlier->last_follower = index;
        earlier->crosses |= earlier->branch != step->branch;
    }
    contents->steps.items[index] = *step;
    in->ends.items[0] = index;
    in->ends.count = 1;
}

/* Adds `op`, or with NULL the graph's start or end. */
static weir_status add_step(wr_recording *recording, branch *in, wr_op *op)
{
    wr_graph_step step;

    WR_TRY(prepare(recording, in, op != NULL && op->kind == WR_OP_ALLOC, &step));

    weir_status status = op != NULL ? wr_contents_keep(recording->contents, op, &step) : WEIR_OK;
    if (status == WEIR_OK)
        append(recording->contents, in, &step);
    else
        free(step.storage);
    return status;
}

static weir_status begin_capture(branch *in)
{
    wr_stream *stream = in->stream;

    WR_TRY(wr_stream_divert(stream));

    weir_status status =
        wr_active->graphs->capture_begin(stream->device->index, stream->own_native);
    in->captures = status == WEIR_OK;
    if (!in->captures)
        wr_stream_restore(stream);
    return status;
}

/* Makes a step of what other code has put into the native stream since the last one. */
static weir_status take_foreign(wr_recording *recording, branch *in, bool goes_on)
{
    const wr_graph_ops *ops = wr_active->graphs;
    int device = in->stream->device->index;
    void *native = in->stream->own_native;
    void *graph = NULL;
    wr_graph_step step;

    if (!in->captures)
        return WEIR_OK;

    bool is_empty = ops->capture_state(device, native) == WR_CAPTURE_EMPTY;
    if (is_empty && goes_on)
        return WEIR_OK;

    weir_status status = ops->capture_end(device, native, &graph);
    if (status == WEIR_OK && !is_empty && (status = prepare(recording, in, 0, &step)) == WEIR_OK)
        status = wr_contents_keep_foreign(graph, &step);
    if (status == WEIR_OK && !is_empty)
        append(recording->contents, in, &step);
    else
        ops->destroy(device, graph, NULL);

    weir_status restarted = goes_on ? ops->capture_begin(device, native) : WEIR_OK;
    in->captures = goes_on && restarted == WEIR_OK;
    if (!in->captures)
        wr_stream_restore(in->stream);
    recording->lost_work |= status != WEIR_OK || restarted != WEIR_OK;
    return status != WEIR_OK ? status : restarted;
}

static weir_status check_can_record(wr_stream *stream, weir_status refusal)
{
    if (stream->order == WR_ORDER_NULL)
        return wr_fail(refusal, "the null stream cannot record a graph");
    if (stream->order == WR_ORDER_BLOCKING && (stream->state & WR_STATE_GIVEN_OUT))
        return wr_fail(refusal,
                       "stream %p is a blocking one that other code can reach, so it cannot record "
                       "a graph; use a non-blocking one",
                       (void *)wr_stream_handle(stream));
    return wr_stream_is_captured(stream) ? wr_refuse_in_capture() : WEIR_OK;
}

static weir_status add_branch(wr_recording *recording, wr_stream *stream, weir_status refusal)
{
    branch added = {.stream = stream};

    WR_TRY(check_can_record(stream, refusal));
    if (stream->device != recording->contents->device)
        return wr_fail(refusal, "a graph holds the work of one device, and this is device %d's",
                       recording->contents->device->index);
    if (!WR_ARRAY_RESERVE(&recording->branches, 1))
        return no_room();
    if (!atomic_compare_exchange_strong(&stream->recording, &(wr_recording *){NULL}, recording))
        return wr_fail(WEIR_ERR_NOT_PERMITTED, "stream %p is recording already",
                       (void *)wr_stream_handle(stream));
    (void)wr_stream_try_retain(stream);

    weir_status status = stream->state & WR_STATE_CAPTURABLE ? begin_capture(&added) : WEIR_OK;
    if (status != WEIR_OK) {
        atomic_store(&stream->recording, NULL);
        wr_stream_release(stream);
        return status;
    }
    wr_stream_set_recording(stream, recording->thread);
    recording->branches.items[recording->branches.count++] = added;
    return WEIR_OK;
}

static recorded_event *event_of(const wr_recording *recording, wr_event *event)
{
    for (size_t i = 0; i < recording->events.count; i++)
        if ((uintptr_t)recording->events.items[i].handle == atomic_load(&event->slot.handle))
            return &recording->events.items[i];
    return NULL;
}

static weir_status record_event(wr_recording *recording, const branch *in, wr_event *event)
{
    recorded_event first = {.handle = (weir_event)atomic_load(&event->slot.handle)};
    recorded_event *known = event_of(recording, event);

    if (known == NULL && !WR_ARRAY_ADD(&recording->events, first))
        return no_room();
    if (known == NULL)
        known = &recording->events.items[recording->events.count - 1];

    wr_indices *ends = &known->ends;
    if (!WR_ARRAY_RESERVE(ends, in->ends.count))
        return no_room();
    ends->count = 0;
    atomic_store(&event->recording_thread, recording->thread);
    atomic_store(&event->recording, recording);
    return merge_ends(recording->contents, ends, in->ends);
}

/* For a stream of this recording, or one that joins it by this wait. */
static weir_status record_wait(wr_recording *recording, wr_stream *stream, const wr_op *op)
{
    bool is_event = op->kind == WR_OP_WAIT_EVENT;
    wr_recording *awaited = atomic_load(is_event ? &op->event->recording : &op->other->recording);

    if (is_event && awaited == NULL && atomic_load(&op->event->latest) == NULL)
        return WEIR_OK;
    if (awaited != recording)
        return wr_fail(WEIR_ERR_NOT_PERMITTED,
                       "a recording stream cannot wait for work outside its recording; wait "
                       "before weir_graph_launch instead");
    if (!is_event)
        WR_TRY(take_foreign(recording, branch_of(recording, op->other), true));
    if (branch_of(recording, stream) == NULL)
        WR_TRY(add_branch(recording, stream, WEIR_ERR_NOT_PERMITTED));

    wr_indices from =
        is_event ? event_of(recording, op->event)->ends : branch_of(recording, op->other)->ends;
    return !is_event && op->other == stream
               ? WEIR_OK
               : merge_ends(recording->contents, &branch_of(recording, stream)->ends, from);
}

static weir_status record(wr_recording *recording, wr_stream *stream, wr_op *op)
{
    branch *in = branch_of(recording, stream);

    if (in == NULL) /* it can only be about to join */
        return record_wait(recording, stream, op);
    WR_TRY(take_foreign(recording, in, true));
    switch (op->kind) {
    case WR_OP_WAIT_EVENT:
    case WR_OP_WAIT_STREAM:
        return record_wait(recording, stream, op);
    case WR_OP_RECORD:
        return record_event(recording, in, op->event);
    case WR_OP_PREFETCH: /* only a hint, which no vendor's graph holds */
        return WEIR_OK;
    default:
        return add_step(recording, in, op);
    }
}

static weir_status submit(wr_stream *stream, wr_op *op, bool *taken)
{
    wr_recording *recording = lock_recording(&stream->recording);

    if (recording == NULL && op->kind == WR_OP_WAIT_EVENT)
        recording = lock_recording(&op->event->recording);
    else if (recording == NULL && op->kind == WR_OP_WAIT_STREAM)
        recording = lock_recording(&op->other->recording);
    if (recording == NULL)
        return WEIR_OK;

    weir_status status = record(recording, stream, op);
    pthread_mutex_unlock(&recording->lock);
    *taken = true;
    return status;
}

static weir_status give_out(wr_stream *stream)
{
    wr_recording *recording = lock_recording(&stream->recording);
    weir_status status = WEIR_OK;

    if (recording == NULL)
        return WEIR_OK;

    branch *in = branch_of(recording, stream);
    if (stream->order == WR_ORDER_BLOCKING)
        status = wr_fail(WEIR_ERR_NOT_PERMITTED,
                         "stream %p is a blocking one, so other code's work in it could not be "
                         "recorded; use a non-blocking one",
                         (void *)wr_stream_handle(stream));
    else if (!in->captures && wr_active->graphs != NULL)
        status = begin_capture(in);
    pthread_mutex_unlock(&recording->lock);
    return status;
}

static weir_status check_complete(const wr_recording *recording)
{
    const wr_contents *contents = recording->contents;

    if (recording->lost_work)
        return wr_fail(WEIR_ERR_NOT_PERMITTED,
                       "other code did something in a recording stream that the vendor cannot "
                       "capture");
    for (size_t i = 0; i + 1 < contents->steps.count; i++) {
        const wr_graph_step *step = &contents->steps.items[i];

        if (step->follower_count == 0)
            return wr_fail(
                WEIR_ERR_INVALID_VALUE,
                "stream %p joined the recording, and its work was not waited for",
                (void *)wr_stream_handle(recording->branches.items[step->branch].stream));
    }
    for (size_t i = 0; i < contents->blocks.count; i++)
        if (contents->blocks.items[i].live != NULL)
            return wr_fail(WEIR_ERR_INVALID_VALUE,
                           "the block at %p was allocated in the recording, and not freed in it",
                           (void *)contents->blocks.items[i].memory.extent.base);
    return WEIR_OK;
}

/* Takes a locked recording, and leaves nothing of it but its contents. */
static void dissolve(wr_recording *recording)
{
    for (size_t i = 0; i < recording->events.count; i++) {
        wr_event *event = wr_handles_find(&wr_event_handles, recording->events.items[i].handle);

        if (event != NULL)
            atomic_compare_exchange_strong(&event->recording, &(wr_recording *){recording}, NULL);
        free(recording->events.items[i].ends.items);
    }
    for (size_t i = 0; i < recording->branches.count; i++) {
        branch *ended = &recording->branches.items[i];

        wr_stream_set_recording(ended->stream, 0);
        atomic_store(&ended->stream->recording, NULL);
        wr_stream_release(ended->stream);
        free(ended->ends.items);
    }
    recording->events.count = recording->branches.count = 0;
    (void)wr_handles_revoke(&recording->slot, (void *)atomic_load(&recording->slot.handle));
    pthread_mutex_unlock(&recording->lock);
    wr_handles_recycle(&recordings, &recording->slot);
}

static weir_status finish(wr_recording *recording, wr_contents **contents)
{
    wr_contents *made = recording->contents;
    weir_status status = WEIR_OK;

    wr_error_mute(); /* `lost_work` keeps what went wrong */
    for (size_t i = 0; i < recording->branches.count; i++)
        (void)take_foreign(recording, &recording->branches.items[i], false);
    wr_error_unmute();
    made->branch_count = recording->branches.count;
    if (wr_watching != NULL && WR_ARRAY_RESERVE(&made->branch_names, made->branch_count))
        for (size_t i = 1; i < made->branch_count; i++)
            made->branch_names.items[made->branch_names.count++] =
                wr_watching->stream_name(recording->branches.items[i].stream);
    if (contents != NULL &&
        (status = add_step(recording, recording->branches.items, NULL)) == WEIR_OK)
        status = check_complete(recording);
    dissolve(recording);
    if (contents != NULL && status == WEIR_OK)
        *contents = made;
    else
        wr_contents_free(made);
    return status;
}

weir_status wr_recording_begin(wr_stream *stream)
{
    wr_contents *contents = calloc(1, sizeof(*contents));
    void *object = NULL;

    weir_status status = contents != NULL ? wr_handles_take(&recordings, &object) : no_room();
    if (status != WEIR_OK) {
        free(contents);
        return status;
    }

    wr_recording *recording = object;
    if (!recording->has_lock)
        pthread_mutex_init(&recording->lock, NULL);
    recording->has_lock = true;
    pthread_mutex_lock(&recording->lock);
    contents->device = stream->device;
    recording->contents = contents;
    recording->thread = wr_thread_id();
    recording->lost_work = false;
    (void)wr_handles_publish(&recordings, &recording->slot);
    status = add_branch(recording, stream, WEIR_ERR_INVALID_VALUE);
    if (status == WEIR_OK)
        status = add_step(recording, recording->branches.items, NULL);
    if (status == WEIR_OK)
        pthread_mutex_unlock(&recording->lock);
    else
        (void)finish(recording, NULL);
    return status;
}

weir_status wr_recording_end(wr_stream *stream, wr_contents **contents)
{
    wr_recording *recording = lock_recording(&stream->recording);

    if (recording != NULL && recording->branches.items[0].stream == stream)
        return finish(recording, contents);
    if (recording != NULL)
        pthread_mutex_unlock(&recording->lock);
    return wr_fail(WEIR_ERR_INVALID_VALUE, "stream %p %s", (void *)wr_stream_handle(stream),
                   recording != NULL ? "has only joined a recording; end it where it began"
                                     : "is not recording");
}

static void discard_all(void)
{
    unsigned cursor = 0;

    for (wr_recording *left = NULL; (left = wr_handles_next(&recordings, &cursor)) != NULL;) {
        pthread_mutex_lock(&left->lock);
        (void)finish(left, NULL);
    }
}

const wr_recorder wr_graph_recorder = {
    .submit = submit, .give_out = give_out, .discard_all = discard_all};
