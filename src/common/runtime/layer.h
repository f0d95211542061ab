/* How the layers of src/common follow weir's life without the lower ones knowing the higher.
 * Layers start and open in the order of `wr_layers`, and close and stop in reverse. Any entry may
 * be NULL. One that fails undoes its own work. */
#ifndef WR_RUNTIME_LAYER_H
#define WR_RUNTIME_LAYER_H

#include "common/base/macros.h"

struct wr_device;
struct wr_stream;

typedef struct wr_layer {
    /* Reads the layer's variables, before any backend is tried. Acquires nothing. */
    weir_status (*configure)(void);
    /* Only once a backend with devices has started. */
    weir_status (*start)(void);
    /* Once every layer has started. */
    void (*started)(void);
    /* At a device's first use, with earlier layers open. Must not call wr_device_open. */
    weir_status (*open_device)(struct wr_device *device);
    /* A destroyed stream's work is done, and its object is about to be reused. */
    void (*stream_finished)(struct wr_stream *stream);
    /* weir_device_sync has just waited for the device. */
    void (*device_synced)(struct wr_device *device);
    /* The vendor has run out of memory: releases what is cached, and says whether there was any. */
    bool (*make_room)(void);
    /* In weir_shutdown, with every device idle and before any is closed. */
    void (*quiesce)(void);
    void (*close_device)(struct wr_device *device);
    void (*stop)(void);
    /* At exit, if weir is still running, and while the vendor's library still works. */
    void (*exiting)(void);
} wr_layer;

extern const wr_layer *const wr_layers[];
extern const size_t wr_layer_count;

extern const wr_layer wr_stream_layer, wr_memory_layer, wr_module_layer, wr_copy_layer,
    wr_graph_layer, wr_share_layer, wr_watch_layer, wr_exit_layer;

#endif
