#include "toolchain/host/reach.h"

#include "common/base/bytes.h"
#include "common/base/error.h"

typedef struct finder {
    const wr_tokens *tokens;
    wr_reach *reach;
} finder;

static bool is(const finder *f, size_t at, const char *spelling)
{
    return wr_token_is(f->tokens, at, spelling);
}

static size_t step(const finder *f, size_t at)
{
    return wr_token_step(f->tokens, at);
}

unsigned wr_reach_traits(const wr_reach *reach, wr_token_span span)
{
    unsigned traits = 0;

    for (size_t at = span.first; at < span.end; at++)
        traits |= reach->traits[at];
    return traits;
}

static void mark_name(const finder *f, size_t name, wr_token_span within, unsigned traits)
{
    for (size_t at = within.first; at < within.end; at++)
        if (wr_tokens_equal(f->tokens, at, name))
            f->reach->traits[at] |= (uint8_t)traits;
}

static bool is_constexpr(const finder *f, size_t at, size_t body)
{
    while (at != 0 && !WR_TOKEN_IS_ONE_OF(f->tokens, at - 1, ";", "{", "}", "]"))
        at--;
    return wr_span_find(f->tokens, (wr_token_span){at, body}, "constexpr") != WR_NO_TOKEN;
}

static bool list_functions(const finder *f, bool default_device)
{
    for (size_t at = 0, name; at < f->tokens->count; at++) {
        bool marked = is(f, at, "__weir_device") || is(f, at, "__weir_global");

        if (!marked && (!default_device || f->tokens->items[at].in_system_header ||
                        !WR_TOKEN_IS_ONE_OF(f->tokens, at - 1, ";", "{", "}")))
            continue;
        size_t body = wr_function_body(f->tokens, at + marked, &name);
        if (body == WR_NO_TOKEN || f->tokens->items[body].partner == body)
            continue;
        wr_device_function function = {name, {at, step(f, body)}, {body, step(f, body)}, 0};
        if (!is_constexpr(f, at, body) && !WR_ARRAY_ADD(&f->reach->functions, function))
            return false;
        at = function.all.end - 1;
    }
    return true;
}

/* Marks what a declaration names, from a word that makes its type volatile. A plain variable counts
 * only if it is not a thread's own. Returns whether there was a `*` or a `&`. */
static bool mark_declared(const finder *f, size_t at, size_t scope_end, bool shared, bool listed)
{
    bool indirect = false, any_indirect = false, named = false;

    for (at++; at < scope_end && !WR_TOKEN_IS_ONE_OF(f->tokens, at, ";", ")", "{", "}");
         at = step(f, at)) {
        if (is(f, at, ",") && named) {
            if (!listed)
                break;
            indirect = named = false;
        }
        if (named)
            continue;
        indirect |= is(f, at, "*") || is(f, at, "&");
        any_indirect |= indirect || is(f, at, "[");
        if (is(f, at, "(") && WR_TOKEN_IS_ONE_OF(f->tokens, at + 1, "*", "&")) {
            at++; /* as in T (*rows)[32] */
            indirect = true;
            at += wr_token_is_word(f->tokens, at + 1);
        }
        named = wr_token_is_word(f->tokens, at) && !wr_is_annotation(f->tokens, at) &&
                WR_TOKEN_IS_ONE_OF(f->tokens, at + 1, ",", ";", "=", "[", ")", "(", "{");
        if (named && (indirect || shared || (!listed && is(f, at + 1, "["))))
            mark_name(f, at, (wr_token_span){at + 1, scope_end}, WR_NAMES_VOLATILE);
    }
    return any_indirect;
}

static size_t statement_before(const finder *f, size_t at)
{
    while (at != 0 && !WR_TOKEN_IS_ONE_OF(f->tokens, at - 1, ";", "{", "}"))
        at--;
    return at;
}

static bool is_type_name(const finder *f, size_t at)
{
    return f->reach->traits[at] & WR_NAMES_VOLATILE &&
           (wr_token_is_word(f->tokens, at + 1) ||
            (is(f, at + 1, "*") && WR_TOKEN_IS_ONE_OF(f->tokens, at - 1, ";", "{", "(", ",")));
}

/* In a function's declaration and body, or with `outside` in a declaration outside any. */
static void mark_volatile_at(const finder *f, size_t at, size_t scope_end, bool outside)
{
    bool keyword =
        is(f, at, "volatile") && !WR_TOKEN_IS_ONE_OF(f->tokens, at - 1, "asm", "__asm__", ")");

    if (!keyword && !is_type_name(f, at) && !is(f, at, "auto"))
        return;
    size_t first = statement_before(f, at);
    wr_token_span statement = {
        first, wr_min(wr_span_find(f->tokens, (wr_token_span){first, scope_end}, ";"), scope_end)};
    if (is(f, at, "auto")) {
        if (!outside && (wr_reach_traits(f->reach, statement) & WR_NAMES_VOLATILE ||
                         wr_span_find(f->tokens, statement, "volatile") != WR_NO_TOKEN))
            (void)mark_declared(f, at, scope_end, !is(f, at + 3, "[") && !is(f, at + 4, "["), true);
        return;
    }
    if (is(f, first, "using") && is(f, first + 2, "="))
        mark_name(f, first + 1, (wr_token_span){statement.end, scope_end}, WR_NAMES_VOLATILE);

    size_t level = first;
    while (level < at)
        level = step(f, level);
    bool shared =
        outside || is(f, first, "typedef") ||
        (level == at && wr_span_find(f->tokens, statement, "__weir_shared") != WR_NO_TOKEN);
    if (mark_declared(f, at, scope_end, shared, level == at) && keyword)
        f->reach->traits[at] |= WR_NAMES_VOLATILE;
}

static void mark_volatile(const finder *f)
{
    const wr_device_function *next = f->reach->functions.items;
    const wr_device_function *end = next + f->reach->functions.count;

    for (size_t at = 0; next != end;) {
        if (at >= next->all.first) {
            for (at = next->all.first; at < next->all.end; at++)
                mark_volatile_at(f, at, next->all.end, false);
            next++;
        } else if ((is(f, at, "(") || (is(f, at, "{") && is(f, at - 1, ")"))) &&
                   step(f, at) <= next->all.first) {
            at = step(f, at); /* the host's code, or a prototype */
        } else {
            if (!f->tokens->items[at].in_system_header)
                mark_volatile_at(f, at, end[-1].all.end, true);
            at++;
        }
    }
}

static bool takes_no_mask(const wr_tokens *tokens, size_t at)
{
    return WR_TOKEN_IS_ONE_OF(tokens, at, "__activemask", "__ballot", "__any", "__all", "__shfl",
                              "__shfl_up", "__shfl_down", "__shfl_xor");
}

static bool takes_mask(const wr_tokens *tokens, size_t at)
{
    const wr_token *token = &tokens->items[at];
    const char *text = tokens->text + token->start;

    return wr_starts_with(text, "__") && !wr_starts_with(text, "__weir") &&
           (wr_token_is(tokens, at, "__syncwarp") ||
            (token->length > 5 && wr_starts_with(text + token->length - 5, "_sync")));
}

bool wr_names_warps(const wr_tokens *tokens)
{
    for (size_t at = tokens->count; at-- > 0 && !wr_token_is(tokens, at, "__weir_prelude_ends");)
        if (takes_no_mask(tokens, at) || takes_mask(tokens, at) ||
            wr_token_is(tokens, at, "warpSize") ||
            wr_starts_with(tokens->text + tokens->items[at].start, "__lane"))
            return true;
    return false;
}

static unsigned built_in_traits(const finder *f, size_t at, bool masks_are_ignored)
{
    const char *text = f->tokens->text + f->tokens->items[at].start;

    if (!wr_token_is_word(f->tokens, at))
        return 0;
    if (takes_no_mask(f->tokens, at) || (masks_are_ignored && takes_mask(f->tokens, at)))
        return WR_MEETS | WR_EXCHANGES;
    if (is(f, at, "__nanosleep"))
        return WR_MEETS | WR_POLLS;
    bool polls = wr_starts_with(text, "atomic") || wr_starts_with(text, "__atomic_") ||
                 wr_starts_with(text, "__threadfence") || is(f, at, "__ldcg") ||
                 is(f, at, "__ldcv");
    return polls ? WR_POLLS : 0;
}

/* Whether each run of the body changes a variable of the test, as in `i += step;`. */
static bool counts(const finder *f, const wr_loop *loop)
{
    bool braced = is(f, loop->body.first, "{");

    for (size_t at = loop->body.first + braced; at + braced < loop->body.end;
         at = wr_statement_end(f->tokens, (wr_token_span){at, loop->body.end})) {
        size_t name = at + 2 * (is(f, at, "+") || is(f, at, "-"));

        if (name == at && !WR_TOKEN_IS_ONE_OF(f->tokens, at + 1, "+", "-", "*", "/", "<", ">"))
            continue;
        for (size_t used = loop->test.first; used < loop->test.end; used++)
            if (wr_token_is_word(f->tokens, used) && wr_tokens_equal(f->tokens, used, name))
                return true;
    }
    return false;
}

/* One that may go on until another thread acts. */
static bool is_polling_loop(const finder *f, wr_token_span from)
{
    const unsigned polling = WR_POLLS | WR_NAMES_VOLATILE;
    wr_loop loop;

    if (!wr_loop_parse(f->tokens, from, &loop))
        return false;
    if (wr_reach_traits(f->reach, loop.test) & polling)
        return true;
    return wr_reach_traits(f->reach, (wr_token_span){from.first, loop.end}) & polling &&
           (loop.test.first == loop.test.end || (!loop.has_increment && !counts(f, &loop)));
}

static unsigned traits_of(const finder *f, const wr_device_function *function)
{
    unsigned traits = wr_reach_traits(f->reach, function->body);

    for (size_t at = function->body.first; traits != 0 && at < function->body.end; at++) {
        if (is_polling_loop(f, (wr_token_span){at, function->body.end})) {
            f->reach->traits[at] |= WR_MEETS;
            traits |= WR_MEETS;
        }
    }
    return traits & WR_NAMES_VOLATILE ? (traits & WR_EXCHANGES) | WR_MEETS | WR_POLLS : traits;
}

static bool has_exchanging_lambda(const finder *f, wr_token_span body)
{
    for (size_t at = body.first; at < body.end; at++) {
        size_t open = wr_lambda_body(f->tokens, at);

        if (open < body.end &&
            wr_reach_traits(f->reach, (wr_token_span){open, step(f, open)}) & WR_EXCHANGES)
            return true;
    }
    return false;
}

/* Passes a function's traits to its callers. An operator or a lambda may be behind any call. */
static void mark_calls(const finder *f, const wr_device_function *callee)
{
    bool hidden = callee->traits & WR_EXCHANGES &&
                  (callee->name == WR_NO_TOKEN || has_exchanging_lambda(f, callee->body));

    for (size_t i = 0; i < f->reach->functions.count; i++) {
        wr_token_span body = f->reach->functions.items[i].body;

        for (size_t at = body.first; at < body.end; at++) {
            if (hidden && is(f, at + 1, "(") && !wr_is_annotation(f->tokens, at) &&
                !WR_TOKEN_IS_ONE_OF(f->tokens, at, "if", "for", "while", "switch") &&
                (wr_token_is_word(f->tokens, at) || is(f, at, ")") || is(f, at, ">")))
                f->reach->traits[at] |= WR_MEETS;
            if (wr_tokens_equal(f->tokens, at, callee->name))
                f->reach->traits[at] |= (uint8_t)callee->traits;
        }
    }
}

static bool is_kernel(const finder *f, const wr_device_function *function)
{
    return is(f, function->all.first, "__weir_global");
}

weir_status wr_reach_find(const wr_tokens *tokens, bool default_device, wr_reach *reach)
{
    const finder f = {tokens, reach};
    bool masks_are_ignored = false;

    reach->traits = calloc(tokens->count + 1, 1);
    if (reach->traits == NULL || !list_functions(&f, default_device))
        return wr_fail_memory("the source's functions");
    if (reach->functions.count == 0)
        return WEIR_OK;
    for (size_t at = 0; at < tokens->count; at++) {
        masks_are_ignored |= is(&f, at, "__weir_masks_are_ignored");
        reach->traits[at] = (uint8_t)built_in_traits(&f, at, masks_are_ignored);
    }
    mark_volatile(&f);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < reach->functions.count; i++) {
            wr_device_function *function = &reach->functions.items[i];
            unsigned traits = traits_of(&f, function);

            if (traits == function->traits)
                continue;
            function->traits = traits;
            changed = true;
            if (!is_kernel(&f, function) || has_exchanging_lambda(&f, function->body))
                mark_calls(&f, function);
        }
    }
    return WEIR_OK;
}

void wr_reach_free(wr_reach *reach)
{
    free(reach->traits);
    free(reach->functions.items);
}
