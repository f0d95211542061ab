/* WEIR_CHECK_OPTIONS. They are read while weir starts, and are constant while it runs. */
#ifndef WR_CHECK_OPTIONS_H
#define WR_CHECK_OPTIONS_H

#include "common/check/report.h"

weir_status wr_check_options_read(void);

bool wr_flaw_is_wanted(wr_flaw flaw);
/* Whether a `suppress` pattern matches. `name` may be NULL. */
bool wr_name_is_suppressed(const char *name);
/* For a process that has findings; 0 leaves its own. */
int wr_check_exit_status(void);

#endif
