/* Launches a graph: as the vendor's if it has one, and otherwise by making its calls again. */
#include "common/base/text_buffer.h"
#include "common/copy/batch.h"
#include "common/graph/graph.h"
#include "common/stream/watcher.h"

#include <stdio.h>

static weir_status run_lowered(wr_op *op, wr_stream *stream)
{
    WR_TRY(wr_enqueue(wr_target_of(stream), (wr_command){WR_COMMAND_GRAPH, .graph = op->graph}));
    atomic_store_explicit(&stream->has_launched, true, memory_order_release);
    return WEIR_OK;
}

/* Findings and the timeline call a branch after the stream that recorded it. */
static void name_branches(const wr_graph *graph)
{
    wr_contents *contents = graph->contents;

    for (size_t i = 0; i < contents->branch_names.count; i++) {
        char *recorded = contents->branch_names.items[i];
        char name[WR_NAME_BYTES] = "";

        if (recorded != NULL)
            (void)snprintf(name, sizeof(name), "%s (graph)", recorded);
        wr_watching->stream_named(graph->branches.items[i], name);
        free(recorded);
    }
    contents->branch_names.count = 0;
}

/* Gets all that the steps need, so that a lack of it leaves none of them done. */
static weir_status prepare(wr_graph *graph)
{
    wr_contents *contents = graph->contents;
    wr_device *device = contents->device;

    while (graph->branches.count + 1 < contents->branch_count) {
        if (!WR_ARRAY_RESERVE(&graph->branches, 1))
            return wr_fail_memory("a graph's streams");
        WR_TRY(wr_stream_make(device, WR_ROLE_GRAPH, WEIR_STREAM_NONBLOCKING,
                              &graph->branches.items[graph->branches.count]));
        graph->branches.count++;
    }
    name_branches(graph);
    for (size_t i = 0; i < contents->steps.count; i++) {
        const wr_graph_step *step = &contents->steps.items[i];

        if (i == graph->events.count && !WR_ARRAY_ADD(&graph->events, NULL))
            return wr_fail_memory("a graph's events");
        if (step->crosses && graph->events.items[i] == NULL)
            WR_TRY(wr_event_create(0, &graph->events.items[i]));
        if (step->foreign != NULL && step->op.kernel.launch->function == NULL)
            WR_TRY(wr_active->graphs->instantiate(device->index, step->foreign,
                                                  &step->op.kernel.launch->function));
    }
    return WEIR_OK;
}

/* The watcher writes to the operation, so it gets a copy. */
static weir_status call_again(const wr_graph_step *step, wr_stream *stream)
{
    wr_op op = step->op;
    wr_launch launch;

    if (op.kind == WR_OP_COPY)
        return wr_copy_batch(stream, NULL, op.copy.boxes, op.copy.count);
    if (op.kind == WR_OP_LAUNCH) {
        launch = *op.kernel.launch;
        op.kernel.launch = &launch;
    }
    return wr_submit(stream, &op);
}

/* The checker and the trace name the call that recorded the step. */
static weir_status call_as_recorded(const wr_graph_step *step, wr_stream *stream)
{
    wr_thread launcher = wr_self;

    wr_self.outer_call = step->call;
    wr_self.outer_site = step->call_site;
    wr_self.replayed_stack = step->stack;
    weir_status status = call_again(step, stream);
    wr_self.outer_call = launcher.outer_call;
    wr_self.outer_site = launcher.outer_site;
    wr_self.replayed_stack = NULL;
    return status;
}

static weir_status replay_step(const wr_graph *graph, size_t index, wr_stream *origin)
{
    const wr_contents *contents = graph->contents;
    const wr_graph_step *step = &contents->steps.items[index];
    wr_stream *stream = step->branch == 0 ? origin : graph->branches.items[step->branch - 1];

    for (size_t i = 0; i < step->edge_count; i++) {
        size_t earlier = contents->edges.items[step->first_edge + i];

        if (contents->steps.items[earlier].branch != step->branch)
            WR_TRY(wr_stream_wait_event(stream, graph->events.items[earlier]));
    }
    if (step->foreign != NULL) /* no call of weir's recorded it */
        WR_TRY(call_again(step, stream));
    else if (step->op.run != NULL)
        WR_TRY(call_as_recorded(step, stream));
    return step->crosses ? wr_event_record(graph->events.items[index], stream) : WEIR_OK;
}

static weir_status replay_calls(wr_graph *graph, wr_stream *stream)
{
    WR_TRY(prepare(graph));
    for (size_t i = 0; i < graph->contents->steps.count; i++)
        WR_TRY(replay_step(graph, i, stream));
    return WEIR_OK;
}

/* No event follows what a failed launch has enqueued, and that may be using the graph's memory. */
static void await_remains(const wr_graph *graph, wr_stream *stream)
{
    wr_error_mute();
    for (size_t i = 0; i < graph->branches.count; i++)
        (void)wr_stream_drain(graph->branches.items[i]);
    (void)wr_stream_drain(stream);
    wr_error_unmute();
}

weir_status wr_replay(wr_graph *graph, wr_stream *stream)
{
    void *executable = graph->contents->lowered.executable;
    wr_op op = {.kind = WR_OP_LAUNCH, .run = run_lowered, .graph = executable};

    if (stream->device != graph->contents->device)
        return wr_fail(WEIR_ERR_INVALID_DEVICE,
                       "the graph was recorded on device %d, but the stream is on device %d",
                       graph->contents->device->index, stream->device->index);
    if (stream->state & WR_STATE_RECORDING)
        return wr_fail(WEIR_ERR_NOT_PERMITTED, "a graph's launch cannot be recorded in a graph");
    WR_TRY(wr_stream_check_wait(stream));
    WR_TRY(wr_contents_check(graph->contents));
    if (graph->launched_in != wr_stream_handle(stream))
        WR_TRY(wr_stream_wait_event(stream, graph->launched));

    weir_status status = executable != NULL ? wr_submit(stream, &op) : replay_calls(graph, stream);
    if (status == WEIR_OK)
        status = wr_event_record(graph->launched, stream);
    if (status == WEIR_OK)
        graph->launched_in = wr_stream_handle(stream);
    else
        await_remains(graph, stream);
    return status;
}

void wr_replay_close(wr_graph *graph)
{
    wr_error_mute(); /* at shutdown the events have gone already */
    for (size_t i = 0; i < graph->events.count; i++)
        (void)wr_event_destroy(graph->events.items[i]);
    (void)wr_event_destroy(graph->launched);
    wr_error_unmute();
    for (size_t i = 0; i < graph->branches.count; i++)
        wr_stream_discard(graph->branches.items[i]);
    free(graph->events.items);
    free(graph->branches.items);
}
