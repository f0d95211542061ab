/* A finding, and its wording. */
#ifndef WR_CHECK_REPORT_H
#define WR_CHECK_REPORT_H

#include "common/check/allocation.h"
#include "common/check/site.h"

/* Those that one word of WEIR_CHECK_OPTIONS turns off stand together. */
typedef enum wr_flaw {
    WR_FLAW_OVERLAP, /* two items of one batch */
    /* These three lack a wait. */
    WR_FLAW_RACE,
    WR_FLAW_EARLY_FREE, /* a use, then a free that is not ordered after it */
    WR_FLAW_EARLY_USE,  /* an allocation, then a use that is not ordered after it */
    WR_FLAW_AFTER_FREE, /* a free, then a use */
    WR_FLAW_POOL_GAP,   /* the same, where the checker does not remember the free */
    WR_FLAW_OUT_OF_BOUNDS,
    WR_FLAW_WILD, /* a kernel touches pageable or unmapped memory */
    WR_FLAW_NO_PEER,
    WR_FLAW_HOST_ON_DEVICE,
    /* These two are reported only on request. */
    WR_FLAW_LEAK,
    WR_FLAW_UNSET_DOWNLOAD,
    WR_FLAW_IN_KERNEL, /* and a wr_kernel_flaw added to it */
    WR_FLAWS = WR_FLAW_IN_KERNEL + WR_KERNEL_FLAWS
} wr_flaw;

static inline bool wr_flaw_lacks_wait(wr_flaw flaw)
{
    return flaw >= WR_FLAW_RACE && flaw <= WR_FLAW_EARLY_USE;
}

typedef enum wr_deed {
    WR_DEED_READS = WR_MODE_READ,
    WR_DEED_WRITES = WR_MODE_WRITE,
    WR_DEED_UPDATES = WR_MODE_ATOMIC,
    WR_DEED_ALLOCATES,
    WR_DEED_FREES,
    WR_DEED_USES,
    WR_DEED_RUNS
} wr_deed;

static inline wr_deed wr_deed_of(wr_mode mode)
{
    return (wr_deed)mode;
}

/* A party as a finding remembers it, after its step is gone. */
typedef struct wr_witness {
    const char *call;
    const wr_stack *stack;
    wr_deed deed;
    size_t item;
    char *kernel, *stream; /* names, or NULL */
    wr_label label;
    bool on_host, lasting;

    bool has_thread;
    bool thread_is_example; /* it touched other bytes from the same line */
    wr_kernel_access thread;
    wr_kernel_code *code;

    wr_positions callers, in_kernel; /* filled in for printing */
} wr_witness;

typedef struct wr_finding {
    wr_flaw flaw;
    wr_witness parties[2]; /* in the order of the calls */
    size_t party_count;
    bool within_one_call;
    wr_span bytes;
    wr_extent memory;     /* size 0 if it is not weir's */
    wr_witness allocator; /* unless the size is 0 */
    uint64_t memory_identity;
    char detail[160];
    struct wr_finding *next;
} wr_finding;

typedef enum wr_tally { WR_RACES, WR_LIFETIMES, WR_BAD_ADDRESSES, WR_OTHERS, WR_TALLIES } wr_tally;

/* Where the summary counts it, and what WEIR_CHECK_OPTIONS calls it. */
wr_tally wr_flaw_tally(wr_flaw flaw);
const char *wr_flaw_word(wr_flaw flaw);

/* Writes it to stderr in one piece. One thread at a time. */
void wr_report_print(const wr_finding *finding);

#endif
