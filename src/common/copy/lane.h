/* Lanes: the native streams that copies run in, and the order between them and the host. */
#ifndef WR_COPY_LANE_H
#define WR_COPY_LANE_H

#include "common/stream/mark.h"
#include "common/stream/stream.h"

typedef struct wr_lane {
    wr_device *device;
    void *native;
    struct wr_helper *helper; /* NULL if this is the program's own stream */
} wr_lane;

static inline wr_lane wr_lane_of(const wr_stream *stream)
{
    return (wr_lane){stream->device, stream->native, NULL};
}

/* A lane on `device` whose work follows what is now in `stream`: the stream itself if it is of that
 * device. No two streams share a lane while it has work, so none holds up another. */
weir_status wr_lane_fork(wr_stream *stream, int device, wr_lane *lane);
/* Makes `stream` follow the lane's work, and gives the lane back. `status` is how that work went;
 * the result is the first failure. */
weir_status wr_lane_join(wr_stream *stream, const wr_lane *lane, weir_status status);
void wr_lanes_close(wr_device *device);

weir_status wr_lane_record(const wr_lane *lane, wr_mark *mark);
weir_status wr_lane_wait(const wr_lane *lane, const wr_mark *mark);
weir_status wr_mark_await(const wr_mark *mark);

/* Waits until work enqueued now could start. A drain is not enough: on an idle blocking stream it
 * returns while the null stream is still busy. */
weir_status wr_await_turn(wr_stream *stream);
/* Whether wr_await_turn is known to be needless. */
weir_status wr_has_turn(wr_stream *stream, bool *idle);

#endif
