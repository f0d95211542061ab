/* Numbered queues: for each device, a hash table from numbers to streams. */
#include "common/runtime/call.h"
#include "common/stream/private.h"

#include <stdlib.h>

enum { FEWEST_BUCKETS = 16 };

typedef struct wr_binding {
    int queue;
    wr_stream *stream;
    struct wr_binding *next;
    wr_list in_stream;
} wr_binding;

static wr_binding **bucket_of(const wr_queue_table *table, int queue)
{
    uint64_t mixed = (uint32_t)queue * UINT64_C(0x9e3779b97f4a7c15);

    return &table->buckets[(mixed >> 32) & (table->bucket_count - 1)];
}

static wr_binding *look_up(const wr_queue_table *table, int queue)
{
    wr_binding *binding = table->bucket_count > 0 ? *bucket_of(table, queue) : NULL;

    while (binding != NULL && binding->queue != queue)
        binding = binding->next;
    return binding;
}

static void link_binding(wr_queue_table *table, wr_binding *binding)
{
    wr_binding **bucket = bucket_of(table, binding->queue);

    binding->next = *bucket;
    *bucket = binding;
}

/* Without memory the table keeps its size, and only gets slower. */
static void resize(wr_queue_table *table, size_t bucket_count)
{
    wr_binding **buckets = calloc(bucket_count, sizeof(wr_binding *));
    wr_binding **old = table->buckets;
    size_t old_count = table->bucket_count;

    if (buckets == NULL)
        return;
    table->buckets = buckets;
    table->bucket_count = bucket_count;
    for (size_t i = 0; i < old_count; i++) {
        for (wr_binding *binding = old[i], *next = NULL; binding != NULL; binding = next) {
            next = binding->next;
            link_binding(table, binding);
        }
    }
    free(old);
}

static weir_status insert(wr_queue_table *table, int queue, wr_stream *stream)
{
    if (table->count >= table->bucket_count)
        resize(table, wr_max(FEWEST_BUCKETS, 2 * table->bucket_count));

    wr_binding *binding = table->bucket_count > 0 ? malloc(sizeof(*binding)) : NULL;
    if (binding == NULL)
        return wr_fail_memory("a queue");
    binding->queue = queue;
    binding->stream = stream;
    wr_list_append(&stream->bindings, &binding->in_stream);
    link_binding(table, binding);
    table->count++;
    return WEIR_OK;
}

static void erase(wr_queue_table *table, wr_binding *binding)
{
    wr_binding **link = bucket_of(table, binding->queue);

    while (*link != binding)
        link = &(*link)->next;
    *link = binding->next;
    wr_list_remove(&binding->in_stream);
    free(binding);
    if (--table->count < table->bucket_count / 8 && table->bucket_count > FEWEST_BUCKETS)
        resize(table, table->bucket_count / 2);
}

void wr_queues_forget(wr_stream *stream)
{
    wr_queue_table *table = &stream->device->streams->queues;

    pthread_mutex_lock(&table->lock);
    WR_LIST_EACH (node, &stream->bindings)
        erase(table, WR_CONTAINER(node, wr_binding, in_stream));
    pthread_mutex_unlock(&table->lock);
}

void wr_queues_destroy(wr_device *device)
{
    WR_LIST_EACH (node, &device->streams->all)
        wr_queues_forget(WR_CONTAINER(node, wr_stream, in_device));
    free(device->streams->queues.buckets);
}

static weir_status check_number(int queue, bool takes_sync)
{
    if (queue == WEIR_QUEUE_SYNC && !takes_sync)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "WEIR_QUEUE_SYNC is always the null stream");
    if (queue < WEIR_QUEUE_SYNC)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "%d is no queue number", queue);
    return WEIR_OK;
}

static weir_status not_in_use(int index, int queue)
{
    return wr_fail(WEIR_ERR_NOT_FOUND, "queue %d of device %d is not in use", queue, index);
}

/* NULL for an unused number. */
static weir_stream handle_behind(wr_device *device, int queue)
{
    wr_queue_table *table = &device->streams->queues;

    if (queue == WEIR_QUEUE_SYNC)
        return wr_stream_handle(device->null_stream);
    pthread_mutex_lock(&table->lock);
    wr_binding *binding = look_up(table, queue);
    weir_stream handle = binding != NULL ? wr_stream_handle(binding->stream) : NULL;
    pthread_mutex_unlock(&table->lock);
    return handle;
}

/* Retained; NULL for an unused number. */
static wr_stream *stream_behind(wr_queue_table *table, int queue)
{
    pthread_mutex_lock(&table->lock);
    wr_binding *binding = look_up(table, queue);
    wr_stream *stream = binding && wr_stream_try_retain(binding->stream) ? binding->stream : NULL;
    pthread_mutex_unlock(&table->lock);
    return stream;
}

/* Puts `to` behind a number if `from` is still there, and says whether it was. Either may be NULL.
 * A stream that weir made for a queue ends with its last number. */
static weir_status replace(wr_queue_table *table, int queue, wr_stream *from, wr_stream *to,
                           bool *replaced)
{
    weir_status status = WEIR_OK;

    pthread_mutex_lock(&table->lock);
    wr_binding *binding = look_up(table, queue);
    *replaced = (binding != NULL ? binding->stream : NULL) == from;
    if (*replaced && binding == NULL) {
        status = insert(table, queue, to);
    } else if (*replaced && to == NULL) {
        erase(table, binding);
    } else if (*replaced) {
        binding->stream = to;
        wr_list_remove(&binding->in_stream);
        wr_list_append(&to->bindings, &binding->in_stream);
    }
    bool ends = *replaced && from && from->role == WR_ROLE_QUEUE && wr_list_empty(&from->bindings);
    pthread_mutex_unlock(&table->lock);
    if (ends)
        wr_stream_discard(from);
    return status;
}

static weir_status queue_get(int index, int queue, weir_stream *stream)
{
    wr_device *device = NULL;
    weir_stream handle = NULL;

    WR_REQUIRE(stream);
    WR_TRY(check_number(queue, true));
    WR_TRY(wr_device_open(index, &device));
    while ((handle = handle_behind(device, queue)) == NULL) {
        wr_stream *made = NULL;
        bool placed = false;

        WR_TRY(wr_stream_make(device, WR_ROLE_QUEUE, 0, &made));
        weir_status status = replace(&device->streams->queues, queue, NULL, made, &placed);
        if (status != WEIR_OK || !placed)
            wr_stream_discard(made);
        WR_TRY(status);
    }
    *stream = handle;
    return WEIR_OK;
}

weir_status weir_queue_get(int device, int queue, weir_stream *stream)
{
    WR_RETURN(queue_get(device, queue, stream), "%d, %d, %p", device, queue, (void *)stream);
}

static weir_status queue_find(int index, int queue, weir_stream *stream)
{
    wr_device *device = NULL;

    if (queue == WEIR_QUEUE_SYNC)
        return queue_get(index, queue, stream);
    WR_REQUIRE(stream);
    WR_TRY(check_number(queue, true));
    WR_TRY(wr_device_find(index, &device));

    weir_stream handle = wr_device_if_open(index) != NULL ? handle_behind(device, queue) : NULL;
    if (handle == NULL)
        return not_in_use(index, queue);
    *stream = handle;
    return WEIR_OK;
}

weir_status weir_queue_find(int device, int queue, weir_stream *stream)
{
    WR_RETURN(queue_find(device, queue, stream), "%d, %d, %p", device, queue, (void *)stream);
}

static weir_status queue_bind(int queue, weir_stream handle)
{
    wr_stream *stream = NULL;
    weir_status status = WEIR_OK;

    WR_TRY(wr_stream_find_for_work(handle, &stream));
    WR_TRY(check_number(queue, false));

    wr_queue_table *table = &stream->device->streams->queues;
    for (bool bound = false; status == WEIR_OK && !bound;) {
        wr_stream *earlier = stream_behind(table, queue);

        if (earlier != NULL)
            status = wr_stream_wait_for(stream, earlier);
        if (status == WEIR_OK)
            status = replace(table, queue, earlier, stream, &bound);
        if (earlier != NULL)
            wr_stream_release(earlier);
    }
    return status;
}

weir_status weir_queue_bind(int queue, weir_stream stream)
{
    WR_RETURN(queue_bind(queue, stream), "%d, %p", queue, (void *)stream);
}

static weir_status queue_unbind(int index, int queue)
{
    wr_device *device = NULL;
    weir_status status = WEIR_OK;

    WR_TRY(check_number(queue, false));
    WR_TRY(wr_device_find(index, &device));
    for (bool unbound = false; status == WEIR_OK && !unbound;) {
        wr_stream *stream =
            wr_device_if_open(index) ? stream_behind(&device->streams->queues, queue) : NULL;

        if (stream == NULL)
            return not_in_use(index, queue);
        status = wr_stream_finish(stream);
        if (status == WEIR_OK)
            status = replace(&device->streams->queues, queue, stream, NULL, &unbound);
        wr_stream_release(stream);
    }
    return status;
}

weir_status weir_queue_unbind(int device, int queue)
{
    WR_RETURN_RELEASE(queue_unbind(device, queue), "%d, %d", device, queue);
}
