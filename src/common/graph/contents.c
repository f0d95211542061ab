#include "common/graph/contents.h"

#include "common/copy/cpu.h"
#include "common/copy/request.h"
#include "common/memory/alloc.h"
#include "common/memory/pool.h"
#include "common/memory/staging.h"
#include "common/module/kernel.h"
#include "common/stream/watcher.h"

/* A step's allocations tend to be those of the last few. */
enum { RECENTLY_NAMED = 16 };

/* A stream that never has work, so a block that it takes has no pending use, wherever the graph is
 * then launched. */
static _Atomic(wr_stream *) keepers[WR_MAX_DEVICES];

static weir_status find_keeper(wr_device *device, wr_stream **keeper)
{
    wr_stream *made = NULL;

    *keeper = atomic_load(&keepers[device->index]);
    if (*keeper != NULL)
        return WEIR_OK;
    WR_TRY(wr_stream_make(device, WR_ROLE_GRAPH, WEIR_STREAM_NONBLOCKING, &made));
    if (atomic_compare_exchange_strong(&keepers[device->index], keeper, made))
        *keeper = made;
    else
        wr_stream_discard(made);
    return WEIR_OK;
}

void wr_contents_close_device(wr_device *device)
{
    atomic_store(&keepers[device->index], NULL);
}

static weir_status store(wr_graph_step *step, size_t size)
{
    step->storage = malloc(size);
    return step->storage != NULL ? WEIR_OK : wr_fail_memory("a recorded call");
}

static weir_status take_block(wr_contents *contents, wr_extent extent, wr_graph_block **block)
{
    wr_stream *keeper = NULL;
    void *ptr = NULL;

    if (!WR_ARRAY_RESERVE(&contents->blocks, 1))
        return wr_fail_memory("a graph's blocks");
    WR_TRY(find_keeper(contents->device, &keeper));
    WR_TRY(wr_block_take(keeper, extent.kind, extent.size, &ptr));
    extent.base = extent.device_base = ptr;
    *block = &contents->blocks.items[contents->blocks.count++];
    **block = (wr_graph_block){{extent, wr_allocation_id(ptr)}, .freed_in = SIZE_MAX};
    return WEIR_OK;
}

weir_status wr_contents_take_pinned(wr_contents *contents, size_t size, void **ptr)
{
    wr_graph_block *block = NULL;

    WR_TRY(take_block(contents, (wr_extent){.size = size, .kind = WEIR_MEMORY_PINNED}, &block));
    *ptr = block->memory.extent.base;
    return WEIR_OK;
}

static wr_graph_block *block_at(const wr_contents *contents, const void *base)
{
    for (size_t i = contents->blocks.count; i-- > 0;)
        if (contents->blocks.items[i].memory.extent.base == base)
            return &contents->blocks.items[i];
    return NULL;
}

/* The host may write a pinned block at once, so those are never given out twice. */
static weir_status allocate(wr_contents *contents, wr_extent *memory, wr_graph_step *step)
{
    wr_graph_block *block = NULL;

    for (size_t i = 0; i < contents->blocks.count && memory->kind == WEIR_MEMORY_DEVICE; i++) {
        wr_graph_block *freed = &contents->blocks.items[i];

        if (freed->live == NULL && freed->freed_in == step->branch &&
            freed->memory.extent.kind == memory->kind && freed->memory.extent.size == memory->size)
            block = freed;
    }
    WR_TRY(store(step, sizeof(wr_extent)));
    if (block == NULL)
        WR_TRY(take_block(contents, *memory, &block));
    *memory = block->memory.extent;
    block->live = step->op.memory = memcpy(step->storage, memory, sizeof(*memory));
    return WEIR_OK;
}

/* It needs no memory, so that a call which fails for lack of it can take back its block. */
static weir_status deallocate(wr_contents *contents, const void *ptr, wr_graph_step *step)
{
    wr_graph_block *block = block_at(contents, ptr);

    if (block == NULL)
        return wr_fail(WEIR_ERR_NOT_PERMITTED,
                       "%p was allocated outside this recording, and each launch would free it",
                       ptr);
    if (block->live == NULL)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "%p is freed already in this recording", ptr);
    step->op.memory = block->live;
    block->live = NULL;
    block->freed_in = step->branch;
    return WEIR_OK;
}

static weir_status run_nothing(wr_op *op, wr_stream *stream)
{
    (void)op, (void)stream;
    return WEIR_OK;
}

static weir_status name_memory(wr_contents *contents, const wr_extent *extent)
{
    const wr_graph_block *own = block_at(contents, extent->base);
    size_t count = contents->named.count;

    if (own != NULL)
        return own->live != NULL ? WEIR_OK
                                 : wr_fail(WEIR_ERR_INVALID_VALUE, "%p is freed in this recording",
                                           (void *)extent->base);
    if (extent->origin == WR_ORIGIN_VENDOR)
        return WEIR_OK;

    wr_graph_memory memory = {*extent, wr_allocation_id(extent->base)};
    for (size_t i = count - wr_min(count, RECENTLY_NAMED); i < count; i++)
        if (contents->named.items[i].id == memory.id)
            return WEIR_OK;
    return WR_ARRAY_ADD(&contents->named, memory) ? WEIR_OK : wr_fail_memory("a recorded call");
}

/* `*recent` is what the previous item's same side was in. */
static weir_status name_side(wr_contents *contents, const void *ptr, wr_extent *recent)
{
    if (wr_extent_holds(recent, ptr, 1))
        return WEIR_OK;
    WR_TRY(wr_extent_classify(ptr, recent));
    return recent->kind != WEIR_MEMORY_PAGEABLE ? name_memory(contents, recent) : WEIR_OK;
}

static weir_status take_snapshot(wr_contents *contents, weir_copy3d *box)
{
    void *snapshot = NULL;

    WR_TRY(wr_contents_take_pinned(contents, wr_box_bytes(box), &snapshot));

    weir_copy3d gather = wr_box_packed_into(box, snapshot);
    wr_cpu_copy(&gather, true);
    *box = wr_box_unpacked_from(box, snapshot);
    return WEIR_OK;
}

static weir_status keep_copy(wr_contents *contents, const wr_op *op, wr_graph_step *step)
{
    wr_recent recent = {0};

    WR_TRY(store(step, op->copy.count * sizeof(weir_copy3d)));

    weir_copy3d *boxes = step->storage;
    for (size_t i = 0; i < op->copy.count; i++) {
        const weir_copy *flat = op->copy.flat;
        weir_copy3d *box = &boxes[i];

        *box = flat ? wr_box_flat(flat[i].dst, flat[i].src, flat[i].size) : op->copy.boxes[i];
        if (!wr_box_is_empty(box))
            wr_box_fold(box);
        if (wr_box_is_empty(box) || wr_box_is_onto_itself(box)) {
            box->width = 0;
            continue;
        }
        WR_TRY(name_side(contents, box->dst, &recent.dst));
        if (!op->reads_now)
            WR_TRY(name_side(contents, box->src, &recent.src));
        if (op->reads_now || recent.src.kind == WEIR_MEMORY_PAGEABLE)
            WR_TRY(take_snapshot(contents, box));
    }
    step->op.copy.flat = NULL;
    step->op.copy.boxes = boxes;
    return WEIR_OK;
}

static weir_status keep_fill(wr_contents *contents, const wr_op *op, wr_graph_step *step)
{
    struct {
        wr_fill fill;
        weir_copy flat;
    } *kept = NULL;

    WR_TRY(name_side(contents, op->copy.fill->box.dst, &(wr_extent){0}));
    WR_TRY(store(step, sizeof(*kept)));
    kept = step->storage;
    kept->fill = *op->copy.fill;
    kept->fill.given.size = 0;
    kept->flat = (weir_copy){kept->fill.box.dst, NULL, kept->fill.box.width};
    step->op.copy.fill = &kept->fill;
    step->op.copy.flat = op->copy.flat != NULL ? &kept->flat : NULL;
    step->op.copy.boxes = op->copy.flat != NULL ? NULL : &kept->fill.box;
    return WEIR_OK;
}

static weir_status keep_launch(const wr_op *op, wr_graph_step *step)
{
    wr_kernel *kernel = op->kernel.kernel;
    size_t count = kernel->parameters.count;
    size_t head = wr_round_up(sizeof(wr_launch) + count * sizeof(void *), _Alignof(max_align_t));

    if (!kernel->parameters_known)
        return wr_fail(WEIR_ERR_UNSUPPORTED,
                       "the image of %s does not give the sizes of its parameters, so they cannot "
                       "be recorded; build it without compression",
                       kernel->name);
    WR_TRY(store(step, head + kernel->argument_bytes));

    wr_launch *launch = step->storage;
    void **args = (void **)(launch + 1);
    for (size_t i = 0; i < count; i++)
        args[i] = memcpy((char *)step->storage + head + kernel->parameters.items[i].offset,
                         op->kernel.launch->args[i], kernel->parameters.items[i].size);
    *launch = *op->kernel.launch;
    launch->args = args;
    step->op.kernel.launch = launch;
    step->kernel = wr_kernel_handle(kernel);
    return WEIR_OK;
}

static void call_back(wr_host_call *call, bool skip)
{
    const wr_graph_callback *own = WR_CONTAINER(call, wr_graph_callback, call);

    if (!skip)
        wr_call_back(own->fn, own->data);
}

static weir_status keep_callback(const wr_op *op, wr_graph_step *step)
{
    WR_TRY(store(step, sizeof(wr_graph_callback)));
    *(wr_graph_callback *)step->storage =
        (wr_graph_callback){{call_back}, op->function.fn, op->function.data};
    return WEIR_OK;
}

weir_status wr_contents_keep(wr_contents *contents, wr_op *op, wr_graph_step *step)
{
    if (op->completes)
        return wr_fail(WEIR_ERR_NOT_PERMITTED,
                       "a pageable destination is written during the call, so it cannot be "
                       "recorded; use pinned memory");
    step->op = *op;
    switch (op->kind) {
    case WR_OP_COPY:
        return keep_copy(contents, op, step);
    case WR_OP_FILL:
        return keep_fill(contents, op, step);
    case WR_OP_LAUNCH:
        return keep_launch(op, step);
    case WR_OP_CALLBACK:
        return keep_callback(op, step);
    case WR_OP_ALLOC:
        step->op.run = run_nothing;
        return allocate(contents, op->memory, step);
    case WR_OP_FREE:
        step->op.run = run_nothing;
        return deallocate(contents, op->memory->base, step);
    case WR_OP_ACCESS:
        return WEIR_OK;
    default:
        return wr_fail(WEIR_ERR_NOT_PERMITTED, "this call cannot be recorded in a graph");
    }
}

/* The "function" is the graph, made executable before its first replay. */
static weir_status run_foreign(wr_op *op, wr_stream *stream)
{
    return wr_enqueue(wr_target_of(stream),
                      (wr_command){WR_COMMAND_GRAPH, .graph = op->kernel.launch->function});
}

weir_status wr_contents_keep_foreign(void *graph, wr_graph_step *step)
{
    WR_TRY(store(step, sizeof(wr_launch)));
    *(wr_launch *)step->storage = (wr_launch){0};
    step->op = (wr_op){.kind = WR_OP_LAUNCH,
                       .run = run_foreign,
                       .kernel = {.name = "other code's work", .launch = step->storage}};
    step->foreign = graph;
    return WEIR_OK;
}

static weir_status check_memory(const wr_graph_memory *memory)
{
    if (WR_LIKELY(wr_allocation_id(memory->extent.base) == memory->id))
        return WEIR_OK;
    return wr_fail(WEIR_ERR_INVALID_VALUE,
                   "the graph uses the %zu bytes of %s memory at %p, which have been freed",
                   memory->extent.size, wr_memory_name(memory->extent.kind),
                   (void *)memory->extent.base);
}

static weir_status check_named(const wr_graph_memory *memory)
{
    weir_status status = check_memory(memory);
    wr_origin origin = memory->extent.origin;

    if (status != WEIR_OK && wr_watching != NULL &&
        (origin == WR_ORIGIN_MALLOC || origin == WR_ORIGIN_POOL))
        wr_watching->gap_used(memory->extent.base, memory->extent.size);
    return status;
}

weir_status wr_contents_check_kernels(const wr_contents *contents)
{
    for (size_t i = 0; i < contents->steps.count; i++) {
        weir_kernel kernel = contents->steps.items[i].kernel;

        if (kernel != NULL && wr_handles_find(&wr_kernel_handles, kernel) == NULL)
            return wr_fail(WEIR_ERR_INVALID_HANDLE,
                           "the graph launches kernel %p, whose module has been unloaded",
                           (void *)kernel);
    }
    return WEIR_OK;
}

weir_status wr_contents_check(const wr_contents *contents)
{
    WR_TRY(wr_contents_check_kernels(contents));
    for (size_t i = 0; i < contents->named.count; i++)
        WR_TRY(check_named(&contents->named.items[i]));
    for (size_t i = 0; i < contents->blocks.count; i++)
        WR_TRY(check_memory(&contents->blocks.items[i].memory));
    return WEIR_OK;
}

void wr_lowered_free(wr_device *device, wr_lowered *lowered)
{
    if (lowered->graph != NULL)
        wr_active->graphs->destroy(device->index, lowered->graph, lowered->executable);
    free(lowered->nodes.items);
    free(lowered->shape.items);
    *lowered = (wr_lowered){0};
}

void wr_contents_free(wr_contents *contents)
{
    if (contents == NULL)
        return;
    wr_error_mute();
    wr_lowered_free(contents->device, &contents->lowered);
    for (size_t i = 0; i < contents->steps.count; i++) {
        wr_graph_step *step = &contents->steps.items[i];

        if (step->foreign != NULL)
            wr_active->graphs->destroy(contents->device->index, step->foreign,
                                       step->op.kernel.launch->function);
        free(step->storage);
    }
    for (size_t i = 0; i < contents->blocks.count; i++)
        if (check_memory(&contents->blocks.items[i].memory) == WEIR_OK)
            wr_staging_give(NULL, contents->blocks.items[i].memory.extent.base);
    wr_error_unmute();
    for (size_t i = 0; i < contents->branch_names.count; i++)
        free(contents->branch_names.items[i]);
    free(contents->branch_names.items);
    free(contents->steps.items);
    free(contents->edges.items);
    free(contents->named.items);
    free(contents->blocks.items);
    free(contents);
}
