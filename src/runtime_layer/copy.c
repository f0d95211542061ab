/* Copies and fills. Those without a stream wait for no more than CUDA documents, which is less than
 * weir's own do, so that the checker finds the programs that rely on more. */
#include "runtime_layer/capture.h"

static bool is_host(weir_memory kind)
{
    return kind == WEIR_MEMORY_PAGEABLE || kind == WEIR_MEMORY_PINNED;
}

static cudaError_t copy(weir_copy3d box, enum cudaMemcpyKind kind, cudaStream_t native, bool async)
{
    weir_pointer_info dst, src;
    weir_stream stream;

    if (kind > cudaMemcpyDefault)
        return layer_fail(cudaErrorInvalidMemcpyDirection, "there is no such direction");
    if (box.width > box.dst_pitch || box.width > box.src_pitch)
        return layer_fail(cudaErrorInvalidPitchValue, "a pitch is below the width");
    TRY(layer_stream(native, &stream));
    if (box.width == 0 || box.height == 0 || box.depth == 0)
        return cudaSuccess;
    TRY_WEIR(weir_pointer_query(box.dst, &dst));
    TRY_WEIR(weir_pointer_query(box.src, &src));
    bool from_pageable = src.kind == WEIR_MEMORY_PAGEABLE;
    bool capturing = layer_capture_status(stream) != cudaStreamCaptureStatusNone;
    if (capturing && async && (from_pageable || dst.kind == WEIR_MEMORY_PAGEABLE))
        return layer_capture_pageable(&box, stream);

    bool between_hosts = is_host(dst.kind) && is_host(src.kind) && !capturing;
    if (from_pageable && (!async || between_hosts))
        TRY_WEIR(weir_stream_sync(stream));
    TRY_WEIR(box.height == 1 && box.depth == 1
                 ? weir_memcpy_async(box.dst, box.src, box.width, stream)
                 : weir_memcpy3d_async(&box, stream));
    bool may_lag = dst.kind == WEIR_MEMORY_DEVICE && (from_pageable || src.kind == dst.kind);
    return between_hosts || !(async || may_lag) ? layer_error(weir_stream_sync(stream))
                                                : cudaSuccess;
}

static weir_copy3d rows(void *dst, size_t dst_pitch, const void *src, size_t src_pitch,
                        size_t width, size_t height)
{
    return (weir_copy3d){dst, dst_pitch, 0, src, src_pitch, 0, width, height, 1};
}

cudaError_t layer_Memcpy(void *dst, const void *src, size_t size, enum cudaMemcpyKind kind)
{
    return copy(rows(dst, size, src, size, size, 1), kind, NULL, false);
}

cudaError_t layer_MemcpyAsync(void *dst, const void *src, size_t size, enum cudaMemcpyKind kind,
                              cudaStream_t stream)
{
    return copy(rows(dst, size, src, size, size, 1), kind, stream, true);
}

cudaError_t layer_Memcpy2D(void *dst, size_t dst_pitch, const void *src, size_t src_pitch,
                           size_t width, size_t height, enum cudaMemcpyKind kind)
{
    return copy(rows(dst, dst_pitch, src, src_pitch, width, height), kind, NULL, false);
}

cudaError_t layer_Memcpy2DAsync(void *dst, size_t dst_pitch, const void *src, size_t src_pitch,
                                size_t width, size_t height, enum cudaMemcpyKind kind,
                                cudaStream_t stream)
{
    return copy(rows(dst, dst_pitch, src, src_pitch, width, height), kind, stream, true);
}

static char *corner(struct cudaPitchedPtr array, struct cudaPos at)
{
    return (char *)array.ptr + (at.z * array.ysize + at.y) * array.pitch + at.x;
}

static cudaError_t copy_box(const struct cudaMemcpy3DParms *box, cudaStream_t stream, bool async)
{
    REQUIRE(box != NULL && box->dstArray == NULL && box->srcArray == NULL);
    struct cudaPitchedPtr dst = box->dstPtr, src = box->srcPtr;
    weir_copy3d planes = {corner(dst, box->dstPos), dst.pitch,          dst.pitch * dst.ysize,
                          corner(src, box->srcPos), src.pitch,          src.pitch * src.ysize,
                          box->extent.width,        box->extent.height, box->extent.depth};
    return copy(planes, box->kind, stream, async);
}

cudaError_t layer_Memcpy3D(const struct cudaMemcpy3DParms *box)
{
    return copy_box(box, NULL, false);
}

cudaError_t layer_Memcpy3DAsync(const struct cudaMemcpy3DParms *box, cudaStream_t stream)
{
    return copy_box(box, stream, true);
}

cudaError_t layer_MemcpyAnyWay(void *dst, const void *src, size_t size)
{
    return layer_Memcpy(dst, src, size, cudaMemcpyDefault);
}

/* It takes its turn in the null streams of the current device and of both ends. */
cudaError_t layer_MemcpyPeer(void *dst, int dst_device, const void *src, int src_device,
                             size_t size)
{
    weir_stream own, ends[2];

    TRY(layer_stream(NULL, &own));
    TRY_WEIR(weir_stream_null(dst_device, &ends[0]));
    TRY_WEIR(weir_stream_null(src_device, &ends[1]));
    for (int i = 0; i < 2; i++)
        TRY_WEIR(weir_stream_wait_stream(own, ends[i]));
    TRY(layer_MemcpyAnyWay(dst, src, size));
    for (int i = 0; i < 2; i++)
        TRY_WEIR(weir_stream_wait_stream(ends[i], own));
    return cudaSuccess;
}

cudaError_t layer_MemcpyPeerAsync(void *dst, int dst_device, const void *src, int src_device,
                                  size_t size, cudaStream_t stream)
{
    int can;

    TRY(layer_DeviceCanAccessPeer(&can, dst_device, src_device));
    return layer_MemcpyAsync(dst, src, size, cudaMemcpyDefault, stream);
}

static cudaError_t fill(struct cudaPitchedPtr dst, int value, struct cudaExtent extent,
                        cudaStream_t native, bool async)
{
    unsigned char byte = (unsigned char)value;
    weir_pointer_info info;
    weir_stream stream;

    TRY(layer_stream(native, &stream));
    if (extent.width == 0 || extent.height == 0 || extent.depth == 0)
        return cudaSuccess;
    TRY_WEIR(weir_pointer_query(dst.ptr, &info));
    if (info.kind == WEIR_MEMORY_PAGEABLE)
        return layer_fail(cudaErrorInvalidValue, "a device cannot reach that address");
    TRY_WEIR(weir_fill3d_async(dst.ptr, dst.pitch, dst.pitch * dst.ysize, &byte, 1, extent.width,
                               extent.height, extent.depth, stream));
    return async || info.kind == WEIR_MEMORY_DEVICE ? cudaSuccess
                                                    : layer_error(weir_stream_sync(stream));
}

cudaError_t layer_Memset3D(struct cudaPitchedPtr dst, int value, struct cudaExtent extent)
{
    return fill(dst, value, extent, NULL, false);
}

cudaError_t layer_Memset3DAsync(struct cudaPitchedPtr dst, int value, struct cudaExtent extent,
                                cudaStream_t stream)
{
    return fill(dst, value, extent, stream, true);
}

cudaError_t layer_Memset2D(void *dst, size_t pitch, int value, size_t width, size_t height)
{
    return layer_Memset3D((struct cudaPitchedPtr){dst, pitch, width, height}, value,
                          (struct cudaExtent){width, height, 1});
}

cudaError_t layer_Memset2DAsync(void *dst, size_t pitch, int value, size_t width, size_t height,
                                cudaStream_t stream)
{
    return layer_Memset3DAsync((struct cudaPitchedPtr){dst, pitch, width, height}, value,
                               (struct cudaExtent){width, height, 1}, stream);
}

cudaError_t layer_Memset(void *dst, int value, size_t size)
{
    return layer_Memset2D(dst, size, value, size, 1);
}

cudaError_t layer_MemsetAsync(void *dst, int value, size_t size, cudaStream_t stream)
{
    return layer_Memset2DAsync(dst, size, value, size, 1, stream);
}

static cudaError_t find_part(const void *symbol, size_t offset, size_t size, void **part)
{
    size_t whole;

    TRY(layer_GetSymbolSize(&whole, symbol));
    if (offset > whole || size > whole - offset)
        return layer_fail(cudaErrorInvalidValue, "the copy runs past the end of the variable");
    TRY(layer_GetSymbolAddress(part, symbol));
    *part = (char *)*part + offset;
    return cudaSuccess;
}

cudaError_t layer_MemcpyToSymbol(const void *symbol, const void *src, size_t size, size_t offset,
                                 enum cudaMemcpyKind kind)
{
    void *dst = NULL;

    TRY(find_part(symbol, offset, size, &dst));
    return layer_Memcpy(dst, src, size, kind);
}

cudaError_t layer_MemcpyToSymbolAsync(const void *symbol, const void *src, size_t size,
                                      size_t offset, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    void *dst = NULL;

    TRY(find_part(symbol, offset, size, &dst));
    return layer_MemcpyAsync(dst, src, size, kind, stream);
}

cudaError_t layer_MemcpyFromSymbol(void *dst, const void *symbol, size_t size, size_t offset,
                                   enum cudaMemcpyKind kind)
{
    void *src = NULL;

    TRY(find_part(symbol, offset, size, &src));
    return layer_Memcpy(dst, src, size, kind);
}

cudaError_t layer_MemcpyFromSymbolAsync(void *dst, const void *symbol, size_t size, size_t offset,
                                        enum cudaMemcpyKind kind, cudaStream_t stream)
{
    void *src = NULL;

    TRY(find_part(symbol, offset, size, &src));
    return layer_MemcpyAsync(dst, src, size, kind, stream);
}
