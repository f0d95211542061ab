/* What a recording holds, and then a graph: the operations as values, their order, and all the
 * memory that they need beside the program's own. */
#ifndef WR_GRAPH_CONTENTS_H
#define WR_GRAPH_CONTENTS_H

#include "common/base/array.h"
#include "common/base/extent.h"
#include "common/stream/op.h"

typedef WR_ARRAY(size_t) wr_indices;

typedef struct wr_graph_step {
    wr_op op;           /* without `run`, it is the graph's start or end */
    void *storage;      /* what `op` points to */
    weir_kernel kernel; /* of a launch, */
    void *foreign;      /* or the vendor's graph of other code's work */
    size_t branch;      /* one for each stream that recorded; the first began the recording */
    size_t first_edge, edge_count; /* in `edges`, the earlier steps that it follows */
    size_t follower_count, last_follower;
    bool crosses; /* a step of another branch follows it */
    /* The program's call, for the checker and the trace. */
    const char *call;
    const void *call_site;
    struct wr_stack *stack;
} wr_graph_step;

/* An allocation, which must still be that one at each launch. */
typedef struct wr_graph_memory {
    wr_extent extent;
    uint64_t id;
} wr_graph_memory;

/* A pool block that belongs to the contents. */
typedef struct wr_graph_block {
    wr_graph_memory memory;
    wr_extent *live; /* in the step that allocated it, until it is freed */
    size_t freed_in; /* the branch; SIZE_MAX if the program never had it */
} wr_graph_block;

/* The contents as the vendor's graph. */
typedef struct wr_lowered {
    void *graph, *executable; /* NULL if there is none */
    WR_ARRAY(void *) nodes;
    wr_indices shape; /* all that an update cannot change */
    unsigned updates;
} wr_lowered;

typedef struct wr_contents {
    wr_device *device;
    WR_ARRAY(wr_graph_step) steps; /* each follows only earlier ones */
    wr_indices edges;
    WR_ARRAY(wr_graph_memory) named;
    WR_ARRAY(wr_graph_block) blocks;
    size_t branch_count;
    WR_ARRAY(char *) branch_names; /* for the watcher, until the first replay; each may be NULL */
    wr_lowered lowered;
    wr_list in_retired;
    wr_native_event *last_launch; /* once retired */
} wr_contents;

/* The `storage` of a callback. */
typedef struct wr_graph_callback {
    wr_host_call call;
    weir_callback fn;
    void *data;
} wr_graph_callback;

/* Makes `step` a copy of `op` that lasts, and carries out an allocation or a free in its branch. A
 * copy becomes a list of boxes, none of them pageable. */
weir_status wr_contents_keep(wr_contents *contents, wr_op *op, wr_graph_step *step);
/* Makes `step` the launch of a vendor's graph, which it takes over if it succeeds. */
weir_status wr_contents_keep_foreign(void *graph, wr_graph_step *step);
/* Pinned memory that is the contents' own. */
weir_status wr_contents_take_pinned(wr_contents *contents, size_t size, void **ptr);

/* Whether all memory and kernels that the contents name are still there. */
weir_status wr_contents_check(const wr_contents *contents);
weir_status wr_contents_check_kernels(const wr_contents *contents);

void wr_lowered_free(wr_device *device, wr_lowered *lowered);
/* No launch may be in flight. Takes NULL. */
void wr_contents_free(wr_contents *contents);
void wr_contents_close_device(wr_device *device);

#endif
