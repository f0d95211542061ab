/* The library as a whole. It needs no initialisation: the first call starts it. */
#ifndef WEIR_LIBRARY_H
#define WEIR_LIBRARY_H

#include "base.h"
#include "status.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Get the version of the library in use.
 *
 * Returns a static string such as "0.2.0". With a shared library it can be newer than
 * WEIR_VERSION_MAJOR, WEIR_VERSION_MINOR and WEIR_VERSION_PATCH, which describe the headers.
 */
WEIR_API const char *weir_version(void);

/** Get the name of the backend in use.
 *
 * Starts weir if this is the first call. Returns a static string: "cuda", "hip" or "host", or
 * "none" when no backend could start, in which case any call that needs a device explains why.
 *
 * @see weir_device_count
 */
WEIR_API const char *weir_backend_name(void);

/** Finish all work and release everything that weir holds.
 *
 * Blocks until every stream is idle. All handles and all memory from weir become invalid, whoever
 * created them, so only the application should call this, never a library, and only once its other
 * threads have stopped using weir. A program need not call it before it exits.
 *
 * The next call to weir starts it again from scratch. No device is reset.
 */
WEIR_API weir_status weir_shutdown(void);

#ifdef __cplusplus
}
#endif

#endif
