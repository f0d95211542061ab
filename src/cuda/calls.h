/* The entries of the CUDA backend's table, by the file that defines them. */
#ifndef WR_CUDA_CALLS_H
#define WR_CUDA_CALLS_H

#include "cuda/driver.h"

static inline void CUDA_CB wr_cuda_make_call(void *data)
{
    wr_host_call *call = data;

    call->run(call, false);
}

/* context.c */
weir_status wr_cuda_device_open(int device);
void wr_cuda_device_close(int device);
weir_status wr_cuda_current_get(int *device);
weir_status wr_cuda_current_set(int device);
weir_status wr_cuda_peer_enable(int device, int peer);
CUcontext wr_cuda_context(int device);

/* device.c */
weir_status wr_cuda_start(int *device_count);
CUdevice wr_cuda_device(int device);
/* -1 for a device past the last that weir takes. */
int wr_cuda_device_index(CUdevice handle);
weir_status wr_cuda_device_attr(int device, weir_device_attr attr, int64_t *value);
weir_status wr_cuda_device_text(int device, weir_device_text which, char text[WR_TEXT_BYTES]);
weir_status wr_cuda_peer_query(int device, int peer, bool *can_access);

/* memory.c */
weir_status wr_cuda_alloc(int device, weir_memory kind, size_t size, void **ptr);
weir_status wr_cuda_free(int device, weir_memory kind, void *ptr, size_t size);
weir_status wr_cuda_register(int device, void *ptr, size_t size, void **device_ptr);
weir_status wr_cuda_unregister(int device, void *ptr);
weir_status wr_cuda_prefetch(int device, const void *ptr, size_t size, int to_device, void *stream);
weir_status wr_cuda_pointer_query(const void *ptr, wr_vendor_pointer *info);
weir_status wr_cuda_export(int device, void *base, size_t size, wr_ipc_handle *handle);
weir_status wr_cuda_import(int device, const wr_ipc_handle *handle, void **base);
weir_status wr_cuda_close_import(int device, void *base);
weir_status wr_cuda_memory_id(const void *base, uint64_t *id);
weir_status wr_cuda_copy(int device, void *dst, const void *src, size_t size, void *stream);
weir_status wr_cuda_copy2d(int device, const weir_copy3d *copy, void *stream);
CUDA_MEMCPY3D wr_cuda_box(const weir_copy3d *copy);
size_t wr_cuda_prompt_upload_bytes(int device);
weir_status wr_cuda_copy3d(int device, const weir_copy3d *copy, void *stream);
weir_status wr_cuda_memset(int device, void *dst, unsigned char value, size_t size, void *stream);
weir_status wr_cuda_memset2d(int device, void *dst, size_t pitch, unsigned char value, size_t width,
                             size_t height, void *stream);

#endif
