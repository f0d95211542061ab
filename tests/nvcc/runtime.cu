/* The runtime's functions, where they must do as CUDA documents. */
#include "expect.cuh"

#include <cstring>

__device__ int visits = 1;

__global__ void add(int *values, int amount)
{
    values[threadIdx.x] += amount;
}

__global__ void visit(int *out)
{
    *out = visits++;
}

__global__ void use_shared(int *out)
{
    extern __shared__ int slots[];

    *out = slots[15000] = 3;
}

static void devices()
{
    cudaDeviceProp properties;
    int count = 0, value = 0;
    size_t limit = 0;

    OK(cudaGetDeviceCount(&count));
    REFUSED(cudaErrorInvalidDevice, cudaSetDevice(count));
    OK(cudaGetDeviceProperties(&properties, 0));
    OK(cudaDeviceGetAttribute(&value, cudaDevAttrMaxBlockDimZ, 0));
    EXPECT(value == 64 && properties.maxThreadsDim[2] == 64 && properties.warpSize == 32);
    OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
    OK(cudaDeviceGetLimit(&limit, cudaLimitMallocHeapSize));
    EXPECT(limit == 16 << 20);
    EXPECT(std::strcmp(cudaGetErrorName(cudaErrorNotReady), "cudaErrorNotReady") == 0);
    EXPECT(std::strcmp(cudaGetErrorName(cudaErrorInvalidPtx), "cudaErrorInvalidPtx") == 0);
    EXPECT(std::strcmp(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory") == 0);
    if (count < 2)
        return;
    int *here = new_ints();
    OK(cudaDeviceEnablePeerAccess(1, 0));
    REFUSED(cudaErrorPeerAccessAlreadyEnabled, cudaDeviceEnablePeerAccess(1, 0));
    OK(cudaSetDevice(1));
    int *there = new_ints();
    add<<<1, 1>>>(there, 8);
    OK(cudaSetDevice(0));
    OK(cudaMemcpyPeer(here, 0, there, 1, sizeof(int)));
    EXPECT(value_at(here) == 8);
    OK(cudaDeviceDisablePeerAccess(1));
    REFUSED(cudaErrorPeerAccessNotEnabled, cudaDeviceDisablePeerAccess(1));
}

static void memory()
{
    cudaPointerAttributes attributes;
    int *pinned, *mapped, *huge, *device = new_ints(2), pageable[2] = {0, 0};

    OK(cudaHostAlloc(&pinned, 2 * sizeof(int), cudaHostAllocMapped));
    OK(cudaMemset(pinned, 1, 2 * sizeof(int)));
    EXPECT(pinned[1] == 0x01010101);
    OK(cudaHostGetDevicePointer(&mapped, pinned, 0));
    OK(cudaMemcpy(device, mapped, 2 * sizeof(int), cudaMemcpyDefault));
    EXPECT(value_at(device + 1) == 0x01010101);
    OK(cudaPointerGetAttributes(&attributes, device + 1));
    EXPECT(attributes.type == cudaMemoryTypeDevice && attributes.hostPointer == nullptr);
    OK(cudaPointerGetAttributes(&attributes, pageable));
    EXPECT(attributes.type == cudaMemoryTypeUnregistered);
    REFUSED(cudaErrorInvalidValue, cudaMemset(pageable, 0, sizeof pageable));
    REFUSED(cudaErrorInvalidValue, cudaFreeHost(device));
    REFUSED(cudaErrorMemoryAllocation, cudaMalloc(&huge, (size_t)1 << 50));
    OK(cudaHostRegister(pageable, sizeof pageable, 0));
    REFUSED(cudaErrorHostMemoryAlreadyRegistered, cudaHostRegister(pageable, sizeof pageable, 0));
    OK(cudaHostUnregister(pageable));
    OK(cudaFreeHost(pinned));
    OK(cudaFree(device));
    REFUSED(cudaErrorInvalidValue, cudaFree(device));
}

static void boxes()
{
    char source[2][3][4], result[2][3][4] = {};
    cudaMemcpy3DParms box = {};
    cudaPitchedPtr array;

    for (size_t i = 0; i < sizeof source; i++)
        ((char *)source)[i] = (char)i;
    OK(cudaMalloc3D(&array, make_cudaExtent(4, 3, 2)));
    OK(cudaMemset3D(array, 99, make_cudaExtent(4, 3, 2)));
    box.srcPtr = make_cudaPitchedPtr(source, 4, 4, 3);
    box.srcPos = make_cudaPos(1, 1, 0);
    box.dstPtr = array;
    box.extent = make_cudaExtent(2, 2, 2);
    box.kind = cudaMemcpyHostToDevice;
    OK(cudaMemcpy3D(&box));
    OK(cudaMemcpy2D(result, 4, array.ptr, array.pitch, 4, 6, cudaMemcpyDeviceToHost));
    EXPECT(result[1][1][1] == source[1][2][2] && result[1][1][2] == 99 && result[1][2][0] == 99);
    REFUSED(cudaErrorInvalidPitchValue,
            cudaMemcpy2D(result, 3, array.ptr, array.pitch, 4, 6, cudaMemcpyDeviceToHost));
    OK(cudaFree(array.ptr));
}

static void CUDART_CB await_flag(void *flag)
{
    while (!__atomic_load_n((int *)flag, __ATOMIC_ACQUIRE)) {
    }
}

static void CUDART_CB note_stream(cudaStream_t stream, cudaError_t status, void *seen)
{
    *(cudaStream_t *)seen = status == cudaSuccess ? stream : nullptr;
}

static void streams()
{
    cudaStream_t first, second, seen = nullptr;
    cudaEvent_t start, stop, untimed;
    int flag = 0, result = 0, *pooled;
    float milliseconds = -1;

    OK(cudaStreamCreate(&first));
    OK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&stop));
    OK(cudaEventCreate(&untimed, cudaEventDisableTiming));
    OK(cudaMallocAsync(&pooled, sizeof(int), first));
    OK(cudaMemsetAsync(pooled, 0, sizeof(int), first));
    add<<<1, 1, 0, first>>>(pooled, 4);
    OK(cudaEventRecord(start, first));
    OK(cudaLaunchHostFunc(first, await_flag, &flag));
    OK(cudaEventRecord(stop, first));
    EXPECT(cudaStreamQuery(first) == cudaErrorNotReady &&
           cudaEventQuery(stop) == cudaErrorNotReady);
    OK(cudaStreamDestroy(first)); /* it does not wait */
    __atomic_store_n(&flag, 1, __ATOMIC_RELEASE);
    OK(cudaStreamWaitEvent(second, stop));
    OK(cudaMemcpyAsync(&result, pooled, sizeof result, cudaMemcpyDeviceToHost, second));
    OK(cudaFreeAsync(pooled, second));
    OK(cudaStreamAddCallback(second, note_stream, &seen, 0));
    OK(cudaEventRecord(untimed, second));
    OK(cudaEventSynchronize(untimed));
    EXPECT(result == 4 && seen == second);
    OK(cudaEventElapsedTime(&milliseconds, start, stop));
    EXPECT(milliseconds >= 0);
    REFUSED(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&milliseconds, start, untimed));
}

static void kernels()
{
    int *out = new_ints(), amount = 6, blocks = 0, threads = 0;
    void *args[] = {&out, &amount};
    cudaFuncAttributes attributes;

    OK(cudaLaunchKernel((void *)add, 1, 1, args));
    OK(cudaLaunchCooperativeKernel(add, 1, 1, args));
    EXPECT(value_at(out) == 12);
    add<<<0, 1>>>(out, 1);
    EXPECT(cudaGetLastError() != cudaSuccess);
    use_shared<<<1, 1, 60004>>>(out);
    EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
    OK(cudaFuncSetAttribute(use_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 60004));
    use_shared<<<1, 1, 60004>>>(out);
    EXPECT(value_at(out) == 3);
    OK(cudaFuncGetAttributes(&attributes, use_shared));
    EXPECT(attributes.maxDynamicSharedSizeBytes == 60004 && attributes.maxThreadsPerBlock == 1024);
    OK(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, add, 0, 256));
    EXPECT(threads == 256 && blocks > 0);
    EXPECT(cudaFuncGetAttributes(&attributes, kernels) != cudaSuccess);
    EXPECT(cudaGetLastError() != cudaSuccess);
}

static void reset()
{
    cudaPointerAttributes attributes;

    for (int round = 0; round < 2; round++) {
        int *out = new_ints();

        visit<<<1, 1>>>(out);
        EXPECT(value_at(out) == 1);
        OK(cudaDeviceReset());
        OK(cudaPointerGetAttributes(&attributes, out));
        EXPECT(attributes.type == cudaMemoryTypeUnregistered);
    }
}

int main()
{
    devices();
    memory();
    boxes();
    streams();
    kernels();
    reset();
    return failures != 0;
}
