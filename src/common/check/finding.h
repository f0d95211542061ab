/* What the checker has found. A finding is noted under the checker's lock and printed after it,
 * since finding a line number is slow and takes the dynamic loader's lock. */
#ifndef WR_CHECK_FINDING_H
#define WR_CHECK_FINDING_H

#include "common/check/report.h"

typedef struct wr_party {
    const wr_step *step;
    wr_deed deed;
    size_t item;
    const wr_kernel_access *thread; /* NULL leaves it to the step's samples */
} wr_party;

#define WR_PARTY(step, deed) (&(wr_party){(step), (deed), WR_NO_ITEM, NULL})

/* Returns the finding, for its `detail`; or NULL if it is unwanted, or has been noted for the same
 * call sites, kernels and allocation. `second` and `allocation` may be NULL. */
wr_finding *wr_finding_add(wr_flaw flaw, const wr_party *first, const wr_party *second,
                           const wr_allocation *allocation, wr_span bytes);
/* The findings noted since the last call. */
wr_finding *wr_findings_take(void);

/* Without the lock: prints, counts and frees a list, and aborts if WEIR_CHECK asks for that. */
void wr_findings_publish(wr_finding *list);
void wr_findings_set_abort(bool abort_at_first);
size_t wr_findings_count(void); /* in this process */
void wr_findings_summarise(uint64_t operations, bool work_is_pending);

#endif
