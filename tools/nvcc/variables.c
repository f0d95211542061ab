#include "variables.h"

#include <stdlib.h>

/* Adds the name by which the runtime layer asks the module for a variable. */
static void name_variable(nv_splitter *s, nv_declarator found, bool relabelled, char **text)
{
    nv_print(&s->source, text, "\"");
    if (!relabelled)
        nv_qualify(&s->source, s->statement, text);
    nv_quote(&s->source, text, (wr_token_span){found.name, found.name + 1});
    nv_print(&s->source, text, "%s\"", relabelled ? s->split->unit : "");
}

/* The label passes for a system header's, where the host backend allows assembly. */
static void relabel(nv_splitter *s, nv_declarator found)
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

static void plain_variable(nv_splitter *s, nv_declarator found, char **text)
{
    nv_source *source = &s->source;
    bool is_constant = nv_statement_has(s, found.name, "const constexpr") &&
                       !nv_statement_has(s, found.name, "* extern") && !s->seen_extern;
    bool relabelled = s->split->unit != NULL && (is_constant || nv_is_private(s, found.name));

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
    nv_quote(source, text, (wr_token_span){found.name, found.name + 1});
    nv_print(source, text, ")");
    if (!s->split->for_device) {
        nv_print(source, text, ", ");
        name_variable(s, found, relabelled, text);
    }
    nv_print(source, text, ");");
}

/* The name becomes a reference to managed memory, and the declaration gives its first value. */
static void managed_variable(nv_splitter *s, nv_declarator found, bool is_static, char **text)
{
    nv_source *source = &s->source;
    wr_token_span name = {found.name, found.name + 1};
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

/* Adds `template <...>` again, without the default arguments. */
static void repeat_head(nv_source *source, wr_token_span head, char **text)
{
    nv_print(source, text, "template <");
    for (wr_token_span item = {head.first, 0}; item.first < head.end; item.first = item.end + 1) {
        item.end = nv_item_end(source, (wr_token_span){item.first, head.end});
        nv_declarator found = nv_parse_declarator(source, item, true);

        nv_print(source, text, "%s", item.first == head.first ? "" : ", ");
        nv_quote(source, text, (wr_token_span){item.first, found.end});
        if (!found.is_named)
            nv_print(source, text, " __weir_parameter_%zu", item.first - head.first);
    }
    nv_print(source, text, "> ");
}

/* Only the compiler knows the instances. Each evaluates its alignas, which enlists a class that
 * has the same name and arguments, and gives the instance's address. */
static void variable_template(nv_splitter *s, size_t end)
{
    nv_source *source = &s->source;
    wr_token_span head = nv_template_parameters(s, end);
    nv_declarator found = nv_parse_declarator(source, (wr_token_span){head.end + 1, end}, true);
    char *name = NULL, *arguments = NULL, **before = &source->edits[s->statement].before;

    if (head.first >= head.end || !found.is_named || nv_is(source, found.name + 1, "<") ||
        nv_statement_has(s, end, "extern constexpr __weir_managed"))
        return;
    nv_quote(source, &name, (wr_token_span){found.name, found.name + 1});
    nv_list_parameters(source, head, "", "", &arguments);
    if (name != NULL && arguments != NULL) {
        bool is_static = nv_statement_has(s, end, "static");

        s->split->has_device_code = true;
        nv_print(source, before, "%s", is_static ? "namespace { " : "");
        repeat_head(source, head, before);
        nv_print(source, before,
                 "struct __weir_instance_%s { static const volatile void *address(); }; %s", name,
                 is_static ? "}" : "");
        nv_print(source, &source->edits[head.end].after,
                 "alignas(::__weir::enlist<__weir_instance_%s<%s> >())", name, arguments);
        repeat_head(source, head, &source->edits[end].after);
        nv_print(source, &source->edits[end].after,
                 "const volatile void *__weir_instance_%s<%s>::address() { return "
                 "__builtin_addressof(%s<%s>); }",
                 name, arguments, name, arguments);
    }
    free(name);
    free(arguments);
}

void nv_split_variables(nv_splitter *s, size_t marker)
{
    nv_source *source = &s->source;
    size_t end = nv_find(source, (wr_token_span){marker, WR_NO_TOKEN}, ";");

    if (end == WR_NO_TOKEN || marker < s->code_end || !s->past_library ||
        nv_statement_has(s, end, "__weir_shared"))
        return;
    s->declared = end;
    if (nv_statement_has(s, marker, "template")) {
        variable_template(s, end);
        return;
    }
    bool is_managed = nv_statement_has(s, end, "__weir_managed");
    bool is_extern = nv_statement_has(s, end, "extern"),
         is_static = nv_statement_has(s, end, "static");
    bool defines = !is_extern || nv_statement_has(s, end, "= {");
    s->seen_extern |= is_extern;
    s->split->has_device_code |= defines;
    /* Without relocation each file has its own, whatever the others call theirs. */
    if (!s->split->for_device && s->split->unit == NULL && !s->seen_extern && !is_static) {
        nv_print(source, &source->edits[marker].after, "static");
        is_static = true;
    }
    for (wr_token_span item = {s->statement, 0}; item.first < end; item.first = item.end + 1) {
        item.end = nv_item_end(source, (wr_token_span){item.first, end});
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
