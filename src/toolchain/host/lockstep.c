#include "toolchain/host/lockstep.h"

#include "common/base/file.h"
#include "toolchain/host/reach.h"

#include <stdarg.h>

/* The positions that come before any statement's. */
enum { WHEN_TRUE = 1, WHEN_FALSE, FIRST_STATEMENT };

typedef struct marker {
    const wr_tokens *tokens;
    wr_reach reach;
    FILE *out;
    size_t copied; /* bytes of the text */
    unsigned scope, nesting;
    wr_token_span whole; /* the full expression in progress */
} marker;

static void mark_statement(marker *m, wr_token_span statement);
static void mark_function(marker *m, size_t brace);

static bool is(const marker *m, size_t at, const char *spelling)
{
    return wr_token_is(m->tokens, at, spelling);
}

static size_t step(const marker *m, size_t at)
{
    return wr_token_step(m->tokens, at);
}

static bool has(const marker *m, wr_token_span span, unsigned traits)
{
    return (wr_reach_traits(&m->reach, span) & traits) != 0;
}

static bool matters(const marker *m, wr_token_span span)
{
    return has(m, span, WR_MEETS | WR_NAMES_VOLATILE);
}

/* Right after the token before, so that a #pragma stays with what follows it. */
WR_PRINTF(3, 4) static void insert(marker *m, size_t before, const char *format, ...)
{
    const wr_token *previous = &m->tokens->items[before - 1];
    size_t end = wr_max(previous->start + previous->length, m->copied);
    va_list arguments;

    (void)fwrite(m->tokens->text + m->copied, 1, end - m->copied, m->out);
    m->copied = end;
    va_start(arguments, format);
    (void)vfprintf(m->out, format, arguments);
    va_end(arguments);
}

/* Where one side of a conditional expression ends. WR_NO_TOKEN if a template's comma may hide it.
 */
static size_t operand_end(const marker *m, wr_token_span from)
{
    bool angled = false;
    size_t at = from.first;

    for (size_t open = 0; at < from.end && !WR_TOKEN_IS_ONE_OF(m->tokens, at, ";", ")", "]", "}");
         at = step(m, at)) {
        if (is(m, at, ",") && open == 0)
            return angled ? WR_NO_TOKEN : at;
        if (wr_is_colon(m->tokens, at) && open-- == 0)
            break;
        open += is(m, at, "?");
        angled |= is(m, at, "<");
    }
    return wr_min(at, from.end);
}

static void mark_expression(marker *m, wr_token_span expression);

/* Whether a scope that is a temporary, and so lasts to the end of the full expression, will do. */
static bool scope_may_linger(const marker *m, wr_token_span sides)
{
    for (size_t at = m->whole.first; at < m->whole.end; at++)
        if (is(m, at, ".") && is(m, at + 1, "."))
            return true; /* a pack cannot be expanded out of a statement */
    return is(m, sides.end, ";") ||
           (!has(m, (wr_token_span){m->whole.first, sides.first}, WR_MEETS) &&
            !has(m, (wr_token_span){sides.end, m->whole.end}, WR_MEETS));
}

/* The first form is the better one, since it leaves a reference a reference. */
static void mark_operand(marker *m, wr_token_span operand, unsigned position, bool lingers)
{
    if (!has(m, operand, WR_EXCHANGES))
        return;
    if (lingers)
        insert(m, operand.first, " ((void)::__weir::scope(%u), ", position);
    else
        insert(m, operand.first, " __extension__({ ::__weir::scope __weir_side(%u); ", position);
    mark_expression(m, operand);
    insert(m, operand.end, "%s", lingers ? ")" : "; })");
}

/* Returns the last token that it has dealt with. */
static size_t mark_conditional(marker *m, size_t question, size_t limit)
{
    size_t colon = operand_end(m, (wr_token_span){question + 1, limit});
    size_t end = wr_is_colon(m->tokens, colon) && colon < limit
                     ? operand_end(m, (wr_token_span){colon + 1, limit})
                     : WR_NO_TOKEN;

    if (end == WR_NO_TOKEN || m->nesting == WR_MAX_NESTING)
        return question;
    bool lingers = scope_may_linger(m, (wr_token_span){question, end});
    m->nesting++;
    mark_operand(m, (wr_token_span){question + 1, colon}, WHEN_TRUE, lingers);
    mark_operand(m, (wr_token_span){colon + 1, end}, WHEN_FALSE, lingers);
    m->nesting--;
    return end - 1;
}

static void mark_expression(marker *m, wr_token_span expression)
{
    for (size_t at = expression.first; at < expression.end; at++) {
        size_t lambda = wr_lambda_body(m->tokens, at);

        if (lambda < expression.end) {
            wr_token_span whole = m->whole;

            mark_function(m, lambda);
            m->whole = whole;
            at = step(m, lambda) - 1;
        } else if (is(m, at, "?")) {
            at = mark_conditional(m, at, expression.end);
        } else if (wr_is_annotation(m->tokens, at) || is(m, at, "sizeof")) {
            at = step(m, at + 1) - 1;
        }
    }
}

static bool may_declare(const marker *m, size_t first)
{
    return wr_token_is_word(m->tokens, first) && !is(m, first + 2, "=") &&
           !WR_TOKEN_IS_ONE_OF(m->tokens, first + 1, "[", ".", "-", "=", "(") &&
           !WR_TOKEN_IS_ONE_OF(m->tokens, first, "reinterpret_cast", "const_cast", "static_cast");
}

/* The `=` of a statement that loads volatile memory and stores to it, or WR_NO_TOKEN. */
static size_t volatile_assignment(const marker *m, wr_token_span statement)
{
    size_t last = WR_NO_TOKEN;

    if (may_declare(m, statement.first) || !is(m, statement.end - 1, ";") ||
        WR_TOKEN_IS_ONE_OF(m->tokens, statement.first, "auto", "return") ||
        (wr_token_is_word(m->tokens, statement.first) &&
         wr_token_is_word(m->tokens, statement.first + 1)) ||
        wr_span_find(m->tokens, statement, ",") != WR_NO_TOKEN)
        return WR_NO_TOKEN;
    for (size_t at = statement.first; at < statement.end && !is(m, at, "?"); at = step(m, at))
        if (wr_is_assignment(m->tokens, at) && !is(m, at + 1, "{") &&
            has(m, (wr_token_span){statement.first, at}, WR_NAMES_VOLATILE) &&
            has(m, (wr_token_span){at, statement.end}, WR_NAMES_VOLATILE))
            last = at;
    return last;
}

static void mark_plain(marker *m, wr_token_span statement)
{
    size_t assignment = volatile_assignment(m, statement);

    m->whole = statement;
    if (assignment == WR_NO_TOKEN) {
        mark_expression(m, statement);
        return;
    }
    insert(m, assignment + 1, " ::__weir::step(");
    mark_expression(m, (wr_token_span){assignment + 1, statement.end - 1});
    insert(m, statement.end - 1, ")");
}

/* `own` is the part of a statement that runs first. */
static void mark_position(marker *m, size_t first, wr_token_span own)
{
    insert(m, first, " __weir_scope_%u.at(%zu);%s ", m->scope, FIRST_STATEMENT + first,
           has(m, own, WR_NAMES_VOLATILE) ? " ::__weir::step();" : "");
}

static void mark_in_braces(marker *m, wr_token_span statement)
{
    if (!matters(m, statement))
        return;
    insert(m, statement.first, " {");
    mark_statement(m, statement);
    insert(m, statement.end, " }");
}

/* A jump into a loop cannot pass the objects that follow it. */
static bool has_label(const marker *m, wr_token_span body)
{
    for (size_t at = body.first; at < body.end; at++) {
        if (is(m, at, "switch"))
            at = wr_statement_end(m->tokens, (wr_token_span){at, body.end}) - 1;
        else if (WR_TOKEN_IS_ONE_OF(m->tokens, at - 1, ";", "{", "}") && !is(m, at, "[") &&
                 wr_statement_start(m->tokens, (wr_token_span){at, body.end}) != at)
            return true;
    }
    return false;
}

static void mark_loop(marker *m, size_t first, const wr_loop *loop)
{
    if (has_label(m, loop->body)) {
        mark_in_braces(m, loop->body);
        return;
    }
    m->scope++;
    insert(m, first, " { ::__weir::scope __weir_scope_%u; ", m->scope);
    insert(m, loop->body.first, " { ::__weir::round<%d, %d> __weir_round_%u(__weir_scope_%u); ",
           (m->reach.traits[first] & WR_MEETS) != 0, has(m, loop->header, WR_NAMES_VOLATILE),
           m->scope, m->scope);
    mark_statement(m, loop->body);
    insert(m, loop->body.end, " }");
    insert(m, loop->end, " }");
    m->scope--;
}

static void mark_branches(marker *m, size_t first, size_t end)
{
    size_t open = first + 1 + is(m, first + 1, "constexpr"), body = wr_min(step(m, open), end);
    size_t body_end = wr_statement_end(m->tokens, (wr_token_span){body, end});

    mark_position(m, first, (wr_token_span){first, body});
    mark_expression(m, m->whole = (wr_token_span){open, body});
    mark_in_braces(m, (wr_token_span){body, body_end});
    if (body_end < end)
        mark_in_braces(m, (wr_token_span){body_end + 1, end});
}

static void mark_block(marker *m, wr_token_span inside)
{
    for (size_t at = inside.first, end; at < inside.end; at = end) {
        end = wr_statement_end(m->tokens, (wr_token_span){at, inside.end});
        mark_statement(m, (wr_token_span){at, end});
    }
}

static void mark_statement(marker *m, wr_token_span statement)
{
    size_t first = statement.first = wr_statement_start(m->tokens, statement);
    wr_loop loop;

    if (!matters(m, statement) || m->nesting == WR_MAX_NESTING)
        return;
    m->nesting++;
    if (is(m, first, "{")) {
        mark_block(m, (wr_token_span){first + 1, statement.end - 1});
    } else if (is(m, first, "if") || is(m, first, "switch")) {
        mark_branches(m, first, statement.end);
    } else if (wr_loop_parse(m->tokens, statement, &loop)) {
        mark_position(m, first, loop.header);
        mark_loop(m, first, &loop);
    } else if (!is(m, first - 1, "]") &&
               !WR_TOKEN_IS_ONE_OF(m->tokens, first, "struct", "class", "union", "typedef", "using",
                                   "static_assert", "extern", "constexpr")) {
        mark_position(m, first, statement);
        mark_plain(m, statement);
    }
    m->nesting--;
}

static void mark_function(marker *m, size_t brace)
{
    wr_token_span body = {brace, step(m, brace)};

    if (!matters(m, body))
        return;
    insert(m, brace + 1, " ::__weir::function_scope __weir_scope_%u;", ++m->scope);
    mark_statement(m, body);
    m->scope--;
}

static weir_status mark_functions(marker *m, wr_bytes *output)
{
    wr_memfile text;

    WR_TRY(wr_memfile_open(&text));
    m->out = text.out;
    for (size_t i = 0; i < m->reach.functions.count; i++)
        mark_function(m, m->reach.functions.items[i].body.first);
    if (m->copied != 0)
        (void)fwrite(m->tokens->text + m->copied, 1, m->tokens->size - m->copied, m->out);
    WR_TRY(wr_memfile_close(&text));
    if (m->copied != 0)
        *output = (wr_bytes){text.data, text.size};
    else
        free(text.data);
    return WEIR_OK;
}

weir_status wr_add_lockstep(const wr_tokens *tokens, bool default_device, wr_bytes *output)
{
    marker m = {.tokens = tokens};
    weir_status status = wr_reach_find(tokens, default_device, &m.reach);

    if (status == WEIR_OK)
        status = mark_functions(&m, output);
    wr_reach_free(&m.reach);
    return status;
}
