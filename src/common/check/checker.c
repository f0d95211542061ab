/* Turns streams, events and waits into order. */
#include "common/base/thread.h"
#include "common/check/options.h"
#include "common/check/private.h"

#include <stdio.h>
#include <unistd.h>

static _Atomic(pid_t) checked_process;

void wr_check_start(bool abort_at_first)
{
    wr_stacks_start();
    wr_findings_set_abort(abort_at_first);
    atomic_store(&checked_process, getpid());
}

void wr_check_stop(void)
{
    wr_check_lock();
    wr_signals_reset();
    wr_declared_reset();
    wr_order_finish();
    wr_history_prune();
    wr_allocations_reset();
    wr_order_reset();
    wr_check_unlock();
}

static void fail_exit(int status, void *unused)
{
    (void)unused;
    if (status == 0) {
        (void)fflush(NULL);
        _exit(wr_check_exit_status());
    }
}

/* A destructor, so that it follows the program's exit handlers and does not depend on weir still
 * running. A forked child has only a copy of its parent's figures. */
__attribute__((destructor)) static void summarise(void)
{
    if (atomic_load(&checked_process) != getpid())
        return;
    wr_check_leaks();
    wr_check_lock();
    uint64_t operations = wr_operation_count();
    bool work_is_pending = wr_oldest_open_time() != UINT64_MAX;
    wr_check_unlock();
    if (operations != 0)
        wr_findings_summarise(operations, work_is_pending);
    /* A handler that is added now runs after the other libraries' destructors. */
    if (wr_check_exit_status() != 0 && wr_findings_count() != 0 && on_exit(fail_exit, NULL) != 0)
        fail_exit(0, NULL);
}

void wr_check_stream_began(wr_watched_stream *watched, const wr_label *label)
{
    wr_check_lock();
    watched->sequence = wr_sequence_attach(watched->stream, label);
    wr_check_unlock();
}

void wr_check_stream_named(wr_watched_stream *watched, const char *name)
{
    wr_check_lock();
    if (watched->sequence != NULL)
        wr_sequence_set_name(watched->sequence, name);
    wr_check_unlock();
}

void wr_check_stream_ended(wr_watched_stream *watched)
{
    wr_check_lock();
    if (watched->sequence != NULL)
        wr_sequence_detach(watched->sequence, atomic_load(&watched->stream->owner));
    wr_check_unlock();
}

void wr_check_event_ended(wr_watched_event *watched)
{
    wr_check_lock();
    wr_clock_release(watched->clock);
    wr_check_unlock();
}

static wr_clock *stream_clock(const wr_watched_stream *watched)
{
    wr_sequence *sequence = wr_sequence_of(watched);

    return sequence != NULL ? wr_sequence_clock(sequence) : NULL;
}

static wr_clock *event_clock(const wr_watched_event *watched)
{
    return watched != NULL ? wr_clock_retain(watched->clock) : NULL;
}

/* For work that was enqueued and touches no memory that the checker knows of. */
static void put_in_order(const wr_work *work)
{
    wr_sequence *sequence = wr_sequence_of(work->watched.stream);
    wr_watched_event *event = work->watched.event;
    wr_clock *spent;

    wr_sequence_advance(sequence, work->op->kind);
    if (work->op->kind == WR_OP_RECORD && event != NULL) {
        spent = event->clock;
        event->clock = wr_sequence_clock(sequence);
    } else {
        spent = event != NULL ? event_clock(event) : stream_clock(work->watched.other);
        wr_sequence_wait(sequence, spent);
    }
    wr_clock_release(spent);
}

static weir_status check_defer(const wr_work *work, wr_pass_on *run)
{
    wr_check_lock();
    wr_sequence_advance(wr_sequence_of(work->watched.stream), WR_OP_DEFER);
    work->op->function.watch = stream_clock(work->watched.stream);
    wr_check_unlock();

    weir_status status = run(work);
    if (status != WEIR_OK)
        wr_check_wait_end(work->op->function.watch, false);
    return status;
}

weir_status wr_check_submit(const wr_work *work, wr_pass_on *run)
{
    if (wr_sequence_of(work->watched.stream) == NULL)
        return run(work);

    wr_signal_receive(NULL);
    switch (work->op->kind) {
    case WR_OP_COPY:
    case WR_OP_FILL:
        return wr_check_copy(work, run);
    case WR_OP_LAUNCH:
        if (wr_active->kernels->observes)
            return wr_check_launch(work, run);
        break;
    case WR_OP_CALLBACK:
        return wr_check_callback(work, run);
    case WR_OP_ALLOC:
        return wr_check_alloc_async(work, run);
    case WR_OP_FREE:
        return wr_check_free_async(work, run);
    case WR_OP_DEFER:
        return check_defer(work, run);
    case WR_OP_ACCESS:
        return wr_check_declare(work->op->range.ptr, work->op->bytes, work->op->range.access,
                                work->watched.stream);
    default:
        break;
    }
    WR_TRY(run(work));
    wr_check_lock();
    put_in_order(work);
    wr_check_unlock();
    return WEIR_OK;
}

/* The host's part of a call happens when it is recorded, and the stream's at each replay. */
weir_status wr_check_record(wr_stream *stream, wr_op *op, bool *taken)
{
    wr_signal_receive(NULL);
    if ((op->kind == WR_OP_COPY || op->kind == WR_OP_FILL) && !op->completes)
        WR_TRY(wr_check_copy(&(wr_work){.op = op}, NULL));
    WR_TRY(wr_recording_by->submit(stream, op, taken));
    if (*taken && op->kind == WR_OP_ALLOC && op->memory->kind == WEIR_MEMORY_PINNED)
        wr_poison_pool_block(stream, op->memory);
    return WEIR_OK;
}

wr_clock *wr_check_wait_begin(const wr_wait *wait, const wr_subjects *watched)
{
    wr_check_lock();
    wr_clock *covered = wait->stream != NULL  ? stream_clock(watched->stream)
                        : wait->event != NULL ? event_clock(watched->event)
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

void wr_check_thread_covered(const wr_device *device, const wr_watched_stream *waiter)
{
    wr_sequence *sequence = wr_sequence_of(waiter);

    wr_check_lock();
    wr_clock *ended = wr_ended_streams_clock(device->index);
    if (sequence == NULL) {
        wr_host_learn(ended);
    } else if (ended != NULL) {
        wr_sequence_advance(sequence, WR_OP_WAIT_STREAM);
        wr_sequence_wait(sequence, ended);
    }
    wr_clock_release(ended);
    wr_check_unlock();
}

void wr_check_thread_ended(const wr_device *device)
{
    wr_check_lock();
    wr_ended_streams_share(device->index);
    wr_check_unlock();
}
