#include "common/stream/mark.h"

#include "common/base/error.h"
#include "common/stream/private.h"

#include <stdlib.h>

static wr_mark **idle_list(wr_device *device, unsigned flags)
{
    return &device->streams->idle_marks[flags / WEIR_EVENT_TIMING];
}

static weir_status make_mark(wr_device *device, unsigned flags, wr_mark **made)
{
    wr_device_streams *streams = device->streams;
    wr_mark *mark = calloc(1, sizeof(*mark));

    if (mark == NULL)
        return wr_fail_memory("an event");
    weir_status status = wr_active->event_create(device->index, flags, &mark->native);
    if (status != WEIR_OK) {
        free(mark);
        return status;
    }
    mark->device = device;
    mark->flags = flags;
    wr_spin_lock(&streams->marks_lock);
    mark->next_made = streams->made_marks;
    streams->made_marks = mark;
    wr_spin_unlock(&streams->marks_lock);
    *made = mark;
    return WEIR_OK;
}

weir_status wr_mark_take(wr_device *device, unsigned flags, wr_mark **mark)
{
    wr_mark **idle = idle_list(device, flags);

    wr_spin_lock(&device->streams->marks_lock);
    wr_mark *taken = *idle;
    if (taken != NULL)
        *idle = taken->next;
    wr_spin_unlock(&device->streams->marks_lock);

    if (taken == NULL)
        WR_TRY(make_mark(device, flags, &taken));
    taken->next = NULL;
    atomic_store_explicit(&taken->references, 1, memory_order_release);
    *mark = taken;
    return WEIR_OK;
}

void wr_mark_release(wr_mark *mark)
{
    if (mark == NULL || atomic_fetch_sub(&mark->references, 1) != 1)
        return;

    wr_mark **idle = idle_list(mark->device, mark->flags);
    wr_spin_lock(&mark->device->streams->marks_lock);
    mark->next = *idle;
    *idle = mark;
    wr_spin_unlock(&mark->device->streams->marks_lock);
}

void wr_marks_destroy(wr_device *device)
{
    for (wr_mark *mark = device->streams->made_marks, *next = NULL; mark != NULL; mark = next) {
        next = mark->next_made;
        (void)wr_active->event_destroy(device->index, mark->native);
        free(mark);
    }
}
