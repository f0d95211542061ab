/* Stream capture, on weir's recordings. */
#ifndef WR_RUNTIME_LAYER_CAPTURE_H
#define WR_RUNTIME_LAYER_CAPTURE_H

#include "runtime_layer/layer.h"

typedef struct layer_pageable_copy {
    struct layer_pageable_copy *next;
    weir_stream stream;
    weir_copy3d box;
} layer_pageable_copy;

cudaError_t layer_capture_begin(weir_stream stream, enum cudaStreamCaptureMode mode);
cudaError_t layer_capture_join(weir_stream stream, weir_event event);
cudaError_t layer_capture_pageable(const weir_copy3d *box, weir_stream stream);
/* Whatever the result, the caller owns both. The graph's launches read the copies. */
cudaError_t layer_capture_end(weir_stream stream, weir_graph *graph, layer_pageable_copy **taken);

enum cudaStreamCaptureStatus layer_capture_status(weir_stream stream);
/* Gives the stream that takes the work of `*stream`, and refuses the null stream while a blocking
 * one captures. */
cudaError_t layer_capture_redirect(weir_stream *stream);
/* For calls that no capture can hold, and that only a relaxed one lets its thread make. */
cudaError_t layer_capture_forbid(void);
/* Every call's result passes through this. A call that a capture refuses invalidates it. */
cudaError_t layer_capture_outcome(cudaError_t error);

#endif
