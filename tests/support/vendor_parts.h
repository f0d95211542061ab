/* What the files behind vendor.h share. */
#ifndef WEIR_TESTS_VENDOR_PARTS_H
#define WEIR_TESTS_VENDOR_PARTS_H

#include "vendor.h"

#define VENDOR_QUOTE(name) #name
/* Quotes after expansion, since the vendors' headers redirect names to versioned ones. */
#define VENDOR_EXPORTED_NAME(name) VENDOR_QUOTE(name)

/* Fills a struct vendor from the file's functions of the same names. */
#define VENDOR_OPERATIONS                                                                          \
    .symbol = symbol, .device_set = device_set, .device_get = device_get,                          \
    .device_sync = device_sync, .memory_peak_rate = memory_peak_rate,                              \
    .stream_create = stream_create, .stream_destroy = stream_destroy, .stream_sync = stream_sync,  \
    .stream_query = stream_query, .stream_wait_event = stream_wait_event,                          \
    .stream_callback = stream_callback, .event_create = event_create,                              \
    .event_destroy = event_destroy, .event_record = event_record, .event_query = event_query,      \
    .event_sync = event_sync, .alloc = alloc, .release = release, .pool_keep_all = pool_keep_all,  \
    .pool_alloc = pool_alloc, .pool_release = pool_release, .virtual_alloc = virtual_alloc,        \
    .virtual_release = virtual_release, .host_register = host_register,                            \
    .host_unregister = host_unregister, .pointer_query = pointer_query, .copy = copy,              \
    .copy2d = copy2d, .copy3d = copy3d, .copy_batch = copy_batch, .set = set, .set2d = set2d,      \
    .kernel_compile = kernel_compile, .launch = launch, .capture_begin = capture_begin,            \
    .capture_end = capture_end, .graph_destroy = graph_destroy, .exec_create = exec_create,        \
    .exec_update = exec_update, .exec_launch = exec_launch, .exec_destroy = exec_destroy

/* Opens `stem`.`version` by its soname, else in `folder`, which may be NULL. */
void *vendor_library(const char *stem, int version, const char *folder);
/* Sets the function pointer at `function`, to NULL if the library lacks `name`. */
void vendor_find(void *library, const char *name, void *function);

const struct vendor *vendor_open_cuda(void);
const struct vendor *vendor_open_hip(void);
/* A cubin for the caller to free; NULL, with the reason on stderr, on failure. */
void *vendor_nvrtc_compile(const char *source, int major, int minor);

#endif
