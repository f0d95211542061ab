#include "toolchain/host/statement.h"

size_t wr_span_find(const wr_tokens *tokens, wr_token_span within, const char *spelling)
{
    for (size_t at = within.first; at < within.end; at = wr_token_step(tokens, at))
        if (wr_token_is(tokens, at, spelling))
            return at;
    return WR_NO_TOKEN;
}

bool wr_is_annotation(const wr_tokens *tokens, size_t at)
{
    return WR_TOKEN_IS_ONE_OF(tokens, at, "__attribute__", "__weir_bounds", "alignas", "decltype",
                              "__typeof__", "noexcept");
}

/* Whether the token at `at` is this one, and touches the next. */
static bool leads(const wr_tokens *tokens, size_t at, const char *spelling)
{
    return wr_token_is(tokens, at, spelling) &&
           tokens->items[at].start + 1 == tokens->items[at + 1].start;
}

static bool is_doubled(const wr_tokens *tokens, size_t at, const char *spelling)
{
    return leads(tokens, at - 1, spelling) ||
           (leads(tokens, at, spelling) && wr_token_is(tokens, at + 1, spelling));
}

bool wr_is_colon(const wr_tokens *tokens, size_t at)
{
    return wr_token_is(tokens, at, ":") && !is_doubled(tokens, at, ":");
}

bool wr_is_assignment(const wr_tokens *tokens, size_t at)
{
    return wr_token_is(tokens, at, "=") && !is_doubled(tokens, at, "=") &&
           !leads(tokens, at - 1, "!") &&
           (!leads(tokens, at - 1, "<") || leads(tokens, at - 2, "<")) &&
           (!leads(tokens, at - 1, ">") || leads(tokens, at - 2, ">"));
}

size_t wr_statement_start(const wr_tokens *tokens, wr_token_span within)
{
    size_t at = within.first;

    while (at < within.end) {
        if (wr_token_is(tokens, at, "case")) {
            while (at < within.end && !wr_is_colon(tokens, at))
                at = wr_token_step(tokens, at);
            at++;
        } else if (wr_token_is_word(tokens, at) && wr_is_colon(tokens, at + 1)) {
            at += 2;
        } else if (wr_token_is(tokens, at, "[") && wr_token_is(tokens, at + 1, "[")) {
            at = wr_token_step(tokens, at);
        } else {
            return at;
        }
    }
    return within.end;
}

static size_t statement_end(const wr_tokens *tokens, size_t at, size_t limit, unsigned depth)
{
    at = wr_statement_start(tokens, (wr_token_span){at, limit});
    if (at >= limit || depth == WR_MAX_NESTING)
        return limit;
    if (wr_token_is(tokens, at, "{"))
        return wr_min(wr_token_step(tokens, at), limit);
    if (WR_TOKEN_IS_ONE_OF(tokens, at, "if", "for", "while", "switch", "catch")) {
        size_t header = at + 1 + wr_token_is(tokens, at + 1, "constexpr");
        size_t end = statement_end(tokens, wr_token_step(tokens, header), limit, depth + 1);

        if (wr_token_is(tokens, at, "if") && wr_token_is(tokens, end, "else"))
            return statement_end(tokens, end + 1, limit, depth + 1);
        return end;
    }
    if (wr_token_is(tokens, at, "try")) {
        at = wr_token_step(tokens, at + 1);
        while (at < limit && wr_token_is(tokens, at, "catch"))
            at = statement_end(tokens, at, limit, depth + 1);
        return wr_min(at, limit);
    }
    if (wr_token_is(tokens, at, "do"))
        at = statement_end(tokens, at + 1, limit, depth + 1);
    return wr_min(wr_span_find(tokens, (wr_token_span){at, limit}, ";") + 1, limit);
}

size_t wr_statement_end(const wr_tokens *tokens, wr_token_span within)
{
    return statement_end(tokens, within.first, within.end, 0);
}

bool wr_loop_parse(const wr_tokens *tokens, wr_token_span within, wr_loop *loop)
{
    size_t at = within.first, open = at + 1;

    if (!WR_TOKEN_IS_ONE_OF(tokens, at, "for", "while", "do"))
        return false;
    loop->end = wr_statement_end(tokens, within);
    if (wr_token_is(tokens, at, "do")) {
        loop->body =
            (wr_token_span){open, wr_statement_end(tokens, (wr_token_span){open, loop->end})};
        open = loop->body.end + 1;
    } else {
        loop->body = (wr_token_span){wr_token_step(tokens, open), loop->end};
    }
    if (!wr_token_is(tokens, open, "(") || wr_token_step(tokens, open) > loop->end ||
        tokens->items[open].partner == open)
        return false;
    loop->test = loop->header = (wr_token_span){open + 1, tokens->items[open].partner};
    loop->has_increment = false;
    if (wr_token_is(tokens, at, "for")) {
        loop->test.first = wr_min(wr_span_find(tokens, loop->header, ";") + 1, loop->header.end);
        loop->test.end = wr_min(wr_span_find(tokens, loop->test, ";"), loop->header.end);
        loop->has_increment = loop->test.end + 1 != loop->header.end; /* or a range */
    }
    return loop->body.first < loop->body.end;
}

size_t wr_lambda_body(const wr_tokens *tokens, size_t at)
{
    bool subscript = (wr_token_is_word(tokens, at - 1) && !wr_token_is(tokens, at - 1, "return")) ||
                     WR_TOKEN_IS_ONE_OF(tokens, at - 1, "]", ")", ">", "[");

    if (!wr_token_is(tokens, at, "[") || subscript || wr_token_is(tokens, at + 1, "["))
        return WR_NO_TOKEN;
    for (at = wr_token_step(tokens, at); at < tokens->count; at = wr_token_step(tokens, at)) {
        if (wr_token_is(tokens, at, "{"))
            return at;
        if (WR_TOKEN_IS_ONE_OF(tokens, at, ";", ",", ")", "]", "}", "=", "constexpr"))
            break;
    }
    return WR_NO_TOKEN;
}

size_t wr_function_body(const wr_tokens *tokens, size_t at, size_t *name)
{
    bool is_operator = false, initialises = false;
    size_t open = WR_NO_TOKEN, angles = 0;

    *name = WR_NO_TOKEN;
    for (; at < tokens->count && !WR_TOKEN_IS_ONE_OF(tokens, at, ";", "}", ")");
         at = wr_token_step(tokens, at)) {
        if (wr_token_is(tokens, at, "{")) {
            /* A member's initialiser follows its name. */
            if (!initialises || WR_TOKEN_IS_ONE_OF(tokens, at - 1, ")", "}", "."))
                return open != WR_NO_TOKEN ? at : WR_NO_TOKEN;
        } else if (open != WR_NO_TOKEN) {
            initialises |= wr_is_colon(tokens, at);
        } else if (wr_token_is(tokens, at, "operator")) {
            is_operator = true;
            *name = WR_NO_TOKEN;
        } else if (wr_token_is(tokens, at, "(")) {
            open = angles == 0 && !wr_is_annotation(tokens, at - 1) ? at : WR_NO_TOKEN;
        } else if (!is_operator) {
            angles += wr_token_is(tokens, at, "<");
            angles -= angles != 0 && wr_token_is(tokens, at, ">");
            if (angles == 0 && wr_token_is(tokens, at, "="))
                break;
            if (angles == 0 && wr_token_is_word(tokens, at))
                *name = at;
        }
    }
    return WR_NO_TOKEN;
}
