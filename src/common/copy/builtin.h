/* Loading the built-in kernels (R10). */
#ifndef WR_COPY_BUILTIN_H
#define WR_COPY_BUILTIN_H

#include "common/runtime/device.h"

/* Whether an open device has the kernels. `*text` says where they came from or why they are
 * missing, and lasts until weir_shutdown. */
bool wr_builtin_loaded(const wr_device *device, const char **text);

/* The kernels as one text, for a run-time compiler. */
const char *wr_builtin_source(void);

/* Sets the copier's `has_kernels`. A failure only leaves the device without them. */
void wr_builtin_load(wr_device *device);
void wr_builtin_unload(wr_device *device);

#endif
