/* Bundles and code objects on which ROCm would abort or crash never reach it. */
#include "double.h"

#define TRIPLE "amdgcn-amd-amdhsa--"
/* A code object's metadata is MessagePack, in which a short string follows its length + 0240. */
#define TARGET_GFX1030 "\255amdhsa.target\272" TRIPLE "gfx1030"

enum { MAX_BYTES = 4096, CODE_AT = 1024 };

struct image {
    _Alignas(8) char bytes[MAX_BYTES];
    size_t size;
};

/* The double's hipRTC puts the source in an ELF file as it is. */
static size_t compile(const char *source, char *code)
{
    int (*create)(void **, const char *, const char *, int, const char **, const char **) =
        test_double_symbol("hiprtcCreateProgram");
    int (*build)(void *, int, const char **) = test_double_symbol("hiprtcCompileProgram");
    int (*get_size)(void *, size_t *) = test_double_symbol("hiprtcGetCodeSize");
    int (*get_code)(void *, char *) = test_double_symbol("hiprtcGetCode");
    int (*destroy)(void **) = test_double_symbol("hiprtcDestroyProgram");
    void *program;
    size_t size;

    ASSERT_VENDOR_OK(create(&program, source, "k.hip", 0, NULL, NULL));
    ASSERT_VENDOR_OK(build(program, 0, NULL));
    ASSERT_VENDOR_OK(get_size(program, &size));
    ASSERT_VENDOR_OK(get_code(program, code));
    ASSERT_VENDOR_OK(destroy(&program));
    return size;
}

static char *put(char *at, const void *bytes, size_t size)
{
    return (char *)memcpy(at, bytes, size) + size;
}

/* The code for targets[i] has one kernel, named "k" and i. */
static struct image bundle(const char *const *targets, uint64_t count)
{
    struct image made = {.size = CODE_AT};
    char *row = put(stpcpy(made.bytes, "__CLANG_OFFLOAD_BUNDLE__"), &count, sizeof(count));

    for (size_t i = 0; i < count; i++) {
        const char *id = test_format("hipv4-" TRIPLE "%s", targets[i]);
        size_t size = compile(test_format("void k%zu()", i), made.bytes + made.size);
        uint64_t fields[] = {made.size, size, strlen(id)};

        row = put(put(row, fields, sizeof(fields)), id, strlen(id));
        made.size += size;
    }
    return made;
}

/* The double's device is gfx90a:sramecc+:xnack-. */
TEST(amd_image, a_bundle_gives_the_code_that_suits_the_devices_features, NEEDS_HIP_DOUBLE)
{
    static const char *const targets[] = {"gfx1030", "gfx90a:xnack+", "gfx90a:xnack-"};
    struct image image = bundle(targets, 3);
    weir_module module;
    weir_kernel kernel;

    ASSERT_REFUSED(WEIR_ERR_INVALID_IMAGE, weir_module_load, 0, image.bytes, image.size - 1,
                   &module);
    ASSERT_OK(weir_module_load(0, image.bytes, image.size, &module));
    memset(&image, 0, sizeof(image)); /* ROCm keeps no copy, so weir must */
    ASSERT_OK(weir_module_kernel(module, "k2", &kernel));

    for (size_t count = 1; count <= 2; count++) {
        image = bundle(targets, count);
        ASSERT_REFUSED(WEIR_ERR_INVALID_IMAGE, weir_module_load, 0, image.bytes, image.size,
                       &module);
        ASSERT_MESSAGE(targets[count - 1]);
        ASSERT_MESSAGE("the device is gfx90a");
    }
}

TEST(amd_image, a_code_object_for_another_gpu_names_both, NEEDS_HIP_DOUBLE)
{
    struct image image;
    weir_module module;

    image.size = compile(TARGET_GFX1030, image.bytes);
    ASSERT_REFUSED(WEIR_ERR_INVALID_IMAGE, weir_module_load, 0, image.bytes, image.size, &module);
    ASSERT_MESSAGE("is for gfx1030, but the device is gfx90a");
}

TEST(amd_image, a_kernel_with_parameters_is_not_launched_without_arguments, NEEDS_HIP_DOUBLE)
{
    const weir_dim3 one = {1, 1, 1};
    weir_kernel kernel = test_kernel(0, "__global__ void k(int)", "k");

    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_launch, kernel, one, one, 0, NULL, NULL);
    ASSERT_OK(weir_launch(kernel, one, one, 0, (void *[]){&(int){1}}, NULL));
}
