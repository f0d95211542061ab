/* Work on one device's memory for a stream of another. */
#ifndef WR_COPY_DETOUR_H
#define WR_COPY_DETOUR_H

#include "common/stream/enqueue.h"

typedef struct wr_detour {
    wr_target target;
    struct wr_helper *helper; /* NULL if the target is the program's own stream */
} wr_detour;

/* A target on `device` whose work follows what is now in `stream`: the stream itself if it is of
 * that device. No two streams share a target while it has work, so none holds up another. */
weir_status wr_detour_begin(wr_stream *stream, int device, wr_detour *detour);
/* Makes `stream` follow the target's work. `status` is how that work went; the result is the first
 * failure. */
weir_status wr_detour_end(wr_stream *stream, const wr_detour *detour, weir_status status);
void wr_detours_close(wr_device *device);

#endif
