/* Two threads do the streams' work: one runs the callbacks, one at a time as the CUDA driver does,
 * and the other all the rest. Streams take turns in no fixed order. */
#include "graph.h"

#include <stdlib.h>

/* What fits behind a held stream on CUDA; the next call blocks. */
enum { QUEUE_DEPTH = 1021 };

typedef struct worker {
    bool takes_callbacks, started;
    size_t pending;
    pthread_cond_t wake;
} worker;

static worker workers[] = {{.wake = PTHREAD_COND_INITIALIZER},
                           {.takes_callbacks = true, .wake = PTHREAD_COND_INITIALIZER}};
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;
static TAILQ_HEAD(, sim_stream) busy = TAILQ_HEAD_INITIALIZER(busy);
static uint64_t latest;

uint64_t sim_latest(void)
{
    return latest;
}

void sim_await_progress(void)
{
    pthread_cond_wait(&progress, &sim_lock);
}

void sim_announce_progress(void)
{
    pthread_cond_broadcast(&progress);
}

bool sim_reached(const sim_stream *stream, uint64_t number)
{
    return STAILQ_EMPTY(&stream->ops) || STAILQ_FIRST(&stream->ops)->number > number;
}

static sim_stream *first_behind(const sim_context *context, uint64_t number, bool nonblocking_too)
{
    for (sim_stream *stream = TAILQ_FIRST(&busy); stream; stream = TAILQ_NEXT(stream, in_busy))
        if (stream->object.context == context && (nonblocking_too || !stream->nonblocking) &&
            !sim_reached(stream, number))
            return stream;
    return NULL;
}

bool sim_all_reached(const sim_context *context, uint64_t number)
{
    return !first_behind(context, number, true);
}

bool sim_holds_only_records(const sim_stream *stream)
{
    for (const sim_op *op = STAILQ_FIRST(&stream->ops); op; op = STAILQ_NEXT(op, in_stream))
        if (!op->is_record)
            return false;
    return true;
}

bool sim_covered(const sim_stream *stream, uint64_t number)
{
    const sim_context *context = stream->object.context;

    if (stream == context->null_stream)
        return !first_behind(context, number, false);
    if (sim_reached(stream, number))
        return true;
    /* On CUDA it is a record's event that waits for the legacy stream, and not its stream. */
    return !sim_is_amd() && !stream->nonblocking && sim_holds_only_records(stream) &&
           !sim_reached(context->null_stream, STAILQ_FIRST(&stream->ops)->number);
}

/* HIP waits for one stream after another, under that stream's lock. */
static void await_locked(sim_stream *stream, uint64_t number)
{
    stream->locking_waits++;
    while (!sim_reached(stream, number))
        sim_await_progress();
    stream->locking_waits--;
    sim_announce_progress();
}

static int await_all(const sim_context *context, bool nonblocking_too)
{
    uint64_t number = latest;

    for (sim_stream *stream; (stream = first_behind(context, number, nonblocking_too));)
        await_locked(stream, number);
    return context->fault;
}

int sim_await_stream(sim_stream *stream)
{
    const sim_context *context = stream->object.context;

    if (stream == context->null_stream)
        return await_all(context, false);
    if (sim_is_amd())
        await_locked(stream, latest);
    else
        for (uint64_t number = latest; !sim_covered(stream, number);)
            sim_await_progress();
    return context->fault;
}

int sim_drain(const sim_context *context)
{
    return await_all(context, true);
}

/* The legacy-stream rule is in the last two lines. */
static bool can_start(const sim_stream *stream, const sim_op *op)
{
    const sim_stream *null_stream = stream->object.context->null_stream;

    if (stream->running || (op->after && !sim_reached(op->after, op->after_number)))
        return false;
    if (stream == null_stream)
        return sim_covered(stream, op->number - 1);
    return stream->nonblocking || sim_reached(null_stream, op->number);
}

static sim_stream *pick(const worker *self)
{
    for (sim_stream *stream = TAILQ_FIRST(&busy); stream; stream = TAILQ_NEXT(stream, in_busy)) {
        const sim_op *op = STAILQ_FIRST(&stream->ops);

        if (op->is_callback == self->takes_callbacks && can_start(stream, op))
            return stream;
    }
    return NULL;
}

static void run_next(worker *self, sim_stream *stream)
{
    sim_op *op = STAILQ_FIRST(&stream->ops);

    if (op->run && !stream->object.context->fault) {
        stream->running = true;
        pthread_mutex_unlock(&sim_lock);
        op->run(op);
        pthread_mutex_lock(&sim_lock);
        stream->running = false;
    }
    if (op->finish)
        op->finish(op);
    STAILQ_REMOVE_HEAD(&stream->ops, in_stream);
    stream->room_taken -= op->takes_room;
    self->pending--;
    free(op);

    TAILQ_REMOVE(&busy, stream, in_busy);
    if (!STAILQ_EMPTY(&stream->ops))
        TAILQ_INSERT_TAIL(&busy, stream, in_busy);
    if (workers[!self->takes_callbacks].pending > 0)
        pthread_cond_signal(&workers[!self->takes_callbacks].wake);
    sim_announce_progress();
}

static void *work(void *data)
{
    worker *self = data;

    sim_in_callback = self->takes_callbacks;
    pthread_mutex_lock(&sim_lock);
    for (;;) {
        sim_stream *stream = pick(self);

        if (stream)
            run_next(self, stream);
        else
            pthread_cond_wait(&self->wake, &sim_lock);
    }
    return NULL;
}

uint64_t sim_submit(sim_stream *stream, sim_op *op)
{
    worker *taker = &workers[op->is_callback];
    pthread_t thread;

    if (!taker->started &&
        (pthread_create(&thread, NULL, work, taker) != 0 || pthread_detach(thread) != 0))
        sim_trap("the double cannot start its thread");
    taker->started = true;
    op->takes_room &= !sim_replaying;
    while (op->takes_room && stream->room_taken >= QUEUE_DEPTH)
        sim_await_progress();

    /* The stream that came last goes first, which shows a missing wait. */
    if (STAILQ_EMPTY(&stream->ops))
        TAILQ_INSERT_HEAD(&busy, stream, in_busy);
    op->number = ++latest;
    STAILQ_INSERT_TAIL(&stream->ops, op, in_stream);
    stream->room_taken += op->takes_room;
    taker->pending++;
    pthread_cond_signal(&taker->wake);
    return latest;
}
