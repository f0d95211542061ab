/* How the host backend uses the system's compiler, and what it refuses. */
#include "tests/support/harness.h"

#include <dirent.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define STORE "extern \"C\" __global__ void store(int *out) { *out = VALUE; }\n"
#define STORE_7 "#define VALUE 7\n" STORE

static int stored_by(weir_module module)
{
    int *on_device = test_alloc(0, WEIR_MEMORY_DEVICE, sizeof(int)), value;
    weir_dim3 one = {1, 1, 1};
    weir_kernel kernel;

    ASSERT_OK(weir_module_kernel(module, "store", &kernel));
    ASSERT_OK(weir_launch(kernel, one, one, 0, (void *[]){&on_device}, NULL));
    ASSERT_OK(weir_memcpy(&value, on_device, sizeof(value)));
    return value;
}

static void assert_refused(const char *source, const char *place, const char *problem)
{
    weir_module module = NULL;

    ASSERT_STATUS(weir_module_compile(0, source, "my kernels.cu", NULL, &module), WEIR_ERR_COMPILE);
    ASSERT_MESSAGE(place);
    ASSERT_MESSAGE(problem);
    ASSERT(module == NULL);
}

static void use_compiler(const char *script)
{
    const char *path = test_scratch_path("a compiler");

    test_write_file(path, script, strlen(script));
    ASSERT_EQ(chmod(path, S_IRWXU), 0);
    setenv("WEIR_HOST_CXX", path, 1);
}

TEST(host_kernel_compile, what_cannot_run_is_named_with_its_line, NEEDS_HOST)
{
    assert_refused("\n__device__ void f() {\n asm volatile(\"bar.sync 0;\"); }",
                   "my kernels.cu:3:", "inline PTX");
    assert_refused("\n__global__ void k(cudaTextureObject_t t) {}", "my kernels.cu:2:", "textures");
    assert_refused("texture<float, 2> image;", "my kernels.cu:1:", "textures");
    assert_refused("__global__ void k() {}\nvoid f() { k<<<1, 1>>>(); }",
                   "my kernels.cu:2:", "<<<>>>");
    assert_refused("\n#include <mma.h>", "my kernels.cu:2", "no tensor cores");
    assert_refused("\n\n__global__ int k() { return 1; }", "my kernels.cu:3", "void");
    assert_refused("__device__ int lost(); __global__ void k() { lost(); }", "do not link", "lost");
}

TEST(host_kernel_compile, host_code_in_the_file_is_left_out, NEEDS_HOST | NEEDS_HEAVY)
{
    const char *const host_code[] = {
        "struct list { int *p = new int[4]; ~list() { delete[] p; } } all;",
        "#include <iostream>\nint elsewhere(FILE *);\nvoid f() { if (elsewhere(stdin)) throw 1; }"};

    for (size_t i = 0; i < COUNT_OF(host_code); i++) {
        weir_module module =
            test_module(0, test_format("%s\n__device__ int unused;\n" STORE, host_code[i]),
                        (const char *const[]){"-DVALUE=5", NULL});
        void *ptr;

        ASSERT_OK(weir_module_global(module, "unused", &ptr, NULL));
        ASSERT_EQ(stored_by(module), 5);
    }
}

TEST(host_kernel_compile, lines_survive_the_rewriting, NEEDS_HOST)
{
    assert_refused("extern \"C\" __global__ void\n__launch_bounds__(\n64)\nk(int a,\nint b) {\n"
                   "extern __shared__\nint s[];\n}\nint x = unknown_name;",
                   "my kernels.cu:9:", "unknown_name");
}

TEST(host_kernel_compile, a_name_stays_text, NEEDS_HOST)
{
    const char *name = "-o \"$(x)\" \\ ?\?/ \xc3\xa9\n#error injected\n.cu";
    weir_module module;

    ASSERT_OK(weir_module_compile(0, STORE_7, name, NULL, &module));
    ASSERT_EQ(stored_by(module), 7);
    ASSERT_STATUS(weir_module_compile(0, "texture<int, 1> t;", name, NULL, &module),
                  WEIR_ERR_COMPILE);
    ASSERT_MESSAGE(name);
}

TEST(host_kernel_compile, the_standard_library_and_own_overloads_can_be_used, NEEDS_HOST)
{
    const char *source =
        "#include <math.h>\n#include <cmath>\n#include <algorithm>\n"
        "#include <cassert>\n#include <stdlib.h>\n#include <time.h>\n"
        "using namespace std;\n"
        "__device__ double atomicAdd(double *, double) { return 100; }\n"
        "__device__ int max(int a, int b) { asm(\"\" ::: \"memory\"); return b; }\n"
        "#define VALUE (assert(out), atomicAdd((double *)out, 1.0) + max(30, 20) +"
        " min(sqrt(9.0f), 4.0f) + std::abs(-1000))\n" STORE;

    ASSERT_EQ(stored_by(test_module(0, source, NULL)), 1123);
}

TEST(host_kernel_compile, the_oldest_standard_and_strict_warnings_work, NEEDS_HOST)
{
    const char *options[] = {"-std=c++11", "-Wall", "-Wextra", "-pedantic", "-Werror", NULL};

    ASSERT_EQ(stored_by(test_module(0, STORE_7, options)), 7);
}

TEST(host_kernel_compile, macros_do_not_reach_the_prelude, NEEDS_HOST)
{
    const char *options[] = {
        "-DT=int", "-Dvalue=9", "-Dx", "-DNDEBUG", "-DVALUE=(assert(0), T(value))", NULL};

    ASSERT_EQ(stored_by(test_module(0, STORE, options)), 9);
}

TEST(host_kernel_compile, only_the_sources_own_names_are_found, NEEDS_HOST)
{
    weir_module module = test_module(0, "__global__ void fill(int *) { printf(\"%d\", 1); }", NULL);
    weir_kernel kernel;
    size_t size;
    void *ptr;

    ASSERT_OK(weir_module_kernel(module, "_Z4fillPi", &kernel));
    /* Neither the C library's names nor those of the module's own support are the user's. */
    ASSERT_STATUS(weir_module_kernel(module, "printf", &kernel), WEIR_ERR_NOT_FOUND);
    ASSERT_STATUS(weir_module_kernel(module, "__weir_barrier", &kernel), WEIR_ERR_NOT_FOUND);
    ASSERT_STATUS(weir_module_global(module, "stdout", &ptr, &size), WEIR_ERR_NOT_FOUND);
    ASSERT_STATUS(weir_module_global(module, "threadIdx", &ptr, &size), WEIR_ERR_NOT_FOUND);
    ASSERT_STATUS(weir_module_global(module, "__weir_module", &ptr, &size), WEIR_ERR_NOT_FOUND);
}

TEST(host_kernel_compile, it_works_while_sigchld_is_ignored, NEEDS_HOST)
{
    setenv("WEIR_CACHE_DIR", "off", 1);
    (void)signal(SIGCHLD, SIG_IGN);
    ASSERT_EQ(stored_by(test_module(0, STORE_7, NULL)), 7);
    assert_refused("int x = ;", "my kernels.cu:1", "error");
    assert_refused("#error stop here", "my kernels.cu:1", "stop here");
}

TEST(host_kernel_compile, no_temporary_file_is_left, NEEDS_HOST)
{
    const char *folder = test_scratch_path("temporary files");
    int entries = 0;

    ASSERT_EQ(mkdir(folder, S_IRWXU), 0);
    setenv("TMPDIR", folder, 1);
    setenv("WEIR_CACHE_DIR", "off", 1);
    ASSERT_EQ(stored_by(test_module(0, STORE_7, NULL)), 7);
    assert_refused("int x = ;", "my kernels.cu:1", "error");
    use_compiler("#!/bin/sh\ntouch \"$TMPDIR/litter\"\necho \"$TMPDIR\"\nkill -9 $$\n");
    assert_refused(STORE_7, folder, "killed by signal 9");

    DIR *listing = opendir(folder);
    ASSERT(listing != NULL);
    while (readdir(listing) != NULL)
        entries++;
    closedir(listing);
    ASSERT_EQ(entries, 2);
}

TEST(host_kernel_compile, a_tmpdir_that_is_missing_is_passed_over, NEEDS_HOST)
{
    setenv("TMPDIR", test_scratch_path("missing"), 1);
    setenv("WEIR_CACHE_DIR", "off", 1);
    ASSERT_EQ(stored_by(test_module(0, STORE_7, NULL)), 7);
}

/* The loader expands $LIB, so it cannot open the file, as it cannot on a noexec mount. */
TEST(host_kernel_compile, modules_load_where_temporary_files_cannot_be_run, NEEDS_HOST)
{
    const char *folder = test_scratch_path("$LIB");

    ASSERT_EQ(mkdir(folder, S_IRWXU), 0);
    setenv("TMPDIR", folder, 1);
    weir_module first = test_module(0, STORE_7, NULL);
    weir_module second = test_module(0, "#define VALUE 8\n" STORE, NULL);
    ASSERT_EQ(stored_by(first), 7);
    ASSERT_EQ(stored_by(second), 8);
    ASSERT_CONTAINS(
        test_run_program((const char *[]){"cat", test_format("/proc/%d/maps", getpid()), NULL})
            .output,
        "memfd:weir-module");
}

TEST(host_kernel_compile, a_missing_or_useless_compiler_is_explained, NEEDS_HOST)
{
    setenv("WEIR_HOST_CXX", "no-such-compiler", 1);
    assert_refused(STORE_7, "no-such-compiler", "WEIR_HOST_CXX");
    use_compiler("#!/bin/sh\n");
    assert_refused(STORE_7, "a compiler", "made nothing");
}

/* The wrapper stays as it is, as ccache and the clusters' own do when a compiler is upgraded. */
TEST(host_kernel_compile, the_cache_follows_the_compiler_behind_a_wrapper, NEEDS_HOST)
{
    setenv("WEIR_CACHE_DIR", test_scratch_path("cache"), 1);
    use_compiler("#!/bin/sh\nexec " WEIR_HOST_CXX " \"-DVALUE=$VALUE\" \"$@\"\n");
    setenv("VALUE", "10", 1);
    ASSERT_EQ(stored_by(test_module(0, STORE, NULL)), 10);
    setenv("VALUE", "20", 1);
    ASSERT_EQ(stored_by(test_module(0, STORE, NULL)), 20);
}

TEST(host_kernel_compile, the_cache_sees_a_system_header_appear, NEEDS_HOST)
{
    const char *source = "#if __has_include(<site.h>)\n#define VALUE 2\n"
                         "#else\n#define VALUE 1\n#endif\n" STORE;

    setenv("WEIR_CACHE_DIR", test_scratch_path("cache"), 1);
    ASSERT_EQ(mkdir(test_scratch_path("system"), S_IRWXU), 0);
    setenv("CPLUS_INCLUDE_PATH", test_scratch_path("system"), 1);
    ASSERT_EQ(stored_by(test_module(0, source, NULL)), 1);
    test_write_file(test_scratch_path("system/site.h"), "\n", 1);
    ASSERT_EQ(stored_by(test_module(0, source, NULL)), 2);
}

TEST(host_kernel_compile, a_preload_does_not_reach_the_compiler, NEEDS_HOST)
{
    setenv("WEIR_CACHE_DIR", "off", 1);
    use_compiler("#!/bin/sh\nexec " WEIR_HOST_CXX " \"-DVALUE=7${LD_PRELOAD:+0}\" \"$@\"\n");
    setenv("LD_PRELOAD", "libm.so.6", 1);
    ASSERT_EQ(stored_by(test_module(0, STORE, NULL)), 7);
}

/* The first attempt stumbles over the types that nvcc gives unasked. */
TEST(host_kernel_compile, the_error_that_nvcc_would_give_is_the_one_shown, NEEDS_HOST)
{
    assert_refused("void report(cudaError_t, FILE *to);\n"
                   "__device__ int elsewhere(int);\n"
                   "__global__ void k(int *p) { *p = elsewhere(*p); }\n",
                   "do not link", "elsewhere(int)");
}

TEST(host_kernel_compile, each_load_has_its_own_variables, NEEDS_HOST)
{
    const char *source = "inline __device__ int next() { static int count; return ++count; }\n"
                         "#define VALUE next()\n" STORE;

    setenv("WEIR_CACHE_DIR", test_scratch_path("cache"), 1);
    weir_module first = test_module(0, source, NULL);
    ASSERT_EQ(stored_by(first), 1);
    for (int round = 0; round < 3; round++) {
        weir_module other = test_module(0, source, NULL);

        ASSERT_EQ(stored_by(other), 1);
        ASSERT_OK(weir_module_unload(other));
    }
    ASSERT_EQ(stored_by(first), 2);
}
