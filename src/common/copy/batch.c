/* The public calls that make many copies: one pass checks every item, and a second enqueues them.
 */
#include "common/copy/batch.h"

#include "common/base/array.h"
#include "common/copy/arena.h"
#include "common/copy/repeat.h"
#include "common/copy/request.h"
#include "common/copy/route.h"
#include "common/runtime/call.h"

#define MAX_ITEMS ((size_t)1 << 26)

/* Consecutive items between the same kinds of memory, from `first` to the next group. Groups carry
 * the first pass's findings to the second, which must not ask the vendor again. */
typedef struct group {
    size_t first;
    wr_side dst, src;
} group;

typedef struct wr_batch {
    size_t items, bytes; /* items that copy something */
    wr_pageable_totals pageable;
    WR_ARRAY(group) groups;
    wr_batch_memory *memory; /* NULL unless the batch is worth remembering */
} wr_batch;

static bool same_side(const wr_side *a, const wr_side *b)
{
    return a->kind == b->kind && a->device == b->device && a->mapped == b->mapped &&
           a->kernel_shift == b->kernel_shift;
}

/* Notes a checked item, whose allocations are in `recent`. `bytes` is 0 if it copies nothing. */
static weir_status note_item(wr_batch *batch, size_t index, size_t bytes, const wr_recent *recent)
{
    group next = {index, wr_side_of(&recent->dst), wr_side_of(&recent->src)};

    batch->items += bytes > 0;
    batch->bytes += bytes;
    if (bytes > 0 && next.dst.kind == WEIR_MEMORY_PAGEABLE) {
        batch->pageable.downloads++;
        batch->pageable.download_bytes += bytes;
    } else if (bytes > 0 && next.src.kind == WEIR_MEMORY_PAGEABLE) {
        batch->pageable.uploads++;
        batch->pageable.upload_bytes += bytes;
    }
    if (batch->groups.count > 0) {
        const group *last = &batch->groups.items[batch->groups.count - 1];

        if (same_side(&last->dst, &next.dst) && same_side(&last->src, &next.src))
            return WEIR_OK;
    }
    return WR_ARRAY_ADD(&batch->groups, next) ? WEIR_OK : wr_fail_memory("a batch");
}

static weir_status refuse_item(size_t index, weir_status status)
{
    wr_error_prefix("item %zu", index);
    return status;
}

static weir_status check_flat_items(const weir_copy *copies, size_t count, wr_batch *batch)
{
    wr_recent recent = {0};

    for (size_t i = 0; i < count; i++) {
        const weir_copy *copy = &copies[i];

        if (copy->size == 0)
            continue;
        /* Most items lie in the same two allocations as the one before. */
        if (WR_LIKELY(wr_extent_holds(&recent.dst, copy->dst, copy->size) &&
                      wr_extent_holds(&recent.src, copy->src, copy->size) &&
                      !wr_ranges_meet(copy->dst, copy->src, copy->size))) {
            batch->items++;
            batch->bytes += copy->size;
            continue;
        }

        weir_status status = wr_check_flat(copy, &recent);
        if (status != WEIR_OK)
            return refuse_item(i, status);
        WR_TRY(note_item(batch, i, copy->dst == copy->src ? 0 : copy->size, &recent));
    }
    return WEIR_OK;
}

static void note_memory(wr_batch_memory *memory, const wr_extent *extent, const void *before)
{
    if (memory != NULL && extent->base != before)
        memory->extents[memory->count++] = *extent;
}

static weir_status check_boxes(const weir_copy3d *boxes, size_t count, wr_batch *batch)
{
    wr_recent recent = {0};

    for (size_t i = 0; i < count; i++) {
        const weir_copy3d *box = &boxes[i];
        weir_copy3d folded;

        if (wr_box_is_empty(box))
            continue;

        const void *dst_before = recent.dst.base, *src_before = recent.src.base;
        weir_status status = wr_check_box(box, &recent, &folded);
        if (status != WEIR_OK)
            return refuse_item(i, status);
        note_memory(batch->memory, &recent.dst, dst_before);
        note_memory(batch->memory, &recent.src, src_before);
        WR_TRY(
            note_item(batch, i, wr_box_is_onto_itself(&folded) ? 0 : wr_box_bytes(box), &recent));
    }
    return WEIR_OK;
}

/* False if the item copies nothing. */
static bool fetch_item(const wr_op *op, size_t index, weir_copy3d *box)
{
    if (op->copy.flat) {
        const weir_copy *copy = &op->copy.flat[index];

        *box = wr_box_flat(copy->dst, copy->src, copy->size);
        return copy->size > 0 && copy->dst != copy->src;
    }
    *box = op->copy.boxes[index];
    if (wr_box_is_empty(box))
        return false;
    wr_box_fold(box);
    return !wr_box_is_onto_itself(box);
}

static weir_status enqueue_group(wr_op *op, size_t which, wr_arena *arena)
{
    const wr_batch *batch = op->copy.batch;
    const group *items = &batch->groups.items[which];
    size_t end = which + 1 < batch->groups.count ? items[1].first : op->copy.count;
    bool pageable =
        items->dst.kind == WEIR_MEMORY_PAGEABLE || items->src.kind == WEIR_MEMORY_PAGEABLE;
    wr_transfer transfer = {.dst = items->dst, .src = items->src};

    if (op->copy.flat && !pageable && batch->items > 1)
        return wr_bundle_add_flat(arena->bundle, op->copy.flat + items->first, end - items->first,
                                  &items->dst, &items->src);
    for (size_t i = items->first; i < end; i++) {
        if (!fetch_item(op, i, &transfer.box))
            continue;
        if (batch->items == 1) {
            wr_route taken = WR_ROUTE_VENDOR;
            weir_status status = wr_route_copy(arena->bundle->stream, &transfer, &taken);

            op->route = wr_route_name(taken);
            return status;
        }
        WR_TRY(pageable ? wr_arena_add(arena, &transfer) : wr_bundle_add(arena->bundle, &transfer));
    }
    return WEIR_OK;
}

static weir_status run_batch(wr_op *op, wr_stream *stream)
{
    const wr_batch *batch = op->copy.batch;
    weir_status status = WEIR_OK;
    wr_bundle bundle;
    wr_arena arena;

    wr_bundle_init(&bundle, stream, batch->items, op->bytes);
    WR_TRY(wr_arena_open(&arena, &bundle, &batch->pageable));
    for (size_t i = 0; i < batch->groups.count && status == WEIR_OK; i++)
        status = enqueue_group(op, i, &arena);
    if (status == WEIR_OK && batch->memory != NULL && op->capturable &&
        bundle.table.count == batch->items)
        wr_repeat_remember(stream->device, op->copy.boxes, op->copy.count, op->bytes, batch->memory,
                           &bundle.table);
    WR_TRY(wr_arena_close(&arena, status));
    if (op->route == NULL)
        op->route = bundle.launches > 0 ? wr_route_name(WR_ROUTE_KERNEL) : "one by one";
    return op->completes ? wr_stream_drain(stream) : WEIR_OK;
}

/* Whether it needs no list or other buffer, and no other device. */
static bool is_capturable(const wr_batch *batch, const wr_device *device)
{
    for (size_t i = 0; i < batch->groups.count; i++) {
        const wr_side *dst = &batch->groups.items[i].dst, *src = &batch->groups.items[i].src;
        const wr_traits *traits = wr_traits_of(device);

        if (wr_plan_batch_limit(dst, src, traits) == 0 &&
            (src->kind == WEIR_MEMORY_PAGEABLE || !wr_plan_is_plain(dst, src, 1, traits)))
            return false;
    }
    return batch->items <= WR_TABLE_BOXES;
}

weir_status wr_copy_batch(wr_stream *stream, const weir_copy *flat, const weir_copy3d *boxes,
                          size_t count)
{
    wr_batch_memory memory;
    wr_batch batch = {0};

    if (boxes != NULL && wr_repeat_is_worthwhile(count)) {
        bool done = false;

        WR_TRY(wr_repeat_submit(stream, boxes, count, &done));
        if (done)
            return WEIR_OK;
        memory.count = 0;
        batch.memory = &memory;
    }

    weir_status status =
        flat ? check_flat_items(flat, count, &batch) : check_boxes(boxes, count, &batch);
    wr_op op = {.kind = WR_OP_COPY,
                .completes = batch.pageable.downloads > 0,
                .capturable = is_capturable(&batch, stream->device),
                .run = run_batch,
                .bytes = batch.bytes,
                .copy = {flat, boxes, count, .batch = &batch}};
    if (status == WEIR_OK && batch.items > 0)
        status = wr_submit(stream, &op);
    free(batch.groups.items);
    return status;
}

/* One of the two lists is the caller's `copies`, and the other is NULL. */
static weir_status copy_batch(const weir_copy *flat, const weir_copy3d *boxes, size_t count,
                              weir_stream handle)
{
    const void *copies = flat ? (const void *)flat : (const void *)boxes;
    wr_stream *stream = NULL;

    WR_TRY(wr_stream_find_for_work(handle, &stream));
    if (count == 0)
        return WEIR_OK;
    WR_REQUIRE(copies);
    if (count > MAX_ITEMS)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "count %zu is above the limit of %zu items", count,
                       MAX_ITEMS);
    return wr_copy_batch(stream, flat, boxes, count);
}

weir_status weir_memcpy_batch_async(const weir_copy *copies, size_t count, weir_stream stream)
{
    WR_RETURN(copy_batch(copies, NULL, count, stream), "%p, %zu, %p", (const void *)copies, count,
              (void *)stream);
}

weir_status weir_memcpy3d_batch_async(const weir_copy3d *copies, size_t count, weir_stream stream)
{
    WR_RETURN(copy_batch(NULL, copies, count, stream), "%p, %zu, %p", (const void *)copies, count,
              (void *)stream);
}
