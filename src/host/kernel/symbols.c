#include "host/kernel/symbols.h"

#include "common/base/bytes.h"
#include "common/base/error.h"

#include <alloca.h>
#include <stdarg.h>
#include <stdio.h>

enum { LONGEST_NAME = 256 * 1024 };

/* Of several with one name, an exported one comes first, and so hides the others. */
static int compare_symbols(const void *left, const void *right)
{
    const wr_host_symbol *a = left, *b = right;
    int order = strcmp(a->elf.name, b->elf.name);

    return order != 0 ? order : b->elf.exported - a->elf.exported;
}

static wr_host_symbol *find(const wr_host_symbols *symbols, unsigned type, const char *name,
                            size_t length)
{
    size_t low = 0, high = symbols->by_name.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (strncmp(symbols->by_name.items[middle].elf.name, name, length) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == symbols->by_name.count)
        return NULL;
    wr_host_symbol *found = &symbols->by_name.items[low];
    return found->elf.type == type && strlen(found->elf.name) == length &&
                   memcmp(found->elf.name, name, length) == 0
               ? found
               : NULL;
}

const wr_host_symbol *wr_host_symbol_find(const wr_host_symbols *symbols, unsigned type,
                                          const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length > LONGEST_NAME)
        return NULL;

    /* Not on the heap, where a lack of room would pass for a missing symbol. */
    char *name = alloca(length + 1);
    va_start(arguments, format);
    (void)vsnprintf(name, length + 1, format, arguments);
    va_end(arguments);
    return find(symbols, type, name, length);
}

/* A mangled name ends with the variable's own, after its length: _ZZ4scanPiE4tile, _ZN2md4tileE. */
static void find_source_name(wr_shared_variable *variable)
{
    const char *symbol = variable->name;
    size_t length = strlen(symbol);

    variable->name_length = (int)wr_min(length, 80);
    for (size_t at = length; wr_starts_with(symbol, "_Z") && at-- > 0;) {
        char *name;
        size_t own = symbol[at] > '0' && symbol[at] <= '9' ? strtoul(symbol + at, &name, 10) : 0;

        if (own != 0 && own <= strlen(name) &&
            (name[own] == '\0' || strcmp(name + own, "E") == 0 ||
             (name[own] == '_' && strlen(name + own) == 2))) {
            variable->name = name;
            variable->name_length = (int)own;
            return;
        }
    }
}

static wr_shared_role role_of(const wr_host_symbols *symbols, const wr_elf_symbol *symbol)
{
    static const char *const internal[] = {"threadIdx", "blockIdx", "blockDim",   "gridDim",
                                           "__weir_",   "_ZGV",     "__tls_guard"};

    if (strcmp(symbol->name, "__weir_dynamic_shared") == 0)
        return WR_SHARED_DYNAMIC;
    for (size_t i = 0; i < WR_COUNT(internal); i++)
        if (wr_starts_with(symbol->name, internal[i]))
            return WR_SHARED_INTERNAL;
    /* The reference that an `extern __shared__` array may become, known by its guard. */
    if (symbol->size == sizeof(void *) && wr_starts_with(symbol->name, "_Z") &&
        wr_host_symbol_find(symbols, STT_TLS, "_ZGV%s", symbol->name + 2) != NULL)
        return WR_SHARED_INTERNAL;
    return WR_SHARED_STATIC;
}

weir_status wr_host_symbols_read(const wr_host_image *image, wr_host_symbols *symbols)
{
    for (size_t i = 1; i < image->code.symbol_count; i++) {
        wr_elf_symbol symbol = wr_elf_symbol_at(&image->code, i);

        if (symbol.section != SHN_UNDEF && symbol.size != 0 &&
            !WR_ARRAY_ADD(&symbols->by_name, (wr_host_symbol){.elf = symbol}))
            return wr_fail_memory("the module's symbols");
    }
    if (symbols->by_name.count == 0)
        return WEIR_OK;
    qsort(symbols->by_name.items, symbols->by_name.count, sizeof(wr_host_symbol), compare_symbols);

    wr_shared_need need = {0};
    while (wr_host_image_next_need(image, &need)) {
        wr_host_symbol *function = find(symbols, STT_FUNC, need.symbol, need.symbol_length);

        if (function != NULL)
            function->shared_bytes = need.bytes;
    }
    for (size_t i = 0; i < symbols->by_name.count; i++) {
        const wr_elf_symbol *symbol = &symbols->by_name.items[i].elf;

        if (symbol->type != STT_TLS || wr_starts_with(symbol->name, "__weir_gap"))
            continue;
        wr_shared_variable variable = {symbol->value, symbol->size, role_of(symbols, symbol),
                                       symbol->name, 0};
        find_source_name(&variable);
        if (!WR_ARRAY_ADD(&symbols->shared, variable))
            return wr_fail_memory("the module's symbols");
    }
    return WEIR_OK;
}

void wr_host_symbols_free(wr_host_symbols *symbols)
{
    free(symbols->by_name.items);
    free(symbols->shared.items);
}

const wr_shared_variable *wr_host_symbols_shared(const wr_host_symbols *symbols, size_t offset)
{
    const wr_shared_variable *nearest = symbols->shared.items;
    size_t least = SIZE_MAX;

    for (size_t i = 0; i < symbols->shared.count; i++) {
        const wr_shared_variable *variable = &symbols->shared.items[i];
        /* Overruns are more common than underruns, and go further. */
        size_t distance = offset >= variable->offset ? offset - variable->offset
                                                     : 4 * (variable->offset - offset);

        if (offset >= variable->offset && distance < variable->size)
            return variable;
        distance -= offset >= variable->offset ? variable->size : 0;
        if (variable->role != WR_SHARED_INTERNAL && distance < least) {
            nearest = variable;
            least = distance;
        }
    }
    return nearest;
}
