/* The entries of the HIP backend's table, by the file that defines them. */
#ifndef WR_HIP_CALLS_H
#define WR_HIP_CALLS_H

#include "hip/platform.h"

/* device.c */
weir_status wr_hip_start(int *device_count);
weir_status wr_hip_device_attr(int device, weir_device_attr attr, int64_t *value);
weir_status wr_hip_device_text(int device, weir_device_text which, char text[WR_TEXT_BYTES]);
weir_status wr_hip_peer_query(int device, int peer, bool *can_access);
weir_status wr_hip_peer_enable(int device, int peer);
weir_status wr_hip_limit_get(int device, weir_limit limit, size_t *value);
weir_status wr_hip_limit_set(int device, weir_limit limit, size_t value);

/* memory.c */
weir_status wr_hip_alloc(int device, weir_memory kind, size_t size, void **ptr);
weir_status wr_hip_free(int device, weir_memory kind, void *ptr, size_t size);
weir_status wr_hip_register(int device, void *ptr, size_t size, void **device_ptr);
weir_status wr_hip_unregister(int device, void *ptr);
weir_status wr_hip_prefetch(int device, const void *ptr, size_t size, int to_device, void *stream);
weir_status wr_hip_pointer_query(const void *ptr, wr_vendor_pointer *info);
weir_status wr_hip_export(int device, void *base, size_t size, wr_ipc_handle *handle);
weir_status wr_hip_import(int device, const wr_ipc_handle *handle, void **base);
weir_status wr_hip_close_import(int device, void *base);
weir_status wr_hip_memory_id(const void *base, uint64_t *id);
weir_status wr_hip_copy(int device, void *dst, const void *src, size_t size, void *stream);
weir_status wr_hip_copy2d(int device, const weir_copy3d *copy, void *stream);
weir_status wr_hip_memset(int device, void *dst, unsigned char value, size_t size, void *stream);
weir_status wr_hip_memset2d(int device, void *dst, size_t pitch, unsigned char value, size_t width,
                            size_t height, void *stream);

#endif
