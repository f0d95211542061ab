/* The one path that all enqueued work takes. A public call checks its arguments, finds its stream
 * with wr_stream_find_for_work, describes the work and submits it. Empty work is never submitted.
 */
#ifndef WR_STREAM_OP_H
#define WR_STREAM_OP_H

#include "common/base/error.h"
#include "common/base/thread.h"
#include "common/stream/enqueue.h"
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
    WR_OP_FREE,
    WR_OP_ACCESS
} wr_op_kind;

static inline bool wr_op_is_work(wr_op_kind kind)
{
    return kind < WR_OP_DEFER;
}

/* Whether an operation stands in the null-stream rule. Of those that are no work, two place a fence
 * at once: a deferred function, so that every wait for its stream covers it, and a free in the null
 * stream, whose block may pass from one blocking stream to another. A declared access stands for
 * other code's work. */
static inline bool wr_op_takes_null_order(wr_op_kind kind, wr_order order)
{
    return kind != WR_OP_ALLOC && (kind != WR_OP_FREE || order == WR_ORDER_NULL);
}

/* All that a call asks for, as plain data. What it points to lives only for the call. */
typedef struct wr_op {
    wr_op_kind kind;
    /* The call promises that the work is complete when it returns (a pageable destination), so the
     * program may rely on that. */
    bool completes;
    /* The source is read during the call, whatever its kind (weir_upload_async). */
    bool reads_now;
    /* The vendor's own capture would replay it rightly, or else `run` refuses it there. */
    bool capturable;
    /* The route, which turns the operation into commands. It may wait for the stream and take
     * staging memory, but not submit. */
    weir_status (*run)(struct wr_op *op, wr_stream *stream);
    const char *route; /* a string constant for the trace, or NULL; `run` may set it */
    size_t bytes;

    union {
        /* As the caller gave them, so some may be empty; exactly one list is set. A fill has no
         * `src`. Pageable memory is touched during the call, and all other memory by the stream. */
        struct {
            const weir_copy *flat;
            const weir_copy3d *boxes;
            size_t count;
            union { /* what the checks found */
                const struct wr_transfer *transfer;
                const struct wr_batch *batch;
                const struct wr_fill *fill;
                struct wr_table *table;
            };
        } copy;
        struct {
            const char *name;
            wr_launch *launch; /* the watcher may set its observer */
            struct wr_kernel *kernel;
        } kernel;
        struct {
            weir_callback fn;
            void *data;
            void *watch; /* for a deferred one, the watcher sets it before `run` */
        } function;
        struct {
            const void *ptr; /* to `bytes` bytes */
            union {
                int to_device;   /* of a prefetch */
                unsigned access; /* that was declared */
            };
        } range;
        struct {
            struct wr_extent *memory; /* an allocation's address is set by `run` */
            struct wr_slab_map *slab; /* of a pool block that is freed */
        };
        wr_event *event;
        wr_stream *other;
        void *graph; /* the vendor's, launched only while nothing watches */
    };
} wr_op;

/* False while work needs only to be run: nothing watches or blocks it, and the backend orders the
 * null stream itself. */
extern bool wr_submit_has_more_to_do;

weir_status wr_submit_fully(wr_stream *stream, wr_op *op);

static inline void wr_call_back(weir_callback fn, void *data)
{
    wr_self.in_callback = true;
    fn(data);
    wr_self.in_callback = false;
}

/* Applies ownership and the null-stream rule, shows the work to the watcher, and runs it. */
WR_INLINE weir_status wr_submit(wr_stream *stream, wr_op *op)
{
    weir_status (*run)(wr_op *, wr_stream *) = op->run; /* read here, it is a direct call */
    bool is_work = wr_op_is_work(op->kind);
    uint64_t owner = atomic_load_explicit(&stream->owner, memory_order_relaxed);
    unsigned state = atomic_load_explicit(&stream->state, memory_order_relaxed);

    if (WR_UNLIKELY(state & WR_STATE_RECORDING))
        return wr_submit_fully(stream, op);
    if (state & (op->capturable ? WR_STATE_NULL : WR_STATE_NULL | WR_STATE_CAPTURABLE))
        WR_TRY(wr_stream_check_wait(stream));
    if (WR_LIKELY(!wr_submit_has_more_to_do && (owner == wr_self.id || owner == WR_SHARED) &&
                  (!is_work || !wr_progress_owes_fence(&stream->progress)) &&
                  atomic_load_explicit(&wr_lost_devices, memory_order_relaxed) == 0))
        return run(op, stream);
    return wr_submit_fully(stream, op);
}

#endif
