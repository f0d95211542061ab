/* What a backend provides: one table of small operations that hold only what differs by vendor.
 *
 * Arguments arrive checked, and `device` has been opened unless an entry says otherwise. Every
 * operation is thread-safe, makes `device` current for as long as it needs to, restores what was
 * current, and describes its own failures with wr_fail. Streams and events are the vendor's
 * handles, and a NULL stream is the device's null stream. A backend never calls up. */
#ifndef WR_BACKEND_H
#define WR_BACKEND_H

#include "common/command.h"

enum { WR_MAX_DEVICES = 64, WR_TEXT_BYTES = 256, WR_ALIGNMENT = 256 };

/* Far above any memory, and low enough that rounding a size up cannot overflow. */
#define WR_MAX_ALLOCATION ((size_t)1 << 56)

/* What the vendor knows of an address; it starts zeroed. `kind` is WEIR_MEMORY_PAGEABLE if nothing.
 */
typedef struct wr_vendor_pointer {
    weir_memory kind;
    int device;
    void *base;
    size_t size;
    void *device_ptr; /* for the address asked about */
} wr_vendor_pointer;

/* What another process needs to map an allocation. */
typedef struct wr_ipc_handle {
    char bytes[64];
} wr_ipc_handle;

typedef struct wr_backend {
    const char *name;
    bool is_gpu;
    bool is_amd;
    bool orders_null_stream; /* if not, src/common supplies the ordering */

    /* WEIR_ERR_NO_DEVICE if the driver or GPU is absent; any other failure means that it is broken.
     * Neither call creates a context. */
    weir_status (*start)(int *device_count);
    void (*stop)(void); /* may be NULL */
    /* The files and versions that `start` loaded, whether or not it then succeeded. */
    void (*describe)(char *text, size_t size);

    /* These take devices that have not been opened. */
    weir_status (*device_attr)(int device, weir_device_attr attr, int64_t *value);
    weir_status (*device_text)(int device, weir_device_text which, char text[WR_TEXT_BYTES]);
    weir_status (*peer_query)(int device, int peer, bool *can_access);
    weir_status (*current_get)(int *device);
    weir_status (*device_open)(int device);

    void (*device_close)(int device);
    weir_status (*current_set)(int device);
    weir_status (*device_sync)(int device);
    /* Records `event` after the work of all streams, other code's too, if the driver can. May be
     * NULL. */
    weir_status (*device_record)(int device, void *event, bool *recorded);
    weir_status (*device_memory)(int device, size_t *free_bytes, size_t *total_bytes);
    weir_status (*limit_get)(int device, weir_limit limit, size_t *value);
    weir_status (*limit_set)(int device, weir_limit limit, size_t value);
    weir_status (*peer_enable)(int device, int peer); /* may be repeated */

    weir_status (*stream_create)(int device, unsigned flags, void **stream);
    weir_status (*stream_destroy)(int device, void *stream); /* an idle one */
    /* Checks that a stream from elsewhere is of `device`, as far as the vendor can tell. */
    weir_status (*stream_inspect)(int device, void *stream, bool *nonblocking);
    weir_status (*stream_sync)(int device, void *stream);
    weir_status (*stream_query)(int device, void *stream, bool *done);
    weir_status (*stream_wait)(int device, void *stream, void *event); /* of any device */
    weir_status (*stream_call)(int device, void *stream, wr_host_call *call);

    weir_status (*event_create)(int device, unsigned flags, void **event);
    weir_status (*event_destroy)(int device, void *event);
    weir_status (*event_record)(int device, void *event, void *stream);
    weir_status (*event_sync)(int device, void *event, bool sleep);
    weir_status (*event_query)(int device, void *event, bool *done);
    weir_status (*event_elapsed)(int device, void *start, void *stop, double *milliseconds);

    /* Pinned memory is coherent, and every device reaches it at its host address. A free waits
     * for the device. */
    weir_status (*memory_alloc)(int device, weir_memory kind, size_t size, void **ptr);
    weir_status (*memory_free)(int device, weir_memory kind, void *ptr, size_t size);
    weir_status (*host_register)(int device, void *ptr, size_t size, void **device_ptr);
    weir_status (*host_unregister)(int device, void *ptr);
    weir_status (*prefetch)(int device, const void *ptr, size_t size, int to_device, void *stream);
    weir_status (*pointer_query)(const void *ptr, wr_vendor_pointer *info); /* opens nothing */

    /* Whole device allocations, between processes. Each is exported once, imported once for each
     * device and never by its exporter, and freed only when nobody has it imported. */
    weir_status (*memory_export)(int device, void *base, size_t size, wr_ipc_handle *handle);
    weir_status (*memory_import)(int device, const wr_ipc_handle *handle, void **base);
    weir_status (*memory_close)(int device, void *base);
    /* Tells apart another library's allocations at one address. `*id` starts as 0. May be NULL. */
    weir_status (*memory_id)(const void *base, uint64_t *id);

    /* The vendor's asynchronous calls, traps and all: the direction follows from the addresses,
     * pageable memory may be touched at any time until the stream is idle, and some kinds make the
     * call wait. Pitches are at least the width and below 2^31. The memsets take no pageable
     * memory. `copy3d` may be NULL, and needs slices that are multiples of the pitches. */
    weir_status (*copy)(int device, void *dst, const void *src, size_t size, void *stream);
    weir_status (*copy2d)(int device, const weir_copy3d *copy, void *stream); /* one plane */
    weir_status (*copy3d)(int device, const weir_copy3d *copy, void *stream);
    weir_status (*memset)(int device, void *dst, unsigned char value, size_t size, void *stream);
    weir_status (*memset2d)(int device, void *dst, size_t pitch, unsigned char value, size_t width,
                            size_t height, void *stream);
    /* The largest `copy` from pageable to device memory that reads its source during the call, and
     * does not wait. NULL if there is none. */
    size_t (*prompt_upload_bytes)(int device);

    const struct wr_kernel_ops *kernels; /* common/kernel_ops.h */
    const struct wr_graph_ops *graphs;   /* common/graph_ops.h; may be NULL */
} wr_backend;

/* The backends built; ends with NULL. */
extern const wr_backend *const wr_backends[];
/* The same, in the order in which they are tried; NULL past the last. */
const wr_backend *wr_backend_ranked(size_t rank);

#endif
