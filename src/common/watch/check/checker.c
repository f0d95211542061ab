/* Turns streams, events and waits into order. */
#include "common/base/thread.h"
#include "common/watch/check/private.h"

#include <unistd.h>

#define EXIT_PATIENCE_NS UINT64_C(2000000000)

static _Atomic(pid_t) checked_process;

void wr_check_start(bool abort_at_first)
{
    wr_findings_set_abort(abort_at_first);
    atomic_store(&checked_process, getpid());
}

void wr_check_stop(void)
{
    wr_check_lock();
    wr_declared_reset();
    wr_order_finish();
    wr_history_prune();
    wr_blocks_reset();
    wr_order_reset();
    wr_check_unlock();
}

void wr_check_exiting(void)
{
    uint64_t deadline = wr_clock_ns() + EXIT_PATIENCE_NS;

    for (unsigned round = 0; wr_clock_ns() < deadline; wr_backoff(&round)) {
        wr_check_lock();
        bool judged = wr_oldest_open_time() == UINT64_MAX;
        wr_check_unlock();
        if (judged)
            break;
    }
}

/* A destructor, so that it follows the program's exit handlers and does not depend on weir still
 * running. A forked child has only a copy of its parent's figures. */
__attribute__((destructor)) static void summarise(void)
{
    if (atomic_load(&checked_process) != getpid())
        return;
    wr_check_lock();
    uint64_t operations = wr_operation_count();
    wr_check_unlock();
    if (operations != 0)
        wr_findings_summarise(operations);
}

void wr_check_stream_began(wr_watched_stream *watched, const wr_label *label)
{
    wr_check_lock();
    watched->line = wr_line_attach(watched->stream, label);
    wr_check_unlock();
}

void wr_check_stream_named(wr_watched_stream *watched, const char *name)
{
    wr_check_lock();
    if (watched->line != NULL)
        wr_line_set_name(watched->line, name);
    wr_check_unlock();
}

void wr_check_stream_ended(wr_watched_stream *watched)
{
    wr_check_lock();
    if (watched->line != NULL)
        wr_line_detach(watched->line);
    wr_check_unlock();
}

void wr_check_event_ended(wr_watched_event *watched)
{
    wr_check_lock();
    wr_clock_release(watched->clock);
    wr_check_unlock();
}

static wr_clock *stream_clock(const wr_stream *stream)
{
    wr_line *line = wr_line_of(stream);

    return line != NULL ? wr_line_clock(line) : NULL;
}

static wr_clock *event_clock(const wr_event *event)
{
    const wr_watched_event *watched = event->watch;

    return watched != NULL ? wr_clock_retain(watched->clock) : NULL;
}

/* For work that was enqueued and touches no memory that the checker knows of. */
static void put_in_order(wr_line *line, const wr_op *op)
{
    wr_clock *spent = NULL;

    wr_line_advance(line);
    if (op->kind == WR_OP_RECORD && op->event->watch != NULL) {
        wr_watched_event *event = op->event->watch;

        spent = event->clock;
        event->clock = wr_line_clock(line);
    } else if (op->kind == WR_OP_WAIT_EVENT || op->kind == WR_OP_WAIT_STREAM) {
        spent = op->kind == WR_OP_WAIT_EVENT ? event_clock(op->event) : stream_clock(op->other);
        wr_line_wait(line, spent);
    }
    wr_clock_release(spent);
}

static weir_status check_defer(wr_stream *stream, wr_op *op, wr_runner *run)
{
    wr_check_lock();
    wr_line_advance(wr_line_of(stream));
    op->deferred_watch = stream_clock(stream);
    wr_check_unlock();

    weir_status status = run(stream, op);
    if (status != WEIR_OK)
        wr_check_wait_end(op->deferred_watch, false);
    return status;
}

weir_status wr_check_submit(wr_stream *stream, wr_op *op, wr_runner *run)
{
    if (wr_line_of(stream) == NULL)
        return run(stream, op);

    switch (op->kind) {
    case WR_OP_COPY:
    case WR_OP_FILL:
        return wr_check_copy(stream, op, run);
    case WR_OP_LAUNCH:
        if (wr_active->kernels->observes)
            return wr_check_launch(stream, op, run);
        break;
    case WR_OP_ALLOC:
        return wr_check_alloc_async(stream, op, run);
    case WR_OP_FREE:
        return wr_check_free_async(stream, op, run);
    case WR_OP_DEFER:
        return check_defer(stream, op, run);
    default:
        break;
    }
    WR_TRY(run(stream, op));
    wr_check_lock();
    put_in_order(wr_line_of(stream), op);
    wr_check_unlock();
    return WEIR_OK;
}

wr_clock *wr_check_wait_begin(const wr_wait *wait)
{
    wr_check_lock();
    wr_clock *covered = wait->stream != NULL  ? stream_clock(wait->stream)
                        : wait->event != NULL ? event_clock(wait->event)
                                              : wr_device_clock(wait->device->index);
    wr_check_unlock();
    return covered;
}

void wr_check_wait_end(wr_clock *covered, bool done)
{
    if (covered == NULL)
        return;
    wr_check_lock();
    if (done)
        wr_host_learn(covered);
    wr_clock_release(covered);
    wr_check_unlock();
}
