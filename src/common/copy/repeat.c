#include "common/copy/repeat.h"

#include "common/copy/route.h"
#include "common/memory/extent.h"
#include "common/stream/op.h"

#include <stdlib.h>
#include <string.h>

typedef struct wr_repeat {
    atomic_bool in_use; /* another thread then does without it */
    size_t count, bytes;
    weir_copy3d boxes[WR_TABLE_BOXES];
    wr_batch_memory memory;
    wr_table table;
} wr_repeat;

static _Atomic(wr_repeat *) *place_of(wr_device *device, const weir_copy3d *boxes)
{
    uint64_t mixed =
        ((uintptr_t)boxes->dst * 31 + (uintptr_t)boxes->src) * UINT64_C(0x9e3779b97f4a7c15);

    return &device->copier->repeats[(mixed >> 32) % WR_REPEATS];
}

static bool try_use(wr_repeat *known)
{
    return known != NULL && !atomic_exchange_explicit(&known->in_use, true, memory_order_acquire);
}

static void end_use(wr_repeat *known)
{
    atomic_store_explicit(&known->in_use, false, memory_order_release);
}

void wr_repeat_remember(wr_device *device, const weir_copy3d *boxes, size_t count, size_t bytes,
                        const wr_batch_memory *memory, const wr_table *table)
{
    _Atomic(wr_repeat *) *place = place_of(device, boxes);

    if (atomic_load(place) == NULL) {
        wr_repeat *made = calloc(1, sizeof(*made));

        if (!atomic_compare_exchange_strong(place, &(wr_repeat *){NULL}, made))
            free(made);
    }

    wr_repeat *known = atomic_load(place);
    if (!try_use(known))
        return;
    known->count = count;
    known->bytes = bytes;
    memcpy(known->boxes, boxes, count * sizeof(*boxes));
    known->memory.count = memory->count;
    memcpy(known->memory.extents, memory->extents, memory->count * sizeof(wr_extent));
    known->table = *table;
    end_use(known);
}

static weir_status still_holds(const wr_repeat *known, wr_stream *stream, bool *holds)
{
    bool busy = false;

    for (size_t i = 0; i < known->memory.count; i++) {
        const wr_extent *then = &known->memory.extents[i];
        wr_extent now;

        WR_TRY(wr_extent_classify(then->base, &now));
        if (now.base != then->base || now.size != then->size || now.kind != then->kind ||
            now.device != then->device || now.device_base != then->device_base)
            return WEIR_OK;
    }
    if (known->table.crosses_link)
        WR_TRY(wr_route_must_yield(stream, stream->device, &busy));
    *holds = !busy;
    return WEIR_OK;
}

static weir_status run_table(wr_op *op, wr_stream *stream)
{
    return wr_table_launch(wr_target_of(stream), op->copy.table);
}

weir_status wr_repeat_submit(wr_stream *stream, const weir_copy3d *boxes, size_t count, bool *done)
{
    wr_repeat *known = atomic_load(place_of(stream->device, boxes));
    weir_status status = WEIR_OK;

    if (!try_use(known))
        return WEIR_OK;
    if (known->count == count && memcmp(known->boxes, boxes, count * sizeof(*boxes)) == 0)
        status = still_holds(known, stream, done);
    if (*done)
        status = wr_submit(stream, &(wr_op){.kind = WR_OP_COPY,
                                            .capturable = true,
                                            .run = run_table,
                                            .route = wr_route_name(WR_ROUTE_KERNEL),
                                            .bytes = known->bytes,
                                            .copy = {NULL, boxes, count, .table = &known->table}});
    end_use(known);
    return status;
}
