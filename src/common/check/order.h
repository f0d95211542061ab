/* Happens-before: the order that the program asked for, whatever the timing.
 *
 * Each operation is a step on a sequence, at a time that counts the program's calls. A step is
 * before a later one if they share a sequence, if the later one's clock covers it, or if the host
 * knew by then that it was done. All of this is under the checker's lock. */
#ifndef WR_CHECK_ORDER_H
#define WR_CHECK_ORDER_H

#include "common/base/array.h"
#include "common/check/access.h"
#include "common/check/clock.h"
#include "common/check/stack.h"
#include "common/check/tree.h"
#include "common/memory/extent.h"
#include "common/observer.h"
#include "common/stream/watched.h"

/* A native stream with all its wrappers, or the host. */
typedef struct wr_sequence {
    bool is_host;
    wr_label label;
    char *name; /* NULL unless the program gave one */

    uint32_t number;
    uint64_t began; /* its number was another's before this time */
    size_t references, streams;
    wr_order order;
    wr_clock *clock;
    uint64_t latest, known; /* of its last step, and of the last that the host knows to be done */
    wr_list pending;        /* steps that the host does not know to be done, oldest first */
    wr_list in_unswept[2];
    wr_node by_native;
} wr_sequence;

/* One access of a kernel's, which stands for all from its place in the code to `bytes`. */
typedef struct wr_sample {
    wr_kernel_access access;
    wr_mode mode;
    wr_span bytes;
} wr_sample;

typedef struct wr_step {
    wr_sequence *sequence;
    uint64_t time;
    uint64_t known_from; /* the host knows it to be done for steps from this time on */
    wr_clock *clock;
    const char *call;
    wr_stack *stack;
    uint64_t origin; /* a hash of the call site and of the kernel */
    char *kernel;    /* its name, for a launch */
    wr_kernel_code *code;
    WR_ARRAY(wr_sample) samples;
    bool declared; /* by a weir_check_* call */
    bool lasting;

    size_t references;
    wr_list in_pending; /* of its sequence, and later among the steps that wait to expire */
    wr_list in_open;
    wr_list records; /* the history's */
} wr_step;

typedef struct wr_caller {
    const char *call;
    wr_stack *stack;
} wr_caller;

/* Whom new steps are for. It is set with the lock. */
extern wr_caller wr_current_caller;

/* NULL if there is no memory. */
wr_sequence *wr_sequence_attach(const wr_stream *stream, const wr_label *label);
void wr_sequence_detach(wr_sequence *sequence, uint64_t owner);
void wr_sequence_set_name(wr_sequence *sequence, const char *name);

/* New references to all that a wait for the stream, or for the device, covers. */
wr_clock *wr_sequence_clock(wr_sequence *sequence);
wr_clock *wr_device_clock(int device);
/* The same for the streams that a wait for this thread's work would cover, had they not ended. */
wr_clock *wr_ended_streams_clock(int device);
/* Those of this thread become shared. */
void wr_ended_streams_share(int device);
/* Orders the sequence's latest step, and those after it, behind `clock`. */
void wr_sequence_wait(wr_sequence *sequence, wr_clock *clock);
void wr_host_learn(wr_clock *clock);

/* Puts work on the sequence that touches nothing, such as a record. */
void wr_sequence_advance(wr_sequence *sequence, wr_op_kind kind);

/* These make a step for the public call in progress, or return NULL if there is no memory. It is
 * open until its accesses are in the history, which keeps whatever an open step may conflict with.
 * The caller holds one reference. */
wr_step *wr_step_on_sequence(wr_sequence *sequence, wr_op_kind kind);
wr_step *wr_step_on_host(void);
/* A step of the host's that goes on until wr_step_end_lasting. */
wr_step *wr_step_lasting(void);
void wr_step_end_lasting(wr_step *step);

/* Closes a step and drops its maker's reference. These two take NULL. */
void wr_step_done(wr_step *step);
void wr_step_release(wr_step *step);

static inline wr_step *wr_step_retain(wr_step *step)
{
    step->references++;
    return step;
}

/* For a `first` whose time is the earlier. */
static inline bool wr_step_is_before(const wr_step *first, const wr_step *second)
{
    return first->sequence == second->sequence || first->known_from <= second->time ||
           wr_clock_get(second->clock, first->sequence->number) >= first->time;
}

/* Whether the step that a memo names is `step`, or is known to be before it. */
bool wr_memo_is_before(wr_memo memo, const wr_step *step);

/* A step that takes no place in the order, for a report on a call that is refused. NULL stands
 * for the host. */
wr_step wr_step_unplaced(wr_sequence *sequence);

/* The time of the latest work on any stream. */
uint64_t wr_latest_work_time(void);
/* The time of the oldest open step, or UINT64_MAX. */
uint64_t wr_oldest_open_time(void);
uint64_t wr_operation_count(void); /* in this process */

/* A reference to a step that is before every open and future step; each comes once. NULL if there
 * is none. */
wr_step *wr_step_next_expired(void);

/* At shutdown: the host learns that everything is done. Then, once all is released, the reset. */
void wr_order_finish(void);
void wr_order_reset(void);

#endif
