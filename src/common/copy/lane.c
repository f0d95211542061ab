#include "common/copy/lane.h"

#include "common/base/error.h"
#include "common/copy/copier.h"

#include <stdlib.h>

/* A non-blocking stream that works on its device's memory for the streams of other devices. */
typedef struct wr_helper {
    void *native;
    const wr_stream *last_user;
    struct wr_helper *next;
} wr_helper;

weir_status wr_lane_record(const wr_lane *lane, wr_mark *mark)
{
    return wr_active->event_record(lane->device->index, mark->native, lane->native);
}

weir_status wr_lane_wait(const wr_lane *lane, const wr_mark *mark)
{
    return wr_active->stream_wait(lane->device->index, lane->native, mark->native);
}

weir_status wr_mark_await(const wr_mark *mark)
{
    return wr_active->event_sync(mark->device->index, mark->native, false);
}

/* Makes `follower`, or the host if that is NULL, wait for the work that is now in `leader`. */
static weir_status follow(const wr_lane *follower, const wr_lane *leader)
{
    wr_mark *mark = NULL;

    WR_TRY(wr_mark_take(leader->device, 0, &mark));
    weir_status status = wr_lane_record(leader, mark);
    if (status == WEIR_OK)
        status = follower ? wr_lane_wait(follower, mark) : wr_mark_await(mark);
    wr_mark_release(mark);
    return status;
}

weir_status wr_has_turn(wr_stream *stream, bool *idle)
{
    int device = stream->device->index;

    WR_TRY(wr_active->stream_query(device, stream->native, idle));
    if (*idle && stream->order == WR_ORDER_BLOCKING && wr_active->orders_null_stream)
        return wr_active->stream_query(device, NULL, idle);
    return WEIR_OK;
}

weir_status wr_await_turn(wr_stream *stream)
{
    wr_lane lane = wr_lane_of(stream);

    return stream->order == WR_ORDER_NONBLOCKING ? wr_stream_drain(stream) : follow(NULL, &lane);
}

static bool is_idle(const wr_device *device, const wr_helper *helper)
{
    bool idle = false;

    wr_error_mute();
    weir_status status = wr_active->stream_query(device->index, helper->native, &idle);
    wr_error_unmute();
    return status == WEIR_OK && idle;
}

/* Takes out of the list the helper that `stream` used last, or else an idle one. */
static wr_helper *find_helper(wr_device *device, const wr_stream *stream)
{
    wr_device_copier *copier = device->copier;
    wr_helper **link = &copier->helpers;

    pthread_mutex_lock(&copier->helpers_lock);
    while (*link && (*link)->last_user != stream)
        link = &(*link)->next;
    if (!*link)
        for (link = &copier->helpers; *link && !is_idle(device, *link);)
            link = &(*link)->next;

    wr_helper *helper = *link;
    if (helper)
        *link = helper->next;
    pthread_mutex_unlock(&copier->helpers_lock);
    return helper;
}

static weir_status take_helper(wr_device *device, const wr_stream *stream, wr_helper **taken)
{
    wr_helper *helper = find_helper(device, stream);

    if (!helper) {
        helper = calloc(1, sizeof(*helper));
        if (!helper)
            return wr_fail_memory("a stream on the memory's device");

        weir_status status =
            wr_active->stream_create(device->index, WEIR_STREAM_NONBLOCKING, &helper->native);
        if (status != WEIR_OK) {
            free(helper);
            return status;
        }
    }
    helper->last_user = stream;
    *taken = helper;
    return WEIR_OK;
}

static void give_helper(const wr_lane *lane)
{
    wr_device_copier *copier = lane->device->copier;

    pthread_mutex_lock(&copier->helpers_lock);
    lane->helper->next = copier->helpers;
    copier->helpers = lane->helper;
    pthread_mutex_unlock(&copier->helpers_lock);
}

weir_status wr_lane_fork(wr_stream *stream, int device, wr_lane *lane)
{
    wr_lane home = wr_lane_of(stream);

    *lane = home;
    if (device == stream->device->index)
        return WEIR_OK;
    WR_TRY(wr_device_open(device, &lane->device));
    WR_TRY(take_helper(lane->device, stream, &lane->helper));
    lane->native = lane->helper->native;

    weir_status status = follow(lane, &home);
    if (status != WEIR_OK)
        give_helper(lane);
    return status;
}

weir_status wr_lane_join(wr_stream *stream, const wr_lane *lane, weir_status status)
{
    wr_lane home = wr_lane_of(stream);

    if (!lane->helper)
        return status;
    if (status == WEIR_OK)
        status = follow(&home, lane);
    if (status != WEIR_OK) {
        /* The stream does not cover the lane's work, which may be using staging memory. */
        wr_error_mute();
        (void)wr_active->stream_sync(lane->device->index, lane->native);
        wr_error_unmute();
    }
    give_helper(lane);
    return status;
}

void wr_lanes_close(wr_device *device)
{
    wr_error_mute();
    while (device->copier->helpers) {
        wr_helper *helper = device->copier->helpers;

        device->copier->helpers = helper->next;
        (void)wr_active->stream_destroy(device->index, helper->native);
        free(helper);
    }
    wr_error_unmute();
}
