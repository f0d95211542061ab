/* The double of libcuda: modules, linking and launches; and, in the same library, of NVRTC. */
#include "tests/doubles/core/sim.h"

#include <cuda.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct CUlinkState_st {
    sim_program *program;
    char *log;
    size_t log_size;
} link_state;

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    return SIM_SERVE(SIM_WORKS, sim_module_load(module, image));
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned numOptions,
                            CUjit_option *options, void **optionValues)
{
    (void)numOptions, (void)options, (void)optionValues;
    return SIM_SERVE(SIM_WORKS, sim_module_load(module, image));
}

CUresult cuModuleUnload(CUmodule hmod)
{
    return SIM_SERVE(SIM_RELEASES, sim_module_unload(hmod));
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
    return SIM_SERVE(SIM_WORKS, sim_module_function(hfunc, hmod, name));
}

CUresult cuModuleGetGlobal(CUdeviceptr *dptr, size_t *bytes, CUmodule hmod, const char *name)
{
    return SIM_SERVE(SIM_WORKS, sim_module_global(dptr, bytes, hmod, name));
}

CUresult cuFuncGetAttribute(int *pi, CUfunction_attribute attrib, CUfunction hfunc)
{
    return SIM_SERVE(SIM_WORKS, sim_function_attr(pi, attrib, hfunc));
}

#if CUDA_VERSION >= 12040
static int find_parameter(const sim_function *function, size_t index, size_t *offset, size_t *size)
{
    SIM_TRY(sim_object_check(function, SIM_FUNCTION));
    return sim_parameter(function->parameters, index, offset, size) ? SIM_OK : SIM_INVALID_VALUE;
}

CUresult cuFuncGetParamInfo(CUfunction func, size_t paramIndex, size_t *paramOffset,
                            size_t *paramSize)
{
    return SIM_SERVE(SIM_WORKS,
                     find_parameter((sim_function *)func, paramIndex, paramOffset, paramSize));
}
#endif

/* The opt-in can be lowered as well as raised. */
static int allow_shared(sim_function *function, CUfunction_attribute which, int bytes)
{
    SIM_TRY(sim_object_check(function, SIM_FUNCTION));
    if (which != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ||
        (size_t)bytes > sim_shared_limit() - DOUBLE_STATIC_SHARED_BYTES)
        return SIM_INVALID_VALUE;
    return SIM_ANSWER(&function->max_shared_bytes, (unsigned)bytes);
}

CUresult cuFuncSetAttribute(CUfunction hfunc, CUfunction_attribute attrib, int value)
{
    return SIM_SERVE(SIM_WORKS, allow_shared((sim_function *)hfunc, attrib, value));
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, CUfunction func, int blockSize,
                                                     size_t dynamicSMemSize)
{
    return SIM_SERVE(SIM_WORKS, sim_occupancy(numBlocks, func, blockSize, dynamicSMemSize));
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra)
{
    struct double_launch launch = {.grid = {gridDimX, gridDimY, gridDimZ},
                                   .block = {blockDimX, blockDimY, blockDimZ},
                                   .shared_bytes = sharedMemBytes,
                                   .stream = hStream,
                                   .args = kernelParams};

    return SIM_SERVE(SIM_WORKS, extra ? SIM_INVALID_VALUE : sim_launch(f, launch));
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction f, void **kernelParams,
                          void **extra)
{
    struct double_launch launch = {
        .grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
        .block = {config->blockDimX, config->blockDimY, config->blockDimZ},
        .shared_bytes = config->sharedMemBytes,
        .stream = config->hStream,
        .args = kernelParams};

    for (unsigned i = 0; i < config->numAttrs; i++) {
        if (config->attrs[i].id != CU_LAUNCH_ATTRIBUTE_PRIORITY)
            sim_trap("the double lacks launch attribute %d", (int)config->attrs[i].id);
        launch.priority = config->attrs[i].value.priority;
    }
    return SIM_SERVE(SIM_WORKS, extra ? SIM_INVALID_VALUE : sim_launch(f, launch));
}

CUresult cuLaunchCooperativeKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY,
                                   unsigned gridDimZ, unsigned blockDimX, unsigned blockDimY,
                                   unsigned blockDimZ, unsigned sharedMemBytes, CUstream hStream,
                                   void **kernelParams)
{
    struct double_launch launch = {.grid = {gridDimX, gridDimY, gridDimZ},
                                   .block = {blockDimX, blockDimY, blockDimZ},
                                   .shared_bytes = sharedMemBytes,
                                   .stream = hStream,
                                   .args = kernelParams,
                                   .cooperative = true};

    return SIM_SERVE(SIM_WORKS, sim_launch(f, launch));
}

static int start_link(unsigned count, const CUjit_option *options, void **values, CUlinkState *made)
{
    sim_context *context;

    SIM_TRY(sim_context_get(&context));

    link_state *link = sim_new(sizeof(*link));
    link->program = sim_program_new();
    for (unsigned i = 0; i < count; i++) {
        if (options[i] == CU_JIT_ERROR_LOG_BUFFER)
            link->log = values[i];
        if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
            link->log_size = (uintptr_t)values[i];
    }
    return SIM_ANSWER(made, link);
}

CUresult cuLinkCreate(unsigned numOptions, CUjit_option *options, void **optionValues,
                      CUlinkState *stateOut)
{
    return SIM_SERVE(SIM_WORKS, start_link(numOptions, options, optionValues, stateOut));
}

static int add_to_link(link_state *link, CUjitInputType type, const char *data, size_t size)
{
    if (type == CU_JIT_INPUT_PTX && data[size - 1] != '\0')
        sim_trap("the PTX does not end with a NUL");
    sim_program_add(link->program, data, size);
    return SIM_OK;
}

CUresult cuLinkAddData(CUlinkState state, CUjitInputType type, void *data, size_t size,
                       const char *name, unsigned numOptions, CUjit_option *options,
                       void **optionValues)
{
    (void)name, (void)numOptions, (void)options, (void)optionValues;
    return SIM_SERVE(SIM_WORKS, add_to_link(state, type, data, size));
}

static int finish_link(link_state *link, void **cubin, size_t *size)
{
    if (!sim_program_build(link->program)) {
        (void)snprintf(link->log, link->log_size, "%s", link->program->log);
        return CUDA_ERROR_UNKNOWN;
    }
    *cubin = link->program->image;
    return SIM_ANSWER(size, link->program->image_size);
}

CUresult cuLinkComplete(CUlinkState state, void **cubinOut, size_t *sizeOut)
{
    return SIM_SERVE(SIM_WORKS, finish_link(state, cubinOut, sizeOut));
}

CUresult cuLinkDestroy(CUlinkState state)
{
    sim_program_free(state->program);
    free(state);
    return CUDA_SUCCESS;
}

nvrtcResult nvrtcVersion(int *major, int *minor)
{
    *major = CUDA_VERSION / 1000;
    *minor = 0;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetNumSupportedArchs(int *numArchs)
{
    *numArchs = 1;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int *supportedArchs)
{
    *supportedArchs = 90;
    return NVRTC_SUCCESS;
}

const char *nvrtcGetErrorString(nvrtcResult result)
{
    return sim_error_name(result);
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *prog, const char *src, const char *name,
                               int numHeaders, const char *const *headers,
                               const char *const *includeNames)
{
    sim_program *program = sim_program_new();

    (void)name, (void)numHeaders, (void)headers, (void)includeNames;
    sim_program_add(program, src, strlen(src));
    *prog = (nvrtcProgram)program;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram prog, int numOptions, const char *const *options)
{
    (void)numOptions, (void)options;
    return sim_program_build((sim_program *)prog) ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *prog)
{
    sim_program_free((sim_program *)*prog);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram prog, size_t *logSizeRet)
{
    *logSizeRet = strlen(((sim_program *)prog)->log) + 1;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram prog, char *log)
{
    const char *text = ((sim_program *)prog)->log;

    memcpy(log, text, strlen(text) + 1);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram prog, size_t *cubinSizeRet)
{
    *cubinSizeRet = ((sim_program *)prog)->image_size;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram prog, char *cubin)
{
    const sim_program *program = (sim_program *)prog;

    memcpy(cubin, program->image, program->image_size);
    return NVRTC_SUCCESS;
}

/* It makes no PTX. */
nvrtcResult nvrtcGetPTXSize(nvrtcProgram prog, size_t *ptxSizeRet)
{
    (void)prog, (void)ptxSizeRet;
    return NVRTC_ERROR_INVALID_PROGRAM;
}

nvrtcResult nvrtcGetPTX(nvrtcProgram prog, char *ptx)
{
    (void)prog, (void)ptx;
    return NVRTC_ERROR_INVALID_PROGRAM;
}
