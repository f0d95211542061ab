/* The one path that all enqueued work takes. A public call checks its arguments, finds its stream
 * with wr_stream_find_for_work, describes the work and submits it. Empty work is never submitted.
 */
#ifndef WR_STREAM_OP_H
#define WR_STREAM_OP_H

#include "common/base/error.h"
#include "common/kernel_ops.h"
#include "common/memory/extent.h"
#include "common/stream/event.h"
#include "common/stream/progress.h"

typedef enum wr_op_kind {
    WR_OP_COPY,
    WR_OP_FILL,
    WR_OP_PREFETCH,
    WR_OP_LAUNCH,
    WR_OP_CALLBACK,
    WR_OP_RECORD,
    WR_OP_WAIT_EVENT,
    WR_OP_WAIT_STREAM,
    /* From here on, operations take a place in the order but give the backend no work. */
    WR_OP_DEFER,
    WR_OP_ALLOC,
    WR_OP_FREE
} wr_op_kind;

/* Embed it as the first member of a struct that holds whatever else `run` needs. Everything that it
 * points to lives only for the call. */
typedef struct wr_op {
    wr_op_kind kind;
    /* Gives the work to the backend, in as many steps as it takes. It may call wr_stream_drain and
     * the staging functions, but not wr_submit. */
    weir_status (*run)(struct wr_op *op, wr_stream *stream);
    const char *route; /* a string constant for the trace, or NULL; `run` may set it */
    size_t bytes;
    /* The call promises that the work is complete when it returns (a pageable destination), so the
     * program may rely on that. Set before submitting. */
    bool completes;
    /* The source is read during the call, whatever its kind (weir_upload_async). */
    bool reads_now;

    union {
        /* As the caller gave them, so some may be empty; exactly one list is set. A fill has no
         * `src`. Pageable memory is touched during the call, and all other memory by the stream. */
        struct {
            const weir_copy *flat;
            const weir_copy3d *boxes;
            size_t count;
        } copy;
        struct {
            const char *name;
            wr_launch *launch; /* the watcher may set its observer */
        } kernel;
        wr_event *event;
        wr_stream *other;
        void *deferred_watch; /* the watcher sets it before `run`, for its `deferred_due` */
        wr_extent memory;     /* an allocation's is set by `run` */
    };
} wr_op;

/* False while work needs only to be run: nothing watches or blocks it, and the backend orders the
 * null stream itself. */
extern bool wr_submit_has_more_to_do;

weir_status wr_submit_fully(wr_stream *stream, wr_op *op);

/* Whether submitting would do nothing but run the work. The calls that are timed against the
 * vendor's ask first, to save describing it. */
WR_INLINE bool wr_submit_would_only_run(wr_stream *stream, wr_op_kind kind)
{
    uint64_t owner = atomic_load_explicit(&stream->owner, memory_order_relaxed);

    return WR_LIKELY(!wr_submit_has_more_to_do && (owner == wr_self.id || owner == WR_SHARED) &&
                     (kind >= WR_OP_DEFER || !wr_progress_owes_fence(&stream->progress)) &&
                     atomic_load_explicit(&wr_lost_devices, memory_order_relaxed) == 0);
}

/* Applies ownership and the null-stream rule, shows the work to the watcher, and runs it. */
WR_INLINE weir_status wr_submit(wr_stream *stream, wr_op *op)
{
    weir_status (*run)(wr_op *, wr_stream *) = op->run; /* read here, it is a direct call */

    return wr_submit_would_only_run(stream, op->kind) ? run(op, stream)
                                                      : wr_submit_fully(stream, op);
}

#endif
