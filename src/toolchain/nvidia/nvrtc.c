/* NVRTC, opened when it is first needed. */
#include "common/base/error.h"
#include "common/base/file.h"
#include "common/base/loader.h"
#include "toolchain/bounds.h"
#include "toolchain/nvidia/nvidia.h"
#include "toolchain/rtc.h"

#include <dlfcn.h>
#include <limits.h>
#include <nvrtc.h>
#include <unistd.h>

enum { MAX_ARCHS = 256, MAX_FOLDERS = 2, FOLDER_BYTES = PATH_MAX + 32 };

static weir_status open_library(wr_hasher *identity);

static wr_rtc rtc = {.title = "NVRTC",
                     .prefix = "nvrtc",
                     .target = WR_TARGET_NVIDIA,
                     .open = open_library,
                     .opening = PTHREAD_MUTEX_INITIALIZER};

/* Constant once it is open. */
static struct {
    int major, minor;
    unsigned newest_arch;
    char paths[MAX_FOLDERS][FOLDER_BYTES];
    const char *folders[MAX_FOLDERS + 1];
} nvrtc;

static weir_status ask_version(void)
{
    __typeof__(nvrtcVersion) *version;
    __typeof__(nvrtcGetSupportedArchs) *count_archs, *list_archs;
    int count = 0, archs[MAX_ARCHS];

    if (!wr_rtc_find(&rtc, "Version", &version) ||
        !wr_rtc_find(&rtc, "GetNumSupportedArchs", &count_archs) ||
        !wr_rtc_find(&rtc, "GetSupportedArchs", &list_archs) ||
        version(&nvrtc.major, &nvrtc.minor) != NVRTC_SUCCESS ||
        count_archs(&count) != NVRTC_SUCCESS || count < 1 || count > MAX_ARCHS ||
        list_archs(archs) != NVRTC_SUCCESS)
        return wr_fail(WEIR_ERR_BACKEND, "%s does not tell its version and architectures",
                       wr_library_path(rtc.library));
    nvrtc.newest_arch = (unsigned)archs[count - 1];
    return WEIR_OK;
}

static bool use_folder(size_t index, const char *folder, const char *below, const char *witness)
{
    char path[FOLDER_BYTES + 32];

    snprintf(nvrtc.paths[index], FOLDER_BYTES, "%s%s", folder, below);
    snprintf(path, sizeof(path), "%s%s/%s", folder, below, witness);
    nvrtc.folders[index] = access(path, F_OK) == 0 ? nvrtc.paths[index] : NULL;
    return nvrtc.folders[index] != NULL;
}

static weir_status open_library(wr_hasher *identity)
{
    /* The major version that weir was built for is the likeliest to suit the driver. */
    static const char *const sonames[] = {
        CUDA_VERSION >= 13000 ? "libnvrtc.so.13" : "libnvrtc.so.12",
        CUDA_VERSION >= 13000 ? "libnvrtc.so.12" : "libnvrtc.so.13", NULL};
    char folder[PATH_MAX], builtins[PATH_MAX + 64];

    if (wr_library_open(sonames, WEIR_CUDA_LIBDIR, &rtc.library) != WEIR_OK) {
        wr_error_prefix("compiling needs NVRTC, a part of the CUDA toolkit");
        return WEIR_ERR_UNSUPPORTED;
    }
    WR_TRY(ask_version());
    wr_hasher_add_number(identity, nvrtc.newest_arch);
    if (realpath(wr_library_path(rtc.library), folder) == NULL)
        return WEIR_OK;
    *strrchr(folder, '/') = '\0';

    /* NVRTC opens this library by name, which fails if its folder is off the loader's path. */
    snprintf(builtins, sizeof(builtins), "%s/libnvrtc-builtins.so.%d.%d", folder, nvrtc.major,
             nvrtc.minor);
    if (dlopen(builtins, RTLD_LAZY | RTLD_LOCAL) == NULL)
        dlerror();

    /* nvcc finds <cuda_fp16.h> and its like unasked, so existing kernels expect that. */
    if ((use_folder(0, folder, "/../include", "cuda_fp16.h") ||
         (nvrtc.major == CUDA_VERSION / 1000 &&
          use_folder(0, WEIR_CUDA_INCLUDEDIR, "", "cuda_fp16.h"))) &&
        realpath(nvrtc.folders[0], folder) != NULL)
        use_folder(1, folder, "/cccl", "cuda");
    return WEIR_OK;
}

static weir_status identify(const wr_compile_job *job, bool reads_more, wr_hasher *hasher)
{
    (void)job, (void)reads_more;
    WR_TRY(wr_rtc_open(&rtc));
    wr_hasher_add(hasher, &rtc.identity, sizeof(rtc.identity));
    return WEIR_OK;
}

static const char *const *system_folders(void)
{
    return wr_rtc_open(&rtc) == WEIR_OK ? nvrtc.folders : NULL;
}

/* Machine code where NVRTC can make it: that loads faster, and on older drivers than PTX does. */
static const char *choose_output(const wr_compile_job *job, wr_words *options)
{
    char warning[256];

    if (wr_cuda_arch_number(job->arch) <= nvrtc.newest_arch) {
        wr_words_print(options, "--gpu-architecture=%s", job->arch);
        return wr_starts_with(job->arch, "sm_") ? "CUBIN" : "PTX";
    }
    wr_words_print(options, "--gpu-architecture=compute_%u", nvrtc.newest_arch);
    snprintf(warning, sizeof(warning),
             "warning: NVRTC %d.%d does not know %s, so the code is PTX for compute_%u",
             nvrtc.major, nvrtc.minor, job->arch, nvrtc.newest_arch);
    if (job->warned != NULL)
        job->warned(job->context, warning);
    return "PTX";
}

/* nvcc applies -g and -O0 to -O3 to host code alone, and NVRTC refuses them. */
static bool is_for_host_code(const char *option)
{
    return strcmp(option, "-g") == 0 || (wr_starts_with(option, "-O") && strlen(option) <= 3);
}

static weir_status attempt(const wr_toolchain *toolchain, const wr_compile_job *job,
                           wr_bytes *image)
{
    char program_name[WR_MAX_NAME_BYTES + 32];
    wr_rtc_plan plan = {
        .toolchain = toolchain, .program_name = program_name, .system_folders = nvrtc.folders};

    if (wr_cuda_arch_number(job->arch) == 0)
        return wr_fail(WEIR_ERR_INVALID_VALUE,
                       "\"%s\" is not an NVIDIA architecture, such as sm_90 or compute_90",
                       job->arch);
    WR_TRY(wr_rtc_open(&rtc));
    plan.output = choose_output(job, &plan.options);
    if (job->fast_math)
        WR_WORDS_ADD(&plan.options, "--use_fast_math");
    if (job->default_device)
        WR_WORDS_ADD(&plan.options, "--device-as-default-execution-space");
    if (job->relocatable)
        WR_WORDS_ADD(&plan.options, "--relocatable-device-code=true");
    for (size_t i = 0; i < job->options.count; i++)
        if (!is_for_host_code(job->options.items[i]))
            WR_WORDS_ADD(&plan.options, job->options.items[i]);

    /* NVRTC starts quoted includes from the folder of the program's name. */
    snprintf(program_name, sizeof(program_name), "%s%s", strchr(job->name, '/') != NULL ? "" : "./",
             job->name);
    return wr_rtc_compile(&rtc, &plan, job, image);
}

static weir_status compile_cuda(const wr_compile_job *job, wr_bytes *image)
{
    return wr_compile_either_way(attempt, &wr_cuda_toolchain, job, image);
}

const wr_toolchain wr_cuda_toolchain = {"cuda",         WR_TARGET_NVIDIA, identify,
                                        system_folders, compile_cuda,     wr_cuda_check_image};

#ifdef WEIR_HIP_NVIDIA
static weir_status compile_hip(const wr_compile_job *job, wr_bytes *image)
{
    return wr_compile_either_way(attempt, &wr_hip_toolchain, job, image);
}

const wr_toolchain wr_hip_toolchain = {"hip",          WR_TARGET_NVIDIA, identify,
                                       system_folders, compile_hip,      wr_cuda_check_image};
#endif
