#include "common/stream/progress.h"

#include "common/base/error.h"
#include "common/stream/private.h"

/* A stream that nobody polls looks at its own fences this often, so that they do not pile up. */
enum { FENCES_BETWEEN_POLLS = 32 };

void wr_progress_init(wr_progress *progress)
{
    atomic_store(&progress->wanted, 0);
    atomic_store(&progress->issued, 0);
    atomic_store(&progress->placed, 0);
    atomic_store(&progress->reached, 0);
    progress->oldest = NULL;
    progress->newest = NULL;
    progress->pending = 0;
    pthread_mutex_init(&progress->lock, NULL);
}

static void reach(wr_progress *progress, uint64_t ticket)
{
    while (progress->oldest != NULL && progress->oldest->ticket <= ticket) {
        wr_native_event *fence = progress->oldest;
        progress->oldest = fence->next;
        progress->pending--;
        wr_native_event_release(fence);
    }
    if (progress->oldest == NULL)
        progress->newest = NULL;
    atomic_store_explicit(&progress->reached, ticket, memory_order_release);
}

void wr_progress_clear(wr_progress *progress)
{
    reach(progress, UINT64_MAX);
    pthread_mutex_destroy(&progress->lock);
}

static weir_status ask(wr_progress *progress, const wr_native_event *fence, bool *done)
{
    WR_TRY(wr_active->event_query(fence->device->index, fence->native, done));
    if (*done)
        reach(progress, fence->ticket);
    return WEIR_OK;
}

static weir_status poll_fences(wr_progress *progress)
{
    bool done = false;

    if (progress->newest != NULL)
        WR_TRY(ask(progress, progress->newest, &done));
    for (done = true; done && progress->oldest != progress->newest;)
        WR_TRY(ask(progress, progress->oldest, &done));
    return WEIR_OK;
}

static weir_status record_fence(wr_stream *stream, uint64_t ticket)
{
    wr_progress *progress = &stream->progress;
    wr_native_event *fence = NULL;

    WR_TRY(wr_null_before(stream));
    WR_TRY(wr_native_event_take(stream->device, 0, &fence));
    weir_status status = wr_stream_record(stream, fence);
    if (status != WEIR_OK) {
        wr_native_event_release(fence);
        return status;
    }
    fence->ticket = ticket;
    if (progress->newest != NULL)
        progress->newest->next = fence;
    else
        progress->oldest = fence;
    progress->newest = fence;
    progress->pending++;
    return wr_null_after(stream);
}

/* Whether a fence placed now would have nothing to wait for. On a blocking stream it would also
 * follow the null stream, which a query of the stream alone leaves out. */
static weir_status is_clear(wr_stream *stream, bool *clear)
{
    WR_TRY(wr_stream_is_idle(stream, clear));
    if (*clear && stream->order == WR_ORDER_BLOCKING)
        WR_TRY(wr_stream_is_idle(stream->device->null_stream, clear));
    return WEIR_OK;
}

/* A new fence takes a moment even on an idle stream, so a poll asks first. */
static weir_status pay_fence(wr_stream *stream, bool unless_clear)
{
    wr_progress *progress = &stream->progress;
    bool clear = false;

    if (atomic_load(&progress->wanted) <= atomic_load(&progress->placed))
        return WEIR_OK;
    /* Counted before the backend is called: a ticket taken from now on needs a later fence. */
    uint64_t ticket = atomic_fetch_add(&progress->issued, 1) + 1;
    if (unless_clear)
        WR_TRY(is_clear(stream, &clear));
    if (clear)
        reach(progress, ticket);
    else
        WR_TRY(record_fence(stream, ticket));
    atomic_store_explicit(&progress->placed, ticket, memory_order_release);
    return WEIR_OK;
}

weir_status wr_progress_place_fence(wr_stream *stream)
{
    wr_progress *progress = &stream->progress;
    weir_status status = WEIR_OK;

    pthread_mutex_lock(&progress->lock);
    if (progress->pending % FENCES_BETWEEN_POLLS == 0)
        status = poll_fences(progress);
    if (status == WEIR_OK)
        status = pay_fence(stream, false);
    pthread_mutex_unlock(&progress->lock);
    return status;
}

/* A fence would cost a tenth of a small copy and its wait. Only a blocking stream needs one: its
 * tickets also stand for the null stream's work, which a wait for it alone can leave out. */
weir_status wr_progress_await(wr_stream *stream)
{
    wr_progress *progress = &stream->progress;

    if (stream->order == WR_ORDER_BLOCKING) {
        WR_TRY(wr_progress_place_fence(stream));
        return wr_active->stream_sync(stream->device->index, stream->native);
    }
    /* The fence stays owed meanwhile, so another thread's work or poll places a later one. */
    uint64_t ticket = atomic_fetch_add(&progress->issued, 1) + 1;
    WR_TRY(wr_null_cover(stream));
    WR_TRY(wr_active->stream_sync(stream->device->index, stream->native));

    pthread_mutex_lock(&progress->lock);
    if (atomic_load(&progress->reached) < ticket)
        reach(progress, ticket);
    if (atomic_load(&progress->placed) < ticket)
        atomic_store_explicit(&progress->placed, ticket, memory_order_release);
    pthread_mutex_unlock(&progress->lock);
    return WEIR_OK;
}

weir_status wr_progress_poll(wr_stream *stream)
{
    if (wr_stream_is_captured(stream))
        return WEIR_OK;
    pthread_mutex_lock(&stream->progress.lock);
    weir_status status = pay_fence(stream, true);
    if (status == WEIR_OK)
        status = poll_fences(&stream->progress);
    pthread_mutex_unlock(&stream->progress.lock);
    return status;
}
