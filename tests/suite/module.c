/* Loading, linking and unloading. */
#include "kernel_support.h"

#include <sys/mman.h>
#include <unistd.h>

static weir_module load(weir_image image)
{
    weir_module module;

    ASSERT_OK(weir_module_load(0, image.data, image.size, &module));
    return module;
}

static uint64_t field_at(weir_image image, size_t offset)
{
    uint64_t value;

    memcpy(&value, (const char *)image.data + offset, sizeof(value));
    return value;
}

/* The first member, found by the layout in docs/kernels.md. */
static weir_image vendor_code_in(weir_image image)
{
    return (weir_image){(const char *)image.data + field_at(image, 24 + 88),
                        field_at(image, 24 + 96)};
}

static bool is_nvidia(void)
{
    return strncmp(device_arch(), "sm_", 3) == 0;
}

TEST(module, an_image_loads_from_memory_that_then_goes_and_from_a_file, NEEDS_KERNELS)
{
    weir_image image = image_from(ANSWER("VALUE"), WORDS("-DVALUE=42"));
    const weir_image forms[] = {image, vendor_code_in(image)};
    const char *path = test_scratch_path("an image");
    weir_module module;

    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        char *buffer = test_alloc(0, WEIR_MEMORY_PAGEABLE, forms[i].size + 1);

        memcpy(buffer + 1, forms[i].data, forms[i].size);
        module = load((weir_image){buffer + 1, forms[i].size});
        memset(buffer, 0xee, forms[i].size + 1);
        test_free(buffer);
        ASSERT_EQ(answer_of(module), 42);

        test_write_file(path, forms[i].data, forms[i].size);
        ASSERT_OK(weir_module_load_file(0, path, &module));
        ASSERT_EQ(answer_of(module), 42);
    }
}

TEST(module, a_file_that_is_no_image_is_named, NEEDS_NOTHING)
{
    weir_module module = NULL;

    ASSERT_STATUS(weir_module_load_file(0, test_scratch_path("absent.img"), &module),
                  WEIR_ERR_NOT_FOUND);
    ASSERT_MESSAGE("absent.img");
    ASSERT_STATUS(weir_module_load_file(0, test_scratch_path("."), &module),
                  WEIR_ERR_INVALID_VALUE);
    ASSERT_STATUS(weir_module_load_file(0, scratch_file("empty.img", ""), &module),
                  WEIR_ERR_INVALID_IMAGE);
    ASSERT_STATUS(weir_module_load_file(0, scratch_file("source.cu", ANSWER("1")), &module),
                  WEIR_ERR_INVALID_IMAGE);
    ASSERT_MESSAGE("source.cu");
    ASSERT(module == NULL);
}

/* Each cut ends where an inaccessible page starts, so reading past it is a crash. */
static void refuse_every_cut(weir_image image)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), room = (image.size / page + 1) * page;
    char *area =
        mmap(NULL, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    weir_module module;

    ASSERT(area != MAP_FAILED && mprotect(area + room, page, PROT_NONE) == 0);
    for (size_t size = 0; size < image.size;
         size += size < 200 || image.size - size < 200 ? 1 : 97) {
        memcpy(area + room - size, image.data, size);
        ASSERT_STATUS(weir_module_load(0, area + room - size, size, &module),
                      WEIR_ERR_INVALID_IMAGE);
    }
    munmap(area, room + page);
}

TEST(module, an_image_that_is_cut_or_damaged_is_refused, NEEDS_KERNELS)
{
    weir_image image = image_from(ANSWER("1"), NULL);
    char *copy = memcpy(test_alloc(0, WEIR_MEMORY_PAGEABLE, image.size), image.data, image.size);
    weir_module module;

    refuse_every_cut(image);
    refuse_every_cut(vendor_code_in(image));
    for (size_t at = 0; at < image.size; at += at < 200 ? 1 : 211) {
        copy[at] ^= 0x10;
        ASSERT_STATUS(weir_module_load(0, copy, image.size, &module), WEIR_ERR_INVALID_IMAGE);
        copy[at] ^= 0x10;
    }
    ASSERT_EQ(answer_of(load((weir_image){copy, image.size})), 1);
    test_free(copy);
}

TEST(module, an_image_for_another_gpu_names_both, NEEDS_NOTHING)
{
    weir_module module;

    ASSERT_STATUS(weir_module_load_file(0, test_source_path("tests/kernels/version1.img"), &module),
                  WEIR_ERR_INVALID_IMAGE);
    ASSERT_MESSAGE("sm_110");
    ASSERT_MESSAGE("gfx803");
    ASSERT_MESSAGE(device_arch());
}

TEST(module, ptx_loads_and_links_without_a_final_nul, NEEDS_KERNELS | NEEDS_GPU)
{
    if (!is_nvidia())
        test_skip("PTX is NVIDIA's");

    const char *arch = test_format("--arch=compute_%s", device_arch() + strlen("sm_"));
    const char *backend = test_format("--backend=%s", test_machine.backend);
    weir_image whole = image_from(ANSWER("7"), WORDS(backend, arch)), ptx = vendor_code_in(whole);
    weir_module module;

    ptx.size = strlen(ptx.data);
    ASSERT_EQ(answer_of(load(whole)), 7);
    ASSERT_EQ(answer_of(load(ptx)), 7);
    ASSERT_OK(weir_module_link(0, &ptx, 1, &module));
    ASSERT_EQ(answer_of(module), 7);

    const char *bad = ".version 7.0\n.target sm_70\n.address_size 64\n.entry k() { nonsense; }\n";
    ASSERT_STATUS(weir_module_load(0, bad, strlen(bad), &module), WEIR_ERR_INVALID_IMAGE);
    ASSERT_MESSAGE("line 4");
}

TEST(module, a_fatbin_from_nvcc_loads, NEEDS_KERNELS | NEEDS_GPU)
{
    const char *path = test_build_path("tests/kernels/answer.fatbin");
    weir_module module;

    if (!is_nvidia() || !file_exists(path))
        test_skip("needs nvcc and an NVIDIA GPU");
    ASSERT_OK(weir_module_load_file(0, path, &module));
    ASSERT_EQ(answer_of(module), 42);
}

TEST(module, linked_images_share_functions_and_variables, NEEDS_KERNELS)
{
    const char *user = "extern __device__ int base;\n__device__ int triple(int);\n" //
        ANSWER("triple(base) + 1");
    const char *library =
        "__device__ int base = 5;\n__device__ int triple(int x) { return 3 * x; }\n";
    weir_module module = NULL;
    void *base;

    struct test_child probe = run_weir_cc(WORDS("-c", "--backend", test_machine.backend, "--arch",
                                                device_arch(), "-o", "/dev/null", "/dev/null"));
    if (strstr(probe.output, "has no linker") != NULL)
        test_skip("this ROCm has no linker");

    const weir_image images[] = {image_from(user, WORDS("-c")), image_from(library, WORDS("-c")),
                                 image_from(ANSWER("1"), NULL)};
    ASSERT_STATUS(weir_module_link(0, images, 1, &module), WEIR_ERR_COMPILE);
    ASSERT_MESSAGE("triple");
    ASSERT_STATUS(weir_module_link(0, images, 3, &module), WEIR_ERR_INVALID_IMAGE);
    ASSERT_MESSAGE("image 2");
    ASSERT_STATUS(weir_module_link(0, images, 0, &module), WEIR_ERR_INVALID_VALUE);
    ASSERT_STATUS(weir_module_load(0, images[0].data, images[0].size, &module),
                  WEIR_ERR_INVALID_IMAGE);
    ASSERT_MESSAGE("weir_module_link");
    ASSERT(module == NULL);

    ASSERT_OK(weir_module_link(0, images, 2, &module));
    ASSERT_OK(weir_module_global(module, "base", &base, NULL));
    ASSERT_OK(weir_memcpy(base, &(int){100}, sizeof(int)));
    ASSERT_EQ(answer_of(module), 301);
}

TEST(module, look_ups_repeat_and_name_what_is_missing, NEEDS_KERNELS)
{
    weir_module module = module_from_file("tests/kernels/language.cu", NULL);
    const char *const missing[] = {"absent", "", "Nothing"};
    weir_kernel kernel = NULL;
    void *ptr = NULL;

    ASSERT(kernel_of(module, "nothing") == kernel_of(module, "nothing"));
    ASSERT(kernel_of(module, "nothing") != kernel_of(module, "locate"));
    for (size_t i = 0; i < COUNT_OF(missing); i++) {
        ASSERT_STATUS(weir_module_kernel(module, missing[i], &kernel), WEIR_ERR_NOT_FOUND);
        ASSERT_MESSAGE(test_format("\"%s\"", missing[i]));
        ASSERT_STATUS(weir_module_global(module, missing[i], &ptr, NULL), WEIR_ERR_NOT_FOUND);
    }
    ASSERT_STATUS(weir_module_kernel(module, "counter", &kernel), WEIR_ERR_NOT_FOUND);
    ASSERT(kernel == NULL && ptr == NULL);
}

TEST(module, unload_waits_for_kernels_and_ends_their_handles, NEEDS_KERNELS | NEEDS_HOLDS)
{
    weir_module module = module_from_file("tests/kernels/language.cu", NULL);
    weir_kernel kernel = kernel_of(module, "bounded");
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    int *count = test_alloc(0, WEIR_MEMORY_PINNED, sizeof(int));
    struct test_delayed_release release;
    struct test_hold hold;

    *count = 0;
    test_hold(&hold, stream);
    ASSERT_OK(weir_launch(kernel, LINE_OF(1), LINE_OF(1), 0, ARGS(&count), stream));
    test_release_soon(&release, &hold);
    ASSERT_OK(weir_module_unload(module));
    ASSERT(test_released_by_now(&release));
    ASSERT_EQ(*count, 1);

    ASSERT_STATUS(weir_launch(kernel, LINE_OF(1), LINE_OF(1), 0, ARGS(&count), stream),
                  WEIR_ERR_INVALID_HANDLE);
    ASSERT_STATUS(weir_module_kernel(module, "bounded", &kernel), WEIR_ERR_INVALID_HANDLE);
    ASSERT_STATUS(weir_module_unload(module), WEIR_ERR_INVALID_HANDLE);
    ASSERT_OK(weir_module_unload(NULL));
}

static void compile_run_and_unload(int index, void *unused)
{
    const char *const values[] = {"-DVALUE=0", "-DVALUE=1"};

    (void)unused;
    for (int round = 0; round < 3; round++)
        ASSERT_EQ(answer_from(ANSWER("VALUE"), "k.cu", WORDS(values[index % 2])), index % 2);
}

TEST(module, new_threads_compile_run_and_unload_at_once, NEEDS_KERNELS)
{
    test_on_threads(6, compile_run_and_unload, NULL);
}
