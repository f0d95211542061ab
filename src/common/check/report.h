/* A finding, and its wording. */
#ifndef WR_CHECK_REPORT_H
#define WR_CHECK_REPORT_H

#include "common/check/allocation.h"

#define WR_NO_ITEM SIZE_MAX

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

/* Writes it to stderr in one piece. One thread at a time. */
void wr_report_print(const wr_finding *finding);

#endif
