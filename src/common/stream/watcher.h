/* The points at which the race checker and the trace see the program. Each costs one branch when
 * both are off. They are called on the program's thread with none of weir's locks held, and
 * `wr_self` names the public call and its site. */
#ifndef WR_STREAM_WATCHER_H
#define WR_STREAM_WATCHER_H

#include "common/stream/op.h"

/* What the host waits for or asks about; one member is set. A stream may be the null stream. */
typedef struct wr_wait {
    wr_stream *stream;
    wr_event *event;
    wr_device *device;
    bool blocks; /* false for a query */
} wr_wait;

typedef struct wr_watcher {
    bool checks; /* so every launch on a backend that `observes` is given an observer */

    /* Calls op->run, unless it refuses the work. */
    weir_status (*submit)(wr_stream *stream, wr_op *op);
    /* Likewise wr_recording_by->submit. Each replay of the work then comes to `submit`. */
    weir_status (*record)(wr_stream *stream, wr_op *op, bool *taken);

    /* Around each wait and query that the program asked for. `done` says that all the work that
     * was enqueued before `wait_begin` has finished. */
    void *(*wait_begin)(const wr_wait *wait);
    void (*wait_end)(const wr_wait *wait, void *token, bool done);
    /* A wait for this thread's streams is done, by `waiter` or if that is NULL by the host. It also
     * covers those that have ended, which it could not visit. */
    void (*thread_covered)(wr_device *device, wr_stream *waiter);
    void (*thread_ended)(wr_device *device);
    /* Just before a deferred function runs: the host now knows that its work is done. */
    void (*deferred_due)(void *watch);

    /* Streams that existed before the watcher was set do not occur. A stream's work is done when
     * it ends, though the program may not know that. */
    void (*stream_began)(wr_stream *stream);
    void (*stream_named)(wr_stream *stream, const char *name);
    char *(*stream_name)(wr_stream *stream); /* a copy for the caller to free, or NULL */
    void (*stream_ended)(wr_stream *stream);
    void (*event_ended)(wr_event *event);

    /* Memory that comes and goes outside a stream; the rest are WR_OP_ALLOC and WR_OP_FREE.
     * weir_free has waited for the devices that reach the memory by then, and has not yet released
     * it. */
    void (*memory_began)(const struct wr_extent *extent);
    void (*memory_ended)(const struct wr_extent *extent);
    /* A call was refused because `ptr` is in a pool but not allocated, or is known to be freed. */
    void (*gap_used)(const void *ptr, size_t size);
    /* The program frees memory while the process exits, which releases nothing. */
    void (*freed_at_exit)(const void *ptr);

    /* The stack of the call in progress, for wr_self.replayed_stack. It lasts, and may be NULL. */
    struct wr_stack *(*call_stack)(void);
} wr_watcher;

/* Set by wr_watch_layer's `start` and cleared by its `stop`; every entry is filled. */
extern const wr_watcher *wr_watching;

static inline void *wr_watch_wait_begin(const wr_wait *wait)
{
    return WR_UNLIKELY(wr_watching != NULL) ? wr_watching->wait_begin(wait) : NULL;
}

static inline void wr_watch_wait_end(const wr_wait *wait, void *token, bool done)
{
    if (WR_UNLIKELY(wr_watching != NULL))
        wr_watching->wait_end(wait, token, done);
}

static inline void wr_watch_free_at_exit(const void *ptr)
{
    if (wr_watching != NULL)
        wr_watching->freed_at_exit(ptr);
}

#endif
