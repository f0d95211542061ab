/* The host backend's streams and events, as its own files see them. */
#ifndef WR_HOST_QUEUE_PRIVATE_H
#define WR_HOST_QUEUE_PRIVATE_H

#include "common/backend.h"
#include "common/base/handle.h"
#include "common/base/list.h"
#include "host/queue.h"

typedef struct wr_host_task {
    struct wr_host_task *next;
    struct wr_host_stream *stream;
    wr_host_work *work;             /* NULL for a wait */
    struct wr_host_stream *awaited; /* until it has finished `until` tasks */
    uint64_t until;
    uint64_t sync_round; /* its device's, when it was submitted */
    size_t capacity;
    _Alignas(WR_CACHE_LINE) unsigned char payload[];
} wr_host_task;

/* Its handle is the native stream. */
typedef struct wr_host_stream {
    _Alignas(WR_CACHE_LINE) wr_slot slot;
    int device;
    bool nonblocking;
    _Atomic(uint64_t) submitted, finished; /* counts of tasks */

    pthread_mutex_t lock;
    pthread_cond_t progressed;
    uint64_t soonest_wanted;    /* by a sleeping thread or a parked stream */
    wr_host_task *first, *last; /* a stream with tasks is ready, running or parked */
    wr_host_task *spares;
    unsigned spare_count;
    bool counted_busy; /* in its device's list */
    wr_list parked;    /* streams that wait for this one, soonest first */

    struct wr_host_stream *next_ready;
    wr_list in_parked;
    uint64_t parked_until;
    struct wr_host_stream *next_busy;
    uint64_t jitter_state;
} wr_host_stream;

/* queue.c */
/* Held for reading by each running task but a callback, so a writer has device memory to itself. */
extern pthread_rwlock_t wr_host_memory_in_use;

void wr_host_queues_start(bool jitter, uint64_t seed);
weir_status wr_host_device_open(int device);
void wr_host_device_close(int device);
weir_status wr_host_stream_create(int device, unsigned flags, void **native);
weir_status wr_host_stream_destroy(int device, void *native);
weir_status wr_host_stream_inspect(int device, void *native, bool *nonblocking);
weir_status wr_host_stream_sync(int device, void *native);
weir_status wr_host_stream_query(int device, void *native, bool *done);
weir_status wr_host_device_sync(int index);

weir_status wr_host_stream_find(int device, void *native, wr_host_stream **stream);
/* Each is about the moment when `other` or `stream` has finished `count` tasks. */
weir_status wr_host_stream_follow(int device, void *native, wr_host_stream *other, uint64_t count);
weir_status wr_host_stream_await(wr_host_stream *stream, uint64_t count);
weir_status wr_host_stream_has_reached(wr_host_stream *stream, uint64_t count, bool *done);
/* Runs a stream's tasks until it is empty or must wait. */
void wr_host_stream_run(wr_host_stream *stream);

/* workers.c */
void wr_host_workers_start(void (*run)(wr_host_stream *stream));
void wr_host_workers_stop(void);
/* If no thread can be had and the caller `may_run` tasks, it does the work itself. */
void wr_host_workers_schedule(wr_host_stream *stream, bool may_run);

/* event.c */
weir_status wr_host_event_create(int device, unsigned flags, void **event);
weir_status wr_host_event_destroy(int device, void *event);
weir_status wr_host_event_record(int device, void *event, void *stream);
weir_status wr_host_event_sync(int device, void *event, bool sleep);
weir_status wr_host_event_query(int device, void *event, bool *done);
weir_status wr_host_event_elapsed(int device, void *start, void *stop, double *milliseconds);
weir_status wr_host_stream_wait(int device, void *stream, void *event);

#endif
