/* The host backend's images: what is refused before the loader sees it, and linking. */
#include "tests/support/harness.h"

#include "host/kernel/kernels.h"
#include "toolchain/host/image.h"
#include "toolchain/toolchain.h"

static wr_bytes compile(const char *source, bool relocatable)
{
    wr_compile_job job = {.source = source, .name = "k.cu", .relocatable = relocatable};
    wr_bytes image;

    ASSERT_OK(wr_host_toolchain.compile(&job, &image));
    return image;
}

static weir_status check(const void *image, size_t size)
{
    return wr_host_toolchain.check_image(image, size, "");
}

TEST(host_image, any_cut_or_changed_byte_is_refused, NEEDS_NOTHING)
{
    wr_bytes image = compile("extern \"C\" __global__ void k() {}", true);
    unsigned char *bytes = image.data;

    ASSERT_OK(check(bytes, image.size));
    for (size_t at = 0; at < image.size; at++) {
        ASSERT_STATUS(check(bytes, at), WEIR_ERR_INVALID_IMAGE);
        bytes[at] ^= 0x10;
        ASSERT_STATUS(check(bytes, image.size), WEIR_ERR_INVALID_IMAGE);
        bytes[at] ^= 0x10;
    }
    bytes[8]++;
    ASSERT_STATUS(check(bytes, image.size), WEIR_ERR_INVALID_IMAGE);
    ASSERT_MESSAGE("has format 2");
    free(bytes);
}

TEST(host_image, code_for_another_processor_names_both, NEEDS_NOTHING)
{
    wr_bytes image = compile("", true), foreign;
    wr_host_image opened;

    ASSERT_OK(wr_host_image_open(image.data, image.size, &opened));
    wr_elf_header *header = (void *)((char *)image.data + WR_HOST_IMAGE_HEADER);
    bool on_arm = header->e_machine == EM_AARCH64;
    header->e_machine = on_arm ? EM_X86_64 : EM_AARCH64;
    ASSERT_OK(wr_host_image_make((wr_bytes){header, opened.code.size}, (wr_bytes){0}, &foreign));
    ASSERT_STATUS(check(foreign.data, foreign.size), WEIR_ERR_INVALID_IMAGE);
    ASSERT_MESSAGE(on_arm ? "is for x86_64" : "is for aarch64");
    ASSERT_MESSAGE(wr_elf_processor());
    free(foreign.data);
    free(image.data);
}

TEST(host_image, linking_counts_shared_memory_across_images, NEEDS_NOTHING)
{
    wr_bytes caller = compile("__device__ int swap(int);\n"
                              "extern \"C\" __global__ void k(int *p) { *p = swap(*p); }\n"
                              "extern \"C\" __global__ void k2(int *p) { *p = 0; }",
                              true);
    wr_bytes callee = compile("__device__ int swap(int x) { __shared__ int s[250];\n"
                              "  s[threadIdx.x] = x; __syncthreads(); return s[x]; }",
                              true);
    weir_image parts[] = {{caller.data, caller.size}, {callee.data, callee.size}, {0}};
    wr_bytes linked, other;
    wr_host_image opened;
    void *module;

    ASSERT_OK(wr_host_kernels.link(0, "", parts, 2, &linked));
    ASSERT_OK(wr_host_image_open(linked.data, linked.size, &opened));
    wr_shared_need need = {0};
    size_t total = 0;
    while (wr_host_image_next_need(&opened, &need))
        total += *need.symbol == 'k' ? need.bytes * need.symbol_length : 0;
    ASSERT_EQ(total, 1000); /* for k, and nothing for k2 */

    ASSERT_STATUS(wr_host_kernels.link(0, "", parts, 1, &other), WEIR_ERR_COMPILE);
    ASSERT_MESSAGE("swap");
    parts[2] = (weir_image){linked.data, linked.size};
    ASSERT_STATUS(wr_host_kernels.link(0, "", parts, 3, &other), WEIR_ERR_INVALID_IMAGE);
    ASSERT_MESSAGE("image 2 is not relocatable");
    ASSERT_STATUS(wr_host_kernels.load(0, caller.data, caller.size, &module),
                  WEIR_ERR_INVALID_IMAGE);
    ASSERT_MESSAGE("weir_module_link");
    wr_host_kernels_stop();
    free(caller.data);
    free(callee.data);
    free(linked.data);
}
