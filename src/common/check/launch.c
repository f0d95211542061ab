/* Follows a kernel on a backend that reports its accesses. The kernel runs later than the call, so
 * its addresses are resolved against the allocations as they were at the call. */
#include "common/check/heap.h"
#include "common/check/options.h"
#include "common/check/private.h"

#include <stdio.h>

enum {
    NEARBY_BYTES = 4096, /* an access this close to an allocation is taken for an overrun of it */
    MOST_SAMPLES = 256,
    /* Past so many touches of one launch, the small ones cost less as bits of a mask. */
    MOST_SHAPES = 32,
    SMALL_TOUCH_BYTES = WR_MASK_BYTES / 2
};

/* Under the checker's lock. */
typedef struct observed_launch {
    wr_observer observer;
    wr_step *step;
    uint64_t reached;                  /* a bit for each device whose memory it may touch */
    WR_ARRAY(wr_allocation *) visited; /* weir_free must not release them before the end */
    WR_ARRAY(wr_access) accesses;
    wr_span maskable; /* the bytes that may join the last access, if that has a mask */
} observed_launch;

static observed_launch *launch_of(wr_observer *observer)
{
    return WR_CONTAINER(observer, observed_launch, observer);
}

static wr_mode mode_of(unsigned access)
{
    if (access & WR_ATOMIC)
        return WR_MODE_ATOMIC;
    return access & WEIR_WRITE ? WR_MODE_WRITE : WR_MODE_READ;
}

static wr_party party_of(const observed_launch *launch, const wr_kernel_access *access)
{
    return (wr_party){launch->step,
                      access->access != 0 ? wr_deed_of(mode_of(access->access)) : WR_DEED_RUNS,
                      WR_NO_ITEM, access};
}

/* The backend sets the observer's reference after the step is made. */
static void lock_launch(observed_launch *launch)
{
    wr_check_lock();
    if (launch->step->code == NULL)
        launch->step->code = wr_kernel_code_retain(launch->observer.code);
}

static void report_outside(const wr_party *use, wr_span bytes)
{
    uint64_t time = use->step->time;
    wr_allocation *freed = wr_allocation_freed_at(bytes.start, time);
    wr_allocation *near = wr_allocation_ending_within(bytes.start, WR_ALIGNMENT, time);

    if (wr_is_after_free(freed, near)) {
        wr_finding_add(WR_FLAW_AFTER_FREE, WR_PARTY(freed->freed, WR_DEED_FREES), use, freed,
                       bytes);
        return;
    }
    if (near == NULL)
        near = wr_allocation_within(wr_bounds_flat(bytes.start, WR_ALIGNMENT), time);
    if (near == NULL)
        near = wr_allocation_ending_within(bytes.start, NEARBY_BYTES, time);
    if (near == NULL)
        near = wr_allocation_within(wr_bounds_flat(bytes.start, NEARBY_BYTES), time);
    wr_finding_add(near != NULL ? WR_FLAW_OUT_OF_BOUNDS : WR_FLAW_WILD, use, NULL, near, bytes);
}

static void note_visit(observed_launch *launch, wr_allocation *allocation)
{
    if (allocation->last_kernel == launch->step->time ||
        !wr_check_allocated(WR_ARRAY_ADD(&launch->visited, allocation)))
        return;
    allocation->last_kernel = launch->step->time;
    allocation->kernels++;
}

static bool admit(wr_observer *observer, const wr_kernel_access *access, uintptr_t *begin,
                  uintptr_t *end)
{
    observed_launch *launch = launch_of(observer);
    wr_party use = party_of(launch, access);
    wr_span bytes = {access->address, access->address + access->size};
    bool admitted = false;

    lock_launch(launch);
    wr_allocation *allocation = wr_allocation_at(bytes.start, launch->step->time);
    if (allocation == NULL && atomic_load(&wr_check_gave_up)) {
        *begin = bytes.start;
        *end = bytes.end;
        admitted = true;
    } else if (allocation == NULL) {
        report_outside(&use, bytes);
    } else if (access->size > allocation->node.bytes.end - bytes.start) {
        wr_finding_add(WR_FLAW_OUT_OF_BOUNDS, &use, NULL, allocation, bytes);
    } else if (allocation->freed != NULL && allocation->freed->sequence->is_host) {
        /* weir_free did not wait for this kernel, and the memory is gone. */
        wr_finding_add(WR_FLAW_EARLY_FREE, &use, WR_PARTY(allocation->freed, WR_DEED_FREES),
                       allocation, bytes);
    } else {
        if (allocation->kind == WEIR_MEMORY_DEVICE && !(launch->reached >> allocation->device & 1))
            wr_finding_add(WR_FLAW_NO_PEER, &use, NULL, allocation, bytes);
        note_visit(launch, allocation);
        *begin = allocation->node.bytes.start;
        *end = allocation->node.bytes.end;
        admitted = true;
    }
    wr_check_unlock();
    return admitted;
}

/* The access whose mask takes `address`, or NULL if there is no memory. */
static wr_access *mask_for(observed_launch *launch, uintptr_t address, wr_mode mode)
{
    wr_access *last = &launch->accesses.items[launch->accesses.count - 1];

    if (last->mask != NULL && last->mode == mode && address >= launch->maskable.start &&
        address < launch->maskable.end)
        return last;

    const wr_allocation *allocation = wr_allocation_at(address, launch->step->time);
    wr_access made = wr_access_flat(address, 1, mode);
    launch->maskable = (wr_span){address, wr_round_up(address + 1, WR_MASK_BYTES)};
    if (allocation != NULL)
        launch->maskable.end = wr_min(launch->maskable.end, allocation->node.bytes.end);
    made.mask = wr_mask_new();
    if (made.mask != NULL && wr_check_allocated(WR_ARRAY_ADD(&launch->accesses, made)))
        return &launch->accesses.items[launch->accesses.count - 1];
    wr_mask_release(made.mask);
    return NULL;
}

static void add_to_masks(observed_launch *launch, uintptr_t start, uintptr_t end, wr_mode mode)
{
    for (wr_access *access; start < end && (access = mask_for(launch, start, mode)) != NULL;) {
        uintptr_t until = wr_min(end, launch->maskable.end);

        wr_mask_add(access->mask, start, until - start);
        access->shape.width = wr_max(access->shape.width, until - access->shape.start);
        start = until;
    }
}

static void touched(wr_observer *observer, const wr_touch *touches, size_t count, unsigned access)
{
    observed_launch *launch = launch_of(observer);
    wr_mode mode = mode_of(access);

    wr_check_lock();
    for (const wr_touch *touch = touches; touch < touches + count; touch++) {
        wr_shape shape =
            wr_shape_make(touch->start, touch->width, touch->stride, touch->count, 0, 1);

        if (launch->accesses.count < MOST_SHAPES || wr_shape_plane_span(&shape) > SMALL_TOUCH_BYTES)
            wr_check_allocated(
                WR_ARRAY_ADD(&launch->accesses, (wr_access){shape, mode, WR_NO_ITEM, NULL}));
        else
            for (uintptr_t at = shape.start; at < wr_shape_end(&shape);
                 at += wr_max(shape.pitch, shape.width))
                add_to_masks(launch, at, at + shape.width, mode);
    }
    wr_check_unlock();
}

static void sampled(wr_observer *observer, const wr_kernel_access *access, uintptr_t begin,
                    uintptr_t end)
{
    wr_step *step = launch_of(observer)->step;

    wr_check_lock();
    if (step->samples.count < MOST_SAMPLES)
        (void)WR_ARRAY_ADD(&step->samples,
                           (wr_sample){*access, mode_of(access->access), {begin, end}});
    wr_check_unlock();
}

static void released(wr_observer *observer, uintptr_t begin, uintptr_t end)
{
    (void)observer;
    wr_check_lock();
    wr_history_forget(wr_bounds_flat(begin, end - begin));
    wr_check_unlock();
}

static void report(wr_observer *observer, wr_kernel_flaw flaw, const wr_kernel_access *first,
                   const wr_kernel_access *second, const char *detail)
{
    observed_launch *launch = launch_of(observer);
    const wr_kernel_access *last = second != NULL ? second : first;
    wr_party parties[] = {party_of(launch, first), party_of(launch, last)};

    lock_launch(launch);
    wr_finding *finding =
        wr_finding_add(WR_FLAW_IN_KERNEL + flaw, &parties[0], second != NULL ? &parties[1] : NULL,
                       last->size != 0 ? wr_allocation_at(last->address, launch->step->time) : NULL,
                       (wr_span){last->address, last->address + last->size});
    if (finding != NULL && detail != NULL)
        (void)snprintf(finding->detail, sizeof(finding->detail), "%s", detail);
    wr_check_unlock();
}

/* Writes go first. */
static int by_start(const void *left, const void *right)
{
    const wr_access *a = left, *b = right;

    if (a->shape.start != b->shape.start)
        return a->shape.start < b->shape.start ? -1 : 1;
    return (b->mode == WR_MODE_WRITE) - (a->mode == WR_MODE_WRITE);
}

static void finished(wr_observer *observer)
{
    observed_launch *launch = launch_of(observer);
    wr_access *accesses = launch->accesses.items;
    size_t count = launch->accesses.count;

    if (count > 1)
        qsort(accesses, count, sizeof(*accesses), by_start);
    lock_launch(launch);
    /* Whatever conflicts with a read conflicts with a write of the same bytes. */
    for (size_t i = 0; i < count; i++)
        if (i == 0 || accesses[i - 1].mode != WR_MODE_WRITE ||
            !wr_same_bytes(&accesses[i - 1], &accesses[i]))
            wr_history_add(launch->step, &accesses[i]);
    for (size_t i = 0; i < launch->visited.count; i++)
        launch->visited.items[i]->kernels--;
    wr_step_done(launch->step);
    wr_check_unlock();

    for (size_t i = 0; i < count; i++)
        wr_mask_release(accesses[i].mask);
    wr_kernel_code_release(observer->code);
    free(accesses);
    free(launch->visited.items);
    free(launch);
}

weir_status wr_check_launch(const wr_work *work, wr_pass_on *run)
{
    observed_launch *launch = wr_check_alloc(sizeof(*launch));
    wr_device *device = work->stream->device;

    if (launch == NULL)
        return run(work);
    *launch = (observed_launch){
        .observer = {admit, touched, finished, sampled, released, report, 0, NULL},
        .reached = atomic_load(&device->peers) | UINT64_C(1) << device->index};
    for (unsigned flaw = 0; flaw < WR_KERNEL_FLAWS; flaw++)
        launch->observer.wanted |= (unsigned)wr_flaw_is_wanted(WR_FLAW_IN_KERNEL + flaw) << flaw;

    wr_check_lock_for_call();
    wr_step *step = launch->step = wr_step_of(work);
    if (step != NULL) {
        step->kernel = wr_name_copy(work->op->kernel.name);
        step->origin += wr_mix_text(work->op->kernel.name);
    }
    wr_check_unlock();
    if (step == NULL) {
        free(launch);
        return run(work);
    }
    work->op->kernel.launch->observer = &launch->observer;

    weir_status status = run(work);
    if (status != WEIR_OK)
        finished(&launch->observer);
    return status;
}
