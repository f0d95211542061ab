/* Tickets: a cheap way to learn later that a stream has passed a point.
 *
 * Taking a ticket makes no vendor call. It leaves a fence (an event record) owed, which is placed
 * before the stream's next work, or when somebody polls. Any number of tickets taken in between
 * share that fence, and a wait for the stream can stand in for it. */
#ifndef WR_STREAM_PROGRESS_H
#define WR_STREAM_PROGRESS_H

#include "common/stream/stream.h"

/* Stands for all work enqueued on the stream so far. Tickets never decrease. */
static inline uint64_t wr_progress_ticket(wr_stream *stream)
{
    wr_progress *progress = &stream->progress;
    uint64_t ticket = atomic_load(&progress->issued) + 1;
    uint64_t wanted = atomic_load_explicit(&progress->wanted, memory_order_relaxed);

    while (wanted < ticket && !atomic_compare_exchange_weak(&progress->wanted, &wanted, ticket))
        continue;
    return ticket;
}

/* As of the latest poll. */
static inline bool wr_progress_reached(wr_stream *stream, uint64_t ticket)
{
    return atomic_load_explicit(&stream->progress.reached, memory_order_acquire) >= ticket;
}

weir_status wr_progress_place_fence(wr_stream *stream);

static inline bool wr_progress_owes_fence(wr_progress *progress)
{
    return atomic_load_explicit(&progress->wanted, memory_order_relaxed) >
           atomic_load_explicit(&progress->placed, memory_order_acquire);
}

/* Places the fence, if one is owed. */
static inline weir_status wr_progress_settle(wr_stream *stream)
{
    if (WR_LIKELY(!wr_progress_owes_fence(&stream->progress)))
        return WEIR_OK;
    return wr_progress_place_fence(stream);
}

/* Waits for a stream that owes a fence, and with that pays it. */
weir_status wr_progress_await(wr_stream *stream);

/* Asks the backend how far the stream has got. It does not wait. */
weir_status wr_progress_poll(wr_stream *stream);

/* For a stream that is new, and for one that has finished. */
void wr_progress_init(wr_progress *progress);
void wr_progress_clear(wr_progress *progress);

#endif
