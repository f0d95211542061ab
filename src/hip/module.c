/* Modules and launches through the HIP runtime. Up to ROCm 6.3, looking into a module with another
 * device current aborts the process. */
#include "hip/runtime.h"

#include "common/base/error.h"
#include "toolchain/toolchain.h"

#ifdef WEIR_HIP_NVIDIA
/* HIP has no linker or shared-memory opt-in for modules here, and its loader would lose the log.
 * These go to the CUDA driver, which this platform links. */
#include "toolchain/nvidia/nvidia.h"

extern wr_cuda_parameter_call cuFuncGetParamInfo __attribute__((weak));

static weir_status from_driver(CUresult result, const char *function)
{
    return wr_hip_status(hipCUResultTohipError(result), function);
}

static const wr_cuda_jit jit = {.parameter = cuFuncGetParamInfo,
                                .load = cuModuleLoadDataEx,
                                .link_create = cuLinkCreate,
                                .link_add = cuLinkAddData,
                                .link_complete = cuLinkComplete,
                                .link_destroy = cuLinkDestroy,
                                .error_text = cuGetErrorString,
                                .fail = from_driver};

static weir_status link_images(int device, const char *arch, const weir_image *images, size_t count,
                               wr_bytes *image)
{
    (void)arch; /* the context gives it */
    return WR_HIP_ON(device, wr_cuda_jit_link(&jit, images, count, image));
}

static weir_status load(int device, const void *image, size_t size, void **module)
{
    (void)size;
    return WR_HIP_ON(device, wr_cuda_jit_load(&jit, image, module));
}

static weir_status allow_shared(int device, void *function, size_t bytes)
{
    return WR_HIP_ON(
        device,
        from_driver(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                       (int)bytes),
                    "cuFuncSetAttribute"));
}

static weir_status parameters(int device, void *function, weir_image image, const char *symbol,
                              wr_parameters *list)
{
    return WR_HIP_ON(device, wr_cuda_jit_parameters(&jit, function, image, symbol, list));
}

static weir_status launch_cooperative(int device, const wr_launch *launch, void *stream)
{
    weir_dim3 grid = launch->grid, block = launch->block;

    (void)device;
    return from_driver(cuLaunchCooperativeKernel(launch->function, grid.x, grid.y, grid.z, block.x,
                                                 block.y, block.z, (unsigned)launch->shared_bytes,
                                                 stream, (void **)launch->args),
                       "cuLaunchCooperativeKernel");
}
#else
#include "toolchain/amd/amd.h"

static weir_status link_images(int device, const char *arch, const weir_image *images, size_t count,
                               wr_bytes *image)
{
    (void)device;
    return wr_hip_link(arch, images, count, image);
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

/* On a device that cannot, the launch itself would give the code of a fault. */
static weir_status launch_cooperative(int device, const wr_launch *launch, void *stream)
{
    weir_dim3 grid = launch->grid, block = launch->block;
    int able = 0;

    if (wr_hip.launch_cooperative == NULL)
        return wr_fail(WEIR_ERR_UNSUPPORTED, "a cooperative launch needs ROCm 5.5 or later");
    WR_TRY(WR_HIP(hipDeviceGetAttribute, &able, hipDeviceAttributeCooperativeLaunch, device));
    if (!able)
        return wr_fail(WEIR_ERR_UNSUPPORTED, "device %d has no cooperative launch", device);
    return wr_hip_status(wr_hip.launch_cooperative(
                             launch->function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                             (unsigned)launch->shared_bytes, stream, (void **)launch->args),
                         "hipModuleLaunchCooperativeKernel");
}
#endif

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

    if (WR_UNLIKELY(launch->cooperative))
        return WR_HIP_ON(device, launch_cooperative(device, launch, stream));
    return WR_HIP_BRIEFLY_ON(device,
                             WR_HIP(hipModuleLaunchKernel, launch->function, grid.x, grid.y, grid.z,
                                    block.x, block.y, block.z, (unsigned)launch->shared_bytes,
                                    stream, (void **)launch->args, NULL));
}

const wr_kernel_ops wr_hip_kernels = {
    .toolchain = &wr_hip_toolchain,
#ifdef WEIR_HIP_NVIDIA
    .allow_shared = allow_shared,
    .signatures = wr_cuda_read_signatures,
    .parameters = parameters,
#else
    .signatures = wr_hip_read_signatures,
#endif
    .link = link_images,
    .load = load,
    .unload = unload,
    .function = find_function,
    .global = find_global,
    .function_attr = function_attr,
    .occupancy = occupancy,
    .launch = launch_kernel,
};
