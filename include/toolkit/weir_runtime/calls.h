/* The runtime's functions that return an error code, in both spellings. The file that includes this
 * one defines WEIR_CUDA and WEIR_HIP(name, implementation, parameters, arguments), and
 * WEIR_OR(value) for a default argument. */
// clang-format off
#define WEIR_CALL(name, parameters, arguments) \
    WEIR_CUDA(cuda##name, name, parameters, arguments) WEIR_HIP(hip##name, name, parameters, arguments)

/* Devices */
WEIR_CALL(GetDeviceCount, (int *count), (count))
WEIR_CALL(SetDevice, (int device), (device))
WEIR_CALL(GetDevice, (int *device), (device))
WEIR_CALL(GetDeviceProperties, (struct cudaDeviceProp *properties, int device),
    (properties, device))
WEIR_CALL(DeviceGetAttribute, (int *value, enum cudaDeviceAttr attribute, int device),
    (value, attribute, device))
WEIR_CALL(DeviceGetPCIBusId, (char *text, int size, int device), (text, size, device))
WEIR_CALL(DeviceSynchronize, (void), ())
WEIR_CUDA(cudaThreadSynchronize, DeviceSynchronize, (void), ())
WEIR_CALL(DeviceReset, (void), ())
WEIR_CUDA(cudaThreadExit, DeviceReset, (void), ())
WEIR_CALL(SetDeviceFlags, (unsigned flags), (flags))
WEIR_CALL(GetDeviceFlags, (unsigned *flags), (flags))
WEIR_CALL(DeviceSetLimit, (enum cudaLimit limit, size_t value), (limit, value))
WEIR_CALL(DeviceGetLimit, (size_t *value, enum cudaLimit limit), (value, limit))
WEIR_CALL(DeviceSetCacheConfig, (enum cudaFuncCache preference), (preference))
WEIR_CALL(DeviceSetSharedMemConfig, (enum cudaSharedMemConfig banks), (banks))
WEIR_CALL(RuntimeGetVersion, (int *version), (version))
WEIR_CUDA(cudaDriverGetVersion, RuntimeGetVersion, (int *version), (version))
WEIR_HIP(hipDriverGetVersion, RuntimeGetVersion, (int *version), (version))
WEIR_CUDA(cudaProfilerStart, SwitchProfiler, (void), ())
WEIR_HIP(hipProfilerStart, SwitchProfiler, (void), ())
WEIR_CUDA(cudaProfilerStop, SwitchProfiler, (void), ())
WEIR_HIP(hipProfilerStop, SwitchProfiler, (void), ())
WEIR_CALL(DeviceCanAccessPeer, (int *can, int device, int peer), (can, device, peer))
WEIR_CALL(DeviceEnablePeerAccess, (int peer, unsigned flags), (peer, flags))
WEIR_CALL(DeviceDisablePeerAccess, (int peer), (peer))

/* Memory */
WEIR_CALL(Malloc, (void **ptr, size_t size), (ptr, size))
WEIR_CALL(MallocPitch, (void **ptr, size_t *pitch, size_t width, size_t height),
    (ptr, pitch, width, height))
WEIR_CALL(Malloc3D, (struct cudaPitchedPtr *ptr, struct cudaExtent extent), (ptr, extent))
WEIR_CALL(MallocManaged, (void **ptr, size_t size, unsigned flags WEIR_OR(1)), (ptr, size, flags))
WEIR_CALL(MallocHost, (void **ptr, size_t size), (ptr, size))
WEIR_CALL(HostAlloc, (void **ptr, size_t size, unsigned flags), (ptr, size, flags))
WEIR_HIP(hipHostMalloc, HostAlloc, (void **ptr, size_t size, unsigned flags WEIR_OR(0)),
    (ptr, size, flags))
WEIR_CALL(Free, (void *ptr), (ptr))
WEIR_CALL(FreeHost, (void *ptr), (ptr))
WEIR_HIP(hipHostFree, FreeHost, (void *ptr), (ptr))
WEIR_CALL(HostRegister, (void *ptr, size_t size, unsigned flags), (ptr, size, flags))
WEIR_CALL(HostUnregister, (void *ptr), (ptr))
WEIR_CALL(HostGetDevicePointer, (void **device_ptr, void *ptr, unsigned flags),
    (device_ptr, ptr, flags))
WEIR_CALL(PointerGetAttributes, (struct cudaPointerAttributes *attributes, const void *ptr),
    (attributes, ptr))
WEIR_CALL(MemGetInfo, (size_t *free_bytes, size_t *total_bytes), (free_bytes, total_bytes))
WEIR_CALL(MemPrefetchAsync, (const void *ptr, size_t size, int device,
    cudaStream_t stream WEIR_OR(0)), (ptr, size, device, stream))
WEIR_CALL(MemAdvise, (const void *ptr, size_t size, enum cudaMemoryAdvise advice, int device),
    (ptr, size, advice, device))
WEIR_CALL(StreamAttachMemAsync, (cudaStream_t stream, void *ptr, size_t size WEIR_OR(0),
    unsigned flags WEIR_OR(4)), (stream, ptr, size, flags))
WEIR_CALL(MallocAsync, (void **ptr, size_t size, cudaStream_t stream), (ptr, size, stream))
WEIR_CALL(FreeAsync, (void *ptr, cudaStream_t stream), (ptr, stream))
WEIR_CALL(DeviceGetDefaultMemPool, (cudaMemPool_t *pool, int device), (pool, device))
WEIR_CALL(MemPoolSetAttribute, (cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value),
    (pool, attribute, value))
WEIR_CALL(MemPoolGetAttribute, (cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value),
    (pool, attribute, value))
WEIR_CALL(MemPoolTrimTo, (cudaMemPool_t pool, size_t keep_bytes), (pool, keep_bytes))

/* Copies and fills */
WEIR_CALL(Memcpy, (void *dst, const void *src, size_t size, enum cudaMemcpyKind kind),
    (dst, src, size, kind))
WEIR_CALL(MemcpyAsync, (void *dst, const void *src, size_t size, enum cudaMemcpyKind kind,
    cudaStream_t stream WEIR_OR(0)), (dst, src, size, kind, stream))
WEIR_CALL(Memcpy2D, (void *dst, size_t dst_pitch, const void *src, size_t src_pitch, size_t width,
    size_t height, enum cudaMemcpyKind kind), (dst, dst_pitch, src, src_pitch, width, height, kind))
WEIR_CALL(Memcpy2DAsync, (void *dst, size_t dst_pitch, const void *src, size_t src_pitch,
    size_t width, size_t height, enum cudaMemcpyKind kind, cudaStream_t stream WEIR_OR(0)),
    (dst, dst_pitch, src, src_pitch, width, height, kind, stream))
WEIR_CALL(Memcpy3D, (const struct cudaMemcpy3DParms *box), (box))
WEIR_CALL(Memcpy3DAsync, (const struct cudaMemcpy3DParms *box, cudaStream_t stream WEIR_OR(0)),
    (box, stream))
WEIR_CALL(MemcpyPeer, (void *dst, int dst_device, const void *src, int src_device, size_t size),
    (dst, dst_device, src, src_device, size))
WEIR_CALL(MemcpyPeerAsync, (void *dst, int dst_device, const void *src, int src_device, size_t size,
    cudaStream_t stream WEIR_OR(0)), (dst, dst_device, src, src_device, size, stream))
WEIR_HIP(hipMemcpyHtoD, MemcpyAnyWay, (void *dst, const void *src, size_t size), (dst, src, size))
WEIR_HIP(hipMemcpyDtoH, MemcpyAnyWay, (void *dst, const void *src, size_t size), (dst, src, size))
WEIR_HIP(hipMemcpyDtoD, MemcpyAnyWay, (void *dst, const void *src, size_t size), (dst, src, size))
WEIR_CALL(Memset, (void *dst, int value, size_t size), (dst, value, size))
WEIR_CALL(MemsetAsync, (void *dst, int value, size_t size, cudaStream_t stream WEIR_OR(0)),
    (dst, value, size, stream))
WEIR_CALL(Memset2D, (void *dst, size_t pitch, int value, size_t width, size_t height),
    (dst, pitch, value, width, height))
WEIR_CALL(Memset2DAsync, (void *dst, size_t pitch, int value, size_t width, size_t height,
    cudaStream_t stream WEIR_OR(0)), (dst, pitch, value, width, height, stream))
WEIR_CALL(Memset3D, (struct cudaPitchedPtr dst, int value, struct cudaExtent extent),
    (dst, value, extent))
WEIR_CALL(Memset3DAsync, (struct cudaPitchedPtr dst, int value, struct cudaExtent extent,
    cudaStream_t stream WEIR_OR(0)), (dst, value, extent, stream))

/* Variables */
WEIR_CALL(GetSymbolAddress, (void **ptr, const void *symbol), (ptr, symbol))
WEIR_CALL(GetSymbolSize, (size_t *size, const void *symbol), (size, symbol))
WEIR_CALL(MemcpyToSymbol, (const void *symbol, const void *src, size_t size,
    size_t offset WEIR_OR(0), enum cudaMemcpyKind kind WEIR_OR(cudaMemcpyHostToDevice)),
    (symbol, src, size, offset, kind))
WEIR_CALL(MemcpyToSymbolAsync, (const void *symbol, const void *src, size_t size, size_t offset,
    enum cudaMemcpyKind kind, cudaStream_t stream WEIR_OR(0)),
    (symbol, src, size, offset, kind, stream))
WEIR_CALL(MemcpyFromSymbol, (void *dst, const void *symbol, size_t size, size_t offset WEIR_OR(0),
    enum cudaMemcpyKind kind WEIR_OR(cudaMemcpyDeviceToHost)), (dst, symbol, size, offset, kind))
WEIR_CALL(MemcpyFromSymbolAsync, (void *dst, const void *symbol, size_t size, size_t offset,
    enum cudaMemcpyKind kind, cudaStream_t stream WEIR_OR(0)),
    (dst, symbol, size, offset, kind, stream))

/* Streams and events */
WEIR_CALL(StreamCreate, (cudaStream_t *stream), (stream))
WEIR_CALL(StreamCreateWithFlags, (cudaStream_t *stream, unsigned flags), (stream, flags))
WEIR_CALL(StreamCreateWithPriority, (cudaStream_t *stream, unsigned flags, int priority),
    (stream, flags, priority))
WEIR_CALL(DeviceGetStreamPriorityRange, (int *least, int *greatest), (least, greatest))
WEIR_CALL(StreamGetFlags, (cudaStream_t stream, unsigned *flags), (stream, flags))
WEIR_CALL(StreamGetPriority, (cudaStream_t stream, int *priority), (stream, priority))
WEIR_CALL(StreamDestroy, (cudaStream_t stream), (stream))
WEIR_CALL(StreamSynchronize, (cudaStream_t stream), (stream))
WEIR_CALL(StreamQuery, (cudaStream_t stream), (stream))
WEIR_CALL(StreamWaitEvent, (cudaStream_t stream, cudaEvent_t event, unsigned flags WEIR_OR(0)),
    (stream, event, flags))
WEIR_CALL(StreamAddCallback, (cudaStream_t stream, cudaStreamCallback_t function, void *data,
    unsigned flags), (stream, function, data, flags))
WEIR_CALL(LaunchHostFunc, (cudaStream_t stream, cudaHostFn_t function, void *data),
    (stream, function, data))
WEIR_CALL(EventCreate, (cudaEvent_t *event), (event))
WEIR_CALL(EventCreateWithFlags, (cudaEvent_t *event, unsigned flags), (event, flags))
WEIR_CALL(EventDestroy, (cudaEvent_t event), (event))
WEIR_CALL(EventRecord, (cudaEvent_t event, cudaStream_t stream WEIR_OR(0)), (event, stream))
WEIR_CALL(EventSynchronize, (cudaEvent_t event), (event))
WEIR_CALL(EventQuery, (cudaEvent_t event), (event))
WEIR_CALL(EventElapsedTime, (float *milliseconds, cudaEvent_t start, cudaEvent_t stop),
    (milliseconds, start, stop))

/* Kernels */
WEIR_CALL(LaunchKernel, (const void *kernel, dim3 grid, dim3 block, void **args,
    size_t shared_bytes WEIR_OR(0), cudaStream_t stream WEIR_OR(0)),
    (kernel, grid, block, args, shared_bytes, stream))
WEIR_CALL(LaunchCooperativeKernel, (const void *kernel, dim3 grid, dim3 block, void **args,
    size_t shared_bytes WEIR_OR(0), cudaStream_t stream WEIR_OR(0)),
    (kernel, grid, block, args, shared_bytes, stream))
WEIR_CALL(FuncGetAttributes, (struct cudaFuncAttributes *attributes, const void *kernel),
    (attributes, kernel))
WEIR_CALL(FuncSetAttribute, (const void *kernel, enum cudaFuncAttribute attribute, int value),
    (kernel, attribute, value))
WEIR_CALL(FuncSetCacheConfig, (const void *kernel, enum cudaFuncCache preference),
    (kernel, preference))
WEIR_CALL(OccupancyMaxActiveBlocksPerMultiprocessor, (int *blocks, const void *kernel, int threads,
    size_t shared_bytes), (blocks, kernel, threads, shared_bytes))
WEIR_CALL(OccupancyMaxPotentialBlockSize, (int *blocks, int *threads, const void *kernel,
    size_t shared_bytes WEIR_OR(0), int most_threads WEIR_OR(0)),
    (blocks, threads, kernel, shared_bytes, most_threads))

/* Stream capture */
WEIR_CALL(StreamBeginCapture, (cudaStream_t stream, enum cudaStreamCaptureMode mode),
    (stream, mode))
WEIR_CALL(StreamEndCapture, (cudaStream_t stream, cudaGraph_t *graph), (stream, graph))
WEIR_CALL(StreamIsCapturing, (cudaStream_t stream, enum cudaStreamCaptureStatus *status),
    (stream, status))
WEIR_CALL(GraphInstantiateWithFlags, (cudaGraphExec_t *instance, cudaGraph_t graph,
    unsigned long long flags WEIR_OR(0)), (instance, graph, flags))
WEIR_CALL(GraphInstantiate, (cudaGraphExec_t *instance, cudaGraph_t graph,
    cudaGraphNode_t *error_node, char *log, size_t log_size),
    (instance, graph, error_node, log, log_size))
WEIR_CALL(GraphExecUpdate, (cudaGraphExec_t instance, cudaGraph_t graph,
    cudaGraphNode_t *error_node, enum cudaGraphExecUpdateResult *result),
    (instance, graph, error_node, result))
WEIR_CALL(GraphLaunch, (cudaGraphExec_t instance, cudaStream_t stream), (instance, stream))
WEIR_CALL(GraphDebugDotPrint, (cudaGraph_t graph, const char *path, unsigned flags),
    (graph, path, flags))
WEIR_CALL(GraphExecDestroy, (cudaGraphExec_t instance), (instance))
WEIR_CALL(GraphDestroy, (cudaGraph_t graph), (graph))
// clang-format on

#undef WEIR_CALL
#undef WEIR_CUDA
#undef WEIR_HIP
#undef WEIR_OR
