/* The double of libcuda: graphs and capture. */
#include "tests/doubles/core/graph.h"

#include <cuda.h>

/* The name that a CUDA 12.0 driver has. */
#undef cuStreamGetCaptureInfo_v2
CUresult cuStreamGetCaptureInfo_v2(CUstream hStream, CUstreamCaptureStatus *captureStatus_out,
                                   cuuint64_t *id_out, CUgraph *graph_out,
                                   const CUgraphNode **dependencies_out,
                                   size_t *numDependencies_out);

CUresult cuStreamGetCaptureInfo_v2(CUstream hStream, CUstreamCaptureStatus *captureStatus_out,
                                   cuuint64_t *id_out, CUgraph *graph_out,
                                   const CUgraphNode **dependencies_out,
                                   size_t *numDependencies_out)
{
    return SIM_SERVE(SIM_ASKS,
                     sim_capture_info(hStream, captureStatus_out, (unsigned long long *)id_out,
                                      graph_out, dependencies_out, numDependencies_out));
}

CUresult cuStreamIsCapturing(CUstream hStream, CUstreamCaptureStatus *captureStatus)
{
    return SIM_SERVE(SIM_ASKS, sim_capture_info(hStream, captureStatus, NULL, NULL, NULL, NULL));
}

CUresult cuStreamBeginCapture(CUstream hStream, CUstreamCaptureMode mode)
{
    return SIM_SERVE(SIM_WORKS, sim_capture_begin(hStream, (int)mode));
}

CUresult cuStreamEndCapture(CUstream hStream, CUgraph *phGraph)
{
    return SIM_SERVE(SIM_RELEASES, sim_capture_end(hStream, phGraph));
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    return SIM_SERVE(SIM_ASKS, sim_capture_exchange_mode(mode));
}

CUresult cuGraphCreate(CUgraph *phGraph, unsigned flags)
{
    return SIM_SERVE(SIM_WORKS, sim_graph_create(phGraph, flags));
}

CUresult cuGraphDestroy(CUgraph hGraph)
{
    return SIM_SERVE(SIM_RELEASES, sim_graph_destroy(hGraph));
}

static sim_work kernel_work(const CUDA_KERNEL_NODE_PARAMS *kernel)
{
    if (kernel->extra)
        sim_trap("the double takes no packed arguments");
    return (sim_work){.kind = SIM_KERNEL,
                      .handle = kernel->func,
                      .launch = {.grid = {kernel->gridDimX, kernel->gridDimY, kernel->gridDimZ},
                                 .block = {kernel->blockDimX, kernel->blockDimY, kernel->blockDimZ},
                                 .shared_bytes = kernel->sharedMemBytes,
                                 .args = kernel->kernelParams}};
}

static sim_work copy_work(const CUDA_MEMCPY3D *row, CUcontext context)
{
    if (row->srcMemoryType != CU_MEMORYTYPE_UNIFIED ||
        row->dstMemoryType != CU_MEMORYTYPE_UNIFIED || row->WidthInBytes == 0 || row->Height != 1 ||
        row->Depth != 1 || !context)
        sim_trap("the double takes only one row between unified addresses, and a context");
    return (sim_work){.kind = SIM_COPY,
                      .dst = {(void *)row->dstDevice, row->WidthInBytes, 0},
                      .src = {(void *)row->srcDevice, row->WidthInBytes, 0},
                      .extent = {row->WidthInBytes, 1, 1}};
}

CUresult cuGraphAddKernelNode(CUgraphNode *phGraphNode, CUgraph hGraph,
                              const CUgraphNode *dependencies, size_t numDependencies,
                              const CUDA_KERNEL_NODE_PARAMS *nodeParams)
{
    return SIM_SERVE(SIM_WORKS, sim_graph_add(phGraphNode, hGraph, dependencies, numDependencies,
                                              kernel_work(nodeParams)));
}

CUresult cuGraphAddMemcpyNode(CUgraphNode *phGraphNode, CUgraph hGraph,
                              const CUgraphNode *dependencies, size_t numDependencies,
                              const CUDA_MEMCPY3D *copyParams, CUcontext ctx)
{
    return SIM_SERVE(SIM_WORKS, sim_graph_add(phGraphNode, hGraph, dependencies, numDependencies,
                                              copy_work(copyParams, ctx)));
}

CUresult cuGraphAddHostNode(CUgraphNode *phGraphNode, CUgraph hGraph,
                            const CUgraphNode *dependencies, size_t numDependencies,
                            const CUDA_HOST_NODE_PARAMS *nodeParams)
{
    sim_work call = {.kind = SIM_HOST_CALL, .fn = nodeParams->fn, .data = nodeParams->userData};

    return SIM_SERVE(SIM_WORKS,
                     sim_graph_add(phGraphNode, hGraph, dependencies, numDependencies, call));
}

CUresult cuGraphAddChildGraphNode(CUgraphNode *phGraphNode, CUgraph hGraph,
                                  const CUgraphNode *dependencies, size_t numDependencies,
                                  CUgraph childGraph)
{
    return SIM_SERVE(SIM_WORKS, sim_graph_add(phGraphNode, hGraph, dependencies, numDependencies,
                                              (sim_work){.kind = SIM_CHILD, .handle = childGraph}));
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *phGraphExec, CUgraph hGraph,
                                     unsigned long long flags)
{
    (void)flags;
    return SIM_SERVE(SIM_WORKS, sim_exec_create(phGraphExec, hGraph));
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec hGraphExec, CUgraphNode hNode,
                                        const CUDA_KERNEL_NODE_PARAMS *nodeParams)
{
    return SIM_SERVE(SIM_WORKS, sim_exec_set(hGraphExec, hNode, kernel_work(nodeParams)));
}

CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec hGraphExec, CUgraphNode hNode,
                                        const CUDA_MEMCPY3D *copyParams, CUcontext ctx)
{
    return SIM_SERVE(SIM_WORKS, sim_exec_set(hGraphExec, hNode, copy_work(copyParams, ctx)));
}

CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec hGraphExec, CUgraphNode hNode,
                                            CUgraph childGraph)
{
    return SIM_SERVE(SIM_WORKS, sim_exec_set(hGraphExec, hNode,
                                             (sim_work){.kind = SIM_CHILD, .handle = childGraph}));
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream)
{
    return SIM_SERVE(SIM_WORKS, sim_exec_launch(hGraphExec, hStream));
}

CUresult cuGraphExecDestroy(CUgraphExec hGraphExec)
{
    return SIM_SERVE(SIM_RELEASES, sim_exec_destroy(hGraphExec));
}
