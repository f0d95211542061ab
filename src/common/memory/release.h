/* Memory leaves the index before the vendor frees it, since the vendor may at once hand the address
 * out again. In between it would pass for another library's, and a second free would reach the
 * vendor. So those who release one address take turns. */
#ifndef WR_MEMORY_RELEASE_H
#define WR_MEMORY_RELEASE_H

#include "common/base/error.h"
#include "common/base/list.h"

typedef struct wr_release {
    wr_list under_way;
    const void *base;
} wr_release;

/* Waits until no other thread is releasing `base`. */
void wr_release_begin(wr_release *release, const void *base);
void wr_release_end(wr_release *release);

static inline weir_status wr_freed_meanwhile(const void *ptr)
{
    return wr_fail(WEIR_ERR_INVALID_VALUE, "%p has just been freed by another thread", ptr);
}

#endif
