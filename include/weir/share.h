/* Device memory that several processes of one user on one node can reach. */
#ifndef WEIR_SHARE_H
#define WEIR_SHARE_H

#include "base.h"
#include "status.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Names an exported range. It is plain bytes, to be sent by MPI or a pipe. */
typedef struct weir_share {
    unsigned char bytes[256];
} weir_share;

/** Let other processes reach a range of device memory.
 *
 * The range lies in memory from weir_malloc(), from a pool, or from the vendor's plain allocator.
 * Any process of the same user on this node can give `share` to weir_memory_import(). Keep the
 * memory allocated until every importer has closed it; freeing it ends its shares, and there is
 * nothing else to release. A `size` of 0 gives a share that imports as NULL.
 *
 * The processes order their accesses themselves: sync the stream, then send a message. An importer
 * can reach the whole allocation or pool slab around the range from a kernel.
 *
 * @error WEIR_ERR_INVALID_VALUE The range is not such memory: it is managed, the host's, a module's
 * global, or imported.
 * @error WEIR_ERR_OUT_OF_BOUNDS The range runs past its allocation.
 * @see weir_memory_import
 */
WEIR_API weir_status weir_memory_export(const void *ptr, size_t size, weir_share *share);

/** Map a range that a process has exported.
 *
 * `ptr` is the range's first byte, as device memory of `device`, and copies are held to its size.
 * A share may be imported more than once, and each import is closed by weir_memory_close(). The
 * process that exported it gets the address that it has already.
 *
 * @error WEIR_ERR_INVALID_VALUE The share is damaged, or is of another backend or node, or its
 * memory has been freed, or its process has ended.
 * @error WEIR_ERR_NOT_PERMITTED The share is another user's.
 * @error WEIR_ERR_UNSUPPORTED `device` has no route to the device that holds the memory.
 * @see weir_memory_export weir_memory_close
 */
WEIR_API weir_status weir_memory_import(int device, const weir_share *share, void **ptr);

/** Wait for the device, then end an import.
 *
 * `ptr` comes from weir_memory_import(), or is NULL. weir_free() refuses imported memory.
 *
 * @error WEIR_ERR_INVALID_VALUE No open import starts at `ptr`.
 * @see weir_memory_import
 */
WEIR_API weir_status weir_memory_close(void *ptr);

#ifdef __cplusplus
}
#endif

#endif
