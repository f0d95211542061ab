/* A pool's block holds what its last user left. On the host backend the checker makes it new. */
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
