/* The loads and stores of a program that was built with weir-check.
 *
 * The first access to a page from a place in the code is judged with all of that page. If nothing
 * there conflicts, the thread's later ones are not judged until the checker's picture changes.
 * While kernels are pending, whose accesses are still unknown, they are noted in a mask in the
 * history. */
#include "common/check/heap.h"
#include "common/check/private.h"

#include <errno.h>

enum { WINDOWS = 256 };

/* Bytes that one place in the code may touch without asking. */
typedef struct window {
    uintptr_t start, end;
    const void *site;
    uint64_t changes; /* wr_check_changes when that was so */
    wr_mode mode;
    wr_mask *mask; /* or NULL */
} window;

static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t windows_key;
static bool key_made;
static WR_THREAD_LOCAL window *windows;

static void free_windows(void *unused)
{
    (void)unused;
    for (size_t i = 0; i < WINDOWS; i++)
        wr_mask_release(windows[i].mask);
    free(windows);
    windows = NULL;
}

static void make_key(void)
{
    key_made = pthread_key_create(&windows_key, free_windows) == 0;
}

WR_COLD static bool make_windows(void)
{
    pthread_once(&key_once, make_key);
    if (key_made && pthread_setspecific(windows_key, &windows) == 0)
        windows = calloc(WINDOWS, sizeof(*windows));
    return wr_check_allocated(windows != NULL);
}

/* Returns the window that the access leaves, which is empty if the next must ask again. */
static window judge(wr_step *step, const wr_access *access, const wr_extent *extent)
{
    wr_span bytes = {access->shape.start, wr_shape_end(&access->shape)};
    wr_span whole = {(uintptr_t)extent->base, (uintptr_t)extent->base + extent->size};
    uintptr_t page = bytes.start / WR_MASK_BYTES * WR_MASK_BYTES;
    window around = {wr_max(page, whole.start),
                     wr_min(page + WR_MASK_BYTES, whole.end),
                     step->stack->sites[0],
                     atomic_load(&wr_check_changes),
                     access->mode,
                     NULL};

    if (extent->origin == WR_ORIGIN_POOL_GAP) {
        (void)wr_judge_stray(NULL, wr_deed_of(access->mode), WR_NO_ITEM, bytes, true);
        return (window){0};
    }
    if (extent->kind == WEIR_MEMORY_DEVICE || bytes.end > whole.end) {
        wr_finding_add(extent->kind == WEIR_MEMORY_DEVICE ? WR_FLAW_HOST_ON_DEVICE
                                                          : WR_FLAW_OUT_OF_BOUNDS,
                       WR_PARTY(step, wr_deed_of(access->mode)), NULL,
                       wr_allocation_at(bytes.start, step->time), bytes);
        return extent->kind == WEIR_MEMORY_DEVICE ? around : (window){0};
    }
    if (bytes.end > around.end) {
        wr_history_add(step, access);
        return (window){0};
    }

    wr_access all = wr_access_flat(around.start, around.end - around.start, access->mode);
    if (wr_oldest_open_time() < step->time &&
        (around.mask = wr_history_open_mask(step, &all)) != NULL)
        wr_mask_add(around.mask, bytes.start, access->shape.width);
    if (wr_history_conflicts(step, &all)) {
        wr_history_judge(step, access);
        around.end = around.start;
    }
    return around;
}

static WR_NOINLINE void ask(window *entry, uintptr_t start, size_t size, wr_mode mode,
                            const wr_extent *extent, const void *site)
{
    wr_access access = wr_access_flat(start, size, mode);
    int error = errno; /* the program may be about to read it */

    wr_mask_release(entry->mask);
    *entry = (window){0};
    wr_check_lock_for_host_code(site);

    wr_step *step = wr_step_on_host();
    if (step != NULL) {
        step->declared = true;
        *entry = judge(step, &access, extent);
    }
    wr_step_done(step);
    wr_check_unlock();
    errno = error;
}

void wr_check_host_touch(const void *ptr, size_t size, unsigned access, const void *site)
{
    uintptr_t start = (uintptr_t)ptr;
    wr_mode mode = access & WEIR_WRITE ? WR_MODE_WRITE : WR_MODE_READ;
    wr_extent extent;

    /* A callback's accesses are in its stream's order, not the host's. */
    if (wr_self.in_callback) {
        if (access & WEIR_WRITE)
            wr_signal_send(ptr);
        return;
    }
    wr_signal_receive(access & WEIR_READ ? ptr : NULL);
    if (size == 0 || !wr_extent_find(ptr, &extent) || (windows == NULL && !make_windows()))
        return;

    window *entry = &windows[wr_mix(start / WR_MASK_BYTES + (uintptr_t)site + mode) % WINDOWS];
    if (entry->site == site && entry->mode == mode && start >= entry->start && start < entry->end &&
        size <= entry->end - start &&
        entry->changes == atomic_load_explicit(&wr_check_changes, memory_order_relaxed)) {
        if (entry->mask != NULL)
            wr_mask_add(entry->mask, start, size);
        return;
    }

    ask(entry, start, wr_min(size, UINTPTR_MAX - start), mode, &extent, site);
}
