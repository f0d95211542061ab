/* The simulated devices' memory, and work on it. */
#ifndef WR_HOST_MEMORY_H
#define WR_HOST_MEMORY_H

#include "common/backend.h"

/* memory.c */
weir_status wr_host_memory_start(void);
void wr_host_memory_stop(void);
weir_status wr_host_device_memory(int device, size_t *free_bytes, size_t *total_bytes);
weir_status wr_host_alloc(int device, weir_memory kind, size_t size, void **ptr);
weir_status wr_host_free(int device, weir_memory kind, void *ptr, size_t size);
weir_status wr_host_register(int device, void *ptr, size_t size, void **device_ptr);

/* share.c */
weir_status wr_host_export(int device, void *base, size_t size, wr_ipc_handle *handle);
weir_status wr_host_import(int device, const wr_ipc_handle *handle, void **base);
weir_status wr_host_close_import(int device, void *base);

/* work.c */
weir_status wr_host_copy(int device, void *dst, const void *src, size_t size, void *stream);
weir_status wr_host_copy3d(int device, const weir_copy3d *copy, void *stream);
weir_status wr_host_copy2d(int device, const weir_copy3d *copy, void *stream);
weir_status wr_host_memset(int device, void *dst, unsigned char value, size_t size, void *stream);
weir_status wr_host_memset2d(int device, void *dst, size_t pitch, unsigned char value, size_t width,
                             size_t height, void *stream);
weir_status wr_host_prefetch(int device, const void *ptr, size_t size, int to_device, void *stream);
weir_status wr_host_stream_call(int device, void *stream, wr_host_call *call);

#endif
