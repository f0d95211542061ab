#include "split.h"

#include "common/base/error.h"
#include "toolchain/host/unsupported.h"
#include "variables.h"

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
static void name_kernel(nv_splitter *s, const nv_function *kernel, char **text)
{
    wr_token_span head = nv_template_parameters(s, kernel->name.first);
    nv_source *source = &s->source;

    nv_print(source, text, "void(");
    nv_list_parameters(source, kernel->parameters, "decltype(", ")", text);
    nv_print(source, text, "), ");
    if (is_hidden_by_parameter(source, kernel)) {
        nv_print(source, text, "::");
        nv_qualify(source, s->statement, text);
    }
    nv_quote(source, text, kernel->name);
    if (head.first < head.end) {
        nv_print(source, text, "<");
        nv_list_parameters(source, head, "", "", text);
        nv_print(source, text, ">");
    }
}

static void drop_body(nv_splitter *s, size_t body)
{
    nv_erase(&s->source, (wr_token_span){body + 1, nv_partner(&s->source, body)});
}

static weir_status kernel(nv_splitter *s, size_t marker)
{
    nv_source *source = &s->source;
    nv_function found;

    if (!nv_parse_function(source, marker, &found) || found.name.first == WR_NO_TOKEN)
        return wr_refuse_token(source->tokens, marker,
                               "__global__ must start a function's declaration");
    s->declared = found.parameters.end;
    if (s->split->unit != NULL && nv_is_private(s, found.name.first))
        nv_print(source, &source->edits[marker].before, "__attribute__((abi_tag(\"%s\")))",
                 s->split->unit);
    if (!s->split->for_device)
        nv_replace(source, marker, "__attribute__((noinline, unused))");
    if (found.body == WR_NO_TOKEN)
        return WEIR_OK;

    char **text = &source->edits[found.body].after;
    wr_token_span head = nv_template_parameters(s, found.name.first);
    s->split->has_device_code = true;
    s->device_end = s->device_only_end = nv_partner(source, found.body);
    if (!s->split->for_device) {
        drop_body(s, found.body);
        nv_print(source, text, "struct __weir_tag { char any; }; ::__weir::stub<__weir_tag, ");
        name_kernel(s, &found, text);
        nv_print(source, text, ">{__builtin_return_address(0)}.launch(");
        nv_list_parameters(source, found.parameters, "", "", text);
        nv_print(source, text, ");");
    } else if (head.first < head.end) {
        nv_print(source, text, "(void)&::__weir::listed<");
        name_kernel(s, &found, text);
        size_t bounds = nv_find(source, (wr_token_span){s->statement, found.body}, "__weir_bounds");
        if (bounds != WR_NO_TOKEN) {
            nv_print(source, text, ", ::__weir::first");
            nv_quote(source, text,
                     (wr_token_span){bounds + 1, wr_token_step(source->tokens, bounds + 1)});
        }
        nv_print(source, text, ">::entry;");
    }
    return WEIR_OK;
}

/* The host pass keeps only those bodies of device functions that a declaration's meaning needs. */
static void device_function(nv_splitter *s, size_t marker, const nv_function *function)
{
    nv_source *source = &s->source;
    size_t open = function->parameters.first - 1, body = function->body;
    bool for_host_too = nv_statement_has(s, open, "__weir_host"), is_needed = false;

    s->declared = open;
    if (body == WR_NO_TOKEN)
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
        !nv_statement_has(s, open, "inline __inline __inline__"))
        nv_replace(source, marker, "inline");
}

/* A closure's symbol counts the lambdas before it, and #ifdef __CUDA_ARCH__ can change those. A
 * local class's counts only its namesakes, so both passes give a kernel the same symbol. */
static void device_lambda(nv_splitter *s, size_t start, size_t marker)
{
    nv_source *source = &s->source;
    size_t body = nv_find(source, (wr_token_span){marker, WR_NO_TOKEN}, "{"),
           end = nv_partner(source, body);

    if (body == WR_NO_TOKEN)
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

static void device_marker(nv_splitter *s, size_t marker)
{
    size_t lambda = nv_lambda_start(&s->source, marker);
    nv_function function;

    if (lambda != WR_NO_TOKEN)
        device_lambda(s, lambda, marker);
    else if (nv_parse_function(&s->source, marker, &function))
        device_function(s, marker, &function);
    else
        nv_split_variables(s, marker);
}

static bool is_thrice(const nv_source *source, size_t at, const char *mark)
{
    return nv_is(source, at, mark) && nv_is(source, at + 1, mark) && nv_is(source, at + 2, mark);
}

static weir_status launch(nv_splitter *s, size_t open)
{
    nv_source *source = &s->source;
    wr_token_span callee = {nv_callee_start(source, open - 1), open};
    size_t close = open + 3;

    while (close < source->tokens->count && !nv_is(source, close, "; ) ] }") &&
           !(is_thrice(source, close, ">") && nv_is(source, close + 3, "(")))
        close = wr_token_step(source->tokens, close);
    if (callee.first == WR_NO_TOKEN || !nv_is(source, close, ">"))
        return wr_refuse_token(source->tokens, open,
                               "a launch is written kernel<<<grid, block>>>(arguments)");
    if (open < s->device_only_end)
        return wr_refuse_token(source->tokens, open, "weir-nvcc cannot launch from device code");
    nv_erase(source, (wr_token_span){callee.first, open + 3});
    nv_replace(source, open, "(::__weir::launch_shape(");
    nv_erase(source, (wr_token_span){close, close + 3});
    nv_replace(source, close, "), ");
    nv_quote(source, &source->edits[close].before, callee);
    nv_print(source, &source->edits[nv_partner(source, close + 3)].after, ")");
    return WEIR_OK;
}

/* The device pass never runs host code, but would refuse its assembly, and compile all that main
 * reaches. */
static void disarm_host_code(nv_splitter *s, size_t at)
{
    nv_source *source = &s->source;
    nv_function function;

    if (at >= s->code_end && nv_is(source, at, "main") && nv_is(source, at + 1, "(") &&
        nv_parse_function(source, at, &function) && function.body != WR_NO_TOKEN)
        nv_print(source, &source->edits[function.body].after, "__builtin_unreachable();");
    if (at >= s->code_end || at < s->device_end || !nv_is(source, at, "asm __asm __asm__") ||
        source->tokens->items[at].in_system_header)
        return;
    size_t open = nv_find(source, (wr_token_span){at, s->code_end}, "(");
    if (open != WR_NO_TOKEN && !wr_token_is_word(source->tokens, at - 1))
        nv_erase(source, (wr_token_span){at, wr_token_step(source->tokens, open)});
}

static void erase_marker(nv_splitter *s, size_t at)
{
    nv_source *source = &s->source;

    if (nv_is(source, at, s->split->for_device ? "__weir_host __weir_managed" : NV_MARKERS))
        source->edits[at].erased = true;
    if (s->split->for_device)
        return;
    if (nv_is(source, at, "__weir_bounds"))
        nv_erase(source, (wr_token_span){at, wr_token_step(source->tokens, at + 1)});
    if (at >= s->code_end && nv_is(source, at, "__weir_shared") &&
        !nv_statement_has(s, nv_find(source, (wr_token_span){at, WR_NO_TOKEN}, ";"),
                          "static extern"))
        nv_replace(source, at, "__attribute__((unused)) static");
}

static void end_statement(nv_splitter *s, size_t at)
{
    const nv_source *source = &s->source;
    bool is_linkage = nv_is(source, at - 2, "extern") && !wr_token_is_word(source->tokens, at - 1);

    if (nv_is(source, at, "{") && at >= s->code_end && !is_linkage &&
        !nv_statement_has(s, at, "namespace"))
        s->code_end = nv_partner(source, at);
    s->statement = at + 1;
}

static weir_status visit(nv_splitter *s, size_t at)
{
    nv_source *source = &s->source;
    bool is_dropped = source->edits[at].erased;

    if (is_thrice(source, at, "<") && !nv_is(source, at - 1, "operator"))
        return launch(s, at);
    if (nv_is(source, at, "{ } ;"))
        end_statement(s, at);
    if (is_dropped || !wr_token_is_word(source->tokens, at))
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
    nv_splitter s = {.split = split};
    weir_status status = WEIR_OK;

    WR_TRY(nv_source_open(tokens, &s.source));
    for (size_t at = 0; at < tokens->count && status == WEIR_OK; at++)
        status = visit(&s, at);
    weir_status finished = nv_source_finish(&s.source, status == WEIR_OK ? output : NULL);
    return status != WEIR_OK ? status : finished;
}
