/* The runtime's graphs, and its capture of a stream. They get no copy nodes: AMD's have been seen
 * to run before the nodes that they follow. */
#include "common/graph_ops.h"
#include "hip/calls.h"

/* Each update takes room for arguments, which AMD frees only with the graph. */
enum { MOST_UPDATES = 200 };

static weir_status ask(hipStream_t stream, wr_capture *found)
{
    hipStreamCaptureStatus state = hipStreamCaptureStatusNone;
    const hipGraphNode_t *ends = NULL;
    unsigned long long id = 0;
    hipGraph_t graph = NULL;
    size_t count = 0;
    hipError_t error = wr_hip.capture_info(stream, &state, &id, &graph, &ends, &count);

    if (error == hipErrorStreamCaptureImplicit)
        *found = WR_CAPTURE_BEGUN;
    else if (error == hipSuccess && state != hipStreamCaptureStatusNone)
        *found = state == hipStreamCaptureStatusActive && count == 0 ? WR_CAPTURE_EMPTY
                                                                     : WR_CAPTURE_BEGUN;
    return error == hipSuccess ? WEIR_OK : WEIR_ERR_BACKEND;
}

WR_HOT static wr_capture capture_state(int device, void *stream)
{
    wr_capture found = WR_CAPTURE_NONE;

    (void)WR_HIP_BRIEFLY_ON(stream != NULL ? WEIR_HOST : device, ask(stream, &found));
    return found;
}

WR_HOT static bool is_captured(int device, void *stream)
{
    return capture_state(device, stream) != WR_CAPTURE_NONE;
}

static weir_status capture_begin(int device, void *stream)
{
    return WR_HIP_ON(device, WR_HIP(hipStreamBeginCapture, stream, hipStreamCaptureModeRelaxed));
}

/* AMD leaves a spoiled stream unusable until another capture has begun and ended in it. */
static weir_status end_capture(hipStream_t stream, hipGraph_t *graph)
{
    weir_status status = WR_HIP(hipStreamEndCapture, stream, graph);
    hipGraph_t empty = NULL;

    if (status != WEIR_OK &&
        wr_hip.hipStreamBeginCapture(stream, hipStreamCaptureModeRelaxed) == hipSuccess &&
        wr_hip.hipStreamEndCapture(stream, &empty) == hipSuccess)
        (void)wr_hip.hipGraphDestroy(empty);
    return status;
}

static weir_status capture_end(int device, void *stream, void **graph)
{
    return WR_HIP_ON(device, end_capture(stream, (hipGraph_t *)graph));
}

static weir_status create(int device, void **graph)
{
    return WR_HIP_ON(device, WR_HIP(hipGraphCreate, (hipGraph_t *)graph, 0));
}

static void make_call(void *data)
{
    wr_host_call *call = data;

    call->run(call, false);
}

static weir_status add_node(hipGraph_t graph, const wr_command *command,
                            const hipGraphNode_t *after, size_t count, hipGraphNode_t *node)
{
    if (command->kind == WR_COMMAND_LAUNCH)
        return wr_hip_add_kernel(graph, command->launch, after, count, node);
    if (command->kind == WR_COMMAND_GRAPH)
        return WR_HIP(hipGraphAddChildGraphNode, node, graph, after, count, command->graph);
    return WR_HIP(hipGraphAddHostNode, node, graph, after, count,
                  &(hipHostNodeParams){.fn = make_call, .userData = command->call});
}

static weir_status add(int device, void *graph, const wr_command *command, void *const *after,
                       size_t count, void **node)
{
    return WR_HIP_ON(device, add_node(graph, command, (const hipGraphNode_t *)after, count,
                                      (hipGraphNode_t *)node));
}

static weir_status instantiate(int device, void *graph, void **executable)
{
    return WR_HIP_ON(device, wr_hip_instantiate(graph, (hipGraphExec_t *)executable));
}

/* On AMD a launch in flight would see the change of any other node. */
static weir_status set(int device, void *executable, void *node, const wr_command *command)
{
    if (command->kind != WR_COMMAND_LAUNCH)
        return wr_fail(WEIR_ERR_UNSUPPORTED, "only a kernel's node can change");
    return WR_HIP_BRIEFLY_ON(device, wr_hip_set_kernel(executable, node, command->launch));
}

static weir_status launch(int device, void *executable, void *stream)
{
    return WR_HIP_ON(device, WR_HIP(hipGraphLaunch, executable, stream));
}

static void destroy(int device, void *graph, void *executable)
{
    if (executable != NULL)
        (void)WR_HIP_ON(device, WR_HIP(hipGraphExecDestroy, executable));
    if (graph != NULL)
        (void)WR_HIP_ON(device, WR_HIP(hipGraphDestroy, graph));
}

const wr_graph_ops wr_hip_graphs = {
    .most_updates = MOST_UPDATES,
    .is_captured = is_captured,
    .capture_state = capture_state,
    .capture_begin = capture_begin,
    .capture_end = capture_end,
    .create = create,
    .add = add,
    .instantiate = instantiate,
    .set = set,
    .launch = launch,
    .destroy = destroy,
};
