#include "toolchain/host/elf_file.h"

#include "common/base/error.h"
#include "toolchain/elf_check.h"

#include <string.h>

/* The linker's name for the header of the file that holds this code. */
extern const wr_elf_header __ehdr_start __attribute__((visibility("hidden")));

const char *wr_elf_processor(void)
{
    return wr_elf_machine_name(&__ehdr_start);
}

weir_status wr_elf_open(const void *data, size_t size, wr_elf *elf)
{
    *elf = (wr_elf){.data = data, .size = size};
    WR_TRY(wr_elf_check(data, size, &elf->header));
    if (elf->header.e_machine != __ehdr_start.e_machine)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the host code is for %s, but this is %s",
                       wr_elf_machine_name(&elf->header), wr_elf_processor());

    for (size_t i = 1; i < elf->header.e_shnum; i++) {
        wr_elf_section section = wr_elf_section_at(elf, i);

        if (section.sh_type == SHT_SYMTAB) {
            elf->symbols = section;
            elf->names = wr_elf_section_at(elf, section.sh_link);
        }
    }
    /* The check passes over section 0, so nothing may be read through it. */
    if (wr_elf_section_at(elf, 0).sh_type != SHT_NULL || elf->names.sh_type != SHT_STRTAB)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the host code has no sound table of symbols");
    elf->symbol_count = elf->symbols.sh_size / sizeof(Elf64_Sym);
    return WEIR_OK;
}

wr_elf_section wr_elf_section_at(const wr_elf *elf, size_t index)
{
    wr_elf_section section;

    memcpy(&section, elf->data + elf->header.e_shoff + index * sizeof(section), sizeof(section));
    return section;
}

wr_elf_segment wr_elf_segment_at(const wr_elf *elf, size_t index)
{
    wr_elf_segment segment;

    memcpy(&segment, elf->data + elf->header.e_phoff + index * sizeof(segment), sizeof(segment));
    return segment;
}

wr_elf_symbol wr_elf_symbol_at(const wr_elf *elf, size_t index)
{
    const char *names = (const char *)elf->data + elf->names.sh_offset;
    Elf64_Sym raw;

    memcpy(&raw, elf->data + elf->symbols.sh_offset + index * sizeof(raw), sizeof(raw));
    return (wr_elf_symbol){.name = raw.st_name < elf->names.sh_size ? names + raw.st_name : "",
                           .value = raw.st_value,
                           .size = raw.st_size,
                           .type = ELF64_ST_TYPE(raw.st_info),
                           .section = raw.st_shndx,
                           .exported = ELF64_ST_BIND(raw.st_info) != STB_LOCAL};
}

bool wr_elf_find(const wr_elf *elf, const char *name, wr_elf_symbol *symbol)
{
    /* Backwards, since exported symbols come last and should hide local ones. */
    for (size_t i = elf->symbol_count; i-- > 1;) {
        *symbol = wr_elf_symbol_at(elf, i);
        if (symbol->section != SHN_UNDEF && strcmp(symbol->name, name) == 0)
            return true;
    }
    return false;
}

static size_t relocation_size(const wr_elf_section *section)
{
    return section->sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
}

size_t wr_elf_relocation_count(const wr_elf_section *section)
{
    if (section->sh_type != SHT_RELA && section->sh_type != SHT_REL)
        return 0;
    return section->sh_size / relocation_size(section);
}

size_t wr_elf_relocation_symbol(const wr_elf *elf, const wr_elf_section *section, size_t index)
{
    Elf64_Rel start; /* of either form */

    memcpy(&start, elf->data + section->sh_offset + index * relocation_size(section),
           sizeof(start));
    return ELF64_R_SYM(start.r_info);
}
