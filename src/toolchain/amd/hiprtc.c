/* hipRTC, opened when it is first needed. */
#include "common/base/env.h"
#include "common/base/error.h"
#include "common/base/file.h"
#include "common/base/loader.h"
#include "toolchain/amd/amd.h"
#include "toolchain/rtc.h"
#include "toolchain/scratch.h"

#include <dlfcn.h>
#include <hip/hip_version.h>
#include <limits.h>

#define EXPAND_AND_QUOTE(macro) WR_QUOTE(macro)
#define HIP_SONAME(name) name ".so." EXPAND_AND_QUOTE(HIP_VERSION_MAJOR)

static weir_status open_library(wr_hasher *identity);

static wr_rtc rtc = {.title = "hipRTC",
                     .prefix = "hiprtc",
                     .target = WR_TARGET_AMD,
                     .open = open_library,
                     .opening = PTHREAD_MUTEX_INITIALIZER};

/* The code object manager holds the compiler itself. Its header may not be installed. */
typedef struct comgr_action {
    uint64_t handle;
} comgr_action;

static struct comgr {
    int (*amd_comgr_create_action_info)(comgr_action *action);
    int (*amd_comgr_action_info_set_isa_name)(comgr_action action, const char *name);
    int (*amd_comgr_destroy_action_info)(comgr_action action);
} comgr;

/* Each compile resets LLVM's global options, which older ROCm does without a lock. */
static pthread_mutex_t compiling = PTHREAD_MUTEX_INITIALIZER;

/* The copy beside hipRTC comes first: whichever is opened here is the one that hipRTC then gets. */
static void *open_comgr(void)
{
    const char *soname = HIP_VERSION >= 60400000 ? "libamd_comgr.so.3" : "libamd_comgr.so.2";
    char real[PATH_MAX], beside[PATH_MAX + 32];
    void *library = dlopen(soname, RTLD_LAZY | RTLD_NOLOAD);

    if (library == NULL && realpath(wr_library_path(rtc.library), real) != NULL) {
        snprintf(beside, sizeof(beside), "%.*s/%s", (int)(strrchr(real, '/') - real), real, soname);
        library = dlopen(beside, RTLD_LAZY | RTLD_LOCAL);
    }
    return library != NULL ? library : dlopen(soname, RTLD_LAZY | RTLD_LOCAL);
}

static weir_status open_library(wr_hasher *identity)
{
    /* Until ROCm 6 the runtime holds hipRTC, and 5.2 has no library of that name. */
    static const char *const sonames[] = {
        HIP_VERSION_MAJOR < 6 ? HIP_SONAME("libamdhip64") : HIP_SONAME("libhiprtc"), NULL};
    static const wr_symbol symbols[] = {
        WR_SYMBOL(struct comgr, amd_comgr_create_action_info, false)
            WR_SYMBOL(struct comgr, amd_comgr_action_info_set_isa_name, false)
                WR_SYMBOL(struct comgr, amd_comgr_destroy_action_info, false)};
    Dl_info llvm;

    if (wr_library_open(sonames, WEIR_ROCM_LIBDIR, &rtc.library) != WEIR_OK) {
        wr_error_prefix("compiling needs hipRTC, a part of ROCm");
        return WEIR_ERR_UNSUPPORTED;
    }
    void *library = open_comgr();
    if (library == NULL)
        return WEIR_OK;
    wr_file_identify(wr_library_path(library), identity);

    /* Distributions link it to a shared LLVM, which they update by itself. */
    void *symbol = dlsym(library, "LLVMContextCreate");
    if (symbol != NULL && dladdr(symbol, &llvm) != 0)
        wr_file_identify(llvm.dli_fname, identity);
    return wr_library_bind(library, symbols, WR_COUNT(symbols), &comgr);
}

static weir_status identify(const wr_compile_job *job, bool reads_more, wr_hasher *hasher)
{
    static const char *const adding_options[] = {"HIPRTC_COMPILE_OPTIONS_APPEND",
                                                 "HIPRTC_LINK_OPTIONS_APPEND",
                                                 "AMD_COMGR_DRIVER_OPTIONS_APPEND"};

    (void)job, (void)reads_more;
    WR_TRY(wr_rtc_open(&rtc));
    /* Such options may name files that nothing keeps track of, so nothing is cached with them. */
    for (size_t i = 0; i < WR_COUNT(adding_options); i++)
        if (wr_env_text(adding_options[i]) != NULL)
            return wr_fail(WEIR_ERR_UNSUPPORTED, "%s is set", adding_options[i]);
    wr_hasher_add(hasher, &rtc.identity, sizeof(rtc.identity));
    return WEIR_OK;
}

/* hipRTC 5.2 corrupts the heap when it is given an architecture that it does not know. */
static bool is_known_arch(const char *arch)
{
    comgr_action action;
    char name[128];

    if (!wr_starts_with(arch, "gfx") || strlen(arch) > 64)
        return false;
    if (comgr.amd_comgr_create_action_info == NULL ||
        comgr.amd_comgr_create_action_info(&action) != 0)
        return true;
    snprintf(name, sizeof(name), "amdgcn-amd-amdhsa--%s", arch);
    bool known = comgr.amd_comgr_action_info_set_isa_name(action, name) == 0;
    comgr.amd_comgr_destroy_action_info(action);
    return known;
}

static weir_status open_with_bitcode(void)
{
    void (*found)(void);

    WR_TRY(wr_rtc_open(&rtc));
    if (!wr_rtc_find(&rtc, "GetBitcode", &found))
        return wr_fail(
            WEIR_ERR_UNSUPPORTED,
            "this ROCm's hipRTC has no linker; relocatable code needs ROCm 5.3 or later");
    return WEIR_OK;
}

static weir_status attempt(const wr_toolchain *toolchain, const wr_compile_job *job,
                           wr_bytes *image)
{
    wr_rtc_plan plan = {.program_name = "weir-kernel.hip", /* becomes the name of a file */
                        .toolchain = toolchain,
                        .output = job->relocatable ? "Bitcode" : "Code"};

    WR_TRY(job->relocatable ? open_with_bitcode() : wr_rtc_open(&rtc));
    if (!is_known_arch(job->arch))
        return wr_fail(WEIR_ERR_INVALID_VALUE,
                       "\"%s\" is not an AMD architecture that this ROCm knows, such as gfx90a",
                       job->arch);
    wr_words_print(&plan.options, "--gpu-architecture=%s", job->arch);
    wr_words_print(&plan.options, "-iquote%s", job->directory);
    WR_WORDS_ADD(&plan.options,
                 "-nostdinc"); /* the host's C headers would clash with the prelude */
    if (job->fast_math)        /* as in CUDA, infinities and NaNs still exist */
        WR_WORDS_ADD(&plan.options, "-ffast-math", "-fno-finite-math-only");
    if (job->relocatable)
        WR_WORDS_ADD(&plan.options, "-fgpu-rdc");
    wr_words_add(&plan.options, (const char *const *)job->options.items);
    pthread_mutex_lock(&compiling);
    weir_status status = wr_rtc_compile(&rtc, &plan, job, image);
    pthread_mutex_unlock(&compiling);
    return status;
}

/* Clang's way of making functions the device's refuses a template kernel, and what only host code
 * calls does not need it. */
static weir_status compile(const wr_compile_job *job, wr_bytes *image)
{
    weir_status status = wr_compile_either_way(attempt, &wr_hip_toolchain, job, image);
    wr_compile_job plain = *job;

    if (status != WEIR_ERR_COMPILE || !job->default_device ||
        strstr(wr_error_cause(), "'global' and 'device' attributes") == NULL)
        return status;
    plain.default_device = false;
    return wr_compile_either_way(attempt, &wr_hip_toolchain, &plain, image);
}

const wr_toolchain wr_hip_toolchain = {"hip", WR_TARGET_AMD, identify,
                                       NULL,  compile,       wr_hip_check_image};

static weir_status add_bitcode(const wr_scratch *scratch, const weir_image *image, size_t index,
                               wr_words *options)
{
    char name[WR_SCRATCH_NAME_BYTES];

    if (!wr_hip_is_bitcode(image->data, image->size))
        return wr_fail(WEIR_ERR_INVALID_IMAGE,
                       "image %zu is not relocatable; compile it with weir-cc -c", index);
    snprintf(name, sizeof(name), "image-%zu.bc", index);
    WR_WORDS_ADD(options, "-Xclang", "-mlink-bitcode-file", "-Xclang",
                 wr_scratch_at(scratch, name).text);
    WR_TRY(wr_scratch_append(scratch, name, image->data, image->size));
    return options->incomplete ? wr_fail_memory("the list of images") : WEIR_OK;
}

/* The compiler links them into an empty program. hipRTC's own linker gives no log, and opens the
 * unversioned libamdhip64.so, which distributions ship only for development. */
weir_status wr_hip_link(const char *arch, const weir_image *images, size_t count, wr_bytes *image)
{
    wr_compile_job job = {.source = "", .name = "the linked code", .directory = ".", .arch = arch};
    weir_status status = WEIR_OK;
    wr_scratch scratch;

    WR_TRY(open_with_bitcode());
    WR_TRY(wr_scratch_open(&scratch));
    for (size_t i = 0; i < count && status == WEIR_OK; i++)
        status = add_bitcode(&scratch, &images[i], i, &job.options);
    if (status == WEIR_OK)
        status = attempt(&wr_hip_toolchain, &job, image);
    wr_words_free(&job.options);
    wr_scratch_close(&scratch);
    return status;
}
