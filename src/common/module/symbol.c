/* The index offers the symbols that fit a name, and the backend says which of them it has. */
#include "common/module/symbol.h"

#include "common/base/error.h"
#include "common/base/file.h"
#include "common/runtime/call.h"
#include "toolchain/name.h"
#include "toolchain/signatures.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_MATCHES = 8 };

typedef struct search {
    const wr_program *program;
    wr_definition_kind kind;
    wr_definition matches[MAX_MATCHES];
    size_t count;
} search;

static weir_status consider(search *state, const char *symbol)
{
    const wr_kernel_ops *ops = wr_active->kernels;
    int device = state->program->device->index;
    wr_definition found = {.symbol = symbol};
    weir_status status =
        state->kind == WR_DEFINES_KERNEL
            ? ops->function(device, state->program->native, symbol, &found.address)
            : ops->global(device, state->program->native, symbol, &found.address, &found.size);

    if (status == WEIR_OK)
        state->matches[state->count++] = found;
    return status == WEIR_ERR_NOT_FOUND ? WEIR_OK : status;
}

static weir_status gather(wr_program *program, search *state, const char *name)
{
    const wr_named_symbol *first;
    size_t count;

    WR_TRY(wr_name_index_find(&program->names,
                              (weir_image){program->image.data, program->image.size}, name, &first,
                              &count));
    for (size_t i = 0; i < count && state->count < MAX_MATCHES; i++)
        WR_TRY(consider(state, first[i].symbol));
    return WEIR_OK;
}

/* The index takes long long for long, which matters only if the module has both. */
static weir_status keep_exact(search *state, const char *name)
{
    size_t exact = 0, last = 0;
    char *wanted, *full;

    WR_TRY(wr_name_respell(name, &wanted));
    weir_status status = WEIR_OK;
    for (size_t i = 0;
         i < state->count && (status = wr_name_in_full(state->matches[i].symbol, &full)) == WEIR_OK;
         i++) {
        if (wr_name_compare(full, wanted) == 0) {
            exact++;
            last = i;
        }
        free(full);
    }
    free(wanted);
    if (exact == 1) {
        state->matches[0] = state->matches[last];
        state->count = 1;
    }
    return status;
}

static weir_status refuse(const search *state, const char *name, int native)
{
    const char *kind = state->kind == WR_DEFINES_KERNEL ? "kernel" : "variable";
    wr_memfile list;
    char *full;

    WR_TRY(wr_memfile_open(&list));
    for (size_t i = 0; i < state->count; i++) {
        bool readable = wr_name_in_full(state->matches[i].symbol, &full) == WEIR_OK;

        fprintf(list.out, "%s\"%s\"", i == 0 ? "; ask for one of " : ", ",
                readable ? full : state->matches[i].symbol);
        if (readable)
            free(full);
    }
    WR_TRY(wr_memfile_close(&list));
    wr_error_set(WEIR_ERR_NOT_FOUND, native, "the module has no %s%s named \"%s\"%s%s",
                 state->count > 1 && !wr_name_is_full(name) ? "single " : "", kind, name, list.data,
                 state->count == MAX_MATCHES ? " ..." : "");
    free(list.data);
    return WEIR_ERR_NOT_FOUND;
}

static weir_status find(wr_program *program, search *state, const char *name)
{
    /* The vendor's tools report a call that fails, so one that surely would comes last. */
    bool is_no_symbol = state->kind == WR_DEFINES_KERNEL && program->signatures.count > 0 &&
                        wr_signatures_find(&program->signatures, name) == NULL;

    if (!is_no_symbol)
        WR_TRY(consider(state, name));
    if (state->count == 0)
        WR_TRY(gather(program, state, name));
    if (state->count == 0 && is_no_symbol)
        WR_TRY(consider(state, name));

    int native = weir_error_native();
    if (state->count > 1 && wr_name_is_full(name))
        WR_TRY(keep_exact(state, name));
    if (state->count == 1)
        return WEIR_OK;
    if (state->count == 0 && wr_name_is_full(name)) {
        char *plain = strndup(name, strcspn(name, "<("));
        weir_status status =
            plain != NULL ? gather(program, state, plain) : wr_fail_memory("a name");

        free(plain);
        WR_TRY(status);
    }
    return refuse(state, name, native);
}

/* The misses on the way to a success must not replace the thread's latest failure. */
weir_status wr_symbol_find(wr_program *program, wr_definition_kind kind, const char *name,
                           wr_definition *found)
{
    struct wr_failure *latest = wr_error_set_aside();
    search state = {.program = program, .kind = kind};
    weir_status status = wr_error_conclude(latest, find(program, &state, name));

    *found = state.matches[0];
    return status;
}
