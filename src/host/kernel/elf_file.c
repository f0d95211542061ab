#include "host/kernel/elf_file.h"

#include "common/base/error.h"

#include <string.h>

#if UINTPTR_MAX > UINT32_MAX
#define RELOCATION_SYMBOL ELF64_R_SYM
#else
#define RELOCATION_SYMBOL ELF32_R_SYM
#endif

/* The linker's name for the header of the file that holds this code. */
extern const wr_elf_header __ehdr_start __attribute__((visibility("hidden")));

static bool holds(const wr_elf *elf, uint64_t offset, uint64_t size)
{
    return offset <= elf->size && size <= elf->size - offset;
}

static const char *processor_name(unsigned machine)
{
    switch (machine) {
    case EM_X86_64:
        return "x86_64";
    case EM_AARCH64:
        return "aarch64";
    case EM_PPC64:
        return "ppc64le";
    case EM_RISCV:
        return "riscv64";
    default:
        return "a rare processor";
    }
}

const char *wr_elf_processor(void)
{
    return processor_name(__ehdr_start.e_machine);
}

static weir_status damaged(const char *part)
{
    return wr_fail(WEIR_ERR_INVALID_IMAGE, "the host code is damaged: its %s is not valid", part);
}

static weir_status check_header(const wr_elf *elf)
{
    const wr_elf_header *header = &elf->header;

    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return damaged("header");
    if (header->e_machine != __ehdr_start.e_machine ||
        header->e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
        header->e_ident[EI_DATA] != __ehdr_start.e_ident[EI_DATA])
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the host code is for %s, but this is %s",
                       processor_name(header->e_machine), wr_elf_processor());
    if (header->e_shentsize != sizeof(wr_elf_section) ||
        !holds(elf, header->e_shoff, header->e_shnum * sizeof(wr_elf_section)))
        return damaged("table of sections");
    if (header->e_phnum != 0 &&
        (header->e_phentsize != sizeof(wr_elf_segment) ||
         !holds(elf, header->e_phoff, header->e_phnum * sizeof(wr_elf_segment))))
        return damaged("table of segments");
    return WEIR_OK;
}

weir_status wr_elf_open(const void *data, size_t size, wr_elf *elf)
{
    *elf = (wr_elf){.data = data, .size = size};
    if (size < sizeof(elf->header))
        return damaged("header");
    memcpy(&elf->header, data, sizeof(elf->header));
    WR_TRY(check_header(elf));

    for (size_t i = 0; i < elf->header.e_phnum; i++) {
        wr_elf_segment segment = wr_elf_segment_at(elf, i);

        if (!holds(elf, segment.p_offset, segment.p_filesz))
            return damaged("table of segments");
    }
    for (size_t i = 0; i < elf->header.e_shnum; i++) {
        wr_elf_section section = wr_elf_section_at(elf, i);

        if (section.sh_type != SHT_NOBITS && !holds(elf, section.sh_offset, section.sh_size))
            return damaged("table of sections");
        if (section.sh_type == SHT_SYMTAB)
            elf->symbols = section;
    }
    if (elf->symbols.sh_type != SHT_SYMTAB || elf->symbols.sh_link >= elf->header.e_shnum)
        return damaged("table of symbols");
    elf->names = wr_elf_section_at(elf, elf->symbols.sh_link);
    if (elf->names.sh_type != SHT_STRTAB || elf->names.sh_size == 0 ||
        elf->data[elf->names.sh_offset + elf->names.sh_size - 1] != '\0')
        return damaged("table of names");
    elf->symbol_count = elf->symbols.sh_size / sizeof(ElfW(Sym));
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
    ElfW(Sym) raw;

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
    return section->sh_type == SHT_RELA ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
}

size_t wr_elf_relocation_count(const wr_elf_section *section)
{
    if (section->sh_type != SHT_RELA && section->sh_type != SHT_REL)
        return 0;
    return section->sh_size / relocation_size(section);
}

size_t wr_elf_relocation_symbol(const wr_elf *elf, const wr_elf_section *section, size_t index)
{
    ElfW(Rel) start; /* of either form */

    memcpy(&start, elf->data + section->sh_offset + index * relocation_size(section),
           sizeof(start));
    return RELOCATION_SYMBOL(start.r_info);
}
