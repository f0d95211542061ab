/* The public calls on graphs, and their place in weir's life. */
#include "common/graph/graph.h"

#include "common/runtime/call.h"
#include "common/runtime/layer.h"

static wr_handles graphs = {.type = WR_HANDLE_GRAPH, .object_size = sizeof(wr_graph)};

static weir_status find_graph(weir_graph handle, wr_graph **graph)
{
    *graph = wr_handles_find(&graphs, handle);
    return *graph != NULL ? WEIR_OK : wr_handles_refuse(&graphs, handle);
}

static weir_status begin(weir_stream handle)
{
    wr_stream *stream = NULL;

    WR_TRY(wr_stream_find_for_work(handle, &stream));
    return wr_recording_begin(stream);
}

weir_status weir_graph_begin(weir_stream stream)
{
    WR_RETURN(begin(stream), "%p", (void *)stream);
}

static weir_status make_graph(wr_contents *contents, weir_graph *handle)
{
    weir_event launched = NULL;
    void *object = NULL;

    WR_TRY(wr_event_create(0, &launched));

    weir_status status = wr_handles_take(&graphs, &object);
    if (status != WEIR_OK) {
        (void)wr_event_destroy(launched);
        return status;
    }

    wr_graph *graph = object;
    memset(&graph->lock, 0, sizeof(*graph) - offsetof(wr_graph, lock));
    pthread_mutex_init(&graph->lock, NULL);
    graph->contents = contents;
    graph->launched = launched;
    wr_lower(contents, NULL);
    *handle = wr_handles_publish(&graphs, &graph->slot);
    return WEIR_OK;
}

static weir_status end(weir_stream handle, weir_graph *graph)
{
    wr_contents *contents = NULL;
    wr_stream *stream = NULL;

    WR_TRY(wr_stream_find_for_work(handle, &stream));
    WR_TRY(wr_recording_end(stream, graph != NULL ? &contents : NULL));
    (void)wr_retired_reap(false);

    weir_status status = graph != NULL ? make_graph(contents, graph) : WEIR_OK;
    if (status != WEIR_OK)
        wr_contents_free(contents);
    return status;
}

weir_status weir_graph_end(weir_stream stream, weir_graph *graph)
{
    WR_RETURN(wr_final(end(stream, graph)), "%p, %p", (void *)stream, (void *)graph);
}

static weir_status update(weir_stream stream_handle, weir_graph handle)
{
    wr_contents *contents = NULL;
    wr_stream *stream = NULL;
    wr_graph *graph = NULL;

    WR_TRY(wr_stream_find_for_work(stream_handle, &stream));
    WR_TRY(find_graph(handle, &graph));
    pthread_mutex_lock(&graph->lock);

    wr_contents *earlier = graph->contents;
    weir_status status = stream->device == earlier->device
                             ? wr_recording_end(stream, &contents)
                             : wr_fail(WEIR_ERR_INVALID_DEVICE,
                                       "the graph is of device %d, but the stream is on device %d",
                                       earlier->device->index, stream->device->index);
    if (status == WEIR_OK) {
        wr_lower(contents, earlier);
        graph->contents = contents;
        wr_retire(earlier, graph->launched);
    }
    pthread_mutex_unlock(&graph->lock);
    return status;
}

weir_status weir_graph_update(weir_stream stream, weir_graph graph)
{
    WR_RETURN(wr_final(update(stream, graph)), "%p, %p", (void *)stream, (void *)graph);
}

static weir_status launch(weir_graph handle, weir_stream stream_handle)
{
    wr_stream *stream = NULL;
    wr_graph *graph = NULL;

    WR_TRY(find_graph(handle, &graph));
    WR_TRY(wr_stream_find_for_work(stream_handle, &stream));
    pthread_mutex_lock(&graph->lock);
    weir_status status = wr_replay(graph, stream);
    pthread_mutex_unlock(&graph->lock);
    return status;
}

weir_status weir_graph_launch(weir_graph graph, weir_stream stream)
{
    WR_RETURN(wr_final(launch(graph, stream)), "%p, %p", (void *)graph, (void *)stream);
}

static weir_status write_dot(weir_graph handle, const char *path)
{
    wr_graph *graph = NULL;

    WR_TRY(find_graph(handle, &graph));
    WR_REQUIRE(path);
    pthread_mutex_lock(&graph->lock);
    weir_status status = wr_write_dot(graph->contents, path);
    pthread_mutex_unlock(&graph->lock);
    return status;
}

weir_status weir_graph_write_dot(weir_graph graph, const char *path)
{
    WR_RETURN(write_dot(graph, path), "%p, \"%s\"", (void *)graph, path != NULL ? path : "");
}

static weir_status destroy(weir_graph handle)
{
    wr_graph *graph = NULL;

    if (handle == NULL)
        return WEIR_OK;
    WR_TRY(find_graph(handle, &graph));
    if (!wr_handles_revoke(&graph->slot, handle))
        return wr_handles_refuse(&graphs, handle);
    wr_retire(graph->contents, graph->launched);
    wr_replay_close(graph);
    pthread_mutex_destroy(&graph->lock);
    wr_handles_recycle(&graphs, &graph->slot);
    return WEIR_OK;
}

weir_status weir_graph_destroy(weir_graph graph)
{
    if (wr_is_exiting())
        return WEIR_OK;
    WR_RETURN(destroy(graph), "%p", (void *)graph);
}

static weir_status is_recording(weir_stream handle, bool *recording)
{
    wr_stream *stream = NULL;

    if (handle != NULL)
        WR_TRY(wr_stream_find(handle, &stream));
    WR_REQUIRE(recording);
    *recording = stream != NULL && (stream->state & WR_STATE_RECORDING);
    return WEIR_OK;
}

weir_status weir_stream_recording(weir_stream stream, bool *recording)
{
    WR_RETURN(is_recording(stream, recording), "%p, %p", (void *)stream, (void *)recording);
}

static weir_status start(void)
{
    wr_recording_by = &wr_graph_recorder;
    return WEIR_OK;
}

static bool make_room(void)
{
    return wr_retired_reap(false);
}

static void device_synced(wr_device *device)
{
    (void)device;
    (void)wr_retired_reap(false);
}

static void quiesce(void)
{
    unsigned cursor = 0;

    for (wr_graph *graph = NULL; (graph = wr_handles_next(&graphs, &cursor)) != NULL;)
        (void)destroy((weir_graph)atomic_load(&graph->slot.handle));
    (void)wr_retired_reap(true);
}

const wr_layer wr_graph_layer = {
    .start = start,
    .device_synced = device_synced,
    .make_room = make_room,
    .quiesce = quiesce,
    .close_device = wr_contents_close_device,
};
