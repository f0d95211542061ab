/* Every format keeps its symbols as plain text, so those that could be the mangled name are sought
 * in the image's bytes. The backend then says which of them are kernels. */
#include "common/module/symbol.h"

#include "common/base/error.h"
#include "common/base/file.h"
#include "common/runtime/call.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_MATCHES = 8 };

typedef struct matches {
    char *symbols[MAX_MATCHES];
    size_t count;
    void *function; /* of the last */
} matches;

static bool is_in_word(char c)
{
    return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* `step` gives _Z4step, and `md::step` gives _ZN2md4step. Some compilers put an L before the last
 * part of a static kernel's name. */
static weir_status mangle(const char *name, bool is_static, wr_memfile *prefix)
{
    WR_TRY(wr_memfile_open(prefix));
    fputs(strstr(name, "::") != NULL ? "_ZN" : "_Z", prefix->out);
    for (const char *end; (end = strstr(name, "::")) != NULL; name = end + 2)
        fprintf(prefix->out, "%d%.*s", (int)(end - name), (int)(end - name), name);
    fprintf(prefix->out, "%s%zu%s", is_static ? "L" : "", strlen(name), name);
    return wr_memfile_close(prefix);
}

static weir_status consider(const wr_program *program, const char *text, size_t length,
                            matches *found)
{
    void *function;

    for (size_t i = 0; i < found->count; i++)
        if (strlen(found->symbols[i]) == length && memcmp(found->symbols[i], text, length) == 0)
            return WEIR_OK;

    char *symbol = strndup(text, length);
    if (symbol == NULL)
        return wr_fail_memory("a kernel's name");
    weir_status status =
        wr_active->kernels->function(program->device->index, program->native, symbol, &function);
    if (status != WEIR_OK) {
        free(symbol);
        return status == WEIR_ERR_NOT_FOUND ? WEIR_OK : status;
    }
    found->symbols[found->count++] = symbol;
    found->function = function;
    return WEIR_OK;
}

static weir_status search(const wr_program *program, const char *name, bool is_static,
                          matches *found)
{
    const char *at = program->image.data, *end = at + program->image.size;
    weir_status status = WEIR_OK;
    wr_memfile prefix;

    WR_TRY(mangle(name, is_static, &prefix));
    bool nested = prefix.data[2] == 'N';
    while (status == WEIR_OK && found->count < MAX_MATCHES) {
        const char *start = memmem(at, (size_t)(end - at), prefix.data, prefix.size);

        if (start == NULL)
            break;
        const char *rest = start + prefix.size;
        for (at = rest; at < end && is_in_word(*at);)
            at++;
        /* A nested name must end, or take template arguments: else `name` is only a namespace. */
        if (at > rest && (!nested || *rest == 'E' || *rest == 'I'))
            status = consider(program, start, (size_t)(at - start), found);
    }
    free(prefix.data);
    return status;
}

static weir_status refuse(const char *name, const matches *found, int native)
{
    wr_memfile list;

    if (found->count == 0)
        return wr_fail_native(
            WEIR_ERR_NOT_FOUND, native, "the module has no kernel named \"%s\"%s", name,
            strchr(name, '<') != NULL ? "; name a template without its arguments, or by its symbol"
                                      : "");
    WR_TRY(wr_memfile_open(&list));
    for (size_t i = 0; i < found->count; i++)
        fprintf(list.out, " %s", found->symbols[i]);
    WR_TRY(wr_memfile_close(&list));
    wr_error_set(WEIR_ERR_NOT_FOUND, 0, "several kernels are named \"%s\"; ask for one of%s%s",
                 name, list.data, found->count == MAX_MATCHES ? " ..." : "");
    free(list.data);
    return WEIR_ERR_NOT_FOUND;
}

static weir_status find(const wr_program *program, const char *name, char **symbol, void **function)
{
    matches found = {0};

    WR_TRY(consider(program, name, strlen(name), &found));
    int native = weir_error_native();
    bool is_symbol = found.count == 1;
    weir_status status = is_symbol ? WEIR_OK : search(program, name, false, &found);
    if (status == WEIR_OK && !is_symbol)
        status = search(program, name, true, &found);
    if (status == WEIR_OK && found.count == 1) {
        *symbol = found.symbols[0];
        *function = found.function;
        return WEIR_OK;
    }
    if (status == WEIR_OK)
        status = refuse(name, &found, native);
    for (size_t i = 0; i < found.count; i++)
        free(found.symbols[i]);
    return status;
}

/* The misses on the way to a success must not replace the thread's latest failure. */
weir_status wr_symbol_find(const wr_program *program, const char *name, char **symbol,
                           void **function)
{
    struct wr_failure *latest = wr_error_set_aside();

    return wr_error_conclude(latest, find(program, name, symbol, function));
}
