/* The double of libamdhip64: graphs and capture. */
#include "tests/doubles/core/graph.h"

#include <hip/hip_runtime_api.h>

/* As SIM_SERVE, for a change to an executable graph, which must not be launched after a failure. */
#define SERVE_CHANGE(exec, node, work)                                                             \
    sim_leave(sim_exec_note_change(                                                                \
        exec, sim_enter(__func__, SIM_WORKS) ? sim_exec_set(exec, node, work) : sim_refusal))

hipError_t hipStreamGetCaptureInfo_v2(hipStream_t stream, hipStreamCaptureStatus *captureStatus_out,
                                      unsigned long long *id_out, hipGraph_t *graph_out,
                                      const hipGraphNode_t **dependencies_out,
                                      size_t *numDependencies_out)
{
    return SIM_SERVE(SIM_ASKS, sim_capture_info(stream, captureStatus_out, id_out, graph_out,
                                                dependencies_out, numDependencies_out));
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus *pCaptureStatus)
{
    return SIM_SERVE(SIM_ASKS, sim_capture_info(stream, pCaptureStatus, NULL, NULL, NULL, NULL));
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode)
{
    return SIM_SERVE(SIM_WORKS, sim_capture_begin(stream, (int)mode));
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t *pGraph)
{
    return SIM_SERVE(SIM_RELEASES, sim_capture_end(stream, pGraph));
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode *mode)
{
    return SIM_SERVE(SIM_ASKS, sim_capture_exchange_mode(mode));
}

hipError_t hipGraphCreate(hipGraph_t *pGraph, unsigned flags)
{
    return SIM_SERVE(SIM_WORKS, sim_graph_create(pGraph, flags));
}

hipError_t hipGraphDestroy(hipGraph_t graph)
{
    return SIM_SERVE(SIM_RELEASES, sim_graph_destroy(graph));
}

static sim_work kernel_work(const hipKernelNodeParams *kernel)
{
    if (kernel->extra)
        sim_trap("the double takes no packed arguments");
    return (sim_work){
        .kind = SIM_KERNEL,
        .handle = kernel->func,
        .launch = {.grid = {kernel->gridDim.x, kernel->gridDim.y, kernel->gridDim.z},
                   .block = {kernel->blockDim.x, kernel->blockDim.y, kernel->blockDim.z},
                   .shared_bytes = kernel->sharedMemBytes,
                   .args = kernel->kernelParams}};
}

static sim_work host_work(const hipHostNodeParams *call)
{
    return (sim_work){.kind = SIM_HOST_CALL, .fn = call->fn, .data = call->userData};
}

hipError_t hipGraphAddKernelNode(hipGraphNode_t *pGraphNode, hipGraph_t graph,
                                 const hipGraphNode_t *pDependencies, size_t numDependencies,
                                 const hipKernelNodeParams *pNodeParams)
{
    return SIM_SERVE(SIM_WORKS, sim_graph_add(pGraphNode, graph, pDependencies, numDependencies,
                                              kernel_work(pNodeParams)));
}

hipError_t hipGraphAddHostNode(hipGraphNode_t *pGraphNode, hipGraph_t graph,
                               const hipGraphNode_t *pDependencies, size_t numDependencies,
                               const hipHostNodeParams *pNodeParams)
{
    return SIM_SERVE(SIM_WORKS, sim_graph_add(pGraphNode, graph, pDependencies, numDependencies,
                                              host_work(pNodeParams)));
}

hipError_t hipGraphAddChildGraphNode(hipGraphNode_t *pGraphNode, hipGraph_t graph,
                                     const hipGraphNode_t *pDependencies, size_t numDependencies,
                                     hipGraph_t childGraph)
{
    return SIM_SERVE(SIM_WORKS, sim_graph_add(pGraphNode, graph, pDependencies, numDependencies,
                                              (sim_work){.kind = SIM_CHILD, .handle = childGraph}));
}

hipError_t hipGraphInstantiate(hipGraphExec_t *pGraphExec, hipGraph_t graph,
                               hipGraphNode_t *pErrorNode, char *pLogBuffer, size_t bufferSize)
{
    (void)pErrorNode, (void)pLogBuffer, (void)bufferSize;
    return SIM_SERVE(SIM_WORKS, sim_exec_create(pGraphExec, graph));
}

hipError_t hipGraphExecKernelNodeSetParams(hipGraphExec_t hGraphExec, hipGraphNode_t node,
                                           const hipKernelNodeParams *pNodeParams)
{
    return SERVE_CHANGE(hGraphExec, node, kernel_work(pNodeParams));
}

hipError_t hipGraphExecHostNodeSetParams(hipGraphExec_t hGraphExec, hipGraphNode_t node,
                                         const hipHostNodeParams *pNodeParams)
{
    return SERVE_CHANGE(hGraphExec, node, host_work(pNodeParams));
}

hipError_t hipGraphLaunch(hipGraphExec_t graphExec, hipStream_t stream)
{
    return SIM_SERVE(SIM_WORKS, sim_exec_launch(graphExec, stream));
}

hipError_t hipGraphExecDestroy(hipGraphExec_t graphExec)
{
    return SIM_SERVE(SIM_RELEASES, sim_exec_destroy(graphExec));
}
