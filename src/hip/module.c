/* Modules and launches through the HIP runtime. Up to ROCm 6.3, looking into a module with another
 * device current aborts the process. */
#include "hip/runtime.h"

#include "common/base/error.h"
#include "toolchain/amd/amd.h"

#ifdef WEIR_HIP_NVIDIA
#include "toolchain/nvidia/nvidia.h"

static weir_status load(int device, const void *image, size_t size, void **module)
{
    (void)size;
    return WR_HIP_ON(device, wr_hip_load_module(image, module));
}

static weir_status allow_shared(int device, void *function, size_t bytes)
{
    return WR_HIP_ON(device, wr_hip_allow_shared(function, bytes));
}

static weir_status parameters(int device, void *function, weir_image image, const char *symbol,
                              wr_parameters *list)
{
    return WR_HIP_ON(device, wr_hip_parameters(function, image, symbol, list));
}
#else
static weir_status parameters(int device, void *function, weir_image image, const char *symbol,
                              wr_parameters *list)
{
    (void)device, (void)function;
    return wr_hip_read_parameters(image, symbol, list);
}

static weir_status load_here(int device, const void *image, size_t size, void **module)
{
    hipDeviceProp_t properties;
    hipModule_t loaded = NULL;
    weir_image code;

    WR_TRY(WR_HIP(hipGetDeviceProperties, &properties, device));
    WR_TRY(wr_hip_pick_code(image, size, properties.gcnArchName, &code));

    hipError_t error = wr_hip.hipModuleLoadData(&loaded, code.data);
    if (error == hipErrorInvalidImage || error == hipErrorNoBinaryForGpu ||
        error == hipErrorInvalidKernelFile || error == hipErrorSharedObjectInitFailed ||
        error == hipErrorSharedObjectSymbolNotFound)
        return wr_fail_native(WEIR_ERR_INVALID_IMAGE, (int)error, "hipModuleLoadData: %s",
                              wr_hip.hipGetErrorString(error));
    *module = loaded;
    return wr_hip_status(error, "hipModuleLoadData");
}

static weir_status load(int device, const void *image, size_t size, void **module)
{
    return WR_HIP_ON(device, load_here(device, image, size, module));
}
#endif

static weir_status link_images(int device, const char *arch, const weir_image *images, size_t count,
                               wr_bytes *image)
{
    (void)arch; /* both linkers ask the current device */
    return WR_HIP_ON(device, wr_hip_link(images, count, image));
}

static weir_status unload(int device, void *module)
{
    return WR_HIP_ON(device, WR_HIP(hipModuleUnload, module));
}

/* An empty name is hipErrorInvalidValue to the runtime. */
static weir_status looked_up(hipError_t error, const char *call, const char *name)
{
    if (error == hipErrorNotFound || (error == hipErrorInvalidValue && *name == '\0'))
        return wr_fail_native(WEIR_ERR_NOT_FOUND, (int)error, "the module lacks \"%s\"", name);
    return wr_hip_status(error, call);
}

static weir_status find_function(int device, void *module, const char *name, void **function)
{
    hipFunction_t found = NULL;

    WR_TRY(WR_HIP_ON(device, looked_up(wr_hip.hipModuleGetFunction(&found, module, name),
                                       "hipModuleGetFunction", name)));
    *function = found;
    return WEIR_OK;
}

static weir_status find_global(int device, void *module, const char *name, void **ptr, size_t *size)
{
    hipDeviceptr_t address = 0;

    WR_TRY(WR_HIP_ON(device, looked_up(wr_hip.hipModuleGetGlobal(&address, size, module, name),
                                       "hipModuleGetGlobal", name)));
    *ptr = (void *)(uintptr_t)address;
    return WEIR_OK;
}

static weir_status function_attr(int device, void *function, weir_kernel_attr attr, int64_t *value)
{
    static const hipFunction_attribute names[] = {
        [WEIR_KERNEL_MAX_BLOCK_THREADS] = HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
        [WEIR_KERNEL_STATIC_SHARED_BYTES] = HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
        [WEIR_KERNEL_REGISTERS] = HIP_FUNC_ATTRIBUTE_NUM_REGS};
    int number = 0;

    WR_TRY(WR_HIP_ON(device, WR_HIP(hipFuncGetAttribute, &number, names[attr], function)));
    *value = number;
    return WEIR_OK;
}

static weir_status occupancy(int device, void *function, unsigned block_threads,
                             size_t shared_bytes, int *blocks_per_unit)
{
    return WR_HIP_ON(device, WR_HIP(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor,
                                    blocks_per_unit, function, (int)block_threads, shared_bytes));
}

WR_HOT static weir_status launch_kernel(int device, const wr_launch *launch, void *stream)
{
    weir_dim3 grid = launch->grid, block = launch->block;

    return WR_HIP_BRIEFLY_ON(device,
                             WR_HIP(hipModuleLaunchKernel, launch->function, grid.x, grid.y, grid.z,
                                    block.x, block.y, block.z, (unsigned)launch->shared_bytes,
                                    stream, (void **)launch->args, NULL));
}

const wr_kernel_ops wr_hip_kernels = {
    .identify = wr_hip_identify,
    .compile = wr_hip_compile,
    .check_image = wr_hip_check_image,
#ifdef WEIR_HIP_NVIDIA
    .system_directories = wr_nvrtc_system_directories,
    .allow_shared = allow_shared,
#endif
    .link = link_images,
    .load = load,
    .unload = unload,
    .function = find_function,
    .global = find_global,
    .function_attr = function_attr,
    .parameters = parameters,
    .occupancy = occupancy,
    .launch = launch_kernel,
};
