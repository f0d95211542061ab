/* The way into every public function that returns a status. */
#ifndef WR_RUNTIME_CALL_H
#define WR_RUNTIME_CALL_H

#include "common/base/error.h"
#include "common/base/thread.h"

typedef enum wr_phase {
    WR_PHASE_IDLE, /* before the first call, and after weir_shutdown */
    WR_PHASE_RUNNING,
    WR_PHASE_EXITING,
    WR_PHASE_FORKED
} wr_phase;

extern _Atomic(wr_phase) wr_current_phase;
extern atomic_bool wr_logging;

/* Starts weir, or says why this thread may not call it now. Having no device is no failure. */
weir_status wr_enter_slowly(void);
/* Waits for the work that was pending when the process began to exit. */
weir_status wr_await_exit_work(void);
/* After WEIR_ERR_OUT_OF_MEMORY: whether cached memory has gone back, so that the call should be
 * made once more (R7). */
WR_COLD bool wr_made_room(bool already);
void wr_log_no_gpu(const char *why);
WR_COLD void wr_log_call(weir_status status, const char *format, ...) WR_PRINTF(2, 3);

/* Passes on the status of a call that must not be made again: it may be half done, or has already
 * made what room it could. */
static inline weir_status wr_final(weir_status status)
{
    wr_self.failure_is_final = status == WEIR_ERR_OUT_OF_MEMORY;
    return status;
}

static inline weir_status wr_enter(const char *call, void *call_site)
{
    wr_self.call = call;
    wr_self.call_site = call_site;
    if (WR_LIKELY(atomic_load_explicit(&wr_current_phase, memory_order_acquire) ==
                      WR_PHASE_RUNNING &&
                  !wr_self.in_callback))
        return WEIR_OK;
    return wr_enter_slowly();
}

/* The whole body of a public function: `work` does the job, and the rest is a printf format and the
 * arguments for WEIR_LOG, which escapes control characters. Public functions never call each other,
 * so that messages and reports name the user's call.
 *
 *     weir_status weir_stream_sync(weir_stream stream)
 *     {
 *         WR_RETURN(stream_sync(stream), "%p", (void *)stream);
 *     }
 */
#define WR_RETURN(work, ...) WR_RETURN_QUICKLY(WR_UNCANCELLED(work), __VA_ARGS__)

/* The same for the calls of a few dozen nanoseconds. `work` guards its slower branches against
 * cancellation itself. */
#define WR_RETURN_QUICKLY(work, ...)                                                               \
    do {                                                                                           \
        weir_status result = wr_enter(__func__, __builtin_return_address(0));                      \
        bool made_room = false;                                                                    \
        if (WR_LIKELY(result == WEIR_OK))                                                          \
            while (WR_UNLIKELY((result = (work)) == WEIR_ERR_OUT_OF_MEMORY) &&                     \
                   wr_made_room(made_room))                                                        \
                made_room = true;                                                                  \
        if (WR_UNLIKELY(atomic_load_explicit(&wr_logging, memory_order_relaxed)))                  \
            wr_log_call(result, __VA_ARGS__);                                                      \
        return result;                                                                             \
    } while (0)

/* Once the process is exiting the vendor's library may be gone, so frees, destroys and unloads
 * succeed and release nothing. */
static inline bool wr_is_exiting(void)
{
    return atomic_load_explicit(&wr_current_phase, memory_order_acquire) == WR_PHASE_EXITING;
}

/* WR_RETURN for those of them that wait. */
#define WR_RETURN_RELEASE(work, ...)                                                               \
    do {                                                                                           \
        if (wr_is_exiting())                                                                       \
            return wr_await_exit_work();                                                           \
        WR_RETURN(wr_final(work), __VA_ARGS__);                                                    \
    } while (0)

#endif
