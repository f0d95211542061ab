#include "expect.cuh"

__global__ void add(int *value, int amount)
{
    *value += amount;
}

/* Blocking streams, a fork and a join, and pageable memory that is read at each launch. */
static void fork_and_join()
{
    int *values = new_ints(2), input = 0, output = 0;
    cudaStreamCaptureStatus status;
    cudaStream_t main, side;
    cudaEvent_t fork, join;
    cudaGraphExec_t instance;
    cudaGraph_t graph;

    OK(cudaStreamCreate(&main));
    OK(cudaStreamCreate(&side));
    OK(cudaEventCreateWithFlags(&fork, cudaEventDisableTiming));
    OK(cudaEventCreateWithFlags(&join, cudaEventDisableTiming));
    OK(cudaStreamBeginCapture(main, cudaStreamCaptureModeGlobal));
    OK(cudaEventRecord(fork, main));
    OK(cudaStreamWaitEvent(side, fork));
    add<<<1, 1, 0, side>>>(values + 1, 5);
    OK(cudaStreamIsCapturing(side, &status));
    EXPECT(status == cudaStreamCaptureStatusActive);
    OK(cudaEventRecord(join, side));
    OK(cudaMemcpyAsync(values, &input, sizeof input, cudaMemcpyHostToDevice, main));
    add<<<1, 1, 0, main>>>(values, 1);
    OK(cudaMemcpyAsync(&output, values, sizeof output, cudaMemcpyDeviceToHost, main));
    OK(cudaStreamWaitEvent(main, join));
    OK(cudaStreamEndCapture(main, &graph));
    EXPECT(value_at(values + 1) == 0);
    OK(cudaGraphInstantiate(&instance, graph, 0));
    OK(cudaGraphDestroy(graph));
    for (input = 10; input < 13; input++) {
        OK(cudaGraphLaunch(instance, main));
        OK(cudaStreamSynchronize(main));
        EXPECT(output == input + 1);
    }
    add<<<1, 1, 0, side>>>(values + 1, 1);
    EXPECT(value_at(values + 1) == 16);
    OK(cudaGraphExecDestroy(instance));
    REFUSED(cudaErrorStreamCaptureUnsupported,
            cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
}

static cudaGraphExec_t instantiate(cudaStream_t stream)
{
    cudaGraphExec_t instance = nullptr;
    cudaGraph_t graph;

    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&instance, graph, 0));
    OK(cudaGraphDestroy(graph));
    return instance;
}

/* Each graph keeps its own copies when the other is destroyed. */
static void two_at_once()
{
    int *values = new_ints(2), inputs[2] = {3, 4};
    cudaStream_t streams[2];

    OK(cudaDeviceSynchronize());
    for (int i = 0; i < 2; i++) {
        OK(cudaStreamCreateWithFlags(&streams[i], cudaStreamNonBlocking));
        OK(cudaStreamBeginCapture(streams[i], cudaStreamCaptureModeRelaxed));
        OK(cudaMemcpyAsync(values + i, inputs + i, sizeof(int), cudaMemcpyDefault, streams[i]));
    }
    OK(cudaGraphExecDestroy(instantiate(streams[0])));
    cudaGraphExec_t instance = instantiate(streams[1]);
    OK(cudaGraphLaunch(instance, 0));
    OK(cudaGraphExecDestroy(instance));
    EXPECT(value_at(values) == 0 && value_at(values + 1) == 4);
}

static void update()
{
    int *value = new_ints();
    cudaGraphExecUpdateResultInfo info;
    cudaStream_t stream = cudaStreamPerThread;
    cudaGraph_t graph;

    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    add<<<1, 1, 0, stream>>>(value, 1);
    cudaGraphExec_t instance = instantiate(stream);
    OK(cudaGraphLaunch(instance, stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    add<<<1, 1, 0, stream>>>(value, 10);
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphExecUpdate(instance, graph, &info));
    OK(cudaGraphDestroy(graph));
    OK(cudaGraphLaunch(instance, stream));
    EXPECT(value_at(value) == 11);
    OK(cudaGraphExecDestroy(instance));
}

template <class Call> static void invalidates(cudaError_t error, Call call)
{
    cudaStreamCaptureStatus status;
    cudaStream_t stream;
    cudaGraph_t graph;

    OK(cudaStreamCreate(&stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    REFUSED(error, call(stream));
    OK(cudaStreamIsCapturing(stream, &status));
    EXPECT(status == cudaStreamCaptureStatusInvalidated);
    REFUSED(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph));
    OK(cudaStreamSynchronize(stream));
    OK(cudaStreamDestroy(stream));
}

int main()
{
    int *value = new_ints();

    fork_and_join();
    two_at_once();
    update();
    invalidates(cudaErrorStreamCaptureUnsupported, cudaStreamSynchronize);
    invalidates(cudaErrorStreamCaptureUnsupported,
                [](cudaStream_t) { return cudaDeviceSynchronize(); });
    invalidates(cudaErrorStreamCaptureUnsupported,
                [&](cudaStream_t) { return cudaMalloc(&value, 4); });
    invalidates(cudaErrorStreamCaptureImplicit,
                [&](cudaStream_t) { return cudaMemsetAsync(value, 0, 4); });
    return failures != 0;
}
