/* The vendors' real compilers and formats, with no device: the preludes and the image checks. */
#include "tests/suite/kernel_support.h"

#include "common/base/bytes.h"
#include "common/copy/builtin.h"
#include "common/kernel_ops.h"
#include "toolchain/archive.h"
#include "toolchain/elf.h"
#include "toolchain/image.h"
#include "toolchain/job.h"
#include "toolchain/signatures.h"

#include <stdio.h>
#include <unistd.h>

#ifdef WEIR_WITH_CUDA
#include "toolchain/nvidia/nvidia.h"
#endif

#if defined(WEIR_WITH_HIP) && !defined(WEIR_HIP_NVIDIA)
#define WITH_AMD
#include "toolchain/amd/amd.h"
#endif

static const char *const amd_archs[] = {"gfx90a", "gfx1030", NULL};
static const char *const nvidia_archs[] = {"sm_90", NULL};

static const wr_toolchain *with_compiler(bool amd)
{
    wr_hasher hasher;

    wr_hasher_init(&hasher);
    for (const wr_toolchain *const *each = wr_toolchains; *each != NULL; each++)
        if ((*each)->target == (amd ? WR_TARGET_AMD : WR_TARGET_NVIDIA) &&
            (*each)->identify(NULL, false, &hasher) == WEIR_OK)
            return *each;
    test_skip(amd ? "no hipRTC" : "no NVRTC");
}

static weir_status try_compile(const wr_toolchain *toolchain, const char *arch, const char *path,
                               const char *const *options, wr_bytes *code)
{
    wr_compile_job job;

    ASSERT_OK(wr_job_make(test_read_file(path, NULL), path, options, &job));
    job.arch = arch;
    weir_status status = toolchain->compile(&job, code);
    wr_job_free(&job);
    return status;
}

static wr_bytes compile(const wr_toolchain *toolchain, const char *arch, const char *name)
{
    wr_bytes code;

    ASSERT_OK(try_compile(toolchain, arch, test_source_path(name), NULL, &code));
    return code;
}

__attribute__((unused)) static void check_parameters(const wr_toolchain *toolchain,
                                                     const char *arch, wr_signature_reader *read)
{
    static const wr_parameter expected[] = {{0, 1}, {8, 8}, {16, 300}, {316, 2}, {320, 8}};
    wr_bytes code = compile(toolchain, arch, "tests/kernels/parameters.cu");
    wr_signatures all = {0};
    wr_parameters list = {0};

    ASSERT_OK(wr_signatures_read(read, (weir_image){code.data, code.size}, &all));
    ASSERT_STATUS(wr_signatures_copy(&all, "mixe", &list), WEIR_ERR_UNSUPPORTED);
    ASSERT_OK(wr_signatures_copy(&all, "none", &list));
    ASSERT_EQ(list.count, 0);
    ASSERT_OK(wr_signatures_copy(&all, "mixed", &list));
    wr_signatures_free(&all);
    ASSERT_EQ(list.count, COUNT_OF(expected));
    ASSERT(memcmp(list.items, expected, sizeof(expected)) == 0);
    free(list.items);
    free(code.data);
}

#ifdef WEIR_WITH_CUDA
TEST(kernel_vendor, a_cubin_tells_the_parameters, NEEDS_NOTHING)
{
    check_parameters(with_compiler(false), "sm_90", wr_cuda_read_signatures);
}
#endif

static void compile_every_kernel(const wr_toolchain *toolchain, const char *const *archs)
{
    const char *const names[] = {"examples/kernels/matmul.cu", "examples/kernels/reduce.cu",
                                 "examples/kernels/scan.cu",   "examples/kernels/stencil.cu",
                                 "tests/kernels/headers.cu",   "tests/kernels/language.cu"};

    for (; *archs != NULL; archs++) {
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            wr_bytes code = compile(toolchain, *archs, names[i]);
            wr_elf elf;

            ASSERT_OK(wr_elf_open(code.data, code.size, &elf));
            ASSERT_EQ(elf.header.e_machine,
                      toolchain->target == WR_TARGET_AMD ? EM_AMDGPU : EM_CUDA);
            ASSERT_OK(toolchain->check_image(code.data, code.size, *archs));
            free(code.data);
        }
    }
}

TEST(kernel_amd, the_kernels_compile_to_amd_machine_code, NEEDS_HEAVY)
{
    compile_every_kernel(with_compiler(true), amd_archs);
}

TEST(kernel_vendor, the_kernels_compile_to_nvidia_machine_code, NEEDS_HEAVY)
{
    compile_every_kernel(with_compiler(false), nvidia_archs);
}

TEST(kernel_amd, the_device_library_compiles, NEEDS_HEAVY)
{
    const char *const names[] = {"cuda_habits", "groups",   "hip_habits",
                                 "overloads",   "rounding", "small_floats"};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        free(compile(with_compiler(true), amd_archs[i % 2],
                     test_format("tests/kernels/library/%s.cu", names[i]))
                 .data);
}

TEST(kernel_amd, default_device_leaves_template_kernels_alone, NEEDS_NOTHING)
{
    const char *path =
        scratch_file("k.cu", "struct box { int n; box(int m) : n(m) {} };\n"
                             "template <class T> __global__ void k(T *p, box b) { *p = b.n; }\n"
                             "template __global__ void k<int>(int *, box);\n");
    wr_bytes code;

    ASSERT_OK(try_compile(with_compiler(true), "gfx90a", path, WORDS("--default-device"), &code));
    free(code.data);
}

/* The folder's name would run a command if it reached a shell. */
static void compile_with_host_code(const char *arch, const char *variable, const char *program)
{
    const char *path =
        scratch_file("$(touch ran) x/k.cu",
                     "#include \"near.h\"\n#include <cuda_fp16.h>\n#include "
                     "<hip/hip_runtime.h>\n#include <vector>\n"
                     "int total(const std::vector<int> &all) { return (int)all.size(); }\n" ANSWER(
                         "__shfl(NEAR, 0) + __half2int_rn(__half(2.0F))"));

    if (test_run_program(WORDS("sh", "-c", "command -v \"$0\"", program)).exit_code != 0)
        test_skip(test_format("no %s", program));
    scratch_file("$(touch ran) x/near.h", "#define NEAR 1\n");
    ASSERT_EQ(chdir(test_scratch_path("")), 0);
    struct test_child child = run_weir_cc(WORDS("--list", "--arch", arch, path));
    ASSERT_MSG(child.exit_code == 0, "%s", child.output);
    ASSERT_CONTAINS(child.output, "kernel answer\n");
    ASSERT_CONTAINS(run_weir_cc(WORDS("--list", "--arch", arch, "-W$(touch ran)", path)).output,
                    "to a shell");
    ASSERT(!file_exists("ran"));

    setenv(variable, "absent", 1);
    ASSERT_EQ(run_weir_cc(WORDS("--list", "--arch", arch, path)).exit_code, 1);
}

TEST(kernel_vendor, weir_cc_gives_host_code_to_nvcc, NEEDS_HEAVY)
{
    with_compiler(false);
    compile_with_host_code("sm_90", "WEIR_NVCC", "nvcc");
}

TEST(kernel_vendor, weir_cc_gives_host_code_to_hipcc, NEEDS_HEAVY)
{
    with_compiler(true);
    compile_with_host_code("gfx90a", "WEIR_HIPCC", "hipcc");
}

static void check_portable_source(const wr_toolchain *toolchain, const char *arch,
                                  const char *unknown)
{
    const char *path = scratch_file(
        "my src/k.cu", "#include \"marked.h\"\n#ifdef GONE\n#error\n#endif\n"
                       "T twice(T x) { assert(absent); return FACTOR * sinf(x); }\n"
                       "extern \"C\" __global__ void k(T *p) { *p = twice(*p) + "
                       "__reduce_add_sync(~0U, (int)__lane_id()) + __any(*p > 0); }\n");
    wr_bytes code;

    scratch_file("my src/marked.h", "\xef\xbb\xbf#include <factor.h>\r\n");
    scratch_file("inc/factor.h", "#define FACTOR 2\n");
    ASSERT_OK(try_compile(toolchain, arch, path,
                          WORDS("-DT=float", "-DGONE", "-UGONE", "-DNDEBUG", "--fast-math",
                                "--default-device", "-std=c++14", "-I", test_scratch_path("inc")),
                          &code));
    free(code.data);

    path = scratch_file("bad name.cu", "#include <math.h>\n\n" ANSWER("undeclared"));
    ASSERT_STATUS(try_compile(toolchain, arch, path, WORDS("-DA"), &code), WEIR_ERR_COMPILE);
    ASSERT_MESSAGE(toolchain->target == WR_TARGET_AMD ? "bad name.cu:3:" : "bad name.cu(3)");
    ASSERT_STATUS(try_compile(toolchain, unknown, path, NULL, &code), WEIR_ERR_INVALID_VALUE);
    ASSERT_MESSAGE(unknown);
}

TEST(kernel_amd, hiprtc_takes_the_portable_options, NEEDS_NOTHING)
{
    check_portable_source(with_compiler(true), "gfx90a", "gfx9999");
}

TEST(kernel_vendor, nvrtc_takes_the_portable_options, NEEDS_NOTHING)
{
    check_portable_source(with_compiler(false), "sm_90", "gfx90a");
}

TEST(kernel_vendor, nvrtc_finds_the_toolkits_headers, NEEDS_HEAVY)
{
    const wr_toolchain *toolchain = with_compiler(false);
    const char *path = scratch_file(
        "k.cu", "#include <cuda_runtime.h>\n#include <cuda_fp16.h>\n#include <cuda/std/cstdint>\n"
                "#include <cooperative_groups.h>\n" ANSWER(
                    "__half2int_rn(__half(1.0F)) + cooperative_groups::this_grid().size()"));
    wr_bytes code;

    weir_status status = try_compile(toolchain, "sm_90", path, NULL, &code);
    if (status != WEIR_OK && strstr(weir_error_message(), "open source file") != NULL)
        test_skip("NVRTC is installed without those headers");
    ASSERT_OK(status);
    free(code.data);
}

/* Each cut is a block of exactly its size, so that a sanitizer sees a read past it. */
static void refuse_cuts(const wr_toolchain *toolchain, const char *arch, const void *code,
                        size_t size, size_t longest)
{
    ASSERT_OK(toolchain->check_image(code, size, arch));
    for (size_t kept = 1; kept <= longest; kept++) {
        void *cut = memcpy(test_alloc(0, WEIR_MEMORY_PAGEABLE, kept), code, kept);

        ASSERT_MSG(toolchain->check_image(cut, kept, arch) == WEIR_ERR_INVALID_IMAGE,
                   "%zu of %zu bytes pass", kept, size);
        free(cut);
    }
    for (size_t percent = 10; percent <= 90; percent += 5) {
        void *padded = memset(test_alloc(0, WEIR_MEMORY_PAGEABLE, size), 0, size);

        memcpy(padded, code, size * percent / 100);
        ASSERT_MSG(longest < size - 1 || toolchain->check_image(padded, size, arch) != WEIR_OK,
                   "%zu%% padded with zeros passes", percent);
        free(padded);
    }
}

static void refuse_on(const wr_toolchain *toolchain, wr_bytes code, const char *made_for,
                      const char *device)
{
    ASSERT_STATUS(toolchain->check_image(code.data, code.size, device), WEIR_ERR_INVALID_IMAGE);
    ASSERT_MESSAGE(made_for);
    ASSERT_MESSAGE(device);
}

TEST(kernel_vendor, cubins_and_ptx_are_checked, NEEDS_NOTHING)
{
    const wr_toolchain *toolchain = with_compiler(false);
    wr_bytes cubin = compile(toolchain, "sm_80", "tests/kernels/answer.cu");
    wr_bytes ptx = compile(toolchain, "compute_80", "tests/kernels/answer.cu");

    refuse_cuts(toolchain, "sm_86", cubin.data, cubin.size, cubin.size - 1);
    refuse_on(toolchain, cubin, "sm_80", "sm_75");
    refuse_on(toolchain, cubin, "sm_80", "sm_90");

    ASSERT_OK(toolchain->check_image(ptx.data, strlen(ptx.data), "sm_120"));
    refuse_on(toolchain, ptx, "sm_80", "sm_75");
    ASSERT_STATUS(toolchain->check_image(ptx.data, strlen(ptx.data) - 10, "sm_80"),
                  WEIR_ERR_INVALID_IMAGE);
    free(cubin.data);
    free(ptx.data);
}

TEST(kernel_vendor, brackets_in_ptx_comments_do_not_count, NEEDS_NOTHING)
{
    static const struct {
        const char *ending;
        weir_status status;
    } cases[] = {{"// {\n", WEIR_OK},
                 {"/* {\n( */", WEIR_OK},
                 {"/*/ { */", WEIR_OK},
                 {"/", WEIR_OK},
                 {"//\n{", WEIR_ERR_INVALID_IMAGE},
                 {"/**/{", WEIR_ERR_INVALID_IMAGE},
                 {"/ {", WEIR_ERR_INVALID_IMAGE}};
    const wr_toolchain *toolchain = with_compiler(false);

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *ptx = test_format(".version 8.0\n.target sm_80\n%s", cases[i].ending);

        ASSERT_STATUS(toolchain->check_image(ptx, strlen(ptx), "sm_80"), cases[i].status);
    }
}

TEST(kernel_vendor, a_gpu_newer_than_nvrtc_gets_ptx, NEEDS_NOTHING)
{
    const wr_toolchain *toolchain = with_compiler(false);
    wr_bytes code = compile(toolchain, "sm_990", "tests/kernels/answer.cu");

    ASSERT_CONTAINS(code.data, ".entry answer");
    ASSERT_OK(toolchain->check_image(code.data, code.size, "sm_990"));
    free(code.data);
}

TEST(kernel_vendor, a_fatbin_from_nvcc_is_checked, NEEDS_NOTHING)
{
    const wr_toolchain *toolchain = with_compiler(false);
    const char *path = test_build_path("tests/kernels/answer.fatbin");
    wr_bytes fatbin;

    if (!file_exists(path))
        test_skip("no nvcc");
    fatbin.data = (void *)test_read_file(path, &fatbin.size);
    refuse_cuts(toolchain, "sm_90", fatbin.data, fatbin.size, fatbin.size - 1);
    refuse_on(toolchain, fatbin, "compute_75", "sm_70");
}

TEST(kernel_vendor, weir_cc_makes_one_image_for_both_vendors, NEEDS_NOTHING)
{
    const wr_toolchain *amd = with_compiler(true), *nvidia = with_compiler(false);
    weir_image image = image_from(ANSWER("1"), WORDS("--arch=gfx90a", "-arch", "sm_80",
                                                     "--offload-arch=gfx1030", "-O3", "-g"));
    weir_image code;

    ASSERT_OK(wr_image_select(amd, "gfx90a", image, 0, &code));
    ASSERT_OK(wr_image_select(amd, "gfx1030", image, 0, &code));
    ASSERT_OK(wr_image_select(nvidia, "sm_86", image, 0, &code));
    ASSERT_STATUS(wr_image_select(amd, "gfx908", image, 0, &code), WEIR_ERR_INVALID_IMAGE);
    ASSERT_MESSAGE("gfx90a (hip), sm_80 (cuda), gfx1030 (hip)");
}

#ifdef WITH_AMD
TEST(kernel_amd, code_objects_are_checked, NEEDS_NOTHING)
{
    const wr_toolchain *toolchain = with_compiler(true);
    wr_bytes code = compile(toolchain, "gfx90a", "tests/kernels/answer.cu");

    refuse_cuts(toolchain, "gfx90a", code.data, code.size, code.size - 1);
    refuse_on(toolchain, code, "gfx90a", "gfx908");
    free(code.data);
}

/* Lays out a bundle as clang-offload-bundler does. */
static wr_bytes bundle_of(const char *const *ids, const wr_bytes *codes, size_t count)
{
    size_t row = 32, offset = 512, size = offset;

    for (size_t i = 0; i < count; i++)
        size += codes[i].size;
    char *bundle = memset(test_alloc(0, WEIR_MEMORY_PAGEABLE, size), 0, size);
    snprintf(bundle, row, "__CLANG_OFFLOAD_BUNDLE__");
    wr_put_le(bundle, 24, 8, count);
    for (size_t i = 0; i < count; i++) {
        wr_put_le(bundle, row, 8, offset);
        wr_put_le(bundle, row + 8, 8, codes[i].size);
        wr_put_le(bundle, row + 16, 8, strlen(ids[i]));
        row += 24 + (size_t)snprintf(bundle + row + 24, 64, "%s", ids[i]);
        memcpy(bundle + offset, codes[i].data, codes[i].size);
        offset += codes[i].size;
    }
    return (wr_bytes){bundle, size};
}

TEST(kernel_amd, a_bundle_gives_the_code_for_the_devices_features, NEEDS_NOTHING)
{
    const wr_toolchain *toolchain = with_compiler(true);
    const char *const ids[] = {"host-x86_64-unknown-linux",
                               "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+",
                               "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-"};
    const wr_bytes codes[] = {{"", 0},
                              compile(toolchain, "gfx90a:xnack+", "tests/kernels/answer.cu"),
                              compile(toolchain, "gfx90a:xnack-", "tests/kernels/answer.cu")};
    wr_bytes bundle = bundle_of(ids, codes, COUNT_OF(ids));
    weir_image code;

    ASSERT_OK(wr_hip_pick_code(bundle.data, bundle.size, "gfx90a:sramecc+:xnack-", &code));
    ASSERT(code.size == codes[2].size && memcmp(code.data, codes[2].data, code.size) == 0);
    refuse_on(toolchain, bundle, "gfx90a:xnack+", "gfx1030");
    refuse_on(toolchain, codes[1], "gfx90a:xnack+", "gfx90a:sramecc+:xnack-");
    refuse_cuts(toolchain, "gfx90a:xnack-", bundle.data, bundle.size, bundle.size - 1);
    free(codes[1].data);
    free(codes[2].data);
    free(bundle.data);
}

TEST(kernel_amd, a_compressed_bundle_that_is_cut_is_refused, NEEDS_NOTHING)
{
    unsigned char header[64] = {'C', 'C', 'O', 'B', 2, 0, 1, 0, sizeof(header) + 1};

    ASSERT_STATUS(wr_hip_check_image(header, sizeof(header), "gfx90a"), WEIR_ERR_INVALID_IMAGE);
    ASSERT_STATUS(wr_hip_check_image(header, 6, "gfx90a"), WEIR_ERR_INVALID_IMAGE);
}

static weir_status compile_text(const char *source, const char *arch, bool relocatable,
                                wr_bytes *code)
{
    wr_compile_job job;

    ASSERT_OK(wr_job_make(source, NULL, NULL, &job));
    job.arch = arch;
    job.relocatable = relocatable;
    weir_status status = wr_hip_toolchain.compile(&job, code);
    wr_job_free(&job);
    return status;
}

/* Up to ROCm 6 the runtime's library held hipRTC, and from 7 it does not. */
TEST(kernel_amd, the_built_in_kernels_compile_beside_a_started_runtime, NEEDS_NOTHING)
{
    int devices;

    setenv("WEIR_BACKEND", "hip", 1);
    weir_status started = weir_device_count(&devices);
    ASSERT(started == WEIR_OK || started == WEIR_ERR_NO_DEVICE);
    with_compiler(true);
    for (const char *const *arch = amd_archs; *arch != NULL; arch++) {
        wr_bytes code;

        ASSERT_OK(compile_text(wr_builtin_source(), *arch, false, &code));
        ASSERT_OK(wr_hip_check_image(code.data, code.size, *arch));
        free(code.data);
    }
}

TEST(kernel_amd, relocatable_code_is_checked_and_linked, NEEDS_NOTHING)
{
    const wr_toolchain *toolchain = with_compiler(true);
    wr_bytes caller, callee, linked;
    wr_signatures all = {0};
    wr_parameters list = {0};

    if (compile_text(
            "extern __device__ int base;\n__device__ int triple(int);\n" ANSWER("triple(base)"),
            "gfx90a", true, &caller) == WEIR_ERR_UNSUPPORTED) {
        ASSERT_MESSAGE("no linker");
        ASSERT_STATUS(wr_hip_link("gfx90a", &(weir_image){"", 1}, 1, &linked),
                      WEIR_ERR_UNSUPPORTED);
        test_skip("this ROCm has no linker");
    }
    ASSERT_OK(compile_text(
        "__device__ int base = 5;\n__device__ int triple(int x) { return 3 * sinf(x); }", "gfx90a",
        true, &callee));
    refuse_cuts(toolchain, "gfx90a", callee.data, callee.size, callee.size - 4);

    const weir_image images[] = {
        {caller.data, caller.size}, {callee.data, callee.size}, {callee.data, callee.size}};
    ASSERT_OK(wr_hip_link("gfx90a", images, 2, &linked));
    ASSERT_OK(wr_hip_check_image(linked.data, linked.size, "gfx90a"));
    ASSERT_OK(
        wr_signatures_read(wr_hip_read_signatures, (weir_image){linked.data, linked.size}, &all));
    ASSERT_OK(wr_signatures_copy(&all, "answer", &list));
    wr_signatures_free(&all);
    ASSERT_EQ(list.count, 1);
    free(list.items);
    free(linked.data);
    ASSERT_STATUS(wr_hip_link("gfx90a", images, 1, &linked), WEIR_ERR_COMPILE);
    ASSERT_MESSAGE("triple");
    ASSERT_STATUS(wr_hip_link("gfx90a", images, 3, &linked), WEIR_ERR_COMPILE);
    free(caller.data);
    free(callee.data);
}

TEST(kernel_amd, amd_metadata_tells_the_parameters, NEEDS_NOTHING)
{
    check_parameters(with_compiler(true), "gfx90a", wr_hip_read_signatures);
}
#endif
