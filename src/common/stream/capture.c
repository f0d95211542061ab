#include "common/stream/capture.h"

#include "common/stream/private.h"

/* Another thread is past the vendor's checks long before this, however long its wait then lasts. */
#define GRACE_NS UINT64_C(100000000)

const wr_recorder *wr_recording_by;

static atomic_bool captures_seen;
/* For the process, since AMD's wait for one device spoils the captures of all. */
static atomic_uint own_captures, whole_device_calls;

void wr_stream_note_capture(wr_stream *stream, bool captured)
{
    atomic_store(&captures_seen, true);
    if (captured)
        atomic_fetch_or(&stream->state, WR_STATE_WAS_CAPTURED);
    else
        atomic_fetch_and(&stream->state, ~(unsigned)WR_STATE_WAS_CAPTURED);
}

bool wr_captures_seen(void)
{
    return atomic_load(&captures_seen);
}

weir_status wr_refuse_in_capture(void)
{
    return wr_fail(WEIR_ERR_NOT_PERMITTED,
                   "the vendor's capture of a stream is under way, and could not replay this call; "
                   "make it outside the capture, or record with weir_graph_begin");
}

static bool is_recorded_here(wr_stream *stream)
{
    uint64_t thread = atomic_load_explicit(&stream->recording_thread, memory_order_relaxed);

    return thread != 0 && thread == wr_self.id;
}

static weir_status refuse_wait(wr_stream *recording)
{
    return wr_fail(WEIR_ERR_NOT_PERMITTED,
                   "this would wait for stream %p, in which this thread is recording a graph",
                   (void *)wr_stream_handle(recording));
}

static weir_status check_streams(wr_device *device, bool only_blocking)
{
    weir_status status = WEIR_OK;

    if (WR_LIKELY(atomic_load(&device->streams->recording) == 0))
        return WEIR_OK;
    pthread_mutex_lock(&device->streams->lock);
    WR_LIST_EACH (node, &device->streams->all) {
        wr_stream *stream = WR_CONTAINER(node, wr_stream, in_device);

        if (is_recorded_here(stream) && (!only_blocking || stream->order == WR_ORDER_BLOCKING))
            status = refuse_wait(stream);
    }
    pthread_mutex_unlock(&device->streams->lock);
    return status;
}

WR_HOT weir_status wr_stream_check_wait(wr_stream *stream)
{
    if (WR_UNLIKELY(is_recorded_here(stream)))
        return refuse_wait(stream);
    if (stream->order == WR_ORDER_NULL)
        WR_TRY(check_streams(stream->device, true));
    return wr_stream_is_captured(stream) ? wr_refuse_in_capture() : WEIR_OK;
}

weir_status wr_device_check_wait(wr_device *device)
{
    return check_streams(device, false);
}

void wr_stream_set_recording(wr_stream *stream, uint64_t thread)
{
    atomic_store(&stream->recording_thread, thread);
    if (thread != 0) {
        atomic_fetch_add(&stream->device->streams->recording, 1);
        atomic_fetch_or(&stream->state, WR_STATE_RECORDING);
    } else {
        atomic_fetch_and(&stream->state, ~(unsigned)WR_STATE_RECORDING);
        atomic_fetch_sub(&stream->device->streams->recording, 1);
    }
}

bool wr_whole_device_begin(void)
{
    atomic_fetch_add(&whole_device_calls, 1);
    if (atomic_load(&own_captures) == 0)
        return true;
    wr_whole_device_end();
    return false;
}

void wr_whole_device_end(void)
{
    atomic_fetch_sub(&whole_device_calls, 1);
}

void wr_own_capture_begin(wr_stream *stream)
{
    uint64_t deadline = wr_clock_ns() + GRACE_NS;

    atomic_fetch_add(&own_captures, 1);
    for (unsigned round = 0;
         (atomic_load(&whole_device_calls) > 0 || atomic_load(&stream->references) > 2) &&
         wr_clock_ns() < deadline;)
        wr_backoff(&round);
}

void wr_own_capture_end(void)
{
    atomic_fetch_sub(&own_captures, 1);
}
