/* HIP 5 declares its graph calls for NVIDIA only under nvcc, so these stand in for them. */
#ifndef WR_HIP_NVIDIA_GRAPHS_H
#define WR_HIP_NVIDIA_GRAPHS_H

#include <hip/hip_runtime_api.h>

#define WR_OVER_CUDA(name, parameters, ...)                                                        \
    static inline hipError_t wr_hip##name parameters                                               \
    {                                                                                              \
        return hipCUDAErrorTohipError(cuda##name(__VA_ARGS__));                                    \
    }

/* clang-format off */
WR_OVER_CUDA(StreamBeginCapture, (hipStream_t stream, hipStreamCaptureMode mode), stream, mode)
WR_OVER_CUDA(StreamEndCapture, (hipStream_t stream, hipGraph_t *graph), stream, graph)
WR_OVER_CUDA(GraphCreate, (hipGraph_t *graph, unsigned flags), graph, flags)
WR_OVER_CUDA(GraphDestroy, (hipGraph_t graph), graph)
WR_OVER_CUDA(GraphAddHostNode, (hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *after,
                                size_t count, const hipHostNodeParams *call),
             node, graph, after, count, call)
WR_OVER_CUDA(GraphAddChildGraphNode, (hipGraphNode_t *node, hipGraph_t graph,
                                      const hipGraphNode_t *after, size_t count, hipGraph_t child),
             node, graph, after, count, child)
WR_OVER_CUDA(GraphLaunch, (hipGraphExec_t executable, hipStream_t stream), executable, stream)
WR_OVER_CUDA(GraphExecDestroy, (hipGraphExec_t executable), executable)
/* clang-format on */

#define hipStreamBeginCapture wr_hipStreamBeginCapture
#define hipStreamEndCapture wr_hipStreamEndCapture
#define hipGraphCreate wr_hipGraphCreate
#define hipGraphDestroy wr_hipGraphDestroy
#define hipGraphAddHostNode wr_hipGraphAddHostNode
#define hipGraphAddChildGraphNode wr_hipGraphAddChildGraphNode
#define hipGraphLaunch wr_hipGraphLaunch
#define hipGraphExecDestroy wr_hipGraphExecDestroy

#endif
