#include "common/copy/arena.h"

#include "common/base/error.h"
#include "common/copy/cpu.h"
#include "common/copy/route.h"
#include "common/memory/staging.h"

#include <stdlib.h>

enum { MAX_OWED = 16384 };

weir_status wr_arena_open(wr_arena *arena, wr_bundle *bundle, const wr_pageable_totals *totals)
{
    *arena = (wr_arena){.bundle = bundle,
                        .expected = totals->upload_bytes + totals->download_bytes +
                                    (totals->uploads + totals->downloads) * WR_WORD_BYTES,
                        .owed_capacity = wr_min(totals->downloads, MAX_OWED)};
    if (arena->owed_capacity == 0)
        return WEIR_OK;
    arena->owed = malloc(arena->owed_capacity * sizeof(*arena->owed));
    return arena->owed ? WEIR_OK : wr_fail_memory("a batch's pageable items");
}

static weir_status settle(wr_arena *arena, weir_status status)
{
    wr_stream *stream = arena->bundle->stream;

    status = wr_bundle_flush(arena->bundle, status);
    if (status == WEIR_OK && arena->owed_count > 0)
        status = wr_await_turn(stream);
    for (size_t i = 0; status == WEIR_OK && i < arena->owed_count; i++)
        wr_cpu_copy(&arena->owed[i], false);
    if (arena->buffer)
        wr_staging_give(status == WEIR_OK && arena->owed_count > 0 ? NULL : stream, arena->buffer);
    arena->buffer = NULL;
    arena->used = arena->capacity = arena->owed_count = 0;
    return status;
}

weir_status wr_arena_close(wr_arena *arena, weir_status status)
{
    status = settle(arena, status);
    free(arena->owed);
    return status;
}

static weir_status reserve(wr_arena *arena, size_t bytes, char **room)
{
    bytes = wr_round_up(bytes, WR_WORD_BYTES);
    if (bytes > arena->capacity - arena->used) {
        size_t capacity = wr_max(bytes, wr_min(arena->expected, wr_threshold.batch_arena_bytes));
        void *buffer = NULL;

        if (arena->buffer)
            WR_TRY(settle(arena, WEIR_OK));
        WR_TRY(wr_staging_take(arena->bundle->stream, capacity, &buffer));
        arena->buffer = buffer;
        arena->capacity = capacity;
    }
    *room = arena->buffer + arena->used;
    arena->used += bytes;
    arena->expected -= bytes;
    return WEIR_OK;
}

static weir_status add_upload(wr_arena *arena, const wr_transfer *transfer)
{
    const weir_copy3d *box = &transfer->box;
    wr_side staging = wr_buffer_side(arena->bundle->stream, WEIR_MEMORY_PINNED);
    char *room = NULL;

    WR_TRY(reserve(arena, wr_box_bytes(box), &room));

    weir_copy3d gather = wr_box_packed_into(box, room);
    wr_cpu_copy(&gather, true);
    return wr_bundle_add(arena->bundle,
                         &(wr_transfer){wr_box_unpacked_from(box, room), transfer->dst, staging});
}

static weir_status add_download(wr_arena *arena, const wr_transfer *transfer)
{
    const weir_copy3d *box = &transfer->box;
    wr_side staging = wr_buffer_side(arena->bundle->stream, WEIR_MEMORY_PINNED);
    char *room = NULL;

    if (arena->owed_count == arena->owed_capacity)
        WR_TRY(settle(arena, WEIR_OK));
    if (transfer->src.kind == WEIR_MEMORY_PAGEABLE || transfer->src.kind == WEIR_MEMORY_PINNED) {
        arena->owed[arena->owed_count++] = *box;
        return WEIR_OK;
    }
    WR_TRY(reserve(arena, wr_box_bytes(box), &room));
    arena->owed[arena->owed_count++] = wr_box_unpacked_from(box, room);
    return wr_bundle_add(arena->bundle,
                         &(wr_transfer){wr_box_packed_into(box, room), staging, transfer->src});
}

weir_status wr_arena_add(wr_arena *arena, const wr_transfer *transfer)
{
    if (wr_box_bytes(&transfer->box) > WR_UNWAITING_UPLOAD_BYTES)
        return wr_route_copy(arena->bundle->stream, transfer, &(wr_route){0});
    return transfer->dst.kind == WEIR_MEMORY_PAGEABLE ? add_download(arena, transfer)
                                                      : add_upload(arena, transfer);
}
