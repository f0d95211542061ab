/* Contents that no graph has any more, kept until their last launch has finished. */
#include "common/graph/graph.h"

/* More than the one that each call adds, so that a slow launch does not hold up the rest. */
enum { MOST_PENDING_PER_CALL = 4 };

static wr_spin lock;
static wr_list retired = {&retired, &retired};

static void put_back(wr_contents *contents)
{
    wr_spin_lock(&lock);
    wr_list_append(&retired, &contents->in_retired);
    wr_spin_unlock(&lock);
}

static wr_contents *take_oldest(void)
{
    wr_contents *oldest = NULL;

    wr_spin_lock(&lock);
    if (!wr_list_empty(&retired)) {
        oldest = WR_CONTAINER(retired.next, wr_contents, in_retired);
        wr_list_remove(&oldest->in_retired);
    }
    wr_spin_unlock(&lock);
    return oldest;
}

static bool has_finished(const wr_native_event *launch)
{
    bool done = false;

    if (launch == NULL || wr_native_event_is_settled(launch))
        return true;
    if (wr_native_event_is_hidden(launch))
        return false;
    wr_error_mute();
    weir_status status = wr_active->event_query(launch->device->index, launch->native, &done);
    wr_error_unmute();
    return status == WEIR_OK ? done : status == WEIR_ERR_DEVICE_FAULT;
}

bool wr_retired_reap(bool all)
{
    const wr_contents *first_pending = NULL;
    size_t pending = 0;
    bool any = false;

    for (wr_contents *contents = NULL; (contents = take_oldest()) != NULL;) {
        if (all || has_finished(contents->last_launch)) {
            wr_native_event_release(contents->last_launch);
            wr_contents_free(contents);
            any = true;
            continue;
        }
        put_back(contents);
        if (contents == first_pending || ++pending == MOST_PENDING_PER_CALL)
            break;
        first_pending = first_pending != NULL ? first_pending : contents;
    }
    return any;
}

void wr_retire(wr_contents *contents, weir_event launched)
{
    contents->last_launch = wr_event_hold_latest(launched);
    put_back(contents);
    (void)wr_retired_reap(false);
}
