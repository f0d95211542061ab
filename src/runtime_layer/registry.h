/* What the layer knows about the program's pointers and handles. Any thread may call these. */
#ifndef WR_RUNTIME_LAYER_REGISTRY_H
#define WR_RUNTIME_LAYER_REGISTRY_H

#include "runtime_layer/layer.h"

typedef enum layer_kind {
    LAYER_MEMORY,
    LAYER_EVENT,
    LAYER_STREAM,         /* by its native stream, as is the next */
    LAYER_FOREIGN_STREAM, /* one that the program made through weir */
    LAYER_STAND_IN,       /* by the weir_stream that it stands for */
    LAYER_GRAPH,
    LAYER_KERNEL,  /* by its stub */
    LAYER_VARIABLE /* by the host's variable */
} layer_kind;

typedef struct layer_entry {
    layer_kind kind;
    const void *key;
    void *value;
    int device;
    unsigned flags;
    int priority;
} layer_entry;

/* Replaces an entry of the same kind and key. */
cudaError_t layer_remember(layer_entry entry);
/* Both give false, and leave `entry` alone, if there is none. */
bool layer_recall(layer_kind kind, const void *key, layer_entry *entry);
bool layer_forget(layer_kind kind, const void *key, layer_entry *entry);
/* Finds the entry of a kind with the lowest key above `entry->key`; start from NULL. */
bool layer_next(layer_kind kind, layer_entry *entry);

#endif
