/* What copies and fills touch. */
#include "common/base/error.h"
#include "common/check/private.h"

typedef enum side {
    HOST_READS, /* sources that are read during the call */
    STREAM_READS,
    STREAM_WRITES,
    SIDES
} side;

typedef struct transfer {
    wr_sequence *sequence;
    wr_pieces sides[SIDES];
    wr_extent recent[2]; /* of a source and of a destination: items tend to share them */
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

/* Memory that weir_free has released looks pageable, and the copy would crash on it. */
static weir_status refuse_freed(wr_sequence *sequence, wr_deed deed, size_t item,
                                const wr_shape *shape)
{
    wr_check_lock();
    bool freed = wr_judge_stray(sequence, deed, item,
                                (wr_span){shape->start, shape->start + shape->width}, false);
    wr_check_unlock();
    if (!freed)
        return WEIR_OK;
    wr_error_set(WEIR_ERR_INVALID_VALUE, 0, "%s %p was freed",
                 deed == WR_DEED_READS ? "src" : "dst", (void *)shape->start);
    if (item != WR_NO_ITEM)
        wr_error_prefix("item %zu", item);
    return WEIR_ERR_INVALID_VALUE;
}

static bool same_shape(const wr_shape *a, const wr_shape *b)
{
    return a->start == b->start && a->width == b->width && a->pitch == b->pitch &&
           a->height == b->height && a->slice == b->slice && a->depth == b->depth;
}

static weir_status add_item(transfer *copy, const wr_op *op, const weir_copy3d *box, size_t item)
{
    if (box->width == 0 || box->height == 0 || box->depth == 0)
        return WEIR_OK;

    wr_shape dst = wr_shape_make((uintptr_t)box->dst, box->width, box->dst_pitch, box->height,
                                 box->dst_slice, box->depth);
    if (op->kind == WR_OP_COPY) {
        wr_shape src = wr_shape_make((uintptr_t)box->src, box->width, box->src_pitch, box->height,
                                     box->src_slice, box->depth);
        if (same_shape(&src, &dst))
            return WEIR_OK;

        bool pageable = is_pageable(box->src, &copy->recent[0]);
        if (pageable)
            WR_TRY(refuse_freed(NULL, WR_DEED_READS, item, &src));
        wr_pieces_add(&copy->sides[pageable || op->reads_now ? HOST_READS : STREAM_READS], src,
                      item);
    }
    /* Only a call that completes can have a pageable destination. */
    if (op->completes && is_pageable(box->dst, &copy->recent[1]))
        WR_TRY(refuse_freed(copy->sequence, WR_DEED_WRITES, item, &dst));
    wr_pieces_add(&copy->sides[STREAM_WRITES], dst, item);
    return WEIR_OK;
}

static weir_status describe(transfer *copy, const wr_op *op)
{
    for (size_t i = 0; i < op->copy.count; i++) {
        const weir_copy *flat = op->copy.flat != NULL ? &op->copy.flat[i] : NULL;
        weir_copy3d row;

        if (flat != NULL)
            row = (weir_copy3d){flat->dst, 0, 0, flat->src, 0, 0, flat->size, 1, 1};
        WR_TRY(add_item(copy, op, flat != NULL ? &row : &op->copy.boxes[i],
                        op->copy.count > 1 ? i : WR_NO_ITEM));
    }
    for (side s = 0; s < SIDES; s++)
        wr_pieces_sort(&copy->sides[s]);
    return WEIR_OK;
}

/* Whether the call writes a byte twice, or one that it reads. `*first` is the first item's deed. */
static bool overlaps_itself(transfer *copy, wr_meeting *meeting, wr_deed *first)
{
    wr_pieces *writes = &copy->sides[STREAM_WRITES];

    if (writes->count == 0)
        return false;

    wr_byte_set written = wr_byte_set_of(writes->at, writes->count);
    *first = WR_DEED_WRITES;
    if (written.count > 1 && wr_byte_set_overlaps(written, meeting))
        return true;
    *first = WR_DEED_READS;
    for (side s = HOST_READS; s <= STREAM_READS; s++) {
        wr_pieces *reads = &copy->sides[s];

        if (reads->count != 0 &&
            wr_byte_sets_meet(wr_byte_set_of(reads->at, reads->count), written, meeting))
            return true;
    }
    return false;
}

static weir_status run_and_judge(transfer *copy, const wr_work *work, wr_pass_on *run)
{
    wr_meeting meeting;
    wr_deed first;
    bool overlaps = overlaps_itself(copy, &meeting, &first);

    /* The steps take their place now, since `run` may wait, but count only if it succeeds. */
    wr_check_lock();
    wr_step *call = copy->sides[HOST_READS].count != 0 ? wr_step_on_host() : NULL;
    wr_step *step = wr_step_on_sequence(copy->sequence);
    wr_clock *completed = work->op->completes ? wr_sequence_clock(copy->sequence) : NULL;
    wr_check_unlock();

    weir_status status = run(work);

    wr_check_lock();
    if (status == WEIR_OK && call != NULL)
        wr_history_add(call, WR_MODE_READ, &copy->sides[HOST_READS]);
    wr_step_done(call);
    if (status == WEIR_OK && step != NULL) {
        if (overlaps)
            wr_finding_add(WR_FLAW_OVERLAP, &(wr_party){step, first, meeting.items[0]},
                           &(wr_party){step, WR_DEED_WRITES, meeting.items[1]},
                           wr_allocation_at(meeting.bytes.start, step), meeting.bytes);
        wr_history_add(step, WR_MODE_READ, &copy->sides[STREAM_READS]);
        wr_history_add(step, WR_MODE_WRITE, &copy->sides[STREAM_WRITES]);
        wr_host_learn(completed);
    }
    wr_step_done(step);
    wr_clock_release(completed);
    wr_check_unlock();
    return status;
}

weir_status wr_check_copy(const wr_work *work, wr_pass_on *run)
{
    transfer copy = {.sequence = wr_sequence_of(work->watched.stream)};

    for (side s = 0; s < SIDES; s++)
        wr_pieces_init(&copy.sides[s]);

    weir_status status = describe(&copy, work->op);
    if (status == WEIR_OK)
        status = run_and_judge(&copy, work, run);
    for (side s = 0; s < SIDES; s++)
        wr_pieces_free(&copy.sides[s]);
    return status;
}
