/* Which thread a stream belongs to (R4), and what a thread's exit changes. */
#include "common/runtime/call.h"
#include "common/runtime/life.h"
#include "common/stream/private.h"
#include "common/stream/watcher.h"

#include <stdlib.h>

/* Handles rather than objects, so that a shutdown in between shows. */
typedef struct thread_streams {
    weir_stream per_thread[WR_MAX_DEVICES];
} thread_streams;

static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t streams_key;
static bool key_made;

static void share_streams(wr_device *device, weir_stream per_thread)
{
    wr_device_streams *streams = device->streams;
    wr_stream *recycled = wr_handles_find(&wr_stream_handles, per_thread);

    pthread_mutex_lock(&streams->lock);
    WR_LIST_EACH (node, &streams->all) {
        _Atomic(uint64_t) *owner = &WR_CONTAINER(node, wr_stream, in_device)->owner;

        if (atomic_load(owner) == wr_self.id)
            atomic_store(owner, WR_SHARED);
    }
    if (recycled != NULL && !(recycled->state & WR_STATE_RECORDING)) {
        recycled->next_parked = streams->parked;
        streams->parked = recycled;
    }
    pthread_mutex_unlock(&streams->lock);
    if (wr_watching != NULL)
        wr_watching->thread_ended(device);
}

static void thread_exits(void *data)
{
    thread_streams *own = data;

    if (wr_life_hold()) {
        for (int i = 0; i < wr_device_count; i++) {
            wr_device *device = wr_device_if_open(i);
            if (device != NULL)
                share_streams(device, own->per_thread[i]);
        }
        wr_life_release();
    }
    free(own);
}

static void make_key(void)
{
    key_made = pthread_key_create(&streams_key, thread_exits) == 0;
}

weir_status wr_owner_enlist(void)
{
    pthread_once(&key_once, make_key);
    if (key_made && pthread_getspecific(streams_key) != NULL)
        return WEIR_OK;

    thread_streams *own = calloc(1, sizeof(*own));
    if (own == NULL || !key_made || pthread_setspecific(streams_key, own) != 0) {
        free(own);
        return wr_fail_memory("this thread's streams");
    }
    (void)wr_thread_id();
    return WEIR_OK;
}

weir_stream *wr_owner_per_thread(int device)
{
    return &((thread_streams *)pthread_getspecific(streams_key))->per_thread[device];
}

bool wr_owner_covers(wr_cover cover, wr_stream *stream)
{
    if (cover == WR_COVER_NULL)
        return wr_order_follows(WR_ORDER_NULL, stream->order);
    if (cover == WR_COVER_DEVICE)
        return true;

    uint64_t owner = atomic_load(&stream->owner);
    return stream->order != WR_ORDER_NULL && stream->role != WR_ROLE_GRAPH &&
           (owner == WR_SHARED || owner == wr_self.id);
}

/* Succeeds if the owner is `to` already. */
static weir_status change_owner(wr_stream *stream, uint64_t from, uint64_t to)
{
    if (atomic_compare_exchange_strong(&stream->owner, &from, to) || from == to)
        return WEIR_OK;
    return wr_fail(WEIR_ERR_WRONG_THREAD, "stream %p belongs to another thread",
                   (void *)wr_stream_handle(stream));
}

static weir_status release(weir_stream handle)
{
    wr_stream *stream = NULL;

    WR_TRY(wr_stream_find(handle, &stream));
    return change_owner(stream, wr_thread_id(), WR_SHARED);
}

weir_status weir_stream_release(weir_stream stream)
{
    WR_RETURN(release(stream), "%p", (void *)stream);
}

static weir_status claim(weir_stream handle)
{
    wr_stream *stream = NULL;

    WR_TRY(wr_stream_find(handle, &stream));
    if (stream->order == WR_ORDER_NULL || stream->role == WR_ROLE_TRANSFER)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "stream %p is a %s stream, which is always shared",
                       (void *)handle, stream->order == WR_ORDER_NULL ? "null" : "transfer");
    WR_TRY(wr_owner_enlist());
    return change_owner(stream, WR_SHARED, wr_thread_id());
}

weir_status weir_stream_claim(weir_stream stream)
{
    WR_RETURN(claim(stream), "%p", (void *)stream);
}

static weir_status owned(weir_stream handle, bool *by_this_thread)
{
    wr_stream *stream = NULL;

    WR_TRY(wr_stream_find(handle, &stream));
    WR_REQUIRE(by_this_thread);
    *by_this_thread = atomic_load(&stream->owner) == wr_thread_id();
    return WEIR_OK;
}

weir_status weir_stream_owned(weir_stream stream, bool *by_this_thread)
{
    WR_RETURN(owned(stream, by_this_thread), "%p, %p", (void *)stream, (void *)by_this_thread);
}
