#include "bench/copy_cub.h"

#include <cub/device/device_memcpy.cuh>

static struct {
    void **dsts, **srcs;
    size_t *sizes;
    unsigned count;
    void *workspace;
    size_t workspace_bytes;
} batch;

template <typename T> static cudaError_t upload(T **list, const T *from, size_t count)
{
    cudaError_t error = cudaMalloc(list, count * sizeof(T));

    return error ? error : cudaMemcpy(*list, from, count * sizeof(T), cudaMemcpyDefault);
}

int copy_cub_run(void *stream)
{
    return cub::DeviceMemcpy::Batched(batch.workspace, batch.workspace_bytes, batch.srcs,
                                      batch.dsts, batch.sizes, batch.count,
                                      static_cast<cudaStream_t>(stream));
}

int copy_cub_prepare(void *const *dsts, void *const *srcs, const size_t *sizes, size_t count)
{
    int error = upload(&batch.dsts, dsts, count);

    batch.count = static_cast<unsigned>(count);
    error = error ? error : upload(&batch.srcs, srcs, count);
    error = error ? error : upload(&batch.sizes, sizes, count);
    /* With no workspace, the call only says how much it needs. */
    error = error ? error : copy_cub_run(nullptr);
    error = error ? error : cudaMalloc(&batch.workspace, batch.workspace_bytes);
    return error ? error : cudaDeviceSynchronize();
}
