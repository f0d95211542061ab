/* Annotations for the race checker (WEIR_CHECK) and the timeline (WEIR_TRACE). */
#ifndef WEIR_CHECK_H
#define WEIR_CHECK_H

#include "base.h"
#include "status.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Kinds of access; combine them with |. */
enum { WEIR_READ = 1, WEIR_WRITE = 2 };

/** Tell the race checker what the work just enqueued on a stream touches.
 *
 * Call it right after enqueuing work whose accesses weir cannot see: a kernel on a GPU, or a vendor
 * library's call on the native stream. `access` is WEIR_READ, WEIR_WRITE or both. Kernels on the
 * host backend are observed without it.
 *
 * It does nothing unless WEIR_CHECK is set. A race is reported on stderr, not in the status.
 *
 * @see weir_check_host_access weir_check_findings
 */
WEIR_API weir_status weir_check_access(const void *ptr, size_t size, unsigned access,
                                       weir_stream stream);

/** Tell the race checker that the host touches a range now.
 *
 * Call it beside a loop, an fread or an MPI_Send that uses memory which streams use too. `access`
 * is WEIR_READ, WEIR_WRITE or both.
 *
 * It does nothing unless WEIR_CHECK is set. A race is reported on stderr, not in the status.
 *
 * @see weir_check_host_begin weir_check_access
 */
WEIR_API weir_status weir_check_host_access(const void *ptr, size_t size, unsigned access);

/** Tell the race checker that the host starts a lasting access.
 *
 * The access, WEIR_READ, WEIR_WRITE or both, continues until weir_check_host_end() is called with
 * the same `ptr`. Put the pair around a non-blocking operation, such as MPI_Irecv and its MPI_Wait;
 * conflicting work that is enqueued in between is a race.
 *
 * It does nothing unless WEIR_CHECK is set. A race is reported on stderr, not in the status.
 *
 * @see weir_check_host_end weir_check_host_access
 */
WEIR_API weir_status weir_check_host_begin(const void *ptr, size_t size, unsigned access);

/** Tell the race checker that a lasting access by the host is over.
 *
 * `ptr` is the address that was given to weir_check_host_begin(). It does nothing unless WEIR_CHECK
 * is set.
 *
 * @see weir_check_host_begin
 */
WEIR_API weir_status weir_check_host_end(const void *ptr);

/** Show the race checker one load or store of the host's.
 *
 * The code that the package weir-check adds to a program calls it before each. It is
 * weir_check_host_access() made fast: it does not start weir, sees only memory that weir allocated
 * or registered, and also reports a touch of device memory. Reports show the call stack from
 * `return_address`, or from this call if that is NULL.
 *
 * A read of an address that a stream's callback has written orders the host after the work before
 * that callback. A `size` of 0 does only that, and stands for an atomic operation. In a callback, a
 * write to NULL orders the host at once.
 *
 * @see weir_check_host_access
 */
WEIR_API void weir_check_host_touch(const void *ptr, size_t size, unsigned access,
                                    const void *return_address);

/** Count what the race checker has found.
 *
 * Returns the number of findings in this process so far, and 0 unless WEIR_CHECK is set. A host
 * kernel's accesses are known only after it has run, so sync first for a final count.
 *
 * @see weir_check_access
 */
WEIR_API size_t weir_check_findings(void);

/** Let a wrapper's own name stand for the weir calls that it makes.
 *
 * Until the matching weir_call_end() on this thread, findings and the timeline show `name`, and
 * call stacks start at `return_address`, which is `__builtin_return_address(0)` in the wrapper.
 * Either may be NULL, which keeps weir's own. Of nested pairs the outermost counts. `name` is read
 * during the call, and is cut to 63 printable ASCII characters. It does not start weir.
 *
 * @see weir_call_end
 */
WEIR_API void weir_call_begin(const char *name, const void *return_address);

/** End what weir_call_begin() began.
 *
 * Does nothing if the thread has begun no call.
 *
 * @see weir_call_begin
 */
WEIR_API void weir_call_end(void);

/** Open a named range on the calling thread.
 *
 * The range lasts until the matching weir_range_pop(); ranges nest. It appears in the timeline that
 * WEIR_TRACE writes, and in the vendor's profiler where NVTX or ROCTX is present. `name` is read
 * during the call.
 *
 * @see weir_range_pop weir_stream_set_name
 */
WEIR_API void weir_range_push(const char *name);

/** Close the calling thread's innermost range.
 *
 * Does nothing if the thread has no open range.
 *
 * @see weir_range_push
 */
WEIR_API void weir_range_pop(void);

#ifdef __cplusplus
}
#endif

#endif
