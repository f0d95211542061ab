/* The weir_check_* calls. Arguments that are wrong in any run are refused with the checker off too.
 */
#include "common/check/checker.h"
#include "common/check/finding.h"
#include "common/runtime/call.h"

static bool checker_runs(void)
{
    return wr_watching != NULL && wr_watching->checks;
}

static weir_status check_arguments(const void *ptr, size_t size, unsigned access)
{
    if (access == 0 || (access & ~(unsigned)(WEIR_READ | WEIR_WRITE)) != 0)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "access %#x is not WEIR_READ, WEIR_WRITE or both",
                       access);
    if (size == 0)
        return WEIR_OK;
    WR_REQUIRE(ptr);
    if (size > UINTPTR_MAX - (uintptr_t)ptr)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "%zu bytes at %p overflow the address space", size,
                       ptr);
    return WEIR_OK;
}

static weir_status run_nothing(wr_op *op, wr_stream *stream)
{
    (void)op;
    (void)stream;
    return WEIR_OK;
}

static weir_status stream_access(const void *ptr, size_t size, unsigned access, weir_stream handle)
{
    wr_op op = {.kind = WR_OP_ACCESS,
                .capturable = true,
                .run = run_nothing,
                .bytes = size,
                .range = {ptr, .access = access}};
    wr_stream *stream = NULL;

    /* Finding the null stream would open a device. */
    if (handle != NULL || checker_runs())
        WR_TRY(wr_stream_find(handle, &stream));
    WR_TRY(check_arguments(ptr, size, access));
    return checker_runs() ? wr_submit(stream, &op) : WEIR_OK;
}

weir_status weir_check_access(const void *ptr, size_t size, unsigned access, weir_stream stream)
{
    WR_RETURN(stream_access(ptr, size, access, stream), "%p, %zu, %#x, %p", ptr, size, access,
              (void *)stream);
}

static weir_status host_access(const void *ptr, size_t size, unsigned access)
{
    WR_TRY(check_arguments(ptr, size, access));
    return checker_runs() ? wr_check_declare(ptr, size, access, NULL) : WEIR_OK;
}

weir_status weir_check_host_access(const void *ptr, size_t size, unsigned access)
{
    WR_RETURN(host_access(ptr, size, access), "%p, %zu, %#x", ptr, size, access);
}

static weir_status host_begin(const void *ptr, size_t size, unsigned access)
{
    WR_TRY(check_arguments(ptr, size, access));
    return checker_runs() ? wr_check_declare_begin(ptr, size, access) : WEIR_OK;
}

weir_status weir_check_host_begin(const void *ptr, size_t size, unsigned access)
{
    WR_RETURN(host_begin(ptr, size, access), "%p, %zu, %#x", ptr, size, access);
}

weir_status weir_check_host_end(const void *ptr)
{
    WR_RETURN(checker_runs() ? wr_check_declare_end(ptr) : WEIR_OK, "%p", ptr);
}

void weir_check_host_touch(const void *ptr, size_t size, unsigned access,
                           const void *return_address)
{
    if (atomic_load_explicit(&wr_current_phase, memory_order_acquire) == WR_PHASE_RUNNING &&
        checker_runs())
        wr_check_host_touch(ptr, size, access,
                            return_address != NULL ? return_address : __builtin_return_address(0));
}

size_t weir_check_findings(void)
{
    return wr_findings_count();
}
