#include "splitter.h"

bool nv_statement_has(const nv_splitter *s, size_t end, const char *words)
{
    return nv_find(&s->source, (wr_token_span){s->statement, end}, words) != WR_NO_TOKEN;
}

bool nv_is_private(nv_splitter *s, size_t name)
{
    return nv_statement_has(s, name, "static") || nv_qualify(&s->source, s->statement, NULL);
}

void nv_list_parameters(nv_source *source, wr_token_span list, const char *open, const char *close,
                        char **text)
{
    if (list.end == list.first + 1 && nv_is(source, list.first, "void"))
        return;
    for (wr_token_span item = {list.first, 0}; item.first < list.end; item.first = item.end + 1) {
        item.end = nv_item_end(source, (wr_token_span){item.first, list.end});
        nv_declarator found = nv_parse_declarator(source, item, true);
        char **before = &source->edits[found.name].before;

        nv_print(source, text, "%s%s", item.first == list.first ? "" : ", ", open);
        if (found.is_named) {
            nv_quote(source, text, (wr_token_span){found.name, found.name + 1});
        } else {
            nv_print(source, text, "__weir_parameter_%zu", item.first - list.first);
            if (*before == NULL)
                nv_print(source, before, "__weir_parameter_%zu", item.first - list.first);
        }
        nv_print(source, text, "%s%s", close, found.is_pack ? "..." : "");
    }
}

wr_token_span nv_template_parameters(const nv_splitter *s, size_t end)
{
    size_t head = nv_find(&s->source, (wr_token_span){s->statement, end}, "template");

    return head != WR_NO_TOKEN ? (wr_token_span){head + 2, nv_step_angles(&s->source, head + 1) - 1}
                               : (wr_token_span){0, 0};
}
