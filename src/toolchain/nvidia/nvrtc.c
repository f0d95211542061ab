/* NVRTC, opened when it is first needed. */
#include "toolchain/nvidia/nvidia.h"

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/base/file.h"
#include "common/base/loader.h"
#include "toolchain/bounds.h"
#include "toolchain/rtc.h"

#include <dlfcn.h>
#include <limits.h>
#include <nvrtc.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_ARCHS = 256, MAX_FOLDERS = 2, FOLDER_BYTES = PATH_MAX + 32 };

static const unsigned char prelude[] = {
#include "device_library/nvidia.cuh.inc"
    0};

#define QUERY_SYMBOLS(X) X(nvrtcVersion) X(nvrtcGetNumSupportedArchs) X(nvrtcGetSupportedArchs)

typedef struct queries {
    QUERY_SYMBOLS(WR_SYMBOL_FIELD)
} queries;

/* Constant once `identity` is set. */
static struct {
    char *identity;
    wr_rtc rtc;
    wr_rtc_output cubin, ptx;
    int major, minor;
    unsigned newest_arch;
    char include_flags[MAX_FOLDERS][FOLDER_BYTES];
    const char *folders[MAX_FOLDERS + 1];
} nvrtc;

static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;

static weir_status ask_version(void *library)
{
#define ROW(name) WR_SYMBOL(queries, name, false)
    static const wr_symbol symbols[] = {QUERY_SYMBOLS(ROW)};
    int count = 0, archs[MAX_ARCHS];
    queries ask;

    WR_TRY(wr_library_bind(library, symbols, WR_COUNT(symbols), &ask));
    if (ask.nvrtcVersion(&nvrtc.major, &nvrtc.minor) != NVRTC_SUCCESS ||
        ask.nvrtcGetNumSupportedArchs(&count) != NVRTC_SUCCESS || count < 1 || count > MAX_ARCHS ||
        ask.nvrtcGetSupportedArchs(archs) != NVRTC_SUCCESS)
        return wr_fail(WEIR_ERR_BACKEND, "%s does not tell its version and architectures",
                       wr_library_path(library));
    nvrtc.newest_arch = (unsigned)archs[count - 1];
    return WEIR_OK;
}

/* NVRTC opens this library by name, which fails if its folder is off the loader's path. */
static void open_builtins(const char *folder)
{
    char path[PATH_MAX + 64];

    snprintf(path, sizeof(path), "%s/libnvrtc-builtins.so.%d.%d", folder, nvrtc.major, nvrtc.minor);
    if (dlopen(path, RTLD_LAZY | RTLD_LOCAL) == NULL)
        dlerror();
}

static bool use_folder(size_t index, const char *folder, const char *below, const char *witness)
{
    char path[FOLDER_BYTES + 32], *flag = nvrtc.include_flags[index];

    snprintf(flag, FOLDER_BYTES, "-I%s%s", folder, below);
    snprintf(path, sizeof(path), "%s%s/%s", folder, below, witness);
    nvrtc.folders[index] = access(path, F_OK) == 0 ? flag + 2 : NULL;
    return nvrtc.folders[index] != NULL;
}

/* nvcc finds <cuda_fp16.h> and its like unasked, so existing kernels expect that. */
static void find_headers(const char *library_folder)
{
    char found[PATH_MAX];

    if (!use_folder(0, library_folder, "/../include", "cuda_fp16.h") &&
        !(nvrtc.major == CUDA_VERSION / 1000 &&
          use_folder(0, WEIR_CUDA_INCLUDEDIR, "", "cuda_fp16.h")))
        return;
    if (realpath(nvrtc.folders[0], found) != NULL)
        use_folder(1, found, "/cccl", "cuda");
}

static weir_status open_library(void)
{
    /* The major version that weir was built for is the likeliest to suit the driver. */
    static const char *const sonames[] = {
        CUDA_VERSION >= 13000 ? "libnvrtc.so.13" : "libnvrtc.so.12",
        CUDA_VERSION >= 13000 ? "libnvrtc.so.12" : "libnvrtc.so.13", NULL};
    char folder[PATH_MAX];
    wr_memfile identity;
    void *library;

    if (wr_library_open(sonames, WEIR_CUDA_LIBDIR, &library) != WEIR_OK) {
        wr_error_prefix("compiling needs NVRTC, a part of the CUDA toolkit");
        return WEIR_ERR_UNSUPPORTED;
    }
    nvrtc.rtc.title = "NVRTC";
    WR_TRY(wr_rtc_bind(library, "nvrtc", &nvrtc.rtc));
    if (!wr_rtc_bind_output(library, "nvrtc", "CUBIN", &nvrtc.cubin) ||
        !wr_rtc_bind_output(library, "nvrtc", "PTX", &nvrtc.ptx))
        return wr_fail(WEIR_ERR_UNSUPPORTED, "%s gives no code", wr_library_path(library));
    WR_TRY(ask_version(library));

    char *slash = realpath(wr_library_path(library), folder) != NULL ? strrchr(folder, '/') : NULL;
    if (slash != NULL) {
        *slash = '\0';
        open_builtins(folder);
        find_headers(folder);
    }

    /* The version has no patch number, so the file itself stands for that. */
    WR_TRY(wr_memfile_open(&identity));
    fprintf(identity.out, "NVRTC %d.%d\n", nvrtc.major, nvrtc.minor);
    wr_file_describe(identity.out, wr_library_path(library));
    wr_rtc_describe_prelude(identity.out, (const char *)prelude);
    WR_TRY(wr_memfile_close(&identity));
    nvrtc.identity = identity.data;
    return WEIR_OK;
}

static weir_status ensure_open(void)
{
    pthread_mutex_lock(&opening);
    weir_status status = nvrtc.identity != NULL ? WEIR_OK : open_library();
    pthread_mutex_unlock(&opening);
    return status;
}

weir_status wr_nvrtc_identify(char *text, size_t size)
{
    WR_TRY(ensure_open());
    snprintf(text, size, "%s", nvrtc.identity);
    return WEIR_OK;
}

const char *const *wr_nvrtc_system_directories(void)
{
    return nvrtc.folders;
}

/* Machine code where NVRTC can make it: that loads faster, and on older drivers than PTX does. */
static const wr_rtc_output *choose_target(const wr_compile_job *job, char *flag, size_t size)
{
    char warning[256];

    if (wr_cuda_arch_number(job->arch) <= nvrtc.newest_arch) {
        snprintf(flag, size, "--gpu-architecture=%s", job->arch);
        return wr_starts_with(job->arch, "sm_") ? &nvrtc.cubin : &nvrtc.ptx;
    }
    snprintf(flag, size, "--gpu-architecture=compute_%u", nvrtc.newest_arch);
    snprintf(warning, sizeof(warning),
             "warning: NVRTC %d.%d does not know %s, so the code is PTX for compute_%u",
             nvrtc.major, nvrtc.minor, job->arch, nvrtc.newest_arch);
    if (job->warned != NULL)
        job->warned(job->context, warning);
    return &nvrtc.ptx;
}

weir_status wr_nvrtc_compile(const wr_compile_job *job, bool on_hip, wr_bytes *image)
{
    char target[128], program_name[WR_MAX_NAME_BYTES + 32];
    const char *flags[8] = {target}, *late_flags[MAX_FOLDERS + 1] = {NULL};
    size_t count = 1;

    if (wr_cuda_arch_number(job->arch) == 0)
        return wr_fail(WEIR_ERR_INVALID_VALUE,
                       "\"%s\" is not an NVIDIA architecture, such as sm_90 or compute_90",
                       job->arch);
    WR_TRY(ensure_open());

    if (on_hip) {
        flags[count++] = "-DWEIR_ON_HIP=1";
        flags[count++] = "-D__HIP_PLATFORM_NVIDIA__=1";
    }
    if (job->fast_math)
        flags[count++] = "--use_fast_math";
    if (job->default_device)
        flags[count++] = "--device-as-default-execution-space";
    if (job->relocatable)
        flags[count++] = "--relocatable-device-code=true";
    for (size_t i = 0; nvrtc.folders[i] != NULL; i++)
        late_flags[i] = nvrtc.include_flags[i];

    /* NVRTC starts quoted includes from the folder of the program's name. */
    snprintf(program_name, sizeof(program_name), "%s%s", strchr(job->name, '/') != NULL ? "" : "./",
             job->name);
    /* nvcc applies these to host code alone, and NVRTC refuses them. */
    static const char *const ignored[] = {"-O", "-O0", "-O1", "-O2", "-O3", "-g", NULL};
    wr_rtc_plan plan = {.program_name = program_name,
                        .prelude = (const char *)prelude,
                        .flags = flags,
                        .late_flags = late_flags,
                        .ignored = ignored,
                        .rejects_byte_order_marks = true,
                        .code = choose_target(job, target, sizeof(target))};
    return wr_rtc_compile(&nvrtc.rtc, &plan, job, image);
}
