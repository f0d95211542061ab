/* Allocating, pinning and identifying memory. */
#ifndef WEIR_MEMORY_H
#define WEIR_MEMORY_H

#include "base.h"
#include "status.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The kinds of memory. */
typedef enum weir_memory {
    WEIR_MEMORY_PAGEABLE = 0, /* malloc, the stack, static data */
    WEIR_MEMORY_PINNED = 1,   /* page-locked host memory */
    WEIR_MEMORY_DEVICE = 2,   /* the host must not dereference it */
    WEIR_MEMORY_MANAGED = 3   /* moves to whoever touches it */
} weir_memory;

/** What is known about an address. */
typedef struct weir_pointer_info {
    weir_memory kind;
    int device;           /* WEIR_HOST if pageable or pinned */
    void *base;           /* start of the allocation or pool block */
    size_t size;          /* the size that was asked for */
    void *device_ptr;     /* the same address as a kernel sees it */
    uint64_t reserved[4]; /* set to zero */
} weir_pointer_info;

/** Allocate device, pinned or managed memory.
 *
 * The memory is aligned to 256 bytes, is not cleared, and can be used at once in any stream.
 * Kernels can reach all three kinds. For pinned memory, `device` may be WEIR_HOST, meaning the
 * current device. A `size` of 0 succeeds and gives NULL.
 *
 * Release it with weir_free() or weir_free_async(), never with the vendor's free. This call goes
 * to the vendor and is slow; in a loop, use weir_malloc_async().
 *
 * @error WEIR_ERR_OUT_OF_MEMORY There is no room, even after the pools gave up their cached memory.
 * @error WEIR_ERR_INVALID_VALUE `kind` is unknown or WEIR_MEMORY_PAGEABLE.
 * @see weir_free weir_malloc_async
 */
WEIR_API weir_status weir_malloc(int device, weir_memory kind, size_t size, void **ptr);

/** Wait for the device, then free memory.
 *
 * Blocks until all work is done on the allocation's device, as cudaFree does, and on every other
 * that may be using it: its enabled peers, those whose streams have copied or filled that device's
 * memory, and for pinned and managed memory, all. `ptr` comes from any allocating function of weir
 * or from a plain allocator of the vendor, or is NULL.
 *
 * @error WEIR_ERR_INVALID_VALUE `ptr` is not the start of a live allocation.
 * @see weir_malloc weir_free_async
 */
WEIR_API weir_status weir_free(void *ptr);

/** Pin a range of existing host memory.
 *
 * Copies then treat the range as pinned: they run at full speed and do not make the caller wait.
 * The memory stays the caller's, and must be unregistered before it is freed. A kernel may need
 * another address for it, which weir_pointer_query() gives.
 *
 * @error WEIR_ERR_OVERLAP Part of the range is registered already.
 * @see weir_host_unregister weir_pointer_query
 */
WEIR_API weir_status weir_host_register(void *ptr, size_t size);

/** Make a registered range pageable again.
 *
 * `ptr` is the address that was given to weir_host_register(). The call waits for all devices.
 *
 * @error WEIR_ERR_INVALID_VALUE No registered range starts at `ptr`.
 * @see weir_host_register
 */
WEIR_API weir_status weir_host_unregister(void *ptr);

/** Move managed memory ahead of its use.
 *
 * Enqueues a migration of the range to `to_device`, which may be WEIR_HOST. The caller does not
 * wait. It affects speed only, never contents.
 *
 * @error WEIR_ERR_INVALID_VALUE The range is not managed memory.
 * @error WEIR_ERR_OUT_OF_BOUNDS The range runs past its allocation.
 * @see weir_malloc
 */
WEIR_API weir_status weir_prefetch_async(const void *ptr, size_t size, int to_device,
                                         weir_stream stream);

/** Find out what memory an address points into.
 *
 * `ptr` may be anything: the inside of an allocation, a module's global, memory that another
 * library got from the vendor, or NULL. An address that neither weir nor the vendor knows is
 * WEIR_MEMORY_PAGEABLE, and then `base` and `device_ptr` are NULL and `size` is 0. Pool
 * memory that is not allocated has its pool's kind and device, and a NULL `base`.
 *
 * The call does not wait and creates no context. For weir's own memory it makes no vendor call and
 * scales with threads, so there is no need to cache its answers.
 *
 * @see weir_malloc weir_host_register
 */
WEIR_API weir_status weir_pointer_query(const void *ptr, weir_pointer_info *info);

#ifdef __cplusplus
}
#endif

#endif
