/* What the files of src/common/stream share, and nobody else uses. Each file calls only those that
 * are named before it here. */
#ifndef WR_STREAM_PRIVATE_H
#define WR_STREAM_PRIVATE_H

#include "common/stream/op.h"

enum {
    WR_STREAM_FLAGS = WEIR_STREAM_NONBLOCKING | WEIR_STREAM_EXCLUSIVE | WEIR_STREAM_HIGH_PRIORITY,
    WR_EVENT_FLAGS = WEIR_EVENT_TIMING | WEIR_EVENT_SLEEP,
    WR_NATIVE_KINDS = 4, /* two flags tell native streams apart, and two tell native events */
    WR_TRANSFER_IN = WR_MAX_DEVICES,
    WR_TRANSFER_OUT,
    WR_TRANSFERS
};

typedef struct wr_queue_table {
    pthread_mutex_t lock;
    struct wr_binding **buckets;
    size_t bucket_count, count;
} wr_queue_table;

typedef struct wr_device_streams {
    pthread_mutex_t lock;
    wr_list all;      /* by in_device; destroyed streams stay until their work is done */
    wr_list draining; /* those destroyed streams */
    size_t count;
    atomic_uint recording; /* of those streams */
    wr_stream *parked;     /* per-thread streams whose thread has exited */
    struct wr_native_stream *idle_natives[WR_NATIVE_KINDS];
    _Atomic(weir_stream) transfers[WR_TRANSFERS]; /* by the device that they copy from */

    wr_spin events_lock;
    wr_native_event *idle_events[WR_NATIVE_KINDS], *made_events;

    pthread_mutex_t null_lock;
    wr_list unjoined; /* blocking streams with work that the null stream has not waited for */
    _Atomic(uint64_t) null_work;
    wr_native_event *null_event; /* after the null stream's latest work */

    pthread_mutex_t defer_lock;
    wr_list deferring;     /* streams with deferred functions */
    wr_list left_deferred; /* the functions of streams that are gone; all are due */

    wr_queue_table queues;
} wr_device_streams;

/* Which of a device's streams a call covers. */
typedef enum wr_cover { WR_COVER_NULL, WR_COVER_THREAD, WR_COVER_DEVICE } wr_cover;

/* find.c */
weir_status wr_owner_refuse(wr_stream *stream);

/* native_event.c */
void wr_native_events_destroy(wr_device *device);
/* For an idle stream: its events so far are complete, and the backend is not to be asked again. */
void wr_stream_mark_settled(wr_stream *stream);

/* capture.c comes here, and has a header of its own. */

/* null.c: work on a stream goes between `before` and `after`; a wait or a query needs `cover`. */
weir_status wr_null_order(wr_stream *stream);
weir_status wr_null_note_work(wr_stream *stream);
void wr_null_forget(wr_stream *stream);
weir_status wr_stream_is_idle(wr_stream *stream, bool *idle);

static inline weir_status wr_null_before(wr_stream *stream)
{
    return wr_active->orders_null_stream ? WEIR_OK : wr_null_order(stream);
}

static inline weir_status wr_null_after(wr_stream *stream)
{
    return wr_active->orders_null_stream ? WEIR_OK : wr_null_note_work(stream);
}

static inline weir_status wr_null_cover(wr_stream *stream)
{
    return stream->order == WR_ORDER_NULL ? wr_null_before(stream) : WEIR_OK;
}

/* progress.c comes here, and has a header of its own. */

/* owner.c */
/* Arranges that this thread's streams become shared when it exits. */
weir_status wr_owner_enlist(void);
/* Where an enlisted thread keeps its own stream of a device. */
weir_stream *wr_owner_per_thread(int device);
bool wr_owner_covers(wr_cover cover, wr_stream *stream);

/* Enqueuing on another thread's stream makes it shared. */
static inline void wr_owner_note_work(wr_stream *stream)
{
    uint64_t owner = atomic_load_explicit(&stream->owner, memory_order_relaxed);

    if (WR_UNLIKELY(owner != WR_SHARED && owner != wr_self.id))
        atomic_store(&stream->owner, WR_SHARED);
}

/* stream.c */
weir_status wr_stream_borrow(wr_device *device, void *native, wr_order order, unsigned flags,
                             wr_stream **stream);
/* Finds a stream and retains it, for calls that wait. */
weir_status wr_stream_find_retained(weir_stream handle, wr_stream **stream);
/* For a stream whose handle has been revoked: one that is idle, and one that may not be. */
void wr_stream_retire(wr_stream *stream);
void wr_stream_retire_later(wr_stream *stream);
/* A second native stream, which stays with this one. */
weir_status wr_stream_stand_in(wr_stream *stream, void **native);
/* Retires those of the oldest `most` destroyed streams whose work is done. */
void wr_streams_reap(wr_device *device, size_t most);
weir_status wr_streams_open(wr_device *device);
void wr_streams_close(wr_device *device);

/* drain.c */
typedef weir_status wr_stream_visitor(wr_stream *stream, void *context);
weir_status wr_streams_visit(wr_device *device, wr_cover cover, wr_stream_visitor *visit,
                             void *context);
/* Whether the program's own capture holds any stream of the device that weir knows. */
bool wr_device_is_captured(wr_device *device);

/* submit.c */
weir_status wr_submit_configure(void);
void wr_submit_prepare(void);
weir_status wr_stream_wait_for(wr_stream *stream, wr_stream *other);

/* defer.c: `collect` moves functions that are due to a list of the caller's, who runs them once it
 * has released its streams. */
weir_status wr_deferred_collect(wr_stream *stream, wr_list *due);
weir_status wr_deferred_collect_all(wr_device *device, wr_cover cover, wr_list *due);
void wr_deferred_run(wr_list *due);
void wr_deferred_finish_all(weir_status (*sync)(wr_device *device));
void wr_deferred_leave(wr_stream *stream);

/* sync.c */
weir_status wr_stream_sync(weir_stream handle);
weir_status wr_device_sync(wr_device *device);

/* queue.c */
void wr_queues_forget(wr_stream *stream);
void wr_queues_destroy(wr_device *device);

#endif
