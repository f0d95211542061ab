/* The double of libamdhip64: modules and launches. */
#include "tests/doubles/core/sim.h"

#include <hip/hip_runtime_api.h>

hipError_t hipModuleLoadData(hipModule_t *module, const void *image)
{
    return SIM_SERVE(SIM_WORKS, sim_module_load(module, image));
}

hipError_t hipModuleUnload(hipModule_t module)
{
    return SIM_SERVE(SIM_RELEASES, sim_module_unload(module));
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *kname)
{
    return SIM_SERVE(SIM_WORKS, sim_module_function(function, module, kname));
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t *dptr, size_t *bytes, hipModule_t hmod,
                              const char *name)
{
    return SIM_SERVE(SIM_WORKS, sim_module_global(dptr, bytes, hmod, name));
}

hipError_t hipFuncGetAttribute(int *value, hipFunction_attribute attrib, hipFunction_t hfunc)
{
    return SIM_SERVE(SIM_WORKS, sim_function_attr(value, attrib, hfunc));
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, hipFunction_t f,
                                                              int blockSize,
                                                              size_t dynSharedMemPerBlk)
{
    return SIM_SERVE(SIM_WORKS, sim_occupancy(numBlocks, f, blockSize, dynSharedMemPerBlk));
}

hipError_t hipModuleLaunchKernel(hipFunction_t f, unsigned gridDimX, unsigned gridDimY,
                                 unsigned gridDimZ, unsigned blockDimX, unsigned blockDimY,
                                 unsigned blockDimZ, unsigned sharedMemBytes, hipStream_t stream,
                                 void **kernelParams, void **extra)
{
    struct double_launch launch = {.grid = {gridDimX, gridDimY, gridDimZ},
                                   .block = {blockDimX, blockDimY, blockDimZ},
                                   .shared_bytes = sharedMemBytes,
                                   .stream = stream,
                                   .args = kernelParams};

    return SIM_SERVE(SIM_WORKS, extra ? SIM_INVALID_VALUE : sim_launch(f, launch));
}

/* Headers before ROCm 5.5 lack it. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t f, unsigned gridDimX, unsigned gridDimY,
                                            unsigned gridDimZ, unsigned blockDimX,
                                            unsigned blockDimY, unsigned blockDimZ,
                                            unsigned sharedMemBytes, hipStream_t stream,
                                            void **kernelParams)
{
    struct double_launch launch = {.grid = {gridDimX, gridDimY, gridDimZ},
                                   .block = {blockDimX, blockDimY, blockDimZ},
                                   .shared_bytes = sharedMemBytes,
                                   .stream = stream,
                                   .args = kernelParams,
                                   .cooperative = true};

    return SIM_SERVE(SIM_WORKS, sim_launch(f, launch));
}
