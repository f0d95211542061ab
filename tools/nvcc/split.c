#include "split.h"

#include "common/base/error.h"
#include "syntax.h"
#include "toolchain/host/unsupported.h"

#include <stdlib.h>

typedef struct splitter {
    nv_source source;
    nv_split *split;
    size_t statement;       /* the first token of the one in progress */
    size_t declared;        /* markers before this token belong to a declaration that is done */
    size_t code_end;        /* the `}` of the outermost function or class in progress */
    size_t device_end;      /* that of the outermost function that a device can run */
    size_t device_only_end; /* that of one that the host cannot run */
    bool past_library;      /* the device library is behind, and the runtime is declared */
    bool seen_extern;       /* so a variable's definition may have to match a declaration */
} splitter;

static bool statement_has(const splitter *s, size_t end, const char *words)
{
    return nv_find(&s->source, (nv_span){s->statement, end}, words) != NV_NONE;
}

static bool is_private(splitter *s, size_t name)
{
    return statement_has(s, name, "static") || nv_qualify(&s->source, s->statement, NULL);
}

/* Adds the name of each parameter, between `open` and `close`, with commas between them. One that
 * has no name is given one. */
static void list_parameters(nv_source *source, nv_span list, const char *open, const char *close,
                            char **text)
{
    if (list.end == list.first + 1 && nv_is(source, list.first, "void"))
        return;
    for (nv_span item = {list.first, 0}; item.first < list.end; item.first = item.end + 1) {
        item.end = nv_item_end(source, (nv_span){item.first, list.end});
        nv_declarator found = nv_parse_declarator(source, item, true);
        char **before = &source->edits[found.name].before;

        nv_print(source, text, "%s%s", item.first == list.first ? "" : ", ", open);
        if (found.is_named) {
            nv_quote(source, text, (nv_span){found.name, found.name + 1});
        } else {
            nv_print(source, text, "__weir_parameter_%zu", item.first - list.first);
            if (*before == NULL)
                nv_print(source, before, "__weir_parameter_%zu", item.first - list.first);
        }
        nv_print(source, text, "%s%s", close, found.is_pack ? "..." : "");
    }
}

static nv_span template_parameters(const splitter *s, size_t end)
{
    size_t head = nv_find(&s->source, (nv_span){s->statement, end}, "template");

    return head != NV_NONE ? (nv_span){head + 2, nv_step_angles(&s->source, head + 1) - 1}
                           : (nv_span){0, 0};
}

static bool is_hidden_by_parameter(const nv_source *source, const nv_function *kernel)
{
    const wr_token *items = source->tokens->items, *name = &items[kernel->name.first];
    const char *text = source->tokens->text;

    for (size_t at = kernel->parameters.first; at < kernel->parameters.end; at++)
        if (items[at].length == name->length &&
            memcmp(text + items[at].start, text + name->start, name->length) == 0)
            return true;
    return false;
}

/* Adds the kernel's type and the kernel, as its own body must spell them. */
static void name_kernel(splitter *s, const nv_function *kernel, char **text)
{
    nv_span head = template_parameters(s, kernel->name.first);
    nv_source *source = &s->source;

    nv_print(source, text, "void(");
    list_parameters(source, kernel->parameters, "decltype(", ")", text);
    nv_print(source, text, "), ");
    if (is_hidden_by_parameter(source, kernel)) {
        nv_print(source, text, "::");
        nv_qualify(source, s->statement, text);
    }
    nv_quote(source, text, kernel->name);
    if (head.first < head.end) {
        nv_print(source, text, "<");
        list_parameters(source, head, "", "", text);
        nv_print(source, text, ">");
    }
}

static void drop_body(splitter *s, size_t body)
{
    nv_erase(&s->source, (nv_span){body + 1, nv_partner(&s->source, body)});
}

static weir_status kernel(splitter *s, size_t marker)
{
    nv_source *source = &s->source;
    nv_function found;

    if (!nv_parse_function(source, marker, &found) || found.name.first == NV_NONE)
        return wr_refuse_token(source->tokens, marker,
                               "__global__ must start a function's declaration");
    s->declared = found.parameters.end;
    if (s->split->unit != NULL && is_private(s, found.name.first))
        nv_print(source, &source->edits[marker].before, "__attribute__((abi_tag(\"%s\")))",
                 s->split->unit);
    if (!s->split->for_device)
        nv_replace(source, marker, "__attribute__((noinline, unused))");
    if (found.body == NV_NONE)
        return WEIR_OK;

    char **text = &source->edits[found.body].after;
    nv_span head = template_parameters(s, found.name.first);
    s->split->has_device_code = true;
    s->device_end = s->device_only_end = nv_partner(source, found.body);
    if (!s->split->for_device) {
        drop_body(s, found.body);
        nv_print(source, text, "struct __weir_tag { char any; }; ::__weir::stub<__weir_tag, ");
        name_kernel(s, &found, text);
        nv_print(source, text, ">{__builtin_return_address(0)}.launch(");
        list_parameters(source, found.parameters, "", "", text);
        nv_print(source, text, ");");
    } else if (head.first < head.end) {
        nv_print(source, text, "(void)&::__weir::listed<");
        name_kernel(s, &found, text);
        size_t bounds = nv_find(source, (nv_span){s->statement, found.body}, "__weir_bounds");
        if (bounds != NV_NONE) {
            nv_print(source, text, ", ::__weir::first");
            nv_quote(source, text, (nv_span){bounds + 1, nv_step(source, bounds + 1)});
        }
        nv_print(source, text, ">::entry;");
    }
    return WEIR_OK;
}

/* The host pass keeps only those bodies of device functions that a declaration's meaning needs. */
static void device_function(splitter *s, size_t marker, const nv_function *function)
{
    nv_source *source = &s->source;
    size_t open = function->parameters.first - 1, body = function->body;
    bool for_host_too = statement_has(s, open, "__weir_host"), is_needed = false;

    s->declared = open;
    if (body == NV_NONE)
        return;
    s->split->has_device_code |= s->split->unit != NULL && s->past_library;
    s->device_end = wr_max(s->device_end, nv_partner(source, body));
    if (for_host_too)
        return;
    s->device_only_end = wr_max(s->device_only_end, nv_partner(source, body));
    if (s->split->for_device)
        return;
    for (size_t at = s->statement; at < open; at++)
        is_needed |= nv_is(source, at, "auto constexpr consteval");
    is_needed |= source->tokens->items[body].in_system_header || nv_is(source, body + 1, "}");
    if (!is_needed) {
        drop_body(s, body);
        nv_print(source, &source->edits[body].after, "__builtin_abort();");
    }
    /* No code is made for it unless its address is taken. */
    if (marker >= s->code_end && (is_needed || s->split->unit == NULL) &&
        !statement_has(s, open, "inline __inline __inline__"))
        nv_replace(source, marker, "inline");
}

/* A closure's symbol counts the lambdas before it, and #ifdef __CUDA_ARCH__ can change those. A
 * local class's counts only its namesakes, so both passes give a kernel the same symbol. */
static void device_lambda(splitter *s, size_t start, size_t marker)
{
    nv_source *source = &s->source;
    size_t body = nv_find(source, (nv_span){marker, NV_NONE}, "{"), end = nv_partner(source, body);

    if (body == NV_NONE)
        return;
    s->declared = body;
    if (marker >= s->device_end && marker < s->code_end) {
        nv_print(source, &source->edits[start].before, "__extension__({ auto __weir_closure =");
        nv_print(source, &source->edits[end].after,
                 "; typedef decltype(__weir_closure) __weir_base; struct __weir_lambda : "
                 "__weir_base { __weir_lambda(const __weir_base &__weir_from) : "
                 "__weir_base(__weir_from) {} }; __weir_lambda{__weir_closure}; })");
    }
    s->device_end = wr_max(s->device_end, end);
}

/* Adds the name by which the runtime layer asks the module for a variable. */
static void name_variable(splitter *s, nv_declarator found, bool relabelled, char **text)
{
    nv_print(&s->source, text, "\"");
    if (!relabelled)
        nv_qualify(&s->source, s->statement, text);
    nv_quote(&s->source, text, (nv_span){found.name, found.name + 1});
    nv_print(&s->source, text, "%s\"", relabelled ? s->split->unit : "");
}

/* The label passes for a system header's, where the host backend allows assembly. */
static void relabel(splitter *s, nv_declarator found)
{
    const wr_tokens *tokens = s->source.tokens;
    const wr_token *token = &tokens->items[found.end];
    const char *file = tokens->text + token->file, *end = strchrnul(file, '\n');
    char **text = &s->source.edits[found.end].before;

    while (end > file && end[-1] != '"')
        end--;
    nv_print(&s->source, text, "\n# %u %.*s 3\n__asm__(", token->line, (int)(end - file), file);
    name_variable(s, found, true, text);
    nv_print(&s->source, text, ")\n# %u %.*s\n", token->line, (int)(end - file), file);
}

static void plain_variable(splitter *s, nv_declarator found, char **text)
{
    nv_source *source = &s->source;
    bool is_constant = statement_has(s, found.name, "const constexpr") &&
                       !statement_has(s, found.name, "* extern") && !s->seen_extern;
    bool relabelled = s->split->unit != NULL && (is_constant || is_private(s, found.name));

    if (s->split->for_device) {
        if (relabelled)
            relabel(s, found);
        nv_print(source, text,
                 "static const volatile void *__weir_variable_%zu __attribute__((used, "
                 "section(\"weir_variables\"))) = (__builtin_addressof(",
                 found.name);
    } else {
        nv_print(source, text,
                 "static ::__weir::variable __weir_variable_%zu "
                 "__attribute__((init_priority(101))) (__builtin_addressof(",
                 found.name);
    }
    nv_quote(source, text, (nv_span){found.name, found.name + 1});
    nv_print(source, text, ")");
    if (!s->split->for_device) {
        nv_print(source, text, ", ");
        name_variable(s, found, relabelled, text);
    }
    nv_print(source, text, ");");
}

/* The name becomes a reference to managed memory, and the declaration gives its first value. */
static void managed_variable(splitter *s, nv_declarator found, bool is_static, char **text)
{
    nv_source *source = &s->source;
    nv_span name = {found.name, found.name + 1};
    char *initial = NULL;

    nv_print(source, &initial, "__weir_initial_");
    nv_quote(source, &initial, name);
    if (initial == NULL)
        return;
    nv_replace(source, found.name, initial);
    nv_print(source, text, "%s decltype(%s) &", is_static ? "static" : "", initial);
    nv_quote(source, text, name);
    nv_print(source, text, " = ::__weir::managed(%s, ", initial);
    name_variable(s, found, false, text);
    nv_print(source, text, ");");
    free(initial);
}

static void variables(splitter *s, size_t marker)
{
    nv_source *source = &s->source;
    size_t end = nv_find(source, (nv_span){marker, NV_NONE}, ";");

    if (end == NV_NONE || marker < s->code_end || !s->past_library ||
        statement_has(s, end, "template __weir_shared"))
        return;
    s->declared = end;
    bool is_managed = statement_has(s, end, "__weir_managed");
    bool is_extern = statement_has(s, end, "extern"), is_static = statement_has(s, end, "static");
    bool defines = !is_extern || statement_has(s, end, "= {");
    s->seen_extern |= is_extern;
    s->split->has_device_code |= defines;
    /* Without relocation each file has its own, whatever the others call theirs. */
    if (!s->split->for_device && s->split->unit == NULL && !s->seen_extern && !is_static) {
        nv_print(source, &source->edits[marker].after, "static");
        is_static = true;
    }
    for (nv_span item = {s->statement, 0}; item.first < end; item.first = item.end + 1) {
        item.end = nv_item_end(source, (nv_span){item.first, end});
        nv_declarator found = nv_parse_declarator(source, item, item.first == s->statement);

        if (found.is_named && defines && is_managed) {
            managed_variable(s, found, is_static, &source->edits[end].after);
        } else if (found.is_named && defines) {
            plain_variable(s, found, &source->edits[end].after);
        } else if (found.is_named && is_managed) {
            nv_print(source, &source->edits[found.name].before, "(&");
            nv_print(source, &source->edits[found.name].after, ")");
        }
    }
}

static void device_marker(splitter *s, size_t marker)
{
    size_t lambda = nv_lambda_start(&s->source, marker);
    nv_function function;

    if (lambda != NV_NONE)
        device_lambda(s, lambda, marker);
    else if (nv_parse_function(&s->source, marker, &function))
        device_function(s, marker, &function);
    else
        variables(s, marker);
}

static bool is_thrice(const nv_source *source, size_t at, const char *mark)
{
    return nv_is(source, at, mark) && nv_is(source, at + 1, mark) && nv_is(source, at + 2, mark);
}

static weir_status launch(splitter *s, size_t open)
{
    nv_source *source = &s->source;
    nv_span callee = {nv_callee_start(source, open - 1), open};
    size_t close = open + 3;

    while (close < source->tokens->count && !nv_is(source, close, "; ) ] }") &&
           !(is_thrice(source, close, ">") && nv_is(source, close + 3, "(")))
        close = nv_step(source, close);
    if (callee.first == NV_NONE || !nv_is(source, close, ">"))
        return wr_refuse_token(source->tokens, open,
                               "a launch is written kernel<<<grid, block>>>(arguments)");
    if (open < s->device_only_end)
        return wr_refuse_token(source->tokens, open, "weir-nvcc cannot launch from device code");
    nv_erase(source, (nv_span){callee.first, open + 3});
    nv_replace(source, open, "(::__weir::launch_shape(");
    nv_erase(source, (nv_span){close, close + 3});
    nv_replace(source, close, "), ");
    nv_quote(source, &source->edits[close].before, callee);
    nv_print(source, &source->edits[nv_partner(source, close + 3)].after, ")");
    return WEIR_OK;
}

/* The device pass never runs host code, but would refuse its assembly, and compile all that main
 * reaches. */
static void disarm_host_code(splitter *s, size_t at)
{
    nv_source *source = &s->source;
    nv_function function;

    if (at >= s->code_end && nv_is(source, at, "main") && nv_is(source, at + 1, "(") &&
        nv_parse_function(source, at, &function) && function.body != NV_NONE)
        nv_print(source, &source->edits[function.body].after, "__builtin_unreachable();");
    if (at >= s->code_end || at < s->device_end || !nv_is(source, at, "asm __asm __asm__") ||
        source->tokens->items[at].in_system_header)
        return;
    size_t open = nv_find(source, (nv_span){at, s->code_end}, "(");
    if (open != NV_NONE && !nv_is_word(source, at - 1))
        nv_erase(source, (nv_span){at, nv_step(source, open)});
}

static void erase_marker(splitter *s, size_t at)
{
    nv_source *source = &s->source;

    if (nv_is(source, at, s->split->for_device ? "__weir_host __weir_managed" : NV_MARKERS))
        source->edits[at].erased = true;
    if (s->split->for_device)
        return;
    if (nv_is(source, at, "__weir_bounds"))
        nv_erase(source, (nv_span){at, nv_step(source, at + 1)});
    if (at >= s->code_end && nv_is(source, at, "__weir_shared") &&
        !statement_has(s, nv_find(source, (nv_span){at, NV_NONE}, ";"), "static extern"))
        nv_replace(source, at, "__attribute__((unused)) static");
}

static void end_statement(splitter *s, size_t at)
{
    const nv_source *source = &s->source;
    bool is_linkage = nv_is(source, at - 2, "extern") && !nv_is_word(source, at - 1);

    if (nv_is(source, at, "{") && at >= s->code_end && !is_linkage &&
        !statement_has(s, at, "namespace"))
        s->code_end = nv_partner(source, at);
    s->statement = at + 1;
}

static weir_status visit(splitter *s, size_t at)
{
    nv_source *source = &s->source;
    bool is_dropped = source->edits[at].erased;

    if (is_thrice(source, at, "<") && !nv_is(source, at - 1, "operator"))
        return launch(s, at);
    if (nv_is(source, at, "{ } ;"))
        end_statement(s, at);
    if (is_dropped || !nv_is_word(source, at))
        return WEIR_OK;
    s->past_library |= nv_is(source, at, "__weir_unit");
    erase_marker(s, at);
    if (nv_is(source, at, "__weir_global"))
        return kernel(s, at);
    if (at >= s->declared && nv_is(source, at, "__weir_device __weir_managed"))
        device_marker(s, at);
    else if (s->split->for_device)
        disarm_host_code(s, at);
    return WEIR_OK;
}

weir_status nv_split_source(const wr_tokens *tokens, nv_split *split, wr_bytes *output)
{
    splitter s = {.split = split};
    weir_status status = WEIR_OK;

    WR_TRY(nv_source_open(tokens, &s.source));
    for (size_t at = 0; at < tokens->count && status == WEIR_OK; at++)
        status = visit(&s, at);
    weir_status finished = nv_source_finish(&s.source, status == WEIR_OK ? output : NULL);
    return status != WEIR_OK ? status : finished;
}
