/* The closed set of commands that a backend's stream can be given. A command is plain data. What it
 * points to need last only until it has been enqueued, apart from a callback. */
#ifndef WR_COMMAND_H
#define WR_COMMAND_H

#include "common/observer.h"

typedef struct wr_launch {
    void *function;
    weir_dim3 grid, block;
    size_t shared_bytes;
    void *const *args;
    wr_observer *observer; /* NULL unless the backend `observes` and the checker is on */
    bool cooperative;
    bool urgent; /* at the highest priority, if the vendor has that for one launch */
} wr_launch;

/* A callback as the backend sees it. `run` is called once, or in a graph once for each launch;
 * after a fault, with `skip` or never. */
typedef struct wr_host_call {
    void (*run)(struct wr_host_call *self, bool skip);
} wr_host_call;

/* Each is the backend's operation of that name, which common/backend.h describes. */
typedef enum wr_command_kind {
    WR_COMMAND_COPY,
    WR_COMMAND_COPY2D,
    WR_COMMAND_COPY3D,
    WR_COMMAND_MEMSET,
    WR_COMMAND_MEMSET2D,
    WR_COMMAND_PREFETCH,
    WR_COMMAND_LAUNCH,
    WR_COMMAND_CALL,
    WR_COMMAND_GRAPH,
    WR_COMMAND_RECORD,
    WR_COMMAND_WAIT
} wr_command_kind;

typedef struct wr_command {
    wr_command_kind kind;
    int value; /* a memset's byte, or the device of a prefetch */
    union {
        const weir_copy *range; /* a memset has no `src`, and a prefetch no `dst` */
        const weir_copy3d *box; /* the 2D and 3D kinds */
        const wr_launch *launch;
        wr_host_call *call;
        void *event, *graph;
    };
} wr_command;

#endif
