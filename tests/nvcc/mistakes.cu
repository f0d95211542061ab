/* mistakes KIND [mend]: programs that rely on more than CUDA promises, and their mended forms. */
#include "expect.cuh"

#include <string>

__global__ void increment(int *value)
{
    assert(value != nullptr);
    ++*value;
}

int main(int argc, char **argv)
{
    std::string kind = argv[1];
    int *value = new_ints(), *other = new_ints(), *pinned, one = 1;
    cudaStream_t stream;

    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    OK(cudaMallocHost(&pinned, sizeof one));
    OK(cudaDeviceSynchronize());
    if (kind == "memset")
        OK(cudaMemset(value, 0, sizeof one)); /* memset */
    if (kind == "upload")
        OK(cudaMemcpy(value, &one, sizeof one, cudaMemcpyHostToDevice)); /* upload */
    if (kind == "copy")
        OK(cudaMemcpy(value, other, sizeof one, cudaMemcpyDeviceToDevice)); /* copy */
    if (kind == "launch")
        increment<<<1, 1>>>(value); /* launch */
    if (kind == "host")
        OK(cudaMemcpyAsync(pinned, other, sizeof one, cudaMemcpyDeviceToHost)); /* host */
    if (kind == "assert")
        value = nullptr;
    if (argc > 2)
        OK(cudaStreamSynchronize(0));
    *pinned = 0;
    increment<<<1, 1, 0, stream>>>(value); /* second */
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
    return failures != 0;
}
