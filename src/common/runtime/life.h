/* Starting, stopping, fork and exit (R11). */
#ifndef WR_RUNTIME_LIFE_H
#define WR_RUNTIME_LIFE_H

#include "common/base/macros.h"

/* For work outside a public call, such as a thread's exit. If true, weir is running and cannot be
 * shut down before wr_life_release. */
bool wr_life_hold(void);
void wr_life_release(void);

#endif
