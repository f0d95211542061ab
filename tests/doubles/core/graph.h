/* Graphs, and the capture of streams into them. */
#ifndef WEIR_DOUBLES_GRAPH_H
#define WEIR_DOUBLES_GRAPH_H

#include "sim.h"

/* CUDA and HIP give all of these the same numbers. */
enum {
    SIM_ILLEGAL_STATE = 401,
    SIM_CAPTURE_UNSUPPORTED = 900,
    SIM_CAPTURE_INVALIDATED = 901,
    SIM_CAPTURE_MERGE = 902,
    SIM_CAPTURE_UNMATCHED = 903,
    SIM_CAPTURE_UNJOINED = 904,
    SIM_CAPTURE_ISOLATION = 905,
    SIM_CAPTURE_IMPLICIT = 906,
    SIM_CAPTURED_EVENT = 907,
    SIM_CAPTURE_WRONG_THREAD = 908
};
enum { SIM_MODE_GLOBAL, SIM_MODE_THREAD_LOCAL, SIM_MODE_RELAXED };
enum { SIM_NOT_CAPTURING, SIM_CAPTURING, SIM_SPOILED };

/* ---- graph.c --------------------------------------------------------------------------- */

typedef enum sim_work_kind {
    SIM_NOTHING,
    SIM_KERNEL,
    SIM_COPY,
    SIM_FILL,
    SIM_HOST_CALL,
    SIM_CHILD
} sim_work_kind;

/* What a node does: the arguments of the call that it stands for. */
typedef struct sim_work {
    sim_work_kind kind;
    void *handle; /* a kernel's function, or a child's graph */
    struct double_launch launch;
    sim_side dst, src;
    sim_extent extent;
    uint32_t value;
    size_t value_size;
    void (*fn)(void *data);
    void *data;
} sim_work;

/* Set while a graph's work is enqueued: that waits for nothing, and reads no memory early. */
extern SIM_THREAD_LOCAL bool sim_replaying;

int sim_graph_create(void *handle_out, unsigned flags);
int sim_graph_destroy(void *handle);
int sim_graph_add(void *node_out, void *handle, const void *after, size_t count, sim_work work);
/* Whether `later` is `earlier` or depends on it. NULL stands for the start of the graph. */
bool sim_node_follows(const void *later, const void *earlier);

int sim_exec_create(void *handle_out, void *graph);
int sim_exec_destroy(void *handle);
int sim_exec_set(void *handle, const void *node, sim_work work);
/* Passes on the code of an attempt to change the executable graph. */
int sim_exec_note_change(void *handle, int code);
int sim_exec_launch(void *handle, void *stream);

/* ---- capture.c ------------------------------------------------------------------------- */

int sim_capture_begin(void *handle, int mode);
int sim_capture_end(void *handle, void *graph_out);
/* Every output but `status` may be NULL. */
int sim_capture_info(void *handle, void *status, unsigned long long *id, void *graph, void *nodes,
                     size_t *count);
int sim_capture_exchange_mode(void *mode);
int sim_capture_add(sim_stream *stream, sim_work work);

/* Each of these spoils the captures that forbid what it names. */
int sim_capture_admit(const char *call_name);
int sim_capture_allow_use(const sim_stream *stream);
int sim_capture_allow_sync(const sim_stream *stream);
int sim_capture_allow_device_sync(const sim_context *context);
/* `stream` has the event's latest real record, and may be NULL. */
int sim_capture_allow_event_sync(sim_capture_point point, const sim_stream *stream);

int sim_capture_record(const sim_stream *stream, sim_capture_point *point);
/* `*is_real` says whether the stream must still wait for the event's real record. */
int sim_capture_wait(sim_stream *stream, sim_capture_point point, const sim_stream *recorded_on,
                     bool *is_real);

#endif
