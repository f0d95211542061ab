/* Which thread a stream belongs to, and OpenACC-style numbered queues. */
#ifndef WEIR_QUEUE_H
#define WEIR_QUEUE_H

#include "base.h"
#include "status.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Give up the ownership of a stream.
 *
 * The stream becomes shared, and its work goes on. An exclusive stream then accepts no more work
 * until a thread claims it, which is how it passes from one thread to another.
 *
 * @error WEIR_ERR_WRONG_THREAD Another thread owns the stream.
 * @see weir_stream_claim weir_stream_owned
 */
WEIR_API weir_status weir_stream_release(weir_stream stream);

/** Take the ownership of a shared stream.
 *
 * From then on other threads' weir_thread_sync() leaves the stream out. Does not wait.
 *
 * @error WEIR_ERR_WRONG_THREAD Another thread owns the stream.
 * @error WEIR_ERR_INVALID_VALUE It is a null or transfer stream; those stay shared.
 * @see weir_stream_release weir_stream_owned
 */
WEIR_API weir_status weir_stream_claim(weir_stream stream);

/** Ask whether the calling thread owns a stream.
 *
 * The answer is false both for a shared stream and for another thread's.
 *
 * @see weir_stream_claim weir_stream_release
 */
WEIR_API weir_status weir_stream_owned(weir_stream stream, bool *by_this_thread);

/** Wait for the calling thread's streams on a device.
 *
 * Blocks until the work is done in each stream of `device` that this thread owns or that is shared,
 * then runs the deferred functions that are due. It leaves out the null stream and streams that
 * other threads own. This is acc_wait_all of OpenACC.
 *
 * @see weir_thread_query weir_stream_wait_thread weir_device_sync
 */
WEIR_API weir_status weir_thread_sync(int device);

/** Ask whether the calling thread's streams on a device are idle.
 *
 * Covers the same streams as weir_thread_sync(), but does not wait. This is acc_async_test_all of
 * OpenACC.
 *
 * @see weir_thread_sync
 */
WEIR_API weir_status weir_thread_query(int device, bool *done);

/** Make a stream wait for all of the calling thread's streams.
 *
 * Work enqueued on `stream` from now on starts only after the work that weir_thread_sync() would
 * wait for on the stream's device. The host does not wait. This is acc_wait_all_async of OpenACC.
 *
 * @see weir_thread_sync weir_stream_wait_stream
 */
WEIR_API weir_status weir_stream_wait_thread(weir_stream stream);

/** Queue numbers beyond 0 to INT_MAX. */
#define WEIR_QUEUE_DEFAULT (-1) /* acc_async_noval: one more ordinary queue */
#define WEIR_QUEUE_SYNC (-2)    /* acc_async_sync: the null stream */

/** Get the stream behind a queue number, making it if need be.
 *
 * `queue` is from 0 to INT_MAX, WEIR_QUEUE_DEFAULT or WEIR_QUEUE_SYNC. Each device has one set of
 * numbers, which all threads see; only numbers in use take memory.
 *
 * An unused number gets a new blocking stream, with the calling thread as its owner. Such a stream
 * is ended by weir_queue_unbind(), not by weir_stream_destroy().
 *
 * @error WEIR_ERR_INVALID_VALUE `queue` is any other negative number.
 * @see weir_queue_find weir_queue_bind weir_queue_unbind
 */
WEIR_API weir_status weir_queue_get(int device, int queue, weir_stream *stream);

/** Get the stream behind a queue number, if there is one.
 *
 * The same as weir_queue_get(), except that it never makes a stream.
 *
 * @error WEIR_ERR_NOT_FOUND The number is not in use.
 * @see weir_queue_get
 */
WEIR_API weir_status weir_queue_find(int device, int queue, weir_stream *stream);

/** Put a stream of one's own behind a queue number.
 *
 * The number is one of the stream's device. If it is in use, `stream` is made to wait for the work
 * already in the queue, so the queue keeps its order. The stream remains the caller's to destroy,
 * and destroying it frees the number.
 *
 * @error WEIR_ERR_INVALID_VALUE `queue` is negative and not WEIR_QUEUE_DEFAULT.
 * @see weir_queue_unbind weir_stream_wrap
 */
WEIR_API weir_status weir_queue_bind(int queue, weir_stream stream);

/** Wait for a queue, then forget its number.
 *
 * Blocks until the queue's work is done. A stream that weir made for the queue ends here; one from
 * weir_queue_bind() lives on.
 *
 * @error WEIR_ERR_NOT_FOUND The number is not in use.
 * @error WEIR_ERR_INVALID_VALUE `queue` is negative and not WEIR_QUEUE_DEFAULT.
 * @see weir_queue_get weir_queue_bind
 */
WEIR_API weir_status weir_queue_unbind(int device, int queue);

#ifdef __cplusplus
}
#endif

#endif
