/* Builds the vendor's graph from contents. Neighbouring copies and fills that touch none of each
 * other's bytes become one node, which a vendor cannot know to be safe. */
#include "common/base/shape.h"
#include "common/copy/request.h"
#include "common/copy/table.h"
#include "common/graph/graph.h"

/* The nodes after which a step is complete. */
typedef struct tail {
    size_t first, count; /* in `tail_nodes` */
    bool is_set;
} tail;

typedef struct touched {
    wr_shape dst, src; /* a fill's `src` is its `dst` */
} touched;

typedef struct lowering {
    wr_sink sink;
    wr_contents *contents;
    wr_lowered *made;
    bool updates; /* `made` is whole already, and only gets other parameters */
    size_t node_count, shape_count;
    wr_indices after; /* the nodes that the next one follows */
    WR_ARRAY(void *) native_after;
    tail *tails; /* by step */
    wr_indices tail_nodes;
    wr_table table;
    touched in_table[WR_TABLE_BOXES];
} lowering;

/* Messages are muted, since any failure only means that the graph is replayed call by call. */
#define REQUIRE(condition) WR_TRY((condition) ? WEIR_OK : WEIR_ERR_UNSUPPORTED)

static wr_target target_of(lowering *run)
{
    return (wr_target){run->contents->device, NULL, &run->sink};
}

static weir_status note_shape(lowering *run, size_t value)
{
    wr_indices *shape = &run->made->shape;
    size_t at = run->shape_count++;

    REQUIRE(run->updates ? at < shape->count && shape->items[at] == value
                         : WR_ARRAY_ADD(shape, value));
    return WEIR_OK;
}

static weir_status create_node(lowering *run, const wr_command *command)
{
    wr_lowered *made = run->made;

    REQUIRE(WR_ARRAY_ADD(&made->nodes, NULL));
    run->native_after.count = 0;
    for (size_t i = 0; i < run->after.count; i++)
        REQUIRE(WR_ARRAY_ADD(&run->native_after, made->nodes.items[run->after.items[i]]));
    return wr_active->graphs->add(run->contents->device->index, made->graph, command,
                                  run->native_after.items, run->after.count,
                                  &made->nodes.items[run->node_count]);
}

static weir_status add_node(wr_sink *sink, const wr_command *command)
{
    lowering *run = WR_CONTAINER(sink, lowering, sink);
    bool is_launch = command->kind == WR_COMMAND_LAUNCH;

    WR_TRY(note_shape(run, is_launch ? (uintptr_t)command->launch->function : command->kind));
    WR_TRY(note_shape(run, run->after.count));
    for (size_t i = 0; i < run->after.count; i++)
        WR_TRY(note_shape(run, run->after.items[i]));
    WR_TRY(run->updates
               ? wr_active->graphs->set(run->contents->device->index, run->made->executable,
                                        run->made->nodes.items[run->node_count], command)
               : create_node(run, command));
    run->after.count = 0;
    REQUIRE(WR_ARRAY_ADD(&run->after, run->node_count++));
    return WEIR_OK;
}

static weir_status flush_table(lowering *run)
{
    WR_TRY(wr_table_launch(target_of(run), &run->table));
    run->table.count = 0;
    return WEIR_OK;
}

static wr_shape shape_of(const weir_copy3d *box, const char *start, size_t pitch, size_t slice)
{
    return wr_shape_make((uintptr_t)start, box->width, pitch, box->height, slice, box->depth);
}

static bool meet(const wr_shape *a, const wr_shape *b)
{
    return a->start < wr_shape_end(b) && b->start < wr_shape_end(a) &&
           wr_shapes_meet(a, b, &(wr_span){0});
}

/* Makes a place in the table for a box, after any earlier box that it depends on. The last
 * `siblings` are of the same batch, and so independent. */
static weir_status make_place(lowering *run, const wr_transfer *item, size_t siblings)
{
    const weir_copy3d *box = &item->box;
    wr_shape dst =
        shape_of(box, wr_kernel_address(box->dst, &item->dst), box->dst_pitch, box->dst_slice);
    wr_shape src = box->src == NULL ? dst
                                    : shape_of(box, wr_kernel_address(box->src, &item->src),
                                               box->src_pitch, box->src_slice);
    bool depends = wr_table_is_full(&run->table);

    for (size_t i = 0; i + siblings < run->table.count && !depends; i++) {
        const touched *earlier = &run->in_table[i];

        depends =
            meet(&dst, &earlier->dst) || meet(&dst, &earlier->src) || meet(&src, &earlier->dst);
    }
    if (depends)
        WR_TRY(flush_table(run));
    run->in_table[run->table.count] = (touched){dst, src};
    return WEIR_OK;
}

static weir_status copy_alone(lowering *run, const wr_transfer *item, bool kernel_reaches)
{
    const weir_copy3d *box = &item->box;

    WR_TRY(flush_table(run));
    if (!wr_active->graphs->takes_copies || wr_box_rows(box) > 1 ||
        !wr_plan_is_plain(&item->dst, &item->src, box->width,
                          wr_traits_of(run->contents->device))) {
        REQUIRE(kernel_reaches);
        return wr_launch_copy(target_of(run), item);
    }

    /* A node has a pitch, which the vendor limits. */
    wr_cut cut = wr_cut_box(box, WR_GIB);
    for (size_t i = 0; i < cut.count; i++) {
        weir_copy3d piece = wr_cut_piece(&cut, i);
        weir_copy row = {piece.dst, piece.src, piece.width};

        WR_TRY(wr_enqueue(target_of(run), (wr_command){WR_COMMAND_COPY, .range = &row}));
    }
    return WEIR_OK;
}

/* The small items of a batch that would fill several tables go into one list. */
static weir_status lower_copy(lowering *run, const wr_op *op)
{
    const wr_traits *traits = wr_traits_of(run->contents->device);
    size_t listed = 0, tabled = 0;
    wr_recent recent = {0};
    void *list = NULL;

    if (op->copy.count > WR_TABLE_BOXES)
        WR_TRY(
            wr_contents_take_pinned(run->contents, op->copy.count * sizeof(wr_kernel_box), &list));
    for (size_t i = 0; i < op->copy.count; i++) {
        wr_transfer item;

        if (wr_box_is_empty(&op->copy.boxes[i]))
            continue;
        WR_TRY(wr_check_box(&op->copy.boxes[i], &recent, &item.box));
        item.dst = wr_side_of(&recent.dst);
        item.src = wr_side_of(&recent.src);

        size_t bytes = wr_box_bytes(&item.box);
        size_t limit = wr_plan_batch_limit(&item.dst, &item.src, traits);
        if (bytes > limit) {
            WR_TRY(copy_alone(run, &item, limit > 0));
        } else if (list != NULL && bytes <= wr_threshold.batch_list_bytes) {
            wr_describe_copy(&item.box, &item.dst, &item.src, (wr_kernel_box *)list + listed++);
        } else {
            WR_TRY(make_place(run, &item, tabled++));
            wr_table_add_copy(&run->table, &item.box, &item.dst, &item.src);
        }
    }
    if (listed == 0)
        return WEIR_OK;
    REQUIRE(listed <= UINT32_MAX / WR_BLOCK_THREADS);
    WR_TRY(flush_table(run));
    return wr_launch_builtin(target_of(run), WR_BUILTIN_LIST, listed, (void *[]){&list}, false);
}

static weir_status lower_fill(lowering *run, const wr_fill *fill)
{
    REQUIRE(wr_plan_batch_limit(&fill->dst, &fill->dst, wr_traits_of(run->contents->device)) > 0);
    if (!wr_table_takes_fill(fill)) {
        WR_TRY(flush_table(run));
        return wr_launch_fill(target_of(run), fill);
    }
    WR_TRY(make_place(run, &(wr_transfer){fill->box, fill->dst, fill->dst}, 0));
    wr_table_add_fill(&run->table, fill);
    return WEIR_OK;
}

static weir_status lower_step(lowering *run, const wr_graph_step *step)
{
    const wr_op *op = &step->op;
    wr_command command = {WR_COMMAND_CALL, .call = step->storage};

    if (op->run == NULL || !wr_op_is_work(op->kind))
        return WEIR_OK;
    if (op->kind == WR_OP_COPY)
        return lower_copy(run, op);
    if (op->kind == WR_OP_FILL)
        return lower_fill(run, op->copy.fill);
    REQUIRE(op->kind != WR_OP_LAUNCH || !op->kernel.launch->cooperative);
    if (step->foreign != NULL)
        command = (wr_command){WR_COMMAND_GRAPH, .graph = step->foreign};
    else if (op->kind == WR_OP_LAUNCH)
        command = (wr_command){WR_COMMAND_LAUNCH, .launch = op->kernel.launch};
    WR_TRY(flush_table(run));
    return wr_enqueue(target_of(run), command);
}

static weir_status follow(lowering *run, tail earlier)
{
    for (size_t i = 0; i < earlier.count; i++) {
        size_t node = run->tail_nodes.items[earlier.first + i];
        size_t at = 0;

        while (at < run->after.count && run->after.items[at] != node)
            at++;
        REQUIRE(at < run->after.count || WR_ARRAY_ADD(&run->after, node));
    }
    return WEIR_OK;
}

/* Lowers the steps from `index` on, as far as each is all that follows the one before and follows
 * nothing else. */
static weir_status lower_chain(lowering *run, size_t index)
{
    const wr_graph_step *steps = run->contents->steps.items;

    run->after.count = 0;
    for (size_t i = 0; i < steps[index].edge_count; i++)
        WR_TRY(follow(run, run->tails[run->contents->edges.items[steps[index].first_edge + i]]));
    for (;; index = steps[index].last_follower) {
        WR_TRY(lower_step(run, &steps[index]));
        run->tails[index].is_set = true;
        if (steps[index].follower_count != 1 || steps[steps[index].last_follower].edge_count != 1)
            break;
    }
    WR_TRY(flush_table(run));
    run->tails[index] = (tail){run->tail_nodes.count, run->after.count, true};
    for (size_t i = 0; i < run->after.count; i++)
        REQUIRE(WR_ARRAY_ADD(&run->tail_nodes, run->after.items[i]));
    return WEIR_OK;
}

static weir_status lower_all(lowering *run)
{
    int device = run->contents->device->index;
    wr_lowered *made = run->made;

    REQUIRE(run->tails != NULL && WR_ARRAY_RESERVE(&run->tail_nodes, 1));
    if (!run->updates)
        WR_TRY(wr_active->graphs->create(device, &made->graph));
    for (size_t i = 0; i < run->contents->steps.count; i++)
        if (!run->tails[i].is_set)
            WR_TRY(lower_chain(run, i));
    /* AMD's launch of an empty graph takes no place in the stream. */
    REQUIRE(run->node_count > 0 && run->shape_count == made->shape.count);
    return run->updates ? WEIR_OK
                        : wr_active->graphs->instantiate(device, made->graph, &made->executable);
}

static bool lower_into(wr_contents *contents, wr_lowered *made, bool updates)
{
    lowering run = {.sink = {add_node},
                    .contents = contents,
                    .made = made,
                    .updates = updates,
                    .tails = calloc(contents->steps.count, sizeof(tail))};

    wr_error_mute();
    bool lowered = lower_all(&run) == WEIR_OK;
    if (!lowered && !updates)
        wr_lowered_free(contents->device, made);
    wr_error_unmute();
    free(run.after.items);
    free(run.native_after.items);
    free(run.tails);
    free(run.tail_nodes.items);
    return lowered;
}

void wr_lower(wr_contents *contents, wr_contents *earlier)
{
    /* The watcher and a blocking launch must see each operation. */
    if (wr_active->graphs == NULL || wr_submit_has_more_to_do)
        return;

    wr_lowered *old = earlier != NULL ? &earlier->lowered : NULL;
    if (old != NULL && old->executable != NULL &&
        ++old->updates != wr_active->graphs->most_updates && lower_into(contents, old, true)) {
        contents->lowered = *old;
        *old = (wr_lowered){0};
    } else {
        (void)lower_into(contents, &contents->lowered, false);
    }
}
