#include "common/runtime/layer.h"

#include "common/base/error.h"
#include "common/stream/private.h"

static void quiesce(void)
{
    wr_recording_by->discard_all();
    wr_deferred_finish_all(wr_device_sync);
    wr_events_destroy_all();
}

static void close_device(wr_device *device)
{
    wr_queues_destroy(device);
    wr_streams_close(device);
}

const wr_layer wr_stream_layer = {
    .configure = wr_submit_configure,
    .started = wr_submit_prepare,
    .open_device = wr_streams_open,
    .stream_finished = wr_deferred_leave,
    .quiesce = quiesce,
    .close_device = close_device,
};
