#include "toolchain/host/object.h"

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "toolchain/host/image.h"

#include <stdlib.h>
#include <string.h>

enum { GAP_BYTES = 4096 };

typedef struct node {
    size_t relocations; /* the section that holds this one's, or 0 */
    size_t visitor;     /* the latest symbol that reached it */
    size_t next;        /* in the list of those still to be followed */
} node;

static size_t reachable_shared_bytes(const wr_elf *object, node *nodes, size_t visitor,
                                     size_t first)
{
    size_t bytes = 0;

    nodes[first].visitor = visitor;
    nodes[first].next = 0;
    for (size_t waiting = first; waiting != 0;) {
        wr_elf_section section = wr_elf_section_at(object, waiting);
        wr_elf_section relocations = wr_elf_section_at(object, nodes[waiting].relocations);

        waiting = nodes[waiting].next;
        if (section.sh_flags & SHF_TLS)
            bytes += section.sh_size;
        for (size_t i = 0; i < wr_elf_relocation_count(&relocations); i++) {
            size_t symbol = wr_elf_relocation_symbol(object, &relocations, i);
            size_t to =
                symbol < object->symbol_count ? wr_elf_symbol_at(object, symbol).section : 0;

            if (to != 0 && to < object->header.e_shnum && nodes[to].visitor != visitor) {
                nodes[to].visitor = visitor;
                nodes[to].next = waiting;
                waiting = to;
            }
        }
    }
    return bytes;
}

weir_status wr_object_write_table(const wr_elf *object, const wr_scratch *scratch, const char *name)
{
    size_t count = object->header.e_shnum;
    node *nodes = calloc(count, sizeof(*nodes));

    if (nodes == NULL)
        return wr_fail_memory("the kernels' call graph");
    for (size_t i = 0; i < count; i++) {
        wr_elf_section section = wr_elf_section_at(object, i);

        if (wr_elf_relocation_count(&section) != 0 && section.sh_info < count)
            nodes[section.sh_info].relocations = i;
    }
    weir_status status = wr_scratch_append(scratch, name, "", 0);
    for (size_t i = 1; i < object->symbol_count && status == WEIR_OK; i++) {
        wr_elf_symbol symbol = wr_elf_symbol_at(object, i);

        if (symbol.type != STT_FUNC || symbol.section == SHN_UNDEF || symbol.section >= count)
            continue;
        size_t bytes = reachable_shared_bytes(object, nodes, i, symbol.section);
        if (bytes != 0)
            status = wr_scratch_print(scratch, name, "%zu %s\n", bytes, symbol.name);
    }
    free(nodes);
    return status;
}

/* For a symbol such as __tsan_atomic32_fetch_add. One that is left out fails the link. */
static weir_status write_atomic_hook(const wr_scratch *scratch, const char *name,
                                     const char *symbol)
{
    static const char prefix[] = "__tsan_atomic";

    if (!wr_starts_with(symbol, prefix))
        return WEIR_OK;
    const char *bits = symbol + strlen(prefix);
    size_t digits = strspn(bits, "0123456789");
    if (digits == 0 || digits > 2 || bits[digits] != '_')
        return WEIR_OK;
    const char *operation = bits + digits + 1;
    if (operation[strspn(operation, "abcdefghijklmnopqrstuvwxyz_")] != '\0')
        return WEIR_OK;
    return wr_scratch_print(scratch, name, " __WEIR_ATOMIC_HOOK(%s, %.*s)", operation, (int)digits,
                            bits);
}

weir_status wr_object_write_needs(const wr_elf *object, const wr_scratch *scratch, const char *name,
                                  bool *observed)
{
    bool dynamic_shared = false;

    *observed = false;
    WR_TRY(wr_scratch_print(scratch, name, "#define __WEIR_ATOMIC_HOOKS"));
    for (size_t i = 1; i < object->symbol_count; i++) {
        wr_elf_symbol symbol = wr_elf_symbol_at(object, i);

        if (symbol.section != SHN_UNDEF)
            continue;
        dynamic_shared |= strcmp(symbol.name, "__weir_dynamic_shared") == 0;
        *observed |= wr_starts_with(symbol.name, "__tsan_");
        WR_TRY(write_atomic_hook(scratch, name, symbol.name));
    }
    WR_TRY(wr_scratch_print(scratch, name, "\n#define __WEIR_GAP_BYTES %d\n%s", GAP_BYTES,
                            *observed ? "#define __WEIR_OBSERVED\n" : ""));
    if (dynamic_shared)
        WR_TRY(wr_scratch_print(scratch, name, "#define __WEIR_SHARED_BYTES %d\n",
                                WR_HOST_MAX_SHARED_BYTES));
    return WEIR_OK;
}

void wr_object_add_gaps(const wr_elf *object, void *data)
{
    for (size_t i = 0; i < object->header.e_shnum; i++) {
        wr_elf_section section = wr_elf_section_at(object, i);

        if (section.sh_type != SHT_NOBITS || !(section.sh_flags & SHF_TLS))
            continue;
        section.sh_size += wr_max(section.sh_size, GAP_BYTES);
        memcpy((char *)data + object->header.e_shoff + i * sizeof(section), &section,
               sizeof(section));
    }
}
