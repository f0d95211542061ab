#include "toolchain/signatures.h"

static int compare_symbols(const void *left, const void *right)
{
    const wr_signature *a = left, *b = right;

    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    return memcmp(a->symbol, b->symbol, a->length);
}

weir_status wr_signatures_read(wr_signature_reader *read, weir_image image, wr_signatures *list)
{
    WR_TRY(read(image, list));
    if (list->count > 0)
        qsort(list->items, list->count, sizeof(*list->items), compare_symbols);
    return WEIR_OK;
}

void wr_signatures_free(wr_signatures *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].parameters.items);
    free(list->items);
    *list = (wr_signatures){0};
}

const wr_signature *wr_signatures_find(const wr_signatures *list, const char *symbol)
{
    wr_signature key = {.symbol = symbol, .length = strlen(symbol)};

    return list->count > 0 ? bsearch(&key, list->items, list->count, sizeof(key), compare_symbols)
                           : NULL;
}

weir_status wr_signatures_copy(const wr_signatures *list, const char *symbol, wr_parameters *copy)
{
    const wr_signature *found = wr_signatures_find(list, symbol);

    if (found == NULL)
        return WEIR_ERR_UNSUPPORTED;
    for (size_t i = 0; i < found->parameters.count; i++) {
        wr_parameter each = found->parameters.items[i];

        WR_TRY(wr_parameters_add(copy, each.offset, each.size));
    }
    return WEIR_OK;
}

weir_status wr_signatures_add(wr_signatures *list, const char *symbol, size_t length,
                              wr_parameters **parameters)
{
    if (!WR_ARRAY_ADD(list, (wr_signature){.symbol = symbol, .length = length}))
        return wr_fail_memory("the kernels' parameters");
    *parameters = &list->items[list->count - 1].parameters;
    return WEIR_OK;
}
