#include "syntax.h"

#define ANNOTATIONS "__attribute__ __attribute __weir_bounds alignas __declspec noexcept throw"
#define TYPE_OPERATORS "decltype __decltype typeof __typeof __typeof__"
#define QUALIFIERS                                                                                 \
    "const volatile static extern register inline constexpr struct class union enum "              \
    "typename " NV_MARKERS
#define TYPES                                                                                      \
    "void bool char short int long signed unsigned float double auto wchar_t char16_t "            \
    "char32_t __int128 _Complex"
#define STATEMENT_WORDS "else do return co_return if while for switch constexpr"

static bool opens_angles(const nv_source *s, size_t at)
{
    return nv_is(s, at, "<") && wr_token_is_word(s->tokens, at - 1) && !nv_is(s, at + 1, "< =");
}

static bool closes_angles(const nv_source *s, size_t at)
{
    return nv_is(s, at, ">") && !nv_is(s, at - 1, "-");
}

size_t nv_step_angles(const nv_source *source, size_t at)
{
    size_t depth = 0;

    if (!opens_angles(source, at))
        return wr_token_step(source->tokens, at);
    for (size_t next = at; next < source->tokens->count && !nv_is(source, next, "; ) ] }");
         next = wr_token_step(source->tokens, next)) {
        depth += opens_angles(source, next);
        if (closes_angles(source, next) && --depth == 0)
            return next + 1;
    }
    return at + 1;
}

size_t nv_item_end(const nv_source *source, wr_token_span list)
{
    size_t at = list.first;

    while (at < list.end && !nv_is(source, at, ","))
        at = nv_step_angles(source, at);
    return wr_min(at, list.end);
}

static bool opens_attribute(const nv_source *s, size_t at)
{
    return nv_is(s, at, "[") && nv_is(s, at + 1, "[");
}

/* As in `float (*function)(int)`. */
static bool opens_declarator(const nv_source *s, size_t at)
{
    return nv_is(s, at, "(") && nv_is(s, at + 1, "* &");
}

/* `typename T` and `class... T` declare a template's parameter, where `typename A::b` is a type. */
static bool is_type_parameter(const nv_source *s, size_t at, size_t end)
{
    size_t next = at + 1 + wr_token_is_word(s->tokens, at + 1);

    return nv_is(s, at, "typename class") && (next == end || nv_is(s, next, "= ."));
}

nv_declarator nv_parse_declarator(const nv_source *s, wr_token_span item, bool has_type)
{
    nv_declarator found = {0};
    bool typed = !has_type;
    size_t at = item.first;

    for (; at < item.end && !nv_is(s, at, "= )"); at = nv_step_angles(s, at)) {
        if (nv_is(s, at, ANNOTATIONS " " TYPE_OPERATORS)) {
            typed |= nv_is(s, at++, TYPE_OPERATORS);
        } else if (opens_declarator(s, at)) {
            found = nv_parse_declarator(s, (wr_token_span){at + 1, nv_partner(s, at)}, false);
            break;
        } else if (nv_is(s, at, "( [ {") && typed && !opens_attribute(s, at) &&
                   !wr_token_is_word(s->tokens, wr_token_step(s->tokens, at))) {
            break;
        } else if (nv_is(s, at, ".")) {
            found.is_pack = true;
        } else if (nv_is(s, at, TYPES " {") || is_type_parameter(s, at, item.end)) {
            typed = true;
        } else if (wr_token_is_word(s->tokens, at) && !nv_is(s, at, QUALIFIERS " template")) {
            if (typed && !nv_is_scope(s, at - 2) && !nv_is_scope(s, at + 1)) {
                found = (nv_declarator){at, 0, true, found.is_pack};
                break;
            }
            typed = true;
        }
    }
    if (found.name == 0)
        found.name = wr_min(at, item.end);
    found.end = wr_min(nv_find(s, (wr_token_span){at, item.end}, "= { __attribute__"), item.end);
    return found;
}

/* Where a name such as a::b<int>::c starts. */
static size_t name_start(const nv_source *s, size_t last)
{
    size_t at = last;

    for (size_t depth = 0; depth != 0 || closes_angles(s, at);) {
        if (at >= s->tokens->count || nv_is(s, at, "; ( [ {"))
            return WR_NO_TOKEN;
        depth += closes_angles(s, at);
        depth -= opens_angles(s, at);
        at = wr_min(nv_partner(s, at), at) - 1;
        if (depth == 0)
            break;
    }
    if (!wr_token_is_word(s->tokens, at))
        return WR_NO_TOKEN;
    at -= nv_is(s, at - 1, "template");
    if (!nv_is_scope(s, at - 2))
        return at;
    size_t outer = nv_is(s, at - 3, "void " STATEMENT_WORDS) ? WR_NO_TOKEN : name_start(s, at - 3);
    return outer != WR_NO_TOKEN ? outer : at - 2;
}

static size_t find_body(const nv_source *s, size_t at)
{
    bool initialises = false;

    for (; at < s->tokens->count && !nv_is(s, at, "; = }"); at = nv_step_angles(s, at)) {
        if (nv_is(s, at, "{") &&
            !(initialises && (wr_token_is_word(s->tokens, at - 1) || nv_is(s, at - 1, ">"))))
            return at;
        initialises |= nv_is(s, at, ":") && !nv_is_scope(s, at) && !nv_is_scope(s, at - 1);
    }
    return WR_NO_TOKEN;
}

bool nv_parse_function(const nv_source *s, size_t from, nv_function *function)
{
    for (size_t at = from; at < s->tokens->count && !nv_is(s, at, "; = { }");
         at = nv_step_angles(s, at)) {
        if (nv_is(s, at, "operator"))
            at = wr_min(
                nv_find(s, (wr_token_span){wr_token_step(s->tokens, at + 1), WR_NO_TOKEN}, "("),
                s->tokens->count);
        else if (!nv_is(s, at, "(") || nv_is(s, at - 1, ANNOTATIONS " " TYPE_OPERATORS))
            continue;
        else if (opens_declarator(s, at) || s->tokens->items[at + 1].kind == WR_TOKEN_LITERAL)
            return false;
        *function = (nv_function){
            {name_start(s, at - 1), at}, {at + 1, nv_partner(s, at)}, find_body(s, at)};
        return true;
    }
    return false;
}

size_t nv_lambda_start(const nv_source *s, size_t marker)
{
    size_t at = marker - 1;

    while (nv_is(s, at, NV_MARKERS " mutable"))
        at--;
    if (nv_is(s, at, ")"))
        at = nv_partner(s, at) - 1;
    return nv_is(s, at, "]") && !opens_attribute(s, nv_partner(s, at)) ? nv_partner(s, at)
                                                                       : WR_NO_TOKEN;
}

/* Whether a bracket after this token is a call or a subscript. */
static bool ends_operand(const nv_source *s, size_t at)
{
    if (nv_is(s, at, ")"))
        return !nv_is(s, nv_partner(s, at) - 1, STATEMENT_WORDS);
    return nv_is(s, at, "] >") ||
           (wr_token_is_word(s->tokens, at) && !nv_is(s, at, STATEMENT_WORDS));
}

size_t nv_callee_start(const nv_source *s, size_t last)
{
    if (nv_is(s, last, ") ]")) {
        size_t open = nv_partner(s, last);

        return ends_operand(s, open - 1) ? nv_callee_start(s, open - 1) : open;
    }
    size_t start = name_start(s, last);
    if (nv_is(s, start - 1, "."))
        return nv_callee_start(s, start - 2);
    if (nv_is(s, start - 1, ">") && nv_is(s, start - 2, "-"))
        return nv_callee_start(s, start - 3);
    return start;
}

bool nv_qualify(nv_source *s, size_t at, char **text)
{
    size_t brace = at - 1;

    while (brace < at && !nv_is(s, brace, "{"))
        brace = wr_min(nv_partner(s, brace), brace) - 1;
    if (brace >= at)
        return false;
    size_t name = brace;
    while (!nv_is(s, name - 1, "namespace") &&
           (wr_token_is_word(s->tokens, name - 1) || nv_is(s, name - 1, ":")))
        name--;
    bool anonymous = nv_qualify(s, name, text);
    if (!nv_is(s, name - 1, "namespace"))
        return anonymous;
    if (text != NULL && name < brace) {
        nv_quote(s, text, (wr_token_span){name, brace});
        nv_print(s, text, "::");
    }
    return anonymous || name == brace;
}
