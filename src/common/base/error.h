/* This thread's latest failure. The code that first understands a failure describes it; callers
 * only pass the status on. */
#ifndef WR_BASE_ERROR_H
#define WR_BASE_ERROR_H

#include "common/base/macros.h"

#include <stdatomic.h>

/* Sets the message to "<public call>: <text>", of any length. */
WR_COLD void wr_error_set(weir_status status, int native, const char *format, ...) WR_PRINTF(3, 4);

/* Macros, so that compilers and analysers see that the result is `status`. */
#define wr_fail(status, ...) (wr_error_set((status), 0, __VA_ARGS__), (status))
#define wr_fail_native(status, native, ...)                                                        \
    (wr_error_set((status), (native), __VA_ARGS__), (status))
#define wr_fail_memory(what) wr_fail(WEIR_ERR_OUT_OF_MEMORY, "no host memory left for %s", (what))

/* Puts "<text>: " before the latest failure's cause, such as the index of a batch item. */
WR_COLD void wr_error_prefix(const char *format, ...) WR_PRINTF(1, 2);

/* The latest message without the name of the public call. */
const char *wr_error_cause(void);

void wr_error_clear(void);
/* Takes back a vendor's lack of memory, so that the failure before it is the latest again. */
void wr_error_withdraw(void);

/* For an attempt whose failure must be read, yet not replace the program's latest. */
struct wr_failure *wr_error_set_aside(void);
void wr_error_restore(struct wr_failure *set_aside);
/* Ends attempts of which some may fail: restores if `status`, which it returns, is WEIR_OK. */
weir_status wr_error_conclude(struct wr_failure *set_aside, weir_status status);

/* Between these two calls failures leave the message alone: for clean-up after a failure, and for
 * attempts whose failure the caller absorbs. They nest. */
void wr_error_mute(void);
void wr_error_unmute(void);

/* A bit for each device that a backend has found lost; weir_shutdown clears them. */
extern _Atomic(uint64_t) wr_lost_devices;

static inline bool wr_device_is_lost(int device)
{
    return (atomic_load_explicit(&wr_lost_devices, memory_order_relaxed) >> device & 1) != 0;
}

/* For a backend: passes on the status of a call on `device`, and notes a fault. */
static inline weir_status wr_note_fault(int device, weir_status status)
{
    if (WR_UNLIKELY(status == WEIR_ERR_DEVICE_FAULT) && device != WEIR_HOST)
        atomic_fetch_or(&wr_lost_devices, (uint64_t)1 << device);
    return status;
}

#define WR_REQUIRE(pointer)                                                                        \
    do {                                                                                           \
        if (WR_UNLIKELY((pointer) == NULL))                                                        \
            return wr_fail(WEIR_ERR_INVALID_VALUE, "`%s` is NULL", #pointer);                      \
    } while (0)

#endif
