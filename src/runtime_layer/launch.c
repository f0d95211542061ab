/* Launches, and the attributes and occupancy of kernels. */
#include "runtime_layer/capture.h"

typedef weir_status launcher(weir_kernel kernel, weir_dim3 grid, weir_dim3 block,
                             size_t shared_bytes, void *const *args, weir_stream stream);

static _Thread_local weir_runtime_shape *innermost;

static cudaError_t launch(launcher *call, const void *stub, weir_runtime_shape shape, void **args)
{
    weir_dim3 grid = {shape.grid.x, shape.grid.y, shape.grid.z};
    weir_dim3 block = {shape.block.x, shape.block.y, shape.block.z};
    size_t *shared_limit;
    weir_kernel kernel;
    weir_stream stream;

    TRY(layer_stream(shape.stream, &stream));
    TRY(layer_find_kernel(stub, &kernel, &shared_limit));
    if (grid.x == 0)
        return layer_fail(cudaErrorInvalidConfiguration, "the grid is empty");
    if (shape.shared_bytes > *shared_limit)
        return layer_fail(cudaErrorInvalidValue, "the dynamic shared memory is above the kernel's "
                                                 "MaxDynamicSharedMemorySize");
    cudaError_t error = layer_error(call(kernel, grid, block, shape.shared_bytes, args, stream));
    if (error == cudaErrorInvalidDevice)
        return cudaErrorInvalidResourceHandle;
    if (error == cudaErrorInvalidConfiguration && call == weir_launch_cooperative)
        return cudaErrorCooperativeLaunchTooLarge;
    return error == cudaErrorInvalidValue ? cudaErrorInvalidConfiguration : error;
}

void weir_runtime_shape_begin(weir_runtime_shape *shape)
{
    shape->outer = innermost;
    innermost = shape;
}

void weir_runtime_shape_end(weir_runtime_shape *shape)
{
    innermost = shape->outer;
}

void weir_runtime_launch(const weir_runtime_kernel *kernel, void **args, const void *site)
{
    /* A constructor can launch a kernel before that has added itself. */
    weir_runtime_add_kernel(kernel);
    layer_enter("<<<>>>", site, false);
    (void)layer_leave(
        innermost != NULL
            ? layer_capture_outcome(launch(weir_launch, kernel->stub, *innermost, args))
            : layer_fail(cudaErrorMissingConfiguration, "there is no <<<>>>"));
}

cudaError_t layer_LaunchKernel(const void *kernel, dim3 grid, dim3 block, void **args,
                               size_t shared_bytes, cudaStream_t stream)
{
    weir_runtime_shape shape = {grid, block, shared_bytes, stream, NULL};

    return launch(weir_launch, kernel, shape, args);
}

cudaError_t layer_LaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block, void **args,
                                          size_t shared_bytes, cudaStream_t stream)
{
    weir_runtime_shape shape = {grid, block, shared_bytes, stream, NULL};

    return launch(weir_launch_cooperative, kernel, shape, args);
}

cudaError_t layer_FuncGetAttributes(struct cudaFuncAttributes *attributes, const void *kernel)
{
    int64_t threads, shared_bytes;
    size_t *shared_limit;
    weir_kernel found;

    REQUIRE(attributes != NULL);
    TRY(layer_find_kernel(kernel, &found, &shared_limit));
    TRY_WEIR(weir_kernel_get_attr(found, WEIR_KERNEL_MAX_BLOCK_THREADS, &threads));
    TRY_WEIR(weir_kernel_get_attr(found, WEIR_KERNEL_STATIC_SHARED_BYTES, &shared_bytes));
    *attributes = (struct cudaFuncAttributes){
        .sharedSizeBytes = (size_t)shared_bytes,
        .maxThreadsPerBlock = (int)threads,
        .numRegs = 32, /* programs divide by it; with so few, registers limit no block */
        .ptxVersion = 10 * LAYER_MAJOR + LAYER_MINOR,
        .binaryVersion = 10 * LAYER_MAJOR + LAYER_MINOR,
        .maxDynamicSharedSizeBytes = (int)*shared_limit,
        .preferredShmemCarveout = cudaSharedmemCarveoutDefault};
    return cudaSuccess;
}

cudaError_t layer_FuncSetAttribute(const void *kernel, enum cudaFuncAttribute attribute, int value)
{
    size_t *shared_limit;
    weir_kernel found;
    int blocks;

    TRY(layer_find_kernel(kernel, &found, &shared_limit));
    if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout)
        return cudaSuccess;
    REQUIRE(attribute == cudaFuncAttributeMaxDynamicSharedMemorySize && value >= 0);
    TRY_WEIR(weir_kernel_occupancy(found, 1, (size_t)value, &blocks));
    if (blocks == 0)
        return layer_fail(cudaErrorInvalidValue, "a block cannot have that much shared memory");
    *shared_limit = (size_t)value;
    return cudaSuccess;
}

cudaError_t layer_FuncSetCacheConfig(const void *kernel, enum cudaFuncCache preference)
{
    struct cudaFuncAttributes attributes;

    TRY(layer_FuncGetAttributes(&attributes, kernel));
    return layer_DeviceSetCacheConfig(preference);
}

cudaError_t layer_OccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel,
                                                            int threads, size_t shared_bytes)
{
    size_t *shared_limit;
    weir_kernel found;

    REQUIRE(threads > 0);
    TRY(layer_find_kernel(kernel, &found, &shared_limit));
    return layer_error(weir_kernel_occupancy(found, (unsigned)threads, shared_bytes, blocks));
}

cudaError_t layer_OccupancyMaxPotentialBlockSize(int *blocks, int *threads, const void *kernel,
                                                 size_t shared_bytes, int most_threads)
{
    struct cudaDeviceProp properties;
    int device, best_threads = 0, best_fit = 0;

    REQUIRE(blocks != NULL && threads != NULL);
    TRY(layer_GetDevice(&device));
    TRY(layer_GetDeviceProperties(&properties, device));
    if (most_threads <= 0 || most_threads > properties.maxThreadsPerBlock)
        most_threads = properties.maxThreadsPerBlock;
    /* The limit, then whole warps below it; the larger of two blocks that do equally well. */
    for (int size = most_threads; size > 0; size -= (size - 1) % properties.warpSize + 1) {
        int fit;

        TRY(layer_OccupancyMaxActiveBlocksPerMultiprocessor(&fit, kernel, size, shared_bytes));
        if (size * fit > best_threads * best_fit) {
            best_threads = size;
            best_fit = fit;
        }
    }
    *threads = best_threads;
    *blocks = best_fit * properties.multiProcessorCount;
    return cudaSuccess;
}
