/* Statuses and error messages. */
#ifndef WEIR_STATUS_H
#define WEIR_STATUS_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/** What a call returns. The numbers never change. */
typedef enum weir_status {
    WEIR_OK = 0,
    WEIR_ERR_INVALID_VALUE = 1,
    WEIR_ERR_INVALID_HANDLE = 2, /* not a live handle of the type asked for */
    WEIR_ERR_INVALID_DEVICE = 3,
    WEIR_ERR_NO_DEVICE = 4, /* the driver or the GPU is missing */
    WEIR_ERR_OUT_OF_MEMORY = 5,
    WEIR_ERR_OUT_OF_BOUNDS = 6, /* a range runs past its allocation */
    WEIR_ERR_OVERLAP = 7,
    WEIR_ERR_WRONG_THREAD = 8,
    WEIR_ERR_NOT_READY = 9,
    WEIR_ERR_NOT_FOUND = 10,
    WEIR_ERR_NOT_PERMITTED = 11, /* called from a callback or after fork */
    WEIR_ERR_UNSUPPORTED = 12,
    WEIR_ERR_COMPILE = 13,          /* the compiler's log is in the message */
    WEIR_ERR_INVALID_IMAGE = 14,    /* corrupt, or built for another GPU */
    WEIR_ERR_LAUNCH_RESOURCES = 15, /* a block needs more than there is */
    WEIR_ERR_DEVICE_FAULT = 16,     /* a kernel crashed; the device is lost */
    WEIR_ERR_BACKEND = 17           /* see weir_error_native() */
} weir_status;

/** Spell a status as its constant.
 *
 * Returns a static string such as "WEIR_ERR_OVERLAP". It is never NULL, even for a number that is
 * not a status.
 *
 * @see weir_error_message
 */
WEIR_API const char *weir_status_name(weir_status status);

/** Describe the calling thread's latest failure.
 *
 * The text names the function, the offending value and the cause. After WEIR_ERR_COMPILE it holds
 * the compiler's complete log. Calls that succeed leave it unchanged.
 *
 * The string is never NULL and belongs to weir. It lasts until this thread's next failure or its
 * exit, so copy it before making further calls.
 *
 * @see weir_error_native weir_status_name
 */
WEIR_API const char *weir_error_message(void);

/** Get the vendor's code for the calling thread's latest failure.
 *
 * Returns a CUresult, a hipError_t or a run-time compiler's code, and 0 if no vendor call was at
 * fault. The codes differ between backends: log them, but branch on the weir_status.
 *
 * @see weir_error_message
 */
WEIR_API int weir_error_native(void);

#ifdef __cplusplus
}
#endif

#endif
