/* weir_upload_async: a pool block, filled from a snapshot of host memory. */
#include "common/copy/request.h"
#include "common/copy/route.h"
#include "common/memory/alloc.h"
#include "common/runtime/call.h"

/* In an idle stream the ring waits only for its own chunks, and saves pinning the whole array. */
static weir_status run_upload(wr_op *op, wr_stream *stream)
{
    bool idle = false;

    op->route = wr_route_name(WR_ROUTE_STAGED);
    if (op->bytes > WR_UNWAITING_UPLOAD_BYTES)
        WR_TRY(wr_has_turn(stream, &idle));
    return wr_staged_upload(stream, op->copy.transfer, idle);
}

static weir_status check_source(const void *src, size_t size, const wr_device *device,
                                wr_extent *extent)
{
    WR_TRY(wr_extent_check("src", src, size, extent));
    if (extent->kind == WEIR_MEMORY_DEVICE)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "src %p is device memory, not host memory", src);
    if (extent->kind == WEIR_MEMORY_MANAGED && !device->attrs[WEIR_DEVICE_CONCURRENT_MANAGED])
        return wr_fail(
            WEIR_ERR_INVALID_VALUE,
            "src %p is managed memory, which the host may not read while device %d works", src,
            device->index);
    return WEIR_OK;
}

static weir_status upload(const void *src, size_t size, weir_stream handle, void **ptr)
{
    wr_stream *stream = NULL;
    wr_extent extent;
    void *block = NULL;

    WR_REQUIRE(ptr);
    WR_TRY(wr_stream_find_for_work(handle, &stream));
    if (size == 0) {
        *ptr = NULL;
        return WEIR_OK;
    }
    WR_TRY(check_source(src, size, stream->device, &extent));
    WR_TRY(wr_malloc_async(stream, WEIR_MEMORY_DEVICE, size, &block));

    weir_copy copy = {block, src, size};
    wr_transfer transfer = {.box = wr_box_flat(block, src, size),
                            .dst = wr_buffer_side(stream, WEIR_MEMORY_DEVICE),
                            .src = {.kind = WEIR_MEMORY_PAGEABLE, .device = WEIR_HOST}};
    wr_op op = {.kind = WR_OP_COPY,
                .reads_now = true,
                .run = run_upload,
                .bytes = size,
                .copy = {&copy, NULL, 1, .transfer = &transfer}};
    weir_status status = wr_submit(stream, &op);
    if (status != WEIR_OK) {
        wr_error_mute();
        (void)wr_free_async(stream, block);
        wr_error_unmute();
        return status;
    }
    *ptr = block;
    return WEIR_OK;
}

weir_status weir_upload_async(const void *src, size_t size, weir_stream stream, void **ptr)
{
    WR_RETURN(upload(src, size, stream, ptr), "%p, %zu, %p", src, size, (void *)stream);
}
