/* The runtime's C++ forms, which take typed pointers, variables and kernels, and those whose
 * parameters differ between the vendors' versions. declare.h includes it for each spelling. */
// clang-format off
#define WEIR_OVERLOAD(name, parameters, target, arguments) \
    WEIR_FORWARD cudaError_t WEIR_NAME(name) parameters { return WEIR_NAME(target) arguments; }
#define WEIR_TYPED(name, parameters, arguments) \
    template <class Type> WEIR_OVERLOAD(name, parameters, name, arguments)
#define WEIR_ADDRESS(variable) (const void *)__builtin_addressof(variable)
#define WEIR_DEVICE(place) (place.type == cudaMemLocationTypeDevice ? place.id : -1)

WEIR_TYPED(Malloc, (Type **ptr, size_t size), ((void **)ptr, size))
WEIR_TYPED(MallocPitch, (Type **ptr, size_t *pitch, size_t width, size_t height),
    ((void **)ptr, pitch, width, height))
WEIR_TYPED(MallocManaged, (Type **ptr, size_t size, unsigned flags = 1), ((void **)ptr, size, flags))
WEIR_TYPED(MallocAsync, (Type **ptr, size_t size, cudaStream_t stream), ((void **)ptr, size, stream))
WEIR_TYPED(MallocHost, (Type **ptr, size_t size), ((void **)ptr, size))
WEIR_TYPED(HostAlloc, (Type **ptr, size_t size, unsigned flags), ((void **)ptr, size, flags))
WEIR_TYPED(HostGetDevicePointer, (Type **device_ptr, void *ptr, unsigned flags),
    ((void **)device_ptr, ptr, flags))
template <class Type>
WEIR_OVERLOAD(MallocHost, (Type **ptr, size_t size, unsigned flags), HostAlloc, (ptr, size, flags))

WEIR_TYPED(GetSymbolAddress, (void **ptr, const Type &symbol), (ptr, WEIR_ADDRESS(symbol)))
WEIR_TYPED(GetSymbolSize, (size_t *size, const Type &symbol), (size, WEIR_ADDRESS(symbol)))
WEIR_TYPED(MemcpyToSymbol, (const Type &symbol, const void *src, size_t size, size_t offset = 0,
    cudaMemcpyKind kind = cudaMemcpyHostToDevice), (WEIR_ADDRESS(symbol), src, size, offset, kind))
WEIR_TYPED(MemcpyToSymbolAsync, (const Type &symbol, const void *src, size_t size, size_t offset = 0,
    cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0),
    (WEIR_ADDRESS(symbol), src, size, offset, kind, stream))
WEIR_TYPED(MemcpyFromSymbol, (void *dst, const Type &symbol, size_t size, size_t offset = 0,
    cudaMemcpyKind kind = cudaMemcpyDeviceToHost), (dst, WEIR_ADDRESS(symbol), size, offset, kind))
WEIR_TYPED(MemcpyFromSymbolAsync, (void *dst, const Type &symbol, size_t size, size_t offset = 0,
    cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = 0),
    (dst, WEIR_ADDRESS(symbol), size, offset, kind, stream))

WEIR_TYPED(LaunchKernel, (Type *kernel, dim3 grid, dim3 block, void **args, size_t shared_bytes = 0,
    cudaStream_t stream = 0), ((const void *)kernel, grid, block, args, shared_bytes, stream))
WEIR_TYPED(LaunchCooperativeKernel, (Type *kernel, dim3 grid, dim3 block, void **args,
    size_t shared_bytes = 0, cudaStream_t stream = 0),
    ((const void *)kernel, grid, block, args, shared_bytes, stream))
WEIR_TYPED(FuncGetAttributes, (cudaFuncAttributes *attributes, Type *kernel),
    (attributes, (const void *)kernel))
WEIR_TYPED(FuncSetAttribute, (Type *kernel, cudaFuncAttribute attribute, int value),
    ((const void *)kernel, attribute, value))
WEIR_TYPED(FuncSetCacheConfig, (Type *kernel, cudaFuncCache preference),
    ((const void *)kernel, preference))
WEIR_TYPED(OccupancyMaxActiveBlocksPerMultiprocessor, (int *blocks, Type kernel, int threads,
    size_t shared_bytes), (blocks, (const void *)kernel, threads, shared_bytes))
WEIR_TYPED(OccupancyMaxPotentialBlockSize, (int *blocks, int *threads, Type kernel,
    size_t shared_bytes = 0, int most_threads = 0),
    (blocks, threads, (const void *)kernel, shared_bytes, most_threads))

WEIR_OVERLOAD(EventCreate, (cudaEvent_t *event, unsigned flags), EventCreateWithFlags, (event, flags))
WEIR_OVERLOAD(MemPrefetchAsync, (const void *ptr, size_t size, cudaMemLocation place, unsigned,
    cudaStream_t stream = 0), MemPrefetchAsync, (ptr, size, WEIR_DEVICE(place), stream))
WEIR_OVERLOAD(MemAdvise, (const void *ptr, size_t size, cudaMemoryAdvise advice,
    cudaMemLocation place), MemAdvise, (ptr, size, advice, WEIR_DEVICE(place)))
WEIR_OVERLOAD(GraphInstantiate, (cudaGraphExec_t *instance, cudaGraph_t graph,
    unsigned long long flags = 0), GraphInstantiateWithFlags, (instance, graph, flags))
WEIR_OVERLOAD(GraphExecUpdate, (cudaGraphExec_t instance, cudaGraph_t graph,
    cudaGraphExecUpdateResultInfo *info), GraphExecUpdate,
    (instance, graph, info ? &info->errorNode : 0, info ? &info->result : 0))
// clang-format on

#undef WEIR_OVERLOAD
#undef WEIR_TYPED
#undef WEIR_ADDRESS
#undef WEIR_DEVICE
