/* Stream-ordered allocation. Each device has a pool of device and one of pinned memory. */
#ifndef WEIR_POOL_H
#define WEIR_POOL_H

#include "base.h"
#include "memory.h"
#include "status.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Counters of a pool. */
typedef enum weir_pool_stat {
    WEIR_POOL_USED_BYTES = 0,          /* live blocks, at the sizes asked for */
    WEIR_POOL_RESERVED_BYTES = 1,      /* taken from the vendor */
    WEIR_POOL_PEAK_RESERVED_BYTES = 2, /* the most ever reserved */
    WEIR_POOL_STAGING_BYTES = 3 /* of this kind, held beside the pool for weir's own transfers */
} weir_pool_stat;

/** Allocate from a pool, in stream order.
 *
 * Takes WEIR_MEMORY_DEVICE or WEIR_MEMORY_PINNED memory from the pool of the stream's device. Later
 * work on `stream` may use it; another stream must first wait for this one. The host may write
 * pinned memory straight away. Blocks are aligned to 256 bytes, are not cleared, and suit GPU-aware
 * MPI. A `size` of 0 succeeds and gives NULL.
 *
 * The call waits only if memory would run out otherwise, or if a block that keeps growing on a busy
 * device would take the pool past three times its peak use plus 64 MiB. Release the block with
 * weir_free_async() or weir_free().
 *
 * @error WEIR_ERR_OUT_OF_MEMORY The device is full or the pool is at its limit. The message gives
 * the bytes asked for, used and reserved, and the pool remains usable.
 * @error WEIR_ERR_INVALID_VALUE `kind` has no pool.
 * @see weir_free_async weir_upload_async weir_pool_set_limit
 */
WEIR_API weir_status weir_malloc_async(weir_memory kind, size_t size, weir_stream stream,
                                       void **ptr);

/** Free memory in stream order.
 *
 * Work already on `stream` may still use the memory; nothing enqueued later may. The caller does
 * not wait. Uses by other streams, vendor libraries or MPI must be ordered before this point of
 * `stream`, by a wait or a sync. `ptr` comes from any allocating function of weir, or is NULL.
 *
 * @error WEIR_ERR_INVALID_VALUE `ptr` is not the start of a live allocation.
 * @see weir_malloc_async weir_free
 */
WEIR_API weir_status weir_free_async(void *ptr, weir_stream stream);

/** Hand a short-lived host array to a stream.
 *
 * Allocates `size` bytes from the device pool, and gives later work on `stream` the contents that
 * `src` has now. The caller may overwrite or free `src` on return. It waits for the stream only if
 * much of its earlier uploads is still in flight (R5). Release the block with weir_free_async()
 * after the last kernel that reads it.
 *
 * @error WEIR_ERR_OUT_OF_MEMORY As for weir_malloc_async().
 * @error WEIR_ERR_INVALID_VALUE `src` is not host memory.
 * @see weir_malloc_async weir_free_async
 */
WEIR_API weir_status weir_upload_async(const void *src, size_t size, weir_stream stream,
                                       void **ptr);

/** Read a counter of a pool.
 *
 * For the pinned pool, `device` may be WEIR_HOST, meaning the current device.
 *
 * @error WEIR_ERR_INVALID_VALUE `kind` has no pool, or `stat` is unknown.
 * @see weir_pool_trim weir_device_memory
 */
WEIR_API weir_status weir_pool_get_stat(int device, weir_memory kind, weir_pool_stat stat,
                                        size_t *value);

/** Cap the memory that a pool takes from the vendor.
 *
 * An allocation that cannot be met within `max_reserved_bytes` fails with WEIR_ERR_OUT_OF_MEMORY.
 * Cached memory above the cap is released, which may wait for the device. Live blocks are not
 * affected. A pool starts with no cap, and SIZE_MAX restores that. For the pinned pool, `device`
 * may be WEIR_HOST.
 *
 * @error WEIR_ERR_INVALID_VALUE `kind` has no pool.
 * @see weir_pool_trim weir_pool_get_stat
 */
WEIR_API weir_status weir_pool_set_limit(int device, weir_memory kind, size_t max_reserved_bytes);

/** Return a pool's cached memory to the vendor.
 *
 * Releases unused memory until no more than `keep_bytes` are reserved, as far as live blocks allow.
 * Staging of that kind goes too. It waits for frees that are pending, and for the device. Call it
 * before another library needs the room; weir's own calls trim by themselves. For the pinned pool,
 * `device` may be WEIR_HOST.
 *
 * @error WEIR_ERR_INVALID_VALUE `kind` has no pool.
 * @see weir_pool_set_limit weir_pool_get_stat
 */
WEIR_API weir_status weir_pool_trim(int device, weir_memory kind, size_t keep_bytes);

#ifdef __cplusplus
}
#endif

#endif
