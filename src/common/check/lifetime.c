/* Allocations and frees, and the use of memory that has been freed. */
#include "common/base/error.h"
#include "common/check/mapping.h"
#include "common/check/options.h"
#include "common/check/private.h"

#include <stdio.h>

static void add_allocation(const wr_extent *extent, wr_step *step)
{
    if (step != NULL)
        wr_allocation_add(extent, step);
    wr_step_done(step);
}

void wr_check_memory_began(const wr_extent *extent)
{
    wr_check_lock_for_call();
    add_allocation(extent, wr_step_on_host());
    wr_check_unlock();
}

weir_status wr_check_alloc_async(const wr_work *work, wr_pass_on *run)
{
    WR_TRY(run(work));
    wr_check_lock_for_call();
    add_allocation(work->op->memory, wr_step_of(work));
    wr_check_unlock();
    /* A graph's pinned block holds what the host wrote while it recorded. */
    if (wr_self.replayed_stack == NULL || work->op->memory->kind != WEIR_MEMORY_PINNED)
        wr_poison_pool_block(work->stream, work->op->memory);
    return WEIR_OK;
}

/* Returns whether some use is not ordered before the free. A NULL allocation is another library's.
 */
static bool judge_free(wr_allocation *allocation, const wr_extent *extent, wr_step *step)
{
    wr_bounds bytes = wr_bounds_flat((uintptr_t)extent->base, extent->size);
    bool early =
        wr_history_judge_free(allocation != NULL ? allocation : &wr_elsewhere, bytes, step);

    if (allocation == NULL)
        wr_history_forget(bytes);
    return early;
}

weir_status wr_check_free_async(const wr_work *work, wr_pass_on *run)
{
    /* The allocation goes first: once `run` has freed it, another thread may be given its address.
     */
    wr_check_lock_for_call();
    wr_step *step = wr_step_of(work);
    wr_allocation *allocation = step != NULL ? wr_allocation_live(work->op->memory->base) : NULL;
    if (allocation != NULL)
        wr_allocation_free(allocation, step);
    wr_check_unlock();

    weir_status status = run(work);

    wr_check_lock();
    if (status == WEIR_OK && step != NULL)
        judge_free(allocation, work->op->memory, step);
    else if (allocation != NULL)
        wr_allocation_revive(allocation);
    wr_step_done(step);
    wr_check_unlock();
    return status;
}

static void drain_devices(void)
{
    wr_error_mute();
    for (int i = 0; i < wr_device_count; i++)
        if (wr_device_if_open(i) != NULL)
            (void)wr_active->device_sync(i);
    wr_error_unmute();
}

void wr_check_memory_ended(const wr_extent *extent)
{
    bool early = false;
    bool may_stay_mapped = wr_active->is_gpu && extent->origin == WR_ORIGIN_MALLOC;
    uint64_t mapping = may_stay_mapped ? wr_mapping_of((uintptr_t)extent->base, extent->kind) : 0;

    wr_check_lock_for_call();
    wr_allocation *allocation = wr_allocation_live(extent->base);
    wr_step *step =
        allocation != NULL || extent->origin == WR_ORIGIN_VENDOR ? wr_step_on_host() : NULL;
    if (step != NULL) {
        if (allocation != NULL) {
            allocation->mapping = mapping;
            wr_allocation_free(allocation, step);
        }
        early = judge_free(allocation, extent, step);
        /* The open step keeps the allocation; a kernel that is at work in it must not lose its
         * memory.
         */
        for (unsigned round = 0; allocation != NULL && allocation->kernels != 0; wr_check_lock()) {
            wr_check_unlock();
            wr_backoff(&round);
        }
    }
    wr_step_done(step);
    wr_check_unlock();
    /* Likewise for another device's copies: the program gets its report, not a crash. */
    if (early)
        drain_devices();
}

/* Otherwise the address has gone to somebody else. A driver keeps small allocations mapped: pinned
 * ones, and on AMD those in device memory, which the host can read. */
static bool is_still_freed(const wr_allocation *allocation, uintptr_t address)
{
    return wr_is_inaccessible(address) ||
           (allocation->mapping != 0 &&
            allocation->mapping == wr_mapping_of(address, allocation->kind));
}

/* The allocation whose padding holds `address`, which therefore is nobody else's; or NULL. */
static wr_allocation *overrun_at(uintptr_t address)
{
    wr_allocation *before = wr_allocation_ending_within(address, WR_ALIGNMENT, UINT64_MAX);

    if (before == NULL || (before->origin != WR_ORIGIN_MALLOC && before->origin != WR_ORIGIN_POOL))
        return NULL;
    return !wr_active->is_gpu || address < wr_round_up(before->node.bytes.end, WR_ALIGNMENT)
               ? before
               : NULL;
}

weir_status wr_judge_stray(wr_sequence *sequence, wr_deed deed, size_t item, wr_span bytes,
                           bool in_pool)
{
    wr_allocation *overrun = overrun_at(bytes.start);
    wr_allocation *freed = wr_allocation_freed_at(bytes.start, UINT64_MAX);
    wr_step step = wr_step_unplaced(sequence);
    wr_party use = {&step, deed, item, NULL};

    if (overrun != NULL && !wr_is_after_free(freed, overrun)) {
        wr_finding_add(WR_FLAW_OUT_OF_BOUNDS, &use, NULL, overrun, bytes);
        return WEIR_ERR_OUT_OF_BOUNDS;
    }
    if (freed != NULL && !in_pool && !is_still_freed(freed, bytes.start)) {
        wr_allocation_forget(freed);
        return WEIR_OK;
    }
    if (freed != NULL)
        wr_finding_add(WR_FLAW_AFTER_FREE, WR_PARTY(freed->freed, WR_DEED_FREES), &use, freed,
                       bytes);
    else if (in_pool)
        wr_finding_add(WR_FLAW_POOL_GAP, &use, NULL, NULL, bytes);
    return freed != NULL || in_pool ? WEIR_ERR_INVALID_VALUE : WEIR_OK;
}

void wr_check_gap_used(const void *ptr, size_t size)
{
    wr_check_lock_for_call();
    (void)wr_judge_stray(NULL, WR_DEED_USES, WR_NO_ITEM,
                         (wr_span){(uintptr_t)ptr, (uintptr_t)ptr + wr_max(size, 1)}, true);
    wr_check_unlock();
}

void wr_check_freed_at_exit(const void *ptr)
{
    wr_check_lock();
    wr_allocation *allocation = wr_allocation_live(ptr);
    if (allocation != NULL && !allocation->freed_at_exit) {
        allocation->freed_at_exit = true;
        allocation->allocated->stack->freed_at_exit++;
    }
    wr_check_unlock();
}

static bool report_leak(wr_node *node, void *unused)
{
    const wr_allocation *allocation = WR_CONTAINER(node, wr_allocation, node);
    const wr_stack *stack = allocation->allocated->stack;
    size_t count = stack->live_allocations - stack->freed_at_exit;

    (void)unused;
    if (allocation->freed_at_exit ||
        (allocation->origin != WR_ORIGIN_MALLOC && allocation->origin != WR_ORIGIN_POOL))
        return false;

    wr_finding *finding =
        wr_finding_add(WR_FLAW_LEAK, WR_PARTY(allocation->allocated, WR_DEED_ALLOCATES), NULL,
                       allocation, (wr_span){node->bytes.start, node->bytes.end});
    if (finding != NULL && count > 1)
        (void)snprintf(finding->detail, sizeof(finding->detail),
                       "one of %zu allocations that are left from this call", count);
    return false;
}

void wr_check_leaks(void)
{
    if (!wr_flaw_is_wanted(WR_FLAW_LEAK))
        return;
    wr_check_lock();
    wr_allocations_each_live(report_leak, NULL);
    wr_check_unlock();
}
