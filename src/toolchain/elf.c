#include "toolchain/elf.h"

#include "common/base/bytes.h"
#include "common/base/error.h"

#include <inttypes.h>

bool wr_is_elf(const void *data, size_t size)
{
    return wr_has_magic(data, size, ELFMAG);
}

static weir_status check_span(const char *what, uint64_t offset, uint64_t length, size_t size)
{
    if (wr_within(offset, length, size))
        return WEIR_OK;
    return wr_fail(WEIR_ERR_INVALID_IMAGE,
                   "the ELF image is cut short or damaged: it has %zu bytes, but %s takes %" PRIu64
                   " from offset %" PRIu64,
                   size, what, length, offset);
}

static weir_status damaged(const char *what)
{
    return wr_fail(WEIR_ERR_INVALID_IMAGE, "the ELF image's %s is damaged", what);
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

/* Like SHT_NOBITS, a processor's own section types may describe memory and take no file space. */
static bool takes_file_space(const Elf64_Shdr *section)
{
    bool is_memory = section->sh_type >= SHT_LOPROC && (section->sh_flags & SHF_WRITE) != 0;

    return section->sh_type != SHT_NULL && section->sh_type != SHT_NOBITS && !is_memory;
}

static weir_status check_sections(wr_elf *elf)
{
    const wr_elf_header *header = &elf->header;
    size_t size = elf->size;

    if (header->e_shoff == 0 || header->e_shentsize != sizeof(Elf64_Shdr))
        return damaged("header");
    WR_TRY(check_span("its section table", header->e_shoff, sizeof(Elf64_Shdr), size));

    /* Numbers too large for the header are kept in section 0. */
    Elf64_Shdr first = wr_elf_section_at(elf, 0);
    uint64_t count = header->e_shnum != 0 ? header->e_shnum : first.sh_size;
    uint64_t names_at = header->e_shstrndx != SHN_XINDEX ? header->e_shstrndx : first.sh_link;
    if (count > UINT32_MAX || names_at >= count || first.sh_type != SHT_NULL)
        return damaged("section table");
    WR_TRY(check_span("its section table", header->e_shoff, count * sizeof(Elf64_Shdr), size));

    /* A file that was cut and padded with zeros loses this section, or the ones after it. */
    Elf64_Shdr names = wr_elf_section_at(elf, names_at);
    if (names.sh_type != SHT_STRTAB || wr_elf_section_at(elf, count - 1).sh_type == SHT_NULL)
        return damaged("section table");

    for (size_t i = 1; i < count; i++) {
        Elf64_Shdr section = wr_elf_section_at(elf, i);

        if (takes_file_space(&section))
            WR_TRY(check_span("a section", section.sh_offset, section.sh_size, size));
        if (section.sh_name >= names.sh_size || section.sh_link >= count)
            return damaged("section table");
        if (section.sh_type == SHT_STRTAB && section.sh_size > 0 &&
            elf->data[section.sh_offset + section.sh_size - 1] != '\0')
            return damaged("string table");
        if ((section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM) &&
            section.sh_entsize != sizeof(Elf64_Sym))
            return damaged("symbol table");
        if (section.sh_type == SHT_SYMTAB && section.sh_link != 0) {
            elf->symbols = section;
            elf->names = wr_elf_section_at(elf, section.sh_link);
        }
    }
    if (elf->names.sh_type == SHT_STRTAB)
        elf->symbol_count = elf->symbols.sh_size / sizeof(Elf64_Sym);
    return WEIR_OK;
}

static weir_status check_segments(wr_elf *elf)
{
    const wr_elf_header *header = &elf->header;
    size_t size = elf->size;

    if (header->e_phnum == 0)
        return WEIR_OK;
    if (header->e_phentsize != sizeof(Elf64_Phdr))
        return damaged("header");
    WR_TRY(check_span("its program table", header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr),
                      size));

    for (size_t i = 0; i < header->e_phnum; i++) {
        wr_elf_segment segment = wr_elf_segment_at(elf, i);

        if (segment.p_type == PT_NULL)
            return damaged("program table");
        if (segment.p_filesz > 0)
            WR_TRY(check_span("a segment", segment.p_offset, segment.p_filesz, size));
    }
    return WEIR_OK;
}

weir_status wr_elf_open(const void *data, size_t size, wr_elf *elf)
{
    *elf = (wr_elf){.data = data, .size = size};
    WR_TRY(check_span("its header", 0, sizeof(elf->header), size));
    memcpy(&elf->header, data, sizeof(elf->header));
    if (!wr_is_elf(data, size) || elf->header.e_ident[EI_CLASS] != ELFCLASS64 ||
        elf->header.e_ident[EI_DATA] != ELFDATA2LSB)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the image is not a 64-bit little-endian ELF file");
    WR_TRY(check_sections(elf));
    return check_segments(elf);
}

weir_image wr_elf_section_contents(const wr_elf *elf, size_t index, const char **name)
{
    wr_elf_section section = wr_elf_section_at(elf, index);

    *name = "";
    if (elf->header.e_shstrndx >= elf->header.e_shnum || !takes_file_space(&section))
        return (weir_image){0};
    *name = (const char *)elf->data + wr_elf_section_at(elf, elf->header.e_shstrndx).sh_offset +
            section.sh_name;
    return (weir_image){elf->data + section.sh_offset, section.sh_size};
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
                           .other = raw.st_other,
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

const char *wr_elf_machine_name(const Elf64_Ehdr *header)
{
    switch (header->e_machine) {
    case EM_CUDA:
        return "an NVIDIA GPU";
    case EM_AMDGPU:
        return "an AMD GPU";
    case EM_X86_64:
        return "x86_64";
    case EM_AARCH64:
        return "aarch64";
    case EM_PPC64:
        return "ppc64le";
    default:
        return "an unknown processor";
    }
}
