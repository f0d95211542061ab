#include "host/kernel/kernels.h"

#include "common/base/error.h"
#include "host/device_limits.h"
#include "host/kernel/grid.h"
#include "host/kernel/heap.h"
#include "host/kernel/launch.h"
#include "host/kernel/module.h"
#include "host/kernel/runner.h"
#include "host/kernel/services.h"
#include "toolchain/host/build.h"
#include "toolchain/toolchain.h"

/* The least that current GPUs allow. */
enum { MAX_UNIT_BLOCKS = 16 };

static weir_status link_images(int device, const char *arch, const weir_image *images, size_t count,
                               wr_bytes *image)
{
    (void)device;
    (void)arch;
    return wr_host_link(images, count, NULL, image);
}

static weir_status load(int device, const void *image, size_t size, void **module)
{
    wr_host_module *loaded;

    (void)device;
    WR_TRY(wr_runner_reserve());
    WR_TRY(wr_host_module_load(image, size, &wr_host_services, wr_host_shape, &loaded));
    *module = loaded;
    return WEIR_OK;
}

static weir_status unload(int device, void *module)
{
    (void)device;
    wr_host_module_unload(module);
    return WEIR_OK;
}

static weir_status find_function(int device, void *module, const char *name, void **function)
{
    wr_host_function *found;

    (void)device;
    WR_TRY(wr_host_module_function(module, name, &found));
    *function = found;
    return WEIR_OK;
}

static weir_status find_global(int device, void *module, const char *name, void **ptr, size_t *size)
{
    (void)device;
    return wr_host_module_variable(module, name, ptr, size);
}

static unsigned max_block_threads(const wr_host_function *function)
{
    unsigned bound = atomic_load(&function->launch_bound);

    return bound != 0 && bound < WR_HOST_MAX_BLOCK_THREADS ? bound : WR_HOST_MAX_BLOCK_THREADS;
}

static weir_status function_attr(int device, void *handle, weir_kernel_attr attr, int64_t *value)
{
    wr_host_function *function = handle;

    (void)device;
    switch (attr) {
    case WEIR_KERNEL_MAX_BLOCK_THREADS:
        *value = max_block_threads(function);
        return WEIR_OK;
    case WEIR_KERNEL_STATIC_SHARED_BYTES:
        *value = (int64_t)atomic_load(&function->shared_bytes);
        return WEIR_OK;
    case WEIR_KERNEL_REGISTERS:
        *value = 0; /* none is set aside for a thread */
        return WEIR_OK;
    }
    return wr_fail(WEIR_ERR_INVALID_VALUE, "%d is not a kernel attribute", (int)attr);
}

static weir_status parameters(int device, void *handle, weir_image image, const char *symbol,
                              wr_parameters *list)
{
    const wr_abi_kernel *kernel = &((wr_host_function *)handle)->kernel;
    size_t offset = 0;

    (void)device, (void)image, (void)symbol;
    for (unsigned i = 0; i < kernel->parameter_count; i++) {
        offset = wr_round_up(offset, kernel->parameters[i].alignment);
        WR_TRY(wr_parameters_add(list, offset, kernel->parameters[i].size));
        offset += kernel->parameters[i].size;
    }
    return WEIR_OK;
}

/* Answers as a GPU with the device's limits would, though a core runs one block at a time. */
static weir_status occupancy(int device, void *handle, unsigned block_threads, size_t shared_bytes,
                             int *blocks_per_unit)
{
    wr_host_function *function = handle;
    size_t threads = wr_round_up(wr_max(block_threads, 1), function->warp_size);
    size_t blocks = wr_min(WR_HOST_MAX_UNIT_THREADS / threads, MAX_UNIT_BLOCKS);
    size_t shared = shared_bytes + atomic_load(&function->shared_bytes);

    (void)device;
    if (block_threads > max_block_threads(function) || shared < shared_bytes)
        blocks = 0;
    else if (shared != 0)
        blocks = wr_min(blocks, WR_HOST_MAX_SHARED_BYTES / shared);
    *blocks_per_unit = (int)blocks;
    return WEIR_OK;
}

const wr_kernel_ops wr_host_kernels = {
    .observes = true,
    .toolchain = &wr_host_toolchain,
    .link = link_images,
    .load = load,
    .unload = unload,
    .function = find_function,
    .global = find_global,
    .function_attr = function_attr,
    .parameters = parameters,
    .occupancy = occupancy,
    .launch = wr_host_launch,
};

void wr_host_kernels_stop(void)
{
    wr_host_launch_stop();
    wr_runner_stop();
    wr_inspection_stop();
    wr_heap_stop();
    wr_grid_forget_faults();
}
