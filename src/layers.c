/* The layers that follow weir's life, lowest first. */
#include "common/runtime/layer.h"

const wr_layer *const wr_layers[] = {
    &wr_stream_layer, &wr_memory_layer, &wr_module_layer, &wr_copy_layer,
    &wr_graph_layer,  &wr_share_layer,  &wr_watch_layer,  &wr_exit_layer,
};

const size_t wr_layer_count = WR_COUNT(wr_layers);
