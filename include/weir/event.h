/* Events: marks in a stream that can be waited for and timed. */
#ifndef WEIR_EVENT_H
#define WEIR_EVENT_H

#include "base.h"
#include "status.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Event flags. */
enum {
    WEIR_EVENT_TIMING = 0x10000, /* needed by weir_event_elapsed() */
    WEIR_EVENT_SLEEP = 0x20000   /* weir_event_sync() yields the CPU */
};

/** Create an event.
 *
 * An event is not tied to a device, and counts as complete until its first record. Unlike the
 * vendors' events it keeps no time unless `flags` has WEIR_EVENT_TIMING, since timing slows a
 * record down.
 *
 * @error WEIR_ERR_INVALID_VALUE `flags` has an unknown bit.
 * @see weir_event_record weir_event_destroy
 */
WEIR_API weir_status weir_event_create(unsigned flags, weir_event *event);

/** Destroy an event.
 *
 * Does not wait. Streams that were told to wait for the event still do. NULL is accepted.
 *
 * @see weir_event_create
 */
WEIR_API weir_status weir_event_destroy(weir_event event);

/** Mark the work enqueued on a stream so far.
 *
 * The event completes when that work is done; on a null stream, that includes the device's blocking
 * streams. The caller does not wait. The record replaces any earlier one, without effect on waits
 * already enqueued, and stays usable after `stream` is destroyed.
 *
 * @see weir_stream_wait_event weir_event_sync weir_event_elapsed
 */
WEIR_API weir_status weir_event_record(weir_event event, weir_stream stream);

/** Wait for an event.
 *
 * Blocks until the latest record has completed, and returns at once if there is none. The thread
 * may spin, unless the event was created with WEIR_EVENT_SLEEP.
 *
 * @see weir_event_query weir_stream_wait_event
 */
WEIR_API weir_status weir_event_sync(weir_event event);

/** Ask whether an event has completed.
 *
 * Does not wait. A pending event is no error: the call succeeds with `done` false.
 *
 * @see weir_event_sync
 */
WEIR_API weir_status weir_event_query(weir_event event, bool *done);

/** Get the time between two events.
 *
 * Gives the device's time from the latest record of `start` to that of `stop`. Does not wait.
 *
 * @error WEIR_ERR_INVALID_VALUE An event lacks WEIR_EVENT_TIMING or was never recorded, or the two
 * records are on different devices.
 * @error WEIR_ERR_NOT_READY A record has not completed yet.
 * @see weir_event_create weir_event_sync
 */
WEIR_API weir_status weir_event_elapsed(weir_event start, weir_event stop, double *milliseconds);

/** Get the vendor's event behind the latest record.
 *
 * The result is a cudaEvent_t (the same as a CUevent) or a hipEvent_t that vendor code can wait
 * for. It remains weir's. Another record may use another native event, so ask after each one.
 *
 * @error WEIR_ERR_INVALID_VALUE The event has never been recorded.
 * @see weir_event_record weir_stream_native
 */
WEIR_API weir_status weir_event_native(weir_event event, void **native);

#ifdef __cplusplus
}
#endif

#endif
