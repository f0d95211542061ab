/* Copies and fills, for every kind of memory on every device. */
#ifndef WEIR_COPY_H
#define WEIR_COPY_H

#include "base.h"
#include "status.h"

#ifdef __cplusplus
extern "C" {
#endif

/** A contiguous copy. */
typedef struct weir_copy {
    void *dst;
    const void *src;
    size_t size;
} weir_copy;

/** A copy of a box. Pitches and slices need no alignment and need not divide one another. */
typedef struct weir_copy3d {
    void *dst;
    size_t dst_pitch, dst_slice; /* bytes to the next row; to the next plane */
    const void *src;
    size_t src_pitch, src_slice;
    size_t width, height, depth; /* bytes in a row; rows in a plane; planes */
} weir_copy3d;

/** Copy bytes and wait.
 *
 * Either side may be any kind of memory on any device; weir works out the direction. The copy is
 * ordered in the current device's null stream, and has finished when the call returns, from device
 * to device too. Copying no bytes, or a range onto itself, succeeds and does nothing.
 *
 * @error WEIR_ERR_OUT_OF_BOUNDS A range runs past its allocation.
 * @error WEIR_ERR_OVERLAP The ranges share a byte without being the same.
 * @error WEIR_ERR_INVALID_VALUE A side is NULL, or pool memory that is not allocated.
 * @see weir_memcpy_async weir_memcpy2d
 */
WEIR_API weir_status weir_memcpy(void *dst, const void *src, size_t size);

/** Copy bytes in stream order.
 *
 * Either side may be any kind of memory on any device. With device, pinned and managed memory the
 * caller does not wait, and must leave both ranges alone until the copy has run.
 *
 * Pageable memory is accessed only during the call. A pageable source is read at once, not in
 * stream order, and is free for reuse on return; up to 1 MiB, that involves no wait for the stream.
 * A pageable destination makes the call wait for the stream, and holds the data on return.
 *
 * @error WEIR_ERR_OUT_OF_BOUNDS A range runs past its allocation.
 * @error WEIR_ERR_OVERLAP The ranges share a byte without being the same.
 * @error WEIR_ERR_INVALID_VALUE A side is NULL, or pool memory that is not allocated.
 * @see weir_memcpy weir_memcpy_batch_async weir_upload_async
 */
WEIR_API weir_status weir_memcpy_async(void *dst, const void *src, size_t size, weir_stream stream);

/** Copy rows and wait.
 *
 * Copies `height` rows of `width` bytes. A pitch is the distance in bytes from the start of one row
 * to the start of the next, and needs no alignment. The bytes between rows are left as they are.
 * Orders and completes as weir_memcpy() does.
 *
 * @error WEIR_ERR_INVALID_VALUE There are several rows and a pitch is below `width`.
 * @error WEIR_ERR_OUT_OF_BOUNDS The last row ends past its allocation.
 * @error WEIR_ERR_OVERLAP The two sides share a byte. Rows that only interleave are allowed.
 * @see weir_memcpy2d_async weir_memcpy3d
 */
WEIR_API weir_status weir_memcpy2d(void *dst, size_t dst_pitch, const void *src, size_t src_pitch,
                                   size_t width, size_t height);

/** Copy rows in stream order.
 *
 * The shape and the errors are those of weir_memcpy2d(). It waits, and treats pageable memory, as
 * weir_memcpy_async() does.
 *
 * @see weir_memcpy2d weir_memcpy3d_async
 */
WEIR_API weir_status weir_memcpy2d_async(void *dst, size_t dst_pitch, const void *src,
                                         size_t src_pitch, size_t width, size_t height,
                                         weir_stream stream);

/** Copy a box and wait.
 *
 * Copies `depth` planes, each of `height` rows of `width` bytes. `dst` and `src` point at the first
 * byte of the box, not of the array around it. The bytes between rows and planes are left as they
 * are. Orders and completes as weir_memcpy() does.
 *
 * @error WEIR_ERR_INVALID_VALUE A pitch or slice is so small that a side's own rows or planes would
 * run into each other, or the extent overflows.
 * @error WEIR_ERR_OUT_OF_BOUNDS The last row ends past its allocation.
 * @error WEIR_ERR_OVERLAP The two sides share a byte. Boxes that only interleave are allowed.
 * @see weir_memcpy3d_async weir_memcpy2d
 */
WEIR_API weir_status weir_memcpy3d(const weir_copy3d *copy);

/** Copy a box in stream order.
 *
 * The shape and the errors are those of weir_memcpy3d(). It waits, and treats pageable memory, as
 * weir_memcpy_async() does. `copy` itself is read during the call.
 *
 * @see weir_memcpy3d weir_memcpy3d_batch_async
 */
WEIR_API weir_status weir_memcpy3d_async(const weir_copy3d *copy, weir_stream stream);

/** Do many contiguous copies as one step of a stream.
 *
 * Each of the `count` items follows the rules of weir_memcpy_async(), but the items have no order
 * among themselves: none may write what another reads or writes. Only the race checker looks for
 * that. The array is read during the call.
 *
 * If an item is bad, nothing is copied. The call returns that item's error, and the message gives
 * its index.
 *
 * @see weir_memcpy_async weir_memcpy3d_batch_async
 */
WEIR_API weir_status weir_memcpy_batch_async(const weir_copy *copies, size_t count,
                                             weir_stream stream);

/** Copy many boxes as one step of a stream.
 *
 * This is the call for packing and unpacking halos. Each of the `count` items follows the rules of
 * weir_memcpy3d_async(), but the items have no order among themselves: none may write what another
 * reads or writes. Only the race checker looks for that. The array is read during the call.
 *
 * If an item is bad, nothing is copied. The call returns that item's error, and the message gives
 * its index.
 *
 * @see weir_memcpy3d_async weir_memcpy_batch_async
 */
WEIR_API weir_status weir_memcpy3d_batch_async(const weir_copy3d *copies, size_t count,
                                               weir_stream stream);

/** Set bytes and wait.
 *
 * Writes the low byte of `value` to `size` bytes of any kind of memory. It is ordered in the
 * current device's null stream and, unlike cudaMemset, has finished when the call returns.
 *
 * @error WEIR_ERR_OUT_OF_BOUNDS The range runs past its allocation.
 * @error WEIR_ERR_INVALID_VALUE `dst` is NULL, or pool memory that is not allocated.
 * @see weir_memset_async weir_fill_async
 */
WEIR_API weir_status weir_memset(void *dst, int value, size_t size);

/** Set bytes in stream order.
 *
 * Writes the low byte of `value` to `size` bytes of any kind of memory. The caller waits only if
 * `dst` is pageable. The errors are those of weir_memset().
 *
 * @see weir_memset weir_memset2d_async weir_fill_async
 */
WEIR_API weir_status weir_memset_async(void *dst, int value, size_t size, weir_stream stream);

/** Set rows of bytes in stream order.
 *
 * Writes the low byte of `value` to `height` rows of `width` bytes, whose starts lie `pitch` bytes
 * apart. The bytes between rows are left as they are. The caller waits only if `dst` is pageable.
 *
 * @error WEIR_ERR_INVALID_VALUE There are several rows and `pitch` is below `width`.
 * @error WEIR_ERR_OUT_OF_BOUNDS The last row ends past the allocation.
 * @see weir_memset_async weir_fill3d_async
 */
WEIR_API weir_status weir_memset2d_async(void *dst, size_t pitch, int value, size_t width,
                                         size_t height, weir_stream stream);

/** Repeat a value through an array, in stream order.
 *
 * Writes `count` copies of the `pattern_size` bytes at `pattern`, which is host memory and is read
 * during the call. `dst` is any kind of memory at any alignment. The caller waits only if it is
 * pageable.
 *
 * @error WEIR_ERR_INVALID_VALUE `pattern_size` is not from 1 to 128, or the extent overflows.
 * @error WEIR_ERR_OUT_OF_BOUNDS The range runs past its allocation.
 * @see weir_fill3d_async weir_memset_async
 */
WEIR_API weir_status weir_fill_async(void *dst, const void *pattern, size_t pattern_size,
                                     size_t count, weir_stream stream);

/** Repeat a value through a box, in stream order.
 *
 * Does what weir_fill_async() does to each row of `depth` planes of `height` rows, so `count` is
 * the number of copies in one row. Rows start `pitch` bytes apart, and planes `slice` bytes. The
 * bytes between them are left as they are.
 *
 * @error WEIR_ERR_INVALID_VALUE `pattern_size` is not from 1 to 128, rows or planes would run into
 * each other, or the extent overflows.
 * @error WEIR_ERR_OUT_OF_BOUNDS The last row ends past the allocation.
 * @see weir_fill_async weir_memset2d_async
 */
WEIR_API weir_status weir_fill3d_async(void *dst, size_t pitch, size_t slice, const void *pattern,
                                       size_t pattern_size, size_t count, size_t height,
                                       size_t depth, weir_stream stream);

#ifdef __cplusplus
}
#endif

#endif
