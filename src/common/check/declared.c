/* Accesses that the program declares. */
#include "common/base/error.h"
#include "common/check/heap.h"
#include "common/check/private.h"

/* From weir_check_host_begin to weir_check_host_end. */
typedef struct lasting {
    wr_node node; /* at the address given; of several there, the oldest ends first */
    wr_step *step;
} lasting;

typedef struct declaration {
    wr_span bytes;
    wr_mode mode;
    wr_extent extent;
} declaration;

static wr_tree lastings;

static weir_status resolve(const void *ptr, size_t size, unsigned access, declaration *declared)
{
    declared->bytes = (wr_span){(uintptr_t)ptr, (uintptr_t)ptr + size};
    declared->mode = access & WEIR_WRITE ? WR_MODE_WRITE : WR_MODE_READ;
    declared->extent = (wr_extent){0};
    return size != 0 ? wr_extent_classify(ptr, &declared->extent) : WEIR_OK;
}

static weir_status judge(wr_step *step, const declaration *declared)
{
    const wr_extent *extent = &declared->extent;
    wr_span bytes = declared->bytes;
    wr_access access = wr_access_flat(bytes.start, bytes.end - bytes.start, declared->mode);
    wr_deed deed = wr_deed_of(declared->mode);
    bool in_gap = extent->origin == WR_ORIGIN_POOL_GAP;

    step->declared = true;
    if (bytes.start == bytes.end)
        return WEIR_OK;
    if (in_gap || extent->kind == WEIR_MEMORY_PAGEABLE) {
        if (wr_judge_stray(step->sequence, deed, WR_NO_ITEM, bytes, in_gap) != WEIR_OK)
            return WEIR_OK;
    } else if (bytes.end > (uintptr_t)extent->base + extent->size) {
        wr_finding_add(WR_FLAW_OUT_OF_BOUNDS, WR_PARTY(step, deed), NULL,
                       wr_allocation_at(bytes.start, step->time), bytes);
        return wr_fail(WEIR_ERR_OUT_OF_BOUNDS,
                       "%zu bytes at %p leave the %zu bytes allocated at %p",
                       (size_t)(bytes.end - bytes.start), (void *)bytes.start, extent->size,
                       (void *)extent->base);
    }
    wr_history_add(step, &access);
    return WEIR_OK;
}

weir_status wr_check_declare(const void *ptr, size_t size, unsigned access,
                             const wr_watched_stream *stream)
{
    declaration declared;

    if (size == 0 || (stream != NULL && wr_sequence_of(stream) == NULL))
        return WEIR_OK;
    WR_TRY(resolve(ptr, size, access, &declared));

    wr_check_lock_for_call();
    wr_step *step = stream != NULL ? wr_step_on_sequence(wr_sequence_of(stream), WR_OP_ACCESS)
                                   : wr_step_on_host();
    weir_status status = step != NULL ? judge(step, &declared) : WEIR_OK;
    wr_step_done(step);
    wr_check_unlock();
    return status;
}

weir_status wr_check_declare_begin(const void *ptr, size_t size, unsigned access)
{
    declaration declared;

    WR_TRY(resolve(ptr, size, access, &declared));

    lasting *entry = wr_check_alloc(sizeof(*entry));
    wr_check_lock_for_call();
    wr_step *step = entry != NULL ? wr_step_lasting() : NULL;
    weir_status status = step != NULL ? judge(step, &declared) : WEIR_OK;
    if (step != NULL && status == WEIR_OK) {
        *entry = (lasting){
            .node = {.bytes = wr_bounds_flat((uintptr_t)ptr, 1), .rank = UINT64_MAX - step->time},
            .step = wr_step_retain(step)};
        wr_tree_insert(&lastings, &entry->node);
    } else {
        free(entry);
    }
    wr_step_done(step);
    wr_check_unlock();
    return status;
}

static void end_lasting(wr_node *node)
{
    lasting *entry = WR_CONTAINER(node, lasting, node);

    wr_tree_remove(&lastings, node);
    wr_step_end_lasting(entry->step);
    wr_step_release(entry->step);
    free(entry);
}

weir_status wr_check_declare_end(const void *ptr)
{
    wr_check_lock();
    wr_node *node = wr_tree_overlap(&lastings, wr_bounds_flat((uintptr_t)ptr, 1));
    bool begun = node != NULL;
    if (begun)
        end_lasting(node);
    wr_check_unlock();
    if (begun || atomic_load(&wr_check_gave_up))
        return WEIR_OK;
    return wr_fail(WEIR_ERR_INVALID_VALUE, "no weir_check_host_begin is open at %p", ptr);
}

void wr_declared_reset(void)
{
    while (lastings.root != NULL)
        end_lasting(lastings.root);
}
