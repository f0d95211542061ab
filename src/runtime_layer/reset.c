/* Undoes all that the program has done on a device. */
#include "runtime_layer/registry.h"

cudaError_t layer_DeviceReset(void)
{
    int device;

    TRY(layer_GetDevice(&device));
    TRY(layer_DeviceSynchronize());
    for (layer_kind kind = LAYER_MEMORY; kind <= LAYER_STREAM; kind++) {
        for (layer_entry entry = {0}; layer_next(kind, &entry);) {
            if (entry.device != device || !layer_forget(kind, entry.key, &entry))
                continue;
            /* The program may have released it through weir. */
            (void)(kind == LAYER_MEMORY  ? weir_free(entry.value)
                   : kind == LAYER_EVENT ? weir_event_destroy(entry.value)
                                         : weir_stream_destroy(entry.value));
        }
    }
    layer_unload_device(device);
    layer_reset_settings(device);
    return cudaSuccess;
}
