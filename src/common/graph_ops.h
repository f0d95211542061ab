/* The part of a backend that has the vendor's graphs and its capture of a stream. The rules at the
 * top of common/backend.h hold here too. */
#ifndef WR_GRAPH_OPS_H
#define WR_GRAPH_OPS_H

#include "common/command.h"

typedef enum wr_capture {
    WR_CAPTURE_NONE,
    WR_CAPTURE_EMPTY,
    WR_CAPTURE_BEGUN /* it holds work, or has been spoiled */
} wr_capture;

typedef struct wr_graph_ops {
    bool takes_copies;     /* WR_COMMAND_COPY, beside launches, calls and graphs */
    unsigned most_updates; /* of one executable graph; 0 if there is no limit */

    /* The null stream counts as captured while a blocking stream is. Neither spoils a capture, and
     * a stream that cannot be asked counts as not captured. */
    bool (*is_captured)(int device, void *stream);
    wr_capture (*capture_state)(int device, void *stream);
    /* In the relaxed mode, which restricts no thread. The stream works again after any end. */
    weir_status (*capture_begin)(int device, void *stream);
    weir_status (*capture_end)(int device, void *stream, void **graph);

    weir_status (*create)(int device, void **graph);
    /* WR_COMMAND_GRAPH names a graph here, and not an executable one. */
    weir_status (*add)(int device, void *graph, const wr_command *command, void *const *after,
                       size_t count, void **node);
    weir_status (*instantiate)(int device, void *graph, void **executable);
    /* Changes a node for later launches. After a failure, `executable` is fit only to destroy. */
    weir_status (*set)(int device, void *executable, void *node, const wr_command *command);
    weir_status (*launch)(int device, void *executable, void *stream);
    /* Either may be NULL, and no launch is in flight. */
    void (*destroy)(int device, void *graph, void *executable);
} wr_graph_ops;

#endif
