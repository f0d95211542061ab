/* The three launches. They take no lock and no heap. */
#include "common/module/kernel.h"
#include "common/runtime/call.h"
#include "common/stream/op.h"

#include <inttypes.h>

static inline weir_status check_axis(const wr_kernel *kernel, int axis, unsigned blocks,
                                     unsigned threads)
{
    const int64_t *attrs = kernel->device->attrs;
    int name = 'x' + axis;

    if (WR_UNLIKELY(blocks == 0 || threads == 0))
        return wr_fail(WEIR_ERR_INVALID_VALUE, "%s: %s.%c is 0; an unused dimension is 1",
                       kernel->name, blocks == 0 ? "grid" : "block", name);
    if (WR_UNLIKELY(blocks > attrs[WEIR_DEVICE_MAX_GRID_X + axis]))
        return wr_fail(WEIR_ERR_INVALID_VALUE, "%s: grid.%c is %u, and the device allows %" PRId64,
                       kernel->name, name, blocks, attrs[WEIR_DEVICE_MAX_GRID_X + axis]);
    if (WR_UNLIKELY(threads > attrs[WEIR_DEVICE_MAX_BLOCK_X + axis]))
        return wr_fail(WEIR_ERR_LAUNCH_RESOURCES,
                       "%s: block.%c is %u, and the device allows %" PRId64, kernel->name, name,
                       threads, attrs[WEIR_DEVICE_MAX_BLOCK_X + axis]);
    if (WR_UNLIKELY((uint64_t)blocks * threads > UINT32_MAX) && wr_active->is_amd)
        return wr_fail(WEIR_ERR_INVALID_VALUE,
                       "%s: grid.%c * block.%c is %u * %u, and AMD GPUs need it below 2^32",
                       kernel->name, name, name, blocks, threads);
    return WEIR_OK;
}

static inline weir_status check_shape(const wr_kernel *kernel, const wr_launch *launch)
{
    weir_dim3 grid = launch->grid, block = launch->block;

    WR_TRY(check_axis(kernel, 0, grid.x, block.x));
    WR_TRY(check_axis(kernel, 1, grid.y, block.y));
    WR_TRY(check_axis(kernel, 2, grid.z, block.z));

    int64_t threads = (int64_t)block.x * block.y * block.z;
    if (WR_UNLIKELY(threads > kernel->attrs[WEIR_KERNEL_MAX_BLOCK_THREADS]))
        return wr_fail(WEIR_ERR_LAUNCH_RESOURCES,
                       "%s: the block has %" PRId64 " threads, and the device, the kernel's "
                       "registers and its launch bounds allow %" PRId64,
                       kernel->name, threads, kernel->attrs[WEIR_KERNEL_MAX_BLOCK_THREADS]);
    if (WR_UNLIKELY(launch->shared_bytes > kernel->max_dynamic_shared))
        return wr_fail(WEIR_ERR_LAUNCH_RESOURCES,
                       "%s: `shared_bytes` is %zu, and the device allows %zu beside the kernel's "
                       "own %" PRId64,
                       kernel->name, launch->shared_bytes, kernel->max_dynamic_shared,
                       kernel->attrs[WEIR_KERNEL_STATIC_SHARED_BYTES]);
    return WEIR_OK;
}

static weir_status check_residence(wr_kernel *kernel, const wr_launch *launch)
{
    weir_dim3 grid = launch->grid, block = launch->block;
    uint64_t blocks = (uint64_t)grid.x * grid.y * grid.z;
    int per_unit;

    WR_TRY(
        wr_kernel_occupancy(kernel, block.x * block.y * block.z, launch->shared_bytes, &per_unit));
    uint64_t most = (uint64_t)per_unit * (uint64_t)kernel->device->attrs[WEIR_DEVICE_COMPUTE_UNITS];
    if (blocks > most)
        return wr_fail(WEIR_ERR_LAUNCH_RESOURCES,
                       "%s: the grid has %" PRIu64 " blocks, and the device holds %" PRIu64
                       " of this size at once",
                       kernel->name, blocks, most);
    return WEIR_OK;
}

WR_INLINE weir_status run_launch(wr_op *op, wr_stream *stream)
{
    weir_status status = wr_enqueue(wr_target_of(stream),
                                    (wr_command){WR_COMMAND_LAUNCH, .launch = op->kernel.launch});

    atomic_store_explicit(&stream->has_launched, true, memory_order_release);
    if (WR_UNLIKELY(status != WEIR_OK) && status != WEIR_ERR_DEVICE_FAULT)
        wr_error_prefix("%s", op->kernel.name);
    return status;
}

WR_INLINE weir_status launch_kernel(weir_kernel handle, wr_launch *launch,
                                    weir_stream stream_handle)
{
    wr_kernel *kernel;
    wr_stream *stream;

    WR_TRY(wr_kernel_find(handle, &kernel));
    WR_TRY(wr_stream_find_for_work(stream_handle, &stream));
    if (WR_UNLIKELY(stream->device != kernel->device))
        return wr_fail(WEIR_ERR_INVALID_DEVICE,
                       "%s is loaded on device %d, but the stream is on device %d", kernel->name,
                       kernel->device->index, stream->device->index);
    if (WR_UNLIKELY(launch->grid.x == 0))
        return WEIR_OK;
    WR_TRY(check_shape(kernel, launch));
    if (WR_UNLIKELY(launch->args == NULL && kernel->parameters.count > 0))
        return wr_fail(WEIR_ERR_INVALID_VALUE, "%s has parameters, but `args` is NULL",
                       kernel->name);
    WR_TRY(wr_kernel_allow_shared(kernel, launch->shared_bytes));
    if (launch->cooperative)
        WR_TRY(check_residence(kernel, launch));

    launch->function = kernel->function;
    wr_op op = {.kind = WR_OP_LAUNCH,
                .capturable = !launch->cooperative,
                .run = run_launch,
                .kernel = {kernel->name, launch, kernel}};
    return wr_submit(stream, &op);
}

#define LAUNCH_FORMAT "%p, {%u, %u, %u}, {%u, %u, %u}, %zu, %p"
#define LAUNCH_VALUES                                                                              \
    (void *)kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes,               \
        (const void *)args

WR_HOT weir_status weir_launch(weir_kernel kernel, weir_dim3 grid, weir_dim3 block,
                               size_t shared_bytes, void *const *args, weir_stream stream)
{
    wr_launch launch = {.grid = grid, .block = block, .shared_bytes = shared_bytes, .args = args};

    WR_RETURN(launch_kernel(kernel, &launch, stream), LAUNCH_FORMAT ", %p", LAUNCH_VALUES,
              (void *)stream);
}

static weir_status launch_checked(weir_kernel handle, wr_launch *launch, const size_t *sizes,
                                  size_t count, weir_stream stream)
{
    wr_kernel *kernel;

    WR_TRY(wr_kernel_find(handle, &kernel));
    WR_TRY(wr_kernel_need_parameters(kernel));
    if (count != kernel->parameters.count)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "%s has %zu parameters, but is given %zu arguments",
                       kernel->name, kernel->parameters.count, count);
    if (count > 0 && (sizes == NULL || launch->args == NULL))
        return wr_fail(WEIR_ERR_INVALID_VALUE, "%s has parameters, but `%s` is NULL", kernel->name,
                       sizes == NULL ? "sizes" : "args");
    for (size_t i = 0; i < count; i++) {
        if (launch->args[i] == NULL)
            return wr_fail(WEIR_ERR_INVALID_VALUE,
                           "%s: args[%zu] is NULL, and must point at a value", kernel->name, i);
        if (sizes[i] != kernel->parameters.items[i].size)
            return wr_fail(WEIR_ERR_INVALID_VALUE,
                           "%s: parameter %zu (from 0) has %zu bytes, but its argument has %zu",
                           kernel->name, i, kernel->parameters.items[i].size, sizes[i]);
    }
    return launch_kernel(handle, launch, stream);
}

weir_status weir_launch_checked(weir_kernel kernel, weir_dim3 grid, weir_dim3 block,
                                size_t shared_bytes, void *const *args, const size_t *sizes,
                                size_t count, weir_stream stream)
{
    wr_launch launch = {.grid = grid, .block = block, .shared_bytes = shared_bytes, .args = args};

    WR_RETURN(launch_checked(kernel, &launch, sizes, count, stream), LAUNCH_FORMAT ", %p, %zu, %p",
              LAUNCH_VALUES, (const void *)sizes, count, (void *)stream);
}

weir_status weir_launch_cooperative(weir_kernel kernel, weir_dim3 grid, weir_dim3 block,
                                    size_t shared_bytes, void *const *args, weir_stream stream)
{
    wr_launch launch = {.grid = grid,
                        .block = block,
                        .shared_bytes = shared_bytes,
                        .args = args,
                        .cooperative = true};

    WR_RETURN(launch_kernel(kernel, &launch, stream), LAUNCH_FORMAT ", %p", LAUNCH_VALUES,
              (void *)stream);
}
