/* The one exit: nothing else gives work to a backend. */
#ifndef WR_STREAM_ENQUEUE_H
#define WR_STREAM_ENQUEUE_H

#include "common/kernel_ops.h"
#include "common/stream/capture.h"

/* Takes commands in place of a stream, to build a vendor's graph from them. */
typedef struct wr_sink {
    weir_status (*add)(struct wr_sink *self, const wr_command *command);
} wr_sink;

/* Where commands go: the native stream of one of the program's streams or of weir's own, or a sink.
 */
typedef struct wr_target {
    wr_device *device;
    void *native;
    wr_sink *sink;
} wr_target;

static inline wr_target wr_target_of(const wr_stream *stream)
{
    return (wr_target){stream->device, stream->native, NULL};
}

/* Callers name the kind, so this compiles to one call. */
WR_INLINE weir_status wr_enqueue(wr_target target, wr_command command)
{
    int device = target.device->index;
    void *stream = target.native;
    const weir_copy *range = command.range;
    const weir_copy3d *box = command.box;
    unsigned char byte = (unsigned char)command.value;

    if (target.sink != NULL)
        return target.sink->add(target.sink, &command);
    switch (command.kind) {
    case WR_COMMAND_COPY:
        return wr_active->copy(device, range->dst, range->src, range->size, stream);
    case WR_COMMAND_COPY2D:
        return wr_active->copy2d(device, box, stream);
    case WR_COMMAND_COPY3D:
        return wr_active->copy3d(device, box, stream);
    case WR_COMMAND_MEMSET:
        return wr_active->memset(device, range->dst, byte, range->size, stream);
    case WR_COMMAND_MEMSET2D:
        return wr_active->memset2d(device, box->dst, box->dst_pitch, byte, box->width, box->height,
                                   stream);
    case WR_COMMAND_PREFETCH:
        return wr_active->prefetch(device, range->src, range->size, command.value, stream);
    case WR_COMMAND_LAUNCH:
        return wr_active->kernels->launch(device, command.launch, stream);
    case WR_COMMAND_CALL:
        return wr_active->stream_call(device, stream, command.call);
    case WR_COMMAND_GRAPH:
        return wr_active->graphs->launch(device, command.graph, stream);
    case WR_COMMAND_RECORD:
        return wr_active->event_record(device, command.event, stream);
    case WR_COMMAND_WAIT:
        return wr_active->stream_wait(device, stream, command.event);
    }
    __builtin_unreachable();
}

WR_INLINE weir_status wr_enqueue_record(wr_target target, const wr_native_event *event)
{
    return wr_enqueue(target, (wr_command){WR_COMMAND_RECORD, .event = event->native});
}

WR_INLINE weir_status wr_enqueue_wait(wr_target target, const wr_native_event *event)
{
    return wr_enqueue(target, (wr_command){WR_COMMAND_WAIT, .event = event->native});
}

/* Makes `follower` wait for the work that is now in `leader`. */
static inline weir_status wr_enqueue_follow(wr_target follower, const wr_stream *leader)
{
    WR_TRY(wr_enqueue_record(wr_target_of(leader), leader->link));
    return wr_enqueue_wait(follower, leader->link);
}

/* NVIDIA's driver does not note the null-stream order in a stream, which goes on counting as idle.
 * A record makes it explicit in the null stream; a blocking stream must also wait for that event.
 */
static inline bool wr_stream_hides_null_order(const wr_stream *stream)
{
    return stream->order != WR_ORDER_NONBLOCKING && wr_active->is_gpu && !wr_active->is_amd;
}

/* A record that syncs and queries of the stream cover. */
WR_INLINE weir_status wr_stream_record(wr_stream *stream, const wr_native_event *event)
{
    WR_TRY(wr_enqueue_record(wr_target_of(stream), event));
    if (stream->order == WR_ORDER_BLOCKING && wr_stream_hides_null_order(stream))
        return wr_enqueue_wait(wr_target_of(stream), event);
    return WEIR_OK;
}

/* Call it before a vendor's copy reads the program's host memory: in a stream that counts as idle,
 * NVIDIA's driver reads a small pinned source during the call. */
static inline weir_status wr_stream_show_null_order(wr_stream *stream)
{
    return wr_stream_hides_null_order(stream) ? wr_stream_record(stream, stream->link) : WEIR_OK;
}

#endif
