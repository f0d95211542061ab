/* An ordinary CUDA program, with an ordinary bug: cudaMemset can return before the memory is set,
 * and a non-blocking stream does not wait for it. `--mend` sets it in that stream instead.
 *
 *     weir-nvcc -O2 unported.cu -o unported && WEIR_CHECK=1 ./unported
 */
#include <cstdio>
#include <cstring>

__global__ void add_up(unsigned count, unsigned *sum)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;

    if (i < count)
        atomicAdd(sum, i);
}

int main(int argc, char **argv)
{
    const unsigned count = 10000, block = 256;
    unsigned *sum, result = 0;
    cudaStream_t stream;

    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaMalloc(&sum, sizeof(*sum));
    if (argc > 1 && std::strcmp(argv[1], "--mend") == 0)
        cudaMemsetAsync(sum, 0, sizeof(*sum), stream);
    else
        cudaMemset(sum, 0, sizeof(*sum));
    add_up<<<(count + block - 1) / block, block, 0, stream>>>(count, sum);
    cudaStreamSynchronize(stream);
    cudaMemcpy(&result, sum, sizeof(result), cudaMemcpyDeviceToHost);
    cudaFree(sum);
    cudaStreamDestroy(stream);

    cudaError_t error = cudaGetLastError();
    if (error != cudaSuccess) {
        std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
        return 1;
    }
    std::printf("the sum is %s\n", result == count * (count - 1) / 2 ? "right" : "wrong");
}
