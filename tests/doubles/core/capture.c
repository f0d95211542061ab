/* Stream capture, and the calls that spoil it. */
#include "graph.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_MEMBERS = 64 };

typedef struct sim_capture {
    unsigned long long id;
    int mode;
    pthread_t thread;
    bool spoiled;
    void *graph;
    sim_stream *members[MAX_MEMBERS]; /* the first began it */
    size_t count;
    LIST_ENTRY(sim_capture) in_all;
} sim_capture;

static LIST_HEAD(, sim_capture) captures;
static SIM_THREAD_LOCAL int thread_mode;

#define FOR_EACH_CAPTURE(each)                                                                     \
    /* NOLINTNEXTLINE(bugprone-macro-parentheses) */                                               \
    for (sim_capture *each = LIST_FIRST(&captures); each; each = LIST_NEXT(each, in_all))

static int spoil(sim_capture *capture, int code)
{
    capture->spoiled = true;
    return code;
}

static bool is_mine(const sim_capture *capture)
{
    return pthread_equal(capture->thread, pthread_self());
}

static void join(sim_capture *capture, sim_stream *stream, void *last_node)
{
    if (capture->count == MAX_MEMBERS)
        sim_trap("the double cannot capture so many streams");
    capture->members[capture->count++] = stream;
    stream->capture = capture;
    stream->last_node = last_node;
}

int sim_capture_begin(void *handle, int mode)
{
    static unsigned long long latest_id;
    sim_stream *stream;

    SIM_TRY(sim_stream_find(handle, &stream));
    if (stream == stream->object.context->null_stream)
        return SIM_CAPTURE_UNSUPPORTED;
    if (mode < SIM_MODE_GLOBAL || mode > SIM_MODE_RELAXED)
        return SIM_INVALID_VALUE;
    if (stream->capture)
        return SIM_ILLEGAL_STATE;

    sim_capture *capture = sim_new(sizeof(*capture));
    *capture = (sim_capture){.id = ++latest_id, .mode = mode, .thread = pthread_self()};
    LIST_INSERT_HEAD(&captures, capture, in_all);
    join(capture, stream, NULL);
    stream->stays_spoiled = false;
    return sim_graph_create(&capture->graph, 0);
}

static int verdict(const sim_capture *capture)
{
    if (capture->spoiled)
        return SIM_CAPTURE_INVALIDATED;
    for (size_t i = 1; i < capture->count; i++)
        if (!sim_node_follows(capture->members[0]->last_node, capture->members[i]->last_node))
            return SIM_CAPTURE_UNJOINED;
    return SIM_OK;
}

int sim_capture_end(void *handle, void *graph_out)
{
    sim_stream *stream;

    SIM_TRY(sim_stream_find(handle, &stream));

    sim_capture *capture = stream->capture;
    if (!capture)
        return SIM_ILLEGAL_STATE;
    if (capture->members[0] != stream)
        return spoil(capture, SIM_CAPTURE_UNMATCHED);
    if (capture->mode != SIM_MODE_RELAXED && !is_mine(capture))
        return SIM_CAPTURE_WRONG_THREAD;

    int code = verdict(capture);
    if (code == SIM_CAPTURE_UNJOINED && sim_is_amd())
        sim_trap("after an unjoined end the streams stay capturing, and a second end crashes");
    for (size_t i = 0; i < capture->count; i++)
        capture->members[i]->capture = NULL;
    stream->stays_spoiled = code != SIM_OK && sim_is_amd();
    if (code != SIM_OK)
        (void)sim_graph_destroy(capture->graph);
    memcpy(graph_out, &(void *){code == SIM_OK ? capture->graph : NULL}, sizeof(void *));
    LIST_REMOVE(capture, in_all);
    free(capture);
    return code;
}

/* The capture that the legacy stream would have to wait for, if `stream` is that stream. */
static sim_capture *blocking_capture(const sim_stream *stream)
{
    if (stream != stream->object.context->null_stream)
        return NULL;
    FOR_EACH_CAPTURE(each)
    {
        for (size_t i = 0; i < each->count; i++)
            if (!each->members[i]->nonblocking &&
                each->members[i]->object.context == stream->object.context)
                return each;
    }
    return NULL;
}

int sim_capture_info(void *handle, void *status, unsigned long long *id, void *graph, void *nodes,
                     size_t *count)
{
    sim_stream *stream;

    SIM_TRY(sim_stream_find(handle, &stream));
    if (blocking_capture(stream))
        return SIM_CAPTURE_IMPLICIT;

    const sim_capture *capture = stream->capture;
    int state = capture ? SIM_CAPTURING : SIM_NOT_CAPTURING;
    if (stream->stays_spoiled || (capture && capture->spoiled))
        state = SIM_SPOILED;
    memcpy(status, &state, sizeof(state));
    if (state != SIM_CAPTURING)
        return SIM_OK; /* the other outputs are left unwritten */
    if (id)
        *id = capture->id;
    if (graph)
        memcpy(graph, &capture->graph, sizeof(void *));
    if (nodes)
        memcpy(nodes, &(void **){&stream->last_node}, sizeof(void **));
    if (count)
        *count = stream->last_node != NULL;
    return SIM_OK;
}

int sim_capture_exchange_mode(void *mode)
{
    int wanted;

    memcpy(&wanted, mode, sizeof(wanted));
    if (wanted < SIM_MODE_GLOBAL || wanted > SIM_MODE_RELAXED)
        return SIM_INVALID_VALUE;
    memcpy(mode, &thread_mode, sizeof(thread_mode));
    return SIM_ANSWER(&thread_mode, wanted);
}

int sim_capture_add(sim_stream *stream, sim_work work)
{
    void *last = stream->last_node;
    int code = sim_graph_add(&stream->last_node, stream->capture->graph, &last, last != NULL, work);

    return code == SIM_OK ? SIM_OK : spoil(stream->capture, code);
}

static bool is_unsafe(const char *call_name)
{
    static const char *const parts[] = {"Query", "Synchronize", "Alloc",    "Malloc",
                                        "Free",  "egister",     "LoadData", "Unload"};

    for (size_t i = 0; i < sizeof(parts) / sizeof(*parts); i++)
        if (strstr(call_name, parts[i]))
            return true;
    return false;
}

int sim_capture_admit(const char *call_name)
{
    int code = SIM_OK;

    if (LIST_EMPTY(&captures) || thread_mode == SIM_MODE_RELAXED || !is_unsafe(call_name))
        return SIM_OK;
    FOR_EACH_CAPTURE(each)
    {
        if (is_mine(each) ? each->mode != SIM_MODE_RELAXED
                          : each->mode == SIM_MODE_GLOBAL && thread_mode == SIM_MODE_GLOBAL)
            code = spoil(each, SIM_CAPTURE_UNSUPPORTED);
    }
    return code;
}

int sim_capture_allow_use(const sim_stream *stream)
{
    sim_capture *blocking = blocking_capture(stream);

    if (blocking)
        return spoil(blocking, SIM_CAPTURE_IMPLICIT);
    return stream->stays_spoiled || (stream->capture && stream->capture->spoiled)
               ? SIM_CAPTURE_INVALIDATED
               : SIM_OK;
}

int sim_capture_allow_sync(const sim_stream *stream)
{
    SIM_TRY(sim_capture_allow_use(stream));
    return stream->capture ? spoil(stream->capture, SIM_CAPTURE_UNSUPPORTED) : SIM_OK;
}

/* On AMD it spoils those of other devices too. */
int sim_capture_allow_device_sync(const sim_context *context)
{
    int code = SIM_OK;

    FOR_EACH_CAPTURE(each)
    {
        if (sim_is_amd() || each->members[0]->object.context == context)
            code = spoil(each, SIM_CAPTURE_UNSUPPORTED);
    }
    return code;
}

static sim_capture *capture_of(sim_capture_point point)
{
    FOR_EACH_CAPTURE(each)
    {
        if (each->id == point.capture_id)
            return each;
    }
    return NULL;
}

/* HIP looks at the event's stream, so it takes an older record for a captured one. Once the capture
 * is over it answers for that older record, where CUDA has none left. */
int sim_capture_allow_event_sync(sim_capture_point point, const sim_stream *stream)
{
    sim_capture *capture = capture_of(point);

    if (!capture && sim_is_amd() && stream)
        capture = stream->capture;
    if (capture)
        return spoil(capture, SIM_CAPTURED_EVENT);
    return point.capture_id != 0 && !sim_is_amd() ? SIM_INVALID_VALUE : SIM_OK;
}

int sim_capture_record(const sim_stream *stream, sim_capture_point *point)
{
    SIM_TRY(sim_capture_allow_use(stream));
    *point = (sim_capture_point){0};
    if (stream->capture)
        *point = (sim_capture_point){stream->capture->id, stream->last_node};
    return SIM_OK;
}

/* An empty node joins two branches, so that a stream has only one last node. */
static int wait_in_capture(sim_stream *stream, sim_capture *capture, void *node)
{
    if (stream == stream->object.context->null_stream)
        return spoil(capture, SIM_CAPTURE_IMPLICIT);
    if (!stream->capture)
        join(capture, stream, node);
    if (stream->capture != capture)
        return spoil(stream->capture, spoil(capture, SIM_CAPTURE_MERGE));
    if (sim_node_follows(stream->last_node, node))
        return SIM_OK;
    if (sim_node_follows(node, stream->last_node))
        return SIM_ANSWER(&stream->last_node, node);
    return sim_graph_add(&stream->last_node, capture->graph, (void *[]){stream->last_node, node}, 2,
                         (sim_work){0});
}

int sim_capture_wait(sim_stream *stream, sim_capture_point point, const sim_stream *recorded_on,
                     bool *is_real)
{
    sim_capture *capture = capture_of(point);

    *is_real = !capture;
    if (capture)
        return wait_in_capture(stream, capture, point.node);
    /* HIP lets a capturing stream wait for outside work, and adds no edge. */
    if (sim_is_amd())
        return recorded_on && recorded_on->capture ? SIM_CAPTURE_ISOLATION : SIM_OK;
    if (point.capture_id != 0)
        return SIM_INVALID_VALUE;
    return stream->capture && recorded_on ? spoil(stream->capture, SIM_CAPTURE_ISOLATION) : SIM_OK;
}
