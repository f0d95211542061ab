/* Reads an ELF file from memory of any alignment: host code, a cubin or an AMD code object. */
#ifndef WR_TOOLCHAIN_ELF_H
#define WR_TOOLCHAIN_ELF_H

#include "common/base/macros.h"

#include <elf.h>

typedef Elf64_Ehdr wr_elf_header;
typedef Elf64_Shdr wr_elf_section;
typedef Elf64_Phdr wr_elf_segment;

typedef struct wr_elf {
    const unsigned char *data;
    size_t size;
    wr_elf_header header;
    wr_elf_section symbols, names;
    size_t symbol_count; /* 0 if there is no sound table of them */
} wr_elf;

typedef struct wr_elf_symbol {
    const char *name;
    uintptr_t value;
    size_t size;
    unsigned type;    /* STT_FUNC and so on */
    unsigned other;   /* st_other */
    unsigned section; /* SHN_UNDEF if another file defines it */
    bool exported;
} wr_elf_symbol;

bool wr_is_elf(const void *data, size_t size);
/* "x86_64", "an NVIDIA GPU", ...: for the message about a file made for something else. */
const char *wr_elf_machine_name(const wr_elf_header *header);

/* Checks that every table, section and segment lies within `size`, so that the functions below,
 * given an index under the matching count, cannot read outside it. */
weir_status wr_elf_open(const void *data, size_t size, wr_elf *elf);

wr_elf_section wr_elf_section_at(const wr_elf *elf, size_t index);
wr_elf_segment wr_elf_segment_at(const wr_elf *elf, size_t index);
wr_elf_symbol wr_elf_symbol_at(const wr_elf *elf, size_t index);
/* Nothing, and the name "", if the section has no bytes in the file. */
weir_image wr_elf_section_contents(const wr_elf *elf, size_t index, const char **name);
/* Finds a symbol that the file defines. */
bool wr_elf_find(const wr_elf *elf, const char *name, wr_elf_symbol *symbol);

/* 0 unless `section` holds relocations. */
size_t wr_elf_relocation_count(const wr_elf_section *section);
/* The index of the symbol that a relocation refers to; it may be out of range. */
size_t wr_elf_relocation_symbol(const wr_elf *elf, const wr_elf_section *section, size_t index);

#endif
