#include "common/module/kernel.h"

#include "common/module/symbol.h"
#include "common/runtime/call.h"
#include "toolchain/signatures.h"

#include <stdlib.h>
#include <string.h>

/* Static and dynamic shared memory that every GPU gives a block without being asked. */
#define UNASKED_SHARED_BYTES (48 * WR_KIB)

wr_handles wr_kernel_handles = {.type = WR_HANDLE_KERNEL, .object_size = sizeof(wr_kernel)};

static size_t left_of(size_t total, size_t used)
{
    return total > used ? total - used : 0;
}

static weir_status list_parameters(const wr_program *program, const char *symbol, wr_kernel *kernel)
{
    struct wr_failure *latest = wr_error_set_aside();
    wr_parameters *list = &kernel->parameters;
    weir_status status = wr_signatures_copy(&program->signatures, symbol, list);

    if (status == WEIR_ERR_UNSUPPORTED && wr_active->kernels->parameters != NULL)
        status = wr_active->kernels->parameters(
            program->device->index, kernel->function,
            (weir_image){program->image.data, program->image.size}, symbol, list);
    kernel->parameters_known = status == WEIR_OK;
    kernel->argument_bytes = 0;
    if (status != WEIR_OK)
        list->count = 0;
    for (size_t i = 0; i < list->count; i++)
        kernel->argument_bytes =
            wr_max(kernel->argument_bytes, list->items[i].offset + list->items[i].size);
    return wr_error_conclude(latest, status == WEIR_ERR_UNSUPPORTED ? WEIR_OK : status);
}

static weir_status describe(wr_program *program, const char *name, wr_kernel *kernel)
{
    const wr_kernel_ops *ops = wr_active->kernels;
    const wr_device *device = program->device;
    wr_definition found;

    WR_TRY(wr_symbol_find(program, WR_DEFINES_KERNEL, name, &found));
    kernel->function = found.address;
    WR_TRY(list_parameters(program, found.symbol, kernel));
    for (int attr = 0; attr < WR_KERNEL_ATTRS; attr++)
        WR_TRY(ops->function_attr(device->index, kernel->function, (weir_kernel_attr)attr,
                                  &kernel->attrs[attr]));

    int64_t *threads = &kernel->attrs[WEIR_KERNEL_MAX_BLOCK_THREADS];
    if (*threads > device->attrs[WEIR_DEVICE_MAX_BLOCK_THREADS])
        *threads = device->attrs[WEIR_DEVICE_MAX_BLOCK_THREADS];

    size_t fixed = (size_t)kernel->attrs[WEIR_KERNEL_STATIC_SHARED_BYTES];
    kernel->device = program->device;
    kernel->max_dynamic_shared =
        left_of((size_t)device->attrs[WEIR_DEVICE_MAX_SHARED_BYTES], fixed);
    atomic_store(&kernel->ready_shared,
                 ops->allow_shared != NULL ? left_of(UNASKED_SHARED_BYTES, fixed) : SIZE_MAX);
    kernel->name = strdup(name);
    return kernel->name != NULL ? WEIR_OK : wr_fail_memory("a kernel's name");
}

weir_status wr_kernel_create(wr_program *program, const char *name, wr_kernel **kernel)
{
    void *object;

    WR_TRY(wr_handles_take(&wr_kernel_handles, &object));
    wr_kernel *made = object;
    made->parameters = (wr_parameters){0};
    weir_status status = describe(program, name, made);
    if (status != WEIR_OK) {
        free(made->parameters.items);
        wr_handles_recycle(&wr_kernel_handles, &made->slot);
        return status;
    }
    wr_handles_publish(&wr_kernel_handles, &made->slot);
    *kernel = made;
    return WEIR_OK;
}

weir_kernel wr_kernel_handle(wr_kernel *kernel)
{
    return (weir_kernel)atomic_load(&kernel->slot.handle);
}

void wr_kernel_destroy(wr_kernel *kernel)
{
    wr_handles_revoke(&kernel->slot, wr_kernel_handle(kernel));
    free(kernel->name);
    free(kernel->parameters.items);
    wr_handles_recycle(&wr_kernel_handles, &kernel->slot);
}

/* It always asks for the most, so threads that race here cannot lower one another's opt-in. */
weir_status wr_kernel_opt_in(wr_kernel *kernel)
{
    WR_TRY(wr_active->kernels->allow_shared(kernel->device->index, kernel->function,
                                            kernel->max_dynamic_shared));
    atomic_store_explicit(&kernel->ready_shared, kernel->max_dynamic_shared, memory_order_release);
    return WEIR_OK;
}

static weir_status get_attr(weir_kernel handle, weir_kernel_attr attr, int64_t *value)
{
    wr_kernel *kernel;

    WR_TRY(wr_kernel_find(handle, &kernel));
    WR_REQUIRE(value);
    if ((unsigned)attr >= WR_KERNEL_ATTRS)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "%d is not a weir_kernel_attr", (int)attr);
    *value = kernel->attrs[attr];
    return WEIR_OK;
}

weir_status weir_kernel_get_attr(weir_kernel kernel, weir_kernel_attr attr, int64_t *value)
{
    WR_RETURN(get_attr(kernel, attr, value), "%p, %d", (void *)kernel, (int)attr);
}

weir_status wr_kernel_need_parameters(const wr_kernel *kernel)
{
    if (WR_LIKELY(kernel->parameters_known))
        return WEIR_OK;
    return wr_fail(WEIR_ERR_UNSUPPORTED,
                   "the image does not tell the parameters of %s; build it without compression",
                   kernel->name);
}

static weir_status param_count(weir_kernel handle, size_t *count)
{
    wr_kernel *kernel;

    WR_TRY(wr_kernel_find(handle, &kernel));
    WR_REQUIRE(count);
    WR_TRY(wr_kernel_need_parameters(kernel));
    *count = kernel->parameters.count;
    return WEIR_OK;
}

weir_status weir_kernel_param_count(weir_kernel kernel, size_t *count)
{
    WR_RETURN(param_count(kernel, count), "%p", (void *)kernel);
}

static weir_status param_size(weir_kernel handle, size_t index, size_t *size)
{
    wr_kernel *kernel;

    WR_TRY(wr_kernel_find(handle, &kernel));
    WR_REQUIRE(size);
    WR_TRY(wr_kernel_need_parameters(kernel));
    if (index >= kernel->parameters.count)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "`index` is %zu, but %s has %zu parameters", index,
                       kernel->name, kernel->parameters.count);
    *size = kernel->parameters.items[index].size;
    return WEIR_OK;
}

weir_status weir_kernel_param_size(weir_kernel kernel, size_t index, size_t *size)
{
    WR_RETURN(param_size(kernel, index, size), "%p, %zu", (void *)kernel, index);
}

weir_status wr_kernel_occupancy(wr_kernel *kernel, unsigned threads, size_t shared_bytes,
                                int *blocks)
{
    *blocks = 0;
    if (threads > kernel->attrs[WEIR_KERNEL_MAX_BLOCK_THREADS] ||
        shared_bytes > kernel->max_dynamic_shared)
        return WEIR_OK;
    WR_TRY(wr_kernel_allow_shared(kernel, shared_bytes));
    return wr_active->kernels->occupancy(kernel->device->index, kernel->function, threads,
                                         shared_bytes, blocks);
}

static weir_status occupancy(weir_kernel handle, unsigned block_threads, size_t shared_bytes,
                             int *blocks_per_unit)
{
    wr_kernel *kernel;
    int blocks;

    WR_TRY(wr_kernel_find(handle, &kernel));
    WR_REQUIRE(blocks_per_unit);
    if (block_threads == 0)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "`block_threads` is 0");
    WR_TRY(wr_kernel_occupancy(kernel, block_threads, shared_bytes, &blocks));
    *blocks_per_unit = blocks;
    return WEIR_OK;
}

weir_status weir_kernel_occupancy(weir_kernel kernel, unsigned block_threads, size_t shared_bytes,
                                  int *blocks_per_unit)
{
    WR_RETURN(occupancy(kernel, block_threads, shared_bytes, blocks_per_unit), "%p, %u, %zu",
              (void *)kernel, block_threads, shared_bytes);
}

static weir_status suggest_block(weir_kernel handle, size_t shared_bytes_per_thread,
                                 unsigned *block_threads, unsigned *blocks)
{
    unsigned best_threads = 0, best_blocks = 0;
    wr_kernel *kernel;

    WR_TRY(wr_kernel_find(handle, &kernel));
    WR_REQUIRE(block_threads);
    WR_REQUIRE(blocks);

    size_t warp = (size_t)kernel->device->attrs[WEIR_DEVICE_WARP_SIZE];
    size_t most = (size_t)kernel->attrs[WEIR_KERNEL_MAX_BLOCK_THREADS];
    if (shared_bytes_per_thread > 0)
        most = wr_min(most, kernel->max_dynamic_shared / shared_bytes_per_thread);

    /* Whole warps where one fits, and the larger of two blocks that do equally well. */
    size_t step = wr_min(warp, most);
    for (size_t threads = step; threads > 0 && threads <= most; threads += step) {
        int fit;

        WR_TRY(wr_kernel_occupancy(kernel, (unsigned)threads, threads * shared_bytes_per_thread,
                                   &fit));
        if (fit > 0 && threads * (size_t)fit >= (size_t)best_threads * best_blocks) {
            best_threads = (unsigned)threads;
            best_blocks = (unsigned)fit;
        }
    }
    if (best_threads == 0)
        return wr_fail(WEIR_ERR_LAUNCH_RESOURCES,
                       "no block of %s fits with %zu bytes of shared memory for each thread; a "
                       "block can have %zu",
                       kernel->name, shared_bytes_per_thread, kernel->max_dynamic_shared);
    *block_threads = best_threads;
    *blocks = best_blocks * (unsigned)kernel->device->attrs[WEIR_DEVICE_COMPUTE_UNITS];
    return WEIR_OK;
}

weir_status weir_kernel_suggest_block(weir_kernel kernel, size_t shared_bytes_per_thread,
                                      unsigned *block_threads, unsigned *blocks)
{
    WR_RETURN(suggest_block(kernel, shared_bytes_per_thread, block_threads, blocks), "%p, %zu",
              (void *)kernel, shared_bytes_per_thread);
}
