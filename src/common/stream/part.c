#include "common/runtime/part.h"

#include "common/base/error.h"
#include "common/stream/private.h"

static void quiesce(void)
{
    wr_deferred_finish_all();
    wr_events_destroy_all();
}

const wr_part wr_stream_part = {
    .configure = wr_submit_configure,
    .started = wr_submit_prepare,
    .open_device = wr_streams_open,
    .quiesce = quiesce,
    .close_device = wr_streams_close,
};
