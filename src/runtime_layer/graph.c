/* The graphs that stream capture makes, and their instances. */
#include "runtime_layer/capture.h"
#include "runtime_layer/registry.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* A graph never changes, so it and its instances are handles to one of these. */
typedef struct recording {
    weir_graph graph;
    weir_event last_launch;
    layer_pageable_copy *copies;
    atomic_uint handles;
} recording;

static void release(recording *held)
{
    if (atomic_fetch_sub(&held->handles, 1) > 1)
        return;
    (void)weir_graph_destroy(held->graph);
    if (held->last_launch != NULL) {
        (void)weir_event_sync(held->last_launch);
        (void)weir_event_destroy(held->last_launch);
    }
    for (layer_pageable_copy *copy; (copy = held->copies) != NULL; free(copy))
        held->copies = copy->next;
    free(held);
}

/* A handle is a number that is never used again. */
static cudaError_t add_handle(recording *held, void *handle)
{
    static atomic_uintptr_t latest;
    const void *key = (const void *)(atomic_fetch_add(&latest, 1) + 1);

    REQUIRE(handle != NULL);
    TRY(layer_remember((layer_entry){LAYER_GRAPH, key, held, .device = 0}));
    held->handles++;
    memcpy(handle, &key, sizeof(key));
    return cudaSuccess;
}

static cudaError_t find(const void *handle, recording **held)
{
    layer_entry entry;

    if (!layer_recall(LAYER_GRAPH, handle, &entry)) {
        (void)layer_fail(cudaErrorInvalidValue, "the graph is not a live one");
        return cudaErrorInvalidValue; /* in the static analyzer's sight */
    }
    *held = entry.value;
    return cudaSuccess;
}

cudaError_t layer_StreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    weir_stream found;

    TRY(layer_stream(stream, &found));
    return layer_capture_begin(found, mode);
}

cudaError_t layer_StreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status)
{
    weir_stream found;

    REQUIRE(status != NULL);
    TRY(layer_stream(stream, &found));
    *status = layer_capture_status(found);
    return cudaSuccess;
}

cudaError_t layer_StreamEndCapture(cudaStream_t stream, cudaGraph_t *graph)
{
    weir_stream found;

    REQUIRE(graph != NULL);
    *graph = NULL;
    TRY(layer_stream(stream, &found));
    recording *made = malloc(sizeof(*made));
    if (made == NULL)
        return cudaErrorMemoryAllocation;
    *made = (recording){.handles = 1};
    cudaError_t error = layer_capture_end(found, &made->graph, &made->copies);
    if (error == cudaSuccess && made->copies != NULL)
        error = layer_error(weir_event_create(0, &made->last_launch));
    if (error == cudaSuccess)
        error = add_handle(made, graph);
    release(made);
    return error;
}

cudaError_t layer_GraphInstantiateWithFlags(cudaGraphExec_t *instance, cudaGraph_t graph,
                                            unsigned long long flags)
{
    recording *held = NULL;

    (void)flags; /* they concern speed, and memory that outlives a launch, which weir refuses */
    TRY(find(graph, &held));
    return add_handle(held, instance);
}

cudaError_t layer_GraphInstantiate(cudaGraphExec_t *instance, cudaGraph_t graph,
                                   cudaGraphNode_t *error_node, char *log, size_t log_size)
{
    if (error_node != NULL)
        *error_node = NULL;
    if (log != NULL && log_size != 0)
        *log = '\0';
    return layer_GraphInstantiateWithFlags(instance, graph, 0);
}

cudaError_t layer_GraphExecUpdate(cudaGraphExec_t instance, cudaGraph_t graph,
                                  cudaGraphNode_t *error_node,
                                  enum cudaGraphExecUpdateResult *result)
{
    recording *before = NULL, *after = NULL;

    TRY(find(instance, &before));
    TRY(find(graph, &after));
    TRY(layer_remember((layer_entry){LAYER_GRAPH, instance, after, .device = 0}));
    after->handles++;
    release(before);
    if (error_node != NULL)
        *error_node = NULL;
    if (result != NULL)
        *result = cudaGraphExecUpdateSuccess;
    return cudaSuccess;
}

cudaError_t layer_GraphLaunch(cudaGraphExec_t instance, cudaStream_t stream)
{
    recording *held = NULL;
    weir_stream found;

    TRY(find(instance, &held));
    TRY(layer_stream(stream, &found));
    TRY_WEIR(weir_graph_launch(held->graph, found));
    return held->last_launch != NULL ? layer_error(weir_event_record(held->last_launch, found))
                                     : cudaSuccess;
}

cudaError_t layer_GraphDebugDotPrint(cudaGraph_t graph, const char *path, unsigned flags)
{
    recording *held = NULL;

    (void)flags; /* they choose details, and weir's picture has one form */
    TRY(find(graph, &held));
    return layer_error(weir_graph_write_dot(held->graph, path));
}

cudaError_t layer_GraphDestroy(cudaGraph_t graph)
{
    recording *held = NULL;
    layer_entry entry;

    TRY(find(graph, &held));
    if (layer_forget(LAYER_GRAPH, graph, &entry))
        release(held);
    return cudaSuccess;
}

cudaError_t layer_GraphExecDestroy(cudaGraphExec_t instance)
{
    return layer_GraphDestroy((cudaGraph_t)instance);
}
