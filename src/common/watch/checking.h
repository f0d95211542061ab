/* Whether WEIR_CHECK is on, for code that works differently under the race checker. */
#ifndef WR_WATCH_CHECKING_H
#define WR_WATCH_CHECKING_H

#include <stdbool.h>

/* Settled before any backend starts, and constant until weir_shutdown. While it is true, every
 * launch on a backend that is not a GPU is given an observer. */
bool wr_checking(void);

#endif
