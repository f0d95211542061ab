/* Streams, as the rest of src/common sees them. */
#ifndef WR_STREAM_STREAM_H
#define WR_STREAM_STREAM_H

#include "common/base/handle.h"
#include "common/base/list.h"
#include "common/stream/native_event.h"

/* A stream's place in the null-stream rule. A wrapper of the null stream is WR_ORDER_NULL too. */
typedef enum wr_order { WR_ORDER_NULL, WR_ORDER_BLOCKING, WR_ORDER_NONBLOCKING } wr_order;

/* That rule (R3): whether work in a stream of order `later` waits for a device's earlier work in
 * another stream, of order `earlier`. */
static inline bool wr_order_follows(wr_order later, wr_order earlier)
{
    return later != WR_ORDER_NONBLOCKING && earlier != WR_ORDER_NONBLOCKING &&
           (later == WR_ORDER_NULL || earlier == WR_ORDER_NULL);
}

typedef enum wr_role {
    WR_ROLE_CREATED,
    WR_ROLE_WRAPPED, /* `native` is borrowed, and may be another wr_stream's */
    WR_ROLE_NULL,
    WR_ROLE_PER_THREAD,
    WR_ROLE_TRANSFER,
    WR_ROLE_QUEUE,
    WR_ROLE_GRAPH /* works for a graph, and is never shown to the program */
} wr_role;

enum { WR_SHARED = 0 };

/* The bits of a stream's `state`; see stream/capture.h. */
enum {
    WR_STATE_GIVEN_OUT = 1,    /* other code has its native stream, */
    WR_STATE_CAPTURABLE = 2,   /* and the vendor lets that code capture it, */
    WR_STATE_WAS_CAPTURED = 4, /* which it had done when weir last asked */
    WR_STATE_NULL = 8,
    WR_STATE_RECORDING = 16
};

/* How far the stream's work is known to have got; see stream/progress.h. */
typedef struct wr_progress {
    _Atomic(uint64_t) wanted, issued, placed, reached;
    pthread_mutex_t lock;
    struct wr_native_event *oldest, *newest;
    unsigned pending;
} wr_progress;

typedef struct wr_stream {
    _Alignas(WR_CACHE_LINE) wr_slot slot;
    wr_device *device;
    _Atomic(void *) native; /* `own_native`, unless the stream is diverted */
    atomic_uint state;
    atomic_bool has_launched; /* a kernel of the program's, since it was last seen idle */
    wr_order order;
    wr_role role;
    unsigned flags;
    _Atomic(uint64_t) owner; /* a thread's id, or WR_SHARED */
    wr_progress progress;
    void *watch;                                 /* the watcher's own; NULL at first */
    _Atomic(struct wr_pool_cache *) pool_caches; /* one for each pool that it has used */
    void *own_native; /* given to a later stream once this one has ended and is idle */
    _Atomic(struct wr_recording *) recording; /* the graph layer's own */

    /* The rest is private to src/common/stream. */
    _Atomic(uint64_t) recording_thread; /* or 0 */
    _Atomic(uint64_t) settled_at;       /* outlasts the stream; see wr_native_event_is_settled */
    _Atomic(wr_native_event *) busy_evidence;
    struct wr_native_stream *stand_in;
    atomic_uint references;
    struct wr_native_stream *owned; /* NULL if `native` is not weir's to keep */
    struct wr_native_event *link;   /* recorded again for each stream that waits for this one */
    wr_list in_device, in_draining, in_deferring, in_unjoined;
    wr_list deferred, bindings;
    atomic_bool has_deferred, unjoined;
    _Atomic(uint64_t) null_work_seen;
    uint64_t last_ticket;
    struct wr_stream *next_parked;
} wr_stream;

extern wr_handles wr_stream_handles;

/* NULL stands for the current device's null stream, which this opens. */
weir_status wr_stream_find(weir_stream handle, wr_stream **stream);
weir_status wr_stream_find_for_work_slowly(weir_stream handle, wr_stream **stream);

/* The same, for a call that will enqueue: refuses an exclusive stream that is not this thread's. */
WR_INLINE weir_status wr_stream_find_for_work(weir_stream handle, wr_stream **stream)
{
    wr_stream *found = wr_handles_find(&wr_stream_handles, handle);

    if (WR_UNLIKELY(found == NULL || ((found->flags & WEIR_STREAM_EXCLUSIVE) &&
                                      atomic_load(&found->owner) != wr_thread_id())))
        return wr_stream_find_for_work_slowly(handle, stream);
    *stream = found;
    return WEIR_OK;
}

weir_status wr_stream_make(wr_device *device, wr_role role, unsigned flags, wr_stream **stream);
/* Ends a stream of weir's own, and lets its work finish. */
void wr_stream_discard(wr_stream *stream);

static inline weir_stream wr_stream_handle(wr_stream *stream)
{
    return (weir_stream)atomic_load(&stream->slot.handle);
}

/* The bits that a stream gets when other code has its native stream. */
static inline unsigned wr_state_given_out(void)
{
    return WR_STATE_GIVEN_OUT | (wr_active->graphs != NULL ? WR_STATE_CAPTURABLE : 0U);
}

/* `thread` is the one that records, or 0 at the end. */
void wr_stream_set_recording(wr_stream *stream, uint64_t thread);

/* Waits for the stream's work, for use inside a call: no deferred function runs, and the watcher
 * does not count it as a wait that the program asked for. */
weir_status wr_stream_drain(wr_stream *stream);
/* Waits until work enqueued now could start. A drain is not enough: on an idle blocking stream it
 * returns while the null stream is still busy. */
weir_status wr_await_turn(wr_stream *stream);
/* Whether wr_await_turn is known to be needless. */
weir_status wr_has_turn(wr_stream *stream, bool *idle);
/* A wait that the program asked for, as in a call without `_async`. No deferred function runs. */
weir_status wr_stream_finish(wr_stream *stream);
/* The same for a whole device, as in weir_free and weir_module_unload. */
weir_status wr_device_finish(wr_device *device);
/* The same, unseen by the watcher. */
weir_status wr_device_drain(wr_device *device);

/* Whether kernels of other streams may be filling the stream's device. */
weir_status wr_others_are_busy(wr_stream *stream, bool *busy);
/* Whether all of weir's streams on the device are idle. */
weir_status wr_device_is_idle(wr_device *device, bool *idle);

/* For a device that nobody else is using: each stream, destroyed ones with work left included. */
void wr_streams_each(wr_device *device, void (*visit)(wr_stream *stream));

/* Keeps a stream's object and native stream from being reused. Fails if it is already going. */
static inline bool wr_stream_try_retain(wr_stream *stream)
{
    return wr_try_retain(&stream->references);
}

void wr_stream_release(wr_stream *stream);

#endif
