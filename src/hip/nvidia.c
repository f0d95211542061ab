/* Code on HIP's NVIDIA platform. HIP has no compiler, linker or shared-memory opt-in for modules
 * there, so these go to NVRTC and the CUDA driver, which that platform links. */
#include "toolchain/amd/amd.h"

#include "common/base/error.h"
#include "hip/runtime.h"
#include "toolchain/nvidia/nvidia.h"

static weir_status fail_driver(CUresult result, const char *function)
{
    return wr_hip_fail(hipCUResultTohipError(result), function);
}

extern wr_cuda_parameter_call cuFuncGetParamInfo __attribute__((weak));

static const wr_cuda_jit jit = {.parameter = cuFuncGetParamInfo,
                                .load = cuModuleLoadDataEx,
                                .link_create = cuLinkCreate,
                                .link_add = cuLinkAddData,
                                .link_complete = cuLinkComplete,
                                .link_destroy = cuLinkDestroy,
                                .error_text = cuGetErrorString,
                                .fail = fail_driver};

weir_status wr_hip_identify(char *text, size_t size)
{
    return wr_nvrtc_identify(text, size);
}

weir_status wr_hip_compile(const wr_compile_job *job, wr_bytes *image)
{
    return wr_nvrtc_compile(job, true, image);
}

weir_status wr_hip_check_image(const void *image, size_t size, const char *arch)
{
    return wr_cuda_check_image(image, size, arch);
}

weir_status wr_hip_link(const weir_image *images, size_t count, wr_bytes *image)
{
    return wr_cuda_jit_link(&jit, images, count, image);
}

/* hipModuleLoadData would lose the log, and most of the reasons for refusing an image. */
weir_status wr_hip_load_module(const void *image, void **module)
{
    return wr_cuda_jit_load(&jit, image, module);
}

weir_status wr_hip_allow_shared(void *function, size_t bytes)
{
    CUresult result =
        cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)bytes);

    return result == CUDA_SUCCESS ? WEIR_OK : fail_driver(result, "cuFuncSetAttribute");
}

weir_status wr_hip_parameters(void *function, weir_image image, const char *symbol,
                              wr_parameters *list)
{
    return wr_cuda_jit_parameters(&jit, function, image, symbol, list);
}
