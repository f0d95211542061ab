/* Follows a kernel on a backend that reports its accesses. The kernel runs later than the call, so
 * its addresses are resolved against the allocations as they were at the call. */
#include "common/check/heap.h"
#include "common/check/private.h"

/* An access this close to an allocation is taken for an overrun of it. */
enum { NEARBY_BYTES = 4096 };

typedef struct observed_launch {
    wr_observer observer;
    wr_step *step;
    WR_ARRAY(wr_allocation *) visited; /* weir_free must not release them before the end */
    pthread_mutex_t touching;
    WR_ARRAY(wr_access) accesses;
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

static void report_outside(const wr_party *use, wr_span bytes)
{
    const wr_step *step = use->step;
    wr_allocation *freed = wr_allocation_freed_at(bytes.start, step->time);

    if (freed != NULL) {
        wr_finding_add(WR_FLAW_AFTER_FREE, &(wr_party){freed->freed, WR_DEED_FREES, WR_NO_ITEM},
                       use, freed, bytes);
        return;
    }

    size_t below = wr_min(bytes.start, NEARBY_BYTES);
    wr_allocation *near = wr_allocation_within(wr_bounds_flat(bytes.start - below, below), step);
    if (near == NULL)
        near = wr_allocation_within(wr_bounds_flat(bytes.start, NEARBY_BYTES), step);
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

static bool admit(wr_observer *observer, uintptr_t address, size_t size, unsigned access,
                  uintptr_t *begin, uintptr_t *end)
{
    observed_launch *launch = launch_of(observer);
    wr_party use = {launch->step, wr_deed_of(mode_of(access)), WR_NO_ITEM};
    wr_span bytes = {address, address + size};
    bool admitted = false;

    wr_check_lock();
    wr_allocation *allocation = wr_allocation_at(address, launch->step);
    if (allocation == NULL && atomic_load(&wr_check_gave_up)) {
        *begin = bytes.start;
        *end = bytes.end;
        admitted = true;
    } else if (allocation == NULL) {
        report_outside(&use, bytes);
    } else if (size > allocation->node.bytes.end - address) {
        wr_finding_add(WR_FLAW_OUT_OF_BOUNDS, &use, NULL, allocation, bytes);
    } else if (allocation->freed != NULL && allocation->freed->sequence->is_host) {
        /* weir_free did not wait for this kernel, and the memory is gone. */
        wr_finding_add(WR_FLAW_EARLY_FREE, &use,
                       &(wr_party){allocation->freed, WR_DEED_FREES, WR_NO_ITEM}, allocation,
                       bytes);
    } else {
        note_visit(launch, allocation);
        *begin = allocation->node.bytes.start;
        *end = allocation->node.bytes.end;
        admitted = true;
    }
    wr_check_unlock();
    return admitted;
}

static void touched(wr_observer *observer, const wr_touch *touches, size_t count, unsigned access)
{
    observed_launch *launch = launch_of(observer);

    pthread_mutex_lock(&launch->touching);
    for (const wr_touch *touch = touches; touch < touches + count; touch++) {
        wr_shape shape =
            wr_shape_make(touch->start, touch->width, touch->stride, touch->count, 0, 1);

        wr_check_allocated(
            WR_ARRAY_ADD(&launch->accesses, (wr_access){shape, mode_of(access), WR_NO_ITEM}));
    }
    pthread_mutex_unlock(&launch->touching);
}

static void finished(wr_observer *observer)
{
    observed_launch *launch = launch_of(observer);

    wr_check_lock();
    for (size_t i = 0; i < launch->accesses.count; i++)
        wr_history_add(launch->step, &launch->accesses.items[i]);
    for (size_t i = 0; i < launch->visited.count; i++)
        launch->visited.items[i]->kernels--;
    wr_step_done(launch->step);
    wr_check_unlock();

    free(launch->accesses.items);
    free(launch->visited.items);
    pthread_mutex_destroy(&launch->touching);
    free(launch);
}

weir_status wr_check_launch(const wr_work *work, wr_pass_on *run)
{
    observed_launch *launch = wr_check_alloc(sizeof(*launch));

    if (launch == NULL)
        return run(work);
    *launch = (observed_launch){.observer = {admit, touched, finished}};

    wr_check_lock();
    wr_step *step = wr_step_of(work);
    if (step != NULL)
        step->kernel = wr_name_copy(work->op->kernel.name);
    wr_check_unlock();
    if (step == NULL) {
        free(launch);
        return run(work);
    }

    launch->step = step;
    pthread_mutex_init(&launch->touching, NULL);
    work->op->kernel.launch->observer = &launch->observer;

    weir_status status = run(work);
    if (status != WEIR_OK)
        finished(&launch->observer);
    return status;
}
