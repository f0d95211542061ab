#include "common/copy/bundle.h"

#include "common/base/error.h"
#include "common/copy/route.h"
#include "common/memory/staging.h"

enum {
    /* The device starts on one list while the host writes the next. */
    LIST_ENTRIES = 16384,
    MIN_TEAM_BITS = 2,
    MAX_TEAM_BITS = 8,
    /* A thread's part of an average item, and of the largest span. */
    THREAD_BYTES = WR_THREAD_SPAN_WORDS * WR_WORD_BYTES,
    MAX_THREAD_BYTES = 4 * THREAD_BYTES
};

_Static_assert(1 << MAX_TEAM_BITS == WR_BLOCK_THREADS, "the largest team is a block");

void wr_bundle_init(wr_bundle *bundle, wr_stream *stream, size_t count, size_t bytes)
{
    unsigned bits = MIN_TEAM_BITS;

    while (bits < MAX_TEAM_BITS && (size_t)THREAD_BYTES << bits < bytes / count)
        bits++;
    bundle->stream = stream;
    bundle->count = count;
    bundle->launches = 0;
    bundle->crosses_link = bundle->others_busy = false;
    bundle->uses_lists = count > WR_TABLE_BOXES;
    bundle->team_bits = bits;
    bundle->span_bytes = (size_t)MAX_THREAD_BYTES << bits;
    bundle->spans = (wr_entries){.expected = count + bytes / bundle->span_bytes};
    bundle->boxes = (wr_entries){.expected = count};
    bundle->table.count = 0;
}

static weir_status launch(wr_bundle *bundle, wr_builtin which, size_t blocks, void *const *args)
{
    bundle->launches++;
    return wr_launch_builtin(wr_target_of(bundle->stream), which, blocks, args,
                             bundle->crosses_link);
}

static weir_status flush_table(wr_bundle *bundle, weir_status status)
{
    bundle->launches += bundle->table.count > 0;
    if (status == WEIR_OK)
        status = wr_table_launch(wr_target_of(bundle->stream), &bundle->table);
    bundle->table.count = 0;
    return status;
}

static weir_status flush_list(wr_bundle *bundle, wr_entries *list, weir_status status)
{
    unsigned count = (unsigned)list->count;

    if (!list->memory)
        return status;
    if (status == WEIR_OK && list == &bundle->boxes)
        status = launch(bundle, WR_BUILTIN_LIST, count, (void *[]){&list->memory});
    else if (status == WEIR_OK)
        status = launch(bundle, WR_BUILTIN_SPANS,
                        wr_divide_up(count, WR_BLOCK_THREADS >> bundle->team_bits),
                        (void *[]){&list->memory, &count, &bundle->team_bits});
    wr_staging_give(bundle->stream, list->memory);
    *list = (wr_entries){.expected = list->expected - wr_min(count, list->expected)};
    return status;
}

weir_status wr_bundle_flush(wr_bundle *bundle, weir_status status)
{
    status = flush_table(bundle, status);
    status = flush_list(bundle, &bundle->boxes, status);
    return flush_list(bundle, &bundle->spans, status);
}

/* Makes room in a full list. Without pinned memory the bundle goes on with tables alone. */
static weir_status renew(wr_bundle *bundle, wr_entries *list, size_t entry_bytes)
{
    void *memory = NULL;

    WR_TRY(flush_list(bundle, list, WEIR_OK));

    size_t capacity = wr_max(1, wr_min(list->expected, LIST_ENTRIES));
    wr_error_mute();
    bundle->uses_lists =
        wr_staging_take(bundle->stream, capacity * entry_bytes, &memory) == WEIR_OK;
    wr_error_unmute();
    if (bundle->uses_lists) {
        list->memory = memory;
        list->capacity = capacity;
    }
    return WEIR_OK;
}

static weir_status add_to_table(wr_bundle *bundle, const weir_copy3d *box, const wr_side *dst,
                                const wr_side *src)
{
    if (wr_table_is_full(&bundle->table))
        WR_TRY(flush_table(bundle, WEIR_OK));
    wr_table_add_copy(&bundle->table, box, dst, src);
    return WEIR_OK;
}

/* The largest item between these sides that shares a launch. */
static weir_status find_limit(wr_bundle *bundle, const wr_side *dst, const wr_side *src,
                              size_t *limit)
{
    wr_stream *stream = bundle->stream;

    *limit = wr_plan_batch_limit(dst, src, wr_traits_of(stream->device));
    if (*limit == 0 || !wr_crosses_link(dst, src))
        return WEIR_OK;
    if (!bundle->crosses_link && bundle->count <= wr_threshold.busy_calls)
        WR_TRY(wr_route_must_yield(stream, stream->device, &bundle->others_busy));
    bundle->crosses_link = true;
    if (bundle->others_busy)
        *limit = 0;
    return WEIR_OK;
}

static weir_status add_spans(wr_bundle *bundle, weir_copy rest, const wr_side *dst,
                             const wr_side *src)
{
    wr_entries *list = &bundle->spans;

    while (rest.size > 0) {
        if (list->count == list->capacity)
            WR_TRY(renew(bundle, list, sizeof(wr_kernel_span)));
        if (!list->memory) {
            weir_copy3d box = wr_box_flat(rest.dst, rest.src, rest.size);
            return add_to_table(bundle, &box, dst, src);
        }

        size_t size = wr_min(rest.size, bundle->span_bytes);
        ((wr_kernel_span *)list->memory)[list->count++] = (wr_kernel_span){
            wr_kernel_address(rest.dst, dst), wr_kernel_address(rest.src, src), size};
        rest =
            (weir_copy){(char *)rest.dst + size, (const char *)rest.src + size, rest.size - size};
    }
    return WEIR_OK;
}

weir_status wr_bundle_add(wr_bundle *bundle, const wr_transfer *transfer)
{
    const weir_copy3d *box = &transfer->box;
    const wr_side *dst = &transfer->dst;
    const wr_side *src = &transfer->src;
    wr_entries *list = &bundle->boxes;
    size_t bytes = wr_box_bytes(box);
    size_t limit = 0;

    WR_TRY(find_limit(bundle, dst, src, &limit));
    if (limit > 0 && bytes > box->width)
        limit = wr_max(limit, wr_threshold.batch_link_box_bytes);
    if (bytes > limit)
        return wr_route_leg(bundle->stream, transfer);
    if (bundle->uses_lists && bytes == box->width && bytes <= wr_threshold.batch_span_bytes)
        return add_spans(bundle, (weir_copy){box->dst, box->src, bytes}, dst, src);
    if (bundle->uses_lists && bytes <= wr_threshold.batch_list_bytes) {
        if (list->count == list->capacity)
            WR_TRY(renew(bundle, list, sizeof(wr_kernel_box)));
        if (list->memory) {
            wr_describe_copy(box, dst, src, (wr_kernel_box *)list->memory + list->count++);
            return WEIR_OK;
        }
    }
    return add_to_table(bundle, box, dst, src);
}

weir_status wr_bundle_add_flat(wr_bundle *bundle, const weir_copy *copies, size_t count,
                               const wr_side *dst, const wr_side *src)
{
    wr_entries *list = &bundle->spans;
    size_t one_span = 0;

    WR_TRY(find_limit(bundle, dst, src, &one_span));
    one_span = wr_min(one_span, bundle->span_bytes);
    for (const weir_copy *copy = copies; copy < copies + count; copy++) {
        if (copy->size == 0 || copy->dst == copy->src)
            continue;
        if (WR_LIKELY(copy->size <= one_span && list->count < list->capacity))
            ((wr_kernel_span *)list->memory)[list->count++] = (wr_kernel_span){
                wr_kernel_address(copy->dst, dst), wr_kernel_address(copy->src, src), copy->size};
        else
            WR_TRY(wr_bundle_add(
                bundle, &(wr_transfer){wr_box_flat(copy->dst, copy->src, copy->size), *dst, *src}));
    }
    return WEIR_OK;
}
