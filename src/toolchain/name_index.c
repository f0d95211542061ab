#include "toolchain/name_index.h"

#include "common/base/error.h"
#include "toolchain/name.h"

static void shorten_long_long(char *name)
{
    for (char *at = name; (at = strstr(at, "long long")) != NULL;)
        memmove(at, at + strlen("long "), strlen(at) - strlen("long ") + 1);
}

static void free_entry(wr_named_symbol entry)
{
    free(entry.symbol);
    free(entry.name);
}

static void empty(wr_named_symbols *list)
{
    for (size_t i = 0; i < list->count; i++)
        free_entry(list->items[i]);
    free(list->items);
    *list = (wr_named_symbols){0};
}

static weir_status add(wr_named_symbols *list, const char *text, size_t length, bool in_full)
{
    char *symbol = WR_ARRAY_RESERVE(list, 1) ? strndup(text, length) : NULL;
    char *name = NULL;

    if (symbol == NULL)
        return wr_fail_memory("the module's names");

    weir_status status = in_full ? wr_name_in_full(symbol, &name) : wr_name_plain(symbol, &name);
    if (status != WEIR_OK) {
        free(symbol);
        return status == WEIR_ERR_NOT_FOUND ? WEIR_OK : status;
    }
    shorten_long_long(name);
    list->items[list->count++] = (wr_named_symbol){symbol, name};
    return WEIR_OK;
}

static int compare_entries(const void *left, const void *right)
{
    const wr_named_symbol *a = left, *b = right;
    int order = strcmp(a->name, b->name);

    return order != 0 ? order : strcmp(a->symbol, b->symbol);
}

static weir_status conclude(wr_named_symbols *list, weir_status status)
{
    size_t kept = 0;

    if (status != WEIR_OK)
        empty(list);
    if (list->count > 0)
        qsort(list->items, list->count, sizeof(*list->items), compare_entries);
    for (size_t i = 0; i < list->count; i++) {
        if (kept > 0 && compare_entries(&list->items[kept - 1], &list->items[i]) == 0)
            free_entry(list->items[i]);
        else
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
    return status;
}

static weir_status scan(wr_named_symbols *list, weir_image image)
{
    const char *at = image.data, *end = at + image.size;

    for (const char *start; (start = memmem(at, (size_t)(end - at), "_Z", 2)) != NULL;) {
        for (at = start; wr_name_may_hold(*at);)
            at++;
        WR_TRY(add(list, start, (size_t)(at - start), false));
    }
    return WEIR_OK;
}

static weir_status demangle(wr_name_index *index)
{
    for (size_t i = 0; i < index->by_plain_name.count; i++) {
        const char *symbol = index->by_plain_name.items[i].symbol;

        WR_TRY(add(&index->by_full_name, symbol, strlen(symbol), true));
    }
    return WEIR_OK;
}

/* The first entry whose order against `wanted` is at least `least`. */
static size_t bound(const wr_named_symbols *list, const char *wanted, int least)
{
    size_t low = 0;

    for (size_t high = list->count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (wr_name_compare(list->items[middle].name, wanted) < least)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

weir_status wr_name_index_find(wr_name_index *index, weir_image image, const char *name,
                               const wr_named_symbol **first, size_t *count)
{
    wr_named_symbols *list = &index->by_plain_name;
    char *wanted = NULL;

    if (list->count == 0)
        WR_TRY(conclude(list, scan(list, image)));
    if (wr_name_is_full(name)) {
        list = &index->by_full_name;
        if (list->count == 0)
            WR_TRY(conclude(list, demangle(index)));
        WR_TRY(wr_name_respell(name, &wanted));
        shorten_long_long(wanted);
        name = wanted;
    }
    size_t start = bound(list, name, 0);
    *count = bound(list, name, 1) - start;
    *first = *count > 0 ? &list->items[start] : NULL;
    free(wanted);
    return WEIR_OK;
}

void wr_name_index_free(wr_name_index *index)
{
    empty(&index->by_plain_name);
    empty(&index->by_full_name);
}
