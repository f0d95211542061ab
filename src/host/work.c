/* The tasks that a host stream runs, other than kernels. */
#include "host/memory.h"
#include "host/queue_private.h"

#include <string.h>

typedef struct rows_task {
    weir_copy3d box; /* with no `src`, it is filled with `value` */
    unsigned char value;
} rows_task;

static const char *write_rows(void *payload, bool skip)
{
    const rows_task *task = payload;
    const weir_copy3d *box = &task->box;

    for (size_t z = 0; z < box->depth && !skip; z++) {
        for (size_t y = 0; y < box->height; y++) {
            char *dst = (char *)box->dst + z * box->dst_slice + y * box->dst_pitch;

            if (box->src != NULL)
                memcpy(dst, (const char *)box->src + z * box->src_slice + y * box->src_pitch,
                       box->width);
            else
                memset(dst, task->value, box->width);
        }
    }
    return NULL;
}

static weir_status submit_rows(int device, rows_task task, void *stream)
{
    void *payload = NULL;

    WR_TRY(wr_host_task_new(device, stream, sizeof(task), &payload));
    *(rows_task *)payload = task;
    wr_host_task_submit(payload, write_rows);
    return WEIR_OK;
}

weir_status wr_host_copy3d(int device, const weir_copy3d *copy, void *stream)
{
    return submit_rows(device, (rows_task){.box = *copy}, stream);
}

weir_status wr_host_copy2d(int device, const weir_copy3d *copy, void *stream)
{
    rows_task task = {.box = *copy};

    task.box.depth = 1;
    return submit_rows(device, task, stream);
}

weir_status wr_host_copy(int device, void *dst, const void *src, size_t size, void *stream)
{
    weir_copy3d row = {.dst = dst, .src = src, .width = size, .height = 1};

    return wr_host_copy2d(device, &row, stream);
}

weir_status wr_host_memset2d(int device, void *dst, size_t pitch, unsigned char value, size_t width,
                             size_t height, void *stream)
{
    weir_copy3d box = {
        .dst = dst, .dst_pitch = pitch, .width = width, .height = height, .depth = 1};

    return submit_rows(device, (rows_task){.box = box, .value = value}, stream);
}

weir_status wr_host_memset(int device, void *dst, unsigned char value, size_t size, void *stream)
{
    return wr_host_memset2d(device, dst, size, value, size, 1, stream);
}

/* Nothing moves, but it takes its place in the stream as on a GPU. */
weir_status wr_host_prefetch(int device, const void *ptr, size_t size, int to_device, void *stream)
{
    (void)ptr;
    (void)size;
    (void)to_device;
    return submit_rows(device, (rows_task){.box = {.depth = 0}}, stream);
}

static const char *make_call(void *payload, bool skip)
{
    wr_host_call *call = *(wr_host_call **)payload;

    pthread_rwlock_unlock(&wr_host_memory_in_use);
    call->run(call, skip);
    pthread_rwlock_rdlock(&wr_host_memory_in_use);
    return NULL;
}

weir_status wr_host_stream_call(int device, void *stream, wr_host_call *call)
{
    void *payload = NULL;

    WR_TRY(wr_host_task_new(device, stream, sizeof(wr_host_call *), &payload));
    *(wr_host_call **)payload = call;
    wr_host_task_submit(payload, make_call);
    return WEIR_OK;
}
