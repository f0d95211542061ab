/* A graph's steps and edges, in Graphviz's language. */
#include "common/base/file.h"
#include "common/base/text_buffer.h"
#include "common/graph/graph.h"

#include <errno.h>
#include <fcntl.h>

static void describe(const wr_graph_step *step, FILE *out)
{
    const wr_op *op = &step->op;
    const wr_launch *launch = op->kernel.launch;
    char escaped[WR_ESCAPED_NAME_BYTES];
    wr_text_buffer name = wr_text_in(escaped, sizeof(escaped));

    wr_text_add_name(&name, op->kind == WR_OP_LAUNCH ? op->kernel.name : step->call);
    (void)fputs(escaped, out);
    if (step->kernel != NULL)
        (void)fprintf(out, "\\n%u x %u x %u blocks of %u x %u x %u", launch->grid.x, launch->grid.y,
                      launch->grid.z, launch->block.x, launch->block.y, launch->block.z);
    else if (op->bytes > 0)
        (void)fprintf(out, "\\n%zu bytes", op->bytes);
}

static void draw(const wr_contents *contents, FILE *out)
{
    (void)fputs("digraph weir {\n    node [shape=box];\n", out);
    for (size_t i = 0; i < contents->steps.count; i++) {
        const wr_graph_step *step = &contents->steps.items[i];

        (void)fprintf(out, "    n%zu [label=\"", i);
        if (step->op.run != NULL)
            describe(step, out);
        else
            (void)fputs(i == 0 ? "start\", shape=\"oval" : "end\", shape=\"oval", out);
        (void)fputs("\"];\n", out);
        for (size_t edge = 0; edge < step->edge_count; edge++)
            (void)fprintf(out, "    n%zu -> n%zu;\n",
                          contents->edges.items[step->first_edge + edge], i);
    }
    (void)fputs("}\n", out);
}

weir_status wr_write_dot(const wr_contents *contents, const char *path)
{
    wr_memfile text;

    WR_TRY(wr_contents_check_kernels(contents)); /* their names go with them */
    WR_TRY(wr_memfile_open(&text));
    draw(contents, text.out);
    WR_TRY(wr_memfile_close(&text));

    bool written = wr_write_and_close(
        wr_file_open(AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC, 0666), text.data, text.size);
    weir_status status =
        written ? WEIR_OK
                : wr_fail(WEIR_ERR_INVALID_VALUE, "cannot write %s: %s", path, strerror(errno));
    free(text.data);
    return status;
}
