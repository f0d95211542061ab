#include "common/runtime/part.h"

#include "common/base/error.h"
#include "common/stream/private.h"

/* Deferred functions may enqueue and defer more, on any device. */
static void quiesce(void)
{
    for (bool again = true; again;) {
        again = false;
        for (int i = 0; i < wr_device_count; i++) {
            wr_device *device = wr_device_if_open(i);
            if (device == NULL)
                continue;
            bool had_deferred = wr_deferred_remain(device);
            again |= wr_device_sync(device) == WEIR_OK && had_deferred;
        }
    }
    wr_events_destroy_all();
}

const wr_part wr_stream_part = {
    .configure = wr_submit_configure,
    .started = wr_submit_prepare,
    .open_device = wr_streams_open,
    .quiesce = quiesce,
    .close_device = wr_streams_close,
};
