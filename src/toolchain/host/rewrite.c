#include "toolchain/host/rewrite.h"

#include "common/base/array.h"
#include "common/base/error.h"
#include "common/base/file.h"
#include "toolchain/host/statement.h"
#include "toolchain/host/unsupported.h"

#include <stdio.h>
#include <stdlib.h>

/* A declaration with __global__. */
typedef struct kernel {
    wr_token_span name, parameters, bounds;
    size_t body, last; /* its `;`, or the braces of its body */
    bool has_body, has_code;
} kernel;

typedef struct rewriter {
    const wr_tokens *tokens;
    const char *attribute;
    unsigned flags;
    FILE *out;
    size_t copied;        /* bytes of the text that have been dealt with */
    size_t statement;     /* the first token of the one in progress */
    size_t namespace_end; /* the `}` of the outermost namespace in progress, or of an earlier one */
    size_t code_end;      /* the `}` of the outermost function or class in progress, or 0 */
    bool code_leaps;      /* it may hold a lambda or a jump */
    kernel kernel;        /* the latest */
    size_t kernel_count;
    WR_ARRAY(kernel) bounded; /* declarations with bounds and no body */
} rewriter;

static bool is(const rewriter *r, size_t at, const char *spelling)
{
    return wr_token_is(r->tokens, at, spelling);
}

static size_t step(const rewriter *r, size_t at)
{
    return wr_token_step(r->tokens, at);
}

static size_t partner(const rewriter *r, size_t at)
{
    return r->tokens->items[at].partner;
}

static void copy_to(rewriter *r, size_t offset)
{
    if (offset <= r->copied)
        return;
    (void)fwrite(r->tokens->text + r->copied, 1, offset - r->copied, r->out);
    r->copied = offset;
}

static void copy_through(rewriter *r, size_t at)
{
    copy_to(r, r->tokens->items[at].start + r->tokens->items[at].length);
}

static void replace(rewriter *r, size_t at, const char *text)
{
    const wr_token *token = &r->tokens->items[at];

    if (token->start < r->copied)
        return;
    copy_to(r, token->start);
    (void)fprintf(r->out, "%s ", text);
    for (r->copied = token->start; r->copied < token->start + token->length; r->copied++)
        if (r->tokens->text[r->copied] == '\n')
            (void)fputc('\n', r->out);
}

static void erase(rewriter *r, wr_token_span tokens)
{
    for (size_t at = tokens.first; at < tokens.end; at++)
        replace(r, at, "");
}

/* Repeats tokens on one line. */
static void quote(const rewriter *r, wr_token_span tokens)
{
    for (size_t at = tokens.first; at < tokens.end; at++) {
        const wr_token *token = &r->tokens->items[at];

        (void)fwrite(r->tokens->text + token->start, 1, token->length, r->out);
        if (token[1].start != token->start + token->length)
            (void)fputc(' ', r->out);
    }
}

static size_t find(const rewriter *r, wr_token_span within, const char *spelling)
{
    return wr_span_find(r->tokens, within, spelling);
}

/* The `<` that matches the `>` at `at`. */
static size_t angle_start(const rewriter *r, size_t at)
{
    for (size_t depth = 0; at >= r->statement && at < WR_NO_TOKEN;
         at = wr_min(partner(r, at), at) - 1) {
        depth += is(r, at, ">");
        if (is(r, at, "<") && --depth == 0)
            return at;
    }
    return WR_NO_TOKEN;
}

/* Where a name such as a::b<int> starts, given its last token. */
static size_t name_start(const rewriter *r, size_t last)
{
    size_t at = is(r, last, ">") ? angle_start(r, last) - 1 : last;

    if (!wr_token_is_word(r->tokens, at))
        return WR_NO_TOKEN;
    while (is(r, at - 1, ":") && is(r, at - 2, ":") && wr_token_is_word(r->tokens, at - 3) &&
           !is(r, at - 3, "void"))
        at -= 3;
    return at;
}

/* The parameters are the last parentheses before the body that belong to no annotation. */
static weir_status parse_kernel(rewriter *r, size_t marker)
{
    size_t at = r->statement, open = WR_NO_TOKEN;
    kernel k = {0};

    for (; at < r->tokens->count && !is(r, at, ";") && !is(r, at, "{"); at = step(r, at)) {
        if (!is(r, at, "("))
            continue;
        if (is(r, at - 1, "__weir_bounds"))
            k.bounds = (wr_token_span){at + 1, partner(r, at)};
        else if (!wr_is_annotation(r->tokens, at - 1))
            open = at;
    }
    k.name = (wr_token_span){open == WR_NO_TOKEN ? WR_NO_TOKEN : name_start(r, open - 1), open};
    if (at >= r->tokens->count || at < marker || k.name.first == WR_NO_TOKEN)
        return wr_refuse_token(r->tokens, marker, "__global__ must start a function's declaration");
    k.parameters = (wr_token_span){open + 1, partner(r, open)};
    k.has_body = is(r, at, "{");
    k.body = at;
    k.last = step(r, at) - 1;

    /* A template has code where it is instantiated or specialised. */
    size_t head = find(r, (wr_token_span){r->statement, marker}, "template");
    if (head == WR_NO_TOKEN)
        k.has_code = k.has_body;
    else if (is(r, head + 1, "<"))
        k.has_code = k.has_body && is(r, head + 2, ">");
    else
        k.has_code = !is(r, head - 1, "extern");
    r->kernel = k;
    if (!k.has_body && k.bounds.first < k.bounds.end && !WR_ARRAY_ADD(&r->bounded, k))
        return wr_fail_memory("the source's kernels");
    return WEIR_OK;
}

static bool may_name_parameter(const rewriter *r, size_t at)
{
    return wr_token_is_word(r->tokens, at) &&
           WR_TOKEN_IS_ONE_OF(r->tokens, at + 1, ",", ")", "=", "[") &&
           !WR_TOKEN_IS_ONE_OF(r->tokens, at - 1, "(", ",", ":", "const");
}

/* Whether a declaration is the definition's, and not an overload's, as far as tokens show. */
static bool declares(const rewriter *r, const kernel *declaration, const kernel *definition)
{
    size_t other = definition->parameters.first, end = definition->parameters.end;

    if (!wr_tokens_equal(r->tokens, declaration->name.end - 1, definition->name.end - 1))
        return false;
    for (size_t at = declaration->parameters.first; at < declaration->parameters.end; at++) {
        if (is(r, at, "=") &&
            (at = find(r, (wr_token_span){at, declaration->parameters.end}, ",")) == WR_NO_TOKEN)
            break;
        if (may_name_parameter(r, at) || (is(r, at, "void") && is(r, at + 1, ")")))
            continue;
        while (other < end && !wr_tokens_equal(r->tokens, at, other) && !is(r, other, ","))
            other++;
        if (other == end || !wr_tokens_equal(r->tokens, at, other++))
            return false;
    }
    return find(r, (wr_token_span){other, end}, ",") == WR_NO_TOKEN;
}

/* Only in its body does a template's bound have a value. The loader finds it by its symbol. */
static void state_bound(rewriter *r)
{
    wr_token_span bounds = r->kernel.bounds;

    for (size_t i = 0; bounds.first == bounds.end && i < r->bounded.count; i++)
        if (declares(r, &r->bounded.items[i], &r->kernel))
            bounds = r->bounded.items[i].bounds;
    if (bounds.first >= bounds.end)
        return;
    copy_through(r, r->kernel.body);
    (void)fputs(" static const unsigned __weir_bound __attribute__((used)) = ::__weir::first(",
                r->out);
    quote(r, bounds);
    (void)fputs("); ", r->out);
}

/* The parameters pick among overloads. They cannot be repeated if they have default values, or if
 * their types are looked up in another namespace. */
static void describe_kernel(rewriter *r)
{
    const kernel *k = &r->kernel;

    copy_through(r, k->last);
    (void)fprintf(r->out,
                  " static const void *__weir_kernel_%zu __attribute__((used, "
                  "section(\"weir_kernels\"))) = &::__weir::describe<",
                  r->kernel_count++);
    if (find(r, k->parameters, "=") == WR_NO_TOKEN && !is(r, k->name.first + 1, ":")) {
        (void)fputs("void(", r->out);
        quote(r, k->parameters);
        (void)fputs(")", r->out);
    } else {
        (void)fputs("::__weir::pointee<decltype(::__weir::plain(", r->out);
        quote(r, k->name);
        (void)fputs("))>::type", r->out);
    }
    (void)fputs(", ", r->out);
    quote(r, k->name);
    (void)fputs(", ::__weir::first(", r->out);
    if (k->bounds.first < k->bounds.end)
        quote(r, k->bounds);
    else
        (void)fputs("0", r->out);
    (void)fputs(")>::value;", r->out);
}

/* Whether the scope that holds a declaration has an `extern __shared__` array of this name already.
 */
static bool is_declared_again(const rewriter *r, size_t declaration, size_t name)
{
    bool named = false;

    for (size_t at = declaration - 1; at < WR_NO_TOKEN && !is(r, at, "{");
         at = wr_min(partner(r, at), at) - 1) {
        if (named && is(r, at, "__weir_shared"))
            return true;
        named = (named && !is(r, at, ";")) || wr_tokens_equal(r->tokens, at, name);
    }
    return false;
}

static void write_reference(rewriter *r, size_t declaration, size_t name)
{
    if (is_declared_again(r, declaration, name))
        (void)fprintf(r->out, "__weir_again_%zu", name);
    else
        quote(r, (wr_token_span){name, name + 1});
}

/* Makes each array of `extern __shared__ T a[], b[];` a name for the module's one buffer. Within a
 * function that takes a reference, which a lambda or a jump needs to be static. */
static weir_status dynamic_shared(rewriter *r, wr_token_span declaration)
{
    bool in_function = declaration.first < r->code_end;
    size_t name = WR_NO_TOKEN;

    for (size_t at = declaration.first; at <= declaration.end; at = step(r, at)) {
        if (is(r, at, "extern")) {
            replace(r, at,
                    !in_function    ? "extern __thread"
                    : r->code_leaps ? "static thread_local"
                                    : "");
        } else if (is(r, at, "__weir_shared") || is(r, at, "__weir_device")) {
            replace(r, at, "");
        } else if (is(r, at, "alignas")) {
            erase(r, (wr_token_span){at, step(r, at + 1)});
        } else if (name == WR_NO_TOKEN && wr_token_is_word(r->tokens, at) && is(r, at + 1, "[") &&
                   is(r, at + 2, "]")) {
            name = at;
            if (in_function) {
                replace(r, at, "(&");
                write_reference(r, declaration.first, name);
                (void)fputs(")", r->out);
            }
        } else if (name != WR_NO_TOKEN && (is(r, at, ",") || at == declaration.end)) {
            copy_to(r, r->tokens->items[at].start);
            if (in_function) {
                (void)fputs(" __attribute__((unused)) = ::__weir::dynamic_shared<decltype(",
                            r->out);
                write_reference(r, declaration.first, name);
                (void)fputs(")>::get()", r->out);
            } else {
                (void)fputs(" __asm__(\"__weir_dynamic_shared\")", r->out);
            }
            name = WR_NO_TOKEN;
        } else if (at == declaration.end) {
            return wr_refuse_token(r->tokens, declaration.first,
                                   "an extern __shared__ variable must be an array with no size");
        }
    }
    return WEIR_OK;
}

/* A block stays on one thread, so its variables are that thread's. */
static void static_shared(rewriter *r, wr_token_span declaration, size_t marker)
{
    size_t after = marker + 1;

    replace(r, marker, "");
    /* The standard form of alignment has to come first. */
    while (is(r, after, "alignas") && after < declaration.end)
        after = step(r, after + 1);
    copy_through(r, after - 1);
    bool plain = declaration.first >= r->code_end || find(r, declaration, "static") != WR_NO_TOKEN;
    (void)fputs(plain ? " thread_local " : " static thread_local ", r->out);
}

/* Moves `*last` over the tokens that it has dealt with. */
static weir_status shared(rewriter *r, size_t marker, size_t *last)
{
    wr_token_span declaration = {r->statement,
                                 find(r, (wr_token_span){marker, r->tokens->count}, ";")};

    if (declaration.end == WR_NO_TOKEN)
        return wr_refuse_token(r->tokens, marker, "this __shared__ declaration has no `;`");
    if (find(r, declaration, "extern") == WR_NO_TOKEN) {
        static_shared(r, declaration, marker);
        return WEIR_OK;
    }
    *last = declaration.end - 1;
    return dynamic_shared(r, declaration);
}

/* The program may write a variable by name, so the compiler must keep it, and expect changes. */
static void device(rewriter *r, size_t marker)
{
    bool variable = marker >= r->code_end;

    for (size_t at = marker; variable && !is(r, at, ";") && !is(r, at, "=") && !is(r, at, "{");
         at = step(r, at))
        variable = at < r->tokens->count && !is(r, at, "operator") && !is(r, at, "__weir_shared") &&
                   (!is(r, at, "(") || wr_is_annotation(r->tokens, at - 1));
    replace(r, marker,
            variable && !is(r, marker - 1, "extern") ? "__attribute__((used, retain))" : "");
}

/* Source written for NVRTC, which has no <stdint.h>, spells these as long long. The system's own
 * are as wide, but are other types. */
static bool repeats_system_type(const rewriter *r, size_t at)
{
    size_t name = at + 3 + (is(r, at + 1, "signed") || is(r, at + 1, "unsigned"));

    if (!is(r, at, "typedef") || r->tokens->items[at].in_system_header ||
        !is(r, name - 2, "long") || !is(r, name - 1, "long"))
        return false;
    name += is(r, name, "int");
    return is(r, name + 1, ";") && (is(r, name, "int64_t") || is(r, name, "uint64_t") ||
                                    is(r, name, "intptr_t") || is(r, name, "uintptr_t"));
}

static void enter_scope(rewriter *r, size_t brace)
{
    if (is(r, brace - 2, "extern") && r->tokens->items[brace - 1].kind == WR_TOKEN_LITERAL)
        return;
    if (find(r, (wr_token_span){r->statement, brace}, "namespace") != WR_NO_TOKEN) {
        r->namespace_end = wr_max(r->namespace_end, partner(r, brace));
        return;
    }
    r->code_end = partner(r, brace);
    r->code_leaps = false;
    for (size_t at = brace + 1; at < r->code_end && !r->code_leaps; at++) {
        bool subscript =
            (wr_token_is_word(r->tokens, at - 1) && !is(r, at - 1, "return")) || is(r, at - 1, "]");

        r->code_leaps = is(r, at, "goto") || is(r, at, "case") || (is(r, at, "[") && !subscript);
    }
}

static weir_status rewrite(rewriter *r)
{
    for (size_t at = 0; at < r->tokens->count; at++) {
        if (is(r, at, "__weir_global")) {
            WR_TRY(parse_kernel(r, at));
            replace(r, at, r->kernel.has_body ? r->attribute : "");
        } else if (is(r, at, "__weir_kernel_flags") && is(r, at - 1, "{")) {
            copy_through(r, at);
            (void)fprintf(r->out, " = %u", r->flags);
        } else if (is(r, at, "__weir_device")) {
            device(r, at);
        } else if (is(r, at, "__weir_bounds")) {
            size_t end = wr_min(step(r, at + 1), r->tokens->count);

            erase(r, (wr_token_span){at, end});
            at = end - 1;
        } else if (at >= r->namespace_end && at >= r->code_end && repeats_system_type(r, at)) {
            erase(r, (wr_token_span){at, find(r, (wr_token_span){at, r->tokens->count}, ";")});
        } else if (is(r, at, "__weir_shared")) {
            WR_TRY(shared(r, at, &at));
        } else if (is(r, at, "{") || is(r, at, "}") || is(r, at, ";")) {
            if (is(r, at, "{") && at >= r->code_end)
                enter_scope(r, at);
            if (r->kernel.has_body && at == r->kernel.body)
                state_bound(r);
            if (r->kernel.has_code && at == r->kernel.last)
                describe_kernel(r);
            r->statement = at + 1;
        }
    }
    copy_to(r, r->tokens->size);
    return WEIR_OK;
}

weir_status wr_rewrite(const wr_tokens *tokens, const char *attribute, unsigned flags,
                       wr_bytes *output)
{
    rewriter r = {.tokens = tokens, .attribute = attribute, .flags = flags};
    wr_memfile text;

    WR_TRY(wr_refuse_unsupported(tokens));
    WR_TRY(wr_memfile_open(&text));
    r.out = text.out;
    weir_status status = rewrite(&r);
    free(r.bounded.items);
    WR_TRY(wr_memfile_close(&text));
    if (status == WEIR_OK)
        *output = (wr_bytes){text.data, text.size};
    else
        free(text.data);
    return status;
}
