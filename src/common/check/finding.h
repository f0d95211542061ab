/* What the checker has found. A finding is noted under the checker's lock and printed after it,
 * since finding a line number is slow and takes the dynamic loader's lock. */
#ifndef WR_CHECK_FINDING_H
#define WR_CHECK_FINDING_H

#include "common/base/shape.h"
#include "common/check/allocation.h"

typedef enum wr_flaw {
    /* The first three lack a wait. */
    WR_FLAW_RACE,
    WR_FLAW_EARLY_FREE, /* a use, then a free that is not ordered after it */
    WR_FLAW_EARLY_USE,  /* an allocation, then a use that is not ordered after it */
    WR_FLAW_AFTER_FREE, /* a free, then a use */
    WR_FLAW_OVERLAP,    /* two items of one batch */
    /* These have one party. */
    WR_FLAW_OUT_OF_BOUNDS,
    WR_FLAW_WILD,     /* a kernel touches pageable or unmapped memory */
    WR_FLAW_POOL_GAP, /* and the checker does not remember a free there */
} wr_flaw;

typedef enum wr_deed {
    WR_DEED_READS = WR_MODE_READ,
    WR_DEED_WRITES = WR_MODE_WRITE,
    WR_DEED_UPDATES = WR_MODE_ATOMIC,
    WR_DEED_ALLOCATES,
    WR_DEED_FREES,
    WR_DEED_USES
} wr_deed;

static inline wr_deed wr_deed_of(wr_mode mode)
{
    return (wr_deed)mode;
}

typedef struct wr_party {
    const wr_step *step;
    wr_deed deed;
    size_t item;
} wr_party;

/* A party as a finding remembers it, after its step is gone. */
typedef struct wr_witness {
    const char *call;
    void *site;
    wr_deed deed;
    size_t item;
    char *kernel, *stream; /* names, or NULL */
    wr_label label;
    bool on_host, lasting, declared;
} wr_witness;

typedef struct wr_finding {
    wr_flaw flaw;
    wr_witness parties[2]; /* in the order of the calls */
    size_t party_count;
    wr_span bytes;
    wr_extent memory;     /* size 0 if it is not weir's */
    wr_witness allocator; /* unless the size is 0 */
    struct wr_finding *next;
} wr_finding;

/* Whether a race between these two call sites has been noted. */
bool wr_finding_is_known(const void *site, const void *other_site);
/* Does nothing for call sites that it has seen together. `second` and `allocation` may be NULL. */
void wr_finding_add(wr_flaw flaw, const wr_party *first, const wr_party *second,
                    const wr_allocation *allocation, wr_span bytes);
/* The findings noted since the last call. */
wr_finding *wr_findings_take(void);

/* Without the lock: prints, counts and frees a list, and aborts if WEIR_CHECK asks for that. */
void wr_findings_publish(wr_finding *list);
void wr_findings_set_abort(bool abort_at_first);
void wr_findings_summarise(uint64_t operations);

#endif
