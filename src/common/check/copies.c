/* What copies and fills touch. */
#include "common/base/error.h"
#include "common/check/heap.h"
#include "common/check/private.h"
#include "common/copy/plan.h"

/* The source or the destination of one item. */
typedef struct side {
    wr_access access;
    bool by_host; /* a source that is read during the call */
    wr_node node;
} side;

typedef struct transfer {
    wr_sequence *sequence; /* NULL if a graph records it */
    struct {
        side *items; /* room for two for each item */
        size_t count;
    } sides;
    bool host_reads;
    wr_extent recent[2]; /* of a source and of a destination: items tend to share them */

    const side *overlapping[2]; /* NULL if no two are */
    wr_span overlap;
} transfer;

/* A failed query counts as not pageable, which can only hide a finding. */
static bool is_pageable(const void *ptr, wr_extent *recent)
{
    if ((uintptr_t)ptr - (uintptr_t)recent->base < recent->size)
        return false;
    wr_error_mute();
    weir_status status = wr_extent_classify(ptr, recent);
    wr_error_unmute();
    if (status == WEIR_OK && recent->kind != WEIR_MEMORY_PAGEABLE)
        return false;
    recent->size = 0;
    return status == WEIR_OK;
}

/* Memory that weir_free has released looks pageable, and the copy would crash on it. So do the
 * bytes just past an allocation. */
static weir_status refuse_stray(wr_sequence *sequence, const wr_access *access)
{
    const wr_shape *shape = &access->shape;

    wr_check_lock_for_call();
    weir_status status =
        wr_judge_stray(sequence, wr_deed_of(access->mode), access->item,
                       (wr_span){shape->start, shape->start + shape->width}, false);
    wr_check_unlock();
    if (status == WEIR_OK)
        return WEIR_OK;
    wr_error_set(status, 0, "%s %p %s", access->mode == WR_MODE_READ ? "src" : "dst",
                 (void *)shape->start,
                 status == WEIR_ERR_OUT_OF_BOUNDS ? "is just past an allocation" : "was freed");
    if (access->item != WR_NO_ITEM)
        wr_error_prefix("item %zu", access->item);
    return status;
}

static void add_side(transfer *copy, const wr_access *access, bool by_host)
{
    copy->host_reads |= by_host;
    copy->sides.items[copy->sides.count].access = *access;
    copy->sides.items[copy->sides.count++].by_host = by_host;
}

static weir_status add_item(transfer *copy, const wr_work *work, const weir_copy3d *box,
                            size_t item)
{
    const wr_op *op = work->op;

    if (box->width == 0 || box->height == 0 || box->depth == 0)
        return WEIR_OK;

    wr_access dst = {wr_shape_make((uintptr_t)box->dst, box->width, box->dst_pitch, box->height,
                                   box->dst_slice, box->depth),
                     WR_MODE_WRITE, item, NULL};
    if (op->kind == WR_OP_COPY) {
        wr_access src = {wr_shape_make((uintptr_t)box->src, box->width, box->src_pitch, box->height,
                                       box->src_slice, box->depth),
                         WR_MODE_READ, item, NULL};
        if (memcmp(&src.shape, &dst.shape, sizeof(wr_shape)) == 0)
            return WEIR_OK;

        bool pageable = is_pageable(box->src, &copy->recent[0]);
        if (pageable)
            WR_TRY(refuse_stray(NULL, &src));
        else if (copy->sequence != NULL)
            wr_check_download(work, &src, box->dst);
        add_side(copy, &src, pageable || op->reads_now);
    }
    /* Only a call that completes can have a pageable destination. */
    if (op->completes && is_pageable(box->dst, &copy->recent[1]))
        WR_TRY(refuse_stray(copy->sequence, &dst));
    add_side(copy, &dst, false);
    return WEIR_OK;
}

static weir_status describe(transfer *copy, const wr_work *work)
{
    const wr_op *op = work->op;
    const wr_fill *fill = op->kind == WR_OP_FILL ? op->copy.fill : NULL;

    if (fill != NULL && fill->given.size != 0) {
        wr_access pattern =
            wr_access_flat((uintptr_t)fill->given.src, fill->given.size, WR_MODE_READ);

        add_side(copy, &pattern, true);
    }
    for (size_t i = 0; i < op->copy.count; i++) {
        const weir_copy *flat = op->copy.flat != NULL ? &op->copy.flat[i] : NULL;
        weir_copy3d row;

        if (flat != NULL)
            row = (weir_copy3d){flat->dst, 0, 0, flat->src, 0, 0, flat->size, 1, 1};
        WR_TRY(add_item(copy, work, flat != NULL ? &row : &op->copy.boxes[i],
                        op->copy.count > 1 ? i : WR_NO_ITEM));
    }
    return WEIR_OK;
}

static int by_start(const void *left, const void *right)
{
    uintptr_t a = ((const side *)left)->access.shape.start;
    uintptr_t b = ((const side *)right)->access.shape.start;

    return (a > b) - (a < b);
}

static bool meets_second(wr_node *node, void *context)
{
    transfer *copy = context;

    copy->overlapping[0] = WR_CONTAINER(node, side, node);
    return wr_shapes_meet(&copy->overlapping[0]->access.shape, &copy->overlapping[1]->access.shape,
                          &copy->overlap);
}

/* Whether a batch writes a byte twice, or one that it reads. */
static bool overlaps_itself(transfer *copy)
{
    wr_tree reads = {NULL}, writes = {NULL};
    uintptr_t reach = 0;

    qsort(copy->sides.items, copy->sides.count, sizeof(side), by_start);
    for (side *at = copy->sides.items; at < copy->sides.items + copy->sides.count; at++) {
        wr_search search = {wr_bounds_of(&at->access.shape), UINT64_MAX, meets_second, copy};
        bool is_write = at->access.mode == WR_MODE_WRITE;

        if (search.bytes.start >= reach)
            reads.root = writes.root = NULL;
        reach = wr_max(reach, search.bytes.end);
        copy->overlapping[1] = at;
        if (wr_tree_search(&writes, &search) || (is_write && wr_tree_search(&reads, &search)))
            return true;
        at->node = (wr_node){.bytes = search.bytes};
        wr_tree_insert(is_write ? &writes : &reads, &at->node);
    }
    return false;
}

static void remember(const transfer *copy, wr_step *step, bool by_host)
{
    for (size_t i = 0; step != NULL && i < copy->sides.count; i++)
        if (copy->sides.items[i].by_host == by_host)
            wr_history_add(step, &copy->sides.items[i].access);
}

static weir_status run_and_judge(transfer *copy, const wr_work *work, wr_pass_on *run)
{
    bool overlaps = work->op->copy.count > 1 && copy->sides.count > 1 && overlaps_itself(copy);

    /* The steps take their place now, since `run` may wait, but count only if it succeeds. */
    wr_check_lock_for_call();
    wr_step *call = copy->host_reads ? wr_step_on_host() : NULL;
    wr_step *step = wr_step_of(work);
    wr_clock *completed = work->op->completes ? wr_sequence_clock(copy->sequence) : NULL;
    wr_check_unlock();

    weir_status status = run(work);

    wr_check_lock();
    if (status == WEIR_OK)
        remember(copy, call, true);
    wr_step_done(call);
    if (status == WEIR_OK && step != NULL) {
        if (overlaps) {
            const wr_access *a = &copy->overlapping[0]->access, *b = &copy->overlapping[1]->access;

            wr_finding_add(WR_FLAW_OVERLAP, &(wr_party){step, wr_deed_of(a->mode), a->item, NULL},
                           &(wr_party){step, wr_deed_of(b->mode), b->item, NULL},
                           wr_allocation_at(copy->overlap.start, step->time), copy->overlap);
        }
        remember(copy, step, false);
        wr_host_learn(completed);
    }
    wr_step_done(step);
    wr_clock_release(completed);
    wr_check_unlock();
    return status;
}

static weir_status judge_host_reads(const transfer *copy)
{
    wr_check_lock_for_call();
    wr_step *call = copy->host_reads ? wr_step_on_host() : NULL;
    remember(copy, call, true);
    wr_step_done(call);
    wr_check_unlock();
    return WEIR_OK;
}

weir_status wr_check_copy(const wr_work *work, wr_pass_on *run)
{
    size_t count = work->op->copy.count;
    side pair[2], *sides = count > 1 ? reallocarray(NULL, count, sizeof(pair)) : pair;
    transfer copy = {.sequence = wr_sequence_of(work->watched.stream), .sides.items = sides};

    if (sides == NULL) {
        wr_check_allocated(false);
        return run != NULL ? run(work) : WEIR_OK;
    }

    weir_status status = describe(&copy, work);
    if (status == WEIR_OK)
        status = run != NULL ? run_and_judge(&copy, work, run) : judge_host_reads(&copy);
    if (sides != pair)
        free(sides);
    return status;
}
