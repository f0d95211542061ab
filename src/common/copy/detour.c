#include "common/copy/detour.h"

#include "common/base/error.h"
#include "common/copy/copier.h"

#include <stdlib.h>

/* A non-blocking stream that works on its device's memory for the streams of other devices. */
typedef struct wr_helper {
    void *native;
    const wr_stream *last_user;
    struct wr_helper *next;
} wr_helper;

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

static void give_helper(const wr_detour *detour)
{
    wr_device_copier *copier = detour->target.device->copier;

    pthread_mutex_lock(&copier->helpers_lock);
    detour->helper->next = copier->helpers;
    copier->helpers = detour->helper;
    pthread_mutex_unlock(&copier->helpers_lock);
}

weir_status wr_detour_begin(wr_stream *stream, int device, wr_detour *detour)
{
    *detour = (wr_detour){.target = wr_target_of(stream)};
    if (device == stream->device->index)
        return WEIR_OK;
    WR_TRY(wr_device_open(device, &detour->target.device));
    atomic_fetch_or(&detour->target.device->guests, (uint64_t)1 << stream->device->index);
    WR_TRY(take_helper(detour->target.device, stream, &detour->helper));
    detour->target.native = detour->helper->native;

    weir_status status = wr_enqueue_follow(detour->target, stream);
    if (status != WEIR_OK)
        give_helper(detour);
    return status;
}

weir_status wr_detour_end(wr_stream *stream, const wr_detour *detour, weir_status status)
{
    wr_native_event *done = NULL;

    if (!detour->helper)
        return status;
    if (status == WEIR_OK)
        status = wr_native_event_take(detour->target.device, 0, &done);
    if (status == WEIR_OK)
        status = wr_enqueue_record(detour->target, done);
    if (status == WEIR_OK)
        status = wr_enqueue_wait(wr_target_of(stream), done);
    wr_native_event_release(done);
    if (status != WEIR_OK) {
        /* The stream does not cover the target's work, which may be using staging memory. */
        wr_error_mute();
        (void)wr_active->stream_sync(detour->target.device->index, detour->target.native);
        wr_error_unmute();
    }
    give_helper(detour);
    return status;
}

void wr_detours_close(wr_device *device)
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
