/* What the files of src/common/graph share. Each calls only those that are named before it here. */
#ifndef WR_GRAPH_GRAPH_H
#define WR_GRAPH_GRAPH_H

#include "common/graph/contents.h"

typedef struct wr_graph {
    wr_slot slot;
    pthread_mutex_t lock;
    wr_contents *contents;
    weir_event launched;     /* after the latest launch, */
    weir_stream launched_in; /* which was in this stream; NULL before the first */
    /* For a replay call by call: a stream for each further branch, and the events between them. */
    WR_ARRAY(wr_stream *) branches;
    WR_ARRAY(weir_event) events;
} wr_graph;

/* recording.c. `end` always ends a recording that `stream` began, and gives sound contents unless
 * `contents` is NULL. */
extern const wr_recorder wr_graph_recorder;
weir_status wr_recording_begin(wr_stream *stream);
weir_status wr_recording_end(wr_stream *stream, wr_contents **contents);

/* lower.c: gives the contents a vendor's graph where that is possible. It takes over that of
 * `earlier`, which may be NULL, if it has the same shape. */
void wr_lower(wr_contents *contents, wr_contents *earlier);

/* replay.c */
weir_status wr_replay(wr_graph *graph, wr_stream *stream);
void wr_replay_close(wr_graph *graph);

/* retire.c: frees contents once the latest record of `launched` is complete. */
void wr_retire(wr_contents *contents, weir_event launched);
/* Whether any went. With `all`, nothing is in flight. */
bool wr_retired_reap(bool all);

/* dot.c */
weir_status wr_write_dot(const wr_contents *contents, const char *path);

#endif
