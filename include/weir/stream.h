/* Streams: sequences of work that a device runs in order. */
#ifndef WEIR_STREAM_H
#define WEIR_STREAM_H

#include "base.h"
#include "status.h"

#ifdef __cplusplus
extern "C" {
#endif

/** A function that a stream runs on the host. */
typedef void (*weir_callback)(void *data);

/** Stream flags. No value is also a device number or an event flag, so mix-ups are refused. */
enum {
    WEIR_STREAM_NONBLOCKING = 0x100,  /* no implicit order with the null stream */
    WEIR_STREAM_EXCLUSIVE = 0x200,    /* other threads may not enqueue */
    WEIR_STREAM_HIGH_PRIORITY = 0x400 /* a hint to the scheduler */
};

/** Create a stream on a device.
 *
 * With `flags` 0 the stream is a blocking one: it takes turns with the device's null stream.
 * WEIR_STREAM_NONBLOCKING removes that order.
 *
 * The calling thread owns the new stream. If another thread enqueues on it, it becomes shared; with
 * WEIR_STREAM_EXCLUSIVE that thread is refused instead.
 *
 * @error WEIR_ERR_INVALID_VALUE `flags` has an unknown bit.
 * @see weir_stream_destroy weir_stream_wrap weir_queue_get
 */
WEIR_API weir_status weir_stream_create(int device, unsigned flags, weir_stream *stream);

/** Wait for a stream's work, then destroy the stream.
 *
 * Unlike the vendors' calls, this one blocks. The stream's deferred functions run, and any queue
 * number bound to it is forgotten. Destroying a wrapper leaves the native stream alive. Other
 * threads may be syncing or querying the stream, but none may be enqueuing on it.
 *
 * @error WEIR_ERR_INVALID_VALUE The stream is weir's: a null, per-thread or transfer stream, or one
 * that weir_queue_get() made.
 * @error WEIR_ERR_WRONG_THREAD The stream is exclusive, and another thread owns it.
 * @see weir_stream_destroy_async weir_stream_create
 */
WEIR_API weir_status weir_stream_destroy(weir_stream stream);

/** Destroy a stream without waiting for its work.
 *
 * The handle is invalid on return, and any queue number bound to it is forgotten. Work already
 * enqueued still runs; weir_device_sync() or an event recorded beforehand tells when it is done.
 *
 * @error WEIR_ERR_INVALID_VALUE The stream is weir's, as for weir_stream_destroy(), or a wrapper.
 * @error WEIR_ERR_WRONG_THREAD The stream is exclusive, and another thread owns it.
 * @see weir_stream_destroy
 */
WEIR_API weir_status weir_stream_destroy_async(weir_stream stream);

/** Wait for the work in a stream.
 *
 * Blocks until the work enqueued so far is done, including what other code put on the native
 * stream, then runs the deferred functions that are due. On a null stream it waits for the device's
 * blocking streams as well. Any thread may call it, and ownership does not change.
 *
 * @see weir_stream_query weir_device_sync weir_stream_defer
 */
WEIR_API weir_status weir_stream_sync(weir_stream stream);

/** Ask whether the work in a stream is done.
 *
 * Covers the same work as weir_stream_sync(), but does not wait. Pending work is no error: the call
 * succeeds with `done` false. Deferred functions that are due run inside the call.
 *
 * @see weir_stream_sync weir_event_query
 */
WEIR_API weir_status weir_stream_query(weir_stream stream, bool *done);

/** Get the device that a stream belongs to.
 *
 * For a NULL `stream` that is the calling thread's current device.
 */
WEIR_API weir_status weir_stream_device(weir_stream stream, int *device);

/** Name a stream for race reports and timelines.
 *
 * The name is copied, and has no effect on how the stream runs.
 *
 * @see weir_range_push
 */
WEIR_API weir_status weir_stream_set_name(weir_stream stream, const char *name);

/** Make a stream wait for an event.
 *
 * Work enqueued on `stream` from now on starts only after the event's latest record has completed.
 * The host does not wait. Recording the event again, or destroying it, does not alter this wait.
 * The record may be on any device, and an event that was never recorded holds nothing back.
 *
 * @see weir_event_record weir_stream_wait_stream
 */
WEIR_API weir_status weir_stream_wait_event(weir_stream stream, weir_event event);

/** Make a stream wait for the work now in another stream.
 *
 * Work enqueued on `stream` from now on starts only after all that `other` holds at the call. The
 * host does not wait. `other` may be on any device, belong to any thread, or be `stream` itself.
 *
 * @see weir_stream_wait_event weir_stream_wait_thread
 */
WEIR_API weir_status weir_stream_wait_stream(weir_stream stream, weir_stream other);

/** Run a host function as a step of a stream.
 *
 * `fn` is called with `data`, on a thread that belongs to weir or the vendor, once earlier work is
 * done. Later work waits until it returns. The caller does not wait.
 *
 * Inside `fn`, every function that returns a weir_status fails with WEIR_ERR_NOT_PERMITTED.
 * Callbacks of different streams may share one thread, so a callback that waits for other work can
 * deadlock. To release resources, prefer weir_stream_defer(), which does not stall the stream.
 *
 * @error WEIR_ERR_INVALID_VALUE `fn` is NULL.
 * @see weir_stream_defer
 */
WEIR_API weir_status weir_stream_callback(weir_stream stream, weir_callback fn, void *data);

/** Run a clean-up function some time after a stream's earlier work.
 *
 * Neither the caller nor later work in the stream waits. `fn` is called once, with `data`, from
 * inside the first sync, query or destroy call that covers the stream and finds that work done, on
 * the thread that made that call. Without such a call it does not run.
 *
 * `fn` may call weir. Deferred functions do not nest: none starts while its thread is in another.
 *
 * @error WEIR_ERR_INVALID_VALUE `fn` is NULL.
 * @error WEIR_ERR_NOT_PERMITTED weir_shutdown() is running deferred functions, and they have
 * already deferred 1024 generations, or 1,048,576 functions, more.
 * @see weir_stream_callback weir_free_async
 */
WEIR_API weir_status weir_stream_defer(weir_stream stream, weir_callback fn, void *data);

/** Make a weir stream out of a vendor's stream.
 *
 * `native` is a cudaStream_t, CUstream or hipStream_t of `device`, or NULL for its null stream. The
 * host backend takes only what weir_stream_native() returned. Whether the stream is blocking is
 * read from `native`, not from `flags`, which can ask for WEIR_STREAM_EXCLUSIVE.
 *
 * Every call gives a new handle. The native stream stays the caller's: destroy it after its
 * wrappers. weir's syncs and waits cover work that other code puts on it.
 *
 * @error WEIR_ERR_INVALID_VALUE `flags` has an unknown bit.
 * @see weir_stream_native weir_stream_destroy
 */
WEIR_API weir_status weir_stream_wrap(int device, void *native, unsigned flags,
                                      weir_stream *stream);

/** Get the vendor's stream behind a weir stream.
 *
 * The result is a cudaStream_t (the same as a CUstream) or a hipStream_t, for launches and vendor
 * libraries; on the host backend it is a token for weir_stream_wrap(). It lasts as long as `stream`
 * and must not be destroyed. Casting a weir_stream does not give a vendor's stream.
 *
 * @see weir_vendor_stream weir_stream_wrap weir_check_access
 */
WEIR_API weir_status weir_stream_native(weir_stream stream, void **native);

/** Get a handle to a device's null stream.
 *
 * Where NULL follows the current device, this handle always means the null stream of `device`. It
 * is shared among threads, and cannot be claimed or destroyed.
 *
 * @see weir_stream_per_thread
 */
WEIR_API weir_status weir_stream_null(int device, weir_stream *stream);

/** Get the calling thread's own stream on a device.
 *
 * It is a blocking stream, made at the first call, and distinct from the vendor's per-thread
 * stream. It cannot be destroyed. After the thread exits weir may hand it to another thread.
 *
 * @see weir_stream_null weir_stream_create
 */
WEIR_API weir_status weir_stream_per_thread(int device, weir_stream *stream);

/** Get the shared stream for transfers in one direction.
 *
 * There is one non-blocking stream for each pair: from WEIR_HOST to a device, from a device to
 * WEIR_HOST, and from one device to another, which lives on `to_device`. Each is made at the first
 * call, is shared among threads, and cannot be claimed or destroyed.
 *
 * @error WEIR_ERR_INVALID_VALUE Both ends are the same.
 * @see weir_memcpy_async weir_stream_wait_stream
 */
WEIR_API weir_status weir_stream_transfer(int from_device, int to_device, weir_stream *stream);

#ifdef __cplusplus
}
#endif

#endif
