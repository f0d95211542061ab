/* The vendor's own calls, for tests that play another library and for benchmarks' baselines: the
 * CUDA driver beside the cuda backend, HIP beside the hip backend. Each is the bare vendor call,
 * on the calling thread's current device, and returns the vendor's code: 0 for success, and
 * VENDOR_UNSUPPORTED if the library lacks the call.
 * Streams, events and kernels are the vendor's handles; a NULL stream is its legacy stream. */
#ifndef WEIR_TESTS_VENDOR_H
#define WEIR_TESTS_VENDOR_H

#include <stdbool.h>
#include <stddef.h>

#include <weir.h>

enum { VENDOR_NOT_READY = 600, VENDOR_UNSUPPORTED = 801 }; /* the same numbers in CUDA and HIP */

struct vendor {
    const char *name;
    /* An entry point that this table lacks, by its exported name; NULL if there is none. */
    void *(*symbol)(const char *name);

    /* Each thread calls this first: a new thread has no CUDA context. */
    int (*device_set)(int device);
    int (*device_get)(int *device); /* -1 with no current context */
    int (*device_sync)(void);
    int (*memory_peak_rate)(int device, double *bytes_per_second); /* from the clock and bus */

    int (*stream_create)(bool nonblocking, void **stream);
    int (*stream_destroy)(void *stream);
    int (*stream_sync)(void *stream);
    int (*stream_query)(void *stream);
    int (*stream_wait_event)(void *stream, void *event);
    int (*stream_callback)(void *stream, weir_callback fn, void *data);

    int (*event_create)(void **event); /* without timing */
    int (*event_destroy)(void *event);
    int (*event_record)(void *event, void *stream);
    int (*event_query)(void *event);
    int (*event_sync)(void *event);

    int (*alloc)(weir_memory kind, size_t size, void **ptr);
    int (*release)(weir_memory kind, void *ptr);
    int (*pool_keep_all)(int device); /* sets the release threshold to its maximum */
    int (*pool_alloc)(size_t size, void *stream, void **ptr);
    int (*pool_release)(void *ptr, void *stream);
    /* Device memory mapped by the virtual-memory calls; `size` is a multiple of 2 MiB. */
    int (*virtual_alloc)(size_t size, void **ptr);
    int (*virtual_release)(void *ptr, size_t size);
    int (*host_register)(void *ptr, size_t size);
    int (*host_unregister)(void *ptr);
    /* Asks in one call for what weir_pointer_query answers, and reports the kind. */
    int (*pointer_query)(const void *ptr, weir_memory *kind);

    int (*copy)(void *dst, const void *src, size_t size, void *stream);
    int (*copy2d)(void *dst, size_t dst_pitch, const void *src, size_t src_pitch, size_t width,
                  size_t height, void *stream);
    int (*copy3d)(const weir_copy3d *copy, void *stream); /* slices are multiples of pitches */
    /* cuMemcpyBatchAsync, not on the legacy stream; VENDOR_UNSUPPORTED where there is none. */
    int (*copy_batch)(void **dsts, void **srcs, size_t *sizes, size_t count, void *stream);
    int (*set)(void *dst, int value, size_t size, void *stream);
    int (*set2d)(void *dst, size_t pitch, int value, size_t width, size_t height, void *stream);

    /* Compiles with NVRTC or hipRTC for the current device. The module is never unloaded. */
    int (*kernel_compile)(const char *source, const char *name, void **kernel);
    int (*launch)(void *kernel, unsigned blocks, unsigned block_threads, void **args, void *stream);

    int (*capture_begin)(void *stream); /* in global mode, the strictest */
    int (*capture_end)(void *stream, void **graph);
    int (*graph_destroy)(void *graph);
    int (*exec_create)(void *graph, void **exec);
    int (*exec_update)(void *exec, void *graph);
    int (*exec_launch)(void *exec, void *stream);
    int (*exec_destroy)(void *exec);
};

/* Opens and starts the library behind a backend name, without calling weir. NULL for "host", for
 * a backend that was not built, and if the library does not start. */
const struct vendor *vendor_open(const char *backend);

#endif
