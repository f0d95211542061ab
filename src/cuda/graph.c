/* The driver's graphs, and its capture of a stream. */
#include "common/graph_ops.h"
#include "cuda/calls.h"
#include "toolchain/nvidia/nvidia.h"

/* A created stream knows its context, so only the null stream needs it current. */
WR_HOT static bool is_captured(int device, void *stream)
{
    CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
    bool switched = false;

    if ((stream != NULL ? wr_cuda_check_alive(device) : wr_cuda_enter(device, &switched)) !=
        WEIR_OK)
        return false;
    CUresult result = wr_cuda.cuStreamIsCapturing(stream, &state);
    wr_cuda_leave(switched);
    return result == CUDA_SUCCESS ? state != CU_STREAM_CAPTURE_STATUS_NONE
                                  : result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
}

static wr_capture capture_state(int device, void *stream)
{
    CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
    const CUgraphNode *ends = NULL;
    size_t count = 0;

    if (wr_cuda_check_alive(device) != WEIR_OK ||
        wr_cuda.cuStreamGetCaptureInfo_v2(stream, &state, NULL, NULL, &ends, &count) !=
            CUDA_SUCCESS ||
        state == CU_STREAM_CAPTURE_STATUS_NONE)
        return WR_CAPTURE_NONE;
    return state == CU_STREAM_CAPTURE_STATUS_ACTIVE && count == 0 ? WR_CAPTURE_EMPTY
                                                                  : WR_CAPTURE_BEGUN;
}

static weir_status capture_begin(int device, void *stream)
{
    return WR_CUDA_ON(device,
                      WR_CUDA(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_RELAXED));
}

static weir_status capture_end(int device, void *stream, void **graph)
{
    return WR_CUDA_ON(device, WR_CUDA(cuStreamEndCapture, stream, (CUgraph *)graph));
}

static weir_status create(int device, void **graph)
{
    return WR_CUDA_ON(device, WR_CUDA(cuGraphCreate, (CUgraph *)graph, 0));
}

static CUDA_MEMCPY3D copy_of(const weir_copy *range)
{
    size_t size = range->size;

    return wr_cuda_box(&(weir_copy3d){range->dst, size, size, range->src, size, size, size, 1, 1});
}

static weir_status add_node(int device, CUgraph graph, const wr_command *command,
                            const CUgraphNode *after, size_t count, CUgraphNode *node)
{
    if (command->kind == WR_COMMAND_LAUNCH) {
        CUDA_KERNEL_NODE_PARAMS kernel = wr_cuda_kernel_node(command->launch);

        return WR_CUDA(cuGraphAddKernelNode, node, graph, after, count, &kernel);
    }
    if (command->kind == WR_COMMAND_GRAPH)
        return WR_CUDA(cuGraphAddChildGraphNode, node, graph, after, count, command->graph);
    if (command->kind == WR_COMMAND_CALL)
        return WR_CUDA(cuGraphAddHostNode, node, graph, after, count,
                       &(CUDA_HOST_NODE_PARAMS){wr_cuda_make_call, command->call});

    CUDA_MEMCPY3D copy = copy_of(command->range);
    return WR_CUDA(cuGraphAddMemcpyNode, node, graph, after, count, &copy, wr_cuda_context(device));
}

static weir_status add(int device, void *graph, const wr_command *command, void *const *after,
                       size_t count, void **node)
{
    return WR_CUDA_ON(device, add_node(device, graph, command, (const CUgraphNode *)after, count,
                                       (CUgraphNode *)node));
}

static weir_status instantiate(int device, void *graph, void **executable)
{
    return WR_CUDA_ON(device,
                      WR_CUDA(cuGraphInstantiateWithFlags, (CUgraphExec *)executable, graph, 0));
}

static weir_status set_node(int device, CUgraphExec executable, CUgraphNode node,
                            const wr_command *command)
{
    if (command->kind == WR_COMMAND_LAUNCH) {
        CUDA_KERNEL_NODE_PARAMS kernel = wr_cuda_kernel_node(command->launch);

        return WR_CUDA(cuGraphExecKernelNodeSetParams, executable, node, &kernel);
    }
    if (command->kind == WR_COMMAND_GRAPH)
        return WR_CUDA(cuGraphExecChildGraphNodeSetParams, executable, node, command->graph);
    if (command->kind != WR_COMMAND_COPY)
        return wr_fail(WEIR_ERR_UNSUPPORTED, "a callback's node cannot change");

    CUDA_MEMCPY3D copy = copy_of(command->range);
    return WR_CUDA(cuGraphExecMemcpyNodeSetParams, executable, node, &copy,
                   wr_cuda_context(device));
}

static weir_status set(int device, void *executable, void *node, const wr_command *command)
{
    return WR_CUDA_BRIEFLY_ON(device, set_node(device, executable, node, command));
}

static weir_status launch(int device, void *executable, void *stream)
{
    return WR_CUDA_ON(device, WR_CUDA(cuGraphLaunch, executable, stream));
}

static void destroy(int device, void *graph, void *executable)
{
    if (executable != NULL)
        (void)WR_CUDA_ON(device, WR_CUDA(cuGraphExecDestroy, executable));
    if (graph != NULL)
        (void)WR_CUDA_ON(device, WR_CUDA(cuGraphDestroy, graph));
}

const wr_graph_ops wr_cuda_graphs = {
    .takes_copies = true,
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
