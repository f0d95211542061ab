/* Memory that nothing has written, on the host backend. A pool's block holds what its last user
 * left, so the checker makes it new. */
#include "common/base/poison.h"
#include "common/check/heap.h"
#include "common/check/options.h"
#include "common/check/private.h"

typedef struct poisoning {
    wr_host_call call;
    char *base;
    size_t size;
} poisoning;

/* A page that was never written is left so, and still takes no room. */
static void poison_block(char *base, size_t size)
{
    enum { PAGE_BYTES = 4096 };

    for (char *at = base; at < base + size; at += PAGE_BYTES) {
        size_t length = wr_min((size_t)(base + size - at), PAGE_BYTES);

        if (length < PAGE_BYTES || memcmp(at, &(uint16_t){(uint16_t)WR_POISON}, 2) != 0 ||
            memcmp(at, at + 2, length - 2) != 0)
            wr_poison(at, length);
    }
}

static void poison_in_turn(wr_host_call *call, bool skip)
{
    poisoning *job = WR_CONTAINER(call, poisoning, call);

    if (!skip)
        poison_block(job->base, job->size);
    free(job);
}

static weir_status enqueue_poisoning(wr_op *op, wr_stream *stream)
{
    poisoning *job = wr_check_alloc(sizeof(*job));

    if (job == NULL)
        return WEIR_OK;
    *job = (poisoning){{.run = poison_in_turn}, op->memory->base, op->memory->size};

    weir_status status =
        wr_enqueue(wr_target_of(stream), (wr_command){WR_COMMAND_CALL, .call = &job->call});
    if (status != WEIR_OK)
        free(job);
    return status;
}

bool wr_op_is_poisoning(const wr_op *op)
{
    return op->run == enqueue_poisoning;
}

void wr_poison_pool_block(wr_stream *stream, wr_extent *block)
{
    wr_op op = {.kind = WR_OP_CALLBACK, .run = enqueue_poisoning, .memory = block};

    if (wr_active->is_gpu || !wr_flaw_is_wanted(WR_FLAW_IN_KERNEL + WR_KERNEL_UNINITIALISED))
        return;
    /* Pinned memory is ready now. Device memory may have its last user still ahead in the stream.
     */
    if (block->kind == WEIR_MEMORY_PINNED) {
        poison_block(block->base, block->size);
        return;
    }
    wr_error_mute();
    (void)wr_submit_fully(stream, &op);
    wr_error_unmute();
}

typedef struct download {
    wr_host_call call;
    wr_step *step; /* open until the bytes have been looked at */
    wr_access source;
} download;

/* Empty if there is none. */
static wr_span first_unset(const wr_shape *shape)
{
    for (size_t row = 0; row < shape->height * shape->depth; row++) {
        uintptr_t begin =
            shape->start + row / shape->height * shape->slice + row % shape->height * shape->pitch;
        uintptr_t end = begin + shape->width;

        for (uintptr_t at = begin; end - at >= sizeof(uint32_t); at += sizeof(uint32_t)) {
            wr_span unset = {at, at};

            if (!wr_is_poison(at, sizeof(uint32_t), begin, end))
                continue;
            while (unset.end < end && wr_byte_is_poison(unset.end))
                unset.end++;
            return unset;
        }
    }
    return (wr_span){0, 0};
}

static void look_in_turn(wr_host_call *call, bool skip)
{
    download *job = WR_CONTAINER(call, download, call);
    wr_span unset = skip ? (wr_span){0, 0} : first_unset(&job->source.shape);

    wr_check_lock();
    if (unset.start != unset.end)
        wr_finding_add(WR_FLAW_UNSET_DOWNLOAD,
                       &(wr_party){job->step, WR_DEED_READS, job->source.item, NULL}, NULL,
                       wr_allocation_at(unset.start, job->step->time), unset);
    wr_step_done(job->step);
    wr_check_unlock();
    free(job);
}

static bool is_on_device(const void *ptr)
{
    wr_extent extent;

    return wr_extent_find(ptr, &extent) && extent.kind == WEIR_MEMORY_DEVICE;
}

void wr_check_download(const wr_work *work, const wr_access *source, const void *dst)
{
    if (!wr_flaw_is_wanted(WR_FLAW_UNSET_DOWNLOAD) || wr_active->is_gpu ||
        !is_on_device((const void *)source->shape.start) || is_on_device(dst))
        return;

    download *job = wr_check_alloc(sizeof(*job));
    if (job == NULL)
        return;
    wr_check_lock_for_call();
    *job = (download){{.run = look_in_turn}, wr_step_of(work), *source};
    wr_check_unlock();
    wr_error_mute();
    if (job->step == NULL ||
        wr_enqueue(wr_target_of(work->stream), (wr_command){WR_COMMAND_CALL, .call = &job->call}) !=
            WEIR_OK)
        look_in_turn(&job->call, true);
    wr_error_unmute();
}
