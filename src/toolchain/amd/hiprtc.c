/* hipRTC, opened when it is first needed. */
#include "toolchain/amd/amd.h"

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/base/file.h"
#include "common/base/loader.h"
#include "toolchain/bounds.h"
#include "toolchain/rtc.h"

#include <dlfcn.h>
#include <hip/hip_version.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

#define EXPAND_AND_QUOTE(macro) WR_QUOTE(macro)
#define HIP_SONAME(name) name ".so." EXPAND_AND_QUOTE(HIP_VERSION_MAJOR)

static const unsigned char prelude[] = {
#include "device_library/amd.cuh.inc"
    0};

/* ROCm 5.2's header has no linker, so its calls are declared here. Results are hiprtcResult. */
enum { INPUT_LLVM_BITCODE = 100 };

typedef struct linker {
    int (*hiprtcLinkCreate)(unsigned count, int *options, void **values, void **link);
    int (*hiprtcLinkAddData)(void *link, int type, void *image, size_t size, const char *name,
                             unsigned count, int *options, void **values);
    int (*hiprtcLinkComplete)(void *link, void **code, size_t *size);
    int (*hiprtcLinkDestroy)(void *link);
} linker;

/* From the code object manager, which holds the compiler itself. Its header may not be installed.
 */
typedef struct comgr_action {
    uint64_t handle;
} comgr_action;

typedef struct comgr {
    int (*amd_comgr_create_action_info)(comgr_action *action);
    int (*amd_comgr_action_info_set_isa_name)(comgr_action action, const char *name);
    int (*amd_comgr_destroy_action_info)(comgr_action action);
} comgr;

/* Constant once `identity` is set. */
static struct {
    char *identity;
    const char *path;
    wr_rtc rtc;
    wr_rtc_output code, bitcode;
    linker linker;
    comgr comgr;
    bool can_link, has_comgr;
} hiprtc;

static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
/* Each compile resets LLVM's global options, which older ROCm does without a lock. */
static pthread_mutex_t compiling = PTHREAD_MUTEX_INITIALIZER;

static bool bind_quietly(void *library, const wr_symbol *symbols, size_t count, void *table)
{
    wr_error_mute();
    bool bound = wr_library_bind(library, symbols, count, table) == WEIR_OK;
    wr_error_unmute();
    return bound;
}

/* The copy beside hipRTC comes first: whichever is opened here is the one that hipRTC then gets. */
static void *open_beside(const char *soname)
{
    char real[PATH_MAX], beside[PATH_MAX + 32];
    void *library = dlopen(soname, RTLD_LAZY | RTLD_NOLOAD);

    if (library == NULL && realpath(hiprtc.path, real) != NULL) {
        snprintf(beside, sizeof(beside), "%.*s/%s", (int)(strrchr(real, '/') - real), real, soname);
        library = dlopen(beside, RTLD_LAZY | RTLD_LOCAL);
    }
    return library != NULL ? library : dlopen(soname, RTLD_LAZY | RTLD_LOCAL);
}

static void use_comgr(FILE *identity)
{
    static const wr_symbol symbols[] = {
        WR_SYMBOL(comgr, amd_comgr_create_action_info, false)
            WR_SYMBOL(comgr, amd_comgr_action_info_set_isa_name, false)
                WR_SYMBOL(comgr, amd_comgr_destroy_action_info, false)};
    void *library =
        open_beside(HIP_VERSION >= 60400000 ? "libamd_comgr.so.3" : "libamd_comgr.so.2");
    Dl_info llvm;

    if (library == NULL)
        return;
    hiprtc.has_comgr = bind_quietly(library, symbols, WR_COUNT(symbols), &hiprtc.comgr);
    wr_file_describe(identity, wr_library_path(library));

    /* Distributions link it to a shared LLVM, which they update by itself. */
    void *symbol = dlsym(library, "LLVMContextCreate");
    if (symbol != NULL && dladdr(symbol, &llvm) != 0)
        wr_file_describe(identity, llvm.dli_fname);
}

static weir_status open_library(void)
{
    /* Until ROCm 6 the runtime holds hipRTC, and 5.2 has no library of that name. */
    static const char *const sonames[] = {
        HIP_VERSION_MAJOR < 6 ? HIP_SONAME("libamdhip64") : HIP_SONAME("libhiprtc"), NULL};
    static const wr_symbol link_symbols[] = {WR_SYMBOL(linker, hiprtcLinkCreate, false) WR_SYMBOL(
        linker, hiprtcLinkAddData, false) WR_SYMBOL(linker, hiprtcLinkComplete, false)
                                                 WR_SYMBOL(linker, hiprtcLinkDestroy, false)};
    wr_memfile identity;
    void *library;

    if (wr_library_open(sonames, WEIR_ROCM_LIBDIR, &library) != WEIR_OK) {
        wr_error_prefix("compiling needs hipRTC, a part of ROCm");
        return WEIR_ERR_UNSUPPORTED;
    }
    hiprtc.path = wr_library_path(library);
    hiprtc.rtc.title = "hipRTC";
    WR_TRY(wr_rtc_bind(library, "hiprtc", &hiprtc.rtc));
    if (!wr_rtc_bind_output(library, "hiprtc", "Code", &hiprtc.code))
        return wr_fail(WEIR_ERR_UNSUPPORTED, "%s gives no code", hiprtc.path);
    hiprtc.can_link = wr_rtc_bind_output(library, "hiprtc", "Bitcode", &hiprtc.bitcode) &&
                      bind_quietly(library, link_symbols, WR_COUNT(link_symbols), &hiprtc.linker);

    /* hiprtcVersion gives 9.0 in every release, so the files stand for the version. */
    WR_TRY(wr_memfile_open(&identity));
    wr_file_describe(identity.out, hiprtc.path);
    use_comgr(identity.out);
    wr_rtc_describe_prelude(identity.out, (const char *)prelude);
    WR_TRY(wr_memfile_close(&identity));
    hiprtc.identity = identity.data;
    return WEIR_OK;
}

static weir_status ensure_open(void)
{
    pthread_mutex_lock(&opening);
    weir_status status = hiprtc.identity != NULL ? WEIR_OK : open_library();
    pthread_mutex_unlock(&opening);
    return status;
}

static weir_status ensure_linker(void)
{
    WR_TRY(ensure_open());
    if (!hiprtc.can_link)
        return wr_fail(
            WEIR_ERR_UNSUPPORTED,
            "this ROCm's hipRTC has no linker; relocatable code needs ROCm 5.3 or later");
    return WEIR_OK;
}

static const char *variable_or_empty(const char *name)
{
    const char *value = getenv(name);

    return value != NULL ? value : "";
}

weir_status wr_hip_identify(char *text, size_t size)
{
    static const char *const adding_options[] = {"HIPRTC_COMPILE_OPTIONS_APPEND",
                                                 "HIPRTC_LINK_OPTIONS_APPEND",
                                                 "AMD_COMGR_DRIVER_OPTIONS_APPEND"};

    WR_TRY(ensure_open());
    /* Such options may name files that nothing keeps track of, so nothing is cached with them. */
    for (size_t i = 0; i < WR_COUNT(adding_options); i++)
        if (*variable_or_empty(adding_options[i]) != '\0')
            return wr_fail(WEIR_ERR_UNSUPPORTED, "%s is set", adding_options[i]);
    snprintf(text, size, "%s", hiprtc.identity);
    return WEIR_OK;
}

/* hipRTC 5.2 corrupts the heap when it is given an architecture that it does not know. */
static bool is_known_arch(const char *arch)
{
    const comgr *calls = &hiprtc.comgr;
    comgr_action action;
    char name[128];

    if (!wr_starts_with(arch, "gfx") || strlen(arch) > 64)
        return false;
    if (!hiprtc.has_comgr || calls->amd_comgr_create_action_info(&action) != 0)
        return true;
    snprintf(name, sizeof(name), "amdgcn-amd-amdhsa--%s", arch);
    bool known = calls->amd_comgr_action_info_set_isa_name(action, name) == 0;
    calls->amd_comgr_destroy_action_info(action);
    return known;
}

weir_status wr_hip_compile(const wr_compile_job *job, wr_bytes *image)
{
    char target[128], quoted[WR_MAX_NAME_BYTES + 32];
    /* Without -nostdinc the host's C headers would be found, and would clash with the prelude. */
    const char *flags[8] = {target, quoted, "-nostdinc"};
    size_t count = 3;

    WR_TRY(job->relocatable ? ensure_linker() : ensure_open());
    if (!is_known_arch(job->arch))
        return wr_fail(WEIR_ERR_INVALID_VALUE,
                       "\"%s\" is not an AMD architecture that this ROCm knows, such as gfx90a",
                       job->arch);
    snprintf(target, sizeof(target), "--gpu-architecture=%s", job->arch);
    snprintf(quoted, sizeof(quoted), "-iquote%s", job->directory);
    if (job->fast_math) {
        /* As in CUDA, infinities and NaNs still exist. */
        flags[count++] = "-ffast-math";
        flags[count++] = "-fno-finite-math-only";
    }
    if (job->relocatable)
        flags[count++] = "-fgpu-rdc";

    wr_rtc_plan plan = {.program_name = "weir-kernel.hip", /* becomes the name of a file */
                        .prelude = (const char *)prelude,
                        .flags = flags,
                        .lacks_math_constants = true,
                        .code = job->relocatable ? &hiprtc.bitcode : &hiprtc.code};
    if (job->default_device) {
        plan.before = "#pragma clang force_cuda_host_device begin\n";
        plan.after = "#pragma clang force_cuda_host_device end\n";
    }
    pthread_mutex_lock(&compiling);
    weir_status status = wr_rtc_compile(&hiprtc.rtc, &plan, job, image);
    pthread_mutex_unlock(&compiling);
    return status;
}

static weir_status fail_link(int result, const char *function)
{
    if (open_beside("libamdhip64.so") == NULL)
        return wr_fail_native(WEIR_ERR_UNSUPPORTED, result,
                              "hipRTC's linker needs libamdhip64.so under that very name; install "
                              "ROCm's development package, such as libamdhip64-dev");
    return wr_fail_native(
        WEIR_ERR_COMPILE, result,
        "%s failed with %s; AMD_COMGR_REDIRECT_LOGS=stderr shows the linker's log", function,
        hiprtc.rtc.error_text(result));
}

static weir_status join(void *link, const weir_image *images, size_t count, wr_bytes *image)
{
    void *code = NULL;
    size_t size = 0;
    int result;

    for (size_t i = 0; i < count; i++) {
        char name[32];

        if (!wr_hip_is_bitcode(images[i].data, images[i].size))
            return wr_fail(WEIR_ERR_INVALID_IMAGE,
                           "image %zu is not relocatable; compile it with weir-cc -c", i);
        snprintf(name, sizeof(name), "image%zu.bc", i);
        result = hiprtc.linker.hiprtcLinkAddData(link, INPUT_LLVM_BITCODE, (void *)images[i].data,
                                                 images[i].size, name, 0, NULL, NULL);
        if (result != 0)
            return fail_link(result, "hiprtcLinkAddData");
    }
    result = hiprtc.linker.hiprtcLinkComplete(link, &code, &size);
    return result == 0 ? wr_bytes_copy(code, size, image) : fail_link(result, "hiprtcLinkComplete");
}

weir_status wr_hip_link(const weir_image *images, size_t count, wr_bytes *image)
{
    void *link = NULL;

    WR_TRY(ensure_linker());
    int result = hiprtc.linker.hiprtcLinkCreate(0, NULL, NULL, &link);
    if (result != 0)
        return fail_link(result, "hiprtcLinkCreate");

    pthread_mutex_lock(&compiling);
    weir_status status = join(link, images, count, image);
    pthread_mutex_unlock(&compiling);
    hiprtc.linker.hiprtcLinkDestroy(link);
    return status;
}
