#include "toolchain/elf_check.h"

#include "common/base/bytes.h"
#include "common/base/error.h"

#include <inttypes.h>

bool wr_is_elf(const void *image, size_t size)
{
    return wr_has_magic(image, size, ELFMAG);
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

static Elf64_Shdr section_at(const char *image, const Elf64_Ehdr *header, size_t index)
{
    Elf64_Shdr section;

    memcpy(&section, image + header->e_shoff + index * sizeof(section), sizeof(section));
    return section;
}

/* Like SHT_NOBITS, a processor's own section types may describe memory and take no file space. */
static bool takes_file_space(const Elf64_Shdr *section)
{
    bool is_memory = section->sh_type >= SHT_LOPROC && (section->sh_flags & SHF_WRITE) != 0;

    return section->sh_type != SHT_NULL && section->sh_type != SHT_NOBITS && !is_memory;
}

static weir_status check_sections(const char *image, size_t size, const Elf64_Ehdr *header)
{
    if (header->e_shoff == 0 || header->e_shentsize != sizeof(Elf64_Shdr))
        return damaged("header");
    WR_TRY(check_span("its section table", header->e_shoff, sizeof(Elf64_Shdr), size));

    /* Numbers too large for the header are kept in section 0. */
    Elf64_Shdr first = section_at(image, header, 0);
    uint64_t count = header->e_shnum != 0 ? header->e_shnum : first.sh_size;
    uint64_t names_at = header->e_shstrndx != SHN_XINDEX ? header->e_shstrndx : first.sh_link;
    if (count > UINT32_MAX || names_at >= count)
        return damaged("section table");
    WR_TRY(check_span("its section table", header->e_shoff, count * sizeof(Elf64_Shdr), size));

    /* A file that was cut and padded with zeros loses this section, or the ones after it. */
    Elf64_Shdr names = section_at(image, header, names_at);
    if (names.sh_type != SHT_STRTAB || section_at(image, header, count - 1).sh_type == SHT_NULL)
        return damaged("section table");

    for (size_t i = 1; i < count; i++) {
        Elf64_Shdr section = section_at(image, header, i);

        if (takes_file_space(&section))
            WR_TRY(check_span("a section", section.sh_offset, section.sh_size, size));
        if (section.sh_name >= names.sh_size || section.sh_link >= count)
            return damaged("section table");
        if (section.sh_type == SHT_STRTAB && section.sh_size > 0 &&
            image[section.sh_offset + section.sh_size - 1] != '\0')
            return damaged("string table");
        if ((section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM) &&
            section.sh_entsize != sizeof(Elf64_Sym))
            return damaged("symbol table");
    }
    return WEIR_OK;
}

static weir_status check_segments(const char *image, size_t size, const Elf64_Ehdr *header)
{
    if (header->e_phnum == 0)
        return WEIR_OK;
    if (header->e_phentsize != sizeof(Elf64_Phdr))
        return damaged("header");
    WR_TRY(check_span("its program table", header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr),
                      size));

    for (size_t i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment;

        memcpy(&segment, image + header->e_phoff + i * sizeof(segment), sizeof(segment));
        if (segment.p_type == PT_NULL)
            return damaged("program table");
        if (segment.p_filesz > 0)
            WR_TRY(check_span("a segment", segment.p_offset, segment.p_filesz, size));
    }
    return WEIR_OK;
}

weir_status wr_elf_check(const void *image, size_t size, Elf64_Ehdr *header)
{
    WR_TRY(check_span("its header", 0, sizeof(*header), size));
    memcpy(header, image, sizeof(*header));
    if (!wr_is_elf(image, size) || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_ident[EI_DATA] != ELFDATA2LSB)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the image is not a 64-bit little-endian ELF file");
    WR_TRY(check_sections(image, size, header));
    return check_segments(image, size, header);
}

weir_image wr_elf_section_named(weir_image file, const char *prefix, const char *name)
{
    const char *image = file.data;
    Elf64_Ehdr header;

    memcpy(&header, image, sizeof(header));
    for (size_t i = 1; i < header.e_shnum && header.e_shstrndx < header.e_shnum; i++) {
        Elf64_Shdr section = section_at(image, &header, i);
        const char *text =
            image + section_at(image, &header, header.e_shstrndx).sh_offset + section.sh_name;

        if (takes_file_space(&section) && wr_starts_with(text, prefix) &&
            strcmp(text + strlen(prefix), name) == 0)
            return (weir_image){image + section.sh_offset, section.sh_size};
    }
    return (weir_image){0};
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
