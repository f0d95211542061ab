/* Graphs and executable graphs. A launch enqueues the nodes' work one by one, the latest node that
 * may run first, which shows a missing dependency. */
#include "graph.h"

#include <stdlib.h>
#include <string.h>

/* A handle is a number, so that a stale one is recognised though its graph has been freed. A node's
 * is its graph's, plus its place counted from 1. */
enum { NODE_BITS = 24, MAX_ARGUMENTS = 16, AMD_MAX_CHANGES = 1000 };

/* What a copy node may not change, and what must still be there at a launch. */
typedef struct memory_class {
    const sim_context *context; /* NULL for pageable memory */
    sim_memory kind;
} memory_class;

typedef struct node {
    sim_work work;
    uint64_t arguments[MAX_ARGUMENTS];
    memory_class dst, src;
    struct graph *child;
    size_t *after, after_count; /* places, the latest first */
    unsigned changes;
    uint64_t visit;
} node;

typedef struct graph {
    uintptr_t handle;
    node *nodes;
    size_t count;
    LIST_ENTRY(graph) in_all;

    /* Of an executable one. */
    uintptr_t source;
    bool half_changed;
    const sim_stream *stream; /* of the latest launch */
    uint64_t number;
} graph;

typedef struct host_op {
    sim_op op;
    void (*fn)(void *data);
    void *data;
} host_op;

SIM_THREAD_LOCAL bool sim_replaying;

static LIST_HEAD(, graph) graphs;
static uint64_t visits;

static size_t place_of(const void *node_handle)
{
    return (uintptr_t)node_handle % (1U << NODE_BITS) - 1;
}

static uintptr_t graph_of(const void *node_handle)
{
    return (uintptr_t)node_handle >> NODE_BITS << NODE_BITS;
}

static graph *find(uintptr_t handle, bool executable)
{
    for (graph *each = LIST_FIRST(&graphs); each; each = LIST_NEXT(each, in_all))
        if (each->handle == handle && (each->source != 0) == executable)
            return each;
    sim_trap("%#zx is no %s, or was destroyed", (size_t)handle,
             executable ? "executable graph" : "graph");
}

static int publish(graph *made, void *handle_out)
{
    static uintptr_t latest;

    made->handle = ++latest << NODE_BITS;
    LIST_INSERT_HEAD(&graphs, made, in_all);
    sim.live_objects++;
    memcpy(handle_out, &made->handle, sizeof(made->handle));
    return SIM_OK;
}

static void *copy_of(const void *bytes, size_t size)
{
    return size > 0 ? memcpy(sim_new(size), bytes, size) : NULL;
}

/* NOLINTBEGIN(misc-no-recursion): graphs nest */
static graph *duplicate(const graph *original)
{
    graph *made = sim_new(sizeof(*made));

    made->count = original->count;
    made->nodes = copy_of(original->nodes, made->count * sizeof(node));
    for (size_t i = 0; i < made->count; i++) {
        node *each = &made->nodes[i];

        each->after = copy_of(each->after, each->after_count * sizeof(size_t));
        each->child = each->child ? duplicate(each->child) : NULL;
    }
    return made;
}

static void release(graph *doomed)
{
    for (size_t i = 0; doomed && i < doomed->count; i++) {
        free(doomed->nodes[i].after);
        release(doomed->nodes[i].child);
    }
    if (doomed)
        free(doomed->nodes);
    free(doomed);
}

static int withdraw(graph *doomed)
{
    LIST_REMOVE(doomed, in_all);
    release(doomed);
    sim.live_objects--;
    return SIM_OK;
}

int sim_graph_create(void *handle_out, unsigned flags)
{
    return flags == 0 ? publish(sim_new(sizeof(graph)), handle_out) : SIM_INVALID_VALUE;
}

int sim_graph_destroy(void *handle)
{
    return handle ? withdraw(find((uintptr_t)handle, false)) : SIM_INVALID_VALUE;
}

static memory_class class_of(const void *ptr)
{
    const sim_block *block = sim_block_at(ptr);

    return block ? (memory_class){block->context, block->kind} : (memory_class){0};
}

static bool is_same_class(memory_class a, memory_class b)
{
    return a.context == b.context && a.kind == b.kind;
}

/* Checks the work, and takes a copy of all that it points to. */
static int describe(node *made, sim_work work)
{
    size_t offset, size;

    *made = (node){.work = work, .dst = class_of(work.dst.ptr), .src = class_of(work.src.ptr)};
    if (work.kind == SIM_KERNEL) {
        const sim_function *function = work.handle;

        SIM_TRY(sim_launch_check(work.handle, &work.launch));
        for (size_t i = 0;
             i < MAX_ARGUMENTS && sim_parameter(function->parameters, i, &offset, &size); i++)
            memcpy(&made->arguments[i], work.launch.args[i], size);
    }
    if (work.kind == SIM_COPY)
        SIM_TRY(sim_side_check(work.src, work.extent));
    if (work.kind == SIM_COPY || work.kind == SIM_FILL)
        SIM_TRY(sim_side_check(work.dst, work.extent));
    if (work.kind == SIM_CHILD)
        made->child = duplicate(find((uintptr_t)work.handle, false));
    return work.kind == SIM_HOST_CALL && !work.fn ? SIM_INVALID_VALUE : SIM_OK;
}

static int latest_first(const void *left, const void *right)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;

    return (a < b) - (a > b);
}

int sim_graph_add(void *node_out, void *handle, const void *after, size_t count, sim_work work)
{
    graph *target = find((uintptr_t)handle, false);
    const void *const *nodes = after;
    node made;

    for (size_t i = 0; i < count; i++) {
        if (graph_of(nodes[i]) != target->handle || place_of(nodes[i]) >= target->count)
            return SIM_INVALID_VALUE;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (nodes[earlier] == nodes[i])
                return SIM_INVALID_VALUE;
    }
    SIM_TRY(describe(&made, work));
    made.after = sim_new((count + 1) * sizeof(size_t));
    made.after_count = count;
    for (size_t i = 0; i < count; i++)
        made.after[i] = place_of(nodes[i]);
    qsort(made.after, count, sizeof(size_t), latest_first);

    node *grown = reallocarray(target->nodes, target->count + 1, sizeof(node));
    if (!grown)
        sim_trap("the double itself is out of memory");
    target->nodes = grown;
    grown[target->count++] = made;
    memcpy(node_out, &(uintptr_t){target->handle + target->count}, sizeof(uintptr_t));
    return SIM_OK;
}

static void call_host(sim_op *op)
{
    const host_op *call = (host_op *)op;

    call->fn(call->data);
}

static int enqueue_graph(graph *contents, sim_stream *stream);

static int enqueue_node(const node *next, sim_stream *stream)
{
    static uint64_t arguments[MAX_ARGUMENTS]; /* for a test that looks at the last launch */
    static void *args[MAX_ARGUMENTS];
    sim_work work = next->work;

    if ((next->dst.context && !is_same_class(next->dst, class_of(work.dst.ptr))) ||
        (next->src.context && !is_same_class(next->src, class_of(work.src.ptr))))
        sim_trap("a node's memory has been freed");
    switch (work.kind) {
    case SIM_KERNEL:
        memcpy(arguments, next->arguments, sizeof(arguments));
        for (size_t i = 0; i < MAX_ARGUMENTS; i++)
            args[i] = &arguments[i];
        work.launch.args = args;
        work.launch.stream = stream;
        return sim_launch(work.handle, work.launch);
    case SIM_COPY:
        return sim_copy(work.dst, work.src, work.extent, stream);
    case SIM_FILL:
        return sim_fill(work.dst, work.value, work.value_size, work.extent, stream);
    case SIM_HOST_CALL: {
        host_op call = {{.is_callback = true, .run = call_host}, work.fn, work.data};

        sim_submit(stream, copy_of(&call, sizeof(call)));
        return SIM_OK;
    }
    case SIM_CHILD:
        return enqueue_graph(next->child, stream);
    default:
        return SIM_OK;
    }
}

/* Marks the node and all that it depends on, and enqueues them if there is a stream. */
static int visit(graph *contents, size_t place, uint64_t mark, sim_stream *stream)
{
    node *next = &contents->nodes[place];

    if (next->visit == mark)
        return SIM_OK;
    next->visit = mark;
    for (size_t i = 0; i < next->after_count; i++)
        SIM_TRY(visit(contents, next->after[i], mark, stream));
    return stream ? enqueue_node(next, stream) : SIM_OK;
}

static int enqueue_graph(graph *contents, sim_stream *stream)
{
    uint64_t mark = ++visits;

    for (size_t place = contents->count; place-- > 0;)
        SIM_TRY(visit(contents, place, mark, stream));
    return SIM_OK;
}

static bool can_become(const node *old, const node *fresh)
{
    if (old->work.kind != fresh->work.kind || !is_same_class(old->dst, fresh->dst) ||
        !is_same_class(old->src, fresh->src))
        return false;
    if (!old->child)
        return true;
    if (!fresh->child || old->child->count != fresh->child->count)
        return false;
    for (size_t i = 0; i < old->child->count; i++) {
        const node *a = &old->child->nodes[i], *b = &fresh->child->nodes[i];

        if (a->after_count != b->after_count || !can_become(a, b) ||
            (a->after_count > 0 &&
             memcmp(a->after, b->after, a->after_count * sizeof(size_t)) != 0))
            return false;
    }
    return true;
}
/* NOLINTEND(misc-no-recursion) */

bool sim_node_follows(const void *later, const void *earlier)
{
    if (!earlier || !later)
        return !earlier;

    graph *contents = find(graph_of(later), false);
    (void)visit(contents, place_of(later), ++visits, NULL);
    return contents->nodes[place_of(earlier)].visit == visits;
}

int sim_exec_create(void *handle_out, void *graph_handle)
{
    sim_context *context;

    SIM_TRY(sim_context_get(&context));

    graph *made = duplicate(find((uintptr_t)graph_handle, false));
    made->source = (uintptr_t)graph_handle;
    return publish(made, handle_out);
}

static bool is_in_flight(const graph *exec)
{
    return exec->stream && !sim_reached(exec->stream, exec->number);
}

int sim_exec_destroy(void *handle)
{
    if (!handle)
        return SIM_INVALID_VALUE;

    graph *exec = find((uintptr_t)handle, true);
    if (sim_is_amd() && is_in_flight(exec))
        sim_trap("the graph is in flight, which hangs or crashes some versions");
    return withdraw(exec);
}

int sim_exec_set(void *handle, const void *node_handle, sim_work work)
{
    graph *exec = find((uintptr_t)handle, true);
    node fresh;

    if (find(graph_of(node_handle), false)->handle != exec->source ||
        place_of(node_handle) >= exec->count)
        return SIM_INVALID_VALUE;

    node *old = &exec->nodes[place_of(node_handle)];
    if (sim_is_amd() && work.kind == SIM_HOST_CALL && is_in_flight(exec))
        sim_trap("a pending host node would call the new function");
    if (sim_is_amd() && old->changes == AMD_MAX_CHANGES)
        sim_trap("each change takes argument space, which only destroying the graph gives back");
    SIM_TRY(describe(&fresh, work));
    if (!can_become(old, &fresh)) {
        release(fresh.child);
        return SIM_INVALID_VALUE;
    }
    release(old->child);
    fresh.after = old->after;
    fresh.after_count = old->after_count;
    fresh.changes = old->changes + 1;
    return SIM_ANSWER(old, fresh);
}

int sim_exec_note_change(void *handle, int code)
{
    find((uintptr_t)handle, true)->half_changed |= code != SIM_OK;
    return code;
}

int sim_exec_launch(void *handle, void *stream_handle)
{
    sim_stream *stream;

    SIM_TRY(sim_stream_for_work(stream_handle, &stream));
    SIM_TRY(sim_capture_allow_sync(stream));

    graph *exec = find((uintptr_t)handle, true);
    if (exec->half_changed)
        sim_trap("a change failed, which leaves the graph half updated");
    if (sim_is_amd() && exec->count == 0)
        return SIM_OK;

    /* A launch takes one place in the queue. Only CUDA runs a graph's launches in turn. */
    sim_submit(stream, copy_of(&(sim_op){.takes_room = true}, sizeof(sim_op)));
    if (!sim_is_amd() && is_in_flight(exec))
        sim_submit(stream, copy_of(&(sim_op){.after = exec->stream, .after_number = exec->number},
                                   sizeof(sim_op)));
    sim_replaying = true;
    int code = enqueue_graph(exec, stream);
    sim_replaying = false;
    exec->stream = stream;
    exec->number = sim_latest();
    sim.graph_launches++;
    return code;
}
