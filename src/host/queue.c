/* Streams as queues of tasks. A point in a stream is a count of tasks, which is all that an event
 * or a wait needs to hold. */
#include "host/queue.h"

#include "common/base/error.h"
#include "host/queue_private.h"

#include <stdlib.h>

enum {
    USUAL_PAYLOAD = 192,
    MOST_SPARE_TASKS = 1024,
    /* Like a GPU's, a full queue makes the caller wait, which bounds the memory that it takes. */
    QUEUE_DEPTH = 1 << 17,
    MOST_JITTER_NS = 200000
};

typedef struct host_device {
    wr_host_stream *null_stream;
    _Atomic(const char *) fault;
    _Atomic(uint64_t) sync_round;
    pthread_mutex_t lock;
    wr_host_stream *busy; /* streams that have had work since they were last seen idle */
} host_device;

static wr_handles streams = {.type = WR_HANDLE_HOST_STREAM, .object_size = sizeof(wr_host_stream)};
static host_device devices[WR_MAX_DEVICES];
static bool jitters;
static uint64_t jitter_seed;

static weir_status check_fault(int device)
{
    const char *cause = atomic_load(&devices[device].fault);

    return cause == NULL ? WEIR_OK
                         : wr_note_fault(device, wr_fail(WEIR_ERR_DEVICE_FAULT, "%s", cause));
}

weir_status wr_host_stream_create(int device, unsigned flags, void **native)
{
    void *object = NULL;

    WR_TRY(wr_handles_take(&streams, &object));

    wr_host_stream *stream = object;
    /* The lock and the counts carry over from the slot's last stream, as events may refer to them.
     */
    if (stream->slot.generation == 0) {
        pthread_mutex_init(&stream->lock, NULL);
        pthread_cond_init(&stream->progressed, NULL);
        stream->soonest_wanted = UINT64_MAX;
        wr_list_init(&stream->parked);
    }
    stream->device = device;
    stream->nonblocking = (flags & WEIR_STREAM_NONBLOCKING) != 0;
    stream->counted_busy = false;
    stream->jitter_state = jitter_seed * UINT64_C(0x2545f4914f6cdd1d) + stream->slot.index;
    *native = wr_handles_publish(&streams, &stream->slot);
    return WEIR_OK;
}

weir_status wr_host_stream_find(int device, void *native, wr_host_stream **stream)
{
    *stream = native != NULL ? wr_handles_find(&streams, native) : devices[device].null_stream;
    return *stream != NULL ? WEIR_OK : wr_handles_refuse(&streams, native);
}

weir_status wr_host_stream_destroy(int device, void *native)
{
    wr_host_stream *stream = NULL;

    WR_TRY(wr_host_stream_find(device, native, &stream));
    pthread_mutex_lock(&stream->lock);
    for (wr_host_task *task = stream->spares, *next = NULL; task != NULL; task = next) {
        next = task->next;
        free(task);
    }
    stream->spares = NULL;
    stream->spare_count = 0;
    pthread_mutex_unlock(&stream->lock);
    (void)wr_handles_revoke(&stream->slot, (void *)atomic_load(&stream->slot.handle));
    wr_handles_recycle(&streams, &stream->slot);
    return WEIR_OK;
}

weir_status wr_host_stream_inspect(int device, void *native, bool *nonblocking)
{
    wr_host_stream *stream = NULL;

    WR_TRY(wr_host_stream_find(device, native, &stream));
    if (stream->device != device)
        return wr_fail(WEIR_ERR_INVALID_DEVICE, "native stream %p is of device %d, not %d", native,
                       stream->device, device);
    *nonblocking = stream->nonblocking;
    return WEIR_OK;
}

void wr_host_queues_start(bool jitter, uint64_t seed)
{
    wr_host_workers_start(wr_host_stream_run);
    jitters = jitter;
    jitter_seed = seed;
}

weir_status wr_host_device_open(int device)
{
    void *native = NULL;

    WR_TRY(wr_host_stream_create(device, 0, &native));
    devices[device] = (host_device){.null_stream = wr_handles_find(&streams, native)};
    pthread_mutex_init(&devices[device].lock, NULL);
    return WEIR_OK;
}

void wr_host_device_close(int device)
{
    (void)wr_host_stream_destroy(device, NULL);
    pthread_mutex_destroy(&devices[device].lock);
}

weir_status wr_host_stream_await(wr_host_stream *stream, uint64_t count)
{
    if (atomic_load(&stream->finished) < count) {
        pthread_mutex_lock(&stream->lock);
        while (atomic_load(&stream->finished) < count) {
            if (count < stream->soonest_wanted)
                stream->soonest_wanted = count;
            pthread_cond_wait(&stream->progressed, &stream->lock);
        }
        pthread_mutex_unlock(&stream->lock);
    }
    return check_fault(stream->device);
}

weir_status wr_host_stream_has_reached(wr_host_stream *stream, uint64_t count, bool *done)
{
    *done = atomic_load(&stream->finished) >= count;
    return check_fault(stream->device);
}

weir_status wr_host_stream_sync(int device, void *native)
{
    wr_host_stream *stream = NULL;

    WR_TRY(wr_host_stream_find(device, native, &stream));
    return wr_host_stream_await(stream, atomic_load(&stream->submitted));
}

weir_status wr_host_stream_query(int device, void *native, bool *done)
{
    wr_host_stream *stream = NULL;

    WR_TRY(wr_host_stream_find(device, native, &stream));
    return wr_host_stream_has_reached(stream, atomic_load(&stream->submitted), done);
}

/* The first busy stream that has not finished the work that it had at `since`, and that work. Idle
 * streams leave the list on the way. */
static wr_host_stream *next_unfinished(host_device *device, uint64_t since, uint64_t *count)
{
    for (wr_host_stream **link = &device->busy; *link != NULL;) {
        wr_host_stream *stream = *link;

        pthread_mutex_lock(&stream->lock);
        bool idle = stream->first == NULL;
        bool is_old = !idle && stream->first->sync_round <= since;
        /* All of it, unless more has come since: then one task at a time. */
        *count = is_old && stream->last->sync_round <= since ? atomic_load(&stream->submitted)
                                                             : atomic_load(&stream->finished) + 1;
        stream->counted_busy = !idle;
        pthread_mutex_unlock(&stream->lock);
        if (is_old)
            return stream;
        if (idle)
            *link = stream->next_busy;
        else
            link = &stream->next_busy;
    }
    return NULL;
}

/* Work that other threads add meanwhile is not waited for, and it needs no memory. */
weir_status wr_host_device_sync(int index)
{
    host_device *device = &devices[index];
    uint64_t since = atomic_fetch_add(&device->sync_round, 1);

    for (;;) {
        uint64_t count = 0;

        pthread_mutex_lock(&device->lock);
        wr_host_stream *stream = next_unfinished(device, since, &count);
        pthread_mutex_unlock(&device->lock);
        if (stream == NULL)
            return check_fault(index);
        wr_error_mute(); /* after a fault the other streams must still come to rest */
        (void)wr_host_stream_await(stream, count);
        wr_error_unmute();
    }
}

static weir_status new_task(wr_host_stream *stream, size_t payload_bytes, wr_host_task **task)
{
    uint64_t submitted = atomic_load(&stream->submitted);
    size_t capacity = wr_round_up(wr_max(payload_bytes, USUAL_PAYLOAD), WR_CACHE_LINE);

    WR_TRY(wr_host_stream_await(stream, submitted > QUEUE_DEPTH ? submitted - QUEUE_DEPTH : 0));
    pthread_mutex_lock(&stream->lock);
    *task = stream->spares != NULL && stream->spares->capacity >= capacity ? stream->spares : NULL;
    if (*task != NULL) {
        stream->spares = (*task)->next;
        stream->spare_count--;
    }
    pthread_mutex_unlock(&stream->lock);

    if (*task == NULL) {
        *task = aligned_alloc(WR_CACHE_LINE, sizeof(**task) + capacity);
        if (*task == NULL)
            return wr_fail_memory("a stream's work");
        (*task)->capacity = capacity;
    }
    (*task)->stream = stream;
    (*task)->next = NULL;
    return WEIR_OK;
}

static void append_task(wr_host_task *task)
{
    wr_host_stream *stream = task->stream;
    host_device *device = &devices[stream->device];

    pthread_mutex_lock(&stream->lock);
    /* The device's lock comes first, and is taken only by a stream's first work since a sync. */
    if (!stream->counted_busy) {
        pthread_mutex_unlock(&stream->lock);
        pthread_mutex_lock(&device->lock);
        pthread_mutex_lock(&stream->lock);
        if (!stream->counted_busy) {
            stream->next_busy = device->busy;
            device->busy = stream;
            stream->counted_busy = true;
        }
        pthread_mutex_unlock(&device->lock);
    }
    task->sync_round = atomic_load(&device->sync_round);
    bool was_idle = stream->first == NULL;
    *(was_idle ? &stream->first : &stream->last->next) = task;
    stream->last = task;
    atomic_fetch_add(&stream->submitted, 1);
    pthread_mutex_unlock(&stream->lock);
    if (was_idle)
        wr_host_workers_schedule(stream, true);
}

weir_status wr_host_task_new(int device, void *stream, size_t payload_bytes, void **payload)
{
    wr_host_stream *queue = NULL;
    wr_host_task *task = NULL;

    WR_TRY(wr_host_stream_find(device, stream, &queue));
    WR_TRY(new_task(queue, payload_bytes, &task));
    *payload = task->payload;
    return WEIR_OK;
}

void wr_host_task_submit(void *payload, wr_host_work *work)
{
    wr_host_task *task = WR_CONTAINER(payload, wr_host_task, payload);

    task->work = work;
    append_task(task);
}

weir_status wr_host_stream_follow(int device, void *native, wr_host_stream *other, uint64_t count)
{
    wr_host_stream *stream = NULL;
    wr_host_task *task = NULL;

    WR_TRY(wr_host_stream_find(device, native, &stream));
    if (other == stream || atomic_load(&other->finished) >= count)
        return check_fault(stream->device);
    WR_TRY(new_task(stream, 0, &task));
    task->work = NULL;
    task->awaited = other;
    task->until = count;
    append_task(task);
    return WEIR_OK;
}

static uint64_t parked_until(wr_list *node)
{
    return WR_CONTAINER(node, wr_host_stream, in_parked)->parked_until;
}

/* Streams mostly come in the order of their points, or in the opposite one. */
static void add_parked(wr_list *parked, wr_host_stream *stream)
{
    wr_list *before = parked;

    if (!wr_list_empty(parked) && parked_until(parked->next) > stream->parked_until)
        before = parked->next;
    while (before->previous != parked && parked_until(before->previous) > stream->parked_until)
        before = before->previous;
    wr_list_append(before, &stream->in_parked);
}

/* True if the stream now sleeps until the awaited one gets that far. */
static bool park(wr_host_stream *stream, const wr_host_task *wait)
{
    wr_host_stream *awaited = wait->awaited;

    pthread_mutex_lock(&awaited->lock);
    bool parks = atomic_load(&awaited->finished) < wait->until;
    if (parks) {
        stream->parked_until = wait->until;
        add_parked(&awaited->parked, stream);
        if (wait->until < awaited->soonest_wanted)
            awaited->soonest_wanted = wait->until;
    }
    pthread_mutex_unlock(&awaited->lock);
    return parks;
}

/* With the stream's lock held. Sleeping threads that want more will say so again. */
static void wake_waiters(wr_host_stream *stream, uint64_t finished)
{
    stream->soonest_wanted = UINT64_MAX;
    pthread_cond_broadcast(&stream->progressed);
    WR_LIST_EACH (node, &stream->parked) {
        if (parked_until(node) > finished) {
            stream->soonest_wanted = parked_until(node);
            return;
        }
        wr_list_remove(node);
        wr_host_workers_schedule(WR_CONTAINER(node, wr_host_stream, in_parked), false);
    }
}

/* Returns the next task, or NULL if the stream is now idle. */
static wr_host_task *finish_task(wr_host_stream *stream, wr_host_task *task)
{
    pthread_mutex_lock(&stream->lock);
    wr_host_task *next = task->next;
    stream->first = next;
    if (stream->spare_count < MOST_SPARE_TASKS && task->capacity <= WR_KIB) {
        task->next = stream->spares;
        stream->spares = task;
        stream->spare_count++;
    } else {
        free(task);
    }
    uint64_t finished = atomic_fetch_add(&stream->finished, 1) + 1;
    if (finished >= stream->soonest_wanted)
        wake_waiters(stream, finished);
    pthread_mutex_unlock(&stream->lock);
    return next;
}

/* Delays one task in four, by a time that the seed and the stream determine. */
static void add_jitter(wr_host_stream *stream)
{
    stream->jitter_state = stream->jitter_state * UINT64_C(6364136223846793005) + 1;
    uint64_t random =
        (stream->jitter_state ^ stream->jitter_state >> 29) * UINT64_C(0xbf58476d1ce4e5b9);

    if (random >> 62 == 0)
        wr_sleep_ns((random >> 24) % MOST_JITTER_NS);
}

pthread_rwlock_t wr_host_memory_in_use = PTHREAD_RWLOCK_INITIALIZER;

void wr_host_stream_run(wr_host_stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    wr_host_task *task = stream->first;
    pthread_mutex_unlock(&stream->lock);

    for (; task != NULL; task = finish_task(stream, task)) {
        if (task->work == NULL) {
            if (park(stream, task))
                return;
            continue;
        }
        if (jitters)
            add_jitter(stream);

        _Atomic(const char *) *fault = &devices[stream->device].fault;
        const char *none = NULL;
        pthread_rwlock_rdlock(&wr_host_memory_in_use);
        const char *cause = task->work(task->payload, atomic_load(fault) != NULL);
        pthread_rwlock_unlock(&wr_host_memory_in_use);
        if (cause != NULL)
            (void)atomic_compare_exchange_strong(fault, &none, cause);
    }
}
