/* Devices: counting, choosing and describing them. */
#ifndef WEIR_DEVICE_H
#define WEIR_DEVICE_H

#include "base.h"
#include "status.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Numeric facts about a device. Yes-or-no facts read as 1 or 0. */
typedef enum weir_device_attr {
    WEIR_DEVICE_COMPUTE_UNITS = 0, /* NVIDIA's multiprocessors */
    WEIR_DEVICE_WARP_SIZE = 1,
    WEIR_DEVICE_MAX_BLOCK_THREADS = 2,
    WEIR_DEVICE_MAX_SHARED_BYTES = 3, /* the most that one block can have */
    WEIR_DEVICE_COPY_ENGINES = 4,
    WEIR_DEVICE_CONCURRENT_KERNELS = 5,
    WEIR_DEVICE_MAPS_HOST_MEMORY = 6,
    WEIR_DEVICE_MANAGED_MEMORY = 7,
    WEIR_DEVICE_INTEGRATED = 8,
    WEIR_DEVICE_COMPUTE_MODE = 9, /* 0 shared, 1 exclusive, 2 prohibited */
    WEIR_DEVICE_NUMA_NODE = 10,   /* -1 where the system does not say */
    WEIR_DEVICE_MAX_UNIT_THREADS = 11,
    WEIR_DEVICE_CONCURRENT_MANAGED = 12,
    WEIR_DEVICE_MAX_BLOCK_X = 13,
    WEIR_DEVICE_MAX_BLOCK_Y = 14,
    WEIR_DEVICE_MAX_BLOCK_Z = 15,
    WEIR_DEVICE_MAX_GRID_X = 16,
    WEIR_DEVICE_MAX_GRID_Y = 17,
    WEIR_DEVICE_MAX_GRID_Z = 18
} weir_device_attr;

/** Textual facts about a device. */
typedef enum weir_device_text {
    WEIR_DEVICE_NAME = 0,
    WEIR_DEVICE_ARCH = 1, /* such as sm_90, gfx90a or x86_64 */
    WEIR_DEVICE_PCI_BUS_ID = 2,
    WEIR_DEVICE_UUID = 3
} weir_device_text;

/** Resources that a device sets aside for kernels. */
typedef enum weir_limit {
    WEIR_LIMIT_STACK_BYTES = 0, /* for each thread */
    WEIR_LIMIT_HEAP_BYTES = 1   /* for malloc inside kernels */
} weir_limit;

/** Count the devices.
 *
 * Devices are numbered from 0 to `count` - 1. A machine without a driver or a GPU is not an error
 * here: the count is 0, and the first call that needs a device fails with WEIR_ERR_NO_DEVICE and a
 * message that says what is missing. Creates no context.
 *
 * @see weir_device_set weir_backend_name
 */
WEIR_API weir_status weir_device_count(int *count);

/** Choose the calling thread's current device.
 *
 * The current device gives meaning to a NULL stream and to the copies and fills that take no
 * stream. It is the vendor's current device too: this call acts as cudaSetDevice or hipSetDevice,
 * and weir follows those. No other function of weir changes it.
 *
 * @error WEIR_ERR_INVALID_DEVICE There is no such device; the current device stays as it was.
 * @see weir_device_get weir_device_count
 */
WEIR_API weir_status weir_device_set(int device);

/** Get the calling thread's current device.
 *
 * It is 0 until the thread chooses another, through weir or through the vendor's runtime.
 *
 * @see weir_device_set
 */
WEIR_API weir_status weir_device_get(int *device);

/** Read a numeric attribute of a device.
 *
 * Creates no context, so a process can survey all devices before it settles on one.
 *
 * @error WEIR_ERR_INVALID_VALUE `attr` is unknown.
 * @see weir_device_get_text
 */
WEIR_API weir_status weir_device_get_attr(int device, weir_device_attr attr, int64_t *value);

/** Read the name, architecture or identity of a device.
 *
 * The string belongs to weir and lasts until weir_shutdown(). Creates no context.
 *
 * @error WEIR_ERR_INVALID_VALUE `which` is unknown.
 * @see weir_device_get_attr
 */
WEIR_API weir_status weir_device_get_text(int device, weir_device_text which, const char **text);

/** Read the size of the kernels' stack or heap on a device.
 *
 * @error WEIR_ERR_INVALID_VALUE `limit` is unknown.
 * @error WEIR_ERR_UNSUPPORTED The vendor's runtime has no such limit.
 * @see weir_device_set_limit
 */
WEIR_API weir_status weir_device_get_limit(int device, weir_limit limit, size_t *value);

/** Change the size of the kernels' stack or heap on a device.
 *
 * The vendor may round `value`, and may wait for all work on the device. Set limits before the
 * first launch.
 *
 * @error WEIR_ERR_INVALID_VALUE `limit` is unknown, or the device refuses `value`.
 * @error WEIR_ERR_UNSUPPORTED The vendor's runtime cannot change this limit.
 * @see weir_device_get_limit
 */
WEIR_API weir_status weir_device_set_limit(int device, weir_limit limit, size_t value);

/** Get the free and the total memory of a device.
 *
 * Memory that weir's pools have cached does not count as free, although it is given up before any
 * allocation fails. Other processes can change the answer at any moment.
 *
 * @see weir_pool_get_stat weir_pool_trim
 */
WEIR_API weir_status weir_device_memory(int device, size_t *free_bytes, size_t *total_bytes);

/** Wait for all work on a device.
 *
 * Blocks until the work enqueued so far is done, in all streams of all threads, non-blocking
 * streams included. Then runs the deferred functions that are due.
 *
 * @see weir_stream_sync weir_thread_sync weir_stream_defer
 */
WEIR_API weir_status weir_device_sync(int device);

/** Ask whether kernels on one device can reach another's memory.
 *
 * Copies between devices work whatever the answer. A device can always reach itself.
 *
 * @see weir_peer_enable
 */
WEIR_API weir_status weir_peer_query(int device, int peer, bool *can_access);

/** Let kernels on one device reach another's memory.
 *
 * Gives `device` access to the memory of `peer`, in that direction only. If access is already on,
 * the call succeeds.
 *
 * @error WEIR_ERR_UNSUPPORTED The hardware has no path from `device` to `peer`.
 * @see weir_peer_query
 */
WEIR_API weir_status weir_peer_enable(int device, int peer);

#ifdef __cplusplus
}
#endif

#endif
