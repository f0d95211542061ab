/* Cubins and AMD code objects are ELF files, which both vendors read without knowing their size. */
#ifndef WR_TOOLCHAIN_ELF_CHECK_H
#define WR_TOOLCHAIN_ELF_CHECK_H

#include "common/base/macros.h"

#include <elf.h>

bool wr_is_elf(const void *image, size_t size);

/* Checks that a 64-bit little-endian file's tables, sections and segments lie within `size`, and
 * gives its header. Otherwise WEIR_ERR_INVALID_IMAGE. */
weir_status wr_elf_check(const void *image, size_t size, Elf64_Ehdr *header);

/* The section of a checked file whose name is `prefix` and then `name`, or nothing. */
weir_image wr_elf_section_named(weir_image file, const char *prefix, const char *name);

/* "x86-64", "an NVIDIA GPU", ...: for the message about a file that was made for something else. */
const char *wr_elf_machine_name(const Elf64_Ehdr *header);

#endif
