/* No image is read outside its bytes. The input serves as a whole image, and then as the code and
 * the table of one whose checksum is right. */
#include "toolchain/host/image.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static volatile size_t sink;

static void read_through(const void *data, size_t size)
{
    wr_host_image image;
    wr_elf_symbol symbol;
    weir_status status = wr_host_image_open(data, size, &image);

    if (status != WEIR_OK && status != WEIR_ERR_INVALID_IMAGE)
        abort();
    if (status != WEIR_OK)
        return;
    for (wr_shared_need need = {0}; wr_host_image_next_need(&image, &need);)
        sink = need.bytes + (size_t)need.symbol[need.symbol_length];
    sink = wr_elf_find(&image.code, "k", &symbol);
    for (size_t i = 0; i < image.code.symbol_count; i++)
        sink = strlen(wr_elf_symbol_at(&image.code, i).name);
    for (size_t i = 0; i < image.code.header.e_shnum; i++) {
        wr_elf_section section = wr_elf_section_at(&image.code, i);

        for (size_t k = 0; k < wr_elf_relocation_count(&section); k++)
            sink = wr_elf_relocation_symbol(&image.code, &section, k);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    wr_bytes bytes = {(void *)data, size}, image;

    read_through(data, size);
    if (size != 0 && wr_host_image_make(bytes, bytes, &image) == WEIR_OK) {
        read_through(image.data, image.size);
        free(image.data);
    }
    return 0;
}
