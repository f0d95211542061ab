/* Stands in for the vendors' compilers and linkers, which take seconds to start. */
#include "sim.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SM_90 = 90, NAMES_BYTES = 8, SECTIONS = 3 };

static void count(long change)
{
    __atomic_fetch_add(&sim.live_programs, change, __ATOMIC_RELAXED);
}

sim_program *sim_program_new(void)
{
    sim_program *program = sim_new(sizeof(*program));

    program->log = "";
    count(1);
    return program;
}

void sim_program_add(sim_program *program, const void *text, size_t size)
{
    char *joined = sim_new(program->text_size + size);

    if (program->text)
        memcpy(joined, program->text, program->text_size);
    memcpy(joined + program->text_size, text, size);
    free(program->text);
    program->text = joined;
    program->text_size += size;
}

static bool mentions(const sim_program *program, const char *text)
{
    return memmem(program->text, program->text_size, text, strlen(text)) != NULL;
}

bool sim_parameter(const char *list, size_t index, size_t *offset, size_t *size)
{
    static const char *const wide[] = {"*", "long", "double", "size_t", "64"};

    *offset = *size = 0;
    for (size_t i = 0; i <= index; i++) {
        if (*list != (i == 0 ? '(' : ',') || *++list == ')')
            return false;

        size_t length = strcspn(list, ",)"), end = *offset + *size;
        *size = 4;
        for (size_t word = 0; word < sizeof(wide) / sizeof(*wide); word++)
            if (memmem(list, length, wide[word], strlen(wide[word])))
                *size = 8;
        *offset = (end + *size - 1) / *size * *size;
        list += length;
    }
    return true;
}

/* What an AMD code object says of each kernel, in MessagePack. */
static void add_metadata(sim_program *program)
{
    static const char opening[] = "__global__ void ";
    char *source = strndup(program->text, program->text_size), row[256];
    size_t offset, size;

    for (const char *name = source; (name = strstr(name, opening));) {
        name += strlen(opening);
        int length = (int)strcspn(name, "( ");

        for (size_t i = 0; sim_parameter(name + length, i, &offset, &size); i++)
            sim_program_add(
                program, row,
                (size_t)snprintf(row, sizeof(row),
                                 "\247.offset\314%c\245.size%c\253.value_kind\250by_value",
                                 (int)offset, (int)size));
        sim_program_add(program, row,
                        (size_t)snprintf(row, sizeof(row), "\247.symbol\331%c%.*s.kd", length + 3,
                                         length % 200, name));
    }
    free(source);
}

static void wrap_in_elf(sim_program *program)
{
    if (sim_is_amd())
        add_metadata(program);

    size_t text_at = sizeof(Elf64_Ehdr) + NAMES_BYTES;
    size_t table_at = (text_at + program->text_size + 8) / 8 * 8;
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_machine = sim_is_amd() ? EM_AMDGPU : EM_CUDA,
        .e_flags = sim_is_amd() ? 0 : SM_90,
        .e_shoff = table_at,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = SECTIONS,
        .e_shstrndx = 1};
    Elf64_Shdr sections[SECTIONS] = {
        {.sh_type = SHT_NULL},
        {.sh_type = SHT_STRTAB, .sh_offset = sizeof(header), .sh_size = NAMES_BYTES},
        {.sh_type = SHT_PROGBITS, .sh_offset = text_at, .sh_size = program->text_size}};

    program->image_size = table_at + sizeof(sections);
    program->image = sim_new(program->image_size);
    memcpy(program->image, &header, sizeof(header));
    memcpy(program->image + text_at, program->text, program->text_size);
    memcpy(program->image + table_at, sections, sizeof(sections));
}

bool sim_program_build(sim_program *program)
{
    if (mentions(program, "wr_copy_box"))
        program->log = "a test double cannot run the copy kernels";
    else if (mentions(program, "#error"))
        program->log = "error: the source has an #error";
    else if (mentions(program, "undefined_function"))
        program->log = "error: undefined reference";
    else
        wrap_in_elf(program);
    return program->image != NULL;
}

void sim_program_free(sim_program *program)
{
    free(program->text);
    free(program->image);
    free(program);
    count(-1);
}
