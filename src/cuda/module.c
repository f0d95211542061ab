/* Modules and launches through the CUDA driver. */
#include "cuda/driver.h"

#include "common/base/error.h"
#include "toolchain/nvidia/nvidia.h"
#include "toolchain/toolchain.h"

static wr_cuda_jit driver_jit(void)
{
    return (wr_cuda_jit){.parameter = wr_cuda.cuFuncGetParamInfo,
                         .load = wr_cuda.cuModuleLoadDataEx,
                         .link_create = wr_cuda.cuLinkCreate,
                         .link_add = wr_cuda.cuLinkAddData,
                         .link_complete = wr_cuda.cuLinkComplete,
                         .link_destroy = wr_cuda.cuLinkDestroy,
                         .error_text = wr_cuda.cuGetErrorString,
                         .fail = wr_cuda_fail};
}

static weir_status link_images(int device, const char *arch, const weir_image *images, size_t count,
                               wr_bytes *image)
{
    wr_cuda_jit jit = driver_jit();

    (void)arch; /* the context gives it */
    return WR_CUDA_ON(device, wr_cuda_jit_link(&jit, images, count, image));
}

static weir_status load(int device, const void *image, size_t size, void **module)
{
    wr_cuda_jit jit = driver_jit();

    (void)size;
    return WR_CUDA_ON(device, wr_cuda_jit_load(&jit, image, module));
}

static weir_status unload(int device, void *module)
{
    return WR_CUDA_ON(device, WR_CUDA(cuModuleUnload, module));
}

/* An empty name is CUDA_ERROR_INVALID_VALUE to the driver. */
static weir_status looked_up(CUresult result, const char *call, const char *name)
{
    if (result == CUDA_ERROR_NOT_FOUND || (result == CUDA_ERROR_INVALID_VALUE && *name == '\0'))
        return wr_fail_native(WEIR_ERR_NOT_FOUND, (int)result, "the module lacks \"%s\"", name);
    return wr_cuda_status(result, call);
}

static weir_status find_function(int device, void *module, const char *name, void **function)
{
    CUfunction found = NULL;

    WR_TRY(WR_CUDA_ON(device, looked_up(wr_cuda.cuModuleGetFunction(&found, module, name),
                                        "cuModuleGetFunction", name)));
    *function = found;
    return WEIR_OK;
}

static weir_status find_global(int device, void *module, const char *name, void **ptr, size_t *size)
{
    CUdeviceptr address = 0;

    WR_TRY(WR_CUDA_ON(device, looked_up(wr_cuda.cuModuleGetGlobal(&address, size, module, name),
                                        "cuModuleGetGlobal", name)));
    *ptr = (void *)(uintptr_t)address;
    return WEIR_OK;
}

static weir_status function_attr(int device, void *function, weir_kernel_attr attr, int64_t *value)
{
    static const CUfunction_attribute names[] = {
        [WEIR_KERNEL_MAX_BLOCK_THREADS] = CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
        [WEIR_KERNEL_STATIC_SHARED_BYTES] = CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
        [WEIR_KERNEL_REGISTERS] = CU_FUNC_ATTRIBUTE_NUM_REGS};
    int number = 0;

    WR_TRY(WR_CUDA_ON(device, WR_CUDA(cuFuncGetAttribute, &number, names[attr], function)));
    *value = number;
    return WEIR_OK;
}

static weir_status parameters(int device, void *function, weir_image image, const char *symbol,
                              wr_parameters *list)
{
    wr_cuda_jit jit = driver_jit();

    return WR_CUDA_ON(device, wr_cuda_jit_parameters(&jit, function, image, symbol, list));
}

static weir_status allow_shared(int device, void *function, size_t bytes)
{
    return WR_CUDA_ON(device, WR_CUDA(cuFuncSetAttribute, function,
                                      CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)bytes));
}

static weir_status occupancy(int device, void *function, unsigned block_threads,
                             size_t shared_bytes, int *blocks_per_unit)
{
    return WR_CUDA_ON(device, WR_CUDA(cuOccupancyMaxActiveBlocksPerMultiprocessor, blocks_per_unit,
                                      function, (int)block_threads, shared_bytes));
}

static WR_NOINLINE weir_status launch_urgently(int device, const wr_launch *launch, void *stream)
{
    CUlaunchAttribute priority = {.id = CU_LAUNCH_ATTRIBUTE_PRIORITY,
                                  .value.priority = wr_cuda_contexts[device].top_priority};
    weir_dim3 grid = launch->grid, block = launch->block;
    CUlaunchConfig config = {
        grid.x, grid.y,    grid.z, block.x, block.y, block.z, (unsigned)launch->shared_bytes,
        stream, &priority, 1};

    return WR_CUDA_BRIEFLY_ON(
        device, WR_CUDA(cuLaunchKernelEx, &config, launch->function, (void **)launch->args, NULL));
}

WR_HOT static weir_status launch_kernel(int device, const wr_launch *launch, void *stream)
{
    weir_dim3 grid = launch->grid, block = launch->block;

    if (WR_UNLIKELY(launch->cooperative))
        return WR_CUDA_ON(device,
                          WR_CUDA(cuLaunchCooperativeKernel, launch->function, grid.x, grid.y,
                                  grid.z, block.x, block.y, block.z, (unsigned)launch->shared_bytes,
                                  stream, (void **)launch->args));
    if (WR_UNLIKELY(launch->urgent))
        return launch_urgently(device, launch, stream);
    return WR_CUDA_BRIEFLY_ON(device,
                              WR_CUDA(cuLaunchKernel, launch->function, grid.x, grid.y, grid.z,
                                      block.x, block.y, block.z, (unsigned)launch->shared_bytes,
                                      stream, (void **)launch->args, NULL));
}

const wr_kernel_ops wr_cuda_kernels = {
    .toolchain = &wr_cuda_toolchain,
    .link = link_images,
    .load = load,
    .unload = unload,
    .function = find_function,
    .global = find_global,
    .function_attr = function_attr,
    .signatures = wr_cuda_read_signatures,
    .parameters = parameters,
    .allow_shared = allow_shared,
    .occupancy = occupancy,
    .launch = launch_kernel,
};
