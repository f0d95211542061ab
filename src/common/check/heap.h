/* The checker's heap. Once an allocation has failed its picture of the program has a hole, so it
 * reports nothing more rather than raise false alarms, and the program goes on. */
#ifndef WR_CHECK_HEAP_H
#define WR_CHECK_HEAP_H

#include "common/base/array.h"

#include <stdatomic.h>

extern atomic_bool wr_check_gave_up;

/* Passes on whether an allocation succeeded. The first failure is told on stderr. */
bool wr_check_allocated(bool succeeded);
void *wr_check_alloc(size_t size);

#endif
