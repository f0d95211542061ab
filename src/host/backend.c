/* The host backend's table, and what its simulated devices say of themselves. */
#include "common/backend.h"

#include "common/base/env.h"
#include "common/base/error.h"
#include "host/device_limits.h"
#include "host/kernel/kernels.h"
#include "host/memory.h"
#include "host/queue_private.h"

#include <stdio.h>
#include <sys/utsname.h>

const wr_host_profile *wr_host_shape;

static _Atomic(size_t) limits[WR_MAX_DEVICES][WEIR_LIMIT_HEAP_BYTES + 1];

/* A thread's choice lasts only as long as the start in which it was made. */
static atomic_uint starts;
static WR_THREAD_LOCAL struct {
    unsigned start;
    int device;
} current;

static weir_status start(int *device_count)
{
    uint64_t count = 1;
    uint64_t seed = 0;
    bool jitter = wr_env_text("WEIR_HOST_JITTER") != NULL && !wr_env_is_off("WEIR_HOST_JITTER");

    WR_TRY(wr_env_number("WEIR_HOST_DEVICES", 0, WR_MAX_DEVICES, &count));
    if (jitter && !wr_env_is_on("WEIR_HOST_JITTER"))
        WR_TRY(wr_env_number("WEIR_HOST_JITTER", 0, UINT64_MAX, &seed));
    WR_TRY(wr_host_profile_read(&wr_host_shape));
    WR_TRY(wr_host_memory_start());
    if (count == 0)
        return wr_fail(WEIR_ERR_NO_DEVICE, "WEIR_HOST_DEVICES is 0");
    wr_host_queues_start(jitter, seed);
    for (size_t i = 0; i < count; i++) {
        limits[i][WEIR_LIMIT_STACK_BYTES] = WR_KIB;
        limits[i][WEIR_LIMIT_HEAP_BYTES] = 8 * WR_MIB;
    }
    atomic_fetch_add(&starts, 1);
    *device_count = (int)count;
    return WEIR_OK;
}

static void stop(void)
{
    wr_host_workers_stop();
    wr_host_kernels_stop();
    wr_host_memory_stop();
}

static void describe(char *text, size_t size)
{
    (void)snprintf(text, size, "%s", "");
}

static weir_status device_attr(int device, weir_device_attr attr, int64_t *value)
{
    const int64_t fixed[WEIR_DEVICE_MAX_GRID_Z + 1] = {
        [WEIR_DEVICE_WARP_SIZE] = wr_host_shape->warp_size,
        [WEIR_DEVICE_MAX_BLOCK_THREADS] = WR_HOST_MAX_BLOCK_THREADS,
        [WEIR_DEVICE_MAX_SHARED_BYTES] = WR_HOST_MAX_SHARED_BYTES,
        [WEIR_DEVICE_COPY_ENGINES] = 2,
        [WEIR_DEVICE_CONCURRENT_KERNELS] = 1,
        [WEIR_DEVICE_MAPS_HOST_MEMORY] = 1,
        [WEIR_DEVICE_MANAGED_MEMORY] = 1,
        [WEIR_DEVICE_MAX_UNIT_THREADS] = WR_HOST_MAX_UNIT_THREADS,
        [WEIR_DEVICE_CONCURRENT_MANAGED] = 1,
        [WEIR_DEVICE_MAX_BLOCK_X] = WR_HOST_MAX_BLOCK_THREADS,
        [WEIR_DEVICE_MAX_BLOCK_Y] = WR_HOST_MAX_BLOCK_THREADS,
        [WEIR_DEVICE_MAX_BLOCK_Z] = wr_host_shape->max_block_z,
        [WEIR_DEVICE_MAX_GRID_X] = WR_HOST_MAX_GRID_X,
        [WEIR_DEVICE_MAX_GRID_Y] = wr_host_shape->max_grid_yz,
        [WEIR_DEVICE_MAX_GRID_Z] = wr_host_shape->max_grid_yz,
    };

    (void)device;
    *value = attr == WEIR_DEVICE_COMPUTE_UNITS ? wr_cpu_count() : fixed[attr];
    return WEIR_OK;
}

static weir_status device_text(int device, weir_device_text which, char text[WR_TEXT_BYTES])
{
    struct utsname system;

    if (which == WEIR_DEVICE_NAME)
        (void)snprintf(text, WR_TEXT_BYTES, "Simulated device %d (CPU)", device);
    else if (which == WEIR_DEVICE_ARCH)
        (void)snprintf(text, WR_TEXT_BYTES, "%s", uname(&system) == 0 ? system.machine : "unknown");
    else if (which == WEIR_DEVICE_PCI_BUS_ID) /* in a domain that no machine has */
        (void)snprintf(text, WR_TEXT_BYTES, "ffff:%02x:00.0", (unsigned)device);
    else
        (void)snprintf(text, WR_TEXT_BYTES, "CPU-00000000-0000-0000-0000-%012x", (unsigned)device);
    return WEIR_OK;
}

static weir_status peer_query(int device, int peer, bool *can_access)
{
    (void)device;
    (void)peer;
    *can_access = true;
    return WEIR_OK;
}

static weir_status peer_enable(int device, int peer)
{
    (void)device;
    (void)peer;
    return WEIR_OK;
}

static weir_status current_get(int *device)
{
    *device = current.start == atomic_load(&starts) ? current.device : 0;
    return WEIR_OK;
}

static weir_status current_set(int device)
{
    current.start = atomic_load(&starts);
    current.device = device;
    return WEIR_OK;
}

static weir_status limit_get(int device, weir_limit limit, size_t *value)
{
    *value = atomic_load(&limits[device][limit]);
    return WEIR_OK;
}

static weir_status limit_set(int device, weir_limit limit, size_t value)
{
    atomic_store(&limits[device][limit], value);
    return WEIR_OK;
}

static weir_status memory_free(int device, weir_memory kind, void *ptr, size_t size)
{
    wr_error_mute(); /* a lost device's memory goes all the same */
    (void)wr_host_device_sync(device);
    wr_error_unmute();
    return wr_host_free(device, kind, ptr, size);
}

static weir_status host_unregister(int device, void *ptr)
{
    (void)device;
    (void)ptr;
    return WEIR_OK;
}

/* Nobody but weir allocates on a simulated device. */
static weir_status pointer_query(const void *ptr, wr_vendor_pointer *info)
{
    (void)ptr;
    info->kind = WEIR_MEMORY_PAGEABLE;
    return WEIR_OK;
}

const wr_backend wr_host_backend = {
    .name = "host",
    .start = start,
    .stop = stop,
    .describe = describe,
    .device_attr = device_attr,
    .device_text = device_text,
    .peer_query = peer_query,
    .current_get = current_get,
    .device_open = wr_host_device_open,
    .device_close = wr_host_device_close,
    .current_set = current_set,
    .device_sync = wr_host_device_sync,
    .device_memory = wr_host_device_memory,
    .limit_get = limit_get,
    .limit_set = limit_set,
    .peer_enable = peer_enable,
    .stream_create = wr_host_stream_create,
    .stream_destroy = wr_host_stream_destroy,
    .stream_inspect = wr_host_stream_inspect,
    .stream_sync = wr_host_stream_sync,
    .stream_query = wr_host_stream_query,
    .stream_wait = wr_host_stream_wait,
    .stream_call = wr_host_stream_call,
    .event_create = wr_host_event_create,
    .event_destroy = wr_host_event_destroy,
    .event_record = wr_host_event_record,
    .event_sync = wr_host_event_sync,
    .event_query = wr_host_event_query,
    .event_elapsed = wr_host_event_elapsed,
    .memory_alloc = wr_host_alloc,
    .memory_free = memory_free,
    .host_register = wr_host_register,
    .host_unregister = host_unregister,
    .prefetch = wr_host_prefetch,
    .pointer_query = pointer_query,
    .memory_export = wr_host_export,
    .memory_import = wr_host_import,
    .memory_close = wr_host_close_import,
    .copy = wr_host_copy,
    .copy2d = wr_host_copy2d,
    .copy3d = wr_host_copy3d,
    .memset = wr_host_memset,
    .memset2d = wr_host_memset2d,
    .kernels = &wr_host_kernels,
};
